//! Records as files that people open.
