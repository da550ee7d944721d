//! The cards of every zone, in one arena.

use std::ops::Range;

use super::card::Card;
use super::fixed::FixedVec;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Span {
    start: u32,
    len: u32,
    room: u32,
    /// In a pile that nobody sees: the cards at either end whose places its owner knows.
    known_top: u16,
    known_bottom: u16,
}

/// The top of a pile is its end.
#[derive(Debug, Default)]
pub struct Piles {
    cards: Vec<Card>,
    spans: FixedVec<Span, 256>,
}

impl Clone for Piles {
    fn clone(&self) -> Piles {
        Piles { cards: self.cards.clone(), spans: self.spans.clone() }
    }

    #[inline]
    fn clone_from(&mut self, other: &Piles) {
        self.cards.clone_from(&other.cards);
        self.spans.clone_from(&other.spans);
    }
}

impl Piles {
    /// Adds a pile, with room for at least so many cards.
    pub fn add(&mut self, cards: &[Card], room: usize) {
        let (start, room) = (self.cards.len(), room.max(cards.len()));
        self.cards.extend(cards);
        self.cards.resize(start + room, Card::NONE);
        self.spans.push(Span { start: start as u32, len: cards.len() as u32, room: room as u32, ..Span::default() });
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    #[inline(always)]
    pub fn len(&self, pile: usize) -> usize {
        self.spans[pile].len as usize
    }

    #[inline(always)]
    fn range(&self, pile: usize) -> Range<usize> {
        let Span { start, len, .. } = self.spans[pile];
        start as usize..start as usize + len as usize
    }

    #[inline(always)]
    pub fn get(&self, pile: usize) -> &[Card] {
        &self.cards[self.range(pile)]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, pile: usize) -> &mut [Card] {
        let range = self.range(pile);
        &mut self.cards[range]
    }

    /// The slots whose order is not known.
    #[inline]
    pub fn unknown(&self, pile: usize) -> Range<usize> {
        let span = &self.spans[pile];
        usize::from(span.known_bottom)..span.len as usize - usize::from(span.known_top)
    }

    pub fn know_top(&mut self, pile: usize, count: usize) {
        let span = &mut self.spans[pile];
        span.known_top = span.known_top.max(count.min(span.len as usize - usize::from(span.known_bottom)) as u16);
    }

    pub fn know_one_more_at_the_bottom(&mut self, pile: usize) {
        self.spans[pile].known_bottom += 1;
    }

    /// Lengthens a pile, and gives the index of its first new place.
    #[inline(always)]
    fn lengthen(&mut self, pile: usize, more: usize) -> usize {
        if self.spans[pile].len as usize + more > self.spans[pile].room as usize {
            self.move_to_the_end(pile, more);
        }
        let span = &mut self.spans[pile];
        span.len += more as u32;
        (span.start + span.len) as usize - more
    }

    #[cold]
    fn move_to_the_end(&mut self, pile: usize, more: usize) {
        let (start, room) = (self.cards.len(), 2 * (self.len(pile) + more) + 4);
        self.cards.extend_from_within(self.range(pile));
        self.cards.resize(start + room, Card::NONE);
        (self.spans[pile].start, self.spans[pile].room) = (start as u32, room as u32);
    }

    #[inline(always)]
    pub fn push(&mut self, pile: usize, card: Card) {
        let at = self.lengthen(pile, 1);
        self.cards[at] = card;
    }

    #[inline]
    pub fn insert(&mut self, pile: usize, slot: usize, card: Card) {
        self.push(pile, card);
        if slot + 1 < self.len(pile) {
            self.get_mut(pile)[slot..].rotate_right(1);
        }
    }

    /// Takes a card out of a pile, if it is there. It looks at the top first.
    #[inline(always)]
    pub fn remove_card(&mut self, pile: usize, id: u16) -> Option<Card> {
        let slot = self.get(pile).iter().rposition(|card| card.id == id)?;
        if slot + 1 < self.len(pile) {
            return Some(self.remove(pile, slot));
        }
        let top = self.get(pile)[slot];
        self.truncate(pile, slot);
        Some(top)
    }

    #[inline]
    pub fn remove(&mut self, pile: usize, slot: usize) -> Card {
        let unknown = self.unknown(pile);
        self.spans[pile].known_top -= u16::from(slot >= unknown.end);
        self.spans[pile].known_bottom -= u16::from(slot < unknown.start);
        let cards = self.get_mut(pile);
        let card = cards[slot];
        if cards.len() > 16 {
            cards.copy_within(slot + 1.., slot);
        } else {
            // A loop with no branch on the slot beats `memmove` on a pile as small as a hand.
            let mut carried = card;
            for (index, held) in cards.iter_mut().enumerate().rev() {
                let before = *held;
                *held = std::hint::select_unpredictable(index >= slot, carried, before);
                carried = before;
            }
        }
        self.spans[pile].len -= 1;
        card
    }

    #[inline(always)]
    pub fn truncate(&mut self, pile: usize, len: usize) {
        let span = &mut self.spans[pile];
        span.known_top = (u32::from(span.known_top).saturating_sub(span.len - len as u32)) as u16;
        span.known_bottom = u32::from(span.known_bottom).min(len as u32) as u16;
        span.len = len as u32;
    }

    /// Moves cards from the top of one pile to the top of another, one at a time.
    #[inline(always)]
    pub fn deal(&mut self, from: usize, to: usize, count: usize) {
        let (first, top) = (self.lengthen(to, count), self.range(from).end);
        let cards = &mut self.cards[..];
        for dealt in 0..count {
            cards[first + dealt] = cards[top - 1 - dealt];
        }
        self.truncate(from, self.len(from) - count);
    }

    /// Puts one pile on top of another, in the same order.
    #[inline(always)]
    pub fn pour(&mut self, from: usize, to: usize) {
        let count = self.len(from);
        let (first, bottom) = (self.lengthen(to, count), self.range(from).start);
        let cards = &mut self.cards[..];
        for poured in 0..count {
            cards[first + poured] = cards[bottom + poured];
        }
        self.truncate(from, 0);
    }

    pub fn swap(&mut self, one: usize, other: usize) {
        (self.spans[one], self.spans[other]) = (self.spans[other], self.spans[one]);
    }
}
