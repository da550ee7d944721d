//! What an experimenter changes in one game.

/// A change to one seat's zone, once it is dealt.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub seat: usize,
    pub zone: usize,
    pub edit: Tamper,
}

#[derive(Clone, Copy, Debug)]
pub enum Tamper {
    /// A card of this kind comes in, and the others keep their order.
    Add(u16),
    /// The card in a slot becomes one of this kind.
    Swap(usize, u16),
    /// Every card of this kind goes.
    Remove(u16),
    Empty,
}

/// What sets a game apart from the one that its spec describes.
#[derive(Debug, Default)]
pub struct Tampering {
    /// They are made as each fight is laid out. A run takes them from `Play::tamper` instead.
    pub changes: Vec<Change>,
    /// A player, and the kinds of card that they do not choose to take from a shared zone.
    pub bans: (usize, Vec<u16>),
    /// The kinds that no player takes from there.
    pub closed: Vec<u16>,
}
