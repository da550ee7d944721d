//! Rates candidates on the same seeds, and drops a poor one after few of them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::Figures;
use super::levers::{Levers, Point};
use crate::experiment::{Experiment, GROUPS, Standing, jackknife_error};
use crate::simulate::{Progress, Reseeding};
use crate::source::Result;

const FIRST_SEEDS: u64 = 16;
/// A candidate is dropped once it is this many standard errors from meeting the goals.
const STANDARD_ERRORS: f64 = 3.0;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Effort {
    /// Only the first few seeds.
    Glance,
    /// Until it is clear that the goals are missed.
    Race,
    Full,
}

#[derive(Clone, Copy)]
pub struct Rating {
    /// That of the goal that is missed by most.
    pub shortfall: f64,
    pub is_met: bool,
    effort: Effort,
}

pub struct Race<'a> {
    pub experiment: &'a Experiment,
    pub levers: &'a Levers,
    pub seeds: u64,
    pub progress: Progress<'a>,
    pub fights: AtomicU64,
    pub ratings: HashMap<Point, Rating>,
}

fn worst(standings: &[Standing]) -> f64 {
    standings.iter().map(|standing| standing.shortfall).fold(f64::MIN, f64::max)
}

impl Race<'_> {
    fn variant(&self, point: &Point, shifts: u64) -> Result<Experiment> {
        let loaded = self.levers.applied(&self.experiment.loaded, point)?;
        // An audit plays seeds of its own, and a manifest may have nothing else.
        self.experiment.variant(loaded, Reseeding { shifts, at_most: (self.seeds > 0).then_some(self.seeds) })
    }

    fn counted(&self, fights: u64) -> Result<()> {
        self.fights.fetch_add(fights, Ordering::Relaxed);
        (self.progress)(fights)
    }

    /// A point on all the seeds, or on as many others.
    pub fn measure(&self, point: &Point, shifts: u64) -> Result<Figures> {
        let variant = self.variant(point, shifts)?;
        let trial = variant.trial()?;
        let mut groups = vec![trial.blank(); GROUPS];
        trial.play_apart(&mut groups, 0..self.seeds, &|fights| self.counted(fights))?;
        let store = trial.sample(trial.pooled(&groups), self.seeds)?.store;
        Ok(Figures::of(&variant, &store, trial.standings(&store, &groups)))
    }

    fn rate(&self, point: &Point, effort: Effort) -> Result<Rating> {
        let variant = self.variant(point, 0)?;
        let trial = variant.trial()?;
        let (mut groups, mut played) = (vec![trial.blank(); GROUPS], 0);
        loop {
            let upto = if effort == Effort::Full { self.seeds } else { (2 * played).max(FIRST_SEEDS).min(self.seeds) };
            trial.play_apart(&mut groups, played..upto, &|fights| self.counted(fights))?;
            played = upto;
            let store = trial.rough(&trial.pooled(&groups));
            let shortfall = worst(&variant.standings(&store));
            if played == self.seeds {
                let is_met = shortfall < 0.0 && trial.standings(&store, &groups).iter().all(Standing::is_met);
                return Ok(Rating { shortfall, is_met, effort: Effort::Full });
            }
            if effort == Effort::Glance {
                return Ok(Rating { shortfall, is_met: false, effort });
            }
            if shortfall < 0.0 {
                continue;
            }
            // The jackknife gives any formula's standard error, and its bias, as of a maximum over few seeds.
            let each: Vec<f64> =
                trial.leaving_one_out(&groups).iter().map(|store| worst(&variant.standings(store))).collect();
            let (error, count) = (jackknife_error(&each), GROUPS as f64);
            let mean = each.iter().sum::<f64>() / count;
            let bias = ((count - 1.0) * (mean - shortfall)).max(0.0);
            // Seeds that all agree may only mean that the other outcome is rare.
            let is_telling = error > 1e-12 || 16 * played >= self.seeds;
            if is_telling && shortfall - bias > STANDARD_ERRORS * error {
                return Ok(Rating { shortfall, is_met: false, effort });
            }
        }
    }

    /// Rates those of the points that have not had this much effort yet.
    pub fn rate_all(&mut self, points: &[Point], effort: impl Fn(&Point) -> Effort + Sync) -> Result<()> {
        let mut due = self.levers.nearest_first(points.to_vec());
        due.retain(|point| self.ratings.get(point).is_none_or(|rating| rating.effort < effort(point)));
        let ratings: Vec<Result<Rating>> = due.par_iter().map(|point| self.rate(point, effort(point))).collect();
        for (point, rating) in due.into_iter().zip(ratings) {
            let values = self
                .levers
                .0
                .iter()
                .zip(&point)
                .map(|(lever, &index)| (lever.edit(index).path.join("."), lever.values[index].to_plain()));
            let at = values.map(|(path, value)| format!("{path} = {value}")).collect::<Vec<_>>().join(", ");
            self.ratings.insert(point, rating.map_err(|error| error.context(format!("at the point {at}")))?);
        }
        Ok(())
    }

    /// The nearest point so far that meets the goals. Of two as near, the one that meets them by more.
    pub fn best(&self) -> Option<Point> {
        let key =
            |(point, rating): &(&Point, &Rating)| (self.levers.distance(point), rating.shortfall, (*point).clone());
        let met = self.ratings.iter().filter(|(_, rating)| rating.is_met);
        met.min_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal))
            .map(|(point, _)| point.clone())
    }

    pub fn closest_in_full(&self) -> Option<Point> {
        self.closest(usize::MAX).into_iter().find(|point| self.ratings[point].effort == Effort::Full)
    }

    /// The points that miss the goals by least.
    pub fn closest(&self, count: usize) -> Vec<Point> {
        let mut points = self.levers.nearest_first(self.ratings.keys().cloned().collect());
        points.sort_by(|a, b| self.ratings[a].shortfall.total_cmp(&self.ratings[b].shortfall));
        points.truncate(count);
        points
    }
}
