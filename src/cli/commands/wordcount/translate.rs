//! What Hadoop's properties and paths mean here.

use std::ffi::OsStr;
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use tallymill::jobs::{PartCodec, Subfolders, WordCount};
use tallymill::{Codec, Error, Result, Size};

use super::properties::{Properties, unsupported};
use crate::args::settings::{LEAST_MEMORY, SettingsArgs};

/// Properties that would change the result, each with the end of a value that does not.
const REFUSED: [(&str, Option<&str>); 10] = [
    ("textinputformat.record.delimiter", None),
    ("mapreduce.input.linerecordreader.line.maxlength", Some("2147483647")),
    ("mapreduce.input.fileinputformat.inputdir", None),
    ("mapreduce.input.pathFilter.class", None),
    ("mapreduce.job.inputformat.class", Some(".TextInputFormat")),
    ("mapreduce.job.outputformat.class", Some(".TextOutputFormat")),
    ("mapreduce.job.partitioner.class", Some(".HashPartitioner")),
    ("mapreduce.job.output.key.comparator.class", Some(".Text$Comparator")),
    ("mapreduce.job.output.group.comparator.class", Some(".Text$Comparator")),
    ("mapreduce.job.combiner.group.comparator.class", Some(".Text$Comparator")),
];

/// The job that `properties` describe, but for its settings.
pub fn job(properties: &Properties, inputs: &[PathBuf], output: &OsStr) -> Result<WordCount> {
    for (name, harmless) in REFUSED {
        if let Some(value) = properties.get(name)
            && harmless.is_none_or(|harmless| !value.trim().ends_with(harmless))
        {
            return Err(unsupported(name, &value, "it would change the result"));
        }
    }
    let inputs = inputs.iter().map(|input| local_path(properties, input.as_os_str()));
    let mut job = WordCount::new(inputs.collect::<Result<Vec<_>>>()?, local_path(properties, output)?);
    let on = |name| properties.switch(name) == Some(true);
    if on("mapreduce.input.fileinputformat.input.dir.recursive") {
        job.subfolders = Subfolders::Read;
    } else if on("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs") {
        job.subfolders = Subfolders::Ignore;
    }
    if on("mapreduce.output.fileoutputformat.compress") {
        job.codec = codec(properties, "mapreduce.output.fileoutputformat.compress.codec")?
            .or(Some(PartCodec::Deflate));
    }
    job.reducers =
        properties.number("mapreduce.job.reduces", 1)?.and_then(NonZeroU32::new).unwrap_or(job.reducers);
    job.separator = properties.get("mapreduce.output.textoutputformat.separator").unwrap_or(job.separator);
    job.basename = properties.get("mapreduce.output.basename").unwrap_or(job.basename);
    Ok(job)
}

/// Fills in the settings that no flag has given.
pub fn tune(properties: &Properties, settings: &mut SettingsArgs) -> Result<()> {
    let buffer = properties.number("mapreduce.task.io.sort.mb", 1)?;
    settings.memory = settings.memory.or(buffer.map(|mib| Size(u64::from(mib) << 20).max(LEAST_MEMORY)));
    let factor = properties.number("mapreduce.task.io.sort.factor", 2)?;
    settings.fan_in = settings.fan_in.or(factor.map(|factor| factor as usize));
    settings.codec = settings.codec.or(match properties.switch("mapreduce.map.output.compress") {
        Some(false) => Some(Codec::None),
        // No run is ever read by Hadoop, so a codec that is not known here gives way to the default.
        Some(true) => match codec(properties, "mapreduce.map.output.compress.codec") {
            Ok(Some(PartCodec::Lz4 | PartCodec::Snappy)) => Some(Codec::Lz4),
            Ok(Some(PartCodec::Deflate | PartCodec::Gzip)) => Some(Codec::Deflate(1)),
            _ => None,
        },
        None => None,
    });
    let folders = properties.get("mapreduce.cluster.local.dir").or_else(|| properties.get("hadoop.tmp.dir"));
    if let Some(folders) = folders.filter(|_| settings.temp_dir.is_empty()) {
        for folder in folders.split(',').map(str::trim).filter(|folder| !folder.is_empty()) {
            let folder = local_path(&Properties::default(), folder.as_ref())?;
            std::fs::create_dir_all(&folder).map_err(|cause| Error::io("make", &folder, cause))?;
            settings.temp_dir.push(folder);
        }
    }
    Ok(())
}

fn codec(properties: &Properties, name: &str) -> Result<Option<PartCodec>> {
    let Some(class) = properties.get(name) else { return Ok(None) };
    Ok(Some(match class.trim().trim_start_matches("org.apache.hadoop.io.compress.") {
        "DefaultCodec" | "DeflateCodec" => PartCodec::Deflate,
        "GzipCodec" => PartCodec::Gzip,
        "BZip2Codec" => PartCodec::Bzip2,
        "ZStandardCodec" => PartCodec::Zstd,
        "Lz4Codec" => PartCodec::Lz4,
        "SnappyCodec" => PartCodec::Snappy,
        _ => {
            let known = "DefaultCodec, GzipCodec, BZip2Codec, ZStandardCodec, Lz4Codec or SnappyCodec";
            return Err(unsupported(
                name,
                &class,
                format_args!("use {known} of org.apache.hadoop.io.compress"),
            ));
        }
    }))
}

/// The scheme of a URI, and what follows its colon.
fn split_scheme(uri: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = uri.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(byte))?;
    (end > 0 && uri[end..].starts_with(b":/")).then(|| (&uri[..end], &uri[end + 1..]))
}

/// The path that a plain path or a `file:` URI names. Like Hadoop, it takes a `%` as it stands.
pub fn local_path(properties: &Properties, uri: &OsStr) -> Result<PathBuf> {
    let refuse = |what: &dyn std::fmt::Display| {
        Error::usage(format_args!("{what} is not supported: give a local path, or a file:/// URI"))
    };
    match split_scheme(uri.as_bytes()) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case(b"file") => {
            let path = rest.strip_prefix(b"//localhost").or(rest.strip_prefix(b"//")).unwrap_or(rest);
            if path.starts_with(b"/") {
                Ok(OsStr::from_bytes(path).into())
            } else {
                Err(refuse(&uri.display()))
            }
        }
        Some(_) => Err(refuse(&uri.display())),
        None => match properties.get("fs.defaultFS") {
            Some(system) if system.trim() != "local" && !system.trim().starts_with("file:") => {
                Err(unsupported(
                    "fs.defaultFS",
                    &system,
                    format_args!("give {} as a file:/// URI", uri.display()),
                ))
            }
            _ => Ok(uri.into()),
        },
    }
}
