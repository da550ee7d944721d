//! The effects of one action, in their fixed order.

use super::super::formula::Context;
use super::super::program::{Amount, Crowd, Effect, Op, Quantity, Reach, Targets};
use super::super::rules::{ENERGY, EXHAUST, Hook};
use super::super::spec::{
    ActionSpec, AmountSpec, Event, Exhaust, Map, Pick, Recipient, RepriceSpec, Spot, TargetSpec, Verdict, Word,
};
use super::actions::{Setting, Site};
use super::{Compiler, Section};
use crate::source::{Error, Place, Placed, Problem};

/// Who gets the effects of an action, and whether any has made use of that.
struct Aiming {
    aimed: Reach,
    recipient: Option<Reach>,
    is_aim_used: bool,
    is_recipient_used: bool,
}

impl Aiming {
    fn target(&mut self) -> Reach {
        self.is_aim_used = true;
        self.aimed
    }

    fn recipient(&mut self) -> Reach {
        self.is_recipient_used = true;
        self.is_aim_used |= self.recipient.is_some();
        self.recipient.unwrap_or(Reach::Oneself)
    }
}

impl Compiler<'_> {
    pub(super) fn affect(&mut self, effect: Effect, reach: Reach) {
        self.body.aims |= reach == Reach::Chosen && !self.body.has_rebound_target;
        if let Effect::Gain(Quantity::Number(number), _) | Effect::Set(Quantity::Number(number), _) = effect {
            self.gains.insert((self.body.source, number));
            self.body.changed_own_status = self
                .body
                .changed_own_status
                .or(self.body.own_status.filter(|own| *own == number && reach == Reach::Oneself));
        }
        self.emit(Op::Affect(effect.into(), reach));
    }

    pub(super) fn refuse_unless(&mut self, allowed: bool, place: &Place, cause: &str) {
        if !allowed {
            self.errors.add(Error::at(place, cause, "remove it here"));
        }
    }

    /// An id that is unknown has been reported already, so any number will do for it.
    pub(super) fn quantity(&self, id: &str) -> Quantity {
        self.names.other_than_status(id).unwrap_or_else(|| Quantity::Number(self.names.status(id).unwrap_or(ENERGY)))
    }

    pub(super) fn zone(&mut self, id: &str, place: &Place) -> usize {
        self.errors.keep(self.names.zone(id).map_err(|problem| problem.at(place))).unwrap_or(0)
    }

    /// With `has_own_aim`, the action's `target` has been chosen already.
    pub(super) fn aimed_effects(&mut self, action: &ActionSpec, site: Site, has_own_aim: bool) {
        let Some(target) = action.target.as_ref().filter(|_| !has_own_aim) else {
            return self.effects(action, site, Reach::Chosen, None);
        };
        let one = || Some(Amount::Fixed(1));
        let word = if let TargetSpec::Word(word) = &target.value { Some(word.as_str()) } else { None };
        let (among, random) = match word.filter(|word| !self.names.spec.selectors.contains_key(*word)) {
            Some("chosen") => return self.effects(action, site, Reach::Chosen, None),
            Some("self") => (Crowd::Oneself, None),
            Some("all") => (Crowd::Foes, None),
            Some("random") => (Crowd::Foes, one()),
            Some("allies") => (Crowd::Allies, None),
            Some("random_ally") => (Crowd::Allies, one()),
            _ => {
                let found = self.unit_selector(target, site);
                match found.pick.unwrap_or(if found.is_single { Pick::All } else { Pick::Chosen }) {
                    Pick::All if found.count.is_none() => (Crowd::Selected(found.selector.into()), None),
                    Pick::Random => {
                        (Crowd::Selected(found.selector.into()), Some(self.amount_or(&found.count, site.context, 1)))
                    }
                    pick => {
                        let inner = site.nested(Context::SETUP);
                        let write = |this: &mut Self| {
                            this.effects(action, inner, Reach::Chosen, None);
                            this.await_asks(inner);
                        };
                        return self.pick_each(found, pick, "target", false, site, write);
                    }
                }
            }
        };
        self.emit(Op::Aim(Targets { among, random }.into()));
        self.effects(action, site, Reach::Aimed, Some(&target.key));
    }

    /// `target_key` is warned of if nothing goes to the targets.
    fn effects(&mut self, action: &ActionSpec, site: Site, aimed: Reach, target_key: Option<&Place>) {
        let gives = action.recipient.as_ref().filter(|recipient| recipient.value == Recipient::Target);
        let mut to = Aiming {
            aimed,
            recipient: gives.map(|_| aimed),
            is_aim_used: false,
            is_recipient_used: action.emit.is_some(),
        };
        self.replies(action, site);
        self.unit_effects(action, site, &mut to);
        self.card_effects(action, site);
        for (verb, handling) in action.handlings() {
            self.handle(verb, handling, site);
            if verb.key() == "play" {
                self.replay(action, site);
            }
        }
        if action.play.is_none() {
            self.replay(action, site);
        }
        if let Some(deed) = &action.each_foe {
            self.each_foe(deed, site);
        }
        self.run_keys(action, site);
        self.choose(action, site);
        for (id, amount) in &action.keywords {
            to.is_aim_used |= self.keyword(id, amount, site, aimed);
        }
        self.closing_effects(action, site, &mut to);

        if let Some(recipient) = gives.filter(|_| !to.is_recipient_used) {
            let advice = "`recipient` does nothing here: it governs only `lose_hp`, `heal`, `block`, `set`, `remove`, `intent`, `flee` and `emit`. \
                To make an opponent draw, discard or get cards, write `each_foe = { discard = 2 }`";
            self.warn(&recipient.key, advice);
        }
        if let Some(key) = target_key.filter(|_| !to.is_aim_used) {
            let advice = "`target` does nothing here: it governs only `damage`, `plain_damage`, `apply` and `use` beside it, \
                and with `recipient = \"target\"` also `heal`, `block` and the like. It does not reach into `then`";
            self.warn(key, advice);
        }
    }

    /// What a trigger makes of the event that is about to happen.
    fn replies(&mut self, action: &ActionSpec, site: Site) {
        let is_before = matches!(site.setting, Setting::Trigger(hook) if hook.is_before() || hook == Hook::on(Event::DebuffIncoming));
        if let Some(cancel) = action.cancel.as_ref().filter(|cancel| cancel.value) {
            self.refuse_unless(is_before, &cancel.key, "only a `debuff_incoming` or a `before` trigger can cancel");
            self.emit(Op::Cancel);
        }
        if let Some(amount) = &action.amount {
            self.refuse_unless(is_before, amount.place(), "only a `before` trigger can change an event's amount");
            let amount = self.amount(amount, site.context);
            self.emit(Op::SetAmount(amount));
        }
    }

    /// For each target, `target` in the amount is that one.
    fn aimed_amount(&mut self, amount: &AmountSpec, site: Site, reach: Reach) -> Amount {
        let was_rebound = self.body.has_rebound_target;
        self.body.has_rebound_target |= reach == Reach::Aimed;
        let amount = self.amount(amount, site.context);
        self.body.has_rebound_target = was_rebound;
        amount
    }

    fn simple(
        &mut self,
        amount: &Option<AmountSpec>,
        effect: fn(Amount) -> Effect,
        site: Site,
        reach: impl FnOnce() -> Reach,
    ) {
        if let Some((amount, reach)) = amount.as_ref().map(|amount| (amount, reach())) {
            let amount = self.aimed_amount(amount, site, reach);
            self.affect(effect(amount), reach);
        }
    }

    fn changes(
        &mut self,
        changes: &Map<AmountSpec>,
        effect: fn(Quantity, Amount) -> Effect,
        site: Site,
        mut reach: impl FnMut() -> Reach,
    ) {
        for (id, amount) in changes {
            let reach = reach();
            let amount = self.aimed_amount(amount, site, reach);
            self.affect(effect(self.quantity(id), amount), reach);
        }
    }

    fn unit_effects(&mut self, action: &ActionSpec, site: Site, to: &mut Aiming) {
        match (&action.damage, &action.hits) {
            (Some(damage), hits) => {
                let reach = to.target();
                let hits = hits.as_ref().map_or(Amount::Fixed(1), |hits| self.aimed_amount(hits, site, reach));
                let damage = self.aimed_amount(damage, site, reach);
                self.affect(Effect::Attack { damage, hits }, reach);
            }
            (None, Some(hits)) => self.refuse_unless(false, hits.place(), "`hits` needs `damage` beside it"),
            (None, None) => {}
        }
        self.simple(&action.plain_damage, Effect::Damage, site, || to.target());
        self.simple(&action.lose_hp, Effect::LoseHp, site, || to.recipient());
        self.simple(&action.heal, Effect::Heal, site, || to.recipient());
        self.simple(&action.block, Effect::Block, site, || to.recipient());
        self.changes(&action.apply, Effect::Gain, site, || to.target());
        self.changes(&action.gain, Effect::Gain, site, || Reach::Oneself);
        self.changes(&action.set, Effect::Set, site, || to.recipient());
        for id in action.remove.iter() {
            let is_all = id.value == "all" && self.names.spec.statuses.raw(id).is_none();
            self.affect(
                if is_all { Effect::RemoveAll } else { Effect::Set(self.quantity(id), Amount::Fixed(0)) },
                to.recipient(),
            );
        }
    }

    fn card_effects(&mut self, action: &ActionSpec, site: Site) {
        let has_card = site.context.has(Context::CARD);
        for (name, amount) in &action.count {
            self.refuse_unless(has_card, &amount.key, "only a card has counters");
            let amount = self.amount(amount, site.context);
            self.affect(Effect::Count(self.names.counters.get_index_of(name).unwrap_or(0), amount), Reach::Oneself);
        }
        if let Some(reprice) = &action.reprice {
            self.refuse_unless(has_card, &reprice.key, "there is no card here to reprice");
            self.reprice(reprice, site);
        }
        self.arrivals(action, site);
        self.simple(&action.draw, Effect::Draw, site, || Reach::Oneself);
        self.simple(&action.energy, |amount| Effect::Gain(Quantity::Number(ENERGY), amount), site, || Reach::Player);
        self.transfers(action, site);
        match action.exhaust.as_ref().filter(|exhaust| matches!(exhaust.value, Exhaust::ThisCard(true))) {
            Some(_) if site.setting == Setting::Card && !site.is_nested => _ = self.emit(Op::MarkExhausted),
            Some(_)
                if has_card
                    && site.setting != Setting::Card
                    && !matches!(site.setting, Setting::Trigger(hook) if hook == Hook::on(Event::CardExhausted)) =>
            {
                self.affect(Effect::Move(EXHAUST, Spot::Top), Reach::Oneself);
            }
            Some(exhaust) => {
                let hint = "remove it here, or write `move = { from = \"it\", to = \"exhaust\" }`";
                self.errors.add(Error::at(&exhaust.key, "only a card can exhaust itself", hint));
            }
            None => {}
        }
    }

    fn reprice(&mut self, reprice: &Placed<RepriceSpec>, site: Site) {
        let ((Some(amount), None) | (None, Some(amount))) = (&reprice.to, &reprice.by) else {
            return self.errors.add(Error::at(
                &reprice.key,
                "`reprice` needs one of `to` and `by`",
                "write `reprice.to = 0`",
            ));
        };
        let amount = self.amount(amount, site.context);
        self.affect(
            Effect::Reprice { amount, is_change: reprice.by.is_some(), this_turn: reprice.this_turn },
            Reach::Oneself,
        );
    }

    fn arrivals(&mut self, action: &ActionSpec, site: Site) {
        let beside = action.arrive.as_ref().is_some_and(|arrival| arrival.beside);
        for (id, cards) in &action.create {
            let zone = self.zone(id, &cards.key);
            let spot = if beside { Spot::Beside } else { self.zones[zone].usual_spot() };
            for (id, count) in cards.iter() {
                let (kind, count) = (self.index(Section::Cards, id) as u16, self.amount(count, site.context));
                self.affect(Effect::Create { zone, spot, kind, count }, Reach::Oneself);
            }
        }
        for (id, count) in &action.spawn {
            self.refuse_unless(!self.is_versus, &count.key, "a duel has no room for enemies");
            let is_over = site.setting == Setting::Trigger(Hook::on(Event::FightEnd));
            self.refuse_unless(!is_over, &count.key, "no enemy can join a fight that has ended");
            let hp =
                action.arrive.as_ref().and_then(|arrival| arrival.hp.as_ref()).map(|hp| self.amount(hp, site.context));
            let (kind, count) = (self.index(Section::Enemies, id), self.amount(count, site.context));
            self.affect(Effect::Spawn { kind, count, hp, beside }, Reach::Oneself);
        }
        let is_idle = |arrival: &&Placed<super::super::spec::ArrivalSpec>| {
            action.spawn.is_empty() && (action.create.is_empty() || arrival.hp.is_some())
        };
        if let Some(arrival) = action.arrive.as_deref().filter(is_idle) {
            self.warn(
                &arrival.key,
                "`arrive` does nothing here: its `hp` is for `spawn`, and its `beside` for `spawn` and `create`",
            );
        }
    }

    fn replay(&mut self, action: &ActionSpec, site: Site) {
        if let Some(count) = &action.replay {
            let is_allowed = site.context.has(Context::CARD) && (site.is_nested || site.setting != Setting::Card);
            self.refuse_unless(is_allowed, count.place(), "only a trigger or a selector has a card to play again");
            self.body.sees_cards = true;
            self.simple(&action.replay, Effect::Replay, site, || Reach::Oneself);
        }
    }

    fn closing_effects(&mut self, action: &ActionSpec, site: Site, to: &mut Aiming) {
        if let Some(id) = &action.intent {
            let intent = self.intent(id);
            self.affect(intent, to.recipient());
        }
        if action.flee {
            self.affect(Effect::Flee, to.recipient());
        }
        if let Some(later) = &action.later {
            self.later(later, site);
        }
        if let Some(first) = action.decide.first() {
            self.refuse_unless(site.setting == Setting::Phase, &first.place, "only a phase can wait for a player");
            let ability = |id: &Word| self.errors.keep(self.names.ability(id).map_err(|problem| problem.at(&id.place)));
            let offered = action
                .decide
                .iter()
                .filter_map(ability)
                .fold(0, |offered, index| offered | super::super::state::bit(index));
            self.decide(offered, site);
        }
        if let Some(verdict) = &action.end {
            if verdict.value == Verdict::Score && self.names.spec.rules.settings.score.is_empty() {
                self.errors.add(Error::at(
                    &verdict.place,
                    "the rules have no score",
                    "add `score = \"...\"` to `[rules]`",
                ));
            }
            self.emit(Op::End(verdict.value));
        }
    }

    fn intent(&mut self, id: &Word) -> Effect {
        let enemies = self.names.spec.enemies.iter();
        let moves: Vec<&str> =
            enemies.flat_map(|(_, enemy)| enemy.get("moves")).flat_map(|moves| moves.keys()).collect();
        if !moves.contains(&id.as_str()) {
            self.errors.add(Problem::unknown("move", id, moves).at(&id.place));
        }
        let index = |moves: &[std::sync::Arc<str>]| {
            moves.iter().position(|known| **known == *id.value).map(|index| index as u8)
        };
        Effect::Intent(self.names.units.iter().map(|(_, moves)| index(moves)).collect())
    }
}
