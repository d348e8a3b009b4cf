//! The types that cross every interface: manifests, requests, records and what methods say of
//! themselves. They need no engine, so the page uses them without compiling one.

mod about;
mod card;
pub mod course;
mod display;
mod lending;
mod manifest;
mod output;
mod reasons;
mod record;
mod replay;
mod request;
mod settings;
mod setup;
mod study;
mod value;
mod workings;

pub use about::*;
pub use card::*;
pub use display::*;
pub use lending::*;
pub use manifest::*;
pub use output::*;
pub use reasons::*;
pub use record::*;
pub use replay::*;
pub use request::*;
pub use settings::*;
pub use setup::*;
pub use study::*;
pub use value::*;
pub use workings::*;
