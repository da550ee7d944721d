//! Triggers and modifiers, and what has them.

use super::program::{Amount, Program, Ratio, Selector};
use crate::game::battle::formula::Code;
use crate::game::battle::spec::{Relation, Side};

#[derive(Default)]
pub struct Hooks {
    pub triggers: Vec<Trigger>,
    /// They come after the triggers.
    pub decays: Vec<Decay>,
    /// Whether a trigger listens for what happens to others.
    pub is_wide: bool,
    /// A bit for each zone where a card that is no unit listens.
    pub zones: u32,
    /// Whether a card waits for this to happen to itself.
    pub awaits_own_card: bool,
}

/// A number loses a stack, or all of them.
pub struct Decay {
    pub number: usize,
    pub is_whole: bool,
    pub condition: Option<Code>,
}

/// What has a trigger or a modifier.
#[derive(Clone, Copy)]
pub struct Holder {
    /// Units that have this number.
    pub number: Option<usize>,
    /// Cards of this kind, in the zones whose bits are set.
    pub card: Option<(u16, u32)>,
    pub source: u16,
}

pub struct Trigger {
    pub holder: Holder,
    pub whose: Option<Relation>,
    pub by: Option<Relation>,
    /// It is a card's, and fires when the event is about that very card.
    pub is_about_itself: bool,
    pub threshold: Option<Amount>,
    pub program: Program,
}

pub struct Modifier {
    pub status: usize,
    pub condition: Option<Code>,
    pub add: Option<Amount>,
    pub times: Option<Ratio>,
    /// Set when it only adds so much for each stack and multiplies by a small fraction, as most do.
    pub linear: Option<Linear>,
}

#[derive(Clone, Copy)]
pub struct Linear {
    pub per_stack: i64,
    pub numerator: i64,
    pub denominator: i64,
}

pub struct CardModifier {
    pub holder: Holder,
    pub side: Side,
    /// By kind of card, whether the parts of its `if` that read only the card hold. `conditions` are the other parts.
    pub kinds: Vec<bool>,
    pub conditions: Vec<Code>,
    pub cost: Option<Amount>,
    pub add_cost: Option<Amount>,
    pub add_x: Option<Amount>,
    /// By index in `Names::modified_fields`.
    pub add_fields: Vec<(usize, Amount)>,
    pub playable: Option<bool>,
    pub exhaust: bool,
    pub retain: bool,
    pub ethereal: bool,
}

/// All that adds to one number of units. The sums are worked out whenever play settles.
pub struct Boost {
    /// Where a unit keeps its sum.
    pub bonus: usize,
    pub is_max_hp: bool,
    pub auras: Vec<Aura>,
}

pub struct Aura {
    pub holder: Holder,
    /// There is none if it is for the holder.
    pub of: Option<Selector>,
    pub condition: Option<Code>,
    pub add: Amount,
}
