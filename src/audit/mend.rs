//! A change to one number of a spec, which a card's upgrades follow.

use serde::{Deserialize, Serialize};

use crate::simulate::{Edit, Operation};
use crate::source::{Node, Result};

/// A number of the spec, and another value for it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Mend {
    pub path: Vec<String>,
    pub from: i64,
    pub to: i64,
}

pub fn whole(node: Option<&Node>) -> Option<i64> {
    node?.number()?.to_i64()
}

/// An upgrade that has more keeps its lead in proportion. One that has less, such as a cost, keeps it in steps.
fn following(upgraded: i64, from: i64, to: i64) -> i64 {
    let lead = upgraded.saturating_sub(from);
    if lead > 0 && from > 0 {
        to.saturating_add(((lead as f64 * to as f64 / from as f64).round() as i64).max(1))
    } else {
        to.saturating_add(lead).max(to.min(0))
    }
}

impl Mend {
    /// The changes to the same number in the card's upgrades, where they have their own. Otherwise a buff could make an upgrade a loss.
    pub fn of_upgrades(&self, spec: &Node) -> Vec<Mend> {
        let from = whole(spec.at(&self.path)).unwrap_or(self.from);
        let upgrade = |path: &Vec<String>| {
            let mut path = path.clone();
            path[1].push('+');
            (path[0] == "cards" && spec.at(&path[..2]).is_some()).then_some(path)
        };
        let mends = std::iter::successors(upgrade(&self.path), upgrade).filter_map(|path| {
            let own = whole(spec.at(&path))?;
            Some(Mend { path, from: own, to: following(own, from, self.to) })
        });
        mends.filter(|mend| mend.to != mend.from).collect()
    }

    pub fn apply(&self, spec: &mut Node) -> Result<()> {
        self.of_upgrades(spec).iter().chain([self]).try_for_each(|mend| {
            let (place, path) = (spec.place.clone(), mend.path.clone());
            let value = Node::new_number(mend.to.into(), &place);
            Edit { path, operation: Operation::Set, value, place }.apply(spec).map(drop)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::following;

    #[test]
    fn an_upgrade_stays_an_upgrade() {
        for (upgraded, from, to, wanted) in
            [(40, 30, 15, 20), (5, 3, 1, 2), (9, 8, 2, 3), (4, 2, 5, 10), (1, 2, 3, 2), (0, 1, 0, 0)]
        {
            assert_eq!(following(upgraded, from, to), wanted);
        }
    }
}
