//! The early warning that a job's runs will not fit.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use tallymill::sys::machine;
use tallymill::{Phase, Size, Stats};

/// Warns once, while the input is being read.
pub struct Room {
    folders: Vec<PathBuf>,
    max_temp: Option<u64>,
    /// The runs there were at the last look.
    runs: u64,
    warned: bool,
}

impl Room {
    pub fn new(folders: &[PathBuf], max_temp: Option<u64>) -> Self {
        Self { folders: folders.to_vec(), max_temp, runs: 0, warned: false }
    }

    pub fn warning(&mut self, stats: &Stats) -> Option<String> {
        if self.warned || stats.phase != Phase::Map || stats.runs == self.runs {
            return None;
        }
        self.runs = stats.runs;
        let used = stats.peak_temp_bytes;
        let disk = free_space(&self.folders).map_or(u64::MAX, |free| free.saturating_add(used));
        let room = disk.min(self.max_temp.unwrap_or(u64::MAX));
        let outlook = outlook(used, room, stats.input_bytes, stats.input_total)?;
        self.warned = true;
        Some(if room < disk {
            format!("{outlook}, and --max-temp is {}", Size(room))
        } else {
            let folders: Vec<_> = self.folders.iter().map(|folder| folder.display().to_string()).collect();
            let folders = folders.join(", ");
            format!("{outlook}, and {folders} has room for {}; --temp-dir can name a larger disk", Size(room))
        })
    }
}

/// The bytes free in `folders`, with each disk counted once.
fn free_space(folders: &[PathBuf]) -> Option<u64> {
    let disks =
        folders.iter().map(|folder| Some((folder.metadata().ok()?.dev(), machine::free_space(folder)?)));
    Some(disks.collect::<Option<BTreeMap<_, _>>>()?.into_values().fold(0, u64::saturating_add))
}

/// Why to worry, if runs take `used` of `room` once `read` of `total` bytes of input have been read.
fn outlook(used: u64, room: u64, read: u64, total: Option<u64>) -> Option<String> {
    match total {
        Some(total) => {
            // On the low side, since some of what has been read is still in memory.
            let needed = (used as f64 * total as f64 / read.max(1) as f64) as u64;
            (needed > room).then(|| format!("the runs look set to take {} or more", Size(needed)))
        }
        None => (used > room / 2).then(|| format!("the runs take {} with input still coming", Size(used))),
    }
}

#[test]
fn the_outlook_scales_with_the_input_left_or_waits_for_half_the_room() {
    assert_eq!(outlook(100, 1000, 1, Some(10)), None);
    assert_eq!(outlook(100, 999, 1, Some(10)).unwrap(), "the runs look set to take 1000 B or more");
    assert_eq!(outlook(500, 1000, 1, None), None);
    assert!(outlook(501, 1000, 1, None).unwrap().contains("still coming"));
}
