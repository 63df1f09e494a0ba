//! Which files of a folder or archive are read.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

use crate::base::error::{Error, ErrorKind, Result};
use crate::input::origin::shown;
use crate::input::rules::Rules;
use crate::input::{InputFormat, Style};

/// What Hadoop, Spark and macOS leave among data files.
const MARKERS: [&[u8]; 5] = [b"_SUCCESS", b"_temporary", b"_metadata", b"_common_metadata", b"__MACOSX"];

/// Whether a name inside a folder or archive is passed over whatever the options.
pub fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".") || MARKERS.contains(&name)
}

/// A glob whose `*` stays within one name.
pub fn parse_glob(pattern: &str, any_case: bool) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).case_insensitive(any_case).build()
}

/// Globs that match the end of a path, from the start of any of its names, in any letter case.
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Filter {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self> {
        let compile = |flag: &str, patterns: &[String]| {
            let anywhere = |pattern: &String| {
                let pattern = pattern.trim_start_matches("./").trim_matches('/');
                parse_glob(&format!("**/{pattern}"), true)
            };
            let globs: Result<Vec<_>, _> = patterns.iter().map(anywhere).collect();
            globs.and_then(GlobSet::new).map_err(|cause| Error::usage(format_args!("{flag}: {cause}")))
        };
        Ok(Self { include: compile("--include", include)?, exclude: compile("--exclude", exclude)? })
    }

    /// Whether there is any glob.
    pub fn narrows(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    /// Whether a file, or a whole folder, is passed over.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.exclude.is_empty() && self.exclude.is_match(path)
    }

    /// Whether a file, or everything in a folder, is wanted.
    pub fn includes(&self, path: &Path) -> bool {
        self.include.is_empty() || self.include.is_match(path)
    }

    /// Whether to read the member of an archive that is called `name` and shown as `path`. A member that
    /// `opens` into more members is narrowed in its turn.
    pub fn admits_member(&self, path: &Path, name: &Path, opens: bool) -> bool {
        let names = name.iter().map(OsStrExt::as_bytes).filter(|&name| name != b"." && name != b"..");
        let mut levels = path.ancestors().take(names.clone().count());
        !names.into_iter().any(is_hidden)
            && !levels.clone().any(|level| self.excludes(level))
            && (opens || levels.any(|level| self.includes(level)))
    }
}

/// Notices plain text among structured files, as a README among shards.
#[derive(Default)]
pub struct Mixture {
    plain: Option<PathBuf>,
    structured: Option<PathBuf>,
}

impl Mixture {
    pub fn note(&mut self, path: &Path, format: Option<InputFormat>, rules: &Rules) {
        let first = match format {
            _ if rules.style != Style::Detect => return,
            None | Some(InputFormat::Text) => &mut self.plain,
            Some(format) if format.is_archive() => return,
            Some(_) => &mut self.structured,
        };
        first.get_or_insert_with(|| path.into());
    }

    pub fn check(&self, container: &Path) -> Result<()> {
        let (Some(plain), Some(structured)) = (&self.plain, &self.structured) else { return Ok(()) };
        Err(Error::new(
            ErrorKind::Unsuited,
            format_args!(
                "{} mixes plain text ({}) with structured files ({}); choose with --include or --exclude, \
                 or read them all alike with --input-format",
                shown(container),
                plain.display(),
                structured.display(),
            ),
        ))
    }
}
