//! Work that waits for a player's answer.

use super::frame::Frame;
use super::run::Interlude;
use crate::game::battle::pieces::{Hook, Pc};
use crate::game::battle::spec::Spot;

/// The rest of something that was interrupted by a question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub work: Work,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// A question: which of these abilities to use. It stays until the player passes, and play goes on from the op.
    Decide(u32, Pc),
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
    Change(Underway),
    Dispatch(Dispatch),
    Play,
    AwaitAsks,
    Settle,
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

/// A change to the table that is part of the way through its stages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Underway {
    pub kind: ChangeKind,
    pub stages_done: u8,
    pub blocked: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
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
    /// A bit for each unit that it is about, and for each that it has yet to reach.
    pub subjects: u32,
    pub units: u32,
    /// Where the cards that it has yet to reach start in `State::candidates`, the next one last.
    pub cards: u32,
    /// The next trigger to try on the unit at hand.
    pub trigger: u32,
}
