//! Games that are played by instinct alone, which teach it as actor and critic. They are many times as quick as games with a search.

use std::ops::Range;

use super::instinct::Glance;
use super::judge::{Baseline, Level, Outlook};
use super::learnt::Learnt;
use super::math::{draw, softmax};
use super::network::{Network, OUTPUTS, Row};
use super::plans::{Attempt, Core};
use super::reader::Reader;
use super::search::usual_choice;
use super::trainer::{Errors, Gradient};
use crate::game::battle::{Battle, Change, Choice, Play, Tamper, Tampering, View};
use crate::game::{Game, MAX_PLAYERS, Seeded, Stream};
use crate::source::Result;

/// The share of players who follow a plan with a core.
const PLANNERS: f32 = 0.4;
/// The share of games that start from odd decks.
const ODD_STARTS: f32 = 0.7;
/// The most cards that a player is given in those, for each that they would start with.
const MOST_GIFTS: f64 = 1.5;
/// How much the margin counts as a course starts. A deck that is far ahead or behind wins no more often for being better,
/// so the wins alone would never show the way to one that pays late. By the end it counts as much as in earnest.
const FIRST_GREED: f32 = 4.0;
/// How far a position's target looks past the next one. A choice takes less of the luck that follows it.
const TRACE: f32 = 0.93;
const CHOICE_TRACE: f32 = 0.8;
/// In a game's worth, as a course starts: a choice that is worse by so much is still made about a third as often.
const OPENNESS: f32 = 0.03;
/// The share of that for a choice that adds no card. A deck that makes many of them in a turn would otherwise lose by its slips.
const OPENNESS_IN_PLAY: f32 = 0.2;
/// How much an error in the margin counts, against one in the odds of a win.
const MARGIN_WEIGHT: f32 = 2.0;
/// A game is dropped after so many decisions.
const MOST_DECISIONS: u64 = 20_000;

/// A position that a player met, and what they did there, if it was theirs to decide.
struct Moment {
    player: usize,
    /// In `Practice::features`.
    features: Range<usize>,
    hidden: Row,
    outputs: [f32; OUTPUTS],
    baseline: Baseline,
    /// In `Practice::weighed`.
    choices: Range<usize>,
    taken: usize,
    is_about_gains: bool,
}

struct Weighed {
    features: Range<usize>,
    appeal: f32,
    chance: f32,
}

/// What is the same for all the games of a round.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub learnt: &'a Learnt,
    pub network: &'a Network,
    /// The share of the course that is still to come.
    pub left: f32,
}

/// What one game showed, besides its gradient.
pub struct Summary {
    pub positions: u64,
    pub raw_margin: Option<f32>,
    pub attempts: Vec<Attempt>,
}

/// One thread's games. Its memory is reused.
#[derive(Default)]
pub struct Practice {
    pub gradient: Gradient,
    glance: Glance,
    moments: Vec<Moment>,
    weighed: Vec<Weighed>,
    features: Vec<(u32, f32)>,
    chances: Vec<f32>,
    appeal_slopes: Vec<(u32, f32)>,
}

/// Each player starts with cards of one random sort and another that are on sale, and with fewer of those that they would have.
/// So the critic comes to know decks that the actor cannot yet build.
fn odd_start(battle: &Battle, reader: &Reader, tampering: Option<Tampering>, random: &mut Stream) -> Tampering {
    let (mut tampering, zone) = (tampering.unwrap_or_default(), battle.home_zone());
    let wares = Vec::from_iter(reader.fancy_kinds().iter().copied().filter(|kind| !tampering.closed.contains(kind)));
    let (given, kept) = (random.unit() * MOST_GIFTS, random.unit() * 1.3);
    for seat in 0..battle.seats.len() {
        let mut starters = Vec::from_iter(battle.starting_cards(seat, zone).iter().map(|card| card.kind));
        let mut edits = Vec::from_iter(starters.iter().map(|kind| Tamper::Remove(*kind)));
        random.shuffle(&mut starters);
        let least = starters.len() / 4;
        edits.extend(
            starters
                .iter()
                .enumerate()
                .filter(|(nth, _)| *nth < least || random.unit() < kept)
                .map(|(_, kind)| Tamper::Add(*kind)),
        );
        let mut last = None;
        for _ in (0..(given * starters.len() as f64) as usize).filter(|_| !wares.is_empty()) {
            let again = last.filter(|_| random.below(3) == 0);
            edits.push(Tamper::Add(
                *last.insert(again.unwrap_or_else(|| wares[random.below(wares.len() as u64) as usize])),
            ));
        }
        tampering.changes.extend(edits.into_iter().map(|edit| Change { seat, zone, edit }));
    }
    tampering
}

impl Practice {
    /// With no choices at hand, it only notes the position.
    fn meet(
        &mut self,
        view: View,
        player: usize,
        core: &Core,
        reader: &Reader,
        round: Round,
        random: &mut Stream,
    ) -> Result<Choice> {
        let (glance, network) = (&mut self.glance, round.network);
        let hidden = glance.take_in(view, player, core, reader, network);
        let (start, first_choice, mut taken) = (self.features.len(), self.weighed.len(), 0);
        if !glance.choices.is_empty() {
            glance.weigh(view, &hidden, core, reader, network)?;
            self.chances.clone_from(&glance.appeals);
            softmax(&mut self.chances);
            taken = draw(&self.chances, random);
            for ((span, &appeal), &chance) in glance.spans.iter().zip(&glance.appeals).zip(&self.chances) {
                self.weighed.push(Weighed { features: start + span.start..start + span.end, appeal, chance });
            }
        }
        self.features.extend(&glance.features);
        self.moments.push(Moment {
            player,
            features: start..start + glance.position_features,
            hidden,
            outputs: network.outputs(&hidden, None),
            baseline: reader.baseline(view, player, Level::Fight, &round.learnt.yardstick),
            choices: first_choice..self.weighed.len(),
            taken,
            is_about_gains: glance.is_about_gains(view, reader),
        });
        Ok(glance.choices.get(taken).copied().unwrap_or(Choice::Pass))
    }

    pub fn play(
        &mut self,
        battle: &Battle,
        reader: &Reader,
        round: Round,
        tampering: Option<Tampering>,
        seed: u64,
    ) -> Result<Summary> {
        let mut random = Stream::new(seed, 7);
        let mut luck = Seeded::new(random.next());
        let closed = tampering.as_ref().map_or(&[][..], |tampering| &tampering.closed);
        let is_on_sale = |ware: u16| reader.kind_of(ware).is_some_and(|kind| !closed.contains(&kind));
        let draw_a_plan = |_| round.learnt.plans.draw(PLANNERS, round.left, is_on_sale, &mut random);
        let plans = Vec::from_iter((0..battle.players()).map(draw_a_plan));
        let has_a_deck = !battle.starting_cards(0, battle.home_zone()).is_empty();
        let is_odd = has_a_deck && (random.unit() as f32) < ODD_STARTS * (0.3 + round.left).min(1.0);
        let tampering = if is_odd { Some(odd_start(battle, reader, tampering, &mut random)) } else { tampering };
        let mut state = battle.start_pausing(&mut luck, tampering, &mut ())?;
        self.moments.clear();
        self.weighed.clear();
        self.features.clear();
        // The turn at hand, and whose it is.
        let (mut turn, mut decisions, mut unweighed) = (None, 0, 0);
        while !state.is_over() && decisions < MOST_DECISIONS {
            let (view, player) = (View { battle, state: &state }, battle.player_of(state.now.deciding));
            let is_new_turn = state.now.offered != 0 && turn.is_none_or(|(id, _)| id != view.turn_id());
            // A search scores a turn by the position that it leaves.
            if is_new_turn && let Some((_, mover)) = turn.replace((view.turn_id(), player)) {
                self.glance.choices.clear();
                self.meet(view, mover, &plans[mover].1, reader, round, &mut random)?;
            }
            view.distinct_choices(&mut self.glance.choices)?;
            let choice = match self.glance.choices[..] {
                [] => usual_choice(view)?,
                [only] => only,
                _ if let Some(obvious) = reader.obvious(view, &self.glance.choices)? => {
                    unweighed += 1;
                    obvious
                }
                _ => self.meet(view, player, &plans[player].1, reader, round, &mut random)?,
            };
            Play::new(battle, &mut state, &mut luck, &mut ()).apply(choice)?;
            decisions += 1;
        }

        let view = View { battle, state: &state };
        let (weights, mut results) = (reader.weights(view, Level::Fight), [None; MAX_PLAYERS]);
        let mut attempts = Vec::new();
        for (player, (plan, core)) in plans.into_iter().enumerate() {
            results[player] = reader.result(view, player, Level::Fight, &round.learnt.yardstick)?;
            let mut owned = Vec::new();
            reader.stock().count_owned(view, player, &mut owned);
            attempts.extend(results[player].filter(|_| !is_odd).map(|result| Attempt {
                plan,
                core,
                worth: result.worth(weights),
                owned,
            }));
        }
        self.look_back(results, weights, round);
        let raw_margin = if state.is_over() { reader.raw_margin(view, 0)? } else { None };
        Ok(Summary { positions: 1 + unweighed + self.moments.len() as u64, raw_margin, attempts })
    }

    /// Each position is pulled towards what followed, and each choice is made likelier by how much better that was than expected.
    fn look_back(&mut self, results: [Option<Outlook>; MAX_PLAYERS], [win, margin]: [f32; 2], round: Round) {
        let weights = [win, margin.max(FIRST_GREED * round.left)];
        let mut next = results.map(|result| result.map(|result| (result, result.worth(weights))));
        for moment in self.moments.iter().rev() {
            let judged = moment.baseline.with(moment.outputs);
            let worth = judged.worth(weights);
            let (target, gained) = next[moment.player].unwrap_or((judged, worth));
            next[moment.player] = Some((judged.towards(target, TRACE), worth + CHOICE_TRACE * (gained - worth)));

            let choices = &self.weighed[moment.choices.clone()];
            let mean_appeal: f32 = choices.iter().map(|choice| choice.chance * choice.appeal).sum();
            let openness = OPENNESS * (0.15 + round.left) * if moment.is_about_gains { 1.0 } else { OPENNESS_IN_PLAY };
            self.appeal_slopes.clear();
            for (nth, choice) in choices.iter().enumerate() {
                let surprise = f32::from(nth == moment.taken) - choice.chance;
                let slope = openness * choice.chance * (choice.appeal - mean_appeal) - (gained - worth) * surprise;
                if slope.abs() > 1e-6 {
                    let features = self.features[choice.features.clone()].iter();
                    self.appeal_slopes.extend(features.map(|&(feature, value)| (feature, value * slope)));
                }
            }
            let errors = Errors {
                features: &self.features[moment.features.clone()],
                hidden: &moment.hidden,
                head: None,
                outputs: moment.baseline.slopes(moment.outputs, target, MARGIN_WEIGHT),
                appeals: &self.appeal_slopes,
            };
            self.gradient.add(round.network, errors);
        }
    }
}
