//! All the equilibria of a game, as the column player's mixes.

use num_traits::Zero;

use super::{Matrix, Program, Tableau, ratio};
use crate::source::Fraction;

pub struct Equilibria {
    /// The one whose least share is greatest, then its next least, and so on. It treats like strategies alike.
    pub leximin: Vec<Fraction>,
    /// Each strategy's least share in any equilibrium, and its greatest.
    pub least: Vec<Fraction>,
    pub most: Vec<Fraction>,
}

impl Matrix {
    pub fn equilibria(&self) -> Equilibria {
        let (program, support) = (Program::of(self), self.proposed_support());
        let solution = program.solve_from(&support);
        let ([rows, columns], [row_gaps, column_gaps]) = (&solution.mixes, &solution.shortfalls);
        // A basic solution in which every strategy is either played or strictly worse is the only one.
        let mut pairs = rows.iter().zip(row_gaps).chain(columns.iter().zip(column_gaps));
        if pairs.all(|(share, gap)| !share.is_zero() || !gap.is_zero()) {
            return Equilibria { leximin: columns.clone(), least: columns.clone(), most: columns.clone() };
        }

        let mut face = Tableau::optimal(&program, &support);
        face.keep_optimal();
        let value = &solution.value + &program.shift;
        let share = |face: &Tableau, column: usize| &ratio(face.form_of(column).bound, &face.scale) * &value;
        let [least, most] = [false, true].map(|upwards| {
            let extreme = |column: usize| {
                face.push(column, upwards);
                share(&face, column)
            };
            (0..self.width).map(extreme).collect::<Vec<_>>()
        });

        // Raise a floor under the shares that can still move, and then again under those that it did not pin.
        let mut open: Vec<usize> = (0..self.width).filter(|&column| least[column] != most[column]).collect();
        while !open.is_empty() {
            let floor = face.add_floor(&open);
            face.push(floor, true);
            face.keep_optimal();
            open.retain(|&column| !face.form_of(column).cells.iter().all(Zero::is_zero));
        }
        Equilibria { leximin: (0..self.width).map(|column| share(&face, column)).collect(), least, most }
    }
}
