//! The settings to try.

use std::path::PathBuf;

use clap::Args;
use tallymill::sys::machine;
use tallymill::{Codec, Size};

use crate::args::settings::{SettingsArgs, cores, parse_memory};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Settings (every combination is tried; with none, one at a time is varied)")]
pub struct Lists {
    /// Caps on memory, such as 32M,128M,1G
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_memory)]
    memory: Vec<Size>,

    /// Numbers of threads, such as 4,8
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    threads: Vec<usize>,

    /// Codecs for runs, such as zstd,zstd:1,lz4,none
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    codec: Vec<Codec>,

    /// The most runs in one merge, such as 4,64
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    fan_in: Vec<usize>,

    /// Sizes of a block of a run, such as 16K,256K
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    block_size: Vec<Size>,

    /// Folders for runs, each tried alone
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(super) temp_dir: Vec<PathBuf>,
}

/// One value, or the default, for each flag.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    pub memory: Option<Size>,
    pub threads: Option<usize>,
    pub codec: Option<Codec>,
    pub fan_in: Option<usize>,
    pub block_size: Option<Size>,
    pub temp_dir: Option<PathBuf>,
}

impl Lists {
    /// Every combination; `None` if no list was given.
    pub fn combinations(&self) -> Option<Vec<Setting>> {
        let all = vec![Setting::default()];
        let all = cross(all, &self.memory, |setting| &mut setting.memory);
        let all = cross(all, &self.threads, |setting| &mut setting.threads);
        let all = cross(all, &self.codec, |setting| &mut setting.codec);
        let all = cross(all, &self.fan_in, |setting| &mut setting.fan_in);
        let all = cross(all, &self.block_size, |setting| &mut setting.block_size);
        let all = cross(all, &self.temp_dir, |setting| &mut setting.temp_dir);
        (all != [Setting::default()]).then_some(all)
    }

    /// Where a generated corpus and the trials' output go: one place, whichever folder takes the runs.
    pub fn scratch_folder(&self) -> PathBuf {
        let usable = self.temp_dir.iter().find(|folder| tempfile::tempfile_in(folder).is_ok());
        usable.cloned().unwrap_or_else(machine::default_temp_dir)
    }
}

fn cross<T: Clone + PartialEq>(
    settings: Vec<Setting>,
    values: &[T],
    field: fn(&mut Setting) -> &mut Option<T>,
) -> Vec<Setting> {
    let mut crossed = Vec::new();
    for mut setting in settings.iter().cloned() {
        for (_, value) in values.iter().enumerate().filter(|(at, value)| !values[..*at].contains(value)) {
            *field(&mut setting) = Some(value.clone());
            crossed.push(setting.clone());
        }
    }
    if values.is_empty() { settings } else { crossed }
}

/// The default, then ever smaller caps.
pub fn memory_ladder() -> Vec<Setting> {
    let caps = [4096, 1024, 256, 64, 16].map(|mib: u64| mib << 20);
    let caps = caps.into_iter().filter(|&cap| cap <= machine::memory() / 8).map(|cap| Some(Size(cap)));
    std::iter::once(None).chain(caps).map(|memory| Setting { memory, ..Setting::default() }).collect()
}

/// The memory ladder and fewer threads around the defaults, and what concerns runs around `spilling`.
pub fn one_at_a_time(spilling: &Setting) -> Vec<Setting> {
    let mut all = memory_ladder();
    let fewer = [cores() / 2, cores() / 4].into_iter().filter(|&threads| threads > 0);
    all.extend(fewer.map(|threads| Setting { threads: Some(threads), ..Setting::default() }));
    let around = || spilling.clone();
    let codecs = [Codec::Zstd(1), Codec::Lz4, Codec::None];
    all.extend(codecs.map(|codec| Setting { codec: Some(codec), ..around() }));
    all.push(Setting { fan_in: Some(4), ..around() });
    all.extend([8, 128].map(|kib| Setting { block_size: Some(Size(kib << 10)), ..around() }));
    all
}

impl Setting {
    /// The flags that are set, without their dashes, and their values.
    pub fn values(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("memory", self.memory.map(Size::as_flag)),
            ("threads", self.threads.map(|threads| threads.to_string())),
            ("codec", self.codec.map(|codec| codec.to_string())),
            ("fan-in", self.fan_in.map(|runs| runs.to_string())),
            ("block-size", self.block_size.map(Size::as_flag)),
            ("temp-dir", self.temp_dir.as_ref().map(|folder| folder.display().to_string())),
        ];
        all.into_iter().filter_map(|(flag, value)| Some((flag, value?))).collect()
    }

    /// The flags, as a shell takes them.
    pub fn flags(&self) -> String {
        let spell = |(flag, value): &(&str, String)| {
            format!("--{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quoted(value))
        };
        self.values().iter().map(spell).collect::<Vec<_>>().join(" ")
    }

    /// The flags, or a word for none.
    pub fn label(&self) -> String {
        Some(self.flags()).filter(|flags| !flags.is_empty()).unwrap_or("(defaults)".into())
    }

    pub fn args(&self, cold: bool) -> SettingsArgs {
        let Self { memory, threads, codec, fan_in, block_size, temp_dir } = self.clone();
        let temp_dir = temp_dir.into_iter().collect();
        SettingsArgs { memory, threads, temp_dir, max_temp: None, codec, fan_in, block_size, cold }
    }
}

fn quoted(word: &str) -> String {
    let plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-:+@".contains(&byte));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_crossed_without_repeats() {
        let lists = Lists { threads: vec![1, 2, 1], fan_in: vec![4, 8], ..Lists::default() };
        let flags: Vec<_> = lists.combinations().unwrap().iter().map(Setting::flags).collect();
        let expected = [(1, 4), (1, 8), (2, 4), (2, 8)].map(|(a, b)| format!("--threads {a} --fan-in {b}"));
        assert_eq!(flags, expected);
        assert_eq!(Lists::default().combinations(), None);
    }

    #[test]
    fn a_folder_is_quoted_for_the_shell() {
        let flags = |folder: &str| Setting { temp_dir: Some(folder.into()), ..Setting::default() }.flags();
        assert_eq!(flags("it's $HOME"), r"--temp-dir 'it'\''s $HOME'");
        assert_eq!(flags("-x"), "--temp-dir=-x");
    }
}
