//! The spec and the manifest as they stand at each point of the knobs.

use super::learning::StartingPoints;
use crate::solve::cfr::Strategy;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::cache::Cache;
use super::cluster::Cluster;
use super::edit::Edit;
use super::{Family, Knob, Reseeding, Seeds};
use crate::array::Position;
use crate::expr::Dims;
use crate::game::battle::Thinkers;
use crate::game::battle::spec::EncounterSpec;
use crate::policy::PolicySet;
use crate::source::{Error, Errors, Node, Problem, Result};

/// A strategy that a metric has found, for policies to play and for the output.
#[derive(Clone)]
pub struct Solution {
    pub metric: String,
    /// It holds at this position on these dimensions.
    pub dims: Dims,
    pub position: Position,
    pub strategy: Arc<Strategy>,
}

/// The knobs are the first dimensions of an experiment, so a knob's index is its dimension's.
pub struct Grid {
    pub spec: Option<Node>,
    /// With its policies and encounters written in.
    pub manifest: Node,
    pub knobs: Vec<Knob>,
    pub reseeding: Reseeding,
    /// For what `auto` learns.
    pub cache: Option<Arc<Cache>>,
    /// For the same, and for audits, with the experiment as its workers are sent it.
    pub cluster: OnceLock<(Arc<Cluster>, Vec<u8>)>,
    /// The game that `auto` learns in place of this one. It has the same knobs.
    pub teacher: Option<Arc<Grid>>,
    pub starting_points: StartingPoints,
    /// Each path that a knob has, with the dimensions that decide what happens to it.
    paths: Vec<(Vec<String>, Dims)>,
    /// The `each` knobs, by what stands for them in a path.
    placeholders: Vec<(String, usize)>,
    rounded: AtomicBool,
    pub(super) thinkers: OnceLock<Thinkers>,
    /// By metric and cell.
    solutions: Mutex<BTreeMap<(String, Vec<usize>), Solution>>,
}

impl Grid {
    pub fn new(spec: Option<Node>, manifest: Node, knobs: Vec<Knob>) -> Result<Grid> {
        let each = knobs.iter().enumerate().filter(|(_, knob)| knob.is_each);
        let placeholders: Vec<_> = each.map(|(dim, knob)| (knob.placeholder(), dim)).collect();
        let paths =
            knobs.iter().enumerate().flat_map(|(dim, knob)| knob.paths().into_iter().map(move |edit| (dim, edit)));
        let paths = Errors::all(paths.map(|(dim, edit)| {
            let (mut dims, mut rest) = (Dims::one(dim), edit.path.join("."));
            for (placeholder, filler) in &placeholders {
                if rest.contains(placeholder) {
                    (dims, rest) = (dims | Dims::one(*filler), rest.replace(placeholder, ""));
                }
            }
            if let Some((name, _)) = rest.split_once('{').and_then(|(_, after)| after.split_once('}')) {
                let known = placeholders.iter().map(|(_, dim)| &knobs[*dim].dimension.name);
                return Err(Problem::unknown("`each` knob", name, known).at(&edit.place));
            }
            if super::edit::FIXED_SECTIONS.contains(&edit.path[0].as_str()) {
                let cause = format!("a knob cannot change `{}`", edit.path[0]);
                return Err(Error::at(&edit.place, cause, "change it for one run with `--set`"));
            }
            if edit.is_in_spec() && spec.is_none() {
                return Err(Error::at(
                    &edit.place,
                    "this path is in the spec, and the manifest names none",
                    "add `spec = \"game.spec.toml\"`",
                ));
            }
            Ok((edit.path.clone(), dims))
        }))?;
        Ok(Grid {
            spec,
            manifest,
            knobs,
            reseeding: Reseeding::default(),
            cache: None,
            cluster: OnceLock::new(),
            teacher: None,
            starting_points: StartingPoints::default(),
            paths,
            placeholders,
            rounded: AtomicBool::new(false),
            thinkers: OnceLock::new(),
            solutions: Mutex::default(),
        })
    }

    /// The knobs that can change something on a path, where `*` stands for any key.
    pub fn dims_touching(&self, pattern: &[&str]) -> Dims {
        let fits = |(key, wanted): (&String, &&str)| *wanted == "*" || key == wanted || key.contains('{');
        self.paths.iter().filter(|(path, _)| path.iter().zip(pattern).all(fits)).map(|(_, dims)| *dims).collect()
    }

    /// The knobs that can change anything outside the listed sections.
    pub fn dims_outside(&self, sections: &[&str]) -> Dims {
        self.paths.iter().filter(|(path, _)| !sections.contains(&path[0].as_str())).map(|(_, dims)| *dims).collect()
    }

    /// The edits of the knobs among `dims`, in the order written. One that a baseline cannot fill is left out.
    pub fn edits<'a>(&'a self, dims: Dims, position: &'a Position) -> impl Iterator<Item = (usize, Cow<'a, Edit>)> {
        let knobs = self.knobs.iter().enumerate().filter(move |(dim, _)| dims.has(*dim));
        knobs.flat_map(|(dim, knob)| knob.cases[position[dim]].edits.iter().map(move |edit| (dim, edit))).filter_map(
            move |(dim, edit)| {
                let mut edit = Cow::Borrowed(edit);
                for (placeholder, filler) in &self.placeholders {
                    if edit.path.iter().any(|key| key.contains(placeholder)) {
                        let fill =
                            self.knobs[*filler].cases[position[*filler]].fill.as_ref().filter(|_| dims.has(*filler))?;
                        edit.to_mut().path.iter_mut().for_each(|key| *key = key.replace(placeholder, fill));
                    }
                }
                Some((dim, edit))
            },
        )
    }

    fn apply(&self, edit: &Edit, root: &mut Node) -> Result<()> {
        if edit.apply(root)? {
            self.rounded.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Whether any `times` has had to round down so far.
    pub fn has_rounded(&self) -> bool {
        self.rounded.load(Ordering::Relaxed)
    }

    /// A section of the manifest, such as `policies`, after the knobs among `dims`.
    pub fn section(&self, name: &str, dims: Dims, position: &Position) -> Result<Option<Node>> {
        let mut manifest = Cow::Borrowed(&self.manifest);
        for (_, edit) in self.edits(dims, position).filter(|(_, edit)| edit.path[0] == name) {
            self.apply(&edit, manifest.to_mut())?;
        }
        Ok(manifest.get(name).cloned())
    }

    pub fn policies(&self, dims: Dims, position: &Position) -> Result<PolicySet> {
        let hint = "add a `[policies.ID]` table, or name a `*.policies.toml` file";
        let table = self.section("policies", dims, position)?;
        let mut set = PolicySet::read(
            &table.ok_or_else(|| Error::at(&self.manifest.place, "a simulation needs `policies`", hint))?,
        )?;
        let metrics = self.manifest.get("metrics").into_iter().flat_map(Node::entries);
        let solvers =
            metrics.filter(|(_, metric)| metric.get("kind").and_then(Node::text) == Some("cfr")).map(|(id, _)| id);
        if set.metrics().next().is_some() {
            let solvers: Vec<&str> = solvers.collect();
            let unknown = set.metrics().find(|id| !solvers.contains(&id.as_str()));
            unknown.map_or(Ok(()), |id| Err(Problem::unknown("`cfr` metric", id, &solvers).at(&id.place)))?;
            let here = self
                .solutions()
                .into_iter()
                .filter(|solution| solution.dims.iter().all(|dim| solution.position[dim] == position[dim]));
            set.solved = here.map(|solution| (solution.metric, solution.strategy)).collect();
        }
        Ok(set)
    }

    /// The knobs that change a metric whose strategy a policy plays.
    pub fn dims_of_played_metrics(&self) -> Dims {
        let policies = self.manifest.get("policies").into_iter().flat_map(Node::entries);
        policies
            .filter_map(|(_, policy)| policy.get("metric")?.text())
            .map(|id| self.dims_touching(&["metrics", id]))
            .collect()
    }

    pub fn keep(&self, solution: Solution) {
        let cell = solution.dims.iter().map(|dim| solution.position[dim]).collect();
        self.solutions.lock().unwrap_or_else(PoisonError::into_inner).insert((solution.metric.clone(), cell), solution);
    }

    pub fn solutions(&self) -> Vec<Solution> {
        self.solutions.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn family(&self) -> Option<Family> {
        self.spec.as_ref().map(Family::of)
    }

    pub fn seeds(&self, position: &Position) -> Result<Seeds> {
        let hint = "add `seeds = { from = 1, count = 1000 }`";
        let seeds = self.section("seeds", self.dims_touching(&["seeds"]), position)?;
        let seeds: Seeds =
            seeds.ok_or_else(|| Error::at(&self.manifest.place, "a simulation needs `seeds`", hint))?.read()?;
        Ok(seeds.reseeded(self.reseeding))
    }

    /// The spec after an encounter's `params` and then the knobs among `dims`, and that encounter.
    pub fn spec(&self, dims: Dims, position: &Position, encounter: Option<&str>) -> Result<(Node, EncounterSpec)> {
        let hint = "add `spec = \"game.spec.toml\"`";
        let spec = self.spec.clone().ok_or_else(|| Error::at(&self.manifest.place, "this needs a `spec`", hint))?;
        self.edited(spec, dims, position, encounter)
    }

    /// Any spec, with the edits of an encounter and of the knobs of `dims`.
    pub(super) fn edited(
        &self,
        mut spec: Node,
        dims: Dims,
        position: &Position,
        encounter: Option<&str>,
    ) -> Result<(Node, EncounterSpec)> {
        let mut manifest = Cow::Borrowed(&self.manifest);
        let of = |manifest: &Node| encounter.and_then(|id| manifest.at(["encounters", id])).cloned();
        for edit in of(&manifest).iter().flat_map(Edit::of_encounter) {
            edit.apply(&mut spec)?;
        }
        for (_, edit) in self.edits(dims, position) {
            match &edit.path[..] {
                _ if edit.is_in_spec() => self.apply(&edit, &mut spec)?,
                // An encounter's parameter starts from the spec's value, and takes its turn among the knobs.
                [section, id, params, _]
                    if section == "encounters" && params == "params" && Some(id.as_str()) == encounter =>
                {
                    self.apply(&Edit { path: edit.path[2..].to_vec(), ..edit.into_owned() }, &mut spec)?;
                }
                [section, ..] if section == "encounters" => self.apply(&edit, manifest.to_mut())?,
                _ => {}
            }
        }
        Ok((spec, of(&manifest).map_or(Ok(EncounterSpec::default()), |encounter| encounter.read())?))
    }
}
