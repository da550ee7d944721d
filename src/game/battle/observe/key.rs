//! What a player sees of a game, as a key. States that cannot differ in play have the same one.

use crate::game::battle::pieces::{Card, DISCARD, GONE, HAND, TALLIES};
use crate::game::battle::rules::{Battle, Origin};
use crate::game::battle::spec::Audience;
use crate::game::battle::state::{Candidate, Choice, Frame, Interlude, Room, Task, Work};
use crate::game::battle::view::{Question, View};
use crate::game::{Key, hash};
use crate::source::Result;

impl Battle {
    /// The same for two cards that play alike.
    #[inline(always)]
    pub fn card_likeness(&self, card_numbers: &[i64], card: Card) -> u64 {
        let (identity, stride) = (self.face(card).identity, self.card_numbers.stride);
        let (first, mut likeness) = (usize::from(card.id) * stride, identity);
        for (index, &number) in card_numbers.get(first..first + stride).unwrap_or_default().iter().enumerate() {
            if number != 0 {
                likeness = likeness.wrapping_add(hash(hash(identity, index as u64), number as u64));
            }
        }
        likeness
    }
}

impl View<'_> {
    #[inline(always)]
    fn likeness(self, card: Card) -> u64 {
        let numbers = if self.state.may_have_numbers(card) { &self.state.card_numbers[..] } else { &[] };
        let of_card = if card.is_card() { self.battle.card_likeness(numbers, card) } else { 0 };
        if card.is_unit() { hash(of_card, card.unit.into()) } else { of_card }
    }

    /// The same for the same cards in any order. A pile of units is always in order, and so never a bag.
    #[inline(always)]
    fn bag(self, cards: &[Card]) -> u64 {
        let sum = cards.iter().fold(0, |sum: u64, card| sum.wrapping_add(self.battle.face(*card).identity));
        if self.state.now.numbered == 0 {
            return sum;
        }
        let numbered = cards.iter().filter(|card| self.state.may_have_numbers(**card));
        numbered.fold(sum, |sum, card| {
            sum.wrapping_add(self.likeness(*card).wrapping_sub(self.battle.face(*card).identity))
        })
    }

    /// The card that a choice plays or picks.
    #[inline]
    pub fn subject_of(self, choice: Choice) -> Option<Candidate> {
        match (choice, self.question()) {
            (Choice::Take { ability, slot, .. }, Question::Act(_)) => match self.battle.abilities[ability].from {
                Origin::Zone(zone) => {
                    let pile = self.battle.pile(zone, self.state.now.deciding);
                    Some(Candidate { card: self.state.piles.get(pile)[slot], pile: pile as u8, slot: slot as u16 })
                }
                _ => None,
            },
            (Choice::Take { slot, .. }, Question::Pick { .. }) => self.candidate(slot),
            _ => None,
        }
    }

    /// The same for two choices that do the same. It also gives choices their order.
    #[inline]
    pub fn likeness_of(self, choice: Choice) -> (usize, u16, u64, usize) {
        let Choice::Take { ability, slot, target } = choice else { return (usize::MAX, 0, 0, 0) };
        match self.subject_of(choice) {
            Some(Candidate { card, pile, .. }) => {
                (ability, card.kind, self.likeness(card), target << 8 | usize::from(pile))
            }
            None => (ability, 0, slot as u64, target),
        }
    }

    /// Replaces `choices` with one of each that look alike, in an order that does not depend on the order of the hand.
    pub fn distinct_choices(self, choices: &mut Vec<Choice>) -> Result<()> {
        choices.clear();
        self.choices(|choice| choices.push(choice))?;
        self.drop_banned(choices);
        if choices.len() > 1 {
            let mut keyed = Vec::from_iter(choices.drain(..).map(|choice| (self.likeness_of(choice), choice)));
            keyed.sort_unstable_by_key(|(likeness, _)| *likeness);
            keyed.dedup_by_key(|(likeness, _)| *likeness);
            choices.extend(keyed.into_iter().map(|(_, choice)| choice));
        }
        Ok(())
    }

    /// It takes no account of the order of the hand and the discards.
    pub fn loose_key(self, player: usize) -> u128 {
        let mut key = Key::loose();
        self.observe(player, &mut key);
        key.finish()
    }

    #[inline(always)]
    pub fn observe(self, player: usize, key: &mut Key) {
        let (View { battle, state }, now) = (self, &self.state.now);
        let tallies = battle.traits.tallies_matter || key.is_strict;
        key.add((now.fight as u64) << 53 | (now.active as u64) << 50 | (now.turn as u64) << 32 | u64::from(now.living));
        if key.is_loose {
            key.add(self.bags(player));
        } else {
            self.observe_piles(player, tallies, key);
        }
        if tallies {
            for seat in &state.seats[..battle.seats.len()] {
                [seat.played, seat.played_before_turn, seat.turns].into_iter().for_each(|count| key.add(count as u64));
            }
            state.hp_lost.iter().chain([&now.turns]).for_each(|count| key.add(*count as u64));
        }
        for index in state.left_to_right(now.living) {
            let unit = &state.units[index];
            let (intent, block) = if self.hides(index, player) { (u8::MAX, 0) } else { (unit.intent, unit.block) };
            let (face, recalled) = match unit.card.is_card() {
                true => (u64::from(unit.seat), u64::from(unit.card.kind)),
                false => {
                    let kind = &battle.kinds[usize::from(unit.kind)];
                    let last = if self.is_secretive(index) { 0xff } else { 0 };
                    (u64::from(unit.kind) << 8 | u64::from(intent), unit.history & (kind.memory | last))
                }
            };
            [unit.hp as u64 ^ (index as u64) << 48, unit.max_hp as u64 ^ face << 40, block as u64, recalled]
                .into_iter()
                .for_each(|word| key.add(word));
            if battle.traits.keeps_gains && battle.seats.len() > 1 && !battle.is_versus() {
                // Only in a party can a hero still have fresh block when their turn comes.
                key.add(unit.fresh_block.min(block) as u64);
            }
        }
        state.numbers.each_value(now.living, |unit, at, value| key.add(value as u64 ^ ((at << 5 | unit) as u64) << 41));
        key.add((state.units.len() as u64) << 40 | u64::from(now.fallen) << 32 | u64::from(now.undecided));
        self.observe_work(player, key);
    }

    /// Whether a unit's move and block are kept from a player.
    pub fn hides(self, unit: usize, player: usize) -> bool {
        self.is_secretive(unit) && (player + 1 < self.battle.players || self.state.now.undecided >> unit & 1 == 1)
    }

    /// All piles in one number, for a loose key. Order counts only among units, and among the cards that are known in a face-down pile.
    fn bags(self, player: usize) -> u64 {
        let View { battle, state } = self;
        let mut all = 0_u64;
        for pile in (0..state.piles.count()).filter(|pile| state.piles.len(*pile) > 0) {
            let cards = state.piles.get(pile);
            let (rules, hidden) = (&battle.zones[battle.whereabouts(pile).1], battle.hidden_slots(state, player, pile));
            let bag = self.bag(cards);
            let mut seen = if hidden.is_empty() { bag } else { 0 };
            all = all.wrapping_add(bag - seen);
            if hidden.len() < cards.len() && (rules.hp.is_some() || rules.seen_by == Audience::Nobody) {
                let known = cards[..hidden.start].iter().chain(&cards[hidden.end..]);
                seen = known.fold(hidden.start as u64, |seen, card| hash(seen, self.likeness(*card)));
            }
            all = all.wrapping_add(hash(seen, (pile << 32 | cards.len()) as u64));
        }
        all
    }

    fn observe_piles(self, player: usize, tallies: bool, key: &mut Key) {
        let (View { battle, state }, traits) = (self, &self.battle.traits);
        let (order_matters, order) = (traits.order_matters, traits.order_matters || key.is_strict);
        for piles in battle.hidden_groups() {
            let mut unseen = 0_u64;
            for pile in piles {
                let (cards, zone) = (state.piles.get(pile), battle.whereabouts(pile).1);
                if cards.is_empty() || zone == GONE && !tallies && traits.is_only_cards {
                    continue;
                }
                let is_ordered = match zone {
                    HAND => order,
                    // A policy reads the order of the discards only to break ties when it takes a card back.
                    DISCARD => order_matters || order && traits.picks_cards,
                    _ => {
                        order_matters
                            || battle.zones[zone].hp.is_some()
                            || battle.zones[zone].seen_by == Audience::Nobody
                    }
                };
                let hidden = battle.hidden_slots(state, player, pile);
                let (below, hidden, above) = (&cards[..hidden.start], &cards[hidden.clone()], &cards[hidden.end..]);
                let mut seen = (pile as u64) << 32 | cards.len() as u64;
                if battle.zones[zone].seen_by == Audience::Owner && hidden.iter().any(|card| card.known_to != 0) {
                    for (slot, card) in hidden.iter().enumerate() {
                        match (card.known_to >> player & 1 == 1, is_ordered) {
                            (true, true) => seen = hash(seen ^ slot as u64, self.likeness(*card)),
                            (true, false) => seen = seen.wrapping_add(self.likeness(*card)),
                            (false, _) => unseen = unseen.wrapping_add(self.likeness(*card)),
                        }
                    }
                } else {
                    unseen = unseen.wrapping_add(self.bag(hidden));
                }
                key.add(match is_ordered {
                    true => below
                        .iter()
                        .chain(above)
                        .fold(seen ^ (below.len() as u64) << 48, |seen, card| hash(seen, self.likeness(*card))),
                    false => seen.wrapping_add(self.bag(below)).wrapping_add(self.bag(above)),
                });
            }
            key.add(unseen);
        }
    }

    /// What is under way.
    #[inline(always)]
    fn observe_work(self, player: usize, key: &mut Key) {
        let (state, order) = (self.state, self.battle.traits.order_matters && !key.is_loose || key.is_strict);
        // The frames of the phases hold nothing but a stale target.
        let phases =
            state.tasks.iter().position(|task| matches!(task.work, Work::Decide(..))).map_or(0, |decide| decide + 1);
        let in_progress = |key: &mut Key, frame: &Frame| {
            let who =
                u64::from_le_bytes([frame.me, frame.target, frame.subject, frame.aim, frame.to, frame.cause, 0, 0]);
            let what = u64::from(frame.flags.bits()) << 48
                | u64::from(frame.targets) << 16
                | if order { frame.slot.into() } else { 0 };
            let amounts = [frame.stacks, frame.amount, frame.hp_lost, frame.hp_left].map(|amount| amount as u64);
            [who, what, self.likeness(frame.card), self.likeness(frame.this)]
                .into_iter()
                .chain(amounts)
                .for_each(|word| key.add(word));
        };
        for (index, Task { work, frame }) in state.tasks.iter().enumerate() {
            work.hash_into(key);
            if index >= phases {
                in_progress(key, frame);
            }
        }
        for (op, frame) in &state.later {
            key.add((*op).into());
            in_progress(key, frame);
        }
        state.asks.iter().for_each(|ask| key.add(hash(u64::from(ask.op) << 8 | u64::from(ask.seat), ask.due as u64)));
        // No phase can read its results.
        let unread = if self.battle.phases.fight.locals > 0 { TALLIES.len() } else { 0 };
        state.locals.iter().skip(unread).for_each(|local| key.add(*local as u64));
        if self.to_act() == Some(player) {
            key.add(
                state.candidates.iter().fold(0, |bag: u64, candidate| bag.wrapping_add(self.likeness(candidate.card))),
            );
        }
        key.add(u64::from(state.now.unmoved) << 32 | u64::from(state.now.doomed));
        if !self.battle.pool_entries.is_empty() || self.battle.is_run() {
            self.observe_run(player, key);
        }
    }

    #[inline(always)]
    fn observe_run(self, player: usize, key: &mut Key) {
        let (state, run) = (self.state, self.state.now.run);
        key.add(u64::from(run.floor) << 48 | u64::from(run.fights) << 32 | u64::from(run.lineup));
        key.add(state.spent.iter().fold(0, |bag: u64, entry| bag.wrapping_add(hash(0, (*entry).into()))));
        for offered in state.offers.iter().filter(|_| self.to_act() == Some(player)) {
            key.add(hash(u64::from(offered.entry) << 16 | u64::from(offered.item), offered.price as u64));
        }
        if !state.map.is_empty() {
            let room = |so_far, room: &Room| hash(so_far, u64::from(room.entry) << 8 | u64::from(room.exits));
            // A loose key is for one game, whose map does not change.
            key.add(if key.is_loose {
                run.exits.into()
            } else {
                state.map.iter().flatten().fold(run.exits.into(), room)
            });
        }
        if self.battle.is_run() && !run.is_between_fights && !key.is_loose {
            for &(unit, at, value) in &state.resting_numbers {
                key.add(value as u64 ^ (u64::from(at) << 5 | u64::from(unit)) << 41);
            }
        }
    }
}

impl Work {
    fn hash_into(&self, key: &mut Key) {
        let (kind, at, more): (u64, u32, i64) = match *self {
            Work::Decide(offered, next) => (0, offered, next.into()),
            Work::Ask(picking) => (1, picking.op, picking.due),
            Work::Choose(op) => (2, op, 0),
            Work::Run(pc) => (3, pc, 0),
            Work::Affect(op, units) => (4, op, units.into()),
            Work::Repeat { op, left, base } => (5, op, hash(left as u64, base as u64) as i64),
            Work::Draw(due) => (6, 0, due),
            Work::Pick(picking) => (7, picking.op, picking.due),
            Work::Change(change) => (8, change.stages_done.into(), change.blocked),
            Work::Dispatch(it) => (9, it.trigger << 8 | it.hook.index() as u32, it.units.into()),
            Work::ClearHand(left) => (11, left, 0),
            Work::Offer(picking) => (13, picking.op, picking.due),
            Work::Browse(picking) => (14, picking.op, picking.due),
            Work::Enact(entry) => (15, entry.into(), 0),
            Work::Interlude(Interlude::Fight(lineup)) => (16, lineup, 0),
            // What comes of these is fixed by the tasks round them.
            Work::Play
            | Work::Interlude(_)
            | Work::AwaitAsks
            | Work::Settle
            | Work::Fire(_)
            | Work::CountTheFallen
            | Work::FinishCard
            | Work::CloseFight
            | Work::NextFight => (12, 0, 0),
        };
        key.add(hash(kind << 32 | u64::from(at), more as u64));
    }
}
