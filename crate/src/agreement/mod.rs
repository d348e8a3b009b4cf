//! How far explanations of one case agree. It needs no engine, so a page can compare what it shows.

/// Squares along each side of the grid on which explanations of an image are compared.
pub const GRID: usize = 7;

/// Adds a map of `size` up over the squares of the grid, which is laid over an `image` of this
/// width and height. A cell that is coarser than a pixel is shared among its pixels.
pub fn pooled(map: &[f64], size: [usize; 2], image: [usize; 2]) -> Vec<f64> {
    if map.is_empty() {
        return Vec::new();
    }
    let ([width, height], [across, down]) = (image, image.map(|side| side.min(GRID)));
    let share = map.len() as f64 / (width * height) as f64;
    let mut sums = vec![0.0; across * down];
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let cell = y * size[1] / height * size[0] + x * size[0] / width;
        sums[y * down / height * across + x * across / width] += share * map[cell];
    }
    sums
}
