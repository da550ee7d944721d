//! The product's own notes: what an experiment sweeps or defines, and never uses.

use std::collections::BTreeSet;

use super::Experiment;
use crate::array::ORIGIN;
use crate::expr::{Dims, Formula};
use crate::simulate::{Battles, Edit, Lineup, Outcomes, Reached};
use crate::source::{Data, Node};

const MAX_LISTED: usize = 12;

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> Option<String> {
    let items: Vec<String> = items.into_iter().collect();
    let more = if items.len() > MAX_LISTED { format!(" … (+{})", items.len() - MAX_LISTED) } else { String::new() };
    (!items.is_empty()).then(|| items[..items.len().min(MAX_LISTED)].join(", ") + &more)
}

impl Experiment {
    pub(super) fn advice(&self, reached: &Reached, battles: &Battles, outcomes: &Outcomes) -> Vec<String> {
        let was_never = |thing: usize| outcomes.happened.get(thing) != Some(&true);
        let cards = self.grid.spec.iter().flat_map(|spec| spec.get("cards")).flat_map(Node::entries);
        let playable =
            cards.filter(|(_, card)| card.get("unplayable").is_none_or(|flag| flag.data != Data::Bool(true)));
        let unplayed =
            playable.filter(|(id, _)| !was_never(battles.card_count(id)) && was_never(battles.card_count(id) + 1));
        let undrawn = reached.in_decks.iter().filter(|id| was_never(battles.card_count(id)));
        let playing: BTreeSet<usize> = match &self.lineup {
            Some(Lineup::Encounters { members, .. }) => members.iter().map(|member| member.entry).collect(),
            _ => battles
                .shape
                .positions(&ORIGIN)
                .flat_map(|position| battles.members(&position))
                .flatten()
                .map(|member| member.entry)
                .collect(),
        };
        let policies = self
            .grid
            .manifest
            .get("policies")
            .into_iter()
            .flat_map(Node::keys)
            .enumerate()
            .filter(|(entry, _)| playing.contains(entry));
        let unfired = policies.flat_map(|(entry, id)| {
            battles
                .rule_counts(entry)
                .enumerate()
                .filter(|(_, thing)| was_never(*thing))
                .map(move |(rule, _)| format!("policies.{id}.rules.{rule}"))
        });
        let lists = [
            ("unread", listed(self.unread_paths(reached))),
            ("unfired", listed(unfired)),
            ("undrawn", listed(undrawn.map(|id| id.to_string()))),
            ("unplayed", listed(unplayed.map(|(id, _)| id.into()))),
        ];
        let correlated = reached.uses_minstd && !self.names.estimates.is_empty();
        let notes = lists.into_iter().filter_map(|(key, list)| Some(self.lang.phrase(key, &[&list?])));
        notes.chain(correlated.then(|| self.lang.word("minstd").into())).collect()
    }

    /// The paths that a knob changes and that no fight reads, each with its knob.
    fn unread_paths(&self, reached: &Reached) -> BTreeSet<String> {
        let sections = ["policies", "encounters"].into_iter().flat_map(|section| self.grid.manifest.get(section));
        let read: BTreeSet<String> =
            self.grid.spec.iter().chain(sections).flat_map(|node| Formula::names_under(node, "params")).collect();
        let is_read = |edit: &Edit| match (edit.entry(), &edit.path[..]) {
            (Some((section, id)), _) => reached.entries.contains(&(section.key(), id.to_owned())),
            (_, [.., params, name]) if params == "params" => read.contains(&format!("params.{name}")),
            _ => true,
        };
        let mut unread = BTreeSet::new();
        for (dim, knob) in self.grid.knobs.iter().enumerate() {
            let fillers = self.grid.knobs.iter().enumerate().filter(|(_, other)| {
                other.is_each && knob.paths().iter().any(|edit| edit.path.concat().contains(&other.placeholder()))
            });
            let shape =
                self.names.store.space.only(fillers.map(|(filler, _)| filler).collect::<Dims>() | Dims::one(dim));
            for position in shape.positions(&ORIGIN) {
                let edits =
                    self.grid.edits(shape.dims(), &position).filter(|(own, edit)| *own == dim && !is_read(edit));
                unread.extend(edits.map(|(_, edit)| format!("{} ({})", edit.path.join("."), knob.dimension.name)));
            }
        }
        unread
    }
}
