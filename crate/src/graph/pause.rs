//! When a pass lets its driver look up.

use std::cell::Cell;

use futures_lite::future::yield_now;

use super::Node;

/// Multiplications between pauses: well under a millisecond, and long beside a pause itself.
const STRETCH: f64 = 4e6;

thread_local! {
    /// It spans passes, since those of a small network are shorter than a stretch.
    static SINCE_PAUSE: Cell<f64> = const { Cell::new(0.0) };
}

impl Node {
    /// Counts the work of computing a value of `shape` here, and pauses if enough has been done.
    pub(super) async fn pause_after(&self, shape: &[usize]) {
        let done = SINCE_PAUSE.take() + self.cost(shape);
        if done < STRETCH { SINCE_PAUSE.set(done) } else { yield_now().await }
    }
}
