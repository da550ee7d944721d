//! Best play in exact fractions, by dynamic programming over what the player sees.
//! It takes one player against chance, or two who see everything and have opposite interests.

use super::forecast::states_at_least;
use crate::game::{Action, Branches, Game, KeyMap};
use crate::source::{Error, Fraction, Result, work};

pub(super) const DEFAULT_BUDGET: usize = 10_000_000;
/// With no budget given, the size of the whole is forecast after this many steps.
const STEPS_BEFORE_FORECAST: usize = 1 << 20;
/// The forecast is a lower bound, which falls far short where some states are much likelier than others.
const MAX_FORECAST: f64 = DEFAULT_BUDGET as f64 / 4.0;
const STEPS_PER_REPORT: usize = 1 << 12;
/// Decisions in a row. The stack has room for these.
const MAX_DEPTH: usize = 10_000;
/// Steps for each state of the budget, which stops a roll with a vast range.
pub(super) const STEPS_PER_STATE: usize = 30;
pub(super) const SEARCH_INSTEAD: &str = "search it instead, with a policy of the kind `mcts`";

/// What the first player wants most of, and the second least.
pub struct Aim<G: Game> {
    pub worth: fn(&G, &G::State) -> Fraction,
    /// Once an option reaches this, the others need no look.
    pub ceiling: Option<Fraction>,
}

/// By key, a state's value and the index of its best option. There is none while it is being worked out.
pub type Table = KeyMap<Option<(Fraction, u32)>>;

pub struct Solver<'a, G: Game> {
    pub game: &'a G,
    pub aim: Aim<G>,
    pub table: Table,
    /// There is none where the user gave none.
    budget: Option<usize>,
    steps: usize,
    depth: usize,
    /// Memory that is lent to each level of the recursion. A state can be too large to move about.
    spare_steps: Vec<(Box<G::State>, Branches)>,
    spare_options: Vec<Vec<Action>>,
}

/// A weighted mean that costs nothing while its terms are all the same, as they mostly are.
#[derive(Default)]
pub(super) struct Expectation {
    first: Option<Fraction>,
    departure: Fraction,
}

impl Expectation {
    pub fn add(&mut self, value: Fraction, probability: impl FnOnce() -> Fraction) {
        match &self.first {
            Some(first) if *first != value => self.departure = &self.departure + &(&(&value - first) * &probability()),
            Some(_) => {}
            None => self.first = Some(value),
        }
    }

    pub fn finish(self) -> Fraction {
        let first = self.first.unwrap_or_default();
        if self.departure.is_zero() { first } else { &first + &self.departure }
    }
}

pub(super) fn past_budget(budget: usize) -> Error {
    Error::new(
        format!("solving this exactly is past the `node_budget` of {budget} states"),
        format!("raise it, or {SEARCH_INSTEAD}"),
    )
}

pub fn best_option<G: Game>(game: &G, table: &Table, state: &G::State, options: &mut Vec<Action>) -> Result<Action> {
    game.options(state, options)?;
    let known = table.get(&game.key(state, game.to_act(state).unwrap_or(0))).and_then(Option::as_ref);
    let missed = || Error::failure("best play has come to a position that it did not solve", SEARCH_INSTEAD);
    known.and_then(|(_, best)| options.get(*best as usize).copied()).ok_or_else(missed)
}

impl<'a, G: Game> Solver<'a, G> {
    pub fn new(game: &'a G, aim: Aim<G>, budget: Option<usize>) -> Self {
        Solver {
            game,
            aim,
            table: Table::default(),
            budget,
            steps: 0,
            depth: 0,
            spare_steps: Vec::new(),
            spare_options: Vec::new(),
        }
    }

    /// Counts a step. `others` are states that the caller holds.
    pub(super) fn spend(&mut self, others: usize) -> Result<()> {
        self.steps += 1;
        let (states, budget) = (self.table.len() + others, self.budget.unwrap_or(DEFAULT_BUDGET));
        if self.steps.is_multiple_of(STEPS_PER_REPORT) {
            work::report("states solved", states as u64, budget as u64)?;
            if self.steps == STEPS_BEFORE_FORECAST && self.budget.is_none() {
                self.forecast()?;
            }
        }
        if states <= budget && self.steps / STEPS_PER_STATE <= budget {
            return Ok(());
        }
        Err(past_budget(budget))
    }

    /// Refuses at once a game that would only use up the budget.
    #[cold]
    fn forecast(&self) -> Result<()> {
        let states = states_at_least(self.game, self.aim.ceiling.is_none())?;
        if states <= MAX_FORECAST {
            return Ok(());
        }
        Err(Error::new(
            format!(
                "solving this exactly would take at least {states:.1e} states, and likely more than the `node_budget` of {DEFAULT_BUDGET}"
            ),
            format!("{SEARCH_INSTEAD}; or write a `node_budget`, which is spent without a forecast"),
        ))
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            Ok(())
        } else {
            Err(Error::new(format!("a game can last past the limit of {MAX_DEPTH} decisions"), SEARCH_INSTEAD))
        }
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub(super) fn looping(&self, state: &G::State) -> Error {
        let position = self.game.describe(state, self.game.to_act(state).unwrap_or(0));
        Error::new(
            format!("play can go round in a circle, which cannot be solved exactly, from: {position}"),
            SEARCH_INSTEAD,
        )
    }

    /// The value of the whole game.
    pub fn solve(&mut self) -> Result<Fraction> {
        let (mut branches, mut mean) = (Branches::default(), Expectation::default());
        branches.begin();
        loop {
            self.spend(0)?;
            let state = self.game.start(&mut branches)?;
            mean.add(self.value(&state)?, || branches.probability());
            if !branches.advance() {
                return Ok(mean.finish());
            }
        }
    }

    pub fn value(&mut self, state: &G::State) -> Result<Fraction> {
        let (game, player) = (self.game, self.game.to_act(state));
        let Some(player) = player else {
            let worth = (self.aim.worth)(game, state);
            if G::IS_OPEN {
                self.table.insert(game.key(state, 0), Some((worth.clone(), 0)));
            }
            return Ok(worth);
        };
        let key = game.key(state, player);
        match self.table.get(&key) {
            Some(Some((value, _))) => return Ok(value.clone()),
            Some(None) => return Err(self.looping(state)),
            None => self.table.insert(key, None),
        };
        self.descend()?;
        let (mut options, mut best) = (self.spare_options.pop().unwrap_or_default(), (Fraction::ZERO, 0));
        game.options(state, &mut options)?;
        for (index, &action) in (0..).zip(&options) {
            let value = self.value_of(state, action)?;
            if index == 0 || if player == 0 { value > best.0 } else { value < best.0 } {
                best = (value, index);
            }
            if self.aim.ceiling.as_ref() == Some(&best.0) {
                break;
            }
        }
        self.ascend();
        self.spare_options.push(options);
        self.table.insert(key, Some(best.clone()));
        Ok(best.0)
    }

    /// The value of an action, with best play after it.
    pub fn value_of(&mut self, state: &G::State, action: Action) -> Result<Fraction> {
        let (mut next, mut branches) =
            self.spare_steps.pop().unwrap_or_else(|| (Box::new(state.clone()), Branches::default()));
        let mut mean = Expectation::default();
        branches.begin();
        loop {
            self.spend(0)?;
            (*next).clone_from(state);
            self.game.apply(&mut next, action, &mut branches)?;
            mean.add(self.value(&next)?, || branches.probability());
            if !branches.advance() {
                self.spare_steps.push((next, branches));
                return Ok(mean.finish());
            }
        }
    }
}
