//! What an experimenter changes in one game.

/// A change to one seat, once its cards are dealt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub seat: usize,
    pub zone: usize,
    pub edit: Tamper,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tamper {
    /// A card of this kind comes in, and the others keep their order.
    Add(u16),
    /// It takes the place of the card that a random number picks, of those that no change has brought. If there is none, it is added.
    Swap(u64, u16),
    /// The card that came in last takes the place in every shuffle that this number gives it, whatever its kind.
    Disguise(u8),
    /// Every card of this kind goes.
    Remove(u16),
    Empty,
    /// A stack of a status, unless the seat has it.
    Give(usize),
    Take(usize),
}

/// What sets a game apart from the one that its spec describes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tampering {
    /// They are made as each fight is laid out. A run takes them from `Play::tamper` instead.
    pub changes: Vec<Change>,
    /// The kinds of card that no player chooses to take from a shared zone, an offer or a draft.
    pub closed: Vec<u16>,
    /// A player, and those of the closed kinds that they may take all the same.
    pub reserved: (usize, Vec<u16>),
}
