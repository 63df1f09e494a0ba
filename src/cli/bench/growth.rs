//! How the vocabulary grows with the input.

/// The distinct keys in a share of the input: power laws between the shares that were counted, and beyond.
#[derive(Clone, Debug)]
pub struct Growth {
    /// The logarithms of a share and of its keys. Both ascend, and the last share is the whole input.
    points: Vec<(f64, f64)>,
}

/// The ratio of each share that is counted to the one before.
pub const STEP: u64 = 4;

impl Growth {
    /// From shares, largest first and each a [`STEP`] smaller, and their distinct keys.
    pub fn new(counted: &[(f64, f64)]) -> Self {
        let mut points: Vec<(f64, f64)> = Vec::new();
        for &(share, keys) in counted {
            let (x, y) = (share.ln(), keys.max(1.0).ln());
            // Uneven input can make a part look richer, or poorer, than any part of the larger share can be.
            let y = points.first().map_or(y, |&(next_x, next_y)| y.clamp(next_y - (next_x - x), next_y));
            points.insert(0, (x, y));
        }
        let slopes: Vec<_> = points.windows(2).rev().map(|pair| slope(pair[0], pair[1])).collect();
        let (mut exponent, decay) = match slopes[..] {
            [] => (1.0, 1.0),
            [last] => (last, 1.0),
            // A vocabulary that is running out. Text, which follows Heaps' law, bends far less.
            [last, before, ..] if last < 0.6 * before => (last, last / before),
            // Growth seldom quickens, so a rise is taken to be partly chance.
            [last, before, ..] => (last.min((last + before) / 2.0), 1.0),
        };
        while let Some(&(x, y)) = points.last().filter(|(x, _)| *x < 0.0) {
            let step = (STEP as f64).ln().min(-x);
            exponent *= decay;
            points.push((x + step, y + exponent * step));
        }
        Self { points }
    }

    /// The distinct keys in `share` of the input.
    pub fn keys(&self, share: f64) -> f64 {
        let x = share.ln();
        match self.points.iter().rposition(|point| point.0 <= x) {
            // Below all that was counted, nearly every key is new.
            None => self.points[0].1 - (self.points[0].0 - x),
            Some(at) => {
                let from = self.points[at];
                from.1 + self.points.get(at + 1).map_or(0.0, |&to| slope(from, to) * (x - from.0))
            }
        }
        .exp()
    }

    /// The share of the input that holds this many keys; 1 if even the whole has no more.
    pub fn share(&self, keys: f64) -> f64 {
        let y = keys.ln();
        match self.points.iter().position(|point| point.1 > y) {
            None => 0.0,
            Some(0) => self.points[0].0 - (self.points[0].1 - y),
            Some(at) => {
                let (from, to) = (self.points[at - 1], self.points[at]);
                from.0 + (y - from.1) / slope(from, to)
            }
        }
        .exp()
    }
}

fn slope(from: (f64, f64), to: (f64, f64)) -> f64 {
    (to.1 - from.1) / (to.0 - from.0)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// The growth seen in a tenth of an input that follows `law`.
    pub fn from_a_tenth(law: impl Fn(f64) -> f64) -> Growth {
        Growth::new(&[1.0, 4.0, 16.0, 64.0].map(|steps| (0.1 / steps, law(0.1 / steps))))
    }

    #[test]
    fn a_power_law_is_followed_both_ways() {
        for exponent in [0.5, 0.8, 1.0] {
            let growth = from_a_tenth(|share| 1e7 * share.powf(exponent));
            for share in [0.003, 0.1, 0.5, 1.0] {
                assert!((growth.keys(share) / (1e7 * f64::powf(share, exponent)) - 1.0).abs() < 1e-9);
                assert!((growth.share(growth.keys(share)) / share - 1.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn a_vocabulary_that_runs_out_levels_off() {
        let drawn = from_a_tenth(|share| 5e6 * (1.0 - (-40.0 * share).exp()));
        assert!((5e6..6.5e6).contains(&drawn.keys(1.0)), "{}", drawn.keys(1.0));
        let spent = from_a_tenth(|_| 1000.0);
        assert_eq!((spent.keys(1.0).round(), spent.share(2000.0)), (1000.0, 1.0));
    }
}
