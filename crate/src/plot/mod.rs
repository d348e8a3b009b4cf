//! Charts, drawn on any plotters backend.
