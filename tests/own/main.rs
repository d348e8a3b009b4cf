//! A user's own tables and models: reading them, setting them up and checking them.

mod checks;
mod fields;
mod mutation;
mod reading;
mod setup;
mod support;
mod training;
