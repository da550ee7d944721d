//! The equilibrium conditions, checked exactly on random games.

use super::*;
use crate::game::Stream;

fn random_game(random: &mut Stream, case: u64) -> Matrix {
    let (height, width) = (1 + random.below(if case.is_multiple_of(7) { 1 } else { 9 }), 1 + random.below(9) as usize);
    let huge = Fraction::from_decimal("1e40").unwrap();
    let mut cell = || match case % 5 {
        0 => Fraction::from(random.below(2) as i64),
        1 => (random.below(3) as i64 - 1).into(),
        2 => (random.below(2000) as i64 - 1000).into(),
        3 => Fraction::ratio(random.below(40) as i128 - 20, 1 + random.below(12) as i128),
        // Floating point cannot tell these apart.
        _ => &(&huge * &(random.below(2) as i64).into()) + &(random.below(5) as i64).into(),
    };
    let mut cells: Vec<Fraction> = (0..height as usize * width).map(|_| cell()).collect();
    if case.is_multiple_of(3) {
        cells.extend_from_within(..width);
    }
    Matrix { cells, width }
}

fn against_columns(matrix: &Matrix, mix: &[Fraction]) -> Vec<Fraction> {
    matrix.cells.chunks(matrix.width).map(|row| row.iter().zip(mix).map(|(cell, share)| cell * share).sum()).collect()
}

fn is_mix(mix: &[Fraction]) -> bool {
    mix.iter().all(|share| *share >= Fraction::ZERO) && mix.iter().cloned().sum::<Fraction>() == Fraction::ONE
}

#[test]
fn neither_player_can_do_better_than_the_value() {
    let (mut random, mut needed_pivots) = (Stream::new(1, 0), 0);
    for case in 0..1500 {
        let matrix = random_game(&mut random, case);
        let (program, gone) = (Program::of(&matrix), dominated(&matrix));
        let proposal = program.solution_on(&matrix.proposed_support());
        assert!(proposal.is_some() || case % 5 == 4, "floating point should settle case {case}");
        needed_pivots += usize::from(proposal.is_none());
        for Solution { value, mixes, shortfalls } in
            [matrix.solve(), program.solve_from(&Support::default())].map(Result::unwrap)
        {
            let column = |index: usize| matrix.cells.iter().skip(index).step_by(matrix.width);
            let of_column = |index| column(index).zip(&mixes[0]).map(|(cell, share)| cell * share).sum::<Fraction>();
            let gaps: [Vec<Fraction>; 2] = [
                against_columns(&matrix, &mixes[1]).iter().map(|payoff| &value - payoff).collect(),
                (0..matrix.width).map(|index| &of_column(index) - &value).collect(),
            ];
            assert!(mixes.iter().all(|mix| is_mix(mix)) && gaps.iter().flatten().all(|gap| *gap >= Fraction::ZERO));
            assert_eq!(gaps, shortfalls);
            assert!(mixes.iter().flatten().zip(gone.iter().flatten()).all(|(share, gone)| !gone || share.is_zero()));
        }
    }
    assert!(needed_pivots > 20, "{needed_pivots}");
}

/// Every mix of this many strategies in steps of one in `steps`.
fn mixes(size: usize, steps: i128, left: i128) -> Vec<Vec<Fraction>> {
    if size == 1 {
        return vec![vec![Fraction::ratio(left, steps)]];
    }
    let with = |first| {
        mixes(size - 1, steps, left - first)
            .into_iter()
            .map(move |rest| [rest, vec![Fraction::ratio(first, steps)]].concat())
    };
    (0..=left).flat_map(with).collect()
}

#[test]
fn no_equilibrium_lies_outside_the_ranges_or_is_more_even_than_the_leximin() {
    let (mut random, mut several) = (Stream::new(2, 0), 0);
    let sorted = |mix: &[Fraction]| {
        let mut mix = mix.to_vec();
        mix.sort();
        mix
    };
    for _ in 0..120 {
        let size = 2 + random.below(4) as usize;
        let mut cells = vec![Fraction::ZERO; size * size];
        for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let edge = [-2, -1, 0, 0, 0, 1, 2][random.below(7) as usize];
            (cells[a * size + b], cells[b * size + a]) = (edge.into(), (-edge).into());
        }
        let matrix = Matrix { cells, width: size };
        let Equilibria { leximin, least, most } = matrix.equilibria().unwrap();
        let holds = |mix: &[Fraction]| against_columns(&matrix, mix).iter().all(|payoff| *payoff <= Fraction::ZERO);
        assert!(is_mix(&leximin) && holds(&leximin));
        several += usize::from(least != most);
        let found: Vec<_> = mixes(size, 12, 12).into_iter().filter(|mix| holds(mix)).collect();
        for mix in found.iter().chain([&leximin]) {
            assert!(sorted(mix) <= sorted(&leximin) && (0..size).all(|at| least[at] <= mix[at] && mix[at] <= most[at]));
        }
        // With three strategies and these payoffs, every corner of a set of several equilibria is on the lattice.
        if size <= 3 && least != most {
            assert!((0..size).all(|at| [&least, &most].iter().all(|end| found.iter().any(|mix| mix[at] == end[at]))));
        }
    }
    assert!(several > 30, "{several}");
}
