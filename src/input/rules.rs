//! An [`Input`]'s options, checked, with what all of a job's readers share.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use encoding_rs::Encoding;

use super::buffer::Lane;
use super::list::Filter;
use super::{Input, InputFormat, Record, Style};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::contract::chunk::{Cut, Framing};

/// Sets of fields are bits of a `u64`.
const MOST_FIELDS: usize = 64;
/// The losses that get a warning each. The rest are only counted.
const LOSSES_SHOWN: u64 = 10;

pub struct Rules {
    pub context: Context,
    pub framing: Framing,
    pub style: Style,
    pub format: Option<InputFormat>,
    pub fields: Vec<String>,
    /// Whether the fields were given, and are not the default.
    pub names_fields: bool,
    pub encoding: Option<&'static Encoding>,
    pub filter: Filter,
    pub record: Record,
    pub skip_bad: bool,
    pub shard: Option<(u64, u64)>,
    pub sample: Option<u64>,
    pub lane: Lane,
    /// The options that change the result, as lines of `name: value`.
    pub identity: String,
    /// Whether to look out for bytes that are not UTF-8, as it does until it has warned of them.
    pub checks_charset: AtomicBool,
    #[cfg(feature = "parquet")]
    pub parquet: super::records::parquet::Shared,
    losses: AtomicU64,
}

impl Rules {
    pub fn new(input: &Input, context: &Context, framing: Framing) -> Result<Arc<Self>> {
        let Input { style, format, include, exclude, record, shard, sample, .. } = input;
        if let Some((index, count)) = shard.filter(|&(index, count)| !(1..=count).contains(&index)) {
            return Err(Error::usage(format_args!("--shard {index}/{count}: I/N needs an I from 1 to N")));
        }
        let fields = distinct_fields(&input.fields)?;
        let encoding = input.encoding.as_deref().map(encoding_for).transpose()?;
        let identity = format!(
            "reading: {style:?}\n--input-format: {}\n--field: {fields:?}\n--encoding: {}\n\
             --include: {include:?}\n--exclude: {exclude:?}\n--record: {record:?}\n--shard: {}\nsample: {}\n",
            format.map_or("auto", InputFormat::name),
            encoding.map_or("auto", Encoding::name),
            shard.map_or("none".into(), |(index, count)| format!("{index}/{count}")),
            sample.map_or("none".into(), |bytes| bytes.to_string()),
        );
        let sees_records = framing.keep_records_together || framing.cut == Cut::Record;
        Ok(Arc::new(Self {
            context: context.clone(),
            framing,
            style: *style,
            format: *format,
            fields,
            names_fields: !input.fields.is_empty(),
            encoding,
            filter: Filter::new(include, exclude)?,
            record: match style {
                Style::Detect | Style::Raw(_) if sees_records => *record,
                Style::Counts => Record::File,
                _ => Record::Line,
            },
            skip_bad: input.skip_bad,
            shard: *shard,
            sample: *sample,
            lane: Lane::default(),
            identity,
            checks_charset: AtomicBool::new(*style == Style::Detect),
            #[cfg(feature = "parquet")]
            parquet: Default::default(),
            losses: AtomicU64::new(0),
        }))
    }

    /// The byte that ends a line.
    pub fn terminator(&self) -> u8 {
        if let Style::Raw(byte) = self.style { byte } else { b'\n' }
    }

    /// Whether the job goes on after `error`.
    pub fn can_skip(&self, error: &Error) -> bool {
        self.skip_bad && error.kind() == ErrorKind::Data
    }

    /// Counts the loss of `what` to malformed data, or fails if the job may lose nothing.
    #[cold]
    pub fn lose(&self, what: &str, cause: impl Display) -> Result<()> {
        if self.style != Style::Detect && !self.skip_bad {
            return Err(Error::data(cause));
        }
        if !self.skip_bad {
            return Err(Error::data(format_args!("{cause}; --skip-bad would go on without {what}")));
        }
        self.context.meters().skipped_records.add(1);
        if self.losses.fetch_add(1, Relaxed) < LOSSES_SHOWN {
            self.context.warn(format_args!("{cause}; skipped {what}"));
        }
        Ok(())
    }
}

fn distinct_fields(names: &[String]) -> Result<Vec<String>> {
    if names.len() > MOST_FIELDS {
        return Err(Error::usage(format_args!("--field may be given at most {MOST_FIELDS} times")));
    }
    if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name)) {
        return Err(Error::usage(format_args!("--field {name} is given twice")));
    }
    Ok(if names.is_empty() { vec!["text".into()] } else { names.to_vec() })
}

fn encoding_for(label: &str) -> Result<&'static Encoding> {
    // Python's spellings, such as `latin-1` and `utf_8`, differ from the standard's only in their dashes.
    let spellings = [label.into(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
        Error::usage(format_args!(
            "--encoding {label}: unknown; give a label such as windows-1252, utf-16le, shift_jis or gbk"
        ))
    })
}
