//! Rushlight explains credit models on tables, images and text.
//!
//! Modules are listed bottom up: each uses only those before it. docs/architecture.md is the map.

mod error;
pub mod schema;

#[cfg(feature = "plot")]
pub mod plot;
#[cfg(feature = "plot")]
pub mod report;

pub use error::{Code, Error, Result};
