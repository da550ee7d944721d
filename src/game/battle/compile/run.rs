//! Acts, pools, and the keys `roll`, `offer` and `fight`.

use std::ops::Range;

use indexmap::IndexSet;

use super::actions::{Body, MAX_EXPANSION_DEPTH, Setting, Site};
use super::cast::{checked_enemies, checked_pick};
use super::{Compiler, Section};
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{HAND, MAX_AMOUNT, MAX_MAP_WIDTH};
use crate::game::battle::rules::{
    Amount, Goods, Lineup, MAX_DRAWS, MAX_FLOORS, MAX_POOL_ENTRIES, MapPlan, Offer, Op, PoolEntry, Ratio, Run,
};
use crate::game::battle::spec;
use crate::game::battle::spec::{ActSpec, AmountSpec, Fight, Floor, OfferSpec, PoolEntrySpec, Verdict, Word};
use crate::source::{Error, Errors, Place, Placed};

const MAX_PATHS: i64 = 100;

/// The keys by which an entry stands for something.
fn goods_keys(entry: &PoolEntrySpec) -> impl Iterator<Item = &Place> {
    let keys = [entry.cards.as_ref().map(|it| it.place()), entry.statuses.first().map(|it| &it.place)];
    keys.into_iter().chain([entry.pool.as_ref().map(|it| &it.place)]).flatten()
}

impl Offer {
    fn of_one(draws: Vec<(Range<usize>, Amount)>) -> Offer {
        Offer { draws, take: Amount::Fixed(1), may_skip: false, currency: None, is_roll: false, is_on_map: false }
    }
}

fn site() -> Site {
    Site::new(Setting::Run, Context::SEEN)
}

impl Compiler<'_> {
    pub(super) fn run(&mut self) -> Run {
        let (acts, mut floors) = (&self.names.spec.acts, 0);
        let (program, _) = self.build(Body::default(), |this| {
            for (index, act) in acts.values().enumerate() {
                this.emit(Op::NewAct(index as u16));
                floors += this.act(act, floors);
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

    /// Gives how many floors it has.
    fn act(&mut self, act: &ActSpec, floors_before: usize) -> usize {
        let times = |floor: &Floor| self.fixed(&floor.head.times, 0..=MAX_FLOORS as i64).unwrap_or(1) as usize;
        let times = Vec::from_iter(act.floors.iter().map(times));
        let each_floor = act.floors.iter().zip(&times).flat_map(|(floor, times)| std::iter::repeat_n(floor, *times));
        self.map(act, each_floor.zip(floors_before + 1..=MAX_FLOORS));
        self.actions(&act.start, site());
        self.settle_if(true);
        let currency = act.map.jump_with.as_ref().map(|id| self.resource(id, &id.place));
        for (floor, times) in act.floors.iter().zip(&times) {
            self.repeated(Amount::Fixed(*times as i64), site(), |this| {
                this.emit(Op::NewFloor);
                if floor.head.rooms.is_some() {
                    this.emit_offer(Offer { currency, is_on_map: true, ..Offer::of_one(Vec::new()) });
                }
                this.action(&floor.action, site());
                this.settle_if(true);
            });
        }
        times.iter().sum()
    }

    /// `floors` come with their numbers.
    fn map<'f>(&mut self, act: &ActSpec, floors: impl Iterator<Item = (&'f Floor, usize)>) {
        for pool in act.floors.iter().flat_map(|floor| &floor.head.rooms) {
            let Some(entries) = self.names.spec.pools.get(pool.as_str()) else { continue };
            let is_room =
                |entry: &Placed<spec::PoolEntry>| goods_keys(&entry.head).next().is_none() && !entry.head.once;
            if entries.is_empty() || !entries.values().all(is_room) {
                let hint = "give it entries that are actions, with no `cards`, `statuses`, `pool` or `once`";
                self.errors.add(Error::at(&pool.place, format!("the pool `{}` holds no rooms", pool.value), hint));
            }
        }
        let floors = floors.filter_map(|(floor, number)| Some((number as u16, self.pool(floor.head.rooms.as_ref()?))));
        let plan = MapPlan {
            floors: floors.collect(),
            width: self.fixed(&act.map.width, 1..=MAX_MAP_WIDTH as i64).unwrap_or(7) as usize,
            paths: self.fixed(&act.map.paths, 1..=MAX_PATHS).unwrap_or(6) as usize,
        };
        self.ops.extend((!plan.floors.is_empty()).then(|| Op::LayMap(plan.into())));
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
            price: head.price.as_ref().map(|price| self.amount_at_least(price, context, 0)),
            is_once: head.once,
            gap: head.gap.into(),
            is_remembered: head.once || self.names.spec.pools[pool].values().any(|other| other.head.gap > 0),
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
        if let Some(second) = goods_keys(head).nth(1) {
            let cause = "an entry stands for `cards` or for `statuses` or for a `pool`, not both of two";
            self.errors.add(Error::at(second, cause, "make two entries of it"));
        }
        match (&head.cards, head.statuses.first()) {
            (None, None) => head.pool.as_ref().map_or(Goods::Nothing, |pool| self.inner_pool(pool, entry)),
            (None, Some(_)) => {
                let number = |id: &Word| {
                    let status = self.names.status(id);
                    let is_a_number = status.is_none() && self.names.other_than_status(id).is_some();
                    self.refuse_unless(!is_a_number, &id.place, &format!("`{}` is no status", id.value));
                    status.map(|number| number as u16)
                };
                Goods::Status(head.statuses.iter().filter_map(number).collect())
            }
            (Some(cards), _) => {
                let condition = self.condition(&head.cards, Context::SEEN.and(Context::CARD));
                let (kinds, conditions) = self.kinds_where(condition.as_slice(), cards.place(), "cards");
                let usual = self.names.deck().unwrap_or(HAND);
                Goods::Card { kinds, conditions, zone: head.to.as_ref().map_or(usual, |id| self.zone(id, &id.place)) }
            }
        }
    }

    fn inner_pool(&mut self, pool: &Word, entry: &spec::PoolEntry) -> Goods {
        let (pools, action) = (&self.names.spec.pools, &entry.action);
        let is_bare = action.effects.is_empty() && action.then.is_empty() && !entry.head.once && entry.head.gap == 0;
        if !is_bare {
            let cause = "an entry that stands for a pool is never taken itself, so it has no action, `once` or `gap`";
            self.errors.add(Error::at(&pool.key, cause, "give those to that pool's entries"));
        }
        let mut reached = IndexSet::from([pool.as_str()]);
        for _ in 0..MAX_EXPANSION_DEPTH {
            let entries = reached.iter().filter_map(|id| pools.get(*id)).flat_map(|entries| entries.values());
            reached = entries.flat_map(|entry| &entry.head.pool).map(|id| id.as_str()).collect();
        }
        if !reached.is_empty() {
            let cause = format!("pools stand for each other in a circle, or past the limit of {MAX_EXPANSION_DEPTH}");
            self.errors.add(Error::at(&pool.place, cause, "remove one `pool`"));
        }
        Goods::Pool(self.pool(pool))
    }

    /// Where a pool's entries are among those of all. An unknown pool has been reported already.
    fn pool(&self, id: &str) -> Range<usize> {
        let size = |id: &String| self.names.spec.pools[id].len();
        let start = self.names.pools.iter().take_while(|other| *other != id).map(size).sum();
        start..start + self.names.pools.get(id).map_or(0, size)
    }

    pub(super) fn roll(&mut self, pool: &str) {
        let draws = vec![(self.pool(pool), Amount::Fixed(1))];
        self.emit_offer(Offer { is_roll: true, ..Offer::of_one(draws) });
    }

    pub(super) fn offer(&mut self, offer: &OfferSpec, site: Site) {
        let draws = offer.from.iter().map(|(id, count)| (self.pool(id), self.draws(count, site))).collect();
        let take = self.amount_or(&offer.take, site.context, if offer.pay.is_some() { MAX_AMOUNT } else { 1 });
        let currency = offer.pay.as_ref().map(|id| self.resource(id, &id.place));
        self.emit_offer(Offer { take, may_skip: offer.skip || offer.pay.is_some(), currency, ..Offer::of_one(draws) });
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
