//! A hash of all that decides what happens in a cell on a seed.

use std::collections::HashMap;

use super::external::ExternalSpec;
use super::simulator::label;
use super::{Family, Grid, Lineup};
use crate::array::{Position, Shape};
use crate::expr::Dims;
use crate::game::Key;
use crate::policy::is_auto;
use crate::policy::{MAX_TRAINED_BYTES, PolicySet};
use crate::source::{Data, Node, Result, read_up_to};

/// The version, and a hash of the source.
pub const ENGINE: &str = env!("ASHLAB_ENGINE");

pub struct Fingerprints<'a> {
    pub grid: &'a Grid,
    pub lineup: &'a Lineup,
    pub shape: &'a Shape,
}

fn digest(bytes: &[u8]) -> u128 {
    blake3::hash(bytes).as_bytes().first_chunk().map_or(0, |half| u128::from_le_bytes(*half))
}

pub fn words(text: &str) -> [u64; 2] {
    let digest = digest(text.as_bytes());
    [digest as u64, (digest >> 64) as u64]
}

pub fn add_text(text: &str, key: &mut Key) {
    key.add(text.len() as u64);
    text.as_bytes()
        .chunks(8)
        .for_each(|chunk| key.add(chunk.iter().fold(0, |word, byte| word << 8 | u64::from(*byte))));
}

pub fn add_node(node: &Node, key: &mut Key) {
    match &node.data {
        Data::Bool(flag) => key.add(u64::from(*flag)),
        Data::Int(whole) => [2, *whole as u64].into_iter().for_each(|word| key.add(word)),
        Data::Decimal(number) => [&number.to_string(), "decimal"].into_iter().for_each(|text| add_text(text, key)),
        Data::Text(text) => ["text", text].into_iter().for_each(|text| add_text(text, key)),
        Data::List(items) => items.iter().for_each(|item| add_node(item, key)),
        Data::Table(table) => table.iter().for_each(|(name, item)| {
            add_text(name, key);
            add_node(item, key);
        }),
    }
    key.add(
        node.list().map_or(0, <[Node]>::len) as u64 ^ (node.table().map_or(0, |table| table.len() + 1) as u64) << 32,
    );
}

impl Fingerprints<'_> {
    /// There is none for a game that may depend on files that nobody has listed.
    fn game(&self, position: &Position) -> Result<Option<u128>> {
        let (encounter, mut key) = (self.lineup.encounter(position), Key::default());
        let (spec, _) = self.grid.spec(self.grid.game_dims(), position, encounter.as_deref())?;
        add_text(ENGINE, &mut key);
        add_node(&spec, &mut key);
        let encounters = self.grid.section("encounters", self.grid.game_dims(), position)?;
        encounter
            .as_ref()
            .and_then(|id| encounters?.get(id).cloned())
            .iter()
            .for_each(|encounter| add_node(encounter, &mut key));
        // A policy may have learnt the spec as it is written, or have gone on from there.
        let policies = || self.grid.manifest.get("policies").into_iter().flat_map(Node::entries);
        let is_switched = !self.grid.dims_touching(&["policies", "*", "relearn"]).is_empty();
        if is_switched || policies().any(|(_, policy)| policy.get("relearn").is_some()) {
            key.add_wide(self.grid.learnt_game(Dims::NONE, position, encounter.as_deref())?.finish());
        }
        if policies().any(|(_, policy)| is_auto(policy)) {
            key.add_wide(self.grid.learnt_game(self.grid.game_dims(), position, encounter.as_deref())?.finish());
        }
        match Family::of(&spec) {
            Family::Tree => key.add_wide(digest(spec.place.file.text.as_bytes())),
            Family::External => {
                let Some(files) = spec.read::<ExternalSpec>()?.read_files()? else { return Ok(None) };
                key.add_wide(digest(files.as_bytes()));
            }
            _ => {}
        }
        Ok(Some(key.finish()))
    }

    /// By entry. One that plays a metric's strategy has none, since that is solved afresh in every run.
    fn policies(&self, position: &Position) -> Result<Vec<Option<u128>>> {
        let table =
            self.grid.section("policies", self.shape.dims(), position)?.unwrap_or_else(|| self.grid.manifest.clone());
        let (set, table) = (PolicySet::read(&table)?, PolicySet::in_full(&table)?);
        let print = |(entry, (id, policy)): (usize, (&str, &Node))| {
            let (mut key, reads) = (Key::default(), set.reads(entry));
            add_text(id, &mut key);
            reads
                .policy
                .and_then(|id| table.get(id))
                .into_iter()
                .chain([policy])
                .for_each(|node| add_node(node, &mut key));
            if let Some(file) = reads.file {
                key.add_wide(digest(&read_up_to(&file.place.resolve(file), Some(&file.place), MAX_TRAINED_BYTES)?));
            }
            Ok(reads.metric.is_none().then(|| key.finish()))
        };
        table.entries().enumerate().map(print).collect()
    }

    /// Where the seeds are, but for how many: a longer run starts with the same ones.
    fn seeds_and_duel(&self, position: &Position) -> Result<u128> {
        let (seeds, mut key) = (self.grid.seeds(position)?, Key::default());
        key.add(if self.grid.dims_touching(&["seeds"]).is_empty() { 0 } else { seeds.count });
        (0..if seeds.is_listed() { seeds.count } else { 1 })
            .filter_map(|offset| seeds.get(offset))
            .for_each(|seed| key.add(seed));
        key.add(seeds.is_listed().into());
        self.grid.section("duel", self.shape.dims(), position)?.iter().for_each(|duel| {
            ["policy", "policies"]
                .into_iter()
                .filter_map(|name| duel.get(name))
                .for_each(|node| add_node(node, &mut key));
            self.grid.manifest.get("policies").into_iter().flat_map(Node::keys).for_each(|id| add_text(id, &mut key));
        });
        Ok(key.finish())
    }

    pub fn of(&self, cells: &[Position]) -> Result<Vec<Option<u128>>> {
        fn once<T>(known: &mut HashMap<usize, T>, index: usize, make: impl FnOnce() -> Result<T>) -> Result<&T> {
            Ok(match known.entry(index) {
                std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
                std::collections::hash_map::Entry::Vacant(entry) => entry.insert(make()?),
            })
        }
        let (grid, axes) = (self.grid, self.lineup.axes());
        let encounters = axes.axes.iter().filter(|axis| axis.name() == "encounter").map(|axis| axis.id).collect();
        let [by_game, by_policies, by_seeds] = [
            grid.game_dims() | encounters,
            grid.dims_touching(&["policies"]),
            grid.dims_touching(&["seeds"]) | grid.dims_touching(&["duel"]),
        ]
        .map(|dims| self.shape.only(dims));
        let (mut games, mut policies, mut seeds) = Default::default();
        let print = |position: &Position| {
            let mut key = Key::default();
            key.add_wide(*once(&mut seeds, by_seeds.index(position), || self.seeds_and_duel(position))?);
            axes.axes.iter().for_each(|axis| add_text(&label(axis, position), &mut key));
            let all = once(&mut policies, by_policies.index(position), || self.policies(position))?;
            let playing = match self.lineup {
                Lineup::Encounters { policy, members, .. } => &[all[members[position[policy.id]].entry]][..],
                Lineup::Matches { sides, .. } => {
                    &sides.each_ref().map(|(axis, members)| all[members[position[axis.id]].entry])
                }
                Lineup::Duels { .. } => all,
            };
            let game = once(&mut games, by_game.index(position), || self.game(position))?;
            Ok(playing
                .iter()
                .chain([game])
                .try_for_each(|print| print.map(|print| key.add_wide(print)))
                .map(|()| key.finish()))
        };
        cells.iter().map(print).collect()
    }
}
