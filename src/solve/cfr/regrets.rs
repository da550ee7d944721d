//! CFR, CFR+ and discounted CFR over a whole game, with alternating updates.

use super::form::{Form, Plan};
use super::{Algorithm, normalise};
use crate::source::work;

pub struct Regrets<'a> {
    form: &'a Form,
    algorithm: Algorithm,
    pub done: u64,
    /// Each by player and sequence.
    regrets: Vec<Vec<f64>>,
    odds: Vec<Vec<f64>>,
    plans: Vec<Plan>,
    sums: Vec<Plan>,
    gains: Vec<f64>,
}

impl<'a> Regrets<'a> {
    pub fn new(form: &'a Form, algorithm: Algorithm) -> Self {
        let odds: Vec<_> = form.sides.iter().map(|side| side.uniform()).collect();
        let zeros: Vec<_> = odds.iter().map(|odds| vec![0.0; odds.len()]).collect();
        Regrets {
            form,
            algorithm,
            done: 0,
            regrets: zeros.clone(),
            plans: form.plans(odds.clone()),
            odds,
            sums: zeros,
            gains: Vec::new(),
        }
    }

    /// It ends early if the run is cancelled.
    pub fn run_until(&mut self, iterations: u64) {
        while self.done < iterations && work::check_wanted().is_ok() {
            self.done += 1;
            (0..self.plans.len()).for_each(|player| self.update(player));
        }
    }

    fn update(&mut self, player: usize) {
        let time = self.done as f64;
        // What is kept of positive and of negative regrets, and this iteration's weight in the average.
        let (positive, negative, weight) = match self.algorithm {
            Algorithm::Cfr => (1.0, 1.0, 1.0),
            Algorithm::CfrPlus => (1.0, 0.0, time),
            _ => (time * time.sqrt() / (time * time.sqrt() + 1.0), 0.5, time * time),
        };
        self.form.gains(player, &self.plans, &mut self.gains);
        self.sums[player].iter_mut().zip(&self.plans[player]).for_each(|(sum, reach)| *sum += weight * reach);
        let side = &self.form.sides[player];
        for set in side.sets.iter().rev() {
            let (odds, regrets, gains) = (
                &mut self.odds[player][set.sequences()],
                &mut self.regrets[player][set.sequences()],
                &self.gains[set.sequences()],
            );
            let value: f64 = odds.iter().zip(gains).map(|(odds, gain)| odds * gain).sum();
            for ((regret, odds), gain) in regrets.iter_mut().zip(odds.iter_mut()).zip(gains) {
                let total = *regret + gain - value;
                *odds = total.max(0.0);
                *regret = *odds * positive + total.min(0.0) * negative;
            }
            normalise(odds);
            self.gains[set.parent] += value;
        }
        self.plans[player].copy_from_slice(&self.odds[player]);
        side.chain(&mut self.plans[player]);
    }

    pub fn average(&self) -> Vec<Plan> {
        self.sums.iter().map(|sums| sums.iter().map(|sum| sum / sums[0]).collect()).collect()
    }
}
