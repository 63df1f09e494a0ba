//! The program's own pages, which count against `--memory` like any others.
//!
//! The kernel maps many pages around each that is touched, so starting up alone makes about 8 MiB of code and
//! constants resident: half of the lowest cap. A job runs on a small part of them.

/// The cap from which the engine's own margin covers the whole program.
const ROOMY: usize = 256 << 20;
/// A fault may map a whole folio of the page cache, up to 2 MiB, but never crosses into memory with other advice.
/// So every second stripe of this size is given some.
#[cfg(target_os = "linux")]
const STRIPE: usize = 64 << 10;

/// Under a tight `cap`, unmaps the pages of code and constants. Those still in use come back from the page cache.
pub fn shed(cap: Option<usize>) {
    if cap.is_some_and(|cap| cap < ROOMY) {
        // SAFETY: the callback only reads what it is given.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::dl_iterate_phdr(Some(shed_object), std::ptr::null_mut());
        }
    }
}

#[cfg(target_os = "linux")]
unsafe extern "C" fn shed_object(object: *mut libc::dl_phdr_info, _: usize, _: *mut libc::c_void) -> i32 {
    // SAFETY: the loader describes a loaded object. A segment that is not writable holds just what its file does,
    // so its pages read the same after they have been dropped. Pages that it shares with another are left.
    unsafe {
        let (object, page) = (&*object, libc::sysconf(libc::_SC_PAGESIZE) as usize);
        for segment in std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) {
            let start = (object.dlpi_addr as usize).wrapping_add(segment.p_vaddr as usize);
            let (first, end) =
                (start.next_multiple_of(page), (start + segment.p_memsz as usize) / page * page);
            if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 && first < end {
                for stripe in (first..end.saturating_sub(STRIPE)).step_by(2 * STRIPE) {
                    libc::madvise(stripe as *mut _, STRIPE, libc::MADV_RANDOM);
                }
                libc::madvise(first as *mut _, end - first, libc::MADV_DONTNEED);
            }
        }
    }
    0
}
