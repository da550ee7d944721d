//! What a position is worth: a rule of thumb, and what has been learnt on top of it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::learnt::Learnt;
use super::math::{logistic, soft_positive};
use super::network::{Head, Network, OUTPUTS};
use super::plans::Core;
use crate::game::battle::{Battle, Choice, Features, Interlude, Observation, Stock, View};
use crate::game::{Game, Outcome, Seeded};
use crate::source::Result;

/// In shares of a hero's HP: what a potion or the like is worth keeping for later fights.
pub const KEEPSAKE: f32 = 0.08;
/// What a point of maximum HP is worth in a run, besides the HP that comes with it.
const LASTING_HP: f32 = 0.5;

/// A run's margin is so many times a fight's, so that what one card adds to it stands out from a network's noise.
const RUN_MARGIN: f32 = 4.0;
/// What a run that is lost on its last floor counts for, and the clear rate from which it counts for nothing.
const NEAR_MISS: f32 = 0.7;
const FAIR_CLEAR_RATE: f32 = 0.4;

/// What is decided about: the fight at hand, or a run between its fights.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Level {
    Fight,
    Run,
}

impl Level {
    /// That on which a game is won.
    pub fn top(battle: &Battle) -> Level {
        if battle.is_run() { Level::Run } else { Level::Fight }
    }

    pub fn of(view: View) -> Level {
        if view.state.now.run.is_between_fights { Level::Run } else { Level::Fight }
    }
}

/// The chance of a win, and by how much: the HP left less the foes', a lead in score, or the spec's objective.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Outlook {
    pub win: f32,
    pub margin: f32,
}

impl Outlook {
    pub fn worth(self, [win, margin]: [f32; 2]) -> f32 {
        win * self.win + margin * self.margin
    }

    pub fn towards(self, other: Outlook, share: f32) -> Outlook {
        Outlook {
            win: self.win + share * (other.win - self.win),
            margin: self.margin + share * (other.margin - self.margin),
        }
    }
}

/// What learning has shown of a game's results, by which one of them is weighed.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Yardstick {
    /// The usual size of a lead or of the objective.
    pub spread: f32,
    /// The share of runs that are cleared.
    pub clear_rate: f32,
}

impl Yardstick {
    /// Says whether the games have margins whose size has to be measured.
    pub fn measure_spread(&mut self, margins: impl Iterator<Item = f32>, is_first: bool) -> bool {
        let margins = Vec::from_iter(margins);
        let spread = (margins.iter().map(|margin| margin * margin).sum::<f32>() / margins.len() as f32).sqrt();
        self.spread = if is_first && spread > 0.0 { spread } else { self.spread.max(spread) };
        !margins.is_empty()
    }

    /// What a run is worth that ends here. While few are cleared, to get far counts as part of a win, or there would be nothing to learn from.
    pub fn defeat(self, view: View, foes_left: f32) -> Outlook {
        let (progress, consolation) = (1.0 - view.floors_left(), (1.0 - self.clear_rate / FAIR_CLEAR_RATE).max(0.0));
        Outlook {
            win: NEAR_MISS * consolation * progress * progress * progress,
            margin: -0.3 * foes_left - 0.5 * RUN_MARGIN * view.floors_left(),
        }
    }
}

/// All that it takes to score a position on one level.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub reader: &'a Reader,
    pub network: &'a Network,
    pub yardstick: Yardstick,
}

impl Judge<'_> {
    #[inline]
    pub fn outlook(self, view: View, player: usize, level: Level, seen: &mut Observation) -> Result<Outlook> {
        Ok(self.reader.result(view, player, level, self.yardstick)?.unwrap_or_else(|| {
            let outputs =
                self.network.evaluate(self.reader.features(view, player, level, seen), self.reader.head(view, level));
            self.reader.baseline(view, player, level).with(outputs)
        }))
    }
}

/// The rule of thumb for a position, to which a network's outputs are added.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Baseline {
    odds: f32,
    margin: f32,
    /// If there is one, the margin stays under it. So no position looks better than winning now, and nothing is gained by stalling.
    ceiling: Option<f32>,
}

impl Baseline {
    #[inline]
    pub fn with(self, [odds, margin]: [f32; OUTPUTS]) -> Outlook {
        let margin = self.margin + margin;
        let margin = self.ceiling.map_or(margin, |ceiling| ceiling - soft_positive(ceiling - margin).0);
        Outlook { win: logistic(self.odds + odds), margin }
    }

    /// How the error against a target grows with each output.
    pub fn slopes(self, outputs: [f32; OUTPUTS], target: Outlook, weight: f32) -> [f32; OUTPUTS] {
        let (outlook, margin) = (self.with(outputs), self.margin + outputs[1]);
        let slope = self.ceiling.map_or(1.0, |ceiling| soft_positive(ceiling - margin).1.max(0.2));
        [outlook.win - target.win, weight * slope * (outlook.margin - target.margin)]
    }
}

/// What a game's margin is.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Survive,
    Outlast,
    Outscore,
    Objective,
}

/// Reads the positions of one game.
pub struct Reader {
    features: Features,
    /// By the game's feature, the networks'.
    rows: Vec<u32>,
    /// By ware of the plans, its kind in this game.
    kinds: Vec<Option<u16>>,
    /// The kinds of those that are not plain.
    fancy: Vec<u16>,
    goal: Goal,
    pub full_hp: f32,
}

impl Reader {
    pub fn new(battle: &Battle, learnt: &Learnt) -> Result<Reader> {
        let (features, known): (_, HashMap<u64, u32>) =
            (Features::of(battle), learnt.vocabulary.names.iter().copied().zip(0..).collect());
        let goal = match (battle.has_objective(), battle.has_scores(), battle.is_versus()) {
            (true, ..) => Goal::Objective,
            (_, true, _) => Goal::Outscore,
            (.., true) => Goal::Outlast,
            _ => Goal::Survive,
        };
        let state = &battle.start_pausing(&mut Seeded::new(1), None, &mut ())?;
        let kinds = Vec::from_iter(learnt.plans.wares.iter().map(|id| battle.card_index(id)));
        Ok(Reader {
            rows: features.names.iter().map(|name| known.get(name).copied().unwrap_or(u32::MAX)).collect(),
            fancy: kinds
                .iter()
                .zip(&learnt.plans.are_plain)
                .filter_map(|(kind, is_plain)| kind.filter(|_| !is_plain))
                .collect(),
            kinds,
            full_hp: View { battle, state }.health(0).1.max(1) as f32,
            features,
            goal,
        })
    }

    #[inline]
    pub fn features<'a>(
        &'a self,
        view: View,
        player: usize,
        level: Level,
        seen: &'a mut Observation,
    ) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        self.features.observe(view, player, seen);
        if level == Level::Run {
            self.features.observe_map(view, seen);
        }
        seen.drain().map(|(feature, value)| (self.rows[feature] as usize, value))
    }

    /// It adds to the next call of `features`.
    pub fn observe_aims(&self, view: View, is_deciding: bool, wanted: &[u16], is_narrow: bool, seen: &mut Observation) {
        self.features.observe_aims(view, is_deciding, wanted, is_narrow, seen);
    }

    pub fn choice_features<'a>(
        &'a self,
        view: View,
        choice: Choice,
        owned: &[u16],
        dearness: f32,
        seen: &'a mut Observation,
    ) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        self.features.observe_choice(view, choice, owned, dearness, seen);
        seen.drain().map(|(feature, value)| (self.rows[feature] as usize, value))
    }

    pub fn stock(&self) -> &Stock {
        &self.features.stock
    }

    /// The kinds of the wares that have rules of their own.
    pub fn fancy_kinds(&self) -> &[u16] {
        &self.fancy
    }

    /// There is none for a ware that this game lacks.
    pub fn kind_of(&self, ware: u16) -> Option<u16> {
        self.kinds[usize::from(ware)]
    }

    /// Each of a core's cards that this game has, by its kind.
    pub fn kinds_of(&self, core: &Core) -> impl Iterator<Item = (u16, u16)> {
        core.cards.iter().filter_map(|&(ware, copy)| Some((self.kind_of(ware)?, copy)))
    }

    /// Whether a player who keeps to a core may take a kind of card.
    pub fn allows(&self, core: &Core, kind: u16) -> bool {
        !core.is_narrow || !self.fancy.contains(&kind) || self.kinds_of(core).any(|(own, _)| own == kind)
    }

    /// The features as an example keeps them.
    pub fn kept_features(&self, view: View, player: usize, level: Level, seen: &mut Observation) -> Box<[(u32, f32)]> {
        let present = self.features(view, player, level, seen).filter(|(_, value)| *value != 0.0);
        present.map(|(feature, value)| (feature as u32, value)).collect()
    }

    pub fn observable(&self) -> impl Iterator<Item = usize> {
        self.features.observable().map(|feature| self.rows[feature] as usize)
    }

    pub fn head_of(&self, lineup: u32) -> Head {
        self.features.head(lineup).map(|feature| self.rows[feature]).filter(|row| *row != u32::MAX)
    }

    #[inline]
    pub fn head(&self, view: View, level: Level) -> Head {
        if level == Level::Fight { self.head_of(view.state.now.run.lineup) } else { None }
    }

    /// Whether a run's worth is how far it gets, so that a lost fight can be reckoned without playing it.
    pub fn is_for_survival(&self) -> bool {
        self.goal == Goal::Survive
    }

    /// A run's fights are played for HP, whatever the run is played for.
    fn goal(&self, view: View, level: Level) -> Goal {
        if level == Level::Fight && view.battle.is_run() { Goal::Survive } else { self.goal }
    }

    /// What a player has to lose, in shares of their full HP.
    #[inline]
    fn means(&self, view: View, player: usize, level: Level) -> f32 {
        let (hp, max_hp) = view.health(player);
        if level == Level::Fight && view.battle.is_run() && view.floors_left() > 0.0 {
            let lasting = LASTING_HP * (max_hp as f32 - self.full_hp);
            return (hp as f32 + lasting) / self.full_hp + KEEPSAKE * view.keepsakes() as f32;
        }
        hp as f32 / self.full_hp
    }

    #[inline]
    pub fn baseline(&self, view: View, player: usize, level: Level) -> Baseline {
        let (own, foes) = (self.means(view, player, level), view.foes_left(player));
        match (self.goal(view, level), level) {
            (Goal::Survive, Level::Fight) => {
                Baseline { odds: 2.0 * (own - foes) + 1.0, margin: own - 0.6 * foes, ceiling: Some(own) }
            }
            (Goal::Survive, Level::Run) => Baseline { odds: own, margin: 0.5 * own, ceiling: None },
            (Goal::Outlast, _) => Baseline { odds: 2.0 * (own - foes), margin: own - foes, ceiling: None },
            (Goal::Outscore | Goal::Objective, _) => Baseline { odds: own - foes, margin: 0.0, ceiling: None },
        }
    }

    /// The margin of a game that is over, if it is one whose size has to be measured.
    pub fn raw_margin(&self, view: View, player: usize) -> Result<Option<f32>> {
        Ok(match self.goal {
            Goal::Objective => Some(view.battle.payoff(view.state, player) as f32),
            Goal::Outscore => view.lead(player)?.map(|lead| lead as f32),
            Goal::Survive | Goal::Outlast => None,
        })
    }

    /// There is none while the fight or the run goes on.
    #[inline]
    pub fn result(&self, view: View, player: usize, level: Level, yardstick: Yardstick) -> Result<Option<Outlook>> {
        let outcome = match (view.state.is_over(), level) {
            (true, _) => view.outcome(player),
            (false, Level::Fight) if view.interlude() == Some(Interlude::Won) => Some(Outcome::Won),
            (false, _) => return Ok(None),
        };
        let (own, foes) = (self.means(view, player, level), view.foes_left(player));
        let margin = match (self.goal(view, level), outcome) {
            (Goal::Survive, Some(Outcome::Won)) if level == Level::Run => RUN_MARGIN * own,
            (Goal::Survive, Some(Outcome::Won)) => own,
            (Goal::Survive, _) if level == Level::Run => return Ok(Some(yardstick.defeat(view, foes))),
            (Goal::Survive, _) => -foes,
            (Goal::Outlast, _) => own - foes,
            (Goal::Outscore | Goal::Objective, _) => self.raw_margin(view, player)?.unwrap_or(0.0) / yardstick.spread,
        };
        let win = match outcome {
            Some(Outcome::Won) => 1.0,
            Some(Outcome::Tied) => 0.5,
            Some(Outcome::Timeout) if view.battle.is_versus() => 0.4,
            _ => 0.0,
        };
        Ok(Some(Outlook { win, margin }))
    }

    /// How much the chance of a win counts, and how much the margin.
    pub fn weights(&self, view: View, level: Level) -> [f32; 2] {
        match self.goal(view, level) {
            Goal::Survive if level == Level::Run => [1.0, 0.7 / RUN_MARGIN],
            Goal::Survive => [1.0, 0.7],
            Goal::Outlast | Goal::Outscore => [1.0, 0.2],
            Goal::Objective => [0.0, 1.0],
        }
    }
}
