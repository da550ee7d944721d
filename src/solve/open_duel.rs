//! Best play in a card or dice game for two that hides nothing, such as Pig.
//! Play can come back to a position in a later round, so values are worked out for one round left, then two, and so on.

use std::ops::Range;

use super::exact::{DEFAULT_BUDGET, SEARCH_INSTEAD, STEPS_PER_STATE, past_budget};
use crate::game::battle::{Battle, Forgetting, State, View};
use crate::game::{Branches, Game, KeyMap, Outcome};
use crate::source::{Error, Result, work};

/// A loss, a draw and a win for the first player. They are the first positions.
const ENDINGS: [f64; 3] = [0.0, 0.5, 1.0];
const DRAW: usize = 1;
/// Once a further round moves no value by more, the rest would not either.
const SETTLED: f64 = 1e-13;
/// Positions that have been met and not yet looked into. Each takes some kilobytes.
const MAX_WAITING: usize = 100_000;

/// One way that an option can go.
struct Step {
    chance: f64,
    to: u32,
    /// How many rounds begin on the way.
    rounds: u16,
    is_last_of_its_option: bool,
}

#[derive(Clone, Default)]
struct Position {
    is_first_players: bool,
    steps: Range<usize>,
}

struct Graph<'a> {
    battle: &'a Battle,
    forgetting: Forgetting,
    indices: KeyMap<u32>,
    positions: Vec<Position>,
    steps: Vec<Step>,
    waiting: Vec<(u32, Box<State>)>,
    budget: usize,
}

/// The first player's chance of a win, with a tie or a timeout as half of one; and how many positions there are.
pub fn solve(battle: &Battle, budget: Option<usize>) -> Result<(f64, usize)> {
    let mut graph = Graph {
        battle,
        forgetting: Forgetting::of(battle),
        indices: KeyMap::default(),
        positions: vec![Position::default(); ENDINGS.len() + 1],
        steps: Vec::new(),
        waiting: Vec::new(),
        budget: budget.unwrap_or(DEFAULT_BUDGET),
    };
    graph.explore()?;
    Ok((graph.value_of_the_start(&graph.order()?)?, graph.indices.len()))
}

impl Graph<'_> {
    /// The position before the game has begun.
    const START: usize = ENDINGS.len();

    fn index_of(&mut self, state: &mut State) -> Result<u32> {
        if state.is_over() {
            return Ok(match (View { battle: self.battle, state }).outcome(0) {
                Some(Outcome::Lost) => 0,
                Some(Outcome::Won) => 2,
                _ => DRAW as u32,
            });
        }
        self.forgetting.wipe(self.battle, state);
        let key = self.battle.key(state, self.battle.to_act(state).unwrap_or(0));
        if let Some(known) = self.indices.get(&key) {
            return Ok(*known);
        }
        if let Some(zone) = self.battle.zone_with_a_secret(state) {
            let cause = format!("best play is not defined where players hide things from each other, as in `{zone}`");
            return Err(Error::new(cause, "use the policy kind `auto`"));
        }
        let index = self.positions.len() as u32;
        self.indices.insert(key, index);
        self.positions.push(Position::default());
        self.waiting.push((index, state.clone().into()));
        Ok(index)
    }

    /// Adds a step for each way that `play` can go, from a position in this round.
    fn add_option(
        &mut self,
        round: i64,
        next: &mut State,
        play: impl Fn(&mut State, &mut Branches) -> Result<()>,
    ) -> Result<()> {
        let mut branches = Branches::default();
        branches.is_rough = true;
        branches.begin();
        loop {
            play(next, &mut branches)?;
            let (chance, rounds) =
                (branches.rough_probability(), (next.now.turn - round).clamp(0, u16::MAX.into()) as u16);
            let (to, is_last_of_its_option) = (self.index_of(next)?, !branches.advance());
            self.steps.push(Step { chance, to, rounds, is_last_of_its_option });
            if self.indices.len() > self.budget || self.steps.len() / STEPS_PER_STATE > self.budget {
                return Err(past_budget(self.budget));
            }
            if self.waiting.len() > MAX_WAITING {
                return Err(Error::new("this game branches too widely to be solved exactly", SEARCH_INSTEAD));
            }
            if is_last_of_its_option {
                return Ok(());
            }
        }
    }

    fn explore(&mut self) -> Result<()> {
        let (battle, mut options, next) = (self.battle, Vec::new(), &mut State::default());
        self.add_option(0, next, |next, branches| battle.start(branches).map(|start| *next = start))?;
        self.positions[Self::START] = Position { is_first_players: true, steps: 0..self.steps.len() };
        while let Some((index, state)) = self.waiting.pop() {
            work::report("states solved", self.indices.len() as u64, self.budget as u64)?;
            let first = self.steps.len();
            battle.options(&state, &mut options)?;
            for &option in &options {
                self.add_option(state.now.turn, next, |next, branches| {
                    next.clone_from(&state);
                    battle.apply(next, option, branches)
                })?;
            }
            let is_first_players = battle.to_act(&state) == Some(0);
            self.positions[index as usize] = Position { is_first_players, steps: first..self.steps.len() };
        }
        Ok(())
    }

    /// Each position after all that it leads to within its round.
    fn order(&self) -> Result<Vec<usize>> {
        let (mut order, mut path) = (Vec::new(), Vec::new());
        let (mut is_met, mut is_placed) = (vec![false; self.positions.len()], vec![false; self.positions.len()]);
        for root in 0..self.positions.len() {
            if !std::mem::replace(&mut is_met[root], true) {
                path.push((root, self.positions[root].steps.clone()));
            }
            while let Some((position, steps)) = path.last_mut() {
                let Some(step) = steps.map(|step| &self.steps[step]).find(|step| step.rounds == 0) else {
                    is_placed[*position] = true;
                    order.extend(path.pop().map(|(position, _)| position).filter(|position| *position >= Self::START));
                    continue;
                };
                let to = step.to as usize;
                if !std::mem::replace(&mut is_met[to], true) {
                    path.push((to, self.positions[to].steps.clone()));
                } else if !is_placed[to] {
                    let cause = "play can go round in a circle within a turn, which cannot be solved exactly";
                    return Err(Error::new(cause, SEARCH_INSTEAD));
                }
            }
        }
        Ok(order)
    }

    fn value_of_the_start(&self, order: &[usize]) -> Result<f64> {
        let (limit, mut values) = (self.battle.settings.turn_limit as usize, vec![ENDINGS[DRAW]; self.positions.len()]);
        values[..ENDINGS.len()].copy_from_slice(&ENDINGS);
        // By the rounds that may yet begin, going round.
        let depth = 1 + self.steps.iter().map(|step| usize::from(step.rounds)).max().unwrap_or(0).max(1);
        let (mut layers, mut settled_for) = (vec![values; depth], 0);
        for left in 0..=limit {
            work::report("rounds solved", left as u64, limit as u64)?;
            let (mut change, now) = (0.0_f64, left % depth);
            for &index in order {
                let Position { is_first_players, steps } = &self.positions[index];
                let (mut best, mut mean) = (f64::NAN, 0.0);
                for step in &self.steps[steps.clone()] {
                    let layer = left.checked_sub(step.rounds.into()).map(|left| &layers[left % depth]);
                    mean += step.chance * layer.map_or(ENDINGS[DRAW], |values| values[step.to as usize]);
                    if step.is_last_of_its_option {
                        best = if *is_first_players { best.max(mean) } else { best.min(mean) };
                        mean = 0.0;
                    }
                }
                change = change.max((best - layers[(left + depth - 1) % depth][index]).abs());
                layers[now][index] = best;
            }
            settled_for = if change < SETTLED { settled_for + 1 } else { 0 };
            if left == limit || settled_for >= depth {
                return Ok(layers[now][Self::START]);
            }
        }
        Ok(ENDINGS[DRAW])
    }
}
