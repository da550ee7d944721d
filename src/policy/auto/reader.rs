//! One game's positions, as the networks' features and by a rule of thumb.

use std::collections::HashMap;

use super::deck_model::Matchup;
use super::judge::{Baseline, Level, Outlook, RUN_MARGIN, Yardstick};
use super::learnt::Learnt;
use super::money::Money;
use super::network::Head;
use super::plans::Core;
use crate::game::battle::{Battle, Choice, Features, HORIZONS, Interlude, Observation, Part, Reward, Stock, View};
use crate::game::{Game, Outcome, Seeded, hash, hash_text};
use crate::source::Result;

/// In shares of a hero's HP: what a potion or the like is worth keeping for later fights.
pub const KEEPSAKE: f32 = 0.08;
/// What a point of maximum HP is worth in a run, besides the HP that comes with it.
const LASTING_HP: f32 = 0.5;
/// In shares of full HP: wounds that healing in a fight may well make up for.
const SLIGHT_WOUNDS: f32 = 0.15;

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
    money: Money,
    goal: Goal,
    pub full_hp: f32,
    /// By kind of card, `Battle::sets_up`.
    setups: Vec<bool>,
    /// The kinds of card that a run's pools can add to the deck, once for each pool.
    pub rewards: Vec<u16>,
    /// By lineup, a hash of its place and its enemies' ids.
    fights: Vec<u64>,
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
        let is_for_the_deck = |reward| match reward {
            Reward::Card { kind, zone } if zone == battle.home_zone() => Some(kind),
            _ => None,
        };
        let fight = |lineup: u32| battle.enemies_of(lineup).map(hash_text).fold(lineup.into(), hash);
        Ok(Reader {
            fights: (0..battle.lineups()).map(fight).collect(),
            setups: battle.cards.iter().map(|card| battle.sets_up(&card.id)).collect(),
            rewards: battle.rewards().filter_map(is_for_the_deck).collect(),
            rows: features.names.iter().map(|name| known.get(name).copied().unwrap_or(u32::MAX)).collect(),
            fancy: kinds
                .iter()
                .zip(&learnt.plans.are_plain)
                .filter_map(|(kind, is_plain)| kind.filter(|_| !is_plain))
                .collect(),
            kinds,
            money: Money::of(battle, &features.stock),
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
        seen: &'a mut Observation,
    ) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        self.features.observe(view, player, seen);
        let rows = &self.rows[..];
        seen.drain().map(move |(feature, value)| (rows[feature] as usize, value))
    }

    /// A run's features, each with what it is about.
    pub fn between_fights(&self, view: View, player: usize, seen: &mut Observation) -> Vec<(Part, (u32, f32))> {
        self.features.observe(view, player, seen);
        self.features.observe_map(view, seen);
        let (parts, rows) = (&self.features.run.parts[..], &self.rows[..]);
        let mut all = Vec::from_iter(seen.drain().map(|(at, value)| (parts[at], (rows[at], value))));
        all.retain(|(_, (_, value))| *value != 0.0);
        all
    }

    pub fn strength_rows(&self) -> [u32; HORIZONS] {
        std::array::from_fn(|nth| self.rows[self.features.run.strengths + nth])
    }

    /// The fight that a run is about to begin.
    pub fn matchup(&self, view: View, lineup: u32, is_in_earnest: bool, seen: &mut Observation) -> Matchup {
        let (all, run, (hp, max_hp)) = (self.between_fights(view, 0, seen), &self.features.run, view.health(0));
        let of = |wanted: Part| all.iter().filter(move |(part, _)| *part == wanted).map(|(_, feature)| *feature);
        let wounds = (max_hp - hp) as f32 / self.full_hp;
        let setting: [_; Matchup::SETTING] = [
            (self.features.facing(lineup), 1.0),
            (run.in_earnest, f32::from(is_in_earnest)),
            (run.wounds, wounds),
            (run.wounds + 1, 3.0 * wounds.min(SLIGHT_WOUNDS)),
        ];
        let setting = setting.into_iter().map(|(feature, value)| (self.rows[feature], value));
        Matchup {
            lineup,
            floor: view.state.now.run.floor,
            head: self.head_at(self.features.head(lineup)),
            features: setting.chain([Part::Supplies, Part::Gear, Part::Deck].into_iter().flat_map(of)).collect(),
            supplies: of(Part::Supplies).count(),
            hp: hp as f32 / self.full_hp,
        }
    }

    /// What the latest fight is known by, in any game that has it.
    #[inline]
    pub fn fight(&self, view: View) -> u64 {
        self.fights.get(view.lineup()).copied().unwrap_or_default()
    }

    pub fn sets_up(&self, kind: u16) -> bool {
        self.setups.get(usize::from(kind)) == Some(&true)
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

    /// The one of some choices that needs no thought, if there is one.
    pub fn obvious(&self, view: View, choices: &[Choice]) -> Result<Option<Choice>> {
        self.money.obvious(view, self.stock(), choices)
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

    pub fn observable(&self) -> impl Iterator<Item = usize> {
        self.features.observable().map(|feature| self.rows[feature] as usize)
    }

    fn head_at(&self, feature: Option<usize>) -> Head {
        feature.map(|feature| self.rows[feature]).filter(|row| *row != u32::MAX)
    }

    #[inline]
    pub fn head(&self, view: View, level: Level) -> Head {
        let run = &view.state.now.run;
        self.head_at(match level {
            Level::Fight => self.features.head(run.lineup),
            Level::Run => Some(self.features.stage_head(run.floor)),
        })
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
    pub fn baseline(&self, view: View, player: usize, level: Level, yardstick: &Yardstick) -> Baseline {
        let (own, foes) = (self.means(view, player, level), yardstick.foes_left(view, player, self.fight(view)));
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
    pub fn result(&self, view: View, player: usize, level: Level, yardstick: &Yardstick) -> Result<Option<Outlook>> {
        let outcome = match (view.state.is_over(), level) {
            (true, _) => view.outcome(player),
            (false, Level::Fight) if view.interlude() == Some(Interlude::Won) => Some(Outcome::Won),
            (false, _) => return Ok(None),
        };
        let (own, foes) = (self.means(view, player, level), yardstick.foes_left(view, player, self.fight(view)));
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
