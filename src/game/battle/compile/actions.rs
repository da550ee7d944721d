//! An action table into a flat program.

use super::super::names::Context;
use super::super::rules::{Amount, Effect, MAX_AMOUNT, Plain, Program, Ratio, Step, Transfer};
use super::super::spec::{ActionSpec, AmountSpec, Event, Exhaust, Pick, PileName, Recipient, Target, TransferSpec};
use super::{Compiler, Section};
use crate::source::{Error, Place};

impl Compiler<'_> {
    /// `event` is the one that fires it, if it is a trigger.
    pub(super) fn program(&mut self, action: &ActionSpec, context: Context, event: Option<Event>) -> Program {
        let mut steps = Vec::new();
        self.steps(action, context, event, &mut steps);
        Program { plain: plain(&steps), steps }
    }

    fn steps(&mut self, action: &ActionSpec, context: Context, event: Option<Event>, steps: &mut Vec<Step>) {
        let index = steps.len();
        steps.push(Step {
            condition: self.condition(&action.condition, context),
            chance: action.chance.as_ref().map(|chance| self.ratio(chance, context, Some(1))),
            repeat: action.repeat.as_ref().map(|repeat| self.amount(repeat, context)),
            target: action.target,
            effects: self.effects(action, context, event),
            end: 0,
        });
        action.then.iter().for_each(|next| self.steps(next, context, event, steps));
        steps[index].end = steps.len();
    }

    fn refuse_unless(&mut self, allowed: bool, place: &Place, cause: &str) {
        if !allowed {
            self.errors.add(Error::at(place, cause, "remove it here"));
        }
    }

    fn effects(&mut self, action: &ActionSpec, context: Context, event: Option<Event>) -> Vec<(Effect, bool)> {
        let (mut effects, in_card, given) =
            (Vec::new(), context.has(Context::X), action.recipient == Recipient::Target);
        if let Some(cancel) = action.cancel.as_ref().filter(|cancel| cancel.value) {
            self.refuse_unless(
                event == Some(Event::DebuffIncoming),
                &cancel.key,
                "only a `debuff_incoming` trigger can cancel",
            );
            effects.push((Effect::Cancel, false));
        }
        match (&action.damage, &action.hits) {
            (Some(damage), hits) => {
                let hits = hits.as_ref().map_or(Amount::Fixed(1), |hits| self.amount(hits, context));
                effects.push((Effect::Attack { damage: self.amount(damage, context), hits }, true));
            }
            (None, Some(hits)) => self.refuse_unless(false, hits.place(), "`hits` needs `damage` beside it"),
            (None, None) => {}
        }
        let mut simple = |this: &mut Self, amount: &Option<AmountSpec>, effect: fn(Amount) -> Effect, aimed| {
            effects.extend(amount.as_ref().map(|amount| (effect(this.amount(amount, context)), aimed)));
        };
        simple(self, &action.plain_damage, Effect::Damage, true);
        simple(self, &action.lose_hp, Effect::LoseHp, given);
        simple(self, &action.heal, Effect::Heal, given);
        simple(self, &action.block, Effect::Block, given);
        for (stacks, aimed) in [(&action.apply, true), (&action.gain, false)] {
            for (id, amount) in stacks {
                effects.push((Effect::Status(self.index(Section::Statuses, id), self.amount(amount, context)), aimed));
            }
        }
        effects.extend(action.remove.iter().map(|id| (Effect::Remove(self.index(Section::Statuses, id)), given)));
        for (name, amount) in &action.count {
            self.refuse_unless(in_card, &amount.key, "only a card has counters");
            effects.push((
                Effect::Count(self.names.counters.get_index_of(name).unwrap_or(0), self.amount(amount, context)),
                false,
            ));
        }
        for (&pile, cards) in &action.create {
            for (id, count) in cards {
                effects
                    .push((Effect::Create(pile, self.index(Section::Cards, id), self.amount(count, context)), false));
            }
        }
        for (id, count) in &action.spawn {
            self.refuse_unless(!self.duel, &count.key, "a duel has no room for enemies");
            self.refuse_unless(event != Some(Event::FightEnd), &count.key, "no enemy can join a fight that has ended");
            effects.push((Effect::Spawn(self.index(Section::Enemies, id), self.amount(count, context)), false));
        }
        effects.extend(action.draw.as_ref().map(|count| (Effect::Draw(self.amount(count, context)), false)));
        effects.extend(action.energy.as_ref().map(|amount| (Effect::Energy(self.amount(amount, context)), false)));
        let mut transfer = |this: &mut Self, spec: Option<&TransferSpec>, name, from, to| {
            effects.extend(spec.map(|spec| (this.transfer(spec, context, name, from, to), false)));
        };
        transfer(self, action.retrieve.as_ref(), "retrieve", PileName::Discard, PileName::Hand);
        transfer(self, action.discard.as_ref(), "discard", PileName::Hand, PileName::Discard);
        match action.exhaust.as_ref().map(|exhaust| (&exhaust.value, &exhaust.key)) {
            Some((Exhaust::Others(spec), _)) => {
                transfer(self, Some(spec), "exhaust", PileName::Hand, PileName::Exhaust)
            }
            Some((Exhaust::ThisCard(true), key)) => {
                self.refuse_unless(in_card, key, "only a card can exhaust itself");
                effects.push((Effect::ExhaustThis, false));
            }
            _ => {}
        }
        effects
    }

    fn transfer(
        &mut self,
        TransferSpec(spec): &TransferSpec,
        context: Context,
        name: &str,
        from: PileName,
        to: PileName,
    ) -> Effect {
        let condition = self.condition(&spec.condition, Context::SEEN.and(Context::CARD));
        self.transfers.push(Transfer { name: name.into(), from, to, pick: spec.pick, condition });
        let default = Amount::Fixed(if spec.pick == Pick::All { MAX_AMOUNT } else { 1 });
        Effect::Transfer(
            self.transfers.len() - 1,
            spec.count.as_ref().map_or(default, |count| self.amount(count, context)),
        )
    }
}

fn plain(steps: &[Step]) -> Option<Plain> {
    let [Step { condition: None, chance: None, repeat: None, target: Target::Chosen, effects, .. }] = steps else {
        return None;
    };
    effects.iter().try_fold(Plain::default(), |plain, effect| match *effect {
        (Effect::Attack { damage: Amount::Fixed(damage), hits: Amount::Fixed(1) }, _) => {
            Some(Plain { damage: Some(damage), ..plain })
        }
        (Effect::Block(Amount::Fixed(block)), false) => Some(Plain { block: Some(block), ..plain }),
        (Effect::Status(status, Amount::Fixed(change)), aimed) if plain.stacks.is_none() => {
            Some(Plain { stacks: Some((status, change, aimed)), ..plain })
        }
        _ => None,
    })
}

/// Whether it matters which enemy the player points a card at.
pub fn needs_aim(program: &Program) -> bool {
    fn reads_target(amount: &Amount) -> bool {
        match amount {
            Amount::Fixed(_) => false,
            Amount::Computed(code) => code.reads_target(),
            Amount::Roll(roll) => reads_target(&roll.0) || reads_target(&roll.1),
        }
    }
    let effect_needs = |step: &Step, (effect, aimed): &(Effect, bool)| match effect {
        _ if *aimed => step.target == Target::Chosen,
        Effect::LoseHp(amount)
        | Effect::Heal(amount)
        | Effect::Block(amount)
        | Effect::Status(_, amount)
        | Effect::Count(_, amount)
        | Effect::Create(_, _, amount)
        | Effect::Spawn(_, amount)
        | Effect::Draw(amount)
        | Effect::Energy(amount)
        | Effect::Transfer(_, amount) => reads_target(amount),
        _ => false,
    };
    program.steps.iter().any(|step| {
        step.condition.as_ref().is_some_and(|code| code.reads_target())
            || matches!(&step.chance, Some(Ratio::Computed(code)) if code.reads_target())
            || step.repeat.as_ref().is_some_and(reads_target)
            || step.effects.iter().any(|effect| effect_needs(step, effect))
    })
}
