//! Sorting numbers with a bitonic network, which has no branch to mispredict.
//!
//! The numbers stand in rows of one vector each, and come out ascending down each column in turn. So neighbours
//! are in different rows, and all but six of the network's stages need no shuffle.

use crate::base::simd::{Row, Simd};

/// The rows that are sorted in registers. No network has fewer.
pub const FEWEST_ROWS: usize = 8;

/// Sorts `rows`, whose number is a power of two.
#[inline(always)]
pub fn sort<S: Simd>(simd: S, rows: &mut [Row]) {
    let count = rows.len();
    assert!(count.is_power_of_two() && count >= FEWEST_ROWS);
    for eight in rows.as_chunks_mut().0 {
        let mut held: [Row; 8] = *eight;
        macro_rules! pairs {
            ($($low:literal $high:literal),*) => {$(
                (held[$low], held[$high]) = simd.order(held[$low], held[$high]);
            )*};
        }
        pairs!(0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7, 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
        *eight = held;
    }
    let mut size = 16;
    while size <= 8 * count {
        match size / count {
            0 | 1 => rows.chunks_exact_mut(size).for_each(
                #[inline(always)]
                |part| fold(simd, part),
            ),
            2 => fold_columns::<S, 1>(simd, rows),
            4 => fold_columns::<S, 3>(simd, rows),
            _ => fold_columns::<S, 7>(simd, rows),
        }
        let mut span = (size / 2).min(count);
        while span > 1 {
            span /= match span {
                16 | 4 => halve::<S, 4>(simd, rows, span),
                2 => halve::<S, 2>(simd, rows, span),
                _ => halve::<S, 8>(simd, rows, span),
            };
        }
        size *= 2;
    }
}

/// Orders each row with its mirror image, which turns two sorted halves into two bitonic ones.
#[inline(always)]
fn fold<S: Simd>(simd: S, rows: &mut [Row]) {
    let (front, back) = rows.split_at_mut(rows.len() / 2);
    for (low, high) in front.iter_mut().zip(back.iter_mut().rev()) {
        (*low, *high) = simd.order(*low, *high);
    }
}

/// As [`fold`] for `MIRROR + 1` columns at a time, and then parts those down to single bitonic columns.
#[inline(always)]
fn fold_columns<S: Simd, const MIRROR: usize>(simd: S, rows: &mut [Row]) {
    let (front, back) = rows.split_at_mut(rows.len() / 2);
    for (upper, lower) in front.iter_mut().zip(back.iter_mut().rev()) {
        let mut pair = [simd.meet::<MIRROR>(*upper, *lower), simd.meet::<MIRROR>(*lower, *upper)];
        for row in &mut pair {
            if MIRROR == 7 {
                *row = simd.meet::<2>(*row, *row);
            }
            if MIRROR >= 3 {
                *row = simd.meet::<1>(*row, *row);
            }
        }
        [*upper, *lower] = pair;
    }
}

/// Parts each bitonic stretch of `span` rows into `WAYS` that ascend, and returns `WAYS`.
#[inline(always)]
fn halve<S: Simd, const WAYS: usize>(simd: S, rows: &mut [Row], span: usize) -> usize {
    let step = span / WAYS;
    for part in rows.chunks_exact_mut(span) {
        for first in 0..step {
            let mut held: [Row; WAYS] = std::array::from_fn(|way| part[first + way * step]);
            for gap in [4, 2, 1] {
                for low in 0..WAYS {
                    if gap < WAYS && low & gap == 0 {
                        (held[low], held[low + gap]) = simd.order(held[low], held[low + gap]);
                    }
                }
            }
            for (way, row) in held.into_iter().enumerate() {
                part[first + way * step] = row;
            }
        }
    }
    WAYS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::simd::{Kernel, Level};

    struct Sort<'a>(&'a mut [Row]);

    impl Kernel for Sort<'_> {
        type Output = ();

        fn run<S: Simd>(self, simd: S) {
            sort(simd, self.0);
        }
    }

    #[test]
    fn every_level_sorts_every_size() {
        for (count, spread) in
            [8, 16, 32, 64, 128].into_iter().flat_map(|count| [0, 55, 63].map(|spread| (count, spread)))
        {
            let number = |at: i64| at.pow(3).wrapping_mul(0x1E37_79B9_7F4A_7C15) >> spread;
            let numbers: Vec<_> = (0..8 * count as i64).map(number).collect();
            let mut wanted = numbers.clone();
            wanted.sort_unstable();
            for level in Level::available() {
                let mut rows = numbers.as_chunks().0.to_vec();
                level.run(Sort(&mut rows));
                let sorted: Vec<_> = (0..8 * count).map(|at| rows[at % count][at / count]).collect();
                assert_eq!(sorted, wanted, "{level:?} on {count} rows");
            }
        }
    }
}
