//! Roofs, what stands on them, and what can go wrong with them.

use super::brush::{Area, Brush, Colour, Point, moved, rgb};

pub const MATERIALS: [Colour; 6] = [
    rgb(176, 98, 70),
    rgb(150, 80, 62),
    rgb(128, 128, 132),
    rgb(104, 108, 116),
    rgb(140, 116, 96),
    rgb(176, 170, 160),
];
const TIMBER: Colour = rgb(222, 186, 128);
const VOID: Colour = rgb(24, 19, 17);

/// A hipped or gabled roof whose ridge runs along its longer side.
pub fn draw(brush: &mut Brush, area: Area, material: Colour, hipped: bool) {
    let [width, height] = area.half;
    let oriented =
        |[along, across]: Point| if width > height { [along, across] } else { [across, along] };
    let at = |point: Point| area.at(oriented(point));
    let ridge = if hipped { 1.0 - 0.9 * width.min(height) / width.max(height) } else { 1.0 };
    let shade = brush.shade;
    let facing = |slope: Point| {
        let [x, y] = oriented(slope);
        material.lit(0.96 - 0.24 * (x * shade[0] + y * shade[1]))
    };
    brush.fill(area.grown(0.3), material.lit(0.8));
    for side in [-1.0, 1.0] {
        let slope = [[-1.0, side], [1.0, side], [ridge, 0.0], [-ridge, 0.0]];
        brush.polygon(&slope.map(at), facing([0.0, side]));
        brush.polygon(
            &[[side, -1.0], [side, 1.0], [side * ridge, 0.0]].map(at),
            facing([side, 0.0]),
        );
        for course in [0.25, 0.5, 0.75] {
            let end = ridge + (1.0 - ridge) * course;
            let ends = [[-end, side * course], [end, side * course]];
            brush.line(&ends.map(at), 0.5, material.lit(0.5).faded(0.2));
        }
    }
    brush.line(&[[-ridge, 0.0], [ridge, 0.0]].map(at), 0.6, material.lit(1.25).faded(0.7));
}

/// Stains, chimneys, skylights and solar panels: marks on a roof that are not damage.
pub fn furnish(brush: &mut Brush, roof: Area) {
    for _ in 0..5 {
        let (spot, radius) = (brush.somewhere(roof.grown(-3.5)), brush.between(1.5, 3.0));
        brush.blob(spot, radius, 0.3, rgb(60, 56, 44).faded(0.08));
    }
    if brush.chance(0.25) {
        let panels = Area::new(roof.at([brush.between(-0.2, 0.2), -0.55]), [5.0, 2.2]);
        brush.fill(panels, rgb(42, 52, 78));
        for joint in [-1.0, -0.5, 0.0, 0.5, 1.0] {
            let ends = [[joint, -1.0], [joint, 1.0]].map(|end| panels.at(end));
            brush.line(&ends, 0.35, rgb(150, 160, 178));
        }
    }
    for (chance, half, height, colour) in
        [(0.3, [1.0, 1.4], 0.3, rgb(186, 204, 214)), (0.6, [1.2, 1.0], 1.8, rgb(170, 150, 136))]
    {
        if brush.chance(chance) {
            let fitting = Area::new(brush.somewhere(roof.grown(-4.0)), half);
            brush.shadow(fitting, height);
            brush.fill(fitting, colour);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Hole,
    Tarpaulin,
    Stripped,
    Fire,
}

impl Damage {
    pub const ALL: [Self; 4] = [Self::Hole, Self::Tarpaulin, Self::Stripped, Self::Fire];

    pub fn draw(self, brush: &mut Brush, roof: Area) {
        let radius = brush.between(3.4, 5.0);
        let centre = brush.somewhere(roof.grown(-radius - 0.5));
        let patch = Area::new(centre, [radius * 0.7; 2]);
        match self {
            Self::Hole => {
                brush.blob(centre, radius, 0.25, TIMBER.lit(0.8));
                brush.blob(centre, radius * 0.85, 0.3, VOID);
                for rafter in [-0.45, 0.45] {
                    let snapped = [rafter + brush.between(-0.3, 0.3), brush.between(0.0, 1.1)];
                    brush.line(&[patch.at([rafter, -1.1]), patch.at(snapped)], 0.7, TIMBER);
                }
            }
            Self::Tarpaulin => {
                let blue = brush.pick(&[rgb(36, 96, 200), rgb(48, 116, 214)]);
                let corners = patch.grown(0.6).corners();
                let corners = corners.map(|corner| brush.somewhere(Area::new(corner, [0.9; 2])));
                brush.polygon(&corners, blue);
                for brightness in [0.7, 1.3, 1.2] {
                    let crease = [brush.somewhere(patch), brush.somewhere(patch)];
                    brush.line(&crease, 0.6, blue.lit(brightness));
                }
            }
            Self::Stripped => {
                brush.blob(centre, radius, 0.35, rgb(52, 46, 42));
                brush.blob(centre, radius * 0.8, 0.35, TIMBER);
                for _ in 0..3 {
                    let start = brush.somewhere(patch);
                    brush.line(&[start, moved(start, [1.0, 0.0], 1.8)], 0.8, rgb(84, 64, 46));
                }
            }
            Self::Fire => {
                brush.blob(centre, radius * 1.1, 0.25, VOID.faded(0.45));
                brush.blob(centre, radius * 0.8, 0.35, VOID);
                for _ in 0..4 {
                    let ash = brush.somewhere(patch.grown(-0.8));
                    brush.blob(ash, 0.6, 0.4, rgb(150, 144, 138));
                }
            }
        }
    }
}
