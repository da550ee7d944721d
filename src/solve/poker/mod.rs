//! Poker too large to solve whole: shrink it, solve that, map the answer back, and refine it during play.

mod blueprint;
mod buckets;
mod coarse;
mod resolve;
mod subgame;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use blueprint::Blueprint;
pub use coarse::Coarse;
pub use resolve::{ResolveSpec, Resolver};

use super::abstraction::Abstraction;
use super::cfr::Strategy;
use crate::game::poker::{Hand, Poker, are_sizes};
use crate::source::{Error, Many, Result};

/// A smaller form of a poker game.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbstractionSpec {
    /// How many buckets the hands of each round are merged into, up to 1,000: one number, or one for each round. By default none are merged.
    buckets: Option<Many<usize>>,
    /// The only raises besides all in, as shares of the pot.
    bets: Option<Vec<f64>>,
    /// Players know only their present bucket and situation, not how it came about. It needs `buckets` and `mccfr`, and makes many seats feasible.
    #[serde(default)]
    pub forget: bool,
}

fn check_sizes(bets: &Option<Vec<f64>>) -> Result<()> {
    if are_sizes(bets) { Ok(()) } else { Err(Error::new("a bet's size is not above 0", "0.5 is half the pot")) }
}

impl AbstractionSpec {
    pub fn check(&self) -> Result<()> {
        let is_fit = |counts: &Many<usize>| {
            !counts.is_empty() && counts.iter().all(|count| (1..=buckets::MAX_BUCKETS).contains(count))
        };
        if !self.buckets.as_ref().map_or(!self.forget, is_fit) {
            return Err(Error::new(
                "`buckets` is missing or out of range",
                format!("the limit is 1 to {}", buckets::MAX_BUCKETS),
            ));
        }
        check_sizes(&self.bets)
    }

    pub fn build(&self, poker: &Poker) -> Abstraction {
        let centres = self.buckets.as_ref().map(|counts| {
            (0..poker.board_cards.len())
                .map(|round| buckets::centres(poker, round, counts[round.min(counts.len() - 1)]))
                .collect()
        });
        Abstraction { bets: self.bets.clone(), centres, forgets: self.forget }
    }
}

/// A strategy at the real table.
pub enum Pilot {
    Blueprint(Box<Blueprint>),
    Resolver(Box<Resolver>),
}

impl Pilot {
    pub fn new(poker: &Poker, strategy: Arc<Strategy>, resolve: Option<&ResolveSpec>) -> Result<Pilot> {
        let blueprint = Blueprint::new(poker, strategy);
        let Some(spec) = resolve else { return Ok(Pilot::Blueprint(blueprint.into())) };
        check_sizes(&spec.bets)?;
        Ok(Pilot::Resolver(Resolver::new(blueprint, spec)?.into()))
    }

    /// The probability of each legal action.
    pub fn odds(&self, hand: &Hand) -> Result<Vec<f64>> {
        match self {
            Pilot::Blueprint(blueprint) => Ok(blueprint.odds(hand)),
            Pilot::Resolver(resolver) => resolver.odds(hand),
        }
    }
}
