//! Records as files that people read: tables, CSV, SVG and HTML.

mod html;
mod svg;
mod table;

pub use html::html;
pub use svg::{caption, figure_svg, svg};
pub use table::{cell, csv, table};

pub use crate::plot::finding as headline;

#[cfg(test)]
mod tests;
