//! The simplex method in whole numbers. Each row has a denominator of its own, so a pivot leaves alone the rows that it does not concern.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rayon::prelude::*;

use super::{Program, Scaled, Support, ratio};
use crate::game::hash;
use crate::source::{Fraction, Problem, Result, gcd, work};

/// A step is the update of one short number.
const MAX_STEPS: u64 = 1_000_000_000;

/// A linear form: `scale` times its value is the bound, less each cell times its free variable.
#[derive(Clone)]
pub struct Row {
    pub cells: Vec<BigInt>,
    pub bound: BigInt,
    /// An infinitesimal part of the bound. It breaks ties, of which a sparse table has thousands at every corner.
    nudge: BigInt,
    pub scale: BigInt,
}

impl Row {
    fn new(cells: Vec<BigInt>, bound: BigInt) -> Row {
        Row { cells, bound, nudge: BigInt::zero(), scale: BigInt::one() }
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut BigInt> {
        [&mut self.scale, &mut self.bound, &mut self.nudge]
            .into_iter()
            .chain(&mut self.cells)
            .filter(|number| !number.is_zero())
    }

    /// Puts `lead` in the place of a free variable, and gives the steps that it took.
    fn substitute(&mut self, column: usize, lead: &Row) -> u64 {
        let factor = std::mem::take(&mut self.cells[column]);
        if factor.is_zero() {
            return 0;
        }
        let shared = gcd(&factor, &lead.scale);
        let (factor, stretch) = (factor / &shared, &lead.scale / shared);
        if !stretch.is_one() {
            self.numbers().for_each(|number| *number *= &stretch);
        }
        let ends = [(&mut self.bound, &lead.bound), (&mut self.nudge, &lead.nudge)];
        for (number, lead) in self.cells.iter_mut().zip(&lead.cells).chain(ends).filter(|(_, lead)| !lead.is_zero()) {
            *number -= &factor * lead;
        }
        let words = self.scale.bits() / 64;
        let steps = self.numbers().count() as u64 * (1 + words / 4 + words * words / 128);
        self.reduce();
        steps
    }

    fn reduce(&mut self) {
        let mut common = self.scale.clone();
        for number in self.numbers() {
            if common.is_one() {
                return;
            }
            let rest = &*number % &common;
            if !rest.is_zero() {
                common = gcd(&common, &rest);
            }
        }
        self.numbers().for_each(|number| *number /= &common);
    }

    /// The size of a cell, to within a factor of two.
    fn rough(&self, column: usize) -> f64 {
        let power = (self.cells[column].bits() as i64 - self.scale.bits() as i64).clamp(-200, 200);
        if self.cells[column].is_zero() { 0.0 } else { 2_f64.powi(power as i32) }
    }
}

/// Variables are numbered columns first, then the rows' slacks, then any that are added. None may be negative.
#[derive(Clone)]
pub struct Tableau {
    /// One for each basic variable.
    pub rows: Vec<Row>,
    objective: Row,
    basic: Vec<usize>,
    free: Vec<usize>,
    variables: usize,
    /// Its copies share one budget.
    steps: Arc<AtomicU64>,
}

impl Tableau {
    /// It starts from `support` if that is feasible, and otherwise from nothing.
    pub fn optimal(program: &Program, [rows, columns]: &Support) -> Result<Tableau, Problem> {
        let (width, height) = (program.rows[0].len(), program.rows.len());
        let row = |(cells, bound): (&Vec<BigInt>, &BigInt)| Row::new(cells.clone(), bound.clone());
        let start = Tableau {
            rows: program.rows.iter().zip(&program.bounds).map(row).collect(),
            objective: Row::new(program.gains.iter().map(|gain| -gain).collect(), BigInt::zero()),
            basic: (width..width + height).collect(),
            free: (0..width).collect(),
            variables: width + height,
            steps: Arc::default(),
        };
        let mut tableau = start.clone();
        for &column in columns {
            let is_open = |row: &&usize| tableau.basic[**row] >= width && !tableau.rows[**row].cells[column].is_zero();
            if let Some(&row) = rows.iter().find(is_open) {
                tableau.pivot(row, column)?;
            }
        }
        if tableau.rows.iter().any(|row| row.bound.is_negative()) {
            tableau = start;
        }
        tableau.climb().map(|()| tableau)
    }

    fn pivot(&mut self, row: usize, column: usize) -> Result<(), Problem> {
        let mut lead = self.rows.swap_remove(row);
        std::mem::swap(&mut lead.scale, &mut lead.cells[column]);
        if lead.scale.is_negative() {
            lead.numbers().for_each(|number| *number = -std::mem::take(number));
        }
        let others = self.rows.par_iter_mut().with_min_len(32).map(|other| other.substitute(column, &lead));
        let steps = others.sum::<u64>() + self.objective.substitute(column, &lead);
        self.rows.push(lead);
        let last = self.rows.len() - 1;
        self.rows.swap(row, last);
        std::mem::swap(&mut self.basic[row], &mut self.free[column]);
        let steps = self.steps.fetch_add(steps, Ordering::Relaxed) + steps;
        if steps > MAX_STEPS {
            return Err(Problem::new(
                format!("solving this table exactly is past the limit of {MAX_STEPS} steps"),
                "leave out the rows and columns that are least played, with `where`, or round the scores to fewer digits",
            ));
        }
        Ok(work::report("steps of exact pivoting", steps, MAX_STEPS)?)
    }

    /// Takes the steepest edge and, after a step that gains not even an infinitesimal, Bland's, which cannot cycle.
    fn climb(&mut self) -> Result<(), Problem> {
        for (row, &variable) in self.rows.iter_mut().zip(&self.basic) {
            row.nudge = &row.scale * (1024 + hash(0, variable as u64) % 1024);
        }
        let mut is_stalled = false;
        loop {
            let improving = (0..self.free.len()).filter(|&column| self.objective.cells[column].is_negative());
            let slope = |column: usize| {
                let length: f64 = self.rows.iter().map(|row| row.rough(column).powi(2)).sum();
                (self.objective.rough(column).powi(2) / (1.0 + length), column)
            };
            let column = match is_stalled {
                true => improving.min_by_key(|&column| self.free[column]),
                false => improving.map(slope).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, column)| column),
            };
            let Some(column) = column else { return Ok(()) };
            let tighter = |&a: &usize, &b: &usize| {
                let (first, second) = (&self.rows[a], &self.rows[b]);
                let room = |a: &BigInt, b: &BigInt| (a * &second.cells[column]).cmp(&(b * &first.cells[column]));
                room(&first.bound, &second.bound)
                    .then_with(|| room(&first.nudge, &second.nudge))
                    .then(self.basic[a].cmp(&self.basic[b]))
            };
            let blocking = (0..self.rows.len()).filter(|&row| self.rows[row].cells[column].is_positive());
            let Some(row) = blocking.min_by(tighter) else { return Ok(()) };
            is_stalled = self.rows[row].bound.is_zero() && self.rows[row].nudge.is_zero();
            self.pivot(row, column)?;
        }
    }

    fn row_of(&self, variable: usize) -> Option<&Row> {
        self.basic.iter().position(|basic| *basic == variable).map(|row| &self.rows[row])
    }

    pub fn value(&self, variable: usize) -> Fraction {
        self.row_of(variable).map_or(Fraction::ZERO, |row| ratio(row.bound.clone(), &row.scale))
    }

    /// Whether no free variable moves it.
    pub fn is_pinned(&self, variable: usize) -> bool {
        self.row_of(variable).map_or(!self.free.contains(&variable), |row| row.cells.iter().all(Zero::is_zero))
    }

    /// The objective of making a variable greatest, or least.
    pub fn goal(&self, variable: usize, upwards: bool) -> Row {
        let itself = self.free.iter().map(|free| BigInt::from(-i32::from(*free == variable)));
        let mut goal = self.row_of(variable).cloned().unwrap_or_else(|| Row::new(itself.collect(), BigInt::zero()));
        if !upwards {
            goal.cells.iter_mut().chain([&mut goal.bound]).for_each(|number| *number = -std::mem::take(number));
        }
        goal
    }

    /// Moves to where a variable is greatest, or least, and gives its value there.
    pub fn push(&mut self, variable: usize, upwards: bool) -> Result<Fraction, Problem> {
        self.objective = self.goal(variable, upwards);
        self.climb().map(|()| self.value(variable))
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

    /// Adds a variable under these, and gives it. From then on they stand for how far they are above it.
    pub fn add_floor(&mut self, under: &[usize]) -> usize {
        let columns: Vec<usize> = (0..self.free.len()).filter(|&column| under.contains(&self.free[column])).collect();
        for (row, variable) in self.rows.iter_mut().zip(&self.basic) {
            let own = under.contains(variable).then_some(&row.scale);
            let cell = columns.iter().map(|&column| &row.cells[column]).chain(own).sum();
            row.cells.push(cell);
        }
        self.free.push(self.variables);
        self.variables += 1;
        self.variables - 1
    }

    /// The weights of a program's rows and columns.
    pub fn weights(&self, program: &Program) -> [Scaled; 2] {
        let width = program.rows[0].len();
        let price = |row: usize| self.free.iter().position(|free| *free == width + row);
        let of_rows =
            (0..program.rows.len()).map(|row| price(row).map_or(BigInt::zero(), |at| self.objective.cells[at].clone()));
        let played = || (0..width).map(|column| self.row_of(column));
        let bottom = played().flatten().fold(BigInt::one(), |bottom, row| bottom.lcm(&row.scale));
        let of_columns = played().map(|row| row.map_or(BigInt::zero(), |row| &row.bound * (&bottom / &row.scale)));
        [
            Scaled { tops: of_rows.collect(), bottom: self.objective.scale.clone() },
            Scaled { tops: of_columns.collect(), bottom },
        ]
    }
}
