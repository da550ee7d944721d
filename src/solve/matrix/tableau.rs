//! The simplex method in whole numbers. Each pivot divides exactly by the one before, so no fraction is ever reduced.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rayon::prelude::*;

use super::{Program, Scaled, Support};

/// A linear form: `scale` times its value is the bound, less each cell times its free variable.
#[derive(Clone)]
pub struct Row {
    pub cells: Vec<BigInt>,
    pub bound: BigInt,
}

/// Variables are numbered columns first, then the rows' slacks, then any that are added. None may be negative.
#[derive(Clone)]
pub struct Tableau {
    /// One for each basic variable.
    rows: Vec<Row>,
    objective: Row,
    basic: Vec<usize>,
    pub free: Vec<usize>,
    pub scale: BigInt,
    variables: usize,
}

impl Tableau {
    /// It starts from `support` if that is feasible, and otherwise from nothing.
    pub fn optimal(program: &Program, [rows, columns]: &Support) -> Tableau {
        let (width, height) = (program.rows[0].len(), program.rows.len());
        let row = |(cells, bound): (&Vec<BigInt>, &BigInt)| Row { cells: cells.clone(), bound: bound.clone() };
        let start = Tableau {
            rows: program.rows.iter().zip(&program.bounds).map(row).collect(),
            objective: Row { cells: vec![-BigInt::one(); width], bound: BigInt::zero() },
            basic: (width..width + height).collect(),
            free: (0..width).collect(),
            scale: BigInt::one(),
            variables: width + height,
        };
        let mut tableau = start.clone();
        for &column in columns {
            let is_open = |row: &&usize| tableau.basic[**row] >= width && !tableau.rows[**row].cells[column].is_zero();
            rows.iter().find(is_open).inspect(|row| tableau.pivot(**row, column));
        }
        if tableau.rows.iter().any(|row| row.bound.is_negative()) {
            tableau = start;
        }
        tableau.climb();
        tableau
    }

    fn pivot(&mut self, row: usize, column: usize) {
        let (lead, scale) = (self.rows[row].clone(), &self.scale);
        let pivot = &lead.cells[column];
        let others = self.rows.par_iter_mut().with_min_len(16).enumerate().filter(|(index, _)| *index != row);
        let update = |other: &mut Row| {
            let factor = other.cells[column].clone();
            for (cell, lead) in other.cells.iter_mut().zip(&lead.cells).chain([(&mut other.bound, &lead.bound)]) {
                *cell = (&*cell * pivot - &factor * lead) / scale;
            }
            other.cells[column] = -factor;
        };
        others.for_each(|(_, other)| update(other));
        update(&mut self.objective);
        self.rows[row].cells[column] = std::mem::replace(&mut self.scale, pivot.clone());
        std::mem::swap(&mut self.basic[row], &mut self.free[column]);
        if self.scale.is_negative() {
            let rows = self.rows.iter_mut().chain([&mut self.objective]);
            let numbers = rows.flat_map(|row| row.cells.iter_mut().chain([&mut row.bound])).chain([&mut self.scale]);
            numbers.for_each(|number| *number = -std::mem::take(number));
        }
    }

    /// Takes the steepest column and, after a step that gains nothing, Bland's, which cannot cycle.
    fn climb(&mut self) {
        let mut is_stalled = false;
        loop {
            let improving = (0..self.free.len()).filter(|&column| self.objective.cells[column].is_negative());
            let column = match is_stalled {
                true => improving.min_by_key(|&column| self.free[column]),
                false => improving.min_by_key(|&column| &self.objective.cells[column]),
            };
            let Some(column) = column else { return };
            let tighter = |&a: &usize, &b: &usize| {
                let (first, second) = (&self.rows[a], &self.rows[b]);
                let room = (&first.bound * &second.cells[column]).cmp(&(&second.bound * &first.cells[column]));
                room.then(self.basic[a].cmp(&self.basic[b]))
            };
            let blocking = (0..self.rows.len()).filter(|&row| self.rows[row].cells[column].is_positive());
            let Some(row) = blocking.min_by(tighter) else { return };
            is_stalled = self.rows[row].bound.is_zero();
            self.pivot(row, column);
        }
    }

    pub fn form_of(&self, variable: usize) -> Row {
        self.basic.iter().position(|basic| *basic == variable).map_or_else(
            || Row {
                cells: self
                    .free
                    .iter()
                    .map(|free| if *free == variable { -&self.scale } else { BigInt::zero() })
                    .collect(),
                bound: BigInt::zero(),
            },
            |row| self.rows[row].clone(),
        )
    }

    /// Moves to where a variable is greatest, or least.
    pub fn push(&mut self, variable: usize, upwards: bool) {
        let Row { cells, bound } = self.form_of(variable);
        let signed = |number: BigInt| if upwards { number } else { -number };
        self.objective = Row { cells: cells.into_iter().map(signed).collect(), bound: signed(bound) };
        self.climb();
    }

    /// Holds at 0 for good the variables that would lower the objective, which leaves only the optimal points.
    pub fn keep_optimal(&mut self) {
        let keeps: Vec<bool> = self.objective.cells.iter().map(Zero::is_zero).collect();
        fn retain<T>(items: &mut Vec<T>, keeps: &[bool]) {
            let mut keeps = keeps.iter();
            items.retain(|_| keeps.next() == Some(&true));
        }
        self.rows.iter_mut().chain([&mut self.objective]).for_each(|row| retain(&mut row.cells, &keeps));
        retain(&mut self.free, &keeps);
    }

    /// Adds a variable that none of these may fall below, and gives it.
    pub fn add_floor(&mut self, under: &[usize]) -> usize {
        let floor = self.variables;
        let gaps: Vec<Row> = under.iter().map(|variable| self.form_of(*variable)).collect();
        self.rows.iter_mut().chain([&mut self.objective]).for_each(|row| row.cells.push(BigInt::zero()));
        self.free.push(floor);
        for mut gap in gaps {
            gap.cells.push(self.scale.clone());
            self.variables += 1;
            self.rows.push(gap);
            self.basic.push(self.variables);
        }
        self.variables += 1;
        floor
    }

    /// The weights of a program's rows and columns.
    pub fn weights(&self, program: &Program) -> [Scaled; 2] {
        let width = program.rows[0].len();
        let price = |row: usize| self.free.iter().position(|free| *free == width + row);
        let of_rows =
            (0..program.rows.len()).map(|row| price(row).map_or(BigInt::zero(), |at| self.objective.cells[at].clone()));
        let of_columns = (0..width).map(|column| self.form_of(column).bound);
        [of_rows.collect(), of_columns.collect()].map(|tops| Scaled { tops, bottom: self.scale.clone() })
    }
}
