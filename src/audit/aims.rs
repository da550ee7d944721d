//! What a designer asks of a patch, besides that the audit finds nothing.

use super::catalogue::{Catalogue, Item};
use super::mend::Mend;
use crate::sheet::fold;

/// The field of a card that picks its band.
pub const RARITY: &str = "rarity";

#[derive(Default)]
pub struct Aims {
    /// The ids of the cards, relics and enemies that stay as they are.
    pub locked: Vec<String>,
    /// By rarity, the least and the most that a card may be worth.
    pub bands: Vec<(String, [f64; 2])>,
    /// With none, the game stays as hard as it is.
    pub clear_rate: Option<f64>,
    pub most_changes: usize,
}

impl Aims {
    pub fn is_locked(&self, id: &str) -> bool {
        self.locked.iter().any(|locked| locked == id)
    }

    pub fn allows(&self, mend: &Mend) -> bool {
        !self.is_locked(&mend.path[1])
    }

    /// Only a deck's cards have one. A potion of the same rarity is on another scale.
    pub fn band_of(&self, item: &Item, Catalogue { spec, home, .. }: &Catalogue) -> Option<[f64; 2]> {
        item.zone.filter(|zone| zone == home)?;
        let rarity = item.entry.get(RARITY).or(spec.at(["card_fields", RARITY]))?.text()?;
        self.bands.iter().find(|(own, _)| fold(own) == fold(rarity)).map(|(_, band)| *band)
    }
}
