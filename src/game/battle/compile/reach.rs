//! Which cards, statuses and enemies a battle can ever meet. The rest cost it nothing.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::super::names::Names;
use super::super::spec::{ActionSpec, CardSpec, EnemySpec, Map, StatusSpec};
use crate::source::{Error, Errors, Node, Placed, Result};

const MAX_ENTRIES: usize = 50_000;

/// A table of the spec whose entries refer to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Cards,
    Statuses,
    Enemies,
}

type Wanted = (Section, Placed<String>);

impl Section {
    pub const ALL: [Section; 3] = [Section::Cards, Section::Statuses, Section::Enemies];

    pub fn key(self) -> &'static str {
        ["cards", "statuses", "enemies"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["card", "status", "enemy"][self as usize]
    }

    pub fn named(key: &str) -> Option<Section> {
        Section::ALL.into_iter().find(|section| section.key() == key)
    }

    pub(super) fn entries(self, spec: &Node) -> impl Iterator<Item = Wanted> {
        spec.get(self.key())
            .into_iter()
            .flat_map(Node::entries)
            .map(move |(id, entry)| (self, Placed::at(id.into(), entry.key_place())))
    }
}

pub fn keys<T>(section: Section, map: &Map<T>) -> impl Iterator<Item = Wanted> {
    map.iter().map(move |(id, value)| (section, Placed::at(id.clone(), &value.key)))
}

/// Each section's entries, in the order written.
#[derive(Default)]
pub struct Reach {
    pub cards: IndexMap<Arc<str>, CardSpec>,
    pub statuses: IndexMap<Arc<str>, Placed<StatusSpec>>,
    pub enemies: IndexMap<Arc<str>, Placed<EnemySpec>>,
}

impl Reach {
    /// Reads all that `wanted` leads to, and enters it in `names`.
    pub fn close(names: &mut Names, mut wanted: Vec<Wanted>, errors: &mut Errors) -> Reach {
        let (mut reach, mut seen, mut next) = (Reach::default(), HashSet::new(), 0);
        while let Some((section, id)) = wanted.get(next).cloned() {
            next += 1;
            if seen.len() == MAX_ENTRIES {
                let cause = format!("this spec is past the limit of {MAX_ENTRIES} cards, statuses and enemies");
                errors.add(Error::at(&id.place, cause, "split it"));
                break;
            }
            if !seen.contains(&(section, id.value.clone())) {
                errors.keep(reach.read(section, &id, names, &mut wanted, &mut seen));
            }
        }
        let spec = &names.spec;
        let order = |table: &Option<Node>, id: &str| table.as_ref().and_then(|table| table.table()?.get_index_of(id));
        reach.cards.sort_by_cached_key(|id, _| order(&spec.cards.0, id));
        names.cards.sort_by_cached_key(|id, _| order(&spec.cards.0, id));
        reach.statuses.sort_by_cached_key(|id, _| order(&spec.statuses.0, id));
        names.statuses = reach.statuses.keys().cloned().collect();
        names.rolls = reach.enemies.values().flat_map(|enemy| enemy.rolls.keys().cloned()).collect();
        for card in reach.cards.values() {
            card.action.walk(&mut |action| names.counters.extend(action.count.keys().cloned()));
        }
        reach
    }

    fn read(
        &mut self,
        section: Section,
        id: &Placed<String>,
        names: &mut Names,
        wanted: &mut Vec<Wanted>,
        seen: &mut HashSet<(Section, String)>,
    ) -> Result<()> {
        let (spec, key): (_, Arc<str>) = (&names.spec, id.as_str().into());
        let node = match section {
            Section::Cards => spec.cards.node(section.noun(), id, &id.place),
            Section::Statuses => spec.statuses.node(section.noun(), id, &id.place),
            Section::Enemies => spec.enemies.node(section.noun(), id, &id.place),
        }?;
        seen.insert((section, id.value.clone()));
        match section {
            Section::Cards => {
                let card = CardSpec::read(&node, &spec.card_fields)?;
                follow(&card.action, wanted);
                self.cards.insert(key.clone(), card);
                names.cards.insert(key, node);
            }
            Section::Statuses => {
                let status: Placed<StatusSpec> = node.read()?;
                status.on.values().for_each(|action| follow(action, wanted));
                self.statuses.insert(key, status);
            }
            Section::Enemies => {
                let enemy: Placed<EnemySpec> = node.read()?;
                wanted.extend(enemy.one_of.iter().flatten().map(|id| (Section::Enemies, id.clone())));
                wanted.extend(keys(Section::Statuses, &enemy.statuses));
                enemy.moves.values().for_each(|action| follow(action, wanted));
                self.enemies.insert(key, enemy);
            }
        }
        Ok(())
    }
}

fn follow(action: &ActionSpec, wanted: &mut Vec<Wanted>) {
    action.walk(&mut |action| {
        wanted.extend(keys(Section::Statuses, &action.apply).chain(keys(Section::Statuses, &action.gain)));
        wanted.extend(action.remove.iter().map(|id| (Section::Statuses, id.clone())));
        wanted.extend(action.create.values().flat_map(|cards| keys(Section::Cards, cards)));
        wanted.extend(keys(Section::Enemies, &action.spawn));
    });
}
