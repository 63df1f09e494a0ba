//! Hadoop's configuration: named values from `-D` and from XML files.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};
use tallymill::{Error, Result};

use crate::terminal;

/// Older names, each with today's after `mapreduce.`.
const RENAMED: [(&str, &str); 15] = [
    ("mapred.reduce.tasks", "job.reduces"),
    ("io.sort.mb", "task.io.sort.mb"),
    ("io.sort.factor", "task.io.sort.factor"),
    ("mapred.compress.map.output", "map.output.compress"),
    ("mapred.map.output.compression.codec", "map.output.compress.codec"),
    ("mapred.output.compress", "output.fileoutputformat.compress"),
    ("mapred.output.compression.codec", "output.fileoutputformat.compress.codec"),
    ("mapred.textoutputformat.separator", "output.textoutputformat.separator"),
    ("mapred.input.dir.recursive", "input.fileinputformat.input.dir.recursive"),
    ("mapred.local.dir", "cluster.local.dir"),
    ("mapred.linerecordreader.maxlength", "input.linerecordreader.line.maxlength"),
    ("mapred.input.dir", "input.fileinputformat.inputdir"),
    ("mapred.input.pathFilter.class", "input.pathFilter.class"),
    ("mapred.output.key.comparator.class", "job.output.key.comparator.class"),
    ("mapred.output.value.groupfn.class", "job.output.group.comparator.class"),
];

/// Hadoop's own bound on the `${name}` that it replaces in one value.
const MOST_REPLACEMENTS: usize = 20;

fn current_name(name: &str) -> String {
    match (name.trim(), RENAMED.iter().find(|(old, _)| *old == name.trim())) {
        (_, Some((_, new))) => format!("mapreduce.{new}"),
        ("fs.default.name", _) => "fs.defaultFS".into(),
        (name, None) => name.into(),
    }
}

#[derive(Default)]
pub struct Properties {
    values: HashMap<String, String>,
    /// The names that no later file may change.
    finals: HashSet<String>,
}

impl Properties {
    /// Sets a value, over any from a file.
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(current_name(name), value.into());
    }

    /// Reads a `<configuration>` of `<property>` elements.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let malformed = |cause: &dyn Display| Error::data(cause).at(path.display());
        let document = Document::parse_with_options(&text, options).map_err(|cause| malformed(&cause))?;
        if !document.root_element().has_tag_name("configuration") {
            return Err(malformed(&"the outer element is not <configuration>"));
        }
        for node in document.descendants() {
            if node.tag_name().name() == "include" {
                return Err(malformed(&"<xi:include> is not supported; give each file with -conf"));
            }
            if node.has_tag_name("property")
                && let (Some(name), Some(value)) = (field(node, "name"), field(node, "value"))
                && !self.finals.contains(&current_name(&name))
            {
                self.set(&name, &value);
                if field(node, "final").as_deref() == Some("true") {
                    self.finals.insert(current_name(&name));
                }
            }
        }
        Ok(())
    }

    /// The value, with each `${name}` that has a value replaced by it.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut value = self.values.get(name)?.clone();
        for _ in 0..MOST_REPLACEMENTS {
            let Some((before, rest)) = value.split_once("${") else { break };
            let Some((variable, after)) = rest.split_once('}') else { break };
            let Some(replacement) = self.variable(variable) else { break };
            value = [before, &replacement, after].concat();
        }
        Some(value)
    }

    fn variable(&self, name: &str) -> Option<String> {
        let environment = |name| std::env::var(name).ok();
        match name {
            "user.name" => environment("USER").or_else(|| environment("LOGNAME")).or(Some("user".into())),
            "user.home" => environment("HOME"),
            _ => match name.strip_prefix("env.").map(|name| (name, name.split_once(":-"))) {
                Some((_, Some((name, default)))) => {
                    environment(name).filter(|value| !value.is_empty()).or(Some(default.into()))
                }
                Some((name, None)) => environment(name),
                None => self.values.get(&current_name(name)).cloned(),
            },
        }
    }

    /// A whole number, from `least` to the largest that Java's `int` holds.
    pub fn number(&self, name: &str, least: u32) -> Result<Option<u32>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        match value.trim().parse::<i32>().map(u32::try_from) {
            Ok(Ok(number)) if number >= least => Ok(Some(number)),
            _ => Err(unsupported(name, &value, format_args!("give a whole number of at least {least}"))),
        }
    }

    /// As in Hadoop, a value that is neither true nor false leaves the default.
    pub fn switch(&self, name: &str) -> Option<bool> {
        let value = self.get(name)?;
        let ignored =
            |_: &_| terminal::say(format_args!("tallymill: warning: {name}={value} is not true or false"));
        value.trim().to_ascii_lowercase().parse().inspect_err(ignored).ok()
    }
}

pub fn unsupported(name: &str, value: &str, advice: impl Display) -> Error {
    Error::usage(format_args!("{name}={value} is not supported: {advice}"))
}

/// The text of a child element, or else an attribute. An empty element counts as none.
fn field(property: Node<'_, '_>, name: &str) -> Option<String> {
    let Some(child) = property.children().find(|child| child.has_tag_name(name)) else {
        return property.attribute(name).map(Into::into);
    };
    let text: String = child.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
    Some(text).filter(|text| !text.is_empty())
}
