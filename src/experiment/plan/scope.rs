//! The names of a manifest: its knobs, data and metrics, and behind them the built-in arrays.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::super::Overrides;
use super::super::manifest::Manifest;
use super::Simulated;
use super::step::{Status, Step};
use crate::array::{Array, Dimension, MAX_CELLS, Shape, Store};
use crate::expr::{Checked, Dims, Formula, Op, Reduction, Scope, Symbol, Type, Typed, Value};
use crate::metric::{DimensionName, GroupedLog, Namespace, Style};
use crate::render::Lang;
use crate::simulate::{Grid, Lineup, Probe};
use crate::source::{Error, Errors, Node, Place, Problem, Result};

/// The most cells that a formula may go through to reduce them.
const MAX_REDUCED_CELLS: usize = 2_000_000_000;

pub struct About {
    pub symbol: Symbol,
    pub style: Style,
    /// The dimension whose labels are its values.
    pub labels_of: Option<usize>,
    /// Whether it rests on the simulation.
    pub is_sampled: bool,
    /// Whether it rests on the games of an audit.
    pub is_audited: bool,
}

/// Every array of an experiment by its symbol, and the work that fills those not yet known.
#[derive(Default)]
pub struct Names {
    pub store: Store,
    pub about: Vec<About>,
    /// The user's names: knobs, data, and the outputs of metrics.
    pub own: IndexMap<String, usize>,
    /// The outputs of metrics, in the order written.
    pub metrics: Vec<(String, usize)>,
    pub simulated: Vec<(usize, Simulated)>,
    pub probes: Vec<Probe>,
    pub steps: Vec<Step>,
    /// The symbol of each estimate. The next two are the ends of its interval.
    pub estimates: Vec<usize>,
    /// The dimensions that the results list.
    pub used: Dims,
    /// The symbol for each dimension's labels.
    pub labels: Vec<usize>,
    pub built_ins: HashMap<String, usize>,
    /// The dimension of the encounters.
    pub encounter: Option<usize>,
}

impl Names {
    pub fn needs_fights(&self) -> bool {
        !self.simulated.is_empty()
    }

    pub fn is_sampled(&self, formula: &Typed) -> bool {
        formula.any(&|part| matches!(part.op, Op::Name(symbol) if self.about[symbol].is_sampled))
    }

    /// The metrics that people are shown: not the hidden ones, nor the ends of intervals.
    pub fn shown_metrics(&self) -> impl Iterator<Item = &(String, usize)> {
        let is_interval_end =
            |symbol: &usize| self.estimates.iter().any(|estimate| (estimate + 1..=estimate + 2).contains(symbol));
        self.metrics.iter().filter(move |(name, symbol)| !name.starts_with('_') && !is_interval_end(symbol))
    }

    /// An array that is computed later.
    pub fn declare(&mut self, ty: Type, dims: Dims, style: Style) -> usize {
        let id = self.about.len();
        self.about.push(About {
            symbol: Symbol { id, ty, dims },
            style,
            labels_of: None,
            is_sampled: false,
            is_audited: false,
        });
        self.store.arrays.push(Array::new(Shape::default(), ty, vec![Value::Missing]));
        id
    }

    /// An array that is known already.
    pub fn define(&mut self, title: &str, array: Array) -> usize {
        let id = self.declare(array.ty, array.shape.dims(), Style { title: title.into(), ..Style::default() });
        self.store.arrays[id] = array;
        id
    }

    /// The estimate that a metric's id, or one of its outputs, stands for.
    pub fn estimate_named(&self, id: &str, place: &Place) -> Result<usize> {
        let all = || self.metrics.iter().filter(|(_, symbol)| self.estimates.contains(symbol));
        let found = all().find(|(name, _)| name == id || name.strip_suffix(".value") == Some(id));
        let known = all().map(|(name, _)| name.trim_end_matches(".value"));
        found.map(|(_, symbol)| *symbol).ok_or_else(|| Problem::unknown("estimate", id, known).at(place))
    }
}

pub struct Planner<'a> {
    pub grid: &'a Grid,
    pub overrides: &'a Overrides,
    pub(super) lang: Lang,
    pub names: Names,
    pub lineup: Option<Lineup>,
    pub notes: Vec<String>,
    pub wants_auto: bool,
    /// Where each of the user's names is written.
    pub(super) claimed: HashMap<String, Place>,
    own_axes: IndexMap<String, usize>,
    pub(super) built_in_axes: IndexMap<String, (usize, Place)>,
    pub(super) statuses: IndexMap<String, Status>,
    /// A metric that the latest formula needs, and that is not planned yet or has failed.
    pub(super) blocked_by: Option<usize>,
    looks: usize,
    pub logs: IndexMap<String, Arc<GroupedLog>>,
    /// The dimensions that `[data]` has made.
    pub data_axes: Vec<String>,
    pub(super) planning: (String, Vec<Node>),
}

pub fn room_for(count: usize) -> Result<(), Problem> {
    if count <= Dims::MAX {
        Ok(())
    } else {
        Err(Problem::new(format!("this is past the limit of {} dimensions", Dims::MAX), "use fewer"))
    }
}

fn clash(name: &str, place: &Place, other: &Place) -> Error {
    let hint = "knobs, data, metrics and the dimensions in use share one namespace; rename one";
    Error::at(place, format!("the name `{name}` is used twice"), hint).also(other, "it is also used here")
}

impl<'a> Planner<'a> {
    pub(super) fn bare(grid: &'a Grid, overrides: &'a Overrides) -> Self {
        Planner {
            grid,
            overrides,
            lang: Lang::En,
            names: Names::default(),
            lineup: None,
            notes: Vec::new(),
            wants_auto: false,
            claimed: HashMap::new(),
            own_axes: IndexMap::new(),
            built_in_axes: IndexMap::new(),
            statuses: IndexMap::new(),
            blocked_by: None,
            looks: 1,
            logs: IndexMap::new(),
            data_axes: Vec::new(),
            planning: Default::default(),
        }
    }

    pub fn new(grid: &'a Grid, manifest: &Manifest, overrides: &'a Overrides) -> Result<Self> {
        let mut planner = Planner { lang: manifest.lang, ..Planner::bare(grid, overrides) };
        if manifest.seeds.is_some() {
            let knobs = Shape {
                axes: grid
                    .knobs
                    .iter()
                    .enumerate()
                    .map(|(id, knob)| Arc::new(knob.dimension.clone().numbered(id)))
                    .collect(),
            };
            for position in knobs.only(grid.dims_touching(&["seeds"])).positions(&crate::array::ORIGIN) {
                planner.looks =
                    grid.seeds(&position).map_or(1, |seeds| seeds.rounds(seeds.count).len()).max(planner.looks);
            }
        }
        let knobs = manifest.knobs.iter().map(|(name, knob)| (name, &knob.key));
        let data = manifest.data.iter().map(|(name, data)| (name, &data.key));
        let metrics = manifest.metrics.iter().map(|(id, metric)| (id, metric.0.key_place()));
        Errors::all(knobs.chain(data).chain(metrics).map(|(name, place)| planner.claim(name, place)))?;
        planner.add_dimensions(manifest).map(|()| planner)
    }

    pub fn claim(&mut self, name: &str, place: &Place) -> Result<()> {
        self.claimed.insert(name.into(), place.clone()).map_or(Ok(()), |other| Err(clash(name, place, &other)))
    }

    /// Gives one of the user's names to an array.
    pub fn name_array(&mut self, name: &str, symbol: usize, place: &Place) -> Result<()> {
        if name.contains('.') && self.claimed.get(name) != Some(place) {
            self.claim(name, place)?;
        }
        self.names.own.insert(name.into(), symbol);
        Ok(())
    }

    pub(super) fn push_axis(&mut self, dimension: Dimension, place: &Place) -> Result<Arc<Dimension>> {
        let id = self.names.store.space.axes.len();
        room_for(id + 1).map_err(|problem| problem.at(place))?;
        let axis = Arc::new(dimension.numbered(id));
        self.names.store.space.axes.push(axis.clone());
        let symbol = self
            .names
            .define(&axis.title, Array::new(Shape { axes: vec![axis.clone()] }, axis.ty, axis.labels().to_vec()));
        self.names.about[symbol].labels_of = Some(id);
        self.names.labels.push(symbol);
        Ok(axis)
    }

    /// Adds a dimension under a name that the user has claimed.
    pub fn push_own_axis(&mut self, dimension: Dimension, place: &Place) -> Result<Arc<Dimension>> {
        let axis = self.push_axis(dimension, place)?;
        self.own_axes.insert(axis.name.clone(), axis.id);
        self.names.own.insert(axis.name.clone(), self.names.labels[axis.id]);
        self.names.used = self.names.used | Dims::one(axis.id);
        Ok(axis)
    }

    /// A dimension that exists already under this name.
    pub fn existing_axis(&mut self, name: &str) -> Option<Arc<Dimension>> {
        let known = self.own_axes.contains_key(name)
            || self.built_in_axes.contains_key(name) && !self.claimed.contains_key(name);
        let dim = known.then(|| self.dimension(name).ok())??;
        Some(self.names.store.space.axes[dim].clone())
    }

    /// Puts built-in dimensions in use, after which no name of the user's may hide them.
    pub(super) fn use_built_in(&mut self, dims: Dims) -> Result<()> {
        for (name, (_, origin)) in self.built_in_axes.iter().filter(|(_, (dim, _))| dims.has(*dim)) {
            if let Some(place) = self.claimed.get(name) {
                return Err(clash(name, place, origin));
            }
        }
        self.names.used = self.names.used | dims;
        Ok(())
    }

    /// Plans something, and keeps its error unless that only follows from a metric's.
    pub fn attempt<T>(&mut self, errors: &mut Errors, plan: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.blocked_by = None;
        let result = plan(self);
        if self.blocked_by.is_some() { None } else { errors.keep(result) }
    }

    /// Stops a formula whose metric has to be planned first, or has failed.
    fn wait_for(&mut self, name: &str) -> Result<(), Problem> {
        let heads = name.match_indices('.').map(|(at, _)| &name[..at]).chain([name]);
        match heads.filter_map(|head| self.statuses.get_full(head)).find(|(.., status)| **status != Status::Planned) {
            Some((index, ..)) => {
                self.blocked_by.get_or_insert(index);
                Err(Problem::new(format!("`{name}` is not planned"), "mend that metric"))
            }
            None => Ok(()),
        }
    }

    pub fn is_blocked_by_any(&mut self, names: &[String]) -> bool {
        names.iter().any(|name| self.wait_for(name).is_err())
    }
}

impl Scope for Planner<'_> {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem> {
        let is_dotted_built_in =
            name.contains('.') && !self.claimed.contains_key(name) && Simulated::named(name).is_some();
        if !self.names.own.contains_key(name) && !is_dotted_built_in {
            self.wait_for(name)?;
        }
        let symbol = match self.names.own.get(name) {
            Some(symbol) => *symbol,
            None if let Some((id, part)) = name.split_once('.')
                && let Some(log) = self.logs.get(id) =>
            {
                return Err(log.why_no_array(id, part));
            }
            None if self.claimed.contains_key(name) => {
                return Err(Problem::unknown("name", name, self.names.own.keys()));
            }
            None => self.built_in_symbol(name)?,
        };
        Ok(self.names.about[symbol].symbol)
    }

    fn dimension(&mut self, name: &str) -> Result<usize, Problem> {
        if let Some(dim) = self.own_axes.get(name) {
            return Ok(*dim);
        }
        let Some(&(dim, _)) = self.built_in_axes.get(name) else {
            return Err(Problem::unknown("dimension", name, self.own_axes.keys().chain(self.built_in_axes.keys())));
        };
        self.use_built_in(Dims::one(dim)).map(|()| dim).map_err(Problem::standing_for)
    }

    fn dimension_name(&self, dim: usize) -> &str {
        self.names.store.space.axes[dim].name()
    }

    fn labels(&mut self, dim: usize) -> Result<Symbol, Problem> {
        Ok(self.names.about[self.names.labels[dim]].symbol)
    }

    fn check_label(&self, symbol: usize, label: &Value) -> Result<(), Problem> {
        self.names.about[symbol].labels_of.map_or(Ok(()), |dim| self.names.store.space.axes[dim].find(label).map(drop))
    }
}

impl Namespace for Planner<'_> {
    fn check(&mut self, formula: &Formula) -> Result<Checked> {
        let checked = formula.check(self)?;
        let mut fits = self.shape(checked.root.dims).within(MAX_CELLS);
        checked.root.walk(&mut |part| {
            let limit = if matches!(part.op, Op::Reduce { .. }) { MAX_CELLS } else { MAX_REDUCED_CELLS };
            fits = fits.clone().and_then(|()| self.shape(part.dims).within(limit));
        });
        fits.map(|()| checked).map_err(|problem| problem.at(formula.place()))
    }

    fn built_in(&mut self, name: &str, place: &Place) -> Result<Checked> {
        let symbol = self.built_in_symbol(name).map_err(|problem| problem.at(place))?;
        let Symbol { id, ty, dims } = self.names.about[symbol].symbol;
        Ok(Checked {
            root: Arc::new(Typed { op: Op::Name(id), args: Vec::new(), ty, dims, span: 0..0 }),
            formula: Formula::new(name, place),
        })
    }

    fn known(&self, formula: &Checked) -> Result<Array> {
        let is_later = |symbol: &usize| {
            self.names.about[*symbol].is_sampled || self.names.steps.iter().any(|step| step.outputs.contains(symbol))
        };
        if formula.symbols().iter().any(is_later) {
            let hint =
                "here a formula may read only knobs, data and the spec; write the metric's own formula in its place";
            return Err(Error::at(
                formula.formula.place(),
                "this reads a metric or a fight, which is not known yet",
                hint,
            ));
        }
        self.names.store.compute(formula)
    }

    fn has_array(&self, name: &str) -> bool {
        self.names.own.contains_key(name)
    }

    fn is_data(&self, dimension: &str) -> bool {
        self.data_axes.iter().any(|name| name == dimension)
    }

    fn log(&self, id: &str) -> Option<Arc<GroupedLog>> {
        self.logs.get(id).cloned()
    }

    fn planning(&self) -> &(String, Vec<Node>) {
        &self.planning
    }

    fn axis(&mut self, name: &DimensionName) -> Result<Arc<Dimension>> {
        let dim = self.dimension(name.as_str()).map_err(|problem| problem.at(&name.0.place))?;
        Ok(self.names.store.space.axes[dim].clone())
    }

    /// Two metrics share a dimension if they give it the same labels.
    fn add_axis(&mut self, mut dimension: Dimension, place: &Place) -> Result<Arc<Dimension>> {
        self.overrides.narrow(&mut dimension.clone())?;
        dimension.title = self.lang.word(&dimension.name).into();
        match self.existing_axis(&dimension.name) {
            Some(axis) if axis.labels() == dimension.labels() => Ok(axis),
            Some(_) => Err(Error::at(
                place,
                format!("`{}` exists, with other labels", dimension.name),
                "name this one with `dimension = \"...\"`",
            )),
            None => self.claim(&dimension.name, place).and_then(|()| self.push_own_axis(dimension, place)),
        }
    }

    fn shape(&self, dims: Dims) -> Shape {
        self.names.store.space.only(dims)
    }

    fn style(&self, symbol: usize) -> Style {
        self.names.about[symbol].style.clone()
    }

    fn labels_behind(&self, formula: &Typed) -> Option<Arc<Dimension>> {
        let axis = |dim: usize| self.names.store.space.axes[dim].clone();
        match formula.op {
            Op::Name(symbol) => self.names.about[symbol].labels_of.map(axis).or_else(|| self.style(symbol).labels),
            Op::Reduce { reduction: Reduction::ArgMin | Reduction::ArgMax, over, .. } if over.len() == 1 => {
                over.first().map(axis)
            }
            Op::Pick(_) | Op::Where | Op::Default => self.labels_behind(&formula.args[0]),
            Op::If => formula.args[1..].iter().find_map(|branch| self.labels_behind(branch)),
            _ => None,
        }
    }

    fn probe(&mut self, probe: Probe) -> usize {
        let probes = &mut self.names.probes;
        probes.iter().position(|known| *known == probe).unwrap_or_else(|| {
            probes.push(probe);
            probes.len() - 1
        })
    }

    fn grid(&self) -> &Grid {
        self.grid
    }

    fn encounter(&mut self) -> Result<Option<Arc<Dimension>>> {
        self.use_built_in(self.names.encounter.into_iter().collect())?;
        Ok(self.names.encounter.map(|dim| self.names.store.space.axes[dim].clone()))
    }

    fn want_auto(&mut self) {
        self.wants_auto = true;
    }

    fn looks(&self) -> usize {
        self.looks
    }
}
