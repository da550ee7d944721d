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

impl Span {
    #[inline(always)]
    fn has_known_cards(self) -> bool {
        self.known_top | self.known_bottom != 0
    }
}

/// Room that a hand is given beyond its cards, so that taking one out is quick.
pub const SLACK: usize = 6;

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

    /// Takes a card out of a pile, if it is there.
    #[inline(always)]
    pub fn remove_card(&mut self, pile: usize, id: u16) -> Option<Card> {
        match self.get(pile).last().copied().filter(|top| top.id == id) {
            Some(top) => {
                self.truncate(pile, self.len(pile) - 1);
                Some(top)
            }
            None => self.remove_from_below(pile, id),
        }
    }

    #[cold]
    fn remove_from_below(&mut self, pile: usize, id: u16) -> Option<Card> {
        self.get(pile).iter().position(|card| card.id == id).map(|slot| self.remove(pile, slot))
    }

    #[inline(always)]
    pub fn remove(&mut self, pile: usize, slot: usize) -> Card {
        let (span, unknown) = (self.spans[pile], self.unknown(pile));
        debug_assert!(slot < span.len as usize);
        if span.has_known_cards() {
            self.spans[pile].known_top -= u16::from(slot >= unknown.end);
            self.spans[pile].known_bottom -= u16::from(slot < unknown.start);
        }
        self.spans[pile].len -= 1;
        let (rest, above) = (&mut self.cards[span.start as usize + slot..], span.len as usize - slot - 1);
        let card = rest[0];
        // A copy of a fixed size needs no loop and no call. What it takes from past the pile's end is never read.
        match rest.first_chunk_mut::<{ SLACK + 1 }>().filter(|_| above <= SLACK && slot + SLACK < span.room as usize) {
            Some(window) => window.copy_within(1.., 0),
            None => rest.copy_within(1..=above, 0),
        }
        card
    }

    #[inline(always)]
    pub fn truncate(&mut self, pile: usize, len: usize) {
        let span = &mut self.spans[pile];
        if span.has_known_cards() {
            span.known_top = (u32::from(span.known_top).saturating_sub(span.len - len as u32)) as u16;
            span.known_bottom = u32::from(span.known_bottom).min(len as u32) as u16;
        }
        span.len = len as u32;
    }

    /// Moves cards from the top of one pile to the top of another, one at a time.
    #[inline(always)]
    pub fn deal(&mut self, from: usize, to: usize, count: usize) {
        let (first, top) = (self.lengthen(to, count), self.range(from).end);
        let (cards, mut left) = (&mut self.cards[..], count);
        while left > 0 {
            left -= 1;
            cards[first + left] = cards[top - 1 - left];
        }
        self.truncate(from, self.len(from) - count);
    }

    /// Puts one pile on top of another, in the same order.
    #[inline(always)]
    pub fn pour(&mut self, from: usize, to: usize) {
        let count @ 1.. = self.len(from) else { return };
        let (first, bottom) = (self.lengthen(to, count), self.range(from).start);
        self.cards.copy_within(bottom..bottom + count, first);
        self.truncate(from, 0);
    }

    pub fn swap(&mut self, one: usize, other: usize) {
        (self.spans[one], self.spans[other]) = (self.spans[other], self.spans[one]);
    }
}
