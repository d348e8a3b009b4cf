//! Drawing in a plot's own coordinates: pixels from its centre, with the road below the house.

use std::f32::consts::TAU;

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

pub type Point = [f32; 2];

/// Red, green and blue from 0 to 255, and opacity from 0 to 1.
#[derive(Clone, Copy)]
pub struct Colour([f32; 3], f32);

pub const fn rgb(red: u8, green: u8, blue: u8) -> Colour {
    Colour([red as f32, green as f32, blue as f32], 1.0)
}

pub const SHADOW: Colour = rgb(12, 18, 30).faded(0.45);

impl Colour {
    pub fn lit(self, brightness: f32) -> Self {
        Self(self.0.map(|channel| channel * brightness), self.1)
    }

    pub const fn faded(self, opacity: f32) -> Self {
        Self(self.0, opacity)
    }

    fn paint(self) -> Paint<'static> {
        let [red, green, blue] = self.0.map(|channel| channel as u8);
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, (self.1 * 255.0) as u8);
        paint
    }
}

/// A rectangle, by its centre and half its width and height.
#[derive(Clone, Copy)]
pub struct Area {
    pub centre: Point,
    pub half: Point,
}

impl Area {
    pub fn new(centre: Point, half: Point) -> Self {
        Self { centre, half }
    }

    /// The point at these fractions, from −1 to 1, of the way to the edges.
    pub fn at(self, [x, y]: Point) -> Point {
        [self.centre[0] + x * self.half[0], self.centre[1] + y * self.half[1]]
    }

    pub fn corners(self) -> [Point; 4] {
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|corner| self.at(corner))
    }

    pub fn grown(self, margin: f32) -> Self {
        Self::new(self.centre, self.half.map(|half| half + margin))
    }

    pub fn contains(self, point: Point) -> bool {
        (0..2).all(|axis| (point[axis] - self.centre[axis]).abs() < self.half[axis])
    }
}

pub fn moved([x, y]: Point, [dx, dy]: Point, times: f32) -> Point {
    [x + dx * times, y + dy * times]
}

pub struct Brush {
    pub pixmap: Pixmap,
    pub random: Pcg64Mcg,
    /// The unit vector along which shadows fall.
    pub shade: Point,
    view: Transform,
}

impl Brush {
    /// A blank tile, on which the plot is turned, moved and scaled at random.
    pub fn new(size: usize, mut random: Pcg64Mcg) -> Self {
        let [x, y] = [(); 2].map(|()| size as f32 / 2.0 + random.random_range(-5.0..5.0));
        let zoom = random.random_range(0.88..1.05);
        let view = Transform::from_translate(x, y)
            .pre_rotate(random.random_range(0.0..360.0))
            .pre_scale(if random.random() { zoom } else { -zoom }, zoom);
        let shade = random.random_range(0.0..TAU).sin_cos().into();
        let pixmap = Pixmap::new(size as u32, size as u32).expect("a tile is not empty");
        Self { pixmap, random, shade, view }
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.random.random_range(low..high)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    pub fn somewhere(&mut self, area: Area) -> Point {
        area.at([self.between(-1.0, 1.0), self.between(-1.0, 1.0)])
    }

    /// One of `palette`, a little lighter or darker.
    pub fn pick(&mut self, palette: &[Colour]) -> Colour {
        palette[self.random.random_range(0..palette.len() as u32) as usize]
            .lit(self.between(0.9, 1.1))
    }

    pub fn polygon(&mut self, points: &[Point], colour: Colour) {
        if let Some(path) = path(points) {
            self.pixmap.fill_path(&path, &colour.paint(), FillRule::Winding, self.view, None);
        }
    }

    pub fn line(&mut self, points: &[Point], width: f32, colour: Colour) {
        if let Some(path) = path(points) {
            let stroke = Stroke { width, ..Stroke::default() };
            self.pixmap.stroke_path(&path, &colour.paint(), &stroke, self.view, None);
        }
    }

    pub fn fill(&mut self, area: Area, colour: Colour) {
        self.polygon(&area.corners(), colour);
    }

    /// The shadow of a block that stands on `area`.
    pub fn shadow(&mut self, area: Area, length: f32) {
        let swept = area.corners().map(|corner| {
            let leeward = |axis: usize| (corner[axis] - area.centre[axis]) * self.shade[axis] > 0.0;
            let far = moved(corner, self.shade, length);
            match (leeward(0), leeward(1)) {
                (true, true) => [far, far],
                (false, false) => [corner, corner],
                (across, _) if across == (self.shade[0] * self.shade[1] > 0.0) => [corner, far],
                _ => [far, corner],
            }
        });
        self.polygon(swept.as_flattened(), SHADOW);
    }

    /// A round patch whose edge strays from `radius` by up to the fraction `roughness`.
    pub fn blob(&mut self, centre: Point, radius: f32, roughness: f32, colour: Colour) {
        let outline: Vec<Point> = (0..12u8)
            .map(|step| {
                let reach = radius * (1.0 + self.between(-roughness, roughness));
                moved(centre, (f32::from(step) / 12.0 * TAU).sin_cos().into(), reach)
            })
            .collect();
        self.polygon(&outline, colour);
    }
}

fn path(points: &[Point]) -> Option<tiny_skia::Path> {
    let mut path = PathBuilder::new();
    path.move_to(points[0][0], points[0][1]);
    points[1..].iter().for_each(|&[x, y]| path.line_to(x, y));
    path.finish()
}
