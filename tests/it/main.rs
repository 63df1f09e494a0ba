//! Tests that run the command and the public API as their users do.

mod support;

mod bench;
mod count;
mod engine;
mod faults;
mod formats;
mod frame;
mod inputs;
mod library;
mod merge;
mod ranges;
mod settings;
mod signals;
mod sort;
mod tokens;
mod wordcount;
