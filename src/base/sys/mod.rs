//! The operating system: files, limits and locks.

mod disk;
mod file_system;
pub mod machine;
pub(crate) mod panics;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use disk::Disk;
pub use file_system::{File, FileSystem, Mode};
pub use panics::is_panic_expected;

/// Locks `mutex` even if a holder panicked: the panic already fails the job, and clean-up must go on.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
