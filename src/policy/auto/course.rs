//! What is to be learnt, and how much learning that takes.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::learnt::Learnt;
use super::search::Breadth;
use crate::game::battle::{Battle, Stock, Tampering};
use crate::game::hash;

/// Those of the first round. No one game may use more than its share of the whole course.
pub const FIRST_GAMES: u64 = 16;
/// Positions to learn from at the usual effort: in a fight, for each dozen kinds of card; in a large act; and in a large game between players.
const FIGHT_POSITIONS: u64 = 750_000;
const RUN_POSITIONS: u64 = 20_000_000;
const VERSUS_POSITIONS: u64 = 30_000_000;
/// Fights with decks of all sorts take so many times as long. So do runs, and a large market whose wares change from game to game.
const VARIED_FIGHTS: u64 = 2;
const VARIED_RUNS: u64 = 4;
const VARIED_MARKETS: u64 = 4;
/// A small game between players is soon learnt. It takes longer by the square of its kinds of card, between these, and sooner where decks are built.
const KINDS_OF_A_DUEL: RangeInclusive<usize> = 15..=40;
const KINDS_OF_A_MARKET: RangeInclusive<usize> = 12..=24;
/// A brief refit is that of a course no longer than this.
const BRIEF_COURSE: u64 = 4_000_000;
const MAX_DOZENS: usize = 8;
/// A longer run takes longer by the square of its length, up to so many times.
const FLOORS_OF_AN_ACT: usize = 16;
const MAX_LONG_RUN: u64 = 10;

#[derive(Clone, Copy)]
pub struct Syllabus<'a> {
    pub battles: &'a [Battle],
    /// How a game differs from its spec, by its index and a seed.
    pub vary: Option<&'a (dyn Fn(usize, u64) -> Tampering + Sync)>,
    /// What was learnt of an earlier version of the games. It goes on from there, with a short refit.
    pub earlier: Option<&'a Learnt>,
}

/// How one network is trained.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Method {
    pub rate: f32,
    /// How hard weights are drawn to 0. Without much of it, a network learns the luck of its games by heart.
    pub decay: f32,
    /// How often an example is studied, on average.
    pub replays: usize,
    pub batch: usize,
}

/// How a network that scores positions looks back on its games.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Recall {
    /// How far a target looks past the next position.
    pub trace: f32,
    /// The latest so many are studied.
    pub rounds: usize,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Course {
    /// Positions to score, over all its games.
    pub positions: u64,
    pub rounds: u64,
    /// Of a round of practice. A short course needs many steps, and a long one steadier ones.
    pub games_in_a_share: u64,
    /// The chance of a random choice in a fight, at the end of the course.
    pub curiosity: f32,
    /// A refit starts as boldly as a course does with this share to go.
    pub refit_heat: f32,
    /// Whether it checks that learning still helps.
    pub has_exams: bool,
    /// By `Level`.
    pub methods: [Method; 2],
    pub recalls: [Recall; 2],
    pub deck_method: Method,
    /// By `Level`.
    pub breadths: [Breadth; 2],
    /// For the few fights that show a deck model how much better the player does in earnest.
    pub in_earnest: Breadth,
    pub seed: u64,
}

impl Course {
    /// `quarters` are of the usual amount.
    pub fn for_syllabus(
        Syllabus { battles, vary, .. }: Syllabus,
        quarters: u64,
        breadths: [Breadth; 2],
        in_earnest: Breadth,
        seed: u64,
    ) -> Option<Course> {
        let largest = battles.iter().max_by_key(|battle| battle.card_kinds())?;
        let dozens = largest.card_kinds().div_ceil(12).clamp(1, MAX_DOZENS) as u64;
        let [fights, runs, markets] =
            if vary.is_some() { [VARIED_FIGHTS, VARIED_RUNS, VARIED_MARKETS] } else { [1; 3] };
        let by_the_square = |range: RangeInclusive<usize>| {
            let kinds = largest.card_kinds().clamp(*range.start(), *range.end());
            VERSUS_POSITIONS * kinds.pow(2) as u64 / range.end().pow(2) as u64
        };
        let usual = match (largest.is_run(), largest.is_versus()) {
            (true, _) => {
                let length = (largest.floors().pow(2) / FLOORS_OF_AN_ACT.pow(2)).max(1) as u64;
                (runs * length).min(MAX_LONG_RUN) * RUN_POSITIONS * dozens / MAX_DOZENS as u64
            }
            (_, true) if dozens > 2 && largest.market_zones().next().is_some() => markets * VERSUS_POSITIONS,
            (_, true) if Stock::of(largest).is_empty() => by_the_square(KINDS_OF_A_DUEL),
            (_, true) => by_the_square(KINDS_OF_A_MARKET),
            _ => fights * FIGHT_POSITIONS * dozens,
        };
        let positions = usual * quarters / 4;
        // The more games, the less is learnt by heart.
        let restraint = (RUN_POSITIONS as f32 / positions as f32).sqrt().clamp(0.5, 1.0);
        let long = Course {
            positions,
            rounds: 250,
            games_in_a_share: (positions / VERSUS_POSITIONS).isqrt().max(1),
            curiosity: 0.01,
            refit_heat: 0.2,
            has_exams: true,
            methods: [
                Method { rate: 0.001, decay: 2.0 * restraint, replays: 6, batch: 256 },
                Method { rate: 0.0012, decay: 0.1 * restraint, replays: 3, batch: 128 },
            ],
            recalls: [Recall { trace: 0.6, rounds: 20 }; 2],
            deck_method: Method { rate: 0.001, decay: 0.8 * restraint, replays: 16, batch: 128 },
            breadths,
            in_earnest,
            seed,
        };
        Some(match (largest.is_run(), largest.is_versus()) {
            // A run learns more from many fights than from well-searched ones.
            (true, _) => Course {
                breadths: breadths.map(|breadth| breadth.of_width(1)),
                recalls: [Recall { trace: 0.45, rounds: 40 }, Recall { trace: 0.8, rounds: 5 }],
                // Its deck model rests on far more fights than a refit plays, and a bolder one would trade those for its own few.
                refit_heat: 0.04,
                ..long
            },
            (_, true) => Course { methods: [Method { rate: 0.002, decay: 0.3, replays: 10, batch: 128 }; 2], ..long },
            // The result of one fight says much about each turn.
            _ => Course {
                rounds: 50,
                curiosity: 0.04,
                has_exams: false,
                // Otherwise it would learn what a position is worth to a player who gambles on the enemies' rolls.
                breadths: breadths.map(|breadth| Breadth { weighs_replies: true, ..breadth }),
                methods: [Method { rate: 0.005, decay: 0.2, replays: 10, batch: 64 }; 2],
                ..long
            },
        })
    }

    pub fn made_brief(self) -> Course {
        Course { positions: self.positions.min(BRIEF_COURSE), games_in_a_share: 1, ..self }
    }

    /// The seed of a game by its number, and which of the battles it is.
    pub fn game(&self, number: u64, battles: &[Battle]) -> (u64, usize) {
        let seed = hash(self.seed, number);
        (seed, (seed % battles.len() as u64) as usize)
    }
}
