//! Properties of the methods and the job model, awkward inputs, and the command line.

mod axioms;
mod command_line;
mod coverage;
mod determinism;
mod docs;
mod images;
mod messages;
mod support;
mod tables;
mod texts;
