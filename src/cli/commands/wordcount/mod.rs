//! `tallymill wordcount`.

mod log;
mod properties;
mod translate;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use log::Log;
use properties::Properties;
use tallymill::jobs::WordCount;
use tallymill::{Checkpoint, Error, Input, Result};

use crate::args::settings::{SettingsArgs, WatchArgs};
use crate::watch::{Work, watch_with};

/// Hadoop's generic options, which it spells with one dash.
const GENERIC: [&str; 7] = ["-conf", "-fs", "-jt", "-files", "-libjars", "-archives", "-tokenCacheFile"];

#[derive(Args)]
#[command(before_help = "\
Examples:
  tallymill wordcount books/ counts
  tallymill wordcount -D mapreduce.job.reduces=7 'logs/2025-*.gz' counts
  tallymill wordcount -conf job.xml --memory 1G books/ counts")]
pub struct WordCountArgs {
    /// The inputs (files, folders, globs or file: URIs), then the output folder, which must not exist
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Set one of Hadoop's properties, such as mapreduce.job.reduces=7
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    definitions: Vec<String>,

    /// Read properties from an XML file; also spelled -conf
    #[arg(long, value_name = "FILE")]
    conf: Vec<PathBuf>,

    /// The default file system, which must be local; also spelled -fs
    #[arg(long, value_name = "URI")]
    fs: Option<String>,

    /// What only a cluster needs.
    #[arg(long, aliases = ["files", "libjars", "archives", "tokenCacheFile"], hide = true)]
    jt: Vec<OsString>,

    #[command(flatten)]
    settings: SettingsArgs,

    /// Keep finished work in DIR, so that the same command carries on after a crash
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,

    #[command(flatten)]
    watch: WatchArgs,
}

/// Gives the generic options the second dash that the parser needs.
pub fn respell(arguments: &mut [OsString]) {
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let generic = |text: &&str| text.split('=').next().is_some_and(|name| GENERIC.contains(&name));
        if let Some(option) = argument.to_str().filter(generic) {
            *argument = format!("-{option}").into();
        }
    }
}

impl WordCountArgs {
    pub fn run(mut self) -> Result<()> {
        let Some((output, inputs @ [_, ..])) = self.paths.split_last() else {
            return Err(Error::usage("give an input and an output\nUsage: wordcount <in> [<in>...] <out>"));
        };
        let properties = self.properties()?;
        let job = translate::job(&properties, inputs, output.as_os_str())?;
        translate::tune(&properties, &mut self.settings)?;
        let settings = self.settings.resolve()?;
        self.watch.check_apart_from(&Input::new(&job.inputs), self.conf.iter().chain([output]), &settings)?;
        let checkpoint = self.checkpoint.map(Checkpoint::new);
        let submit = |settings| WordCount { settings, checkpoint, ..job }.submit();

        let mut log = Log::new(self.watch.display);
        // Hadoop's log takes the place of the bar and the summary.
        self.watch.display.quiet = true;
        let ended = watch_with(Work::Count, &self.watch, settings, submit, |stats| log.progress(stats));
        log.end(ended.as_ref());
        ended.map(drop)
    }

    fn properties(&self) -> Result<Properties> {
        let mut properties = Properties::default();
        self.conf.iter().try_for_each(|file| properties.load(file))?;
        self.fs.iter().for_each(|system| properties.set("fs.defaultFS", system));
        for definition in &self.definitions {
            let (name, value) = definition.split_once('=').ok_or_else(|| {
                Error::usage(format_args!("-D {definition} has no value: write -D NAME=VALUE"))
            })?;
            properties.set(name, value);
        }
        Ok(properties)
    }
}
