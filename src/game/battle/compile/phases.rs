//! The program of a whole fight, from its phases.

use super::Compiler;
use super::actions::{Body, Setting, Site};
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{Hook, Pc, bit};
use crate::game::battle::rules::{Actors, Op, Phases, Subject};
use crate::game::battle::spec::{ActionSpec, Event, PhaseStep};
use crate::source::{Error, Place, Problem};

/// The phases of a battle.
const SETUP: [&str; 1] = ["fight_start"];
const ROUND: [&str; 4] = ["intents", "round_start", "turns", "round_end"];
const TURN: [&str; 6] = ["refill", "draw", "turn_start", "decide", "turn_end", "discard"];

/// Places in the fight's program that are noted as it is written.
#[derive(Default)]
pub struct Landmarks {
    is_in_setup: bool,
    is_in_turn: bool,
    first_decision: Option<Pc>,
    /// The designer's phases that some step names.
    used: Vec<usize>,
}

fn site() -> Site {
    Site::new(Setting::Phase, Context::SEEN)
}

impl Compiler<'_> {
    pub(super) fn phases(&mut self) -> Phases {
        let (fight, _) = self.build(Body::default(), |this| {
            this.landmarks.is_in_setup = true;
            this.phase("setup", &SETUP);
            this.landmarks.is_in_setup = false;
            let top = this.emit(Op::NewRound);
            this.phase("round", &ROUND);
            this.emit(Op::NextRound(top));
            None
        });
        let Landmarks { first_decision, used, .. } = std::mem::take(&mut self.landmarks);
        for (index, steps) in self.names.spec.phases.values().enumerate().filter(|(index, _)| !used.contains(index)) {
            let advice = format!(
                "the phase `{}` does nothing, since no step of `setup`, `round` or `turn` leads to it",
                self.names.spec.phases.keys()[index]
            );
            self.warn(&steps.key, &advice);
        }
        Phases { fight, put_away: self.put_away(), first_decision }
    }

    fn phase(&mut self, id: &str, usual: &[&str]) {
        let Some((index, _, steps)) = self.names.spec.phases.get_full(id) else {
            return usual.iter().for_each(|step| self.built_in_step(step, &self.names.spec.player.key));
        };
        self.landmarks.used.push(index);
        if !self.may_expand(&steps.key, "phases") {
            return;
        }
        let is_for_each_seat = self.landmarks.is_in_setup && !self.landmarks.is_in_turn && self.names.seats > 1;
        self.body.expansion_depth += 1;
        for step in steps.iter() {
            match step {
                PhaseStep::Named(id) if self.names.spec.phases.contains_key(id.as_str()) => self.phase(id, &[]),
                PhaseStep::Named(id) => self.built_in_step(id, &id.place),
                PhaseStep::Action(action) if is_for_each_seat => {
                    self.each_seat(site(), |this| this.action_step(action))
                }
                PhaseStep::Action(action) => self.action_step(action),
            }
        }
        self.body.expansion_depth -= 1;
    }

    fn action_step(&mut self, action: &ActionSpec) {
        self.emit(Op::Face);
        self.action(action, site());
        self.settle_if(true);
    }

    /// For an op that only tells when a gain came.
    fn time_gains(&mut self, op: Op) {
        self.ops.extend(self.traits.keeps_gains.then_some(op));
    }

    pub(super) fn settle_if(&mut self, is_needed: bool) {
        self.ops.extend((is_needed && self.traits.settles).then_some(Op::Settle));
    }

    fn built_in_step(&mut self, step: &str, place: &Place) {
        let own = || self.names.spec.phases.keys().map(String::as_str);
        if !SETUP.iter().chain(&ROUND).chain(&TURN).any(|known| *known == step) {
            return self.errors.add(
                Problem::unknown("step", step, SETUP.into_iter().chain(ROUND).chain(TURN).chain(own())).at(place),
            );
        }
        if TURN.contains(&step) != self.landmarks.is_in_turn {
            let hint = if self.landmarks.is_in_turn { "move it to `round` or `setup`" } else { "move it to `turn`" };
            return self.errors.add(Error::at(place, format!("the step `{step}` does not belong in this phase"), hint));
        }
        let is_versus = self.is_versus;
        let mut emit = |op: Op, can_unsettle: bool| {
            self.emit(op);
            can_unsettle
        };
        let can_unsettle = match step {
            "intents" if is_versus => false,
            "intents" => emit(Op::Intents, false),
            "refill" => emit(Op::Refill, false),
            "draw" => emit(Op::DrawHand, true),
            "discard" => emit(Op::ClearHand, true),
            "fight_start" => {
                self.fire(Hook::on(Event::FightStart), Subject::Everyone) || !self.names.boosted.is_empty()
            }
            "round_start" => self.fire(Hook::on(Event::RoundStart), Subject::Everyone),
            "round_end" => self.fire(Hook::on(Event::RoundEnd), Subject::Everyone),
            "turn_start" => self.fire(Hook::on(Event::TurnStart), Subject::Actor),
            "turn_end" => {
                self.time_gains(Op::StopSpending);
                self.fire(Hook::on(Event::TurnEnd), Subject::Actor)
            }
            "decide" => {
                self.decide(bit(self.names.ability_ids().count()).wrapping_sub(1), site());
                false
            }
            _ => {
                self.turns();
                false
            }
        };
        self.settle_if(can_unsettle);
    }

    pub(super) fn decide(&mut self, offered: u32, site: Site) {
        if self.landmarks.is_in_turn && !site.is_nested {
            self.landmarks.first_decision.get_or_insert(self.ops.len() as Pc);
        }
        self.settle_if(true);
        self.await_asks(site);
        self.emit(Op::Decide(offered));
    }

    fn turns(&mut self) {
        if self.initiative.is_some() {
            return self.take_turns(Actors::ByInitiative);
        }
        if self.names.seats == 1 {
            self.seat_turn()
        } else {
            self.take_turns(Actors::Seats)
        }
        if !self.is_versus {
            self.take_turns(Actors::Enemies);
            self.time_gains(Op::TurnOver(Actors::Enemies));
        }
    }

    fn take_turns(&mut self, actors: Actors) {
        let start = self.emit(Op::Turns(actors, 0));
        if actors != Actors::Enemies {
            self.seat_turn();
        }
        let past_enemy = (actors == Actors::ByInitiative).then(|| self.emit(Op::Jump(0)));
        let enemy_turn = self.here();
        if actors != Actors::Seats {
            self.enemy_turn();
        }
        past_enemy.into_iter().chain([start]).for_each(|jump| self.land(jump));
        self.emit(Op::NextTurn(start + 1, enemy_turn));
    }

    fn seat_turn(&mut self) {
        self.landmarks.is_in_turn = true;
        self.emit(Op::BeginTurn);
        let skipped = self.announce(Hook::before(Event::TurnStart), Subject::Actor);
        self.phase("turn", &TURN);
        if let Some(skipped) = skipped {
            self.land(skipped);
        }
        self.ops.extend(self.reprices.then_some(Op::EndTurn));
        self.time_gains(Op::TurnOver(Actors::Seats));
        self.landmarks.is_in_turn = false;
    }

    fn enemy_turn(&mut self) {
        let skipped = self.announce(Hook::before(Event::TurnStart), Subject::Actor);
        self.ops.extend((self.initiative.is_some() || !self.renewed.is_empty()).then_some(Op::Refill));
        let has_listeners = self.fire(Hook::on(Event::TurnStart), Subject::Actor);
        self.settle_if(has_listeners);
        self.emit(Op::Act);
        self.settle_if(true);
        let has_listeners = self.fire(Hook::on(Event::TurnEnd), Subject::Actor);
        if let Some(skipped) = skipped {
            self.land(skipped);
        }
        self.settle_if(has_listeners || skipped.is_some());
        if self.initiative.is_some() {
            self.time_gains(Op::TurnOver(Actors::Enemies));
        }
    }
}
