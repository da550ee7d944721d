//! The memory that walking a game would take, told before any is taken.

use crate::game::{Chance, Game, Source, Stream};
use crate::source::{Error, Result};

const PROBES: u32 = 300;

/// Picks evenly among the outcomes, and multiplies up how many there were.
struct Counting(Stream, f64);

impl Chance for Counting {
    fn below(&mut self, _: Source, bound: u64) -> u64 {
        self.1 *= bound as f64;
        self.0.below(bound)
    }

    fn weighted(&mut self, source: Source, totals: &[u64]) -> usize {
        let possible = || {
            (0..totals.len()).filter(|&index| totals[index] > index.checked_sub(1).map_or(0, |before| totals[before]))
        };
        possible().nth(self.below(source, possible().count() as u64) as usize).unwrap_or(0)
    }

    fn cares_for_order(&self) -> bool {
        false
    }

    fn seed(&self) -> Option<u64> {
        None
    }
}

/// Knuth's estimate: the mean over random games of the product of the branches on the way.
pub fn terminals<G: Game>(game: &G) -> Result<f64> {
    let (mut chance, mut options, mut total) = (Counting(Stream::new(0, 0), 1.0), Vec::new(), 0.0);
    for _ in 0..PROBES {
        chance.1 = 1.0;
        let mut state = game.start(&mut chance)?;
        while game.to_act(&state).is_some() && chance.1 < 1e30 {
            game.options(&state, &mut options)?;
            game.apply(&mut state, options[chance.below(Source::Policy, options.len() as u64) as usize], &mut chance)?;
        }
        total += chance.1;
    }
    Ok(total / f64::from(PROBES))
}

/// An information set holds its regrets and sums, and its name in the strategy, which is long where it has to tell the past.
pub fn bytes_per_set<G: Game>() -> f64 {
    if G::RECALLS { 600.0 } else { 1500.0 }
}

pub fn check<G: Game>(terminals: f64, sets: f64, game: &G, megabytes: f64) -> Result<()> {
    // A growing list takes up to twice its size.
    let needed = (terminals * 24.0 * game.players() as f64 + sets * bytes_per_set::<G>()) / 1e6;
    if needed <= megabytes {
        return Ok(());
    }
    let cause = format!(
        "walking this game needs {needed:.2e} MB or more for {terminals:.1e} terminals, past the `memory` of {megabytes} MB"
    );
    Err(Error::new(
        cause,
        "raise that, shrink the game, or sample it with `algorithm = \"mccfr\"`; poker can have an `abstraction`, and `best_play` solves a game with one player",
    ))
}

pub fn estimate<G: Game>(game: &G, megabytes: f64) -> Result<()> {
    check(terminals(game)?, 0.0, game, megabytes)
}
