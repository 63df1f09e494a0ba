//! Groups of flags that several commands share, as typed and as resolved.

pub mod settings;
