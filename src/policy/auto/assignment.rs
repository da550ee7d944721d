//! Some games of a round of learning. They depend on nothing but this and the rules, so any machine can play them.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::course::{Course, FIRST_GAMES, Syllabus};
use super::learnt::Learnt;
use super::lesson::{Experience, Lesson, Pilots};
use super::reader::Reader;
use crate::game::battle::Battle;
use crate::source::{Errors, Result, work};

/// Other machines. They give each game's experience in order, or none if the games are better played here.
pub type Helpers<'a> = &'a (dyn Fn(&Assignment) -> Result<Option<Vec<Experience>>> + Sync);

#[derive(Deserialize, Serialize)]
pub struct Assignment<'a> {
    pub(super) learnt: Cow<'a, Learnt>,
    pub(super) course: Course,
    /// The share of the course that is still to come.
    pub(super) left: f32,
    pub(super) games: Range<u64>,
    /// About so many will be scored.
    pub positions: u64,
}

impl Assignment<'_> {
    /// In at most so many parts of about one size.
    pub fn split(&self, parts: u64) -> impl Iterator<Item = Assignment<'_>> {
        let Range { start, end } = self.games;
        let size = (end - start).div_ceil(parts).max(1);
        (start..end).step_by(size as usize).map(move |first| Assignment {
            learnt: Cow::Borrowed(&self.learnt),
            games: first..end.min(first + size),
            positions: self.positions / parts,
            ..*self
        })
    }

    /// For a helper, whose games are as their specs have them.
    pub fn play_for_another(&self, battles: &[Battle]) -> Result<Vec<Experience>> {
        let readers = Errors::all(battles.iter().map(|battle| Reader::new(battle, &self.learnt)))?;
        self.play(Syllabus { battles, vary: None, earlier: None }, &readers)
    }

    pub(super) fn play(&self, Syllabus { battles, vary, .. }: Syllabus, readers: &[Reader]) -> Result<Vec<Experience>> {
        let Assignment { learnt, course, left, .. } = self;
        let play = |pilots: &mut Pilots, number: u64| {
            work::check_wanted()?;
            let (seed, at) = course.game(number, battles);
            let lesson = Lesson::new(&battles[at], &readers[at], learnt, course, *left, seed);
            lesson.play(course.positions / FIRST_GAMES, vary.map(|vary| vary(at, seed)), pilots)
        };
        Vec::from_par_iter(self.games.clone().into_par_iter().map_init(Default::default, play)).into_iter().collect()
    }
}
