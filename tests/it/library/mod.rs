//! The public API, used as a program would use it.

mod failures;
mod job;
mod sorter;

use tallymill::Settings;

use crate::support::Sandbox;

/// So little memory that a few megabytes spill, into the folder `scratch`.
fn cramped(sandbox: &Sandbox) -> Settings {
    std::fs::create_dir_all(sandbox.path("scratch")).unwrap();
    Settings {
        memory: Some(2 << 20),
        threads: Some(2),
        temp_dirs: vec![sandbox.path("scratch")],
        ..Settings::default()
    }
}

/// A different number for each `index`, in no order.
fn scatter(index: u64) -> u64 {
    index.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn distinct_lines(count: u64) -> String {
    (0..count).map(|index| format!("{:x}\n", scatter(index))).collect()
}
