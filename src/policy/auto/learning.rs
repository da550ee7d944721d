//! Rounds of playing and studying. They are fixed by counts, so threads change nothing.

use indexmap::IndexSet;
use rayon::prelude::*;

use super::judge::{Learnt, Reader};
use super::learner::{Episode, Learner};
use super::lesson::{Experience, Lesson};
use super::network::Network;
use super::pilot::Pilot;
use super::search::Breadth;
use crate::game::battle::{Battle, Features, Tampering};
use crate::game::{MAX_PLAYERS, Stream, hash};
use crate::source::{Errors, Result, work};

const FIRST_GAMES: u64 = 16;
/// The share of a course that is taken again for a game with other numbers.
const REVISION: f32 = 0.2;
/// By `Level`: how far a target looks past the next position.
const TRACES: [f32; 2] = [0.6, 0.8];

/// What is to be learnt.
#[derive(Clone, Copy)]
pub struct Syllabus<'a> {
    pub battles: &'a [Battle],
    /// How a game differs from its spec, by its index and a seed.
    pub vary: Option<&'a (dyn Fn(usize, u64) -> Tampering + Sync)>,
    /// What was learnt of the same games with other numbers. It goes on from there, for the end of a course.
    pub earlier: Option<&'a Learnt>,
}

impl Syllabus<'_> {
    pub fn of(battles: &[Battle]) -> Syllabus<'_> {
        Syllabus { battles, vary: None, earlier: None }
    }
}

/// How much learning to do.
#[derive(Clone, Copy)]
pub struct Course {
    /// Positions to score, over all its games.
    pub positions: u64,
    pub pace: Pace,
    /// By `Level`.
    pub breadths: [Breadth; 2],
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub rounds: u64,
    pub rate: f32,
    pub decay: f32,
    /// The chance of a random choice in a fight, at the end of the course.
    pub curiosity: f32,
}

impl Pace {
    /// For one fight, whose result says much about each turn.
    pub const BRISK: Pace = Pace { rounds: 50, rate: 0.005, decay: 0.01, curiosity: 0.04 };
    /// For a long game, whose result is mostly luck.
    pub const CAREFUL: Pace = Pace { rounds: 250, rate: 0.002, decay: 0.06, curiosity: 0.01 };
}

impl Learnt {
    /// It plays by the rule of thumb alone.
    pub fn nothing() -> Learnt {
        Learnt::blank(Vec::new(), &mut Stream::default())
    }

    fn blank(names: Vec<u64>, random: &mut Stream) -> Learnt {
        Learnt { networks: [(); 2].map(|()| Network::new(names.len(), random)), names, spread: 1.0 }
    }

    /// Says whether the games have margins whose size has to be measured.
    fn measure_spread(&mut self, round: &[Experience], is_first: bool) -> bool {
        let margins: Vec<f32> = round.iter().filter_map(|game| game.raw_margin).collect();
        let spread = (margins.iter().map(|margin| margin * margin).sum::<f32>() / margins.len() as f32).sqrt();
        self.spread = if is_first && spread > 0.0 { spread } else { self.spread.max(spread) };
        !margins.is_empty()
    }

    /// It plays the games in turn, all seats alike.
    pub fn from_playing(Syllabus { battles, vary, earlier }: Syllabus, course: &Course) -> Result<Learnt> {
        let names: IndexSet<u64> = battles.iter().flat_map(|battle| Features::of(battle).names).collect();
        let mut random = Stream::new(course.seed, 0);
        let mut learnt = earlier.cloned().unwrap_or_else(|| Learnt::blank(Vec::from_iter(names), &mut random));
        let readers = Errors::all(battles.iter().map(|battle| Reader::new(battle, &learnt.names)))?;
        let mut learners = [0, 1].map(|level| Learner::new(learnt.networks[level].clone(), TRACES[level]));
        let (mut played, mut positions, mut games, mut unstudied) = (0, 0, FIRST_GAMES, <[Vec<Episode>; 2]>::default());
        if earlier.is_some() {
            positions = (course.positions as f32 * (1.0 - REVISION)) as u64;
        }
        while positions < course.positions || unstudied.iter().any(|episodes| !episodes.is_empty()) {
            work::report("positions that `auto` has learnt from", positions.min(course.positions), course.positions)?;
            let left = 1.0 - (positions as f32 / course.positions as f32).min(1.0);
            let play = |pilots: &mut [Pilot; MAX_PLAYERS], number: u64| {
                work::check_wanted()?;
                let seed = hash(course.seed, number);
                let at = (seed % battles.len() as u64) as usize;
                Lesson::new(&battles[at], &readers[at], &learnt, course, left, seed).play(
                    course.positions / FIRST_GAMES,
                    vary.map(|vary| vary(at, seed)),
                    pilots,
                )
            };
            let study = || {
                for (learner, fresh) in learners.iter_mut().zip(&mut unstudied) {
                    learner.study(
                        std::mem::take(fresh),
                        course.pace.rate * (0.05 + left),
                        course.pace.decay,
                        &mut random,
                    );
                }
            };
            // The last round is studied while this one is played.
            let numbers = (played..played + games).into_par_iter();
            let (round, ()) = rayon::join(|| Vec::from_par_iter(numbers.map_init(Default::default, play)), study);
            let round = round.into_iter().collect::<Result<Vec<_>>>()?;
            learnt.networks = learners.each_ref().map(|learner| learner.network().clone());
            let spent = round.iter().map(|game| game.positions).sum::<u64>().max(games).max(1);
            // The very first games are too poor to show how large margins get.
            let is_unscaled = left > 0.8 && learnt.measure_spread(&round, played == 0) && played == 0;
            for game in round.into_iter().filter(|_| !is_unscaled) {
                unstudied.iter_mut().zip(game.episodes).for_each(|(all, more)| all.extend(more));
            }
            (played, positions) = (played + games, positions + spent);
            let share = (course.positions / course.pace.rounds).min(course.positions.saturating_sub(positions));
            games = (share * games).div_ceil(spent).min(4 * games);
        }
        Ok(learnt)
    }
}
