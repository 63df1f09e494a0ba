//! Groups of flags that several commands share, as typed and as resolved.

#[allow(dead_code)]
pub mod input;
pub mod settings;
