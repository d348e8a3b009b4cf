//! The partition tree, opened where it carries most.

use super::figure::{BODY, Point};
use super::frame::{largest, strength};
use super::words::{part_label, signed};
use super::{Area, Figure};
use crate::schema::{Part, TreeNode};

const MOST_ROWS: usize = 22;
const PITCH: f64 = 22.0;

struct Tree<'a> {
    nodes: &'a [TreeNode],
    parts: &'a [Part],
    /// Whether each node's halves are drawn.
    open: Vec<bool>,
    limit: f64,
    /// Where the branches end, and how far each level reaches back from there.
    tips: f64,
    step: f64,
}

impl Tree<'_> {
    fn halves(&self, node: usize) -> Option<[usize; 2]> {
        self.nodes[node].children.filter(|_| self.open[node])
    }

    fn levels(&self, node: usize) -> usize {
        self.halves(node).map_or(0, |[a, b]| 1 + self.levels(a).max(self.levels(b)))
    }

    fn name(&self, node: usize) -> String {
        let (mut names, mut waiting) = (Vec::new(), vec![node]);
        while let Some(node) = waiting.pop() {
            names.extend(self.nodes[node].part.map(|part| part_label(&self.parts[part])));
            waiting.extend(self.nodes[node].children.into_iter().flatten().rev());
        }
        let more = names.len().saturating_sub(4);
        names.truncate(4);
        names.join(" · ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }

    /// Draws the branch of `node`, and returns where it forks.
    fn branch(&self, figure: &mut Figure, node: usize) -> Point {
        let (theme, value) = (figure.look.theme, self.nodes[node].attribution);
        let (name, written) = (self.name(node), signed(value, self.limit));
        let text = format!("{name}: {written}");
        let Some(halves) = self.halves(node) else {
            let row = Area::new(self.tips, figure.height, figure.look.width - self.tips, PITCH);
            let y = row.centre().1;
            figure.label((row.left + 14.0, y), &name, figure.body(), row.width - 76.0);
            figure.text((row.right(), y), &written, figure.body().right());
            figure.spot(row, text);
            figure.height += PITCH;
            return (self.tips, y);
        };
        let x = self.tips - self.step * self.levels(node) as f64;
        let ends = halves.map(|half| self.branch(figure, half));
        let y = (ends[0].1 + ends[1].1) / 2.0;
        for (half, end) in halves.into_iter().zip(ends) {
            let value = self.nodes[half].attribution;
            let width = 1.0 + 5.0 * strength(value, self.limit).abs();
            figure.line(vec![(x, y), (x, end.1), end], theme.of_sign(value, true), width);
        }
        figure.spot(Area::new(x - 7.0, y - 9.0, 14.0, 18.0), text);
        (x, y)
    }
}

pub(super) fn draw(figure: &mut Figure, nodes: &[TreeNode], parts: &[Part]) {
    figure.title = "The change in score is shared between two halves, and then within each".into();
    if nodes.is_empty() {
        return;
    }
    let mut open = vec![false; nodes.len()];
    let mut tips = vec![0];
    while tips.len() < MOST_ROWS {
        let size = |tip: &usize| nodes[*tip].attribution.abs();
        let forks = tips.iter().copied().filter(|&tip| nodes[tip].children.is_some());
        let Some(fork) = forks.max_by(|a, b| size(a).total_cmp(&size(b))) else { break };
        open[fork] = true;
        tips.retain(|&tip| tip != fork);
        tips.extend(nodes[fork].children.into_iter().flatten());
    }
    let limit = largest(nodes.iter().map(|node| node.attribution));
    let mut tree = Tree { nodes, parts, open, limit, tips: 0.0, step: 0.0 };
    let names: Vec<String> = tips.iter().map(|&tip| tree.name(tip)).collect();
    let names_width = (figure.widest(&names, BODY) + 90.0).min(figure.look.width * 0.68);
    tree.tips = figure.look.width - names_width;
    tree.step = (tree.tips - 8.0) / tree.levels(0).max(1) as f64;
    tree.branch(figure, 0);
    figure.height += 6.0;
    figure.paragraph("A thicker branch carries more of the change.", figure.small());
}
