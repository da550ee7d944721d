//! Rounds of playing and studying. They are fixed by counts, so threads change nothing.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assignment::{Assignment, Helpers};
use super::course::{Course, FIRST_GAMES, Syllabus};
use super::exam::Exam;
use super::fitter::Fitter;
use super::judge::Level;
use super::learner::Learner;
use super::learnt::Learnt;
use super::lesson::Experience;
use super::plans::Plans;
use super::practice::{Practice, Round};
use super::reader::Reader;
use super::trainer::{Outdated, Trainer};
use super::vocabulary::Vocabulary;
use super::wares::Wares;
use crate::game::Stream;
use crate::source::{Errors, Result, work};

/// In positions.
const MAX_ROUND: u64 = 200_000;
const RUNS_IN_A_CLEAR_RATE: f32 = 500.0;
/// The share of its first rate at which a network still learns at the end.
const LAST_RATE: f32 = 0.05;
/// A refit takes this share of a course.
const REFIT_LENGTH: f32 = 0.08;
/// A refit is too short and gentle to turn its view of a changed card round, unless that card's weights start at so many times a course's rate.
const OUTDATED_PACE: f32 = 2.4;

/// A round of practice has so many shares, each for any thread.
const PRACTICE_SHARES: u64 = 8;
const PRACTICE_RATE: f32 = 0.004;
const PRACTICE_DECAY: f32 = 0.01;

/// The first exam is at this share of a course, against the player of half as much learning. Each further one is twice as far in.
const FIRST_EXAM: f32 = 0.25;
/// Shares of a course: what an exam may cost, and the choice of a style.
const EXAM_COST: f32 = 0.015;
const STYLE_COST: f32 = 0.08;
/// Learning has stalled if twice as much of it has surely added less than this to a game's worth.
const LEAST_GAIN: f32 = 0.005;
/// "Surely" is by so many standard errors. A course that is cut short by chance loses much, since it gains most as it settles.
const SURE: f32 = 2.5;

/// Where a learning that is stopped can go on from.
pub trait Notebook {
    fn read(&self) -> Option<Student>;

    /// It is offered the student after every round, and need not keep each.
    fn write(&mut self, student: &Student);
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
enum Stage {
    Exploring,
    /// Learning has stalled, and is brought to an early close.
    Settling,
    Refitting,
}

/// The positions over which learning and exploring die down.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Stretch {
    stage: Stage,
    start: u64,
    end: u64,
    /// How boldly it starts, where a whole course has 1.
    heat: f32,
}

/// All that the rest of a course depends on.
#[derive(Deserialize, Serialize)]
pub struct Student {
    learnt: Learnt,
    /// Where a deck is built outside a run, it learns an instinct by practice. Otherwise it learns from games with a search.
    practises: bool,
    /// By `Level`.
    learners: [Learner; 2],
    fitter: Fitter,
    random: Stream,
    played: u64,
    stretch: Stretch,
    positions: u64,
    /// In the next round.
    games: u64,
    unstudied: Vec<Experience>,
    /// The share of the course at which it next looks back, and what it knew when it last did.
    next_check: f32,
    checked: Option<Learnt>,
}

/// It plays the games in turn, all seats alike.
pub fn learn(syllabus: Syllabus, course: &Course, notebook: &mut dyn Notebook, helpers: Helpers) -> Result<Learnt> {
    let mut student = notebook.read().map_or_else(|| Student::new(syllabus, course), Ok)?;
    let readers = Errors::all(syllabus.battles.iter().map(|battle| Reader::new(battle, &student.learnt)))?;
    let exam = Exam { syllabus, readers: &readers, breadths: course.breadths, seed: !course.seed };
    let mut practices = Vec::from_iter((0..PRACTICE_SHARES).map(|_| Practice::default()));
    while student.positions < student.stretch.end || !student.unstudied.is_empty() {
        let Stretch { stage, end, .. } = student.stretch;
        let what = match stage {
            Stage::Exploring => "positions that `auto` has learnt from (exploring)",
            Stage::Settling => "positions that `auto` has learnt from (settling)",
            Stage::Refitting => "positions that `auto` has learnt from (refitting)",
        };
        work::report(what, student.positions.min(end), end)?;
        match student.practises {
            true => student.practise(syllabus, &readers, course, &mut practices)?,
            false => student.take_round(syllabus, &readers, course, helpers)?,
        }
        student.check_progress(&exam, course)?;
        notebook.write(&student);
    }
    let mut learnt = student.learnt;
    if student.practises {
        learnt.networks[Level::Fight as usize] = student.learners[Level::Fight as usize].trainer.network();
        learnt.style = exam.best_style(&learnt, (student.stretch.end as f32 * STYLE_COST) as u64)?;
    }
    Ok(learnt)
}

impl Student {
    fn new(Syllabus { battles, earlier, .. }: Syllabus, course: &Course) -> Result<Student> {
        let (vocabulary, plans) = (Vocabulary::of(battles), Plans::of(battles, &Wares::of(battles)?));
        let mut random = Stream::new(course.seed, 0);
        let learnt = match earlier {
            Some(earlier) => earlier.carried_over(vocabulary, plans),
            None => Learnt::blank(vocabulary, plans, &mut random),
        };
        let features = &learnt.vocabulary.features_of(&learnt.plans.changed_cards(), battles);
        let outdated = Outdated { features, haste: OUTDATED_PACE / course.refit_heat };
        let learner = |level: Level| {
            let trainer = Trainer::new(&learnt.networks[level as usize], &learnt.vocabulary, outdated);
            Learner::new(trainer, course.methods[level as usize], course.recalls[level as usize])
        };
        let stretch = match earlier {
            None => Stretch { stage: Stage::Exploring, start: 0, end: course.positions, heat: 1.0 },
            Some(_) => {
                let end = (course.positions as f32 * REFIT_LENGTH) as u64;
                Stretch { stage: Stage::Refitting, start: 0, end, heat: course.refit_heat }
            }
        };
        Ok(Student {
            practises: !learnt.plans.is_empty() && !battles[0].is_run(),
            learners: [Level::Fight, Level::Run].map(learner),
            fitter: Fitter::new(&learnt.deck_model, &learnt.vocabulary, outdated),
            learnt,
            random,
            played: 0,
            stretch,
            positions: 0,
            games: FIRST_GAMES,
            unstudied: Vec::new(),
            next_check: FIRST_EXAM / 2.0,
            checked: None,
        })
    }

    /// The share of the course that is still to come, by which it sets how fast it learns and how much it explores.
    fn left(&self) -> f32 {
        let Stretch { start, end, heat, .. } = self.stretch;
        heat * (1.0 - ((self.positions - start) as f32 / (end - start) as f32).min(1.0))
    }

    /// How fast it learns, as a share of a course's first rate.
    fn pace(&self) -> f32 {
        self.left() + LAST_RATE * self.stretch.heat
    }

    /// Cuts the course short once more learning no longer helps. Practice is never cut short, since it often gains most after a long stall.
    fn check_progress(&mut self, exam: &Exam, course: &Course) -> Result<()> {
        if !course.has_exams
            || self.practises
            || self.stretch.stage != Stage::Exploring
            || self.next_check >= 1.0
            || 1.0 - self.left() < self.next_check
        {
            return Ok(());
        }
        self.next_check *= 2.0;
        let now = self.learnt.clone();
        if let Some(before) = &self.checked {
            let budget = (course.positions as f32 * EXAM_COST) as u64;
            let gain = exam.lead((&now, &now.style), (before, &before.style), budget)?;
            if gain.mean + SURE * gain.error < LEAST_GAIN {
                let (start, heat) = (self.positions, self.left());
                self.stretch = Stretch { stage: Stage::Settling, start, end: start + start / 2, heat };
            }
        }
        self.checked = Some(now);
        Ok(())
    }

    /// Some games by instinct, and one step from all their gradients.
    fn practise(
        &mut self,
        Syllabus { battles, vary, .. }: Syllabus,
        readers: &[Reader],
        course: &Course,
        practices: &mut [Practice],
    ) -> Result<()> {
        let (left, pace) = (self.left(), self.pace());
        let trainer = &mut self.learners[Level::Fight as usize].trainer;
        let round = Round { learnt: &self.learnt, network: trainer.in_training(), left };
        let play = |(share, practice): (usize, &mut Practice)| {
            let first = self.played + share as u64 * course.games_in_a_share;
            Vec::from_iter((first..first + course.games_in_a_share).map(|number| {
                let (seed, at) = course.game(number, battles);
                practice.play(&battles[at], &readers[at], round, vary.map(|vary| vary(at, seed)), seed)
            }))
        };
        let shares = Vec::from_par_iter(practices.par_iter_mut().enumerate().map(play));
        let games = shares.into_iter().flatten().collect::<Result<Vec<_>>>()?;
        practices.iter_mut().for_each(|practice| trainer.take(&mut practice.gradient));
        trainer.step(PRACTICE_RATE * pace, PRACTICE_DECAY);
        if left > 0.8 {
            self.learnt.yardstick.measure_spread(games.iter().filter_map(|game| game.raw_margin), self.played == 0);
        }
        for (number, game) in (self.played..).zip(&games) {
            let battle = &battles[course.game(number, battles).1];
            game.attempts.iter().for_each(|attempt| self.learnt.plans.note(attempt, battle));
        }
        self.played += games.len() as u64;
        self.positions += games.iter().map(|game| game.positions).sum::<u64>();
        Ok(())
    }

    /// Some games with a search. The last round is studied while this one is played.
    fn take_round(&mut self, syllabus: Syllabus, readers: &[Reader], course: &Course, helpers: Helpers) -> Result<()> {
        let (left, pace) = (self.left(), self.pace());
        let usual_round = (course.positions / course.rounds).min(MAX_ROUND);
        let Student { learnt, learners, fitter, random, played, stretch, positions, games, unstudied, .. } = self;
        let assignment = Assignment {
            learnt: Cow::Borrowed(learnt),
            course: *course,
            left,
            games: *played..*played + *games,
            positions: usual_round,
        };
        let play = || helpers(&assignment)?.map_or_else(|| assignment.play(syllabus, readers), Ok);
        let study = || {
            for (level, learner) in learners.iter_mut().enumerate() {
                let fresh = unstudied.iter_mut().flat_map(|game| std::mem::take(&mut game.episodes[level]));
                learner.study(fresh.collect(), pace, random);
            }
            let runs = Vec::from_iter(unstudied.iter_mut().map(|game| std::mem::take(&mut game.meetings)));
            let bouts = unstudied.drain(..).flat_map(|game| game.bouts).collect();
            fitter.study(&runs, bouts, course.deck_method, pace, random);
        };
        let round = rayon::join(play, study).0?;
        learnt.networks = learners.each_ref().map(|learner| learner.trainer.network());
        learnt.deck_model.clone_from(&fitter.model);
        let spent = round.iter().map(|game| game.positions).sum::<u64>().max(*games).max(1);
        // The very first games are too poor to show how large margins get.
        let margins = round.iter().filter_map(|game| game.raw_margin);
        let is_unscaled = left > 0.8 && learnt.yardstick.measure_spread(margins, *played == 0) && *played == 0;
        for (number, game) in (*played..).zip(&round) {
            game.tolls.iter().for_each(|toll| learnt.yardstick.measure_toll(*toll));
            game.trials.iter().for_each(|trial| learnt.plans.note_trial(trial));
            let Some(attempt) = &game.attempt else { continue };
            learnt.plans.note(attempt, &syllabus.battles[course.game(number, syllabus.battles).1]);
            if attempt.core.cards.is_empty() {
                learnt.yardstick.clear_rate += (game.cleared - learnt.yardstick.clear_rate) / RUNS_IN_A_CLEAR_RATE;
            }
        }
        unstudied.extend(round.into_iter().filter(|_| !is_unscaled));
        (*played, *positions) = (*played + *games, *positions + spent);
        let share = usual_round.min(stretch.end.saturating_sub(*positions));
        *games = (share * *games).div_ceil(spent).min(4 * *games);
        Ok(())
    }
}
