//! A chart once it is laid out, and how it reaches a plotters backend.

use plotters::prelude::{DrawingBackend, FontFamily, FontStyle, FontTransform, RGBAColor};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc};

use super::{Colour, FONT, Look, Raster};
use crate::{Error, Result};

pub(super) type Point = (f64, f64);

/// Font sizes.
pub(super) const SMALL: f64 = 12.0;
pub(super) const BODY: f64 = 13.5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, width, height }
    }

    pub fn between((x0, y0): Point, (x1, y1): Point) -> Self {
        Self::new(x0.min(x1), y0.min(y1), (x1 - x0).abs(), (y1 - y0).abs())
    }

    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    pub fn centre(&self) -> Point {
        (self.left + self.width / 2.0, self.top + self.height / 2.0)
    }

    fn contains(&self, (x, y): Point) -> bool {
        (self.left..=self.right()).contains(&x) && (self.top..=self.bottom()).contains(&y)
    }
}

/// A place on a chart, and what it says when pointed at.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub area: Area,
    pub text: String,
    /// The name of the part that it shows.
    pub part: Option<String>,
    /// The case that it stands for, counted from 1.
    pub case: Option<usize>,
}

/// Backends copy bitmaps a pixel at a time, so the caller places pictures itself, under the marks.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub area: Area,
    pub raster: Raster,
    /// Whether to blend pixels when enlarging.
    pub smooth: bool,
}

/// How a text is set. Its anchor is at half its height.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub size: f64,
    pub colour: Colour,
    pub align: HPos,
    pub bold: bool,
    /// Reading upwards.
    pub turned: bool,
}

impl Type {
    pub fn right(self) -> Self {
        Self { align: HPos::Right, ..self }
    }

    pub fn centred(self) -> Self {
        Self { align: HPos::Center, ..self }
    }
}

#[derive(Clone)]
pub(super) enum Mark {
    Block(Area, Colour),
    Line(Vec<Point>, Colour, f64),
    Shape(Vec<Point>, Colour),
    Dot(Point, Colour, f64),
    Text(Point, String, Type),
}

/// Which spot each cell of an area belongs to, for spots that are not rectangles.
#[derive(Clone)]
pub(super) struct Regions {
    pub area: Area,
    pub columns: usize,
    pub cells: Vec<u32>,
}

#[derive(Clone)]
pub struct Figure {
    /// What the chart shows, as a sentence. It is drawn only by [`Figure::titled`].
    pub title: String,
    pub look: Look,
    /// Charts are laid out downwards, so this is also where the next piece goes.
    pub height: f64,
    pub pictures: Vec<Picture>,
    pub spots: Vec<Spot>,
    /// Where spots form a grid, the number in a row; otherwise 1.
    pub columns: usize,
    pub(super) regions: Option<Regions>,
    pub(super) marks: Vec<Mark>,
    /// The blank border around the chart.
    margin: f64,
}

impl Figure {
    /// Backends take whole coordinates. With this many to a device pixel, curves stay smooth.
    pub const SUBPIXELS: f64 = 4.0;

    pub(super) fn new(title: String, look: &Look) -> Self {
        let (pictures, spots, marks) = Default::default();
        let (height, columns, regions, margin) = (0.0, 1, None, 0.0);
        Self { title, look: *look, height, pictures, spots, columns, regions, marks, margin }
    }

    pub fn width(&self) -> f64 {
        self.look.width + 2.0 * self.margin
    }

    pub fn spot_at(&self, point: Point) -> Option<usize> {
        if let Some(Regions { area, columns, cells }) = &self.regions {
            let rows = cells.len() / columns;
            let cell = |share: f64, count: usize| ((share * count as f64) as usize).min(count - 1);
            let x = cell((point.0 - area.left) / area.width, *columns);
            let y = cell((point.1 - area.top) / area.height, rows);
            return area.contains(point).then(|| cells[y * columns + x] as usize);
        }
        // Points overlap, and the nearest is the one that is meant.
        let distance = |&at: &usize| {
            let (x, y) = self.spots[at].area.centre();
            (x - point.0).hypot(y - point.1)
        };
        let under = (0..self.spots.len()).filter(|&at| self.spots[at].area.contains(point));
        under.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The chart as it stands alone in a file: under its title, over `caption`, with a border.
    pub fn titled(self, caption: &str) -> Self {
        let mut page = Self::new(self.title.clone(), &self.look);
        let heading = Type { size: 18.0, bold: true, ..page.body() };
        page.paragraph(&self.title, heading);
        page.height += 10.0;
        page.absorb(self, (0.0, page.height));
        page.height += 10.0;
        page.paragraph(caption, page.small());

        let mut bordered = Self { margin: 24.0, ..Self::new(page.title.clone(), &page.look) };
        bordered.absorb(page, (bordered.margin, bordered.margin));
        bordered.height += bordered.margin;
        bordered
    }

    fn absorb(&mut self, mut other: Self, (right, down): Point) {
        let shift = |point: &mut Point| *point = (point.0 + right, point.1 + down);
        let shift_area =
            |area: &mut Area| (area.left, area.top) = (area.left + right, area.top + down);
        for mark in &mut other.marks {
            match mark {
                Mark::Block(area, _) => shift_area(area),
                Mark::Line(points, ..) | Mark::Shape(points, _) => {
                    points.iter_mut().for_each(shift)
                }
                Mark::Dot(point, ..) | Mark::Text(point, ..) => shift(point),
            }
        }
        other.pictures.iter_mut().for_each(|picture| shift_area(&mut picture.area));
        self.marks.append(&mut other.marks);
        self.pictures.append(&mut other.pictures);
        self.height = down + other.height;
    }

    /// Draws the marks in units of 1 ÷ [`Self::SUBPIXELS`] of a device pixel, `ratio` of which
    /// make a CSS pixel. Backends disagree on what a font size means: `font_scale` corrects it.
    pub fn draw(
        &self,
        backend: &mut impl DrawingBackend,
        ratio: f64,
        font_scale: f64,
    ) -> Result<()> {
        let units = |length: f64| (length * ratio * Self::SUBPIXELS).round() as i32;
        let place = |&(x, y): &Point| (units(x), units(y));
        let paint = |Colour([red, green, blue, alpha]): Colour| {
            RGBAColor(red, green, blue, f64::from(alpha) / 255.0)
        };
        // Blocks keep to whole device pixels, so that their edges are sharp and none vanishes.
        let edges = |start: f64, end: f64| {
            let start = (start * ratio).round();
            [start, (end * ratio).round().max(start + 1.0)].map(|at| (at * Self::SUBPIXELS) as i32)
        };
        for mark in &self.marks {
            match mark {
                Mark::Block(area, colour) => {
                    let [left, right] = edges(area.left, area.right());
                    let [top, bottom] = edges(area.top, area.bottom());
                    backend.draw_rect((left, top), (right, bottom), &paint(*colour), true)
                }
                Mark::Line(points, colour, width) => {
                    let style = paint(*colour).stroke_width(units(*width) as u32);
                    backend.draw_path(points.iter().map(place), &style)
                }
                Mark::Shape(points, colour) => {
                    backend.fill_polygon(points.iter().map(place), &paint(*colour))
                }
                Mark::Dot(at, colour, radius) => {
                    backend.draw_circle(place(at), units(*radius) as u32, &paint(*colour), true)
                }
                Mark::Text(at, text, set) => {
                    let size = f64::from(units(set.size)) * font_scale;
                    let weight = if set.bold { FontStyle::Bold } else { FontStyle::Normal };
                    let turn =
                        if set.turned { FontTransform::Rotate270 } else { FontTransform::None };
                    let font = FontDesc::new(FontFamily::Name(FONT), size, weight).transform(turn);
                    let style = font.color(&paint(set.colour));
                    backend.draw_text(
                        text,
                        &style.pos(Pos::new(set.align, VPos::Center)),
                        place(at),
                    )
                }
            }
            .map_err(Error::internal)?;
        }
        backend.present().map_err(Error::internal)
    }
}

/// The pieces that charts are made of.
impl Figure {
    pub(super) fn body(&self) -> Type {
        let colour = self.look.theme.ink;
        Type { size: BODY, colour, align: HPos::Left, bold: false, turned: false }
    }

    pub(super) fn small(&self) -> Type {
        Type { size: SMALL, colour: self.look.theme.muted, ..self.body() }
    }

    pub(super) fn block(&mut self, area: Area, colour: Colour) {
        self.marks.push(Mark::Block(area, colour));
    }

    /// A hairline, level or upright.
    pub(super) fn rule(&mut self, from: Point, to: Point, colour: Colour) {
        let area = Area::between(from, to);
        self.block(
            Area { width: area.width.max(1.0), height: area.height.max(1.0), ..area },
            colour,
        );
    }

    pub(super) fn line(&mut self, points: Vec<Point>, colour: Colour, width: f64) {
        self.marks.push(Mark::Line(points, colour, width));
    }

    pub(super) fn dashed(&mut self, points: &[Point], colour: Colour) {
        const DASH: f64 = 5.0;
        const PERIOD: f64 = 9.0;
        let mut travelled = 0.0;
        for pair in points.windows(2) {
            let [(x0, y0), (x1, y1)] = [pair[0], pair[1]];
            let length = (x1 - x0).hypot(y1 - y0);
            let at =
                |along: f64| (x0 + (x1 - x0) * along / length, y0 + (y1 - y0) * along / length);
            let mut start = -(travelled % PERIOD);
            while start < length && length > 0.0 {
                if start + DASH > 0.0 {
                    self.line(
                        vec![at(start.max(0.0)), at((start + DASH).min(length))],
                        colour,
                        1.5,
                    );
                }
                start += PERIOD;
            }
            travelled += length;
        }
    }

    pub(super) fn ring(&mut self, at: Point, colour: Colour) {
        self.dot(at, colour, 6.5);
        self.dot(at, self.look.theme.paper, 4.5);
    }

    pub(super) fn shape(&mut self, points: Vec<Point>, colour: Colour) {
        self.marks.push(Mark::Shape(points, colour));
    }

    pub(super) fn dot(&mut self, at: Point, colour: Colour, radius: f64) {
        self.marks.push(Mark::Dot(at, colour, radius));
    }

    pub(super) fn text(&mut self, at: Point, text: &str, set: Type) {
        self.marks.push(Mark::Text(at, text.into(), set));
    }

    pub(super) fn spot(&mut self, area: Area, text: String) {
        self.spots.push(Spot { area, text, part: None, case: None });
    }

    pub(super) fn measure(&self, text: &str, size: f64) -> f64 {
        (self.look.measure)(text, size)
    }

    pub(super) fn widest<'a>(&self, texts: impl IntoIterator<Item = &'a String>, size: f64) -> f64 {
        texts.into_iter().map(|text| self.measure(text, size)).fold(0.0, f64::max)
    }

    /// A text that is cut short, with an ellipsis, where it is wider than `room`.
    pub(super) fn label(&mut self, at: Point, text: &str, set: Type, room: f64) {
        if self.measure(text, set.size) <= room + 0.5 {
            return self.text(at, text, set);
        }
        let ends: Vec<usize> = text.char_indices().map(|(index, _)| index).take(200).collect();
        let cut = |end: usize| format!("{}…", text[..end].trim_end());
        let fitting = ends.partition_point(|&end| self.measure(&cut(end), set.size) <= room);
        self.text(at, &cut(ends.get(fitting.saturating_sub(1)).copied().unwrap_or(0)), set);
    }

    /// Adds lines of text below what is there.
    pub(super) fn paragraph(&mut self, text: &str, set: Type) {
        self.paragraph_from(0.0, text, set);
    }

    pub(super) fn paragraph_from(&mut self, left: f64, text: &str, set: Type) {
        let width = self.look.width - left;
        let room = width / if set.bold { 1.08 } else { 1.0 };
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.measure(&format!("{line} {word}"), set.size) <= room => {
                    *line = format!("{line} {word}");
                }
                _ => lines.push(word.into()),
            }
        }
        let x = left + if matches!(set.align, HPos::Center) { width / 2.0 } else { 0.0 };
        for line in lines {
            self.label((x, self.height + set.size * 0.7), &line, set, room);
            self.height += set.size * 1.4;
        }
    }
}
