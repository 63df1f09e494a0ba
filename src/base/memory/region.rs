//! Zeroed memory straight from the kernel.

use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions, UncheckedAdvice};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::{KIB, MIB, Size};

const HUGE_PAGE: usize = 2 * MIB;
/// A multiple of the small page size on every supported system.
const PAGE: usize = 64 * KIB;

/// An anonymous map, aligned to a page. Only the pages that have been touched are resident.
pub struct Region {
    map: MmapMut,
    start: usize,
    length: usize,
    /// The offset from which pages are huge.
    huge_from: usize,
}

impl Region {
    /// Maps `length` bytes, on huge pages from the offset `huge_from`.
    ///
    /// Huge pages spare the TLB, but become resident 2 MiB at a time.
    pub fn new(length: usize, huge_from: usize) -> Result<Self> {
        let huge_from = huge_from.min(length).next_multiple_of(HUGE_PAGE);
        let huge_bytes = length.saturating_sub(huge_from) / HUGE_PAGE * HUGE_PAGE;
        let slack = if huge_bytes > 0 { HUGE_PAGE } else { 0 };
        let map = MmapOptions::new().len(length + slack).no_reserve_swap().map_anon().map_err(|cause| {
            Error::new(
                ErrorKind::Memory,
                format_args!("cannot map {}: {cause}; lower --memory", Size(length as u64)),
            )
        })?;
        let start = if huge_bytes > 0 { map.as_ptr().align_offset(HUGE_PAGE) } else { 0 };
        // Mere advice: a kernel without huge pages refuses it, and needs none.
        #[cfg(target_os = "linux")]
        {
            let _ = map.advise(memmap2::Advice::NoHugePage);
            if huge_bytes > 0 {
                let _ = map.advise_range(memmap2::Advice::HugePage, start + huge_from, huge_bytes);
            }
        }
        Ok(Self { map, start, length, huge_from })
    }

    /// Makes every page resident, where the system can. A page that is read before it is written would fault
    /// twice, and the second time interrupt every other thread.
    pub fn populate(&self) {
        #[cfg(target_os = "linux")]
        let _ = self.map.advise_range(memmap2::Advice::PopulateWrite, self.start, self.length);
    }

    /// How much is resident once the first `bytes` have been touched.
    pub fn resident(&self, bytes: usize) -> usize {
        bytes.next_multiple_of(if bytes > self.huge_from { HUGE_PAGE } else { PAGE }).min(self.length)
    }

    /// Gives back the pages behind the first `bytes`, whose content is then unspecified.
    pub fn release_after(&mut self, bytes: usize) {
        let kept = self.resident(bytes);
        if kept < self.length {
            // SAFETY: the map is private and `&mut self` rules out borrows of the bytes that change.
            let _ = unsafe {
                self.map.unchecked_advise_range(
                    UncheckedAdvice::DontNeed,
                    self.start + kept,
                    self.length - kept,
                )
            };
        }
    }
}

impl Deref for Region {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map[self.start..self.start + self.length]
    }
}

impl DerefMut for Region {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.start..self.start + self.length]
    }
}
