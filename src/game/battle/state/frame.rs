//! Who and what a formula or an op is about.

use crate::game::battle::pieces::{Card, NO_ZONE, NOBODY, Who};

pub const NO_LOCALS: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Frame {
    /// The card in question, and the card whose text is running.
    pub card: Card,
    pub this: Card,
    /// A card's `x`, or a status's `stacks`.
    pub stacks: i64,
    pub amount: i64,
    /// In an event about harm: what it cost its victim, and what it left them.
    pub hp_lost: i64,
    pub hp_left: i64,
    /// A bit for each unit that the step in progress is aimed at.
    pub targets: u32,
    /// Where in `State::locals` the program's own start, and where the amount of an announced event is, followed by whether it is cancelled.
    pub locals: u32,
    pub reply: u32,
    /// Where `card` was last seen.
    pub slot: u16,
    pub pile: u8,
    pub ability: u8,
    /// The zones that `card` comes from and goes to.
    pub from: u8,
    pub to: u8,
    /// The number that an event is about, or the option that a policy weighs.
    pub number: u16,
    /// What acts, and what caused the event, by their indices in `Names::sources`.
    pub source: u16,
    pub origin: u16,
    /// The seat whose cards `me` handles.
    pub seat: u8,
    /// Units: who acts, and at whom.
    pub me: u8,
    pub target: u8,
    /// In a trigger: whom the event is about, who caused it, and where its card was aimed.
    pub subject: u8,
    pub cause: u8,
    pub aim: u8,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const IN_TRIGGER: Flags = Flags(1);
    /// The card is played, and not used by some other ability.
    pub const PLAYED: Flags = Flags(2);
    /// It is played by another card, or played again.
    pub const AUTOMATIC: Flags = Flags(4);
    pub const REPEATED: Flags = Flags(8);
    pub const EXHAUSTS: Flags = Flags(16);
    /// Harm is an attack, or passes block.
    pub const ATTACK: Flags = Flags(32);
    pub const DIRECT: Flags = Flags(64);
    /// It is a policy's, which does not see what a thinking enemy has picked.
    pub const BLIND: Flags = Flags(128);
    /// It is about how the game went for the enemies who think.
    pub const THINKER: Flags = Flags(256);
    /// The card that moved has become a unit.
    pub const ARRIVED: Flags = Flags(512);

    #[inline(always)]
    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }

    #[inline(always)]
    pub const fn with(self, flag: Flags) -> Flags {
        Flags(self.0 | flag.0)
    }

    pub const fn without(self, flag: Flags) -> Flags {
        Flags(self.0 & !flag.0)
    }

    pub fn bits(self) -> u16 {
        self.0
    }
}

impl Frame {
    #[inline(always)]
    pub const fn of(me: usize, target: usize, seat: usize) -> Frame {
        Frame {
            card: Card::NONE,
            this: Card::NONE,
            stacks: 0,
            amount: 0,
            hp_lost: 0,
            hp_left: 0,
            targets: 0,
            locals: NO_LOCALS,
            reply: NO_LOCALS,
            slot: 0,
            pile: 0,
            from: NO_ZONE,
            to: NO_ZONE,
            number: 0,
            source: 0,
            origin: 0,
            ability: 0,
            me: me as u8,
            target: target as u8,
            seat: seat as u8,
            cause: me as u8,
            subject: NOBODY as u8,
            aim: NOBODY as u8,
            flags: Flags::NONE,
        }
    }

    #[inline(always)]
    pub fn me(&self) -> usize {
        self.me.into()
    }

    #[inline(always)]
    pub fn target(&self) -> usize {
        self.target.into()
    }

    #[inline(always)]
    pub fn seat(&self) -> usize {
        self.seat.into()
    }

    #[inline(always)]
    pub fn at(&self, target: usize) -> Frame {
        // This copies whole words, where `..*self` would go field by field.
        let mut frame = *self;
        frame.target = target as u8;
        frame
    }

    /// For something that this frame does to a unit: it keeps who acts, and where the results go.
    #[inline(always)]
    pub fn doing(&self, unit: usize, amount: i64) -> Frame {
        Frame { amount, source: self.source, locals: self.locals, ..Frame::of(self.me(), unit, self.seat()) }
    }

    /// `who` is any but `Who::FirstEnemy`, which only the state knows.
    #[inline(always)]
    pub fn unit(&self, who: Who, item: Card) -> usize {
        // They are in the order of `Who`, and a shift picks one with no branch.
        let units = u64::from(u32::from_le_bytes([self.seat, self.me, self.target, self.subject]));
        usize::from(((units | u64::from(item.unit) << 32) >> (8 * who as u32)) as u8)
    }

    /// Its card, and where that was last seen.
    #[inline(always)]
    pub fn candidate(&self) -> Candidate {
        Candidate { card: self.card, pile: self.pile, slot: self.slot }
    }

    /// With `card` and `target` standing for a candidate, as far as it is a card and a unit.
    #[inline(always)]
    pub fn about(&self, candidate: Candidate) -> Frame {
        let Candidate { card, pile, slot } = candidate;
        let mut frame = self.at(if card.is_unit() { card.unit } else { self.target }.into());
        (frame.card, frame.pile, frame.slot) = (card, pile, slot);
        frame
    }
}

/// A thing that a selector has found, and where.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub card: Card,
    pub pile: u8,
    pub slot: u16,
}
