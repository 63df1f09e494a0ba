//! What the command changes for the whole process, and the library therefore leaves alone.

pub mod lifeline;
pub mod pages;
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

/// Keeps quiet about the panics that the library turns into an error about the input.
pub fn hush_expected_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tallymill::sys::is_panic_expected() {
            report(panic);
        }
    }));
}

/// What all threads have used so far.
pub struct Usage {
    /// The processor time, in the program and in the kernel.
    pub cpu: Duration,
    /// The bytes read from a disk rather than the page cache.
    pub disk_read: u64,
}

pub fn usage() -> Usage {
    // SAFETY: zeros are a valid `rusage`, and the pointer is to it.
    let used = unsafe {
        let mut used: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut used);
        used
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Usage { cpu: time(used.ru_utime) + time(used.ru_stime), disk_read: used.ru_inblock as u64 * 512 }
}
