//! One game that is played to learn from.

use super::judge::{Judge, Learnt, Level, Reader};
use super::learner::{Episode, Example};
use super::learning::Course;
use super::network::Network;
use super::pilot::Pilot;
use crate::game::battle::{Battle, Choice, Interlude, Play, Tampering, View};
use crate::game::{Game, MAX_PLAYERS, Seeded, Stream};
use crate::source::Result;

/// In margin, so that a quicker win is a better one.
const COST_OF_A_TURN: f32 = 0.002;
/// The share of the course over which players who only spend give way to those who judge.
const SPENDING_ENDS: f32 = 0.3;

/// What some games gave.
#[derive(Default)]
pub struct Experience {
    /// By `Level`.
    pub episodes: [Vec<Episode>; 2],
    pub positions: u64,
    pub raw_margin: Option<f32>,
}

/// How a player explores for a whole game. One random choice cannot find a plan that takes many, such as an economy.
enum Style {
    Plain,
    /// It judges the level on which the game is won with likes and dislikes of its own.
    Partial(Network),
    /// It takes what costs most, since a designer's prices say what they think good.
    Spendthrift,
}

pub struct Lesson<'a> {
    battle: &'a Battle,
    reader: &'a Reader,
    learnt: &'a Learnt,
    course: &'a Course,
    /// The share of the course that is still to come.
    left: f32,
    random: Stream,
    styles: Vec<Style>,
    /// By level and player, the examples of the episode at hand.
    open: [[Vec<Example>; MAX_PLAYERS]; 2],
    gained: Experience,
}

pub fn spend_most(view: View, choices: &mut Vec<Choice>, random: &mut Stream) -> Result<Choice> {
    view.distinct_choices(choices)?;
    let mut best = ((i64::MIN, 0), Choice::Pass);
    for &choice in choices.iter() {
        let rank = (view.outlay(choice)? - random.below(2) as i64, random.next());
        best = if rank > best.0 { (rank, choice) } else { best };
    }
    Ok(best.1)
}

impl<'a> Lesson<'a> {
    pub fn new(
        battle: &'a Battle,
        reader: &'a Reader,
        learnt: &'a Learnt,
        course: &'a Course,
        left: f32,
        seed: u64,
    ) -> Self {
        let mut random = Stream::new(seed, 7);
        let spending = if battle.is_versus() { 0.5 * (1.0 - (1.0 - left) / SPENDING_ENDS) } else { 0.0 };
        let style = |_| match (random.unit() as f32) < spending {
            true => Style::Spendthrift,
            false if !battle.is_versus() && !battle.is_run() => Style::Plain,
            false => {
                Style::Partial(learnt.networks[Level::top(battle) as usize].with_tastes(0.1 + 0.5 * left, &mut random))
            }
        };
        let (styles, (open, gained)) = ((0..battle.players()).map(style).collect(), Default::default());
        Lesson { battle, reader, learnt, course, left, random, styles, open, gained }
    }

    fn note(&mut self, view: View, player: usize, level: Level, pilot: &mut Pilot) {
        let features = self.reader.features(view, player, &mut pilot.space.seen).filter(|(_, value)| *value != 0.0);
        let features = features.map(|(feature, value)| (feature as u32, value)).collect();
        let baseline = self.reader.baseline(view, player, level);
        self.open[level as usize][player].push(Example { features, baseline, has_strayed: false });
    }

    fn close(&mut self, view: View, level: Level) -> Result<()> {
        let charge = if level == Level::Fight && !self.battle.is_versus() { COST_OF_A_TURN } else { 0.0 };
        for (player, examples) in
            self.open[level as usize].iter_mut().enumerate().filter(|(_, examples)| !examples.is_empty())
        {
            let result = self.reader.result(view, player, level, self.learnt.spread)?;
            self.gained.episodes[level as usize].push(Episode { examples: std::mem::take(examples), result, charge });
        }
        Ok(())
    }

    /// It stops after `most` positions, so that no one game uses up the course.
    pub fn play(
        mut self,
        most: u64,
        tampering: Option<Tampering>,
        pilots: &mut [Pilot; MAX_PLAYERS],
    ) -> Result<Experience> {
        let (battle, mut luck) = (self.battle, Seeded::new(self.random.next()));
        // A run takes its changes one at a time, on its way.
        let (tampering, mut gifts) = match tampering {
            Some(tampering) if battle.is_run() => (None, tampering.changes),
            tampering => (tampering, Vec::new()),
        };
        let mut state = battle.start_pausing(&mut luck, tampering, &mut ())?;
        for pilot in pilots.iter_mut() {
            pilot.forget();
            pilot.space.positions = 0;
        }
        let positions = |pilots: &[Pilot]| pilots.iter().map(|pilot| pilot.space.positions).sum::<u64>();
        // The turn at hand, and whose it is.
        let mut turn = None;
        while !state.is_over() && self.gained.positions + positions(pilots) < most {
            let (view, player) = (View { battle, state: &state }, battle.player_of(state.now.deciding));
            let is_new_turn = state.now.offered != 0 && turn.is_none_or(|(id, _)| id != view.turn_id());
            if is_new_turn && let Some((_, mover)) = turn.replace((view.turn_id(), player)) {
                self.note(view, mover, Level::Fight, &mut pilots[0]);
            }
            let choice = match view.interlude() {
                Some(Interlude::Won) => {
                    turn = None;
                    self.close(view, Level::Fight).map(|()| Choice::Pass)?
                }
                Some(_) => {
                    self.note(view, 0, Level::Run, &mut pilots[0]);
                    Choice::Pass
                }
                None => self.choose(view, player, &mut pilots[player])?,
            };
            let gift = gifts.pop_if(|_| view.interlude() == Some(Interlude::Floor) && self.random.below(2) == 0);
            match gift {
                Some(gift) => Play::new(battle, &mut state, &mut luck, &mut ()).tamper(&[gift], None)?,
                None => Play::new(battle, &mut state, &mut luck, &mut ()).apply(choice)?,
            }
            self.gained.positions += 1;
        }
        let view = View { battle, state: &state };
        if state.is_over() {
            // The last position shows most plainly what scores.
            for player in (0..battle.players()).filter(|_| battle.has_scores()) {
                self.note(view, player, Level::Fight, &mut pilots[0]);
            }
            self.gained.raw_margin = self.reader.raw_margin(view, 0)?;
        }
        [Level::Fight, Level::Run].into_iter().try_for_each(|level| self.close(view, level))?;
        self.gained.positions += positions(pilots);
        Ok(self.gained)
    }

    fn choose(&mut self, view: View, player: usize, pilot: &mut Pilot) -> Result<Choice> {
        let (level, random) = (Level::of(view), &mut self.random);
        let judge = match (&self.styles[player], self.learnt.judge(self.reader, level)) {
            (Style::Spendthrift, _) => return spend_most(view, &mut pilot.choices, random),
            (Style::Partial(network), judge) if level == Level::top(self.battle) => Judge { network, ..judge },
            (_, judge) => judge,
        };
        let best = pilot.choose(view, judge, self.course.breadths[level as usize], random)?;
        let curiosity = if level == Level::Run { 0.1 } else { self.course.pace.curiosity };
        if pilot.choices.is_empty() || random.unit() as f32 >= curiosity * (1.0 + 3.0 * self.left * self.left) {
            return Ok(best);
        }
        let choice = pilot.choices[random.below(pilot.choices.len() as u64) as usize];
        if let Some(example) = self.open[level as usize][player].last_mut() {
            example.has_strayed |= choice != best;
        }
        Ok(choice)
    }
}
