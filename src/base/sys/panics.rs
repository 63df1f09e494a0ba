//! Panics that stand for bad input, and become errors.

use std::cell::Cell;

thread_local!(static EXPECTED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would now be a decoder's answer to damaged input, which the job reports as an
/// error. A panic hook may then stay silent.
pub fn is_panic_expected() -> bool {
    EXPECTED.get()
}

/// Runs `decode`, and gives `None` if it panics.
#[cfg(feature = "parquet")]
pub(crate) fn expecting_panic<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let before = EXPECTED.replace(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    EXPECTED.set(before);
    outcome.ok()
}
