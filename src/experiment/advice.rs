//! The product's own notes: what an experiment sweeps or defines, and never uses.

use std::collections::BTreeSet;

use super::Experiment;
use crate::array::ORIGIN;
use crate::expr::{Dims, Formula};
use crate::game::battle::Counted;
use crate::simulate::{Edit, Outcomes, Reached, Simulation};
use crate::source::{Data, Node};

const MAX_LISTED: usize = 12;

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> Option<String> {
    let items: Vec<String> = items.into_iter().collect();
    let more = if items.len() > MAX_LISTED { format!(" … (+{})", items.len() - MAX_LISTED) } else { String::new() };
    (!items.is_empty()).then(|| items[..items.len().min(MAX_LISTED)].join(", ") + &more)
}

impl Experiment {
    pub(super) fn advice(&self, reached: &Reached, simulation: &Simulation, outcomes: &Outcomes) -> Vec<String> {
        let was_never = |thing: Counted| !outcomes.has_happened(&thing);
        let cards = self.grid.spec.iter().flat_map(|spec| spec.get("cards")).flat_map(Node::entries);
        let playable =
            cards.filter(|(_, card)| card.get("unplayable").is_none_or(|flag| flag.data != Data::Bool(true)));
        let unplayed = playable
            .filter(|(id, _)| !was_never(Counted::Drawn((*id).into())) && was_never(Counted::Played((*id).into())));
        let undrawn = reached.in_decks.iter().filter(|id| was_never(Counted::Drawn((*id).clone())));
        let lineup = self.lineup.as_ref().map(|lineup| lineup.axes()).unwrap_or_default();
        let seatings = lineup.positions(&ORIGIN).flat_map(|position| simulation.seating(&position));
        let playing: BTreeSet<usize> = seatings.map(|seating| seating.measured().entry).collect();
        let set = simulation.base_policies().ok();
        let unfired = set
            .iter()
            .flat_map(|set| playing.iter().map(move |entry| (set.id(*entry), set.rule_count(*entry))))
            .flat_map(|(id, rules)| {
                let unfired = (0..rules).filter(move |rule| was_never(Counted::Fired(id.into(), *rule)));
                unfired.map(move |rule| format!("policies.{id}.rules.{rule}"))
            });
        let lists = [
            ("unread", listed(self.unread_paths(reached))),
            ("unfired", listed(unfired)),
            ("undrawn", listed(undrawn.map(|id| id.to_string()))),
            ("unplayed", listed(unplayed.map(|(id, _)| id.into()))),
        ];
        let correlated = reached.uses_minstd && !self.names.estimates.is_empty();
        let notes = lists.into_iter().filter_map(|(key, list)| Some(self.lang.phrase(key, &[&list?])));
        reached
            .warnings
            .iter()
            .cloned()
            .chain(notes)
            .chain(correlated.then(|| self.lang.word("minstd").into()))
            .collect()
    }

    /// About keys of the spec that do nothing where they stand.
    pub fn warnings(&self) -> Vec<String> {
        self.survey.iter().flat_map(|survey| survey.reached.warnings.clone()).collect()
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
