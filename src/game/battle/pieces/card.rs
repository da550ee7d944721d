//! A card, and a thing on offer.

use super::ids::NOBODY;

/// One copy of a card, a unit, or a card that is a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, align(8))]
pub struct Card {
    pub kind: u16,
    /// With the kind, it gives the card its place in a shuffle. One of the `DISGUISES` does so alone.
    pub copy: u16,
    /// No two cards of a fight share one.
    pub id: u16,
    pub unit: u8,
    /// A bit for each player who saw it go into the hand where it is, or has looked at it there.
    pub known_to: u8,
}

impl Card {
    pub const NONE: Card = Card { kind: u16::MAX, copy: 0, id: u16::MAX, unit: NOBODY as u8, known_to: 0 };
    /// Copy numbers that no deck reaches, and no created card.
    pub const DISGUISES: u16 = 0x8000;

    #[inline(always)]
    pub fn is_disguised(self) -> bool {
        self.copy & !0xff == Card::DISGUISES
    }

    #[inline(always)]
    pub fn is_card(self) -> bool {
        self.kind != Card::NONE.kind
    }

    /// A bit that it shares with few other cards.
    #[inline(always)]
    pub fn mark(self) -> u64 {
        1 << (self.id % 64)
    }

    #[inline(always)]
    pub fn is_unit(self) -> bool {
        usize::from(self.unit) != NOBODY
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offered {
    /// An index in `Battle::pool_entries`.
    pub entry: u16,
    /// The kind of card or the status that it stands for or, for a room, its `exits`.
    pub item: u16,
    pub price: i64,
}
