//! Cards, and the abilities that they are used with.

use std::sync::Arc;

use super::Compiler;
use super::actions::{Body, Setting, Site};
use super::reach::upgrade_of;
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{DISCARD, ENERGY, GONE, HAND, Hook, PLAY, Pc};
use crate::game::battle::rules::{Ability, Aim, Amount, CardKind, Holder, NumberKind, Op, Origin, Role, Subject};
use crate::game::battle::spec::{AbilitySpec, Audience, CardSpec, Event, Overflow, TargetSpec};
use crate::game::hash_text;
use crate::source::{Error, Place, Placed, Problem};

const PRICING: Context = Context::SEEN.and(Context::CARD).and(Context::PRICING);

fn price_list((number, amount): &(usize, Amount)) -> Option<(usize, Vec<i64>)> {
    let Amount::Computed(code) = amount else { return None };
    Some((*number, code.by_kind()?.iter().map(|price| price.to_i64()).collect::<Option<_>>()?))
}

impl Compiler<'_> {
    /// By kind of card, the zone that takes it when it is played.
    pub(super) fn takers(&mut self) -> Vec<Option<usize>> {
        let mut takers = vec![None; self.names.cards.len()];
        for (id, zone) in &self.names.spec.zones {
            let Some(takes) = self.condition(&zone.takes, Context::FIGHT.and(Context::CARD)) else { continue };
            let problem = || {
                takes.error(
                    "this has to depend on the card alone".into(),
                    "read only what is printed, such as `card.type`",
                )
            };
            let (Some(holds), zone) = (self.errors.keep(takes.by_kind().ok_or_else(problem)), self.zone(id, &zone.key))
            else {
                continue;
            };
            takers.iter_mut().zip(holds).for_each(|(taker, holds)| *taker = taker.or(holds.is_true().then_some(zone)));
        }
        takers
    }

    fn aim(&mut self, target: &Placed<TargetSpec>, setting: Setting) -> Aim {
        let found = self.unit_selector(target, Site::new(setting, Context::SEEN.and(Context::CARD)));
        self.traits.is_only_cards = false;
        Aim::Selected { selector: found.selector.into(), is_optional: found.is_optional }
    }

    pub(super) fn card(&mut self, kind: usize, id: &Arc<str>, card: &CardSpec, enters: Option<usize>) -> CardKind {
        let (CardSpec { face, action, .. }, source) = (card, self.names.source(id));
        self.note_card(id, card);
        let cost = match &face.cost {
            Some(cost) if cost.0.text().is_some_and(|text| text.trim().eq_ignore_ascii_case("x")) => {
                self.profile().reads.insert("x".into());
                None
            }
            Some(cost) => Some(self.whole_at_least(cost, PRICING, 0)),
            None => Some(Amount::Fixed(0)),
        };
        let condition = self.condition(&face.playable_if, PRICING);
        let price = match (&cost, &condition) {
            _ if self.traits.shuns_shortcuts => None,
            _ if face.unplayable => Some(i64::MAX),
            (Some(Amount::Fixed(cost)), None) => Some(*cost),
            _ => None,
        };
        let own_aim = action
            .target
            .as_ref()
            .filter(|target| self.is_chosen_selector(target))
            .map(|target| self.aim(target, Setting::Card));
        let site = Site::new(Setting::Card, Context::SEEN.and(Context::CARD).and(Context::X));
        let site = Site { is_aim_chosen: own_aim.is_some(), ..site };
        let (program, aims) = self.build(Body { source, ..Body::default() }, |this| {
            let cancelled = this.announce(Hook::before(Event::CardPlayed), Subject::Card);
            this.fire(Hook::on(Event::CardPlayed), Subject::Card);
            let comes_to_life = enters.is_some_and(|zone| this.zones[zone].hp.is_some());
            this.ops.extend(enters.map(Op::Enter));
            this.settle_if(comes_to_life);
            let plain = this.summarise(|this| {
                this.ops.extend(card.exhausts.then_some(Op::MarkExhausted));
                this.action(action, site);
            });
            if comes_to_life {
                this.settle_if(true);
                let has_listeners = this.fire(Hook::on(Event::Appeared), Subject::Arrival);
                this.settle_if(has_listeners);
            }
            this.fire(Hook::on(Event::CardResolved), Subject::Card);
            if let Some(cancelled) = cancelled {
                this.land(cancelled);
            }
            this.ops.extend([Op::PutAway, Op::Stow]);
            plain.filter(|_| enters.is_none())
        });
        if let Some(zone) = enters {
            self.check_listening(card, zone);
            self.traits.crowded_zones |= u32::from(self.zones[zone].when_full == Overflow::Refuse) << zone;
        }
        let mut numbers = self.starting_numbers(&face.statuses, Context::FIGHT.and(Context::CARD));
        face.statuses.keys().zip(&numbers).for_each(|(id, (_, stacks))| self.note_write(id, stacks.fixed()));
        if let Some(first) = face.statuses.values().next().filter(|_| self.zones.iter().all(|zone| zone.hp.is_none())) {
            self.warn(&first.key, "a card's `statuses` do nothing, since no zone has `hp` to make a unit of it");
        }
        numbers.extend(
            self.names.texts.get_index_of(&kind).map(|text| (self.names.first_text() + text, Amount::Fixed(1))),
        );
        let upgrade = upgrade_of(self.names, id, card);
        if let Some(id) = upgrade.as_ref() {
            self.errors.keep(self.names.spec.cards.index("card", id, &id.place));
        }
        CardKind {
            id: id.clone(),
            name: face.name.clone().unwrap_or_else(|| id.to_string()),
            source,
            tags: self.names.tags_on(id),
            identity: hash_text(id),
            cost,
            unplayable: face.unplayable,
            condition,
            price,
            modifiers: 0,
            program,
            aim: own_aim.unwrap_or(if aims { Aim::AnyFoe } else { Aim::Nothing }),
            ethereal: face.ethereal,
            retain: face.retain,
            innate: face.innate,
            enters,
            after_play: if face.vanish { GONE } else { DISCARD },
            is_upgradable: upgrade.is_some(),
            upgrade: upgrade.and_then(|id| self.reach.cards.get_index_of(id.as_str())).map(|kind| kind as u16),
            numbers,
            fields: self.names.modified_fields.iter().map(|field| self.printed_whole(id, field)).collect(),
        }
    }

    fn printed_whole(&self, card: &str, field: &str) -> i64 {
        let written = self.names.cards.get(card).and_then(|card| card.get(field));
        written.or(self.names.spec.card_fields.raw(field)).and_then(|it| it.number()?.to_i64()).unwrap_or(0)
    }

    /// Compiles a card's triggers and modifiers. Gives the number that marks a unit as having them, if one can.
    pub(super) fn card_text(&mut self, kind: usize, id: &str, card: &CardSpec) -> Option<NumberKind> {
        let number = self.names.texts.get_index_of(&kind).map(|text| self.names.first_text() + text);
        let holder = Holder { number, card: Some((kind as u16, 0)), source: self.names.source(id) };
        self.passives(&card.passives, holder, None);
        number.map(|_| NumberKind::new(id, card.face.name.as_ref(), Role::Text, &self.names.spec.player.key))
    }

    pub(super) fn put_away(&mut self) -> Pc {
        self.ops.extend([Op::PutAway, Op::Stow]);
        self.here() - 2
    }

    pub(super) fn resource(&mut self, id: &str, place: &Place) -> usize {
        let found =
            self.names.resource(id).ok_or_else(|| Problem::unknown("number", id, self.names.resource_ids()).at(place));
        self.errors.keep(found).unwrap_or(ENERGY)
    }

    pub(super) fn ability(&mut self, index: usize, id: &str, spec: &AbilitySpec) -> Ability {
        let place = self.names.spec.abilities.get(id).map_or(&self.names.spec.player.key, |ability| &ability.key);
        let from = match &spec.from {
            None if index == PLAY => Origin::Zone(HAND),
            None => Origin::Nothing,
            Some(word) if word.value == "units" && self.names.zone(word).is_err() => Origin::Units,
            Some(word) => Origin::Zone(self.zone(word, &word.place)),
        };
        let fault = match (from, &spec.body) {
            (_, Some(_)) if index == PLAY => {
                Some(("`play` runs each card's own action", "give this ability another id"))
            }
            (Origin::Nothing | Origin::Units, None) => {
                Some(("this ability does nothing", "add `do`, or `from` with a zone of cards"))
            }
            (Origin::Zone(zone), _) if self.zones[zone].seen_by == Audience::Nobody => {
                Some(("a player cannot choose among cards that nobody sees", "use `do` with a `top` selector"))
            }
            _ => None,
        };
        if let Some((cause, hint)) = fault {
            self.errors.add(Error::at(place, cause, hint));
        }
        let idle = if spec.body.is_some() {
            [spec.to.as_ref(), spec.currency.as_ref()].into_iter().flatten().next().map(|it| &it.key)
        } else {
            spec.target.as_ref().map(|it| &it.key)
        };
        if let Some(key) = idle {
            self.warn(key, "this key does nothing here: `to` and `currency` are for an ability without `do`, and `target` for one with it");
        }
        let context = if from == Origin::Nothing { Context::SEEN } else { Context::SEEN.and(Context::CARD) };
        let source = self.names.source(id);
        let body = spec.body.as_ref().map(|actions| {
            let own_aim = spec.target.as_ref().map(|target| self.aim(target, Setting::Ability));
            let (program, aims) = self.build(Body { source, ..Body::default() }, |this| {
                this.actions(actions, Site::new(Setting::Ability, context));
                None
            });
            (program, own_aim.unwrap_or(if aims { Aim::AnyFoe } else { Aim::Nothing }))
        });
        let per_turn =
            spec.per_turn.as_ref().map(|limit| (self.reserve_number(), self.whole_at_least(limit, context, 0)));
        self.traits.required_abilities |= u32::from(spec.required) << index;
        let is_stacked = matches!(from, Origin::Zone(zone) if self.zones[zone].is_stacked);
        let pay = Vec::from_iter(
            spec.pay.iter().map(|(id, amount)| (self.resource(id, &amount.key), self.whole(amount, context))),
        );
        Ability {
            id: id.into(),
            name: spec
                .name
                .clone()
                .unwrap_or_else(|| format!("uses {id}{}", if matches!(from, Origin::Zone(_)) { " on" } else { "" })),
            source,
            from,
            condition: self.condition(&spec.condition, context),
            currency: spec.currency.as_ref().map_or(ENERGY, |id| self.resource(id, &id.place)),
            price_list: pay.iter().find_map(price_list).filter(|_| !self.traits.shuns_shortcuts),
            pay,
            to: spec.to.as_ref().map(|id| self.zone(id, &id.place)),
            is_unconditional: spec.condition.is_none()
                && spec.pay.is_empty()
                && per_turn.is_none()
                && body.is_none()
                && !is_stacked,
            has_one_aim: !self.traits.shuns_shortcuts
                && matches!(&body, Some((_, Aim::Selected { selector, .. })) if selector.is_impersonal()),
            per_turn,
            body,
        }
    }
}
