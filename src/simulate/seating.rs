//! Which policy and deck sit where in a cell.

use super::simulator::label;
use super::{Grid, Lineup};
use crate::array::Position;
use crate::game::SEATS;
use crate::policy::{Member, PolicySet, is_auto};
use crate::source::{Error, Node, Problem, Result};

/// Who plays a cell.
pub struct Seating {
    /// By player. The last one takes any seats that are left.
    pub members: Vec<Member>,
    /// The one whose results the cell holds.
    pub player: usize,
}

impl Seating {
    pub fn of(&self, player: usize) -> Member {
        self.members[player.min(self.members.len() - 1)]
    }

    pub fn measured(&self) -> Member {
        self.of(self.player)
    }
}

impl Lineup {
    fn player(&self, position: &Position) -> usize {
        let (Lineup::Duels { seat, .. } | Lineup::Matches { seat, .. }) = self else { return 0 };
        SEATS.iter().position(|name| *name == label(seat, position)).unwrap_or(0)
    }

    /// A duel's decks, by seat.
    pub fn decks(&self, position: &Position) -> Option<[String; 2]> {
        let Lineup::Duels { deck, opponent, .. } = self else { return None };
        let mut decks = [label(deck, position), label(opponent, position)];
        decks.rotate_left(self.player(position));
        Some(decks)
    }

    pub fn seating(&self, grid: &Grid, position: &Position) -> Result<Seating> {
        let player = self.player(position);
        let members = match self {
            Lineup::Encounters { policy, members, .. } => vec![members[position[policy.id]]],
            Lineup::Matches { sides, .. } => {
                let [own, other] = sides.each_ref().map(|(axis, members)| members[position[axis.id]]);
                (0..player + 2).map(|seat| if seat == player { own } else { other }).collect()
            }
            Lineup::Duels { .. } => self.duellers(grid, position)?,
        };
        Ok(Seating { members, player })
    }

    fn duellers(&self, grid: &Grid, position: &Position) -> Result<Vec<Member>> {
        let duel =
            grid.section("duel", grid.dims_touching(&["duel"]), position)?.unwrap_or_else(|| grid.manifest.clone());
        let ids = || grid.manifest.get("policies").into_iter().flat_map(Node::keys);
        let member = |deck: &String| {
            let named = duel.at(["policies", deck]).or(duel.get("policy"));
            let auto = || {
                grid.manifest
                    .get("policies")
                    .into_iter()
                    .flat_map(Node::entries)
                    .position(|(_, policy)| is_auto(policy))
            };
            if let (None, Some(entry)) = (named, auto()) {
                return Ok(PolicySet::first_member(entry));
            }
            let hint = format!("add `policies.{deck} = \"ID\"`, or `policy = \"ID\"` for all decks");
            let named =
                named.ok_or_else(|| Error::at(duel.key_place(), format!("the deck `{deck}` has no policy"), hint))?;
            let id = named.text().unwrap_or_default();
            let entry = ids()
                .position(|known| known == id)
                .ok_or_else(|| Problem::unknown("policy", id, ids()).at(&named.place))?;
            Ok(PolicySet::first_member(entry))
        };
        self.decks(position).iter().flatten().map(member).collect()
    }
}
