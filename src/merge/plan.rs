//! Which runs to merge first when there are too many for one merge.

/// How many of the smallest `runs` to merge next; `None` if one merge can take them all.
///
/// The first step is the only one that is not full, so the fewest bytes are written twice.
pub fn next_step(runs: usize, fan_in: usize) -> Option<usize> {
    (runs > fan_in).then(|| (runs - 2) % (fan_in - 1) + 2)
}

/// The most runs that fit `memory` whichever are chosen, given what each costs to read; at least 2.
pub fn fan_in(mut costs: Vec<usize>, memory: usize) -> usize {
    costs.sort_unstable_by(|left, right| right.cmp(left));
    let totals = costs.iter().scan(0, |total, cost| {
        *total += cost;
        Some(*total)
    });
    totals.take_while(|&total| total <= memory).count().max(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_after_the_first_is_full_and_so_is_the_last_merge() {
        for (mut runs, fan_in) in (1..60).flat_map(|runs| (2..9).map(move |fan_in| (runs, fan_in))) {
            let mut steps = Vec::new();
            while let Some(step) = next_step(runs, fan_in) {
                steps.push(step);
                runs -= step - 1;
            }
            assert!(steps.iter().skip(1).all(|&step| step == fan_in));
            assert!(steps.is_empty() || runs == fan_in);
        }
    }

    #[test]
    fn the_costliest_runs_set_the_fan_in() {
        assert_eq!(fan_in(vec![1, 50, 1, 1, 40, 1], 92), 4);
        assert_eq!(fan_in(vec![500, 500, 500], 92), 2);
    }
}
