//! Who and what a formula or an op is about, and work that waits for a player's answer.

use super::run::Interlude;
use crate::game::battle::pieces::{Card, Hook, NO_ZONE, NOBODY, Pc};
use crate::game::battle::spec::Spot;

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
    pub hp_lost: i64,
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
        Frame { target: target as u8, ..*self }
    }

    /// For something that this frame does to a unit: it keeps who acts, and where the results go.
    #[inline(always)]
    pub fn doing(&self, unit: usize, amount: i64) -> Frame {
        Frame { amount, source: self.source, locals: self.locals, ..Frame::of(self.me(), unit, self.seat()) }
    }

    /// With `card` and `target` standing for a candidate, as far as it is a card and a unit.
    #[inline(always)]
    pub fn about(&self, candidate: Candidate) -> Frame {
        let Candidate { card, pile, slot } = candidate;
        Frame { card, pile, slot, target: if card.is_unit() { card.unit } else { self.target }, ..*self }
    }
}

/// A thing that a selector has found, and where.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub card: Card,
    pub pile: u8,
    pub slot: u16,
}

/// The rest of something that was interrupted by a question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub work: Work,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// A question: which of these abilities to use. It stays until the player passes.
    Decide(u32),
    /// A question: which candidate.
    Ask(Picking),
    /// A question: which branch of this op.
    Choose(Pc),
    /// A question: which of what is on offer.
    Offer(Picking),
    Interlude(Interlude),

    /// The rest of an offer.
    Browse(Picking),
    /// The action of a pool's entry.
    Enact(u16),
    Run(Pc),
    /// The effect of this op, for the units whose bits are set.
    Affect(Pc, u32),
    /// The effect of this op, for the hits, cards or enemies that are left. `base` is an attack's damage.
    Repeat {
        op: Pc,
        left: i64,
        base: i64,
    },
    Draw(i64),
    Pick(Picking),
    Deed(Deed),
    Hear(Dispatch),
    Play,
    AwaitAsks,
    Settle,
    Turns(u32),
    /// So many ethereal cards are still to be exhausted.
    ClearHand(u32),
    /// An event about the heroes.
    Fire(Hook),
    CountTheFallen,
    FinishCard,
    CloseFight,
    NextFight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picking {
    pub op: Pc,
    /// Where its candidates start in `State::candidates`, or in `State::offers`. They run to the end.
    pub start: u32,
    pub due: i64,
}

/// A change to the table, with the events round it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deed {
    pub kind: DeedKind,
    /// How many of its beats are over.
    pub beat: u8,
    pub blocked: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeedKind {
    Harm,
    Heal,
    Block,
    Gain,
    Death,
    Draw,
    Move(Spot),
    Exhaust,
    Create(Spot),
}

/// An event on its way round the listeners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispatch {
    pub hook: Hook,
    /// A bit for each unit that it is about, and for each that has yet to hear it.
    pub subjects: u32,
    pub units: u32,
    /// Where the cards that have yet to hear it start in `State::candidates`, the next one last.
    pub cards: u32,
    /// The next trigger to try on the listener at hand.
    pub trigger: u32,
}
