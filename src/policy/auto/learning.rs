//! Rounds of playing and studying. They are fixed by counts, so threads change nothing.

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::deck_model::{DeckModel, Fitter};
use super::judge::{Learnt, Reader, Yardstick};
use super::learner::{Learner, Method};
use super::lesson::{Experience, Lesson, Pilots};
use super::network::Network;
use super::search::Breadth;
use crate::game::battle::{Battle, Features, Tampering};
use crate::game::{Stream, hash};
use crate::source::{Errors, Result, work};

const FIRST_GAMES: u64 = 16;
/// The share of a course that is taken again for a game with other numbers.
const REVISION: f32 = 0.2;
const RUNS_IN_A_CLEAR_RATE: f32 = 500.0;
/// In positions.
const MAX_ROUND: u64 = 200_000;
/// By `Level`.
const METHODS: [Method; 2] = [
    Method { trace: 0.6, remembered_rounds: 20, replays: 10, batch: 64 },
    Method { trace: 0.8, remembered_rounds: 5, replays: 3, batch: 128 },
];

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
        let networks = [(); 2].map(|()| Network::new(names.len(), random));
        Learnt {
            networks,
            deck_model: DeckModel::new(names.len(), random),
            names,
            yardstick: Yardstick { spread: 1.0, clear_rate: 0.0 },
        }
    }

    /// Says whether the games have margins whose size has to be measured.
    fn measure_spread(&mut self, round: &[Experience], is_first: bool) -> bool {
        let margins: Vec<f32> = round.iter().filter_map(|game| game.raw_margin).collect();
        let spread = (margins.iter().map(|margin| margin * margin).sum::<f32>() / margins.len() as f32).sqrt();
        self.yardstick.spread = if is_first && spread > 0.0 { spread } else { self.yardstick.spread.max(spread) };
        !margins.is_empty()
    }

    /// It plays the games in turn, all seats alike.
    pub fn from_playing(syllabus: Syllabus, course: &Course, notebook: &mut dyn Notebook) -> Result<Learnt> {
        let mut student = notebook.read().unwrap_or_else(|| Student::new(syllabus, course));
        let readers = Errors::all(syllabus.battles.iter().map(|battle| Reader::new(battle, &student.learnt.names)))?;
        while student.positions < course.positions || !student.unstudied.is_empty() {
            work::report(
                "positions that `auto` has learnt from",
                student.positions.min(course.positions),
                course.positions,
            )?;
            student.take_round(syllabus, &readers, course)?;
            notebook.write(&student);
        }
        Ok(student.learnt)
    }
}

/// Where a learning that is stopped can go on from.
pub trait Notebook {
    fn read(&self) -> Option<Student> {
        None
    }

    /// It is offered the student after every round, and need not keep each.
    fn write(&mut self, _: &Student) {}
}

impl Notebook for () {}

/// All that the rest of a course depends on.
#[derive(Deserialize, Serialize)]
pub struct Student {
    learnt: Learnt,
    /// By `Level`.
    learners: [Learner; 2],
    fitter: Fitter,
    random: Stream,
    played: u64,
    positions: u64,
    /// In the next round.
    games: u64,
    unstudied: Vec<Experience>,
}

impl Student {
    fn new(Syllabus { battles, earlier, .. }: Syllabus, course: &Course) -> Student {
        let names: IndexSet<u64> = battles.iter().flat_map(|battle| Features::of(battle).names).collect();
        let mut random = Stream::new(course.seed, 0);
        let learnt = earlier.cloned().unwrap_or_else(|| Learnt::blank(Vec::from_iter(names), &mut random));
        Student {
            learners: [0, 1].map(|level| Learner::new(learnt.networks[level].clone(), METHODS[level])),
            fitter: Fitter::new(learnt.deck_model.clone()),
            learnt,
            random,
            played: 0,
            positions: earlier.map_or(0, |_| (course.positions as f32 * (1.0 - REVISION)) as u64),
            games: FIRST_GAMES,
            unstudied: Vec::new(),
        }
    }

    /// The last round is studied while this one is played.
    fn take_round(
        &mut self,
        Syllabus { battles, vary, .. }: Syllabus,
        readers: &[Reader],
        course: &Course,
    ) -> Result<()> {
        let Student { learnt, learners, fitter, random, played, positions, games, unstudied } = self;
        let left = 1.0 - (*positions as f32 / course.positions as f32).min(1.0);
        let play = |pilots: &mut Pilots, number: u64| {
            work::check_wanted()?;
            let seed = hash(course.seed, number);
            let at = (seed % battles.len() as u64) as usize;
            let lesson = Lesson::new(&battles[at], &readers[at], learnt, course, left, seed);
            lesson.play(course.positions / FIRST_GAMES, vary.map(|vary| vary(at, seed)), pilots)
        };
        let study = || {
            let (rate, decay) = (course.pace.rate * (0.05 + left), course.pace.decay);
            for (level, learner) in learners.iter_mut().enumerate() {
                let fresh = unstudied.iter_mut().flat_map(|game| std::mem::take(&mut game.episodes[level]));
                learner.study(fresh.collect(), rate, decay, random);
            }
            fitter.study(unstudied.drain(..).flat_map(|game| game.bouts).collect(), rate / 2.0, decay, random);
        };
        let numbers = (*played..*played + *games).into_par_iter();
        let (round, ()) = rayon::join(|| Vec::from_par_iter(numbers.map_init(Default::default, play)), study);
        let round = round.into_iter().collect::<Result<Vec<_>>>()?;
        (learnt.networks, learnt.deck_model) =
            (learners.each_ref().map(|learner| learner.network().clone()), fitter.model());
        let spent = round.iter().map(|game| game.positions).sum::<u64>().max(*games).max(1);
        // The very first games are too poor to show how large margins get.
        let is_unscaled = left > 0.8 && learnt.measure_spread(&round, *played == 0) && *played == 0;
        let clear_rate = &mut learnt.yardstick.clear_rate;
        round.iter().for_each(|game| *clear_rate += (game.cleared - *clear_rate) / RUNS_IN_A_CLEAR_RATE);
        unstudied.extend(round.into_iter().filter(|_| !is_unscaled));
        (*played, *positions) = (*played + *games, *positions + spent);
        let share =
            (course.positions / course.pace.rounds).min(MAX_ROUND).min(course.positions.saturating_sub(*positions));
        *games = (share * *games).div_ceil(spent).min(4 * *games);
        Ok(())
    }
}
