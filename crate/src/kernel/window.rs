//! Convolution and max-pooling on channels-last images, `[batch, height, width, channels]`.

use std::borrow::Cow;
use std::ops::Range;

use super::winograd::Images;
use super::{Packed, Rows, Winograd};

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub height: usize,
    pub width: usize,
    pub stride: usize,
    pub padding: usize,
}

/// A window that slides over a batch of a known shape.
pub struct Slide {
    window: Window,
    input: [usize; 4],
    pub height: usize,
    pub width: usize,
}

impl Window {
    /// None where the window does not fit.
    pub fn over(self, input: &[usize]) -> Option<Slide> {
        let input: [usize; 4] = input.try_into().ok()?;
        let places = |size: usize, window: usize| {
            let room = (size + 2 * self.padding).checked_sub(window)?;
            (self.padding < window).then_some(room.checked_div(self.stride)? + 1)
        };
        let (height, width) = (places(input[1], self.height)?, places(input[2], self.width)?);
        Some(Slide { window: self, input, height, width })
    }
}

impl Slide {
    fn places(&self) -> usize {
        self.input[0] * self.height * self.width
    }

    /// The case of output place `place`, and the window's corner in the padded input.
    fn corner(&self, place: usize) -> (usize, usize, usize) {
        let (line, x) = (place / self.width, place % self.width);
        (line / self.height, line % self.height * self.window.stride, x * self.window.stride)
    }

    /// Visits each line of a place's window that lies inside the image, with the floats that it
    /// covers in the input and where they start in the window.
    #[inline(always)]
    fn each_line(&self, place: usize, mut visit: impl FnMut(Range<usize>, usize)) {
        let [_, height, width, channels] = self.input;
        let padding = self.window.padding;
        let (case, top, left) = self.corner(place);
        let (first, end) = (left.max(padding), (left + self.window.width).min(width + padding));
        for y in top.max(padding)..(top + self.window.height).min(height + padding) {
            let start = ((case * height + y - padding) * width + first - padding) * channels;
            let within = ((y - top) * self.window.width + first - left) * channels;
            visit(start..start + (end - first) * channels, within);
        }
    }

    fn padded<'a>(&self, input: &'a [f32]) -> Cow<'a, [f32]> {
        let [batch, height, width, channels] = self.input;
        let padding = self.window.padding;
        if padding == 0 {
            return input.into();
        }
        let (side, line) = (padding * channels, (width + 2 * padding) * channels);
        let mut padded = Vec::with_capacity(batch * (height + 2 * padding) * line);
        for (index, values) in input.chunks_exact(width * channels).enumerate() {
            padded.resize((index + (index / height * 2 + 1) * padding) * line + side, 0.0);
            padded.extend_from_slice(values);
        }
        padded.resize(batch * (height + 2 * padding) * line, 0.0);
        padded.into()
    }

    /// `weights` has a row for each (line, column, channel) of the window.
    pub fn convolve(&self, input: &[f32], weights: &Packed, bias: &[f32]) -> Vec<f32> {
        let [_, height, width, channels] = self.input;
        let lines = height + 2 * self.window.padding;
        let line = (width + 2 * self.window.padding) * channels;
        let rows = Rows {
            data: &self.padded(input),
            count: self.places(),
            start: &|place| {
                let (case, top, left) = self.corner(place);
                (case * lines + top) * line + left * channels
            },
            run: self.window.width * channels,
            runs: self.window.height,
            run_stride: line,
        };
        weights.times_rows(&rows, bias)
    }

    /// The weights in a form that takes fewer multiplications here, if there is one.
    pub fn winograd(&self, weights: &Packed) -> Option<Winograd> {
        let Window { height: 3, width: 3, stride: 1, .. } = self.window else { return None };
        Winograd::new(weights, self.height, self.width)
    }

    pub fn convolve_by(&self, values: &[f32], weights: &Winograd, bias: &[f32]) -> Vec<f32> {
        weights.convolve(Images { values, shape: self.input, padding: self.window.padding }, bias)
    }

    /// The transpose of [`Self::convolve`], given the transposed weights.
    pub fn convolve_back(&self, upstream: &[f32], transposed: &Packed) -> Vec<f32> {
        const PLACES_AT_ONCE: usize = 96;
        let mut output = vec![0.0; self.input.iter().product()];
        for (block, upstream) in upstream.chunks(PLACES_AT_ONCE * transposed.depth).enumerate() {
            let windows = transposed.times(upstream, &[]);
            for (index, window) in windows.chunks_exact(transposed.width).enumerate() {
                self.each_line(block * PLACES_AT_ONCE + index, |floats, within| {
                    output[floats].iter_mut().zip(&window[within..]).for_each(|(a, b)| *a += b);
                });
            }
        }
        output
    }

    pub fn max_pool(&self, input: &[f32]) -> Vec<f32> {
        let channels = self.input[3];
        let mut output = vec![f32::NEG_INFINITY; self.places() * channels];
        for (place, peaks) in output.chunks_exact_mut(channels).enumerate() {
            self.each_line(place, |floats, _| {
                for pixel in input[floats].chunks_exact(channels) {
                    for (peak, &value) in peaks.iter_mut().zip(pixel) {
                        *peak = if *peak < value { value } else { *peak };
                    }
                }
            });
        }
        output
    }

    /// For each output of [`Self::max_pool`], the index of the first input that attains it.
    pub fn winners(&self, input: &[f32]) -> Vec<u32> {
        let channels = self.input[3];
        let mut winners = vec![0; self.places() * channels];
        let mut peaks = vec![0.0; channels];
        for (place, winners) in winners.chunks_exact_mut(channels).enumerate() {
            peaks.fill(f32::NEG_INFINITY);
            self.each_line(place, |floats, _| {
                for start in floats.step_by(channels) {
                    let pixel = input[start..start + channels].iter().zip(start as u32..);
                    for ((peak, winner), (&value, at)) in
                        peaks.iter_mut().zip(&mut *winners).zip(pixel)
                    {
                        (*peak, *winner) =
                            if *peak < value { (value, at) } else { (*peak, *winner) };
                    }
                }
            });
        }
        winners
    }
}
