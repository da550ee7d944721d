//! What is known of a probe from the rules alone, which no number of seeds could show.

use std::sync::Arc;

use super::{Edit, Family, Grid, Lineup, Probe, Simulator};
use crate::array::{Dimension, Position};
use crate::expr::{Dims, Formula};
use crate::policy::{Member, PolicySet};
use crate::source::{Node, Result};

/// Every answer errs towards "not known".
pub struct Certainty<'a> {
    pub grid: &'a Grid,
    pub lineup: &'a Lineup,
    pub simulator: &'a dyn Simulator,
}

/// One of the two cells that a difference is taken between.
struct Side<'a> {
    position: &'a Position,
    spec: Node,
}

fn is_parameter(name: &str) -> bool {
    name.starts_with("params.")
}

fn changes_max_hp(node: &Node) -> bool {
    ["gain", "apply", "set", "add"].into_iter().any(|effect| node.at([effect, "max_hp"]).is_some())
        || node.list().into_iter().flatten().chain(node.entries().map(|(_, inner)| inner)).any(changes_max_hp)
}

/// An absent count of cards or stacks is 0.
fn are_equal(path: &[String], values: [Option<&Node>; 2]) -> bool {
    let is_count =
        matches!(path, [.., owner, table, _] if owner == "player" && (table == "deck" || table == "statuses"));
    let [a, b] = values.map(|value| value.map_or(is_count.then(Default::default), Node::number));
    values[0] == values[1] || a.is_some() && a == b
}

impl Certainty<'_> {
    /// Whether a probe has to give the same value on every seed at this position.
    pub fn is_constant(&self, probe: &Probe, position: &Position) -> Result<bool> {
        for cell in self.simulator.shape().only(probe.over).positions(position) {
            let mut baseline = cell;
            probe.baseline.iter().for_each(|&(dim, index)| baseline[dim] = index);
            let is_paired_with_itself = !probe.baseline.is_empty() && self.is_same_game(probe, [&cell, &baseline])?;
            if !(is_paired_with_itself
                || self.is_set_before_play(probe, &cell)? && self.is_set_before_play(probe, &baseline)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn spec(&self, position: &Position) -> Result<Node> {
        Ok(self.grid.spec(self.grid.game_dims(), position, self.lineup.encounter(position).as_deref())?.0)
    }

    /// Whether it reads only parameters, and the player's greatest HP where nothing rolls or changes that.
    fn is_set_before_play(&self, probe: &Probe, position: &Position) -> Result<bool> {
        let names: Vec<String> = probe.formula.names().into_iter().filter(|name| !is_parameter(name)).collect();
        if names.is_empty()
            || self.grid.family() != Some(Family::Battle)
            || names.iter().any(|name| name != "player.max_hp")
        {
            return Ok(names.is_empty());
        }
        let spec = self.spec(position)?;
        if changes_max_hp(&spec) {
            return Ok(false);
        }
        let players =
            spec.get("decks").into_iter().flat_map(Node::entries).map(|(_, deck)| deck).chain(spec.get("player"));
        let mut amounts = players.flat_map(|player| ["hp", "max_hp"].map(|key| player.get(key))).flatten();
        Ok(amounts.all(|hp| hp.table().is_none() && Formula(hp.clone()).names().iter().all(|name| is_parameter(name))))
    }

    fn is_same_game(&self, probe: &Probe, [a, b]: [&Position; 2]) -> Result<bool> {
        let differing: Dims = self.simulator.shape().dims().iter().filter(|&dim| a[dim] != b[dim]).collect();
        let of_policies: Dims = self.policy_axes().map(|(axis, _)| axis.id).collect();
        let decisive = (self.lineup.axes().dims() - of_policies) | self.grid.dims_of_played_metrics();
        if differing.is_empty() || !(differing & decisive).is_empty() {
            return Ok(differing.is_empty());
        }
        if self.policies(a)? != self.policies(b)? {
            return Ok(false);
        }
        let sides = [Side { position: a, spec: self.spec(a)? }, Side { position: b, spec: self.spec(b)? }];
        let knobs = self.grid.dims_outside(&["metrics", "policies"]);
        for (_, edit) in self.grid.edits(knobs, a).chain(self.grid.edits(knobs, b)) {
            if self.tells_apart(&edit, probe, &sides)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn policy_axes(&self) -> impl Iterator<Item = (&Arc<Dimension>, &Vec<Member>)> {
        match self.lineup {
            Lineup::Encounters { policy, members, .. } => vec![(policy, members)],
            Lineup::Matches { sides, .. } => sides.iter().map(|(axis, members)| (axis, members)).collect(),
            Lineup::Duels { .. } => Vec::new(),
        }
        .into_iter()
    }

    /// What decides how a cell is played: its policies but for their names, and the policies that those name.
    fn policies(&self, position: &Position) -> Result<Vec<(Option<Member>, Node)>> {
        let Some(table) = self.grid.section("policies", self.simulator.shape().dims(), position)? else {
            return Ok(Vec::new());
        };
        let (table, mut deciders) = (PolicySet::in_full(&table)?, Vec::new());
        for member in self.policy_axes().map(|(axis, members)| members[position[axis.id]]) {
            let Some((_, written)) = table.entries().nth(member.entry) else { continue };
            // A program tells its policies apart by their ids, and an entry of patterns has many members.
            let is_own =
                self.grid.family() == Some(Family::External) || member != PolicySet::first_member(member.entry);
            let mut policy = written.clone();
            policy.remove("name");
            deciders.extend(policy.entries().filter_map(|(_, id)| Some((None, table.get(id.text()?)?.clone()))));
            deciders.push((is_own.then_some(member), policy));
        }
        Ok(if deciders.is_empty() { vec![(None, table)] } else { deciders })
    }

    /// Whether what an edit changes differs between two cells, and can matter.
    fn tells_apart(&self, edit: &Edit, probe: &Probe, sides: &[Side; 2]) -> Result<bool> {
        let path = match &edit.path[..] {
            path if edit.is_in_spec() => path,
            [section, ..] if section == "metrics" || section == "policies" => return Ok(false),
            [section, id, ..]
                if section == "encounters" && self.lineup.encounter(sides[0].position).as_ref() != Some(id) =>
            {
                return Ok(false);
            }
            [section, _, params, _] if section == "encounters" && params == "params" => &edit.path[2..],
            path => {
                let [a, b] = sides
                    .each_ref()
                    .map(|side| self.grid.section(&path[0], self.simulator.shape().dims(), side.position));
                return Ok(a? != b?);
            }
        };
        if are_equal(path, sides.each_ref().map(|side| side.spec.at(path))) {
            return Ok(false);
        }
        let Some(battles) = self.simulator.card_game() else { return Ok(true) };
        let matters = |Side { position, spec }: &Side| match (edit.entry(), path) {
            (Some((section, id)), _) => {
                let mut entries = spec.get(section.key()).into_iter().flat_map(Node::entries);
                let has_heir = entries.any(|(_, entry)| entry.get("like").and_then(Node::text) == Some(id));
                Ok(has_heir || battles.reaches(position, section, id)?)
            }
            (_, [params, name]) if params == "params" => {
                let dims = self.simulator.shape().dims();
                let sections =
                    [self.grid.section("policies", dims, position)?, self.grid.section("encounters", dims, position)?];
                let readers = sections.iter().flatten().chain([spec, &probe.formula.0]);
                let written = format!("params.{name}");
                Result::<_>::Ok(
                    readers.flat_map(|node| Formula::names_under(node, "params")).any(|read| read == written),
                )
            }
            _ => Ok(true),
        };
        Ok(matters(&sides[0])? || matters(&sides[1])?)
    }
}
