//! Rows that are JSON objects.

use serde_json::Value;

use super::Numbers;
use super::number::{self, quoted};
use crate::{Budget, Error, Result};

/// What a parsed value takes beside its text, in a list that may be half empty.
const VALUE_BYTES: usize = 4 * size_of::<Value>();

/// Below this, a float holds every whole number.
const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Takes `,"NAME":NUMBER` off the end of `bytes`, with or without a space after each mark.
#[inline(always)]
fn last_member<'a>(bytes: &'a [u8], name: &[u8]) -> Option<(&'a [u8], u64)> {
    let unspaced = |bytes: &'a [u8]| bytes.strip_suffix(b" ").unwrap_or(bytes);
    let (rest, number) = number::trailing(bytes)?;
    Some((unspaced(unspaced(rest).strip_suffix(name)?).strip_suffix(b",")?, number))
}

/// If `line` has the members of a report in their order: where its token starts, that token as written, and its
/// numbers. The token may hold anything, even further members.
#[inline(always)]
pub fn usual(line: &[u8], has_docs: bool) -> Option<(usize, &[u8], (u64, u64))> {
    let rest = line.strip_suffix(b"}")?;
    let (rest, docs) = if has_docs { last_member(rest, b"\"docs\":")? } else { (rest, 0) };
    let (rest, count) = last_member(rest, b"\"count\":")?;
    let string = rest.strip_prefix(b"{\"token\":")?;
    let token = string.strip_prefix(b" ").unwrap_or(string).strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    Some((rest.len() - token.len() - 1, token, (count, docs)))
}

/// Reads a row, and leaves its key in `key`.
pub fn parse(line: &[u8], key: &mut Vec<u8>, budget: &Budget) -> Result<Numbers> {
    const WHAT: &str = "a line of JSON";
    for has_docs in [false, true] {
        let Some((start, token, (count, docs))) = usual(line, has_docs) else { continue };
        let _memory = (line.len() > 4096).then(|| budget.reserve(2 * line.len(), WHAT)).transpose()?;
        if let Ok(token) = serde_json::from_slice::<String>(&line[start - 1..=start + token.len()]) {
            key.extend_from_slice(token.as_bytes());
            return Ok((count, has_docs.then_some(docs)));
        }
    }
    let marks = line.iter().filter(|byte| b",[{".contains(byte)).count();
    let memory = 2 * line.len() + VALUE_BYTES * marks;
    let _memory = (memory > 8192).then(|| budget.reserve(memory, WHAT)).transpose()?;
    let members = match serde_json::from_slice(line) {
        Ok(Value::Object(members)) => members,
        _ if str::from_utf8(line).is_err() => {
            return Err(Error::data(format_args!("{} is not UTF-8, as JSON must be", quoted(line))));
        }
        _ => return Err(Error::data(format_args!("{} is not one whole JSON object", quoted(line)))),
    };
    let member =
        |name: &str| members.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let number = |name| {
        member(name).map(|value| match value {
            Value::String(digits) => number::parse(digits.as_bytes(), name),
            _ if value.is_f64() && value.as_f64() >= Some(EXACT_FLOATS) => Err(Error::data(format_args!(
                "the {name} {value} is past what a float holds exactly, or an overflow"
            ))),
            _ => value.as_u64().map_or_else(|| number::parse(value.to_string().as_bytes(), name), Ok),
        })
    };
    let (Some(Value::String(token)), Some(count)) = (member("token"), number("count")) else {
        return Err(Error::data(format_args!("{} lacks a \"token\" string or a \"count\"", quoted(line))));
    };
    key.extend_from_slice(token.as_bytes());
    Ok((count?, number("docs").transpose()?))
}
