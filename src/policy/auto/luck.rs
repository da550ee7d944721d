//! The first roll of a play, and the ways that it could have gone.

use crate::game::{Chance, Seeded, Source};

/// A roll with more outcomes is cut into so many equal parts, and the middle of each stands for it.
const MAX_OUTCOMES: usize = 6;

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// Where it lies among all the roll's outcomes, from 0 to 1.
    pub quantile: f64,
    pub chance: f32,
}

/// There are none where nothing was rolled.
#[derive(Clone, Copy, Default)]
pub struct Outcomes {
    all: [Outcome; MAX_OUTCOMES],
    count: usize,
}

impl Outcomes {
    pub fn as_slice(&self) -> &[Outcome] {
        &self.all[..self.count]
    }

    fn of(totals: impl Iterator<Item = u64>, total: u64) -> Outcomes {
        let (mut outcomes, mut below) = (Outcomes::default(), 0);
        for above in totals {
            let [low, high] = [std::mem::replace(&mut below, above), above].map(|sum| sum as f64 / total as f64);
            if high > low {
                outcomes.all[outcomes.count] = Outcome { quantile: (low + high) / 2.0, chance: (high - low) as f32 };
                outcomes.count += 1;
            }
        }
        outcomes
    }

    fn even(count: u64) -> Outcomes {
        let parts = count.min(MAX_OUTCOMES as u64);
        Outcomes::of(1..=parts, parts)
    }
}

/// Which rolls are looked out for. Shuffles never are.
#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    All,
    Enemies,
}

/// It rolls as its seed says, but notes the first roll that is watched, and can fix how that one goes.
pub struct Luck<'a> {
    pub seeded: &'a mut Seeded,
    pub watch: Watch,
    pub quantile: Option<f64>,
    pub first: Outcomes,
}

impl Luck<'_> {
    #[inline]
    fn roll(&mut self, source: Source, bound: u64, outcomes: impl FnOnce() -> Outcomes) -> u64 {
        let rolled = self.seeded.below(source, bound);
        let is_watched = source == Source::Enemies || source == Source::Effects && self.watch == Watch::All;
        if self.first.count > 0 || !is_watched {
            return rolled;
        }
        self.first = Some(outcomes()).filter(|outcomes| outcomes.count > 1).unwrap_or_default();
        match self.quantile.filter(|_| self.first.count > 0) {
            Some(quantile) => ((quantile * bound as f64) as u64).min(bound - 1),
            None => rolled,
        }
    }
}

impl Chance for Luck<'_> {
    fn below(&mut self, source: Source, bound: u64) -> u64 {
        self.roll(source, bound, || Outcomes::even(bound))
    }

    fn weighted(&mut self, source: Source, totals: &[u64]) -> usize {
        let total = totals.last().copied().unwrap_or(1);
        let rolled = self.roll(source, total, || match totals.len() {
            ..=MAX_OUTCOMES => Outcomes::of(totals.iter().copied(), total),
            _ => Outcomes::even(total),
        });
        totals.iter().filter(|&&total| total <= rolled).count()
    }

    fn next_move(&mut self, totals: &[u64]) -> usize {
        self.seeded.next_move(totals)
    }

    fn enter(&mut self, scene: u64) {
        self.seeded.enter(scene);
    }

    fn seed(&self) -> Option<u64> {
        self.seeded.seed()
    }

    fn shuffle_key(&self) -> Option<u64> {
        self.seeded.shuffle_key()
    }
}
