//! What a long computation is.

mod random;

pub use random::{Stream, stream};
