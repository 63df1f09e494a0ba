//! The files that input paths stand for, by Hadoop's rules.

use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

use crate::{Error, ErrorKind, Result};

/// A glob whose braces give more choices than this is refused.
const MOST_CHOICES: usize = 100_000;

/// What a [`WordCount`](super::WordCount) does with a folder in an input folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subfolders {
    /// Fails the job.
    #[default]
    Refuse,
    /// Passes over it.
    Ignore,
    /// Reads it, to any depth.
    Read,
}

fn failure(message: impl Display) -> Error {
    Error::new(ErrorKind::Io, message)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_bytes(), [b'_' | b'.', ..]))
}

pub(super) fn files(inputs: &[PathBuf], subfolders: Subfolders) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        for path in matches(input)? {
            if path.is_dir() {
                add_children(&path, subfolders, &mut files)?;
            } else {
                // This `-` is a file, and not standard input.
                files.push(if path.as_os_str() == "-" { "./-".into() } else { path });
            }
        }
    }
    Ok(files)
}

fn add_children(folder: &Path, subfolders: Subfolders, files: &mut Vec<PathBuf>) -> Result<()> {
    let depth = if subfolders == Subfolders::Read { usize::MAX } else { 1 };
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            // Such as the dangling link that an editor leaves as a lock.
            Err(cause) if cause.depth() > 0 && cause.path().is_some_and(is_hidden) => {}
            Err(cause) => return Err(Error::io("read", folder, cause.into())),
            Ok(entry) if !entry.file_type().is_dir() => files.push(entry.into_path()),
            Ok(entry) if subfolders == Subfolders::Refuse => {
                let (path, key) =
                    (entry.path().display(), "mapreduce.input.fileinputformat.input.dir.recursive");
                return Err(failure(format_args!("{path} is a directory; -D {key}=true reads it")));
            }
            Ok(_) => {}
        }
    }
    Ok(())
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '\\'])
}

/// The paths that `input` names: at least one.
fn matches(input: &Path) -> Result<Vec<PathBuf>> {
    let missing = |note| failure(format_args!("Input path does not exist: {}{note}", input.display()));
    let Some(glob) = input.to_str().filter(|text| is_glob(text) && !input.exists()) else {
        return match input.try_exists().map_err(|cause| Error::io("read", input, cause))? {
            true if is_hidden(input) => Err(missing(" (a name that begins with _ or . is passed over)")),
            true => Ok(vec![input.into()]),
            false => Err(missing("")),
        };
    };
    let mut found = Vec::new();
    for glob in without_slashes_in_braces(glob)? {
        found.extend(expand(&glob)?.into_iter().filter(|path| !is_hidden(path) && path.exists()));
    }
    if found.is_empty() {
        Err(failure(format_args!("Input Pattern {glob} matches 0 files")))
    } else {
        Ok(found)
    }
}

/// Matches `glob` a name at a time, so that only the folders on the way are listed.
fn expand(glob: &str) -> Result<Vec<PathBuf>> {
    let mut paths = vec![PathBuf::from(if glob.starts_with('/') { "/" } else { "" })];
    for name in glob.split('/').filter(|name| !name.is_empty()) {
        if !is_glob(name) {
            paths.iter_mut().for_each(|path| path.push(name));
            continue;
        }
        let matcher =
            GlobBuilder::new(name).empty_alternates(true).build().map_err(failure)?.compile_matcher();
        for folder in std::mem::take(&mut paths) {
            let listed = Path::new(".").join(&folder);
            if listed.is_dir() {
                let unreadable = |cause| Error::io("read", &listed, cause);
                for entry in fs::read_dir(&listed).map_err(unreadable)? {
                    let name = entry.map_err(unreadable)?.file_name();
                    paths.extend(matcher.is_match(&name).then(|| folder.join(name)));
                }
            }
        }
        paths.sort();
    }
    Ok(paths)
}

/// Spells out the choices of braces such as `{2024/12,2025/01}`, which no single name can match.
fn without_slashes_in_braces(glob: &str) -> Result<Vec<String>> {
    let (mut pending, mut done) = (vec![glob.to_owned()], Vec::new());
    while let Some(next) = pending.pop() {
        let Some(marks) = braces_with_slash(&next) else {
            done.push(next);
            continue;
        };
        let (before, after) = (&next[..marks[0]], &next[marks[marks.len() - 1] + 1..]);
        pending
            .extend(marks.windows(2).rev().map(|pair| [before, &next[pair[0] + 1..pair[1]], after].concat()));
        if pending.len() + done.len() > MOST_CHOICES {
            return Err(Error::usage(format_args!("the braces of {glob} give over {MOST_CHOICES} paths")));
        }
    }
    Ok(done)
}

/// Where the first outer braces that hold a slash open, have their commas, and close.
fn braces_with_slash(glob: &str) -> Option<Vec<usize>> {
    let (mut marks, mut depth, mut bytes) = (Vec::new(), 0, glob.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', 0) => (marks, depth) = (vec![at], 1),
            (b'{', _) => depth += 1,
            (b',', 1) => marks.push(at),
            (b'}', 1) if glob[marks[0]..at].contains('/') => return Some([marks, vec![at]].concat()),
            (b'}', 1..) => depth -= 1,
            _ => {}
        }
    }
    None
}
