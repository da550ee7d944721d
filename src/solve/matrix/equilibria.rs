//! All the equilibria of a symmetric game.

use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::{Matrix, Program, Support, Tableau};
use crate::source::{Fraction, Problem, Result};

pub struct Equilibria {
    /// The one whose least share is greatest, then its next least, and so on. It treats like strategies alike.
    pub leximin: Vec<Fraction>,
    /// Each strategy's least share in any equilibrium, and its greatest.
    pub least: Vec<Fraction>,
    pub most: Vec<Fraction>,
}

impl Matrix {
    /// It has to be its own transpose, negated.
    pub fn equilibria(&self) -> Result<Equilibria, Problem> {
        let support = self.proposed_support();
        if let Some(only) = self.only_equilibrium(&support) {
            return Ok(Equilibria { leximin: only.clone(), least: only.clone(), most: only });
        }
        let mut face = Tableau::optimal(&self.unbeaten_mixes(), &support)?;
        face.keep_optimal();
        let [least, most] = face.ranges(self.width)?;

        // Raise a floor under the shares that can still move, and then again under those that it did not pin.
        let (mut leximin, mut level) = (least.clone(), Fraction::ZERO);
        let mut open: Vec<usize> = (0..self.width).filter(|&column| least[column] != most[column]).collect();
        while !open.is_empty() {
            let floor = face.add_floor(&open);
            level = &level + &face.push(floor, true)?;
            face.keep_optimal();
            open.iter().for_each(|&column| leximin[column] = &level + &face.value(column));
            open.retain(|&column| !face.is_pinned(column));
        }
        Ok(Equilibria { leximin, least, most })
    }

    /// A basic solution in which every strategy is either played or strictly worse is the only one.
    fn only_equilibrium(&self, support: &Support) -> Option<Vec<Fraction>> {
        let solution = Program::of(self).solution_on(support)?;
        let mut pairs = solution.mixes.iter().flatten().zip(solution.shortfalls.iter().flatten());
        pairs.all(|(share, gap)| !share.is_zero() || !gap.is_zero()).then(|| solution.mixes[1].clone())
    }

    /// Weights that add up to at most 1, and against which no row gains. The game's value is 0, so its zeros stay zeros.
    fn unbeaten_mixes(&self) -> Program {
        let mut program = Program::shifted(self, Fraction::ZERO);
        program.bounds.fill(BigInt::zero());
        program.rows.push(vec![BigInt::one(); self.width]);
        program.bounds.push(BigInt::one());
        program
    }
}
