//! Statuses, and the triggers and modifiers that they and cards have.

use std::sync::Arc;

use super::Compiler;
use super::actions::{Body, Setting, Site};
use super::reach::Reach;
use crate::expr::Formula;
use crate::game::battle::formula::{Context, Variable};
use crate::game::battle::pieces::{HAND, Hook, HookSet, MAX_AMOUNT, bit};
use crate::game::battle::rules::{
    Amount, Aura, CardKind, CardModifier, Decay, Holder, Linear, Modifier, NumberKind, Op, Program, Ratio, Role,
    Trigger,
};
use crate::game::battle::spec;
use crate::game::battle::spec::{Event, Heard, ModifierSpec, ModifySpec, Passives, Side, StatusFace, StatusSpec};
use crate::source::{Error, Place, Placed, Problem};

/// Every hook that a trigger or a decay of the game waits for.
pub fn listened_for(reach: &Reach, names: &super::Names) -> HookSet {
    let named = reach.passives(names).flat_map(|passives| {
        let hooks = passives.on.keys().map(|id| (id, false)).chain(passives.before.keys().map(|id| (id, true)));
        hooks.filter_map(|(id, is_before)| Some(Hook::new(names.event(id).ok()?, is_before)))
    });
    let statuses = reach.statuses.values().flat_map(|status| [status.face.decay, status.face.ends]);
    let decays = statuses.chain(names.spec.numbers.values().map(|number| number.ends)).flatten().map(Hook::on);
    named.chain(decays).fold(0, |hooks, hook| hooks | hook.bit())
}

impl NumberKind {
    pub(super) fn new(id: &str, name: Option<&String>, role: Role, place: &Place) -> NumberKind {
        let (id, name, range) = (Arc::from(id), name.map_or(id, String::as_str).into(), -MAX_AMOUNT..=MAX_AMOUNT);
        NumberKind {
            id,
            name,
            role,
            debuff: false,
            grace: None,
            spared: None,
            carry: None,
            range,
            is_kept: false,
            hears_gains: false,
            place: place.clone(),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn decays_at(&mut self, event: Option<Event>, decay: Decay) {
        if let Some(hook) = event.map(Hook::on) {
            self.listeners[hook.index()].decays.all.push(decay);
        }
    }

    pub(super) fn status(&mut self, number: usize, id: &str, status: &Placed<StatusSpec>) -> NumberKind {
        let (face, waits) = (&status.face, status.passives.on.contains_key("hp_threshold"));
        if face.threshold.is_some() != waits || face.decay == Some(Event::HpThreshold) && !waits {
            self.errors.add(Error::at(
                &status.key,
                "`threshold` and `on.hp_threshold` go together",
                "give this status both",
            ));
        }
        if self.names.spec.numbers.contains_key(id) {
            self.errors.add(Error::at(&status.key, format!("`{id}` is one of `numbers` too"), "rename one"));
        }
        let grace = face.grace.as_ref().filter(|grace| grace.value);
        if let Some(grace) = grace.filter(|_| face.decay.is_none()) {
            self.warn(&grace.key, "`grace` does nothing without `decay`");
        }
        // A threshold's decay is for the status whose line was crossed, so it is part of that trigger.
        for (event, is_whole) in [(face.decay.filter(|event| *event != Event::HpThreshold), false), (face.ends, true)] {
            let Some(event) = event else { continue };
            let context = Context::SEEN.and(Context::STACKS).and(Context::EVENT);
            let condition =
                self.condition(&face.ends_if, if event.has_card() { context.and(Context::CARD) } else { context });
            self.decays_at(Some(event), Decay { number, is_whole, condition });
        }
        self.check_lifetime(status);
        self.profile().modifies.extend(face.keep_block.then(|| "keep_block".into()));
        let holder = Holder { number: Some(number), card: None, source: self.names.source(id) };
        let grace = grace.map(|_| self.reserve_number());
        self.passives(&status.passives, holder, Some(face));
        NumberKind {
            debuff: face.debuff,
            is_kept: face.kept,
            grace,
            range: if face.signed { -MAX_AMOUNT } else { 0 }..=MAX_AMOUNT,
            ..NumberKind::new(id, face.name.as_ref(), Role::Status, &status.key)
        }
    }

    /// Has each status that a card gives, and that heeds `card_resolved`, pass over that card. Gives where that is kept.
    pub(super) fn reserve_spared(&mut self, numbers: &mut [NumberKind], cards: &[CardKind]) -> Vec<usize> {
        let mut sparing = Vec::new();
        for (number, status) in (self.names.first_status()..).zip(self.reach.statuses.values()) {
            let heeds = [status.face.decay, status.face.ends].contains(&Some(Event::CardResolved))
                || status.passives.on.contains_key("card_resolved");
            let is_given = || cards.iter().any(|card| self.gains.contains(&(card.source, number)));
            if heeds && !status.face.counts_own_card && is_given() {
                numbers[number].spared = Some(self.reserve_number());
                sparing.extend(numbers[number].spared);
            }
        }
        sparing
    }

    /// A card in `holder` has yet to be given its zones.
    pub(super) fn passives(&mut self, passives: &Passives, holder: Holder, status: Option<&StatusFace>) {
        for (triggers, is_before) in [(&passives.before, true), (&passives.on, false)] {
            for (id, trigger) in triggers {
                let Some(event) = self.errors.keep(self.names.event(id).map_err(|problem| problem.at(&trigger.key)))
                else {
                    continue;
                };
                if is_before && Event::ALL.get(event).is_some_and(|event| !event.has_before()) {
                    self.errors.add(Error::at(
                        &trigger.key,
                        format!("nothing can come before `{id}`"),
                        format!("write `on.{id}`"),
                    ));
                }
                self.profile().listens_for.insert(id.clone());
                self.trigger(Hook::new(event, is_before), trigger, holder, status);
            }
        }
        let holder = self.listening_in(holder, None);
        passives.modify.iter().for_each(|modify| self.modify(modify, holder));
    }

    /// A card listens as a unit in the zones of units, and as itself in the others.
    fn listening_in(&mut self, holder: Holder, written: Option<&[spec::Word]>) -> Holder {
        let Some((kind, _)) = holder.card else { return holder };
        let zones =
            |test: &dyn Fn(usize) -> bool| (0..self.zones.len()).filter(|zone| test(*zone)).map(bit).sum::<u32>();
        let of_units = zones(&|zone| self.zones[zone].hp.is_some());
        let listens = |zone| {
            self.names
                .zone_ids()
                .nth(zone)
                .and_then(|id| self.names.spec.zones.get(id))
                .is_some_and(|zone| zone.listens)
        };
        let usual = Some(zones(&listens) | of_units).filter(|zones| *zones != 0).unwrap_or(bit(HAND));
        let zones = written.map_or(usual, |ids| ids.iter().fold(0, |zones, id| zones | bit(self.zone(id, &id.place))));
        Holder {
            number: holder.number.filter(|_| zones & of_units != 0),
            card: Some((kind, zones & !of_units)),
            ..holder
        }
    }

    fn trigger(&mut self, hook: Hook, trigger: &Placed<spec::Trigger>, holder: Holder, status: Option<&StatusFace>) {
        let (scope, has_card) = (&trigger.scope, Event::ALL.get(hook.event()).is_some_and(|event| event.has_card()));
        if let Some(zones) = scope.while_in.as_ref().filter(|_| holder.card.is_none()) {
            self.refuse_unless(false, &zones.key, "only a card is in a zone");
        }
        let is_about_itself = has_card
            && holder.card.is_some()
            && scope.whose.is_none()
            && scope.by.is_none()
            && scope.while_in.is_none();
        let holder = match is_about_itself {
            true => Holder { number: None, ..holder },
            false => self.listening_in(holder, scope.while_in.as_ref().map(|zones| &zones[..])),
        };
        let context = Context::SEEN.and(Context::STACKS).and(Context::EVENT);
        let site = Site::new(
            Setting::Trigger(hook),
            if has_card || holder.card.is_some() { context.and(Context::CARD) } else { context },
        );
        let status = status.zip(holder.number);
        let at_threshold = status.filter(|_| hook == Hook::on(Event::HpThreshold));
        if hook == Hook::on(Event::HpThreshold) && status.is_none() {
            self.errors.add(Error::at(
                &trigger.key,
                "only a status has a `threshold`",
                "use `on.hp_lost` with an `if`",
            ));
        }
        let is_about_its_status = hook == Hook::on(Event::Acquired);
        self.refuse_unless(!is_about_its_status || status.is_some(), &trigger.key, "only a status is `acquired`");
        let is_own_event = hook.event() >= Event::ALL.len();
        let heard =
            scope.heard.unwrap_or(if is_about_its_status || is_own_event { Heard::Always } else { Heard::InFights });
        let may_rest = hook == Hook::before(Event::TurnStart)
            && scope.whose.is_none()
            && self.zones.iter().any(|zone| zone.hp.is_some());
        let own_status = status.map(|(_, number)| number);
        let body = Body { source: holder.source, own_status, may_rest, ..Body::default() };
        if let Some((kind, _)) = holder.card.filter(|_| is_about_itself) {
            self.check_own_event(trigger, kind.into(), site);
        }
        let (program, _) = self.build(body, |this| {
            let once = |this: &mut Self| this.guarded(&trigger.action, site, |this| _ = this.emit(Op::Triggered));
            match status.filter(|(face, _)| face.each_stack) {
                Some(_) => {
                    let stacks = this.whole(&Formula::new("stacks", &trigger.key), site.context);
                    this.repeated(stacks, site, |this| {
                        // A profile's amounts are for one stack.
                        this.body.loops.clear();
                        let cancelled = this.emit(Op::JumpIfCancelled(0));
                        once(this);
                        this.land(cancelled);
                    });
                }
                None => once(this),
            }
            this.ops.extend(
                at_threshold
                    .filter(|(face, _)| face.decay == Some(Event::HpThreshold))
                    .map(|(_, number)| Op::Decay(number)),
            );
            None
        });
        let threshold = at_threshold
            .and_then(|(face, _)| face.threshold.as_ref())
            .map(|line| self.whole(line, Context::SEEN.and(Context::STACKS)));
        self.traits.passives_see_cards |=
            program.sees_cards || holder.card.is_some() || hook.event() == Event::CardDrawn as usize;
        let ignores =
            self.kinds_ignored_by(&program).filter(|_| has_card && !self.traits.shuns_shortcuts).unwrap_or_default();
        self.listeners[hook.index()].triggers.push(Trigger {
            holder,
            whose: scope.whose,
            by: scope.by,
            is_about_itself,
            is_deaf: [heard == Heard::BetweenFights, heard == Heard::InFights],
            threshold,
            ignores,
            program,
        });
    }

    /// By kind of card, whether a program does nothing when the event is about one.
    fn kinds_ignored_by(&self, program: &Program) -> Option<Vec<bool>> {
        let Op::JumpUnless(condition, to) = &self.ops[program.start as usize] else { return None };
        let holds = condition.conjuncts()[0].by_kind().filter(|_| condition.dice.is_empty())?;
        matches!(self.ops[*to as usize], Op::Return | Op::Leave).then(|| holds.iter().map(|it| !it.is_true()).collect())
    }

    fn modify(&mut self, modify: &Placed<ModifySpec>, holder: Holder) {
        let context = Context::FIGHT.and(Context::STACKS).and(Context::CARD).and(Context::PRICING);
        let (mut add_cost, mut add_x, mut is_for_units) = (None, None, false);
        let mut add_fields = Vec::new();
        let flags = [
            ("cost", modify.cost.is_some()),
            ("exhaust", modify.exhaust || modify.ethereal),
            ("retain", modify.retain),
        ];
        let changed = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned());
        self.profile().modifies.extend(changed.chain(modify.add.keys().cloned()));
        for (id, formula) in &modify.add {
            let add = self.whole(formula, context);
            match (self.names.boosted.get_index_of(id), id.as_str()) {
                (Some(boost), _) => {
                    let of = modify
                        .of
                        .as_ref()
                        .map(|of| self.unit_selector(of, Site::new(Setting::Phase, context)).selector);
                    let condition = self.condition(&modify.condition, context);
                    let is_plain = of.is_none() && condition.is_none() && holder.card.is_none();
                    let per_stack = small_per_stack(&add).filter(|_| is_plain);
                    self.auras.push(Aura { boost, holder, of, condition, add, per_stack });
                    is_for_units = true;
                }
                (None, "cost") => add_cost = Some(add),
                (None, "x") => add_x = Some(add),
                _ if let Some(field) = self.names.modified_fields.get_index_of(id) => add_fields.push((field, add)),
                _ => {
                    let known = ["cost", "x", "max_hp"].into_iter().chain(self.names.resource_ids().skip(1));
                    let known = known.chain(self.names.whole_fields());
                    self.errors.add(Problem::unknown("number", id, known).at(&formula.key));
                }
            }
        }
        self.refuse_unless(
            modify.side != Some(Side::Target),
            &modify.place,
            "a modifier has no target to be its `side`",
        );
        let has_flags = modify.playable.is_some() || modify.exhaust || modify.retain || modify.ethereal;
        if let Some(of) = modify.of.as_ref().filter(|_| !is_for_units) {
            let hint = "pick cards with `if` and `side`, as in `if = \"card.type == 'skill'\"`";
            self.errors.add(Error::at(&of.key, "`of` picks units, and this adds to no number of theirs", hint));
        }
        if add_cost.is_none() && add_x.is_none() && add_fields.is_empty() && modify.cost.is_none() && !has_flags {
            if modify.add.is_empty() {
                self.warn(&modify.place, "this modifier changes nothing");
            }
            return;
        }
        let (mut kinds, mut conditions) = (vec![true; self.names.cards.len()], Vec::new());
        for part in self.condition(&modify.condition, context).iter().flat_map(|condition| condition.conjuncts()) {
            match part.by_kind().filter(|_| !self.traits.shuns_shortcuts) {
                Some(holds) => kinds.iter_mut().zip(holds).for_each(|(fits, holds)| *fits &= holds.is_true()),
                None => conditions.push(part),
            }
        }
        let modifier = CardModifier {
            holder,
            side: modify.side.unwrap_or(Side::Own),
            kinds,
            gates: conditions.iter().take_while(|it| !it.reads(Variable::is_about_card)).count(),
            conditions,
            cost: modify.cost.as_ref().map(|cost| self.whole_at_least(cost, context, 0)),
            add_cost,
            add_x,
            add_fields,
            playable: modify.playable,
            exhaust: modify.exhaust,
            retain: modify.retain,
            ethereal: modify.ethereal,
        };
        self.card_modifiers.push(modifier);
        self.traits.sorts_hand |= modify.retain || modify.ethereal;
        self.leaves_hand_in_turn |= modify.ethereal;
    }

    pub(super) fn modifiers(
        &mut self,
        key: &str,
        pick: impl Fn(&StatusFace) -> &Option<ModifierSpec>,
    ) -> Vec<Modifier> {
        let written = (self.names.first_status()..).zip(&self.reach.statuses);
        let compile = |(number, (id, status)): (usize, (&Arc<str>, &Placed<StatusSpec>))| {
            let modifier = pick(&status.face).as_ref()?;
            Some(self.on_behalf_of(id, |this| this.modifier(key, number, modifier)))
        };
        written.filter_map(compile).collect()
    }

    fn modifier(&mut self, key: &str, status: usize, modifier: &ModifierSpec) -> Modifier {
        let context = Context::FIGHT.and(Context::STACKS).and(Context::CARD);
        let condition = self.condition(&modifier.condition, context);
        let add = modifier.add.as_ref().map(|add| self.whole(add, context));
        let times = modifier.times.as_ref().map(|times| self.ratio(times, context, None));
        let linear = linear(&add, &times).filter(|_| condition.is_none() && !self.traits.shuns_shortcuts);
        self.profile().modifies.insert(key.into());
        Modifier { status, condition, add, times, linear }
    }
}

fn small_per_stack(amount: &Amount) -> Option<i64> {
    let Amount::Computed(code) = amount else { return None };
    code.expr.per_stack().filter(|factor| factor.unsigned_abs() <= 1000)
}

fn linear(add: &Option<Amount>, times: &Option<Ratio>) -> Option<Linear> {
    let per_stack = add.as_ref().map_or(Some(0), small_per_stack)?;
    let (numerator, denominator) = match *times {
        None => (1, 1),
        Some(Ratio::Fixed(top, bottom)) => (top, bottom),
        Some(_) => return None,
    };
    let is_small = numerator >= 0 && [numerator, denominator].iter().all(|part| part.unsigned_abs() <= 1000);
    is_small.then_some(Linear { per_stack, numerator, denominator })
}
