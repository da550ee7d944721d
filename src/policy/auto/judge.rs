//! What a position is worth: a rule of thumb, and what has been learnt on top of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::deck_model::DeckModel;
use super::math::{logistic, soft_positive};
use super::network::{Network, OUTPUTS, widened};
use super::reader::Reader;
use crate::game::battle::{Battle, Observation, Part, View};
use crate::source::Result;

/// A run's margin is so many times a fight's, so that what one card adds to it stands out from a network's noise.
pub const RUN_MARGIN: f32 = 4.0;
/// What a run that is lost on its last floor counts for, and the clear rate from which it counts for nothing.
const NEAR_MISS: f32 = 0.4;
const FAIR_CLEAR_RATE: f32 = 0.4;
/// In full HP, what it is worth to get from the first floor to the last. With less it gambles more runs away in the first act.
const DISTANCE: f32 = 1.0;
/// How much one won fight moves the toll of its kind.
const TOLL_RATE: f32 = 0.02;

/// Between fights, how loud a deck's strengths and its own cards are as features. The cards need tell only what the deck model misses.
const STRENGTHS: f32 = 2.0;
const CARDS: f32 = 0.3;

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
#[derive(Clone, Deserialize, Serialize)]
pub struct Yardstick {
    /// The usual size of a lead or of the objective.
    pub spread: f32,
    /// The share of runs that are cleared.
    pub clear_rate: f32,
    /// The usual `Toll::share` of each fight.
    tolls: BTreeMap<u64, f32>,
}

/// What it took to win a fight.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Toll {
    /// By `Reader::fight`.
    pub fight: u64,
    /// The HP that its enemies lost, in shares of what they began with.
    pub share: f32,
}

impl Default for Yardstick {
    fn default() -> Yardstick {
        Yardstick { spread: 1.0, clear_rate: 0.0, tolls: BTreeMap::new() }
    }
}

impl Yardstick {
    pub fn measure_toll(&mut self, Toll { fight, share }: Toll) {
        let usual = self.tolls.entry(fight).or_default();
        *usual += if *usual == 0.0 { share } else { TOLL_RATE * (share - *usual) };
    }

    /// The share of the foes that is still to be beaten. That includes enemies who are yet to come or to rise again,
    /// or else to bring down a boss's first form would look like a setback.
    #[inline]
    pub fn foes_left(&self, view: View, player: usize, fight: u64) -> f32 {
        let now = &view.state.now;
        if now.run.is_between_fights || now.outset.enemies_hp == 0 {
            return view.foes_left(player);
        }
        let left = view.enemies_hp() as f32 / now.outset.enemies_hp as f32;
        // A rule may set their HP, which is no loss of it.
        let (taken, usual) = (view.toll_since(now.outset).max(1.0 - left), self.tolls.get(&fight));
        view.of_all_fights(1.0 - taken / (taken + left).max(usual.copied().unwrap_or(0.0)))
    }

    /// Says whether the games have margins whose size has to be measured.
    pub fn measure_spread(&mut self, margins: impl Iterator<Item = f32>, is_first: bool) -> bool {
        let margins = Vec::from_iter(margins);
        let spread = (margins.iter().map(|margin| margin * margin).sum::<f32>() / margins.len() as f32).sqrt();
        self.spread = if is_first && spread > 0.0 { spread } else { self.spread.max(spread) };
        !margins.is_empty()
    }

    /// What a run is worth that ends here. While few are cleared, to get far counts as part of a win, or there would be nothing to learn from.
    pub fn defeat(&self, view: View, foes_left: f32) -> Outlook {
        let (progress, consolation) = (1.0 - view.floors_left(), (1.0 - self.clear_rate / FAIR_CLEAR_RATE).max(0.0));
        Outlook {
            win: NEAR_MISS * consolation * progress * progress * progress,
            margin: -0.3 * foes_left - DISTANCE * RUN_MARGIN * view.floors_left(),
        }
    }
}

/// All that it takes to score a position on one level.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub reader: &'a Reader,
    pub network: &'a Network,
    pub deck_model: &'a DeckModel,
    pub yardstick: &'a Yardstick,
}

impl Judge<'_> {
    #[inline]
    pub fn outlook(self, view: View, player: usize, level: Level, seen: &mut Observation) -> Result<Outlook> {
        let Judge { reader, network, yardstick, .. } = self;
        if let Some(result) = reader.result(view, player, level, yardstick)? {
            return Ok(result);
        }
        let head = reader.head(view, level);
        Ok(match level {
            Level::Fight => {
                let outputs = network.evaluate(reader.features(view, player, seen), head);
                reader.baseline(view, player, level, yardstick).with(outputs)
            }
            Level::Run => {
                let (features, baseline) = self.read(view, player, level, seen);
                baseline.with(network.evaluate(widened(&features), head))
            }
        })
    }

    /// A position's features, as an example keeps them, and its rule of thumb.
    pub fn read(self, view: View, player: usize, level: Level, seen: &mut Observation) -> (Vec<(u32, f32)>, Baseline) {
        let (reader, baseline) = (self.reader, self.reader.baseline(view, player, level, self.yardstick));
        if level == Level::Fight {
            let present = reader.features(view, player, seen).filter(|(_, value)| *value != 0.0);
            return (present.map(|(feature, value)| (feature as u32, value)).collect(), baseline);
        }
        let all = reader.between_fights(view, player, seen);
        let lasting = all.iter().filter(|(part, _)| matches!(part, Part::Gear | Part::Deck));
        let lasting = lasting.map(|(_, (feature, value))| (*feature as usize, *value));
        let strengths = self.deck_model.strengths(lasting, view.state.now.run.floor);
        let features =
            all.iter().map(|&(part, (row, value))| (row, if part == Part::Deck { CARDS * value } else { value }));
        let features = features.chain(reader.strength_rows().into_iter().zip(strengths.map(|it| STRENGTHS * it)));
        // So it drafts by the deck model from the start.
        let [_, in_this_act, in_all, _] = strengths;
        let edge = if reader.is_for_survival() { (in_this_act + in_all) / 2.0 } else { 0.0 };
        (features.collect(), Baseline { odds: baseline.odds + 2.0 * edge, margin: baseline.margin + edge, ..baseline })
    }
}

/// The rule of thumb for a position, to which a network's outputs are added.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Baseline {
    pub odds: f32,
    pub margin: f32,
    /// If there is one, the margin stays under it. So no position looks better than winning now, and nothing is gained by stalling.
    pub ceiling: Option<f32>,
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
