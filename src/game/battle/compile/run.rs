//! Acts, pools, and the keys `roll`, `offer` and `fight`.

use std::ops::Range;

use indexmap::IndexSet;

use super::actions::{Body, Setting, Site};
use super::cast::{checked_enemies, checked_pick};
use super::{Compiler, Section};
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{HAND, MAX_AMOUNT};
use crate::game::battle::rules::{
    Amount, Goods, Lineup, MAX_DRAWS, MAX_FLOORS, MAX_POOL_ENTRIES, Offer, Op, PoolEntry, Ratio, Run,
};
use crate::game::battle::spec;
use crate::game::battle::spec::{AmountSpec, Fight, OfferSpec, Verdict};
use crate::source::{Error, Errors, Place, Placed};

fn site() -> Site {
    Site::new(Setting::Run, Context::SEEN)
}

impl Compiler<'_> {
    pub(super) fn run(&mut self) -> Run {
        let (acts, mut floors) = (&self.names.spec.acts, 0);
        let (program, _) = self.build(Body::default(), |this| {
            for (index, act) in acts.values().enumerate() {
                this.emit(Op::NewAct(index as u16));
                this.actions(&act.start, site());
                this.settle_if(true);
                for floor in &act.floors {
                    let times = this.fixed(&floor.head.times, 0..=MAX_FLOORS as i64).unwrap_or(1);
                    floors += times as usize;
                    this.repeated(Amount::Fixed(times), site(), |this| {
                        this.emit(Op::NewFloor);
                        this.action(&floor.action, site());
                        this.settle_if(true);
                    });
                }
            }
            this.emit(Op::End(Verdict::Won));
            None
        });
        if let Some(last) = acts.values().last().filter(|_| floors > MAX_FLOORS) {
            self.errors.add(Error::at(
                &last.key,
                format!("this is past the limit of {MAX_FLOORS} floors"),
                "use fewer",
            ));
        }
        self.traits.is_only_cards = false;
        Run { program, floors, acts: acts.keys().cloned().collect() }
    }

    /// Of every pool that the game can reach, end to end.
    pub(super) fn pool_entries(&mut self) -> Vec<PoolEntry> {
        let pools = self.names.pools.iter().map(|id| (id, &self.names.spec.pools[id]));
        let all: Vec<_> = pools.flat_map(|(pool, entries)| entries.iter().map(move |entry| (pool, entry))).collect();
        if let Some((_, (_, entry))) = all.get(MAX_POOL_ENTRIES) {
            let cause = format!("the pools are past the limit of {MAX_POOL_ENTRIES} entries");
            self.errors.add(Error::at(&entry.key, cause, "let one entry stand for many `cards` or `statuses`"));
            return Vec::new();
        }
        all.into_iter().map(|(pool, (id, entry))| self.pool_entry(pool, id, entry)).collect()
    }

    fn pool_entry(&mut self, pool: &str, id: &str, entry: &Placed<spec::PoolEntry>) -> PoolEntry {
        let (head, source) = (&entry.head, self.names.source(id));
        let context = if head.cards.is_some() { Context::SEEN.and(Context::CARD) } else { Context::SEEN };
        let unconditional = entry.action.without_condition();
        let (program, _) = self.build(Body { source, entry: Some(id.into()), ..Body::default() }, |this| {
            this.action(&unconditional, Site::new(Setting::Run, context));
            None
        });
        PoolEntry {
            id: format!("{pool}.{id}").into(),
            option: self.names.options.get_index_of(id).unwrap_or(0) as u16,
            odds: head.odds.as_ref().map_or(Ratio::Fixed(1, 1), |odds| self.ratio(odds, Context::SEEN, None)),
            condition: self.condition(&entry.action.condition, Context::SEEN),
            goods: self.goods(entry),
            price: head.price.as_ref().map_or(Amount::Fixed(0), |price| self.amount_at_least(price, context, 0)),
            is_once: head.once,
            when_drawn: self.starting_numbers(&head.when_drawn, Context::SEEN),
            program,
            source,
            place: entry.key.clone(),
        }
    }

    fn goods(&mut self, entry: &Placed<spec::PoolEntry>) -> Goods {
        let head = &entry.head;
        if let Some(to) = head.to.as_ref().filter(|_| head.cards.is_none()) {
            self.warn(&to.key, "`to` does nothing without `cards` beside it");
        }
        match (&head.cards, head.statuses.first()) {
            (None, None) => Goods::Nothing,
            (Some(_), Some(status)) => {
                let cause = "an entry stands for `cards` or for `statuses`, not both";
                self.errors.add(Error::at(&status.place, cause, "make two entries of it"));
                Goods::Nothing
            }
            (None, Some(_)) => {
                let number = |id: &spec::Word| {
                    let status = self.names.status(id);
                    let is_a_number = status.is_none() && self.names.other_than_status(id).is_some();
                    self.refuse_unless(!is_a_number, &id.place, &format!("`{}` is no status", id.value));
                    status.map(|number| number as u16)
                };
                Goods::Status(head.statuses.iter().filter_map(number).collect())
            }
            (Some(cards), None) => {
                let condition = self.condition(&head.cards, Context::SEEN.and(Context::CARD));
                let (kinds, conditions) = self.kinds_where(condition.as_slice(), cards.place(), "cards");
                let usual = self.names.deck().unwrap_or(HAND);
                Goods::Card { kinds, conditions, zone: head.to.as_ref().map_or(usual, |id| self.zone(id, &id.place)) }
            }
        }
    }

    /// Where a pool's entries are among those of all. An unknown pool has been reported already.
    fn pool(&self, id: &str) -> Range<usize> {
        let size = |id: &String| self.names.spec.pools[id].len();
        let start = self.names.pools.iter().take_while(|other| *other != id).map(size).sum();
        start..start + self.names.pools.get(id).map_or(0, size)
    }

    pub(super) fn roll(&mut self, pool: &str) {
        let draws = vec![(self.pool(pool), Amount::Fixed(1))];
        self.emit_offer(Offer { draws, take: Amount::Fixed(1), may_skip: false, currency: None, is_roll: true });
    }

    pub(super) fn offer(&mut self, offer: &OfferSpec, site: Site) {
        let draws = offer.from.iter().map(|(id, count)| (self.pool(id), self.draws(count, site))).collect();
        let take = self.amount_or(&offer.take, site.context, if offer.pay.is_some() { MAX_AMOUNT } else { 1 });
        let currency = offer.pay.as_ref().map(|id| self.resource(id, &id.place));
        self.emit_offer(Offer { draws, take, may_skip: offer.skip || offer.pay.is_some(), currency, is_roll: false });
    }

    fn draws(&mut self, count: &AmountSpec, site: Site) -> Amount {
        let amount = self.amount(count, site.context);
        if matches!(amount, Amount::Fixed(draws) if draws > MAX_DRAWS) {
            let cause = format!("this is past the limit of {MAX_DRAWS} draws at once");
            self.errors.add(Error::at(count.place(), cause, "draw fewer"));
        }
        amount
    }

    fn emit_offer(&mut self, offer: Offer) {
        (self.traits.is_only_cards, self.body.sees_cards) = (false, true);
        self.emit(Op::Offer(offer.into()));
    }

    pub(super) fn fight(&mut self, Fight(spec): &Fight, place: &Place, site: Site) {
        let is_allowed = site.setting == Setting::Run;
        self.refuse_unless(is_allowed, place, "only a floor, or an entry of a pool, can start a fight");
        if spec.enemies.is_some() == spec.one_of.is_some() {
            return self.errors.add(Error::at(place, "a fight has one of `enemies` and `one_of`", "give it one"));
        }
        let lists = Errors::all(spec.lists().map(|ids| checked_enemies(ids.value.clone(), self.names, &ids.place)));
        let pick = spec.pick.as_ref().map(|pick| checked_pick(pick, spec.enemies.as_ref().map_or(0, |ids| ids.len())));
        let Some((lists, pick)) = self.errors.keep(Errors::both(lists, pick.transpose())) else { return };
        let by_enemies = || {
            let distinct: IndexSet<_> = lists.iter().flatten().map(|id| id.as_str()).collect();
            Vec::from_iter(distinct).join(" + ")
        };
        let options = lists.iter().map(|ids| ids.iter().map(|id| self.index(Section::Enemies, id)).collect()).collect();
        let name = self.body.entry.clone().unwrap_or_else(by_enemies).into();
        self.fights.push(Lineup { options, pick, name, place: place.clone() });
        self.settle_if(true);
        self.emit(Op::Fight(self.fights.len() as u32 - 1));
        self.settle_if(true);
    }
}
