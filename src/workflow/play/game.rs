//! A game is its setup and its steps. Its position follows from them, so undoing and resuming are both a replay.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rules::{Rules, Setup};
use crate::audit::Opening;
use crate::game::Seeded;
use crate::game::battle::{Battle, Choice, Journal, Play, State, View};
use crate::source::{Error, Node, Result};

#[derive(Clone, Deserialize, Serialize)]
pub enum Step {
    /// Its name finds it again under other rules.
    Move {
        action: u32,
        name: String,
        is_by_a_person: bool,
    },
    /// A card, by its id, comes to the hand of the seat that has to decide.
    Give(String),
    Set {
        unit: usize,
        what: String,
        value: i64,
    },
    /// The next version of the rules takes over.
    Rules,
}

impl Step {
    pub fn of(view: View, choice: Choice, is_by_a_person: bool) -> Step {
        Step::Move { action: choice.into(), name: view.choice_name(choice, false), is_by_a_person }
    }

    fn is_a_persons(&self) -> bool {
        !matches!(self, Step::Move { is_by_a_person: false, .. } | Step::Rules)
    }

    /// The legal choice that it stands for.
    pub fn choice(&self, view: View) -> Result<Option<Choice>> {
        let (Step::Move { action, name, .. }, false) = (self, view.state.is_over()) else { return Ok(None) };
        let mut legal = Vec::new();
        view.choices(|choice| legal.push(choice))?;
        legal.sort_by_key(|choice| *choice != Choice::from(*action));
        Ok(legal.into_iter().find(|choice| view.choice_name(*choice, false) == *name))
    }
}

/// All that is kept of a game, besides the files of its rules.
#[derive(Clone, Deserialize, Serialize)]
pub struct Record {
    pub setup: Setup,
    pub steps: Vec<Step>,
    /// What sets it apart from a fair game, such as `undo`.
    pub marks: BTreeSet<String>,
}

/// Rules, compiled for a game's setup.
pub struct Version {
    pub rules: Rc<Rules>,
    pub battle: Arc<Battle>,
    /// With one, its battle is an audit's, and no other rules can take over.
    pub opening: Option<Arc<Opening>>,
}

pub struct Game {
    pub record: Record,
    /// The first is that of the start. `Step::Rules` moves on to the next.
    pub versions: Vec<Rc<Version>>,
    at: usize,
    state: State,
    luck: Seeded,
    pub journal: Journal,
}

/// A text has been written out in keys, and a name is no rule.
fn differ_only_in_numbers(old: &Node, new: &Node) -> bool {
    let is_label = |key: &str, value: &Node| ["text", "name"].contains(&key) && value.text().is_some();
    match (old.list(), new.list()) {
        _ if old == new || old.number().is_some() && new.number().is_some() => true,
        (Some(old), Some(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| differ_only_in_numbers(old, new))
        }
        _ => {
            let mut pairs = old.entries().zip(new.children());
            old.table().is_some()
                && new.table().is_some()
                && old.keys().eq(new.keys())
                && pairs.all(|((key, old), new)| is_label(key, old) || differ_only_in_numbers(old, new))
        }
    }
}

impl Version {
    pub fn of(rules: &Rc<Rules>, setup: &Setup) -> Result<Rc<Version>> {
        Ok(Version { battle: rules.battle(setup)?.into(), rules: rules.clone(), opening: None }.into())
    }

    pub fn from(rules: &Rc<Rules>, opening: &Arc<Opening>) -> Rc<Version> {
        Version { battle: opening.battle.clone(), rules: rules.clone(), opening: Some(opening.clone()) }.into()
    }

    fn start(&self, seed: u64, journal: &mut Journal) -> Result<(State, Seeded)> {
        let Some(Opening { state, luck, .. }) = self.opening.as_deref() else {
            let mut luck = Seeded::new(seed);
            return Ok((self.battle.start_watched(&mut luck, journal)?, luck));
        };
        let (mut state, mut luck) = (state.clone(), *luck);
        state.now.run.pauses = false;
        if (View { battle: &self.battle, state: &state }).interlude().is_some() {
            Play::new(&self.battle, &mut state, &mut luck, journal).apply(Choice::Pass)?;
        }
        Ok((state, luck))
    }
}

impl Game {
    /// `versions` has at least one.
    pub fn replay(versions: Vec<Rc<Version>>, record: &Record, steps: &[Step]) -> Result<Game> {
        let mut journal = Journal::default();
        let (state, luck) = versions[0].start(record.setup.seed, &mut journal)?;
        let record = Record { steps: Vec::new(), ..record.clone() };
        let mut game = Game { record, versions, at: 0, state, luck, journal };
        steps.iter().try_for_each(|step| game.take(step.clone())).map(|()| game)
    }

    pub fn new(rules: &Rc<Rules>, setup: Setup) -> Result<Game> {
        Game::under_one(Version::of(rules, &setup)?, setup)
    }

    pub fn under_one(version: Rc<Version>, setup: Setup) -> Result<Game> {
        Game::replay(vec![version], &Record { setup, steps: Vec::new(), marks: BTreeSet::new() }, &[])
    }

    /// As it was after so many steps.
    pub fn earlier(&self, steps: usize) -> Result<Game> {
        Game::replay(self.versions.clone(), &self.record, &self.record.steps[..steps])
    }

    pub fn version(&self) -> &Rc<Version> {
        &self.versions[self.at]
    }

    pub fn view(&self) -> View<'_> {
        View { battle: &self.version().battle, state: &self.state }
    }

    pub fn mark(&mut self, mark: &str) {
        self.record.marks.insert(mark.into());
    }

    /// After an error it is as it was.
    pub fn try_to_take(&mut self, step: Step) -> Result<()> {
        self.take(step).or_else(|error| {
            self.earlier(self.record.steps.len()).and_then(|game| {
                *self = game;
                Err(error)
            })
        })
    }

    fn take(&mut self, step: Step) -> Result<()> {
        let choice = step.choice(self.view())?;
        self.at = (self.at + usize::from(matches!(step, Step::Rules))).min(self.versions.len() - 1);
        let mut play = Play::new(&self.versions[self.at].battle, &mut self.state, &mut self.luck, &mut self.journal);
        match (&step, choice) {
            (_, Some(choice)) => play.apply(choice)?,
            (Step::Move { name, .. }, None) => {
                return Err(Error::new(format!("`{name}` is not legal here"), "pick another move"));
            }
            (Step::Give(id), _) => play.put_in_hand(id)?,
            (Step::Set { unit, what, value }, _) => play.set_by_hand(*unit, what, *value)?,
            (Step::Rules, _) => play.take_up_new_rules(),
        }
        self.record.steps.push(step);
        Ok(())
    }

    /// The same game under other rules. With other numbers alone it keeps its very position. Otherwise its moves are made again.
    pub fn under(&self, rules: &Rc<Rules>) -> Result<Game> {
        if self.version().opening.is_some() {
            return Err(Error::new("a finding's game is played by its audit's rules", "start a new game"));
        }
        let (old, new) = (self.version(), Version::of(rules, &self.record.setup)?);
        let is_alike =
            differ_only_in_numbers(&old.rules.spec, &rules.spec) && old.battle.has_the_layout_of(&new.battle);
        let mut steps = self.record.steps.clone();
        let mut game = match (self.can_undo(), is_alike) {
            (false, _) => return Game::replay(vec![new], &self.record, &[]),
            (_, true) => {
                steps.push(Step::Rules);
                Game::replay([&self.versions[..=self.at], &[new]].concat(), &self.record, &steps)?
            }
            (_, false) => {
                steps.retain(|step| !matches!(step, Step::Rules));
                Game::replay(vec![new], &self.record, &steps)?
            }
        };
        game.mark("rules");
        Ok(game)
    }

    /// To before the last thing that a person did. The rules stay the latest.
    pub fn undone(&self) -> Result<Game> {
        let steps = &self.record.steps;
        let last = steps
            .iter()
            .rposition(Step::is_a_persons)
            .ok_or_else(|| Error::new("there is nothing to undo", "make a move"))?;
        let mut game = self.earlier(last)?;
        steps[last..].iter().filter(|step| matches!(step, Step::Rules)).try_for_each(|step| game.take(step.clone()))?;
        game.mark("undo");
        Ok(game)
    }

    pub fn can_undo(&self) -> bool {
        self.record.steps.iter().any(Step::is_a_persons)
    }

    /// Who has to decide, if that is a person.
    pub fn person_to_act(&self) -> Option<usize> {
        self.view().to_act().filter(|player| self.record.setup.policy_of(*player).is_none())
    }

    pub fn people(&self) -> Vec<usize> {
        (0..self.version().battle.players).filter(|player| self.record.setup.policy_of(*player).is_none()).collect()
    }
}
