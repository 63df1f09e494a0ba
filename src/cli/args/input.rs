//! The flags that say what is read.

use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallymill::{Error, Input, InputFormat, Record, Result, Settings};

/// The paths and how to narrow them.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Input")]
pub struct PathArgs {
    /// Files, folders, globs or pipes; none, or -, is standard input
    #[arg(value_name = "PATH", help_heading = "Arguments")]
    pub paths: Vec<PathBuf>,
    /// Inside folders and archives, read only the files that match
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Inside folders and archives, pass over whatever matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Show what would be read, and as what, and stop
    #[arg(long)]
    pub list_inputs: bool,
}

/// The paths and how to read text from them.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    #[command(flatten)]
    pub paths: PathArgs,
    /// Read every file as this, whatever its extension
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    input_format: Option<Format>,
    /// The field or column that holds the text; repeat it for several; a.b nests [default: text]
    #[arg(long, value_name = "NAME")]
    field: Vec<String>,
    /// The encoding of files without a BOM, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// What a record of plain text is
    #[arg(long, value_name = "UNIT", ignore_case = true, default_value = "line")]
    record: Unit,
    /// Go on past malformed records and damaged files, and report them
    #[arg(long)]
    skip_bad: bool,
    /// Read share I of N, from 1/N to N/N; `merge` adds the shares up
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    Csv,
    Tsv,
    UnquotedTsv,
    Parquet,
    #[value(alias = "wet")]
    Warc,
    Tar,
    Zip,
    Strings,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Unit {
    Line,
    Paragraph,
    File,
}

fn parse_shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("give I/N with I from 1 to N, such as 1/8")
}

/// The paths as given, or standard input if there are none and it is not a terminal.
pub fn or_stdin(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match paths {
        [] if io::stdin().is_terminal() => {
            Err(Error::usage("no PATH was given and standard input is a terminal; give - to read from it"))
        }
        [] => Ok(vec!["-".into()]),
        _ => Ok(paths.to_vec()),
    }
}

/// Prints a line for each file of `input`: what it is read as, its size and its path.
pub fn list(input: &Input, settings: Settings, not_input: &[PathBuf]) -> Result<()> {
    let failed = |cause| Error::io("write", "standard output", cause);
    let mut out = io::BufWriter::new(io::stdout().lock());
    let on_terminal = io::stdout().is_terminal();
    input.list(settings, not_input, |file| {
        let size = file.size.map_or("-".into(), |size| size.to_string());
        let path = file.path.as_os_str().as_bytes();
        let escaped = (on_terminal || path.contains(&b'\n')) && path.iter().any(u8::is_ascii_control);
        let path = if escaped { path.escape_ascii().collect() } else { path.to_vec() };
        out.write_all(&[file.layers.as_bytes(), b"\t", size.as_bytes(), b"\t", &path, b"\n"].concat())
            .map_err(failed)
    })?;
    out.flush().map_err(failed)
}

impl PathArgs {
    /// Narrows the input that `make` makes of the paths.
    pub fn resolve(&self, make: impl FnOnce(Vec<PathBuf>) -> Input) -> Result<Input> {
        Ok(make(or_stdin(&self.paths)?).include(&self.include).exclude(&self.exclude))
    }
}

impl InputArgs {
    pub fn resolve(&self) -> Result<Input> {
        let record = match self.record {
            Unit::Line => Record::Line,
            Unit::Paragraph => Record::Paragraph,
            Unit::File => Record::File,
        };
        let mut input =
            self.paths.resolve(Input::new)?.fields(&self.field).record(record).skip_bad(self.skip_bad);
        if let Some(format) = self.input_format {
            input = input.format(match format {
                Format::Text => InputFormat::Text,
                Format::Jsonl => InputFormat::Jsonl,
                Format::Csv => InputFormat::Csv,
                Format::Tsv => InputFormat::Tsv,
                Format::UnquotedTsv => InputFormat::UnquotedTsv,
                Format::Parquet => InputFormat::Parquet,
                Format::Warc => InputFormat::Warc,
                Format::Tar => InputFormat::Tar,
                Format::Zip => InputFormat::Zip,
                Format::Strings => InputFormat::Strings,
            });
        }
        if let Some(label) = &self.encoding {
            input = input.encoding(label);
        }
        if let Some((index, count)) = self.shard {
            input = input.shard(index, count);
        }
        Ok(input)
    }
}
