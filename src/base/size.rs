//! Byte sizes as people write them.

use std::fmt;
use std::str::FromStr;

use super::error::Error;

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;

const UNITS: &str = "kmgtp";

/// A number of bytes. Every unit is a power of two.
///
/// ```
/// use tallymill::Size;
///
/// assert_eq!("1.5g".parse::<Size>()?, Size(3 << 29));
/// assert_eq!(Size(256 << 20).to_string(), "256 MiB");
/// assert_eq!(Size(256 << 20).as_flag(), "256M");
/// # Ok::<(), tallymill::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Size(pub u64);

impl Size {
    /// The shortest exact spelling that parses back, such as `256M`.
    pub fn as_flag(self) -> String {
        let steps = if self.0 == 0 { 0 } else { (self.0.trailing_zeros() as usize / 10).min(UNITS.len()) };
        format!("{}{}", self.0 >> (10 * steps), UNITS[steps.saturating_sub(1)..steps].to_uppercase())
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong = || Error::usage(format_args!("'{text}' is not a size such as 512K, 256M or 1.5G"));
        let lower = text.trim().to_ascii_lowercase();
        let digits = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let steps = match lower[digits.len()..].split_at_checked(1) {
            None | Some(("b", "")) => 0,
            Some((unit, "" | "b" | "ib")) => UNITS.find(unit).ok_or_else(wrong)? + 1,
            Some(_) => return Err(wrong()),
        };
        let bytes = digits.trim_end().parse::<f64>().map_err(|_| wrong())? * (1u64 << (10 * steps)) as f64;
        (0.0..i64::MAX as f64).contains(&bytes).then_some(Self(bytes as u64)).ok_or_else(wrong)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = (self.0.max(1).ilog2() as usize / 10).min(UNITS.len());
        let number = format!("{:.1}", self.0 as f64 / (1u64 << (10 * steps)) as f64);
        let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"][steps];
        formatter.pad(&format!("{} {unit}", number.trim_end_matches(".0")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_every_spelling_and_refuses_the_rest() {
        for text in ["256M", "256MiB", "256mb", "0.25G", "262144 k", "268435456", "268435456B"] {
            assert_eq!(text.parse::<Size>().unwrap(), Size(256 << 20), "{text}");
        }
        for text in ["", "M", "-1M", "1X", "1MM", "inf", "nan", "1e30", "1é"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
