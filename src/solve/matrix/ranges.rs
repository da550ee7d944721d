//! How far each variable can go within a tableau. That is a program for each, so floating point proposes here too.

use std::sync::atomic::{AtomicU64, Ordering};

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use rayon::prelude::*;

use super::tableau::Row;
use super::{Program, Tableau, float, ratio};
use crate::source::{Fraction, Problem, work};

fn rough(number: &BigInt, row: &Row) -> f64 {
    BigRational::new_raw(number.clone(), row.scale.clone()).to_f64().unwrap_or(0.0)
}

impl Tableau {
    /// The least value of each of the first variables, and then the greatest of each.
    pub fn ranges(&self, variables: usize) -> Result<[Vec<Fraction>; 2], Problem> {
        let binding = || self.rows.iter().filter(|row| !row.cells.iter().all(Zero::is_zero));
        let (rows, bounds) = binding().map(|row| (row.cells.clone(), row.bound.clone())).unzip();
        let limits = Program { rows, bounds, gains: Vec::new(), shift: Fraction::ZERO };
        let rough_row = |row: &Row| row.cells.iter().chain([&row.bound]).map(|number| rough(number, row)).collect();
        let (rough_rows, found): (Vec<Vec<f64>>, _) = (binding().map(rough_row).collect(), AtomicU64::new(0));

        let extreme = |variable: usize, upwards: bool| {
            work::report("ends of ranges found", found.fetch_add(1, Ordering::Relaxed), 2 * variables as u64)?;
            let now = self.value(variable);
            if self.is_pinned(variable) || now.is_zero() && !upwards {
                return Ok(now);
            }
            let goal = self.goal(variable, upwards);
            let program = Program { gains: goal.cells.iter().map(|cell| -cell).collect(), ..limits.clone() };
            let rough_gains: Vec<f64> = program.gains.iter().map(|gain| rough(gain, &goal)).collect();
            let Some(gain) = program.optimum_on(&float::best_support(&rough_rows, &rough_gains)) else {
                return self.clone().push(variable, upwards);
            };
            Ok(&now + &(&gain * &ratio(if upwards { 1 } else { -1 }.into(), &goal.scale)))
        };
        let all = |upwards: bool| {
            (0..variables).into_par_iter().map(|variable| extreme(variable, upwards)).collect::<Result<_, _>>()
        };
        Ok([all(false)?, all(true)?])
    }
}
