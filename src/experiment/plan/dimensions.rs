//! The dimensions of an experiment, in their one fixed order: knobs, the lineup, `card`, `rule`, and then data.

use std::sync::Arc;

use super::super::Overrides;
use super::super::manifest::{Manifest, MatchSpec};
use super::scope::{Planner, room_for};
use super::simulated::{LEDGER_DIMENSIONS, RUN_DIMENSIONS, Simulated, label_on};
use crate::array::{Dimension, MAX_CELLS, ORIGIN, Shape};
use crate::expr::{Dims, Formula, Value};
use crate::game::SEATS;
use crate::game::battle::{Battle, Cast};
use crate::metric::Namespace;
use crate::policy::{Member, PolicySet};
use crate::simulate::{Family, Grid, Lineup};
use crate::source::{Error, Errors, Node, Place, Placed, Problem, Result};

type Label = (Value, Option<String>);

fn label_of(id: &str, entry: &Node) -> Label {
    (id.into(), entry.get("name").and_then(Node::text).map(String::from))
}

fn labels_of(table: &Node) -> Vec<Label> {
    table.entries().map(|(id, entry)| label_of(id, entry)).collect()
}

impl Overrides {
    /// Drops what `--only` leaves out of a dimension, and gives the old positions of the rest.
    pub(in crate::experiment) fn narrow(&self, dimension: &mut Dimension) -> Result<Vec<usize>> {
        let flags: Vec<_> = self.only.iter().filter(|(name, ..)| *name == dimension.name).collect();
        let Some((.., place)) = flags.last() else { return Ok((0..dimension.len()).collect()) };
        let wanted: Vec<String> = flags.iter().flat_map(|(_, labels, _)| labels.clone()).collect();
        dimension.keep_only(&wanted).map_err(|problem| problem.at(place))
    }
}

pub fn grid(manifest: &Manifest, root: Node, spec: Option<Node>, overrides: &Overrides) -> Result<Grid> {
    let before_knobs = Grid::new(spec.clone(), root.clone(), Vec::new())?;
    let knobs = Errors::all(manifest.knobs.iter().map(|(name, written)| {
        let mut knob =
            written.build(name, &written.key, |condition| cards_where(&before_knobs, condition, &written.key))?;
        knob.cases = overrides.narrow(&mut knob.dimension)?.into_iter().map(|kept| knob.cases[kept].clone()).collect();
        Ok(knob)
    }))?;
    if let Some(last) = knobs.last() {
        let shape = Shape { axes: knobs.iter().map(|knob| Arc::new(knob.dimension.clone())).collect() };
        shape.within(MAX_CELLS).and_then(|()| room_for(knobs.len())).map_err(|problem| problem.at(&last.place))?;
    }
    Grid::new(spec, root, knobs)
}

fn cards_where(grid: &Grid, condition: Option<&Formula>, place: &Place) -> Result<Vec<Label>> {
    let none = Overrides::default();
    let mut planner = Planner::bare(grid, &none);
    let cards =
        planner.add_cards()?.ok_or_else(|| Error::at(place, "`each` needs a spec with cards", "add `spec = ...`"))?;
    let holds = condition.map(|condition| planner.check(condition)?.condition()).transpose()?;
    let holds = holds.map(|holds| planner.names.store.compute(&holds)).transpose()?;
    let all = grid.spec.iter().flat_map(|spec| spec.get("cards")).flat_map(labels_of);
    let shape = Shape { axes: vec![cards] };
    let passes = |index: usize| holds.as_ref().is_none_or(|holds| holds.at(&shape.position(index, &ORIGIN)).is_true());
    Ok(all.enumerate().filter(|(index, _)| passes(*index)).map(|(_, label)| label).collect())
}

/// Tries each path of each knob once, so that a misspelt one is an error whether or not a metric needs it.
pub fn try_knobs(grid: &Grid) -> Result<()> {
    // The last case of an `each` knob is never its baseline.
    let mut last = ORIGIN;
    grid.knobs.iter().enumerate().for_each(|(dim, knob)| last[dim] = knob.cases.len() - 1);
    let fillers: Dims = grid.knobs.iter().enumerate().filter(|(_, knob)| knob.is_each).map(|(dim, _)| dim).collect();
    let trials = grid.knobs.iter().enumerate().flat_map(|(dim, knob)| {
        let repeats = |case: &usize| {
            *case + 1 < knob.cases.len()
                && knob.cases[*case]
                    .edits
                    .iter()
                    .map(|edit| &edit.path)
                    .eq(knob.cases[case + 1].edits.iter().map(|edit| &edit.path))
        };
        (0..knob.cases.len()).filter(move |case| !repeats(case)).map(move |case| (dim, case))
    });
    let mut new_keys = Vec::new();
    let tried = Errors::all(trials.map(|(dim, case)| {
        let (mut position, dims) = (last, fillers | Dims::one(dim));
        position[dim] = case;
        Errors::all(grid.edits(dims, &position).filter(|(own, _)| *own == dim).map(|(_, edit)| {
            let (Some(mut spec), true) = (grid.spec.clone(), edit.is_in_spec()) else {
                let is_parameter = edit.path[0] == "encounters" && edit.path.get(2).is_some_and(|key| key == "params");
                return if is_parameter {
                    grid.spec(dims, &position, Some(&edit.path[1])).and(edit.apply(&mut grid.manifest.clone()))
                } else {
                    edit.apply(&mut grid.manifest.clone())
                }
                .map(drop);
            };
            edit.apply(&mut spec)?;
            // Other knobs may be what makes a value right, so only a key that is new here is checked further.
            if grid.spec.as_ref().is_some_and(|before| before.at(&edit.path).is_none()) {
                new_keys.push(edit.into_owned());
            }
            Ok(())
        }))
    }));
    let checked = grid.spec.as_ref().map_or(Ok(()), |spec| Family::check_new_keys(spec, &new_keys));
    Errors::both(tried, checked).map(drop)
}

impl Planner<'_> {
    fn add_built_in(&mut self, name: &str, labels: Vec<Label>, place: &Place) -> Result<(Arc<Dimension>, Vec<usize>)> {
        let mut dimension = Dimension::new(name, labels).map_err(|problem| problem.at(place))?;
        dimension.title = self.lang.word(name).into();
        // A user's dimension of this name is the one that `--only` means.
        let kept = if self.claimed.contains_key(name) {
            (0..dimension.len()).collect()
        } else {
            self.overrides.narrow(&mut dimension)?
        };
        let axis = self.push_axis(dimension, place)?;
        self.built_in_axes.insert(name.into(), (axis.id, place.clone()));
        Ok((axis, kept))
    }

    fn add_cards(&mut self) -> Result<Option<Arc<Dimension>>> {
        let cards =
            self.grid.spec.as_ref().and_then(|spec| spec.get("cards")).filter(|cards| cards.keys().next().is_some());
        cards.map(|cards| Ok(self.add_built_in("card", labels_of(cards), cards.key_place())?.0)).transpose()
    }

    pub(super) fn add_dimensions(&mut self, manifest: &Manifest) -> Result<()> {
        for knob in &self.grid.knobs {
            self.push_own_axis(knob.dimension.clone(), &knob.place)?;
        }
        let policies = manifest
            .policies
            .as_ref()
            .map(|table| Result::<_>::Ok((PolicySet::read(table)?, table.key_place())))
            .transpose()?;
        self.lineup = match (&manifest.duel, &policies) {
            (Some(_), _) => self.add_duels(manifest)?,
            (None, Some((set, place))) => Some(self.add_policies(manifest, set, place)?),
            (None, None) => self.add_encounters(manifest).map(|_| None)?,
        };
        self.names.encounter = self.built_in_axes.get("encounter").map(|(dim, _)| *dim);
        self.add_cards()?;
        if let Some((set, place)) = &policies {
            let most = (0..set.ids().count()).map(|entry| set.rule_count(entry)).max().unwrap_or(0);
            self.add_built_in("rule", (0..most.max(1)).map(|rule| (rule.into(), None)).collect(), place)?;
        }
        self.add_ledger_dimensions()?;
        self.add_run_dimensions()?;
        Errors::all(manifest.data.iter().map(|(name, data)| data.add_to(self, name, &data.key))).map(drop)
    }

    /// Only those that a formula needs are made, so that they take no name and no room from a user's own.
    fn add_ledger_dimensions(&mut self) -> Result<()> {
        let names = Formula::names_under(&self.grid.manifest, "usage");
        let arrays = names.iter().filter_map(|name| Simulated::named(name)).filter(|array| array.needs_ledger());
        let wanted: Vec<_> = arrays.flat_map(Simulated::counted_by).collect();
        let spec = self.grid.spec.as_ref().filter(|spec| !wanted.is_empty() && Family::of(spec) == Family::Battle);
        let Some(spec) = spec else { return Ok(()) };
        let battle = Battle::compile_whole(spec)?;
        for dimension in LEDGER_DIMENSIONS.iter().filter(|dimension| wanted.contains(dimension)) {
            let ids: indexmap::IndexSet<_> =
                battle.counted_sources().filter_map(|counted| label_on(dimension, counted)).collect();
            let named = |id: &str| {
                ["cards", "statuses", "enemies", "numbers"].into_iter().find_map(|section| spec.at([section, id]))
            };
            let labels: Vec<_> =
                ids.iter().map(|id| named(id).map_or(((&**id).into(), None), |entry| label_of(id, entry))).collect();
            if !labels.is_empty() {
                self.add_built_in(dimension, labels, &spec.place)?;
            }
        }
        Ok(())
    }

    fn add_run_dimensions(&mut self) -> Result<()> {
        let Some(spec) = self.grid.spec.as_ref().filter(|spec| spec.get("acts").is_some()) else { return Ok(()) };
        let names = Formula::names_under(&self.grid.manifest, "run");
        let wanted: Vec<_> =
            names.iter().filter_map(|name| Simulated::named(name)).flat_map(Simulated::counted_by).collect();
        if !RUN_DIMENSIONS.iter().any(|dimension| wanted.contains(&dimension)) {
            return Ok(());
        }
        // A knob can add floors and entries.
        let knobs = self.names.store.space.only(
            ["acts", "pools"].into_iter().map(|section| self.grid.dims_touching(&[section])).collect::<Dims>()
                | self.grid.dims_touching(&["params"]),
        );
        let mut ids: [indexmap::IndexSet<Arc<str>>; RUN_DIMENSIONS.len()] = Default::default();
        for position in knobs.positions(&ORIGIN) {
            let (spec, no_enemies) = self.grid.spec(knobs.dims(), &position, None)?;
            let battle = Battle::compile(&spec, Cast::Encounter(&no_enemies), Default::default())?;
            ids.iter_mut().zip(RUN_DIMENSIONS).for_each(|(ids, dimension)| ids.extend(battle.run_labels(dimension)));
        }
        for (ids, dimension) in
            ids.iter().zip(RUN_DIMENSIONS).filter(|(ids, name)| wanted.contains(&name) && !ids.is_empty())
        {
            let label = |(index, id): (usize, &Arc<str>)| {
                if dimension == "floor" { (index + 1).into() } else { Value::from(&**id) }
            };
            self.add_built_in(dimension, ids.iter().enumerate().map(|id| (label(id), None)).collect(), &spec.place)?;
        }
        Ok(())
    }

    /// A dimension of all the policies, or of those with these ids.
    fn add_members(
        &mut self,
        name: &str,
        set: &PolicySet,
        ids: &Option<Vec<Placed<String>>>,
        place: &Place,
    ) -> Result<(Arc<Dimension>, Vec<Member>)> {
        let entry = |id: &Placed<String>| {
            set.ids()
                .position(|known| known == id.value)
                .ok_or_else(|| Problem::unknown("policy", id, set.ids()).at(&id.place))
        };
        let wanted = ids.as_ref().map(|ids| Errors::all(ids.iter().map(entry))).transpose()?;
        let members =
            set.members().filter(|(member, _)| wanted.as_ref().is_none_or(|wanted| wanted.contains(&member.entry)));
        let (members, labels): (Vec<_>, Vec<_>) = members.take(crate::source::MAX_LABELS + 1).unzip();
        let (axis, kept) = self.add_built_in(name, labels, place)?;
        Ok((axis, kept.into_iter().map(|index| members[index]).collect()))
    }

    fn add_policies(&mut self, manifest: &Manifest, set: &PolicySet, place: &Place) -> Result<Lineup> {
        let all = MatchSpec::default();
        let pairing = manifest.pairing.as_ref().map_or(&all, |pairing| &pairing.value);
        let (policy, members) = self.add_members("policy", set, &pairing.policies, place)?;
        let seats = self.grid.seats()?;
        match (seats, &manifest.pairing) {
            (None, None) => Ok(Lineup::Encounters { policy, members, encounter: self.add_encounters(manifest)? }),
            (None, Some(pairing)) => Err(Error::at(
                &pairing.key,
                "this game has no second player",
                "remove `[match]`; decks meet in a `[duel]`",
            )),
            (Some(seats), _) => Ok(Lineup::Matches {
                sides: [(policy, members), self.add_members("opponent", set, &pairing.opponents, place)?],
                encounter: self.add_encounters(manifest)?,
                seat: self
                    .add_built_in("seat", SEATS[..seats].iter().map(|&seat| (seat.into(), None)).collect(), place)?
                    .0,
                seats,
            }),
        }
    }

    fn add_encounters(&mut self, manifest: &Manifest) -> Result<Option<Arc<Dimension>>> {
        manifest
            .encounters
            .as_ref()
            .map(|table| Ok(self.add_built_in("encounter", labels_of(table), table.key_place())?.0))
            .transpose()
    }

    fn add_duels(&mut self, manifest: &Manifest) -> Result<Option<Lineup>> {
        let Some(duel) = &manifest.duel else { return Ok(None) };
        if manifest.encounters.is_some() {
            return Err(Error::at(
                &duel.key,
                "a manifest has `duel` or `encounters`, not both",
                "move one to another manifest",
            ));
        }
        let decks = self.grid.spec.as_ref().and_then(|spec| spec.get("decks"));
        let decks = decks.ok_or_else(|| {
            Error::at(&duel.key, "a duel needs a spec with decks", "add `[decks.ID]` tables to the spec")
        })?;
        let find = |id: &str, place: &Place| {
            decks
                .get(id)
                .map(|deck| label_of(id, deck))
                .ok_or_else(|| Problem::unknown("deck", id, decks.keys()).at(place))
        };
        Errors::all(duel.policies.iter().map(|(id, policy)| find(id, &policy.key)))?;
        let labels = duel
            .decks
            .as_ref()
            .map_or(Ok(labels_of(decks)), |ids| Errors::all(ids.iter().map(|id| find(id, &id.place))))?;
        let (deck, _) = self.add_built_in("deck", labels.clone(), &duel.key)?;
        let (opponent, _) = self.add_built_in("opponent", labels, &duel.key)?;
        let (seat, _) =
            self.add_built_in("seat", ["first", "second"].map(|seat| (seat.into(), None)).into(), &duel.key)?;
        Ok(Some(Lineup::Duels { deck, opponent, seat }))
    }
}
