//! Makes a plan for the turn, and follows it for as long as nothing unforeseen happens.

use super::beam::Step;
use super::instinct::Glance;
use super::judge::{Judge, Level};
use super::search::{Breadth, Search, Workspace, usual_choice};
use crate::game::Stream;
use crate::game::battle::{Choice, Question, View};
use crate::source::Result;

/// After so many decisions in one turn that bring the foes no lower, the turn is taken for a loop, and ended.
const PATIENCE: u32 = 120;
/// After so many rounds that bring the enemies no lower, each further one makes their HP count for so much more.
const IDLE_ROUNDS: i64 = 8;
const HASTE: f32 = 0.1;

#[derive(Default)]
pub struct Pilot {
    pub space: Workspace,
    pub glance: Glance,
    plan: Vec<Step>,
    pub choices: Vec<Choice>,
    turn: (i64, usize, i64),
    lowest_foes: f32,
    idle_decisions: u32,
    /// The fight at hand, the lowest that its enemies have been, and the round when they got there.
    progress: Option<(usize, f32, i64)>,
}

impl Pilot {
    pub fn forget(&mut self) {
        self.plan.clear();
        (self.turn, self.progress) = ((-1, 0, 0), None);
    }

    /// For a new game, whose positions are counted.
    pub fn start_counting(&mut self) {
        self.forget();
        self.space.positions = 0;
    }

    /// A player who can block for ever may see no good in attacking, and would time out.
    fn haste(&mut self, view: View, player: usize) -> f32 {
        if view.battle.is_versus() || view.battle.has_objective() || Level::of(view) == Level::Run {
            self.progress = None;
            return 0.0;
        }
        let (now, foes) = (&view.state.now, view.foes_left(player));
        let stalled =
            self.progress.filter(|&(fight, lowest, since)| fight == now.fight && lowest <= foes && since <= now.turn);
        let (.., since) = *self.progress.insert(stalled.unwrap_or((now.fight, foes, now.turn)));
        HASTE * (now.turn - since - IDLE_ROUNDS).max(0) as f32
    }

    pub fn is_looping(&mut self, view: View, player: usize) -> bool {
        let foes = view.foes_left(player);
        if self.turn != view.turn_id() || foes < self.lowest_foes || Level::of(view) == Level::Run {
            (self.turn, self.lowest_foes, self.idle_decisions) = (view.turn_id(), foes, 0);
        }
        self.idle_decisions += 1;
        self.idle_decisions > PATIENCE
    }

    /// It leaves the distinct choices in `choices`.
    pub fn choose(&mut self, view: View, judge: Judge, breadth: Breadth, random: &mut Stream) -> Result<Choice> {
        if let Question::Move(_) = view.question() {
            self.choices.clear();
            return Search::new(view, judge, &mut self.space).pick_a_move(view, breadth, random);
        }
        let player = view.battle.player_of(view.state.now.deciding);
        view.distinct_choices(&mut self.choices)?;
        if self.choices.len() < 2 || self.is_looping(view, player) {
            let only = self.choices.pop().filter(|_| self.choices.is_empty() && view.state.tampering.is_some());
            self.choices.clear();
            // The usual choice may be a banned one.
            return only.map_or_else(|| usual_choice(view), Ok);
        }
        let (key, breadth) = (view.loose_key(player), Breadth { haste: self.haste(view, player), ..breadth });
        // A forced choice was a step of the plan too.
        let foreseen = self.plan.iter().rposition(|step| step.key == key);
        match foreseen {
            Some(step) => self.plan.truncate(step + 1),
            None => Search::new(view, judge, &mut self.space).plan(view.state, breadth, random, &mut self.plan)?,
        }
        match self.plan.pop().and_then(|step| self.choices.get(step.choice?)) {
            Some(choice) => Ok(*choice),
            None => usual_choice(view),
        }
    }
}
