//! Groups of flags that several commands share, as typed and as resolved.

pub mod input;
pub mod output;
pub mod settings;
pub mod tokens;
