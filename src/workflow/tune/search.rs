//! Which points to try: the whole grid, a bisection, or CMA-ES.

use super::levers::Point;
use super::race::{Effort, Race};
use crate::game::Stream;
use crate::solve::cmaes::Strategy;
use crate::source::Result;

/// One number with more values than this is bisected.
const MAX_SCANNED: usize = 32;
/// Points rated at once. It is fixed, so that the result does not depend on the threads.
const BATCH: usize = 4;
const RESTARTS: usize = 4;
const GENERATIONS: usize = 40;

impl Race<'_> {
    /// Gives the name of the method that it used.
    pub fn search(&mut self, max_points: usize) -> Result<&'static str> {
        let levers = self.levers;
        if levers.0.len() == 1 && levers.count() > MAX_SCANNED && self.bisect()? {
            return Ok("bisection");
        }
        if levers.count() <= max_points {
            return self.scan(&levers.all(), usize::MAX).map(|()| "grid");
        }
        self.scan(&[levers.start()], max_points)?;
        self.evolve(max_points * 3 / 4)?;
        let mut polished = None;
        while let Some(best) =
            self.best().or_else(|| self.closest(1).pop()).filter(|best| Some(best) != polished.as_ref())
        {
            self.scan(&levers.around(&best), max_points)?;
            polished = Some(best);
        }
        Ok("CMA-ES")
    }

    fn best_distance(&self) -> f64 {
        self.best().map_or(f64::MAX, |best| self.levers.distance(&best))
    }

    /// Races points, which come nearest first, until none is left that could beat the best.
    fn scan(&mut self, points: &[Point], max_points: usize) -> Result<()> {
        for batch in points.chunks(BATCH) {
            let bound = self.best_distance();
            let batch: Vec<Point> =
                batch.iter().filter(|point| self.levers.distance(point) <= bound).cloned().collect();
            if batch.is_empty() || self.ratings.len() >= max_points {
                break;
            }
            self.rate_all(&batch, |_| Effort::Race)?;
        }
        Ok(())
    }

    /// Steps outwards, then halves the step that first met the goals, on either side. Says whether any did.
    fn bisect(&mut self) -> Result<bool> {
        let (start, count) = (self.levers.0[0].start, self.levers.count());
        let stride = count.div_ceil(MAX_SCANNED / 2);
        let stops = (start % stride..count).step_by(stride).chain([0, count - 1]).map(|index| vec![index]);
        self.rate_all(&stops.collect::<Vec<_>>(), |_| Effort::Race)?;
        for side in [(0..=start).rev().collect::<Vec<_>>(), (start..count).collect()] {
            let Some(mut met) =
                side.iter().position(|index| self.ratings.get(&vec![*index]).is_some_and(|rating| rating.is_met))
            else {
                continue;
            };
            let mut missed =
                side[..met].iter().rposition(|index| self.ratings.contains_key(&vec![*index])).unwrap_or(0);
            while met > missed + 1 {
                let middle = missed.midpoint(met);
                self.rate_all(&[vec![side[middle]]], |_| Effort::Race)?;
                *(if self.ratings[&vec![side[middle]]].is_met { &mut met } else { &mut missed }) = middle;
            }
        }
        Ok(self.best().is_some())
    }

    /// Each lever's values are spread from 0 to 1.
    fn evolve(&mut self, max_points: usize) -> Result<()> {
        let (levers, mut random) = (self.levers, Stream::new(0, 0));
        let lasts: Vec<f64> = levers.0.iter().map(|lever| (lever.values.len() - 1).max(1) as f64).collect();
        let rounded = |member: &Vec<f64>| -> Point {
            let index = |((at, last), lever): ((&f64, &f64), &super::levers::Lever)| {
                ((at * last).round() as usize).min(lever.values.len() - 1)
            };
            member.iter().zip(&lasts).zip(&levers.0).map(index).collect()
        };
        for restart in 0..RESTARTS {
            let mean = levers.start().iter().zip(&lasts).map(|(&index, last)| index as f64 / last).collect();
            let population = (8 + 2 * lasts.len()).min(40) * (2 + restart) / 2;
            let mut strategy = Strategy::new(mean, 0.3, lasts.iter().map(|last| 0.3 / last).collect(), population);
            for _ in 0..GENERATIONS {
                let bound = self.best_distance();
                if self.ratings.len() >= max_points || bound == 0.0 {
                    return Ok(());
                }
                strategy.generation(&mut random, |members| {
                    let points: Vec<Point> = members.iter().map(rounded).collect();
                    self.rate_all(
                        &points,
                        |point| if levers.distance(point) < bound { Effort::Race } else { Effort::Glance },
                    )?;
                    let cost = |(point, member): (&Point, &Vec<f64>)| {
                        let outside: f64 = member.iter().map(|at| (at - at.clamp(0.0, 1.0)).abs()).sum();
                        levers.distance(point)
                            + outside
                            + 4.0 * lasts.len() as f64 * self.ratings[point].shortfall.max(0.0)
                    };
                    Result::<_>::Ok(points.iter().zip(members).map(cost).collect())
                })?;
            }
        }
        Ok(())
    }
}
