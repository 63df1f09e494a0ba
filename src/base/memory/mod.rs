//! The memory cap, and memory that is really given back.

mod budget;
mod region;

pub(crate) use budget::Reclaim;
pub use budget::{Budget, Reservation};
pub(crate) use region::Region;

/// Gives what has been freed back to the system. The allocator would keep it, where the budget counts it as gone.
pub(crate) fn trim() {
    // SAFETY: the call takes no pointer, and is safe on any thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
