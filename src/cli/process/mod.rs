//! What the command changes for the whole process, and the library therefore leaves alone.

pub mod lifeline;
pub mod signals;
pub mod streams;

use std::time::Duration;

/// Makes resident memory follow what is allocated, so that `--memory` holds.
///
/// Left alone, glibc keeps up to eight arenas a core, and after one large buffer has been freed it serves
/// the next from a heap that seldom shrinks.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (option, value) in
        [(libc::M_MMAP_THRESHOLD, 128 << 10), (libc::M_TRIM_THRESHOLD, 256 << 10), (libc::M_ARENA_MAX, 2)]
    {
        // SAFETY: the call takes no pointer, and no other thread runs yet.
        unsafe { libc::mallopt(option, value) };
    }
}

/// The processor time that all threads have used, in the program and in the kernel.
pub fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
