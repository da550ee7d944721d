//! The effects of one action, in the order written.

use super::actions::{Setting, Site};
use super::{Compiler, Section};
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{DISCARD, ENERGY, EXHAUST, HAND, Hook, Quantity, bit};
use crate::game::battle::rules::{Amount, Destination, Effect, Op, Reach, Stand};
use crate::game::battle::spec::{
    ActionSpec, AmountSpec, EffectSpec, Event, Exhaust, Map, Recipient, RepriceSpec, Spot, Verdict, Word,
};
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
        self.note_effect(&effect);
        self.emit(Op::Affect(effect, reach));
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

    /// `target_key` is warned of if nothing goes to the targets.
    pub(super) fn effects(&mut self, action: &ActionSpec, site: Site, aimed: Reach, target_key: Option<&Place>) {
        let gives = action.recipient.as_ref().filter(|recipient| recipient.value == Recipient::Target);
        let mut to = Aiming {
            aimed,
            recipient: gives.map(|_| aimed),
            is_aim_used: false,
            is_recipient_used: action.emit.is_some(),
        };
        for effect in &action.effects {
            self.effect(effect, action, site, &mut to);
        }
        self.check_companions(action);
        if let Some(recipient) = gives.filter(|_| !to.is_recipient_used) {
            let advice = "`recipient` does nothing here: it governs only `lose_hp`, `heal`, `block`, `set`, `remove`, `intent`, `rethink`, `flee` and `emit`. \
                To make an opponent draw, discard or get cards, write `each_foe = { discard = 2 }`";
            self.warn(&recipient.key, advice);
        }
        if let Some(key) = target_key.filter(|_| !to.is_aim_used) {
            let advice = "`target` does nothing here: it governs only `damage`, `plain_damage`, `apply` and `use`, \
                and with `recipient = \"target\"` also `heal`, `block` and the like";
            self.warn(key, advice);
        }
    }

    fn effect(&mut self, effect: &Placed<EffectSpec>, action: &ActionSpec, site: Site, to: &mut Aiming) {
        let (key, has_card) = (&effect.key, site.context.has(Context::CARD));
        let is_before = matches!(site.setting, Setting::Trigger(hook) if hook.is_before() || hook == Hook::on(Event::DebuffIncoming));
        match &effect.value {
            EffectSpec::Cancel(false)
            | EffectSpec::Rethink(false)
            | EffectSpec::Flee(false)
            | EffectSpec::Exhaust(Exhaust::ThisCard(false)) => {}
            EffectSpec::Cancel(true) if self.body.may_rest => {
                let resting = self.traits.resting.unwrap_or_else(|| self.reserve_number());
                self.traits.resting = Some(resting);
                self.emit(Op::SkipTurn(resting));
            }
            EffectSpec::Cancel(true) => {
                self.refuse_unless(is_before, key, "only a `debuff_incoming` or a `before` trigger can cancel");
                self.emit(Op::Cancel);
            }
            EffectSpec::Amount(amount) => {
                self.refuse_unless(is_before, amount.place(), "only a `before` trigger can change an event's amount");
                let amount = self.amount(amount, site.context);
                self.emit(Op::SetAmount(amount));
            }
            EffectSpec::Damage(damage) => {
                let reach = to.target();
                let hits = action.hits.as_ref().map_or(Amount::Fixed(1), |hits| self.aimed_amount(hits, site, reach));
                self.simple(damage, |damage| Effect::Attack { damage, hits }, site, reach);
            }
            EffectSpec::PlainDamage(amount) => self.simple(amount, Effect::Damage, site, to.target()),
            EffectSpec::LoseHp(amount) => self.simple(amount, Effect::LoseHp, site, to.recipient()),
            EffectSpec::Heal(amount) => self.simple(amount, Effect::Heal, site, to.recipient()),
            EffectSpec::Block(amount) => self.simple(amount, Effect::Block, site, to.recipient()),
            EffectSpec::Apply(changes) => self.changes(changes, Effect::Gain, site, || to.target()),
            EffectSpec::Gain(changes) => self.changes(changes, Effect::Gain, site, || Reach::Oneself),
            EffectSpec::Set(changes) => self.changes(changes, Effect::Set, site, || to.recipient()),
            EffectSpec::Lasting(status) => match &status.0 {
                Some(id) => self.affect(Effect::Gain(self.quantity(id), Amount::Fixed(1)), Reach::Oneself),
                None => self.errors.add(Error::at(key, "`lasting` stands on a card itself", "`gain` a status here")),
            },
            EffectSpec::Remove(ids) => ids.iter().for_each(|id| self.remove(id, to.recipient())),
            EffectSpec::Count(counters) => {
                for (name, amount) in counters {
                    self.refuse_unless(has_card, &amount.key, "only a card has counters");
                    let counter = self.names.counters.get_index_of(name).unwrap_or(0);
                    self.simple(amount, |amount| Effect::Count(counter, amount), site, Reach::Oneself);
                }
            }
            EffectSpec::Reprice(reprice) => {
                self.refuse_unless(has_card, key, "there is no card here to reprice");
                self.reprice(reprice, key, site);
            }
            EffectSpec::Create(zones) => self.create(zones, action, site),
            EffectSpec::Spawn(enemies) => self.spawn(enemies, action, site),
            EffectSpec::Draw(count) => self.simple(count, Effect::Draw, site, Reach::Oneself),
            EffectSpec::Energy(amount) => {
                self.simple(amount, |amount| Effect::Gain(Quantity::Number(ENERGY), amount), site, Reach::Player)
            }
            EffectSpec::Retrieve(cards) => self.transfer("retrieve", cards, [DISCARD, HAND], site),
            EffectSpec::Discard(cards) => self.transfer("discard", cards, [HAND, DISCARD], site),
            EffectSpec::Exhaust(Exhaust::Others(cards)) => self.transfer("exhaust", cards, [HAND, EXHAUST], site),
            EffectSpec::Exhaust(Exhaust::ThisCard(true)) => self.exhaust_itself(key, site),
            EffectSpec::Replay(count) => {
                let is_allowed = has_card && (site.is_nested || site.setting != Setting::Card);
                self.refuse_unless(is_allowed, count.place(), "only a trigger or a selector has a card to play again");
                self.body.sees_cards = true;
                self.simple(count, Effect::Replay, site, Reach::Oneself);
            }
            EffectSpec::EachFoe(action) => self.each_foe(action, site),
            EffectSpec::Fight(fight) => self.fight(fight, key, site),
            EffectSpec::Roll(pools) => pools.iter().for_each(|pool| self.roll(pool)),
            EffectSpec::Offer(offer) => self.offer(offer, site),
            EffectSpec::Choose(branches) => self.choose(branches, site),
            EffectSpec::Use(keywords) => {
                keywords.iter().for_each(|(id, amount)| to.is_aim_used |= self.keyword(id, amount, site, to.aimed))
            }
            EffectSpec::Intent(id) => {
                let intent = self.intent(id);
                self.affect(intent, to.recipient());
            }
            EffectSpec::Rethink(true) => self.affect(Effect::Rethink, to.recipient()),
            EffectSpec::Flee(true) => self.affect(Effect::Flee, to.recipient()),
            EffectSpec::Later(action) => self.later(action, site),
            EffectSpec::Decide(abilities) => self.wait_for(abilities, site),
            EffectSpec::End(verdict) => self.end(*verdict, &effect.place),
            picking => picking.handling().into_iter().for_each(|(verb, it)| self.handle(verb, it, None, site)),
        }
    }

    /// `hits` and `arrive` only say more of another key.
    fn check_companions(&mut self, action: &ActionSpec) {
        if let Some(hits) = &action.hits {
            let attacks = action.has(|effect| matches!(effect, EffectSpec::Damage(_)));
            self.refuse_unless(attacks, hits.place(), "`hits` needs `damage` beside it");
        }
        let Some(arrival) = &action.arrive else { return };
        let is_heeded = |effect: &EffectSpec| {
            matches!(effect, EffectSpec::Spawn(_))
                || matches!(effect, EffectSpec::Create(_)) && arrival.hp.is_none() && !arrival.leftmost
        };
        if !action.has(is_heeded) {
            let advice = "`arrive` does nothing here: its `hp` and `leftmost` are for `spawn`, and its `beside` for `spawn` and `create`";
            self.warn(&arrival.key, advice);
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

    fn simple(&mut self, amount: &AmountSpec, effect: impl FnOnce(Amount) -> Effect, site: Site, reach: Reach) {
        let amount = self.aimed_amount(amount, site, reach);
        self.affect(effect(amount), reach);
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

    fn remove(&mut self, id: &Word, reach: Reach) {
        let is_all = id.value == "all" && self.names.spec.statuses.raw(id).is_none();
        self.affect(if is_all { Effect::RemoveAll } else { Effect::Set(self.quantity(id), Amount::Fixed(0)) }, reach);
    }

    fn exhaust_itself(&mut self, key: &Place, site: Site) {
        let is_exhausted_already = site.setting == Setting::Trigger(Hook::on(Event::CardExhausted));
        if site.setting == Setting::Card && !site.is_nested {
            self.note_write("exhaust", Some(1));
            self.emit(Op::MarkExhausted);
        } else if site.context.has(Context::CARD) && site.setting != Setting::Card && !is_exhausted_already {
            self.affect(Effect::Move(Destination::own(EXHAUST)), Reach::Oneself);
        } else {
            let hint = "remove it here, or write `move = { from = \"it\", to = \"exhaust\" }`";
            self.errors.add(Error::at(key, "only a card can exhaust itself", hint));
        }
    }

    fn reprice(&mut self, reprice: &RepriceSpec, key: &Place, site: Site) {
        let ((Some(amount), None) | (None, Some(amount))) = (&reprice.to, &reprice.by) else {
            return self.errors.add(Error::at(key, "`reprice` needs one of `to` and `by`", "write `reprice.to = 0`"));
        };
        let (is_change, this_turn) = (reprice.by.is_some(), reprice.this_turn);
        self.simple(amount, |amount| Effect::Reprice { amount, is_change, this_turn }, site, Reach::Oneself);
    }

    fn create(&mut self, zones: &Map<Map<AmountSpec>>, action: &ActionSpec, site: Site) {
        let beside = action.arrive.as_ref().is_some_and(|arrival| arrival.beside);
        for (id, cards) in zones {
            let zone = self.zone(id, &cards.key);
            let spot = if beside { Spot::Beside } else { self.zones[zone].usual_spot() };
            for (id, count) in cards.iter() {
                let kind = self.index(Section::Cards, id) as u16;
                self.simple(count, |count| Effect::Create { zone, spot, kind, count }, site, Reach::Oneself);
            }
        }
    }

    fn spawn(&mut self, enemies: &Map<AmountSpec>, action: &ActionSpec, site: Site) {
        let stand = match action.arrive.as_deref() {
            Some(arrival) if arrival.leftmost => {
                self.refuse_unless(!arrival.beside, &arrival.key, "they stand `beside` or `leftmost`, not both");
                Stand::Leftmost
            }
            Some(arrival) if arrival.beside => Stand::Beside,
            _ => Stand::Rightmost,
        };
        for (id, count) in enemies {
            self.refuse_unless(!self.is_versus, &count.key, "a duel has no room for enemies");
            let is_over = site.setting == Setting::Trigger(Hook::on(Event::FightEnd));
            self.refuse_unless(!is_over, &count.key, "no enemy can join a fight that has ended");
            let hp = action.arrive.as_ref().and_then(|arrival| arrival.hp.as_ref());
            let hp = hp.map(|hp| self.amount(hp, site.context));
            let kind = self.index(Section::Enemies, id);
            self.simple(count, |count| Effect::Spawn { kind, count, hp, stand }, site, Reach::Oneself);
        }
    }

    fn wait_for(&mut self, abilities: &[Word], site: Site) {
        let Some(first) = abilities.first() else { return };
        self.refuse_unless(site.setting == Setting::Phase, &first.place, "only a phase can wait for a player");
        let ability = |id: &Word| self.errors.keep(self.names.ability(id).map_err(|problem| problem.at(&id.place)));
        let offered = abilities.iter().filter_map(ability).fold(0, |offered, index| offered | bit(index));
        self.decide(offered, site);
    }

    fn end(&mut self, verdict: Verdict, place: &Place) {
        if verdict == Verdict::Score && self.names.spec.rules.settings.score.is_empty() {
            self.errors.add(Error::at(place, "the rules have no score", "add `score = \"...\"` to `[rules]`"));
        }
        self.emit(Op::End(verdict));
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
