//! What the command changes for the whole process, and the library therefore leaves alone.

pub mod signals;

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
