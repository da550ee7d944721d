//! The one form of all that a game does: cards, moves, triggers, abilities and phases are each a run of ops.

use std::ops::Range;

use super::run::MapPlan;
use crate::game::battle::formula::{Code, Variable, Which, Who};
use crate::game::battle::pieces::{Hook, Pc, Quantity};
use crate::game::battle::spec::{Pick, Receiver, Side, Spot, Verdict};
use crate::source::Place;

#[derive(Clone, Copy, Debug, Default)]
pub struct Program {
    pub start: Pc,
    /// How many numbers it keeps while it runs. If there are any, the first are its results.
    pub locals: u16,
    /// Whether what it does can depend on which cards are drawn.
    pub sees_cards: bool,
    pub plain: Option<Plain>,
}

/// A whole program that is only a fixed attack, fixed block and fixed stacks of one status, as most are.
/// While nothing listens, it is played in one step, and previewed with no rehearsal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plain {
    pub damage: Option<i64>,
    pub block: Option<i64>,
    pub blocks_first: bool,
    /// The number, the change, and whether it goes to the target and not to oneself.
    pub status: Option<(usize, i64, bool)>,
}

pub enum Amount {
    Fixed(i64),
    Computed(Box<Code>),
    Roll(Box<(Amount, Amount, Place)>),
}

impl Amount {
    pub fn fixed(&self) -> Option<i64> {
        if let Amount::Fixed(number) = self { Some(*number) } else { None }
    }

    pub fn is_random(&self) -> bool {
        match self {
            Amount::Fixed(_) => false,
            Amount::Computed(code) => !code.dice.is_empty(),
            Amount::Roll(_) => true,
        }
    }
}

pub enum Ratio {
    Fixed(i64, i64),
    Computed(Box<Code>),
}

#[repr(u8)]
pub enum Op {
    /// Ends a program or the body of a loop.
    Return,
    /// Ends a program that has locals.
    Leave,
    Jump(Pc),
    JumpUnless(Box<Code>, Pc),
    /// Goes on with this probability, and otherwise jumps.
    Gamble(Ratio, Pc),
    Let(u16, Amount),
    /// Takes one from a local, or jumps if none is left.
    CountDown(u16, Pc),
    JumpIfLeft(u16, Pc),
    JumpIfNone(u16, Pc),
    /// In a trigger: jumps if its event has been cancelled.
    JumpIfCancelled(Pc),
    SpendStep,

    /// Sets the frame's targets.
    Aim(Box<Targets>),
    /// Keeps the targets for which a condition holds, and marks the others in a local. With none left, it jumps.
    Sift(Box<Code>, Option<u16>, Pc),
    /// Marks the frame's targets in a local.
    Mark(u16),
    Affect(Effect, Reach),
    Pick(Box<Picker>),
    /// Makes so many cards from the top known, refilling the zone if need be.
    Reveal(usize, Side, Amount),
    Choose(Vec<Branch>),
    /// Puts to the player the picks that triggers and moves have left them.
    AwaitAsks,
    Later(Program),
    End(Verdict),

    /// Runs the triggers before an event. `Heed` comes next.
    Announce(Hook, Subject),
    /// Jumps if the announced event was cancelled.
    Heed(Pc),
    Fire(Hook, Subject),
    /// In a trigger, once its condition has held.
    Triggered,
    Cancel,
    /// Cancels the turn that is about to start: all of it, or only the part of one of the seat's creatures, which this number marks.
    SkipTurn(usize),
    SetAmount(Amount),
    Decay(usize),

    /// The card being played comes into a zone, and perhaps to life.
    Enter(usize),
    MarkExhausted,
    /// Exhausts the card being played if that is due. If not, it is the `Stow` that follows.
    PutAway,
    /// The card being played goes where played cards go, unless it has gone elsewhere. It ends the program.
    Stow,
    /// Makes the frame's card a new copy of itself, which is nowhere yet.
    Mint,
    /// Looks up the frame's card again, which has moved and may now be a unit.
    Follow,

    /// Draws from pools, and has the player take some.
    Offer(Box<Offer>),
    NewAct(u16),
    LayMap(Box<MapPlan>),
    NewFloor,
    /// By its index in `Battle::fights`.
    Fight(u32),

    NewRound,
    /// Ends the fight at the turn limit, and otherwise jumps back.
    NextRound(Pc),
    Intents,
    /// Lists those who are to take turns, and jumps to their `NextTurn`.
    Turns(Actors, Pc),
    /// Hands the frame to the next of them and jumps, to the first op for a seat and the second for an enemy. After the last, it goes on.
    NextTurn(Pc, Pc),
    BeginTurn,
    /// Resets block, energy and the numbers that are set each turn.
    Refill,
    DrawHand,
    /// Waits for the player, who has the abilities whose bits are set.
    Decide(u32),
    ClearHand,
    EndTurn,
    /// What comes to the player from now on is for their next turn.
    StopSpending,
    /// The block that has met this turn is no longer fresh.
    TurnOver(Actors),
    /// An enemy makes the move that it shows.
    Act,
    Settle,
    /// Aims the frame at the leftmost foe.
    Face,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Actors {
    Seats,
    Enemies,
    ByInitiative,
}

/// Whom an event is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Everyone,
    Oneself,
    /// Whoever acts, with their units if they are a player.
    Actor,
    Target,
    /// The card being played.
    Card,
    /// The unit that the card being played has become.
    Arrival,
}

/// Who gets an effect.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The hero of the frame's seat.
    Player,
    Oneself,
    Chosen,
    /// The frame's targets.
    Aimed,
}

impl Reach {
    /// For a reach of one unit.
    #[inline(always)]
    pub fn who(self) -> Who {
        match self {
            Reach::Player => Who::Player,
            Reach::Oneself => Who::Me,
            Reach::Chosen | Reach::Aimed => Who::Target,
        }
    }
}

#[repr(u8)]
pub enum Effect {
    Attack {
        damage: Amount,
        hits: Amount,
    },
    Damage(Amount),
    LoseHp(Amount),
    Heal(Amount),
    Block(Amount),
    Gain(Quantity, Amount),
    Set(Quantity, Amount),
    RemoveAll,
    Count(usize, Amount),
    Reprice {
        amount: Amount,
        is_change: bool,
        this_turn: bool,
    },
    Create {
        zone: usize,
        spot: Spot,
        kind: u16,
        count: Amount,
    },
    Spawn {
        kind: usize,
        count: Amount,
        hp: Option<Amount>,
        stand: Stand,
    },
    Draw(Amount),
    /// Of the frame's card.
    Move(Destination),
    /// Puts a minted card in a zone.
    Place(Destination),
    /// With no kind, into its upgrade.
    Transform(Option<u16>),
    /// The card then goes to this zone.
    Play(Option<usize>),
    Look,
    Replay(Amount),
    /// Runs the body of a keyword.
    Call(Pc),
    /// By the kind of enemy, the index of the move.
    Intent(Vec<Option<u8>>),
    Rethink,
    Flee,
}

/// Where a new enemy stands in the row.
#[derive(Clone, Copy, PartialEq)]
pub enum Stand {
    Leftmost,
    /// Just right of whoever has spawned it.
    Beside,
    Rightmost,
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub zone: usize,
    pub spot: Spot,
    pub receiver: Receiver,
}

impl Destination {
    pub fn own(zone: usize) -> Destination {
        Destination { zone, spot: Spot::Top, receiver: Receiver::Own }
    }
}

pub struct Targets {
    pub among: Crowd,
    /// Only so many, picked at random.
    pub random: Option<Amount>,
}

pub enum Crowd {
    Chosen,
    /// Those in a local.
    Marked(u16),
    Oneself,
    Foes,
    Allies,
    Selected(Box<Selector>),
}

pub struct Selector {
    pub sources: Vec<Among>,
    pub side: Side,
    pub others: bool,
    pub top: Option<Amount>,
    pub conditions: Vec<Code>,
    pub highest: Option<Code>,
}

impl Selector {
    #[inline(always)]
    pub fn takes_all(&self) -> bool {
        self.conditions.is_empty() && self.highest.is_none()
    }

    /// Whether it finds the same units for every unit of a seat.
    pub fn is_impersonal(&self) -> bool {
        let is_personal = |variable| {
            matches!(variable, Variable::Unit(Who::Me, _) | Variable::Card(Which::Of(Who::Me) | Which::Bound, _))
        };
        let mut formulas = self.conditions.iter().chain(&self.highest);
        matches!(self.sources[..], [Among::Units]) && !self.others && !formulas.any(|code| code.reads(is_personal))
    }
}

pub enum Among {
    Zone(usize),
    Units,
    Players,
    Adjacent,
    Target,
    This,
    /// The frame's card.
    Card,
    /// The unit that an event is about.
    Subject,
    /// Kinds of card that are in no zone yet.
    Pool(Vec<u16>),
}

/// Picks things one by one, and runs a body for each.
pub struct Picker {
    pub selector: Selector,
    pub pick: Pick,
    pub count: Amount,
    /// An index in `CHOICES`.
    pub choice: usize,
    /// Whether the picked unit is the one that does the body.
    pub acts: bool,
    pub body: Pc,
    pub manner: Manner,
}

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// For `discard`, `exhaust` and `retrieve`: the candidates are found afresh for each pick, and a question waits for `AwaitAsks`.
    pub is_transfer: bool,
    /// Whether its own program has that `AwaitAsks`.
    pub is_awaited: bool,
    /// It takes all from the last, so that they lie in the order that they had.
    pub is_backwards: bool,
    pub takes_stacks_again: bool,
}

pub struct Branch {
    /// An index in `Names::options`.
    pub option: usize,
    pub condition: Option<Code>,
    /// Where several are chosen: the local that says whether this one has been.
    pub taken: Option<u16>,
    pub body: Pc,
}

pub struct Offer {
    /// Each pool's entries, and how many draws it gets.
    pub draws: Vec<(Range<usize>, Amount)>,
    pub take: Amount,
    pub may_skip: bool,
    pub currency: Option<usize>,
    /// Whether it is a `roll`, which leaves no choice.
    pub is_roll: bool,
    /// Whether it is of the rooms on the map's next floor, and draws nothing.
    pub is_on_map: bool,
}
