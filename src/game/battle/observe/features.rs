//! What a player sees of a game, as sparse numbers for a learner. They follow from the spec's declarations alone.

use super::choices::ChoiceFeatures;
use super::route::RoomKinds;
use super::run::RunFeatures;
use super::stock::Stock;
use crate::game::battle::pieces::{Card, DISCARD, DRAW, EXHAUST, GONE, HAND, NO_MOVE, RESOLVING, each_bit};
use crate::game::battle::rules::{Battle, Role};
use crate::game::battle::spec::Audience;
use crate::game::battle::state::{Interlude, MapFloor, Unit};
use crate::game::battle::view::View;
use crate::game::{MAX_PLAYERS, hash, hash_text};

/// Whose a thing is, to the player.
pub(super) const OWN: usize = 0;
const FOES: usize = 1;
const SHARED: usize = 2;

/// A scale spreads a number over neighbouring features, so that a learner can give it any shape.
const STEPS_PER_DOUBLING: f32 = 3.0;
pub(super) const SCALE: usize = 36;
const LAST_TURNS: usize = 12;
pub(super) const COUNTED_FLOORS: usize = 64;
pub const PER_CARD: f32 = 0.3;
const PER_ANY_CARD: f32 = 0.05;
/// The numbers of floors over which a map's rooms are counted.
const MAP_SPANS: [usize; 3] = [1, 3, usize::MAX];
/// Features for each number, and the size past which the third one starts.
pub const PER_NUMBER: usize = 3;
const LARGE: i64 = 40;
/// A stack shows once it has fewer cards than this.
const LOW_STACK: f32 = 10.0;

/// Where a card counts: among those that will come round again, in a hand that is known, and then by zone.
pub(super) const CYCLING: usize = 0;
const HELD: usize = 1;
const FIRST_PLACED: usize = 2;

/// The features that are not 0. Its memory is reused.
#[derive(Default)]
pub struct Observation {
    /// Otherwise what has only just been drawn is luck, and counts as if it were still to come.
    pub sees_whole_hand: bool,
    by_index: Vec<f32>,
    /// Its first `count` are those features.
    present: Vec<u32>,
    count: usize,
    /// The latest map and place on it, with its features. A search asks about one many times.
    route: (Vec<MapFloor>, u8, Vec<(usize, f32)>),
}

impl Observation {
    pub(super) fn make_room(&mut self, features: &Features) {
        self.by_index.resize(self.by_index.len().max(features.names.len()), 0.0);
    }

    #[inline(always)]
    pub(super) fn add(&mut self, index: usize, amount: f32) {
        let total = &mut self.by_index[index];
        // Whether a feature is new is hard for a processor to guess, so there is no branch on that.
        match self.present.get_mut(self.count) {
            Some(next) => *next = index as u32,
            None => self.present.push(index as u32),
        }
        self.count += usize::from(total.to_bits() == 0);
        *total += amount;
    }

    /// `add` for each card's kind.
    #[inline(always)]
    fn add_cards(&mut self, first: usize, cards: &[Card]) {
        if self.present.len() < self.count + cards.len() {
            self.present.resize(self.count + cards.len(), 0);
        }
        let (totals, present, mut count) = (&mut self.by_index[..], &mut self.present[..], self.count);
        for index in cards.iter().map(|card| first + usize::from(card.kind)) {
            present[count] = index as u32;
            count += usize::from(totals[index].to_bits() == 0);
            totals[index] += PER_CARD;
        }
        self.count = count;
    }

    /// The features of so many kinds from `counted`, once more from `first`, as shares of a size.
    fn add_shares(&mut self, first: usize, counted: usize, kinds: usize, size: f32) {
        let known = self.count;
        self.present.resize(self.present.len().max(2 * known + 1), 0);
        let (old, new) = self.present.split_at_mut(known);
        let mut added = 0;
        for kind in old.iter().map(|index| index.wrapping_sub(counted as u32)) {
            new[added] = kind;
            added += usize::from((kind as usize) < kinds);
        }
        for kind in &mut new[..added] {
            self.by_index[first + *kind as usize] = self.by_index[counted + *kind as usize] / size;
            *kind += first as u32;
        }
        self.count += added;
    }

    #[inline(always)]
    fn add_on_scale(&mut self, first: usize, number: i64) {
        let step = (doublings(number) * STEPS_PER_DOUBLING).min(SCALE as f32 - 1.001);
        let (below, part) = (step as usize, step - step as usize as f32);
        self.add(first + below, 1.0 - part);
        self.add(first + below + 1, part);
    }

    /// As a count, as one that soon levels off, and as what it has beyond being large.
    #[inline(always)]
    pub(super) fn add_number(&mut self, first: usize, number: i64) {
        self.add(first, number.clamp(-LARGE, LARGE) as f32 * 0.1);
        self.add(first + 1, doublings(number.abs()) * 0.3 * number.signum() as f32);
        if number > LARGE {
            self.add(first + 2, (doublings(number + LARGE) - doublings(2 * LARGE)).min(4.0) * 2.0);
        }
    }

    /// Gives each feature with its value, and leaves nothing.
    #[inline(always)]
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, f32)> {
        let (values, present) = (&mut self.by_index[..], &self.present[..std::mem::take(&mut self.count)]);
        present.iter().map(move |&index| (index as usize, std::mem::take(&mut values[index as usize])))
    }
}

/// About log2(1 + number), from the bits of a float, so that it is the same on every machine.
#[inline(always)]
fn doublings(number: i64) -> f32 {
    ((number.max(0) as f32 + 1.0).to_bits() - 1.0_f32.to_bits()) as f32 / (1 << 23) as f32
}

fn of_number(id: &str) -> [String; PER_NUMBER] {
    std::array::from_fn(|nth| format!("{id} {nth}"))
}

/// Where the features of one side's leaders, or of its cards in play, start.
#[derive(Clone, Copy, Default)]
pub(super) struct Troop {
    pub count: usize,
    pub hp: usize,
    pub hp_scale: usize,
    pub block: usize,
    pub numbers: usize,
}

/// Features that stand for the kinds of card, in one place or use.
pub struct CardBlock {
    /// A hash of that place or use.
    pub name: u64,
    pub first: usize,
    /// Whether most positions have some of them.
    pub is_common: bool,
}

/// Where each feature of a game is.
#[derive(Default)]
pub struct Features {
    /// A hash of what each stands for, which is the same in any game that has it.
    pub names: Vec<u64>,
    /// Those that most positions have, or have a neighbour of.
    pub common: Vec<usize>,
    pub card_blocks: Vec<CardBlock>,
    pub stock: Stock,
    pub run: RunFeatures,
    pub(super) choices: ChoiceFeatures,
    turn: usize,
    last_turns: usize,
    seat: usize,
    stage: usize,
    floor: usize,
    pub(super) next_fight: usize,
    /// Two for each fight of a run, which are never present. A learner keeps there what holds for that fight alone.
    heads: usize,
    room_kinds: RoomKinds,
    rooms: usize,
    next_room: usize,
    /// By side, and by whether they are cards.
    pub(super) troops: [[Troop; 2]; 2],
    /// By side: for each kind of unit, how many live and their share of their HP.
    pub(super) kinds: [usize; 2],
    intents: usize,
    /// By side and place: the count of all cards, and then that of each kind.
    pub(super) cards: [Vec<usize>; 3],
    /// By side, where decks are built: the cycling cards again, as shares of the deck.
    pub(super) shares: Vec<usize>,
    hand_sizes: usize,
    counters: usize,
    empty_stacks: usize,
    /// In a market: the kinds that the player may still take from a stack, and by side the size of the deck.
    on_sale: usize,
    deck_sizes: Vec<usize>,
    /// By zone, unless its cards are out of the game.
    pub(super) places: Vec<Option<usize>>,
    /// Whether the cards that a player cannot see may be anyone's.
    is_pooled: bool,
    /// Whether decks are built outside a run.
    is_market: bool,
}

impl Features {
    pub(super) fn declare(&mut self, group: &str, members: impl IntoIterator<Item = impl ToString>) -> usize {
        let (first, group) = (self.names.len(), hash_text(group));
        self.names.extend(members.into_iter().map(|member| hash(group, hash_text(&member.to_string()))));
        first
    }

    pub(super) fn declare_common(&mut self, group: &str, members: impl IntoIterator<Item = impl ToString>) -> usize {
        let first = self.declare(group, members);
        self.common.extend(first..self.names.len());
        first
    }

    pub(super) fn declare_kinds(&mut self, group: &str, is_common: bool, battle: &Battle) -> usize {
        let first = self.declare(group, battle.cards.iter().map(|card| &card.id));
        self.card_blocks.push(CardBlock { name: hash(hash_text(group), 0), first, is_common });
        first
    }

    pub fn of(battle: &Battle) -> Features {
        let mut all = Features { stock: Stock::of(battle), ..Features::default() };
        all.turn = all.declare("turn", 0..SCALE);
        all.last_turns = all.declare("turns left", 0..LAST_TURNS);
        all.seat = all.declare("seat", 0..MAX_PLAYERS);
        all.stage = all.declare_common("stage", ["share"]);
        all.floor = all.declare("floor", 0..=battle.floors().min(COUNTED_FLOORS));
        all.next_fight = all.declare("next fight", battle.fights.iter().map(|lineup| &lineup.name));
        let lineups = battle.fights.iter().filter(|_| battle.is_run());
        all.heads = all.declare("head", lineups.flat_map(|lineup| [0, 1].map(|nth| format!("{} {nth}", lineup.name))));
        if battle.is_run() {
            all.declare_run(battle);
        }
        all.room_kinds = RoomKinds::of(battle);
        let kinds = all.room_kinds.0.iter().map(|entry| &battle.pool_entries[usize::from(*entry)].id);
        let kinds = Vec::from_iter(kinds);
        let rooms =
            Vec::from_iter(kinds.iter().flat_map(|id| (0..2 * MAP_SPANS.len()).map(move |nth| format!("{id} {nth}"))));
        all.rooms = all.declare("rooms ahead", rooms);
        all.next_room = all.declare("next room", kinds);
        all.declare_units(battle);
        all.is_market = !all.stock.is_empty() && !battle.is_run();
        all.declare_cards(battle);
        if all.is_market {
            all.declare_choices(battle);
        }
        all.run.parts = if battle.is_run() { all.parts(battle) } else { Vec::new() };
        all
    }

    /// The first of the two features that are kept for a run's fight.
    pub fn head(&self, lineup: u32) -> Option<usize> {
        Some(self.heads + 2 * lineup as usize).filter(|head| *head < self.rooms)
    }

    /// The features that a position can show.
    pub fn observable(&self) -> impl Iterator<Item = usize> {
        (0..self.heads).chain(self.rooms..self.names.len())
    }

    fn declare_units(&mut self, battle: &Battle) {
        let names = &battle.names;
        let named = names.number_ids().chain(names.rolls.iter().map(String::as_str)).map(String::from);
        let named = named.chain(names.boosted.iter().map(|id| format!("bonus {id}")));
        let numbers: Vec<String> = named.chain((0..).map(|nth| format!("#{nth}"))).take(battle.seen_numbers).collect();
        let twice = |id: &str| [id.to_owned(), format!("{id} again")];
        for side in [OWN, FOES] {
            for is_card in 0..1 + usize::from(battle.zones.iter().any(|zone| zone.hp.is_some())) {
                let group = |what: &str| format!("{side} {is_card} {what}");
                self.troops[side][is_card] = Troop {
                    count: self.declare_common(&group("count"), 0..1),
                    hp: self.declare_common(&group("hp"), 0..PER_NUMBER),
                    hp_scale: self.declare(&group("hp scale"), 0..SCALE),
                    block: self.declare_common(&group("block"), 0..PER_NUMBER),
                    numbers: self.declare(&group("number"), numbers.iter().flat_map(|id| of_number(id))),
                };
            }
            let resources = battle.numbers.iter().enumerate().filter(|(_, kind)| kind.role == Role::Resource);
            let first = self.troops[side][0].numbers;
            let resources = resources.map(|(at, _)| at).filter(|at| *at < battle.seen_numbers);
            self.common.extend(resources.flat_map(|at| [0, 1].map(|nth| first + PER_NUMBER * at + nth)));
            self.kinds[side] =
                self.declare(&format!("{side} kind"), battle.kinds.iter().flat_map(|kind| twice(&kind.id)));
        }
        let moves =
            battle.kinds.iter().flat_map(|kind| kind.moves.iter().map(|known| format!("{} {}", kind.id, known.id)));
        self.intents = self.declare("intent", moves);
    }

    fn declare_cards(&mut self, battle: &Battle) {
        let mut placed = vec!["cycling", "held"];
        for (index, zone) in battle.zones.iter().enumerate() {
            let is_cycling = battle.zones[DRAW].refill == Some(index) || battle.deck == Some(index);
            self.places.push(match index {
                HAND | DRAW | RESOLVING => Some(CYCLING),
                _ if is_cycling => Some(CYCLING),
                GONE => None,
                // Where players are scored, what they have used may count.
                DISCARD | EXHAUST if battle.settings.score.is_empty() => None,
                _ => {
                    placed.push(&zone.id);
                    Some(placed.len() - 1)
                }
            });
        }
        debug_assert!(placed.len() >= FIRST_PLACED);
        self.is_pooled = battle.zones.iter().any(|zone| zone.is_shared && zone.seen_by == Audience::Nobody);
        let has_side = [true, battle.is_versus(), battle.zones.iter().any(|zone| zone.is_shared)];
        for side in [OWN, FOES, SHARED].into_iter().filter(|side| has_side[*side]) {
            for (nth, place) in placed.iter().enumerate() {
                let group = format!("{side} in {place}");
                let first = self.declare_common(&group, ["#all"]);
                self.declare_kinds(&group, nth < FIRST_PLACED, battle);
                self.cards[side].push(first);
            }
        }
        let is_built = battle.is_run() || !self.stock.is_empty();
        for side in [OWN, FOES].into_iter().filter(|side| is_built && has_side[*side]) {
            let first = self.declare_kinds(&format!("{side} share"), true, battle);
            self.shares.push(first);
            if self.is_market {
                let first = self.declare(&format!("{side} deck size"), 0..SCALE);
                self.deck_sizes.push(first);
            }
        }
        self.hand_sizes = self.declare_common("hand size", [OWN, FOES, SHARED]);
        self.counters = self.declare("counter", battle.names.counters.iter().flat_map(|id| of_number(id)));
        self.empty_stacks = self.declare("empty stacks", 0..1);
        if self.is_market {
            self.on_sale = self.declare_kinds("on sale", false, battle);
        }
    }

    pub fn observe(&self, view: View, player: usize, seen: &mut Observation) {
        let (battle, now) = (view.battle, &view.state.now);
        seen.make_room(self);
        seen.add_on_scale(self.turn, now.turn);
        if let left @ 0..LAST_TURNS = (battle.settings.turn_limit - now.turn) as usize {
            seen.add(self.last_turns + left, 1.0);
        }
        if battle.seats.len() > 1 {
            seen.add(self.seat + if battle.is_versus() { player } else { now.active }, 1.0);
        }
        if now.run.is_between_fights {
            seen.add(self.floor + usize::from(now.run.floor).min(COUNTED_FLOORS), 1.0);
            seen.add(self.stage, f32::from(now.run.floor) / battle.floors().max(1) as f32);
            if let Some(Interlude::Fight(lineup)) = view.interlude() {
                seen.add(self.next_fight + lineup as usize, 1.0);
            }
        } else if battle.fights_in_a_row > 1 {
            seen.add(self.stage, now.fight as f32 / battle.fights_in_a_row as f32);
        }
        let team = battle.team_of_player(player);
        for unit in each_bit(now.living).map(|index| &view.state.units[index]) {
            self.observe_unit(view, unit, if usize::from(unit.team) == team { OWN } else { FOES }, seen);
        }
        view.state.numbers.each_value(now.living, |unit, at, value| {
            let (side, is_card) = (!now.members[team] >> unit & 1, !now.leaders >> unit & 1);
            if at < battle.seen_numbers {
                seen.add_number(self.troops[side as usize][is_card as usize].numbers + PER_NUMBER * at, value);
            }
        });
        self.observe_cards(view, player, team, seen);
        if now.run.is_between_fights || !battle.is_run() {
            self.observe_shares(battle.cards.len(), seen);
        }
    }

    /// The rooms ahead, if there is a map.
    pub fn observe_map(&self, view: View, seen: &mut Observation) {
        let (state, (mut map, exits, mut found)) = (view.state, std::mem::take(&mut seen.route));
        if exits != state.now.run.exits || map != state.map {
            map.clone_from(&state.map);
            found.clear();
            for (nth, floors) in MAP_SPANS.into_iter().enumerate() {
                for (end, counts) in self.room_kinds.ahead(state, floors).into_iter().enumerate() {
                    let present = counts.into_iter().enumerate().filter(|(_, count)| *count > 0);
                    found.extend(
                        present
                            .map(|(kind, count)| (2 * (kind * MAP_SPANS.len() + nth) + end, f32::from(count) * 0.25)),
                    );
                }
            }
        }
        found.iter().for_each(|&(at, value)| seen.add(self.rooms + at, value));
        seen.route = (map, state.now.run.exits, found);
        if let Some(Interlude::Room(entry)) = view.interlude() {
            self.room_kinds.index(entry).into_iter().for_each(|kind| seen.add(self.next_room + kind, 1.0));
        }
    }

    #[inline(always)]
    fn observe_unit(&self, view: View, unit: &Unit, side: usize, seen: &mut Observation) {
        let (battle, troop) = (view.battle, &self.troops[side][usize::from(unit.card.is_card())]);
        seen.add(troop.count, 0.5);
        if unit.card.is_card() {
            seen.add_number(troop.hp, unit.hp);
        } else {
            let (kind, share) = (usize::from(unit.kind), unit.hp as f32 / unit.max_hp as f32);
            seen.add(troop.hp, doublings(unit.hp) * 0.2);
            seen.add(troop.hp + 1, doublings(unit.max_hp) * 0.1);
            seen.add_on_scale(troop.hp_scale, unit.hp);
            seen.add(self.kinds[side] + 2 * kind, 1.0);
            seen.add(self.kinds[side] + 2 * kind + 1, 2.0 * share);
            if unit.intent != NO_MOVE {
                seen.add(self.intents + battle.kinds[kind].first_move + usize::from(unit.intent), 1.0);
            }
        }
        if unit.block != 0 {
            seen.add_number(troop.block, unit.block);
        }
    }

    fn observe_cards(&self, view: View, player: usize, team: usize, seen: &mut Observation) {
        let View { battle, state } = view;
        for (seat, sitter) in battle.seats.iter().enumerate() {
            for (zone, (rules, place)) in battle.zones.iter().zip(&self.places).enumerate() {
                let pile = seat * battle.zones.len() + zone;
                let (cards, is_idle) =
                    (state.piles.get(pile), Some(zone) == battle.deck && !state.now.run.is_between_fights);
                let Some(place) = place.filter(|_| !cards.is_empty() && !is_idle) else { continue };
                let side = if rules.is_shared { SHARED } else { usize::from(sitter.team != team) };
                let unseen = self.cards[if self.is_pooled { SHARED } else { side }][CYCLING];
                if rules.is_stacked {
                    self.observe_stacks(view, player, pile, self.cards[side][place], seen);
                    continue;
                }
                // Where decks are built, a card that is in play is still part of one.
                let is_laid_out = place != CYCLING && side != SHARED && self.is_market && !self.stock.has_zone(zone);
                let is_luck = zone == HAND && !seen.sees_whole_hand;
                let foreseen = if is_luck { usize::from(state.seats[seat].foreseen) } else { usize::MAX };
                let is_in_view =
                    rules.seen_by == Audience::All || rules.seen_by == Audience::Owner && sitter.player == player;
                // What a deck holds is known, but not what is in another player's pack.
                let is_counted = self.is_pooled || rules.is_shared || !self.stock.has_zone(zone);
                let (placed, counters) =
                    (self.cards[side][place], if side == OWN { battle.names.counters.len() } else { 0 });
                // Most cards count the same whether they are seen or not, and that is quicker.
                let is_plain = |card: &Card| counters == 0 || !state.may_have_numbers(*card);
                let is_plain = placed == unseen && is_counted && zone != HAND && cards.iter().all(is_plain);
                let (plain, others) = cards.split_at(if is_plain { cards.len() } else { 0 });
                seen.add_cards(placed + 1, plain);
                for (slot, &card) in others.iter().enumerate() {
                    let is_known = slot < foreseen && (is_in_view || zone != DRAW && battle.sees(player, pile, card));
                    let kind = 1 + usize::from(card.kind);
                    if is_known || is_counted {
                        seen.add(if is_known { placed } else { unseen } + kind, PER_CARD);
                    }
                    if is_known && is_laid_out {
                        seen.add(self.cards[side][CYCLING] + kind, PER_CARD);
                    }
                    if is_known && zone == HAND {
                        seen.add(self.cards[side][HELD] + kind, PER_CARD);
                    }
                    for counter in 0..if state.may_have_numbers(card) { counters } else { 0 } {
                        let count = view.card_number(card, counter);
                        if count != 0 {
                            seen.add_number(self.counters + PER_NUMBER * counter, count);
                        }
                    }
                }
                seen.add(placed, cards.len() as f32 * PER_ANY_CARD);
                if is_laid_out {
                    seen.add(self.cards[side][CYCLING], cards.len() as f32 * PER_ANY_CARD);
                }
                if zone == HAND {
                    seen.add(self.hand_sizes + side, cards.len() as f32 * 0.2);
                }
            }
        }
    }

    fn observe_shares(&self, kinds: usize, seen: &mut Observation) {
        for (cards, &scale) in self.cards.iter().zip(&self.deck_sizes) {
            seen.add_on_scale(scale, (seen.by_index[cards[CYCLING]] / PER_ANY_CARD + 0.5) as i64);
        }
        for (cards, &shares) in self.cards.iter().zip(&self.shares) {
            let size = seen.by_index[cards[CYCLING]].max(PER_ANY_CARD);
            seen.add_shares(shares, cards[CYCLING] + 1, kinds, size);
        }
    }

    fn observe_stacks(&self, view: View, player: usize, pile: usize, first: usize, seen: &mut Observation) {
        for &stack in view.state.piles.get(pile) {
            let left = view.left_in_stack(stack) as f32;
            if self.is_market && left > 0.0 && !view.is_closed_to(player, stack.kind) {
                seen.add(self.on_sale + usize::from(stack.kind), PER_CARD);
            }
            if left < LOW_STACK {
                seen.add(first + 1 + usize::from(stack.kind), 1.5 * (1.0 - left / LOW_STACK));
                seen.add(self.empty_stacks, 1.0 / (1.0 + left * left));
            }
        }
    }
}
