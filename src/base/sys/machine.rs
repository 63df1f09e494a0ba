//! What this process may use of the machine.

use std::ffi::CString;
use std::fs;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The bytes of memory that the machine, the process's cgroup and its address-space limit all allow.
pub fn memory() -> u64 {
    // SAFETY: `sysconf` takes no pointer.
    let (pages, page_size) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let physical = pages.max(0) as u64 * page_size.max(0) as u64;
    let mut addresses = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut addresses) };
    // Tables map up to twice what they touch.
    physical.min(addresses.rlim_cur / 2).min(cgroup_limit(Path::new("/")).unwrap_or(u64::MAX))
}

/// The lowest limit on this process's cgroup and those above it, in the file tree under `root`.
fn cgroup_limit(root: &Path) -> Option<u64> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mount = root.join("sys/fs/cgroup");
    let mut limits = Vec::new();
    for line in groups.lines() {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, names) = match controllers {
            "" => (mount.clone(), ["memory.max", "memory.high"].as_slice()),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), ["memory.limit_in_bytes"].as_slice())
            }
            _ => continue,
        };
        for folder in Path::new(group.trim_start_matches('/')).ancestors() {
            let read =
                |name| fs::read_to_string(mount.join(folder).join(name)).ok()?.trim().parse::<u64>().ok();
            limits.extend(names.iter().filter_map(read));
        }
    }
    limits.into_iter().min()
}

/// The most memory that this process has had resident, in bytes.
pub fn peak_memory() -> u64 {
    // On Linux `ru_maxrss` would include what the parent held before `exec`.
    let high_water = || {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    high_water().map(|kib| kib << 10).unwrap_or_else(|| {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the pointer is to a live `rusage`, for which zeros are valid too.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
            usage.assume_init()
        };
        usage.ru_maxrss as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 }
    })
}

/// The name of the vector instruction set in use.
pub fn simd() -> String {
    crate::base::simd::Level::chosen().name()
}

fn disk_of(folder: &Path) -> Option<libc::statfs> {
    let path = CString::new(folder.as_os_str().as_bytes()).ok()?;
    let mut disk = MaybeUninit::uninit();
    // SAFETY: the path ends in NUL, and a call that succeeds fills `disk`.
    unsafe { (libc::statfs(path.as_ptr(), disk.as_mut_ptr()) == 0).then(|| disk.assume_init()) }
}

/// The bytes that may still be written in `folder`.
#[allow(clippy::unnecessary_cast, reason = "the field types differ between systems")]
pub fn free_space(folder: &Path) -> Option<u64> {
    disk_of(folder).map(|disk| (disk.f_bavail as u64).saturating_mul(disk.f_bsize as u64))
}

/// `TMPDIR` or the system's folder, unless spilling there would fill memory and `/var/tmp` would not.
pub fn default_temp_dir() -> PathBuf {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    let in_memory = |folder: &Path| disk_of(folder).map(|disk| matches!(disk.f_type as u32, TMPFS | RAMFS));
    let (usual, on_disk) = (std::env::temp_dir(), Path::new("/var/tmp"));
    let gives_way = in_memory(&usual) == Some(true)
        && in_memory(on_disk) == Some(false)
        && tempfile::tempfile_in(on_disk).is_ok();
    if gives_way { on_disk.into() } else { usual }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_of(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        cgroup_limit(root.path())
    }

    #[test]
    fn version_2_takes_the_lowest_limit_above_the_process() {
        let tree = [
            ("proc/self/cgroup", "0::/jobs/ours\n"),
            ("sys/fs/cgroup/jobs/ours/memory.max", "max\n"),
            ("sys/fs/cgroup/jobs/memory.max", "5000\n"),
            ("sys/fs/cgroup/memory.max", "9000\n"),
            ("sys/fs/cgroup/jobs/other/memory.max", "10\n"),
        ];
        assert_eq!(limit_of(&tree), Some(5000));
        assert_eq!(limit_of(&tree[..2]), None);
    }

    #[test]
    fn version_1_reads_the_memory_controller_also_inside_a_container() {
        let groups = ("proc/self/cgroup", "5:cpu,cpuacct:/x\n4:memory:/slurm/7\n0::/\n");
        assert_eq!(
            limit_of(&[groups, ("sys/fs/cgroup/memory/slurm/7/memory.limit_in_bytes", "4096\n")]),
            Some(4096)
        );
        assert_eq!(limit_of(&[groups, ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n")]), Some(8192));
    }
}
