//! Zones, the cards that start in them, and the spec's own numbers.

use super::cast::Roster;
use super::{Compiler, Section};
use crate::game::battle::formula::{Context, UNIT_FIELDS};
use crate::game::battle::pieces::SLACK;
use crate::game::battle::pieces::{
    BUILT_IN_ZONES, Card, DISCARD, DRAW, ENERGY, HAND, MAX_AMOUNT, MAX_CARDS, MAX_KEPT, MAX_UNITS, MAX_ZONES, Piles,
};
use crate::game::battle::rules::{Ability, CardNumbers, Carry, Decay, NumberKind, Role, Zone};
use crate::game::battle::spec::{Audience, Overflow, ZoneSpec};
use crate::source::Error;

const WORDS: [&str; BUILT_IN_ZONES.len()] =
    ["the hand", "the draw pile", "the discards", "the exhaust pile", "nowhere", "play"];

impl Compiler<'_> {
    pub(super) fn compile_zones(&mut self) -> Vec<Zone> {
        let (names, unchanged) = (self.names, ZoneSpec::default());
        for (id, zone) in &names.spec.zones {
            let is_usual = BUILT_IN_ZONES.contains(&id.as_str());
            let is_fixed =
                ["gone", "resolving"].contains(&id.as_str()) || is_usual && (zone.hp.is_some() || zone.stacked);
            self.refuse_unless(!is_fixed, &zone.key, "every game has this zone, and it cannot be changed so");
            let is_dimension =
                ["enemies", "allies", "draw_pile", "discard_pile", "exhaust_pile", "card", "params", "result"]
                    .contains(&id.as_str());
            self.refuse_unless(!is_dimension, &zone.key, "formulas already use this name");
            let is_kept = zone.kept || names.zone(id).ok() == names.deck();
            self.refuse_unless(
                !is_kept || !is_usual && zone.hp.is_none(),
                &zone.key,
                "this zone cannot outlast a fight",
            );
            self.refuse_unless(
                zone.hp.is_none() || !zone.stacked && !zone.shared,
                &zone.key,
                "a zone of units can be neither stacked nor shared",
            );
            self.refuse_unless(
                zone.hp.is_none() && !zone.stacked || zone.seen_by.is_none_or(|seen| seen == Audience::All),
                &zone.key,
                "everyone sees units and stacks",
            );
        }
        let settings = &names.spec.rules.settings;
        let zone = |(index, id): (usize, &str)| {
            let spec = names.spec.zones.get(id).map_or(&unchanged, |zone| &zone.value);
            let limit = if spec.limit.is_none() && index == HAND { &settings.hand_limit } else { &spec.limit };
            let usual_refill = (index == DRAW && settings.reshuffle != Some(false)).then_some(DISCARD);
            Zone {
                id: id.into(),
                name: spec
                    .name
                    .clone()
                    .unwrap_or_else(|| WORDS.get(index).map_or_else(|| format!("the {id}"), |words| (*words).into())),
                is_shared: spec.shared,
                seen_by: spec
                    .seen_by
                    .unwrap_or(*[Audience::Owner, Audience::Nobody].get(index).unwrap_or(&Audience::All)),
                limit: self.fixed(limit, 1..=MAX_CARDS as i64).map_or(usize::MAX, |limit| limit as usize),
                when_full: spec.when_full.unwrap_or(if index == HAND { Overflow::Discard } else { Overflow::Refuse }),
                refill: spec
                    .refill
                    .as_ref()
                    .map(|id| self.zone(id, &id.place))
                    .filter(|refill| *refill != index)
                    .or(usual_refill),
                is_stacked: spec.stacked,
                is_kept: spec.kept || names.deck() == Some(index),
                hp: spec.hp.as_ref().map(|hp| self.amount(hp, Context::FIGHT.and(Context::CARD))),
            }
        };
        let zones: Vec<Zone> = names.zone_ids().enumerate().map(zone).collect();
        for (id, refill) in names.spec.zones.values().filter_map(|zone| Some((zone, zone.refill.as_ref()?))) {
            let is_plain = |zone: &Zone| zone.hp.is_none() && !zone.is_stacked;
            let are_plain =
                id.hp.is_none() && !id.stacked && names.zone(refill).is_ok_and(|refill| is_plain(&zones[refill]));
            self.refuse_unless(
                are_plain || names.zone(refill).is_err(),
                &refill.place,
                "units and stacks cannot be shuffled",
            );
        }
        zones
    }

    /// By seat and zone, the index of its pile. A shared zone is the first seat's.
    pub(super) fn pile_indices(&self) -> [[u8; MAX_ZONES]; 8] {
        let index = |seat: usize, zone: usize| match self.zones.get(zone) {
            Some(rules) if seat < self.names.seats && !rules.is_shared => (seat * self.zones.len() + zone) as u8,
            _ => zone as u8,
        };
        std::array::from_fn(|seat| std::array::from_fn(|zone| index(seat, zone)))
    }

    pub(super) fn lay_out(&mut self, roster: &Roster) -> (Piles, CardNumbers) {
        let (counters, has_stacks) = (self.names.counters.len(), self.zones.iter().any(|zone| zone.is_stacked));
        let after_costs = counters + 2 * usize::from(self.reprices);
        let stride = after_costs + usize::from(has_stacks);
        let (cost, left) = (self.reprices.then_some(counters), has_stacks.then_some(after_costs));
        let (mut piles, mut numbers, mut units) =
            (Piles::default(), CardNumbers { stride, cost, left, ..CardNumbers::default() }, 0);
        for (seat, member) in roster.members.iter().enumerate() {
            let mut copies = vec![0_u16; self.names.cards.len()];
            let deck_size: usize =
                member.stock.get(&DRAW).into_iter().flatten().map(|(_, count)| usize::from(*count)).sum();
            for (zone, rules) in self.zones.iter().enumerate() {
                let is_here = seat == 0 || !rules.is_shared;
                // A run's draw pile is made from the deck as each fight begins.
                let (is_deck, is_empty) = (self.names.deck() == Some(zone), roster.is_run && zone == DRAW);
                let own = [(!is_empty).then_some(zone), is_deck.then_some(DRAW)].into_iter().flatten();
                let stocks = roster.stock.get(&zone).into_iter().chain(own.filter_map(|zone| member.stock.get(&zone)));
                let mut cards = Vec::new();
                for (id, count) in stocks.filter(|_| is_here).flatten() {
                    let kind = self.index(Section::Cards, id);
                    for _ in 0..if rules.is_stacked { 1 } else { *count } {
                        let Some(copy) = copies.get_mut(kind).filter(|_| numbers.ids < Card::NONE.id - 1) else {
                            continue;
                        };
                        cards.push(Card { kind: kind as u16, copy: *copy, id: numbers.ids, ..Card::NONE });
                        (*copy, numbers.ids) = (*copy + 1, numbers.ids + 1);
                        numbers.at_start.extend(
                            (0..stride)
                                .map(|at| if Some(at) == left && rules.is_stacked { (*count).into() } else { 0 }),
                        );
                    }
                }
                units += if rules.hp.is_some() { cards.len() } else { 0 };
                let room = if zone <= DISCARD && is_here { rules.limit.min(deck_size + 2) } else { 1 };
                piles.add(&cards, room + if zone == HAND { SLACK } else { 0 });
            }
        }
        self.traits.starts_with_units = units > 0;
        if units + roster.members.len() > MAX_UNITS || numbers.ids == Card::NONE.id - 1 {
            let cause = format!("the table starts past the limit of {MAX_UNITS} units or {} cards", Card::NONE.id - 2);
            self.errors.add(Error::at(&self.names.spec.player.key, cause, "use fewer"));
        }
        (piles, numbers)
    }

    pub(super) fn refuse_too_many_kept(&mut self, numbers: &[NumberKind]) {
        if let Some(number) = numbers.iter().filter(|number| number.is_kept).nth(MAX_KEPT) {
            let cause = format!("this is past the limit of {MAX_KEPT} kept numbers and statuses");
            self.errors.add(Error::at(&number.place, cause, "keep fewer"));
        }
    }

    /// Gives each number that a turn sets anew a place for what has come to it since the last.
    pub(super) fn reserve_carries(&mut self, numbers: &mut [NumberKind], abilities: &[Ability]) {
        let refilled = Vec::from_iter(self.renewed.iter().map(|(number, _)| *number).chain([ENERGY]));
        for number in if self.traits.keeps_gains { refilled } else { Vec::new() } {
            let pays = |ability: &Ability| ability.currency == number || ability.pay.iter().any(|it| it.0 == number);
            let is_currency = number == ENERGY || abilities.iter().any(pays);
            numbers[number].carry = Some(Carry { at: self.reserve_number(), is_currency });
        }
    }

    /// Energy, and the spec's own.
    pub(super) fn resources(&mut self) -> Vec<NumberKind> {
        let spec = &self.names.spec;
        let mut resources = vec![NumberKind {
            range: 0..=MAX_AMOUNT,
            ..NumberKind::new("energy", None, Role::Resource, &spec.player.key)
        }];
        for (at, (id, number)) in (ENERGY + 1..).zip(&spec.numbers) {
            if UNIT_FIELDS.contains(&id.as_str()) || id == "energy" {
                let cause = format!("every unit already has `{id}`");
                self.errors.add(Error::at(&number.key, cause, "give it another name, or remove it"));
            }
            let least = self.fixed(&number.min, -MAX_AMOUNT..=0).unwrap_or(0);
            let most = self.fixed(&number.max, 0..=MAX_AMOUNT).unwrap_or(MAX_AMOUNT);
            if let Some(start) = &number.start {
                let start = self.amount(start, Context::FIGHT.and(Context::CARD));
                self.starting.push((at, start));
            }
            if let Some(each_turn) = &number.each_turn {
                let each_turn = self.amount(each_turn, Context::FIGHT);
                self.renewed.push((at, each_turn));
            }
            self.decays_at(number.ends, Decay { number: at, is_whole: true, condition: None });
            resources.push(NumberKind {
                range: least..=most,
                is_kept: number.kept,
                ..NumberKind::new(id, number.name.as_ref(), Role::Resource, &number.key)
            });
        }
        resources
    }
}
