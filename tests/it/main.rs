//! Tests that run the command and the public API as their users do.

mod support;

mod frame;
mod library;
mod sort;
mod wordcount;
