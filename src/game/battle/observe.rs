//! What a player sees of a fight: as a key, under which states that cannot differ in play are merged, and in words.

use super::state::{NO_MOVE, Side, each_unit};
use super::{Battle, Card, Choice, State, View};
use crate::expr::Formula;
use crate::game::{Action, Key, hash};
use crate::source::{Data, Node};

/// What a spec's formulas may read, and so what has to be told apart.
pub struct Matters {
    /// The order of the hand and the discards.
    pub order: bool,
    /// Counts of what has happened, such as `played`.
    tallies: bool,
}

fn reads_order(node: &Node) -> bool {
    match &node.data {
        Data::Text(text) => {
            ["slot", "argm", "[hand", "_pile="].iter().any(|sign| text.replace(char::is_whitespace, "").contains(sign))
        }
        Data::List(items) => items.iter().any(reads_order),
        _ => node.entries().any(|(_, item)| reads_order(item)),
    }
}

impl Matters {
    /// `exhausts_in_turn` says that cards leave the hand from left to right while triggers watch.
    pub fn of<'a>(parts: impl Iterator<Item = &'a Node> + Clone, exhausts_in_turn: bool) -> Matters {
        let reads = |word: &&str| {
            parts.clone().any(|part| Formula::names_under(part, word).iter().any(|name| name.starts_with(word)))
        };
        Matters {
            order: exhausts_in_turn || parts.clone().any(reads_order),
            tallies: ["played", "dealt", "hp_lost", "turns"].iter().any(reads),
        }
    }
}

impl Battle {
    /// The same for two cards that play alike.
    #[inline]
    pub(super) fn card_likeness(&self, side: &Side, card: Card) -> u64 {
        let counters = side.counters.iter().filter(|(counted, _, count)| *counted == card && *count != 0);
        let identity = self.cards[usize::from(card.kind)].identity;
        counters.fold(identity, |sum, (_, counter, count)| {
            sum.wrapping_add(hash(hash(identity, *counter as u64), *count as u64))
        })
    }

    #[inline]
    pub(super) fn likeness(&self, state: &State, action: Action) -> (u16, u64, usize) {
        let Choice::Card { slot, target } = action.into() else { return (u16::MAX, 0, 0) };
        let card = View { battle: self, state }.asked_pile()[slot];
        (card.kind, self.card_likeness(&state.side, card), target)
    }
}

impl View<'_> {
    pub(super) fn observe(self, player: usize, key: &mut Key) {
        let View { battle, state } = self;
        let (order, tallies) = (battle.matters.order || key.is_strict, battle.matters.tallies || key.is_strict);
        key.add(
            (state.fight as u64) << 56
                | (state.active as u64) << 55
                | (state.turn as u64) << 32
                | u64::from(state.living),
        );
        for seat in 0..battle.heroes.len() {
            let side = self.side(seat);
            let bag = |pile: &[Card]| {
                pile.iter().fold(0_u64, |sum, card| sum.wrapping_add(battle.card_likeness(side, *card)))
            };
            let row = |pile: &[Card]| pile.iter().fold(0, |chain, card| hash(chain, battle.card_likeness(side, *card)));
            let seen = |pile: &[Card], is_ordered: bool| if is_ordered { row(pile) } else { bag(pile) };
            let (hand, draw) = match seat == player {
                true => (seen(&side.hand, order), bag(&side.draw)),
                false => (side.hand.len() as u64, bag(&side.draw).wrapping_add(bag(&side.hand))),
            };
            // A policy reads the order of the discards only to break ties when it takes a card back.
            let discard = seen(&side.discard, battle.matters.order || order && !battle.transfers.is_empty());
            [hand, draw, discard, seen(&side.exhaust, battle.matters.order), side.energy as u64]
                .into_iter()
                .for_each(|word| key.add(word));
            side.asks.iter().for_each(|ask| key.add(hash(ask.transfer as u64, ask.count as u64)));
            if tallies {
                [side.played, side.played_before_turn].into_iter().for_each(|count| key.add(count as u64));
            }
        }
        if tallies {
            [state.turns, state.hp_lost[0], state.hp_lost[1]].into_iter().for_each(|count| key.add(count as u64));
        }
        for index in each_unit(state.living) {
            let unit = &state.units[index];
            let recalled = battle.kinds[usize::from(unit.kind)].next.iter().fold(0, |mask, rule| mask | rule.mask);
            let face = u64::from(unit.kind) << 8 | u64::from(unit.intent);
            [unit.hp as u64, unit.max_hp as u64 ^ face << 40, unit.block as u64, unit.history & recalled]
                .into_iter()
                .for_each(|word| key.add(word));
            state.numbers[index * battle.stride..][..battle.stride].iter().for_each(|number| key.add(*number as u64));
        }
        key.add(state.units.len() as u64);
        if let Some(paused) = &state.paused {
            let frame = &paused.frame;
            let words = [
                paused.step,
                paused.repeats as usize,
                paused.exhausts.into(),
                frame.target,
                frame.strength as usize,
                if order { frame.slot as usize } else { 0 },
            ];
            words.into_iter().for_each(|word| key.add(word as u64));
            key.add(battle.card_likeness(&state.side, frame.card));
        }
    }

    fn card_name(self, side: &Side, card: Card) -> String {
        let counters = side.counters.iter().filter(|(counted, _, count)| *counted == card && *count != 0);
        let counters =
            counters.map(|(_, counter, count)| format!(" ({} {count})", self.battle.names.counters[*counter]));
        format!("{}{}", self.battle.cards[usize::from(card.kind)].id, counters.collect::<String>())
    }

    fn unit_name(self, unit: usize) -> String {
        let id = &self.battle.kinds[usize::from(self.state.units[unit].kind)].id;
        if self.state.units.len() > 2 && unit > 0 { format!("{id} [{}]", unit - 1) } else { id.to_string() }
    }

    pub(super) fn describe_units(self) -> String {
        let units = each_unit(self.state.living).map(|index| {
            let unit = &self.state.units[index];
            let mut facts = vec![format!("{} {} HP", self.unit_name(index), unit.hp)];
            facts.extend((unit.block > 0).then(|| format!("{} block", unit.block)));
            let stacks =
                self.battle.statuses.iter().enumerate().map(|(status, kind)| (self.number(index, status), &kind.id));
            facts.extend(stacks.filter(|(stacks, _)| *stacks != 0).map(|(stacks, id)| format!("{stacks} {id}")));
            if unit.intent != NO_MOVE {
                let id = &self.battle.kinds[usize::from(unit.kind)].moves[usize::from(unit.intent)].id;
                facts.push(format!("shows {id} for {}", self.shown_damage(index).unwrap_or(0)));
            }
            facts.join(", ")
        });
        units.collect::<Vec<_>>().join("; ")
    }

    pub(super) fn describe_pile(self, side: &Side, pile: &[Card]) -> String {
        let mut names: Vec<String> = pile.iter().map(|card| self.card_name(side, *card)).collect();
        names.sort();
        let counted = names.chunk_by(|a, b| a == b).map(|copies| {
            if copies.len() > 1 { format!("{} ×{}", copies[0], copies.len()) } else { copies[0].clone() }
        });
        if pile.is_empty() { "empty".into() } else { counted.collect::<Vec<_>>().join(", ") }
    }

    pub(super) fn describe(self, player: usize) -> String {
        let side = self.side(player);
        let (hand, draw) = (self.describe_pile(side, &side.hand), self.describe_pile(side, &side.draw));
        format!(
            "turn {}, {} energy; {}; hand: {hand}; to draw: {draw}",
            self.state.turns,
            side.energy,
            self.describe_units()
        )
    }

    pub(super) fn choice_name(self, choice: Choice) -> String {
        let Choice::Card { slot, target } = choice else { return "end turn".into() };
        let card = self.asked_pile()[slot];
        let is_aimed = self.battle.cards[usize::from(card.kind)].aimed
            && self.state.units.len() > 2
            && self.state.side.asks.is_empty();
        let slot = if self.battle.matters.order { format!(" in slot {slot}") } else { String::new() };
        format!(
            "{}{slot}{}",
            self.card_name(&self.state.side, card),
            if is_aimed { format!(" at {}", self.unit_name(target)) } else { String::new() }
        )
    }
}
