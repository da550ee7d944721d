//! What a metric declares before anything runs.

use std::sync::Arc;

use schemars::json_schema;

use super::samples::{GroupedLog, Samples};
use crate::array::{Array, Dimension, Shape};
use crate::expr::{Checked, Dims, Formula, Type, Typed, Value};
use crate::simulate::{AnyGame, Grid, Probe};
use crate::source::{Error, Node, Place, Placed, Result, from_node};

/// A parameter that names a dimension.
#[derive(Clone, Debug)]
pub struct DimensionName(pub(crate) Placed<String>);

from_node!(DimensionName, |_| json_schema!({ "description": "The name of a dimension.", "type": "string" }), |node| {
    node.read().map(DimensionName)
});

impl DimensionName {
    pub(crate) fn new(name: &str, place: &Place) -> DimensionName {
        DimensionName(Placed::at(name.into(), place))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// How an array is shown.
#[derive(Clone, Debug, Default)]
pub struct Style {
    pub title: String,
    pub unit: String,
    pub digits: Option<usize>,
    /// The dimension whose labels its values are.
    pub labels: Option<Arc<Dimension>>,
}

/// The names of a manifest, as metrics and figures use them.
pub trait Namespace {
    fn check(&mut self, formula: &Formula) -> Result<Checked>;

    /// A built-in array, even if the user has hidden its name.
    fn built_in(&mut self, name: &str, place: &Place) -> Result<Checked>;

    /// The values of a formula that reads no metric and no fight.
    fn known(&self, formula: &Checked) -> Result<Array>;

    /// Whether one of the user's arrays has this name.
    fn has_array(&self, name: &str) -> bool;

    /// Whether it is a dimension that `[data]` has made.
    fn is_data(&self, dimension: &str) -> bool;

    fn log(&self, id: &str) -> Option<Arc<GroupedLog>>;

    /// The id of the metric that is being planned, and its table in each form that knobs give it.
    fn planning(&self) -> &(String, Vec<Node>);

    fn axis(&mut self, name: &DimensionName) -> Result<Arc<Dimension>>;

    fn add_axis(&mut self, dimension: Dimension, place: &Place) -> Result<Arc<Dimension>>;

    fn shape(&self, dims: Dims) -> Shape;

    fn style(&self, symbol: usize) -> Style;

    /// The dimension whose labels a formula gives.
    fn labels_behind(&self, formula: &Typed) -> Option<Arc<Dimension>>;

    /// Asks the simulation for a probe, and gives its index.
    fn probe(&mut self, probe: Probe) -> usize;

    fn grid(&self) -> &Grid;

    fn encounter(&mut self) -> Result<Option<Arc<Dimension>>>;

    /// Has the manifest planned again with a policy of the kind `auto`, if it has none.
    fn want_auto(&mut self);

    /// How many times a stopping rule may look at the results.
    fn looks(&self) -> usize;

    /// A dimension that an array has to have.
    fn axis_of(&mut self, name: &DimensionName, dims: Dims) -> Result<Arc<Dimension>> {
        let axis = self.axis(name)?;
        if dims.has(axis.id) {
            return Ok(axis);
        }
        let hint = if dims.is_empty() {
            "it is a single value".into()
        } else {
            format!("it has {}", self.shape(dims).names().join(", "))
        };
        Err(Error::at(&name.0.place, format!("the array has no dimension `{}`", axis.name), hint))
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    /// Empty for a metric's only output, which goes by the metric's own id.
    pub name: String,
    pub ty: Type,
    pub shape: Shape,
    /// Whether the next two outputs are the ends of its interval.
    pub is_estimate: bool,
}

/// Collects a metric's inputs and outputs.
pub struct MetricPlan<'a> {
    pub(super) namespace: &'a mut dyn Namespace,
    pub(super) place: &'a Place,
    pub(super) inputs: Vec<(Checked, Shape)>,
    pub(super) outputs: Vec<Output>,
    /// Each dimension that an input is read along, and whether any input has it.
    pub(super) named: Vec<(DimensionName, Arc<Dimension>, bool)>,
    pub(super) probes: Vec<(usize, Dims)>,
    pub(super) samples: Option<Samples>,
    /// How many intervals have to hold at once.
    pub(super) comparisons: usize,
    /// If it solves the game: the dimensions along which that differs, and the encounters among them.
    pub(super) games: Option<(Dims, Option<Arc<Dimension>>)>,
    pub(super) is_audit: bool,
}

impl MetricPlan<'_> {
    /// Declares the next input. Each slice holds its cells along these dimensions, the last changing fastest.
    pub fn input(&mut self, formula: &Formula, along: &[&DimensionName]) -> Result<Type> {
        let checked = self.namespace.check(formula)?;
        self.add_input(checked, along)
    }

    /// Like `input`, and refuses anything but numbers.
    pub fn numbers(&mut self, formula: &Formula, along: &[&DimensionName]) -> Result<Type> {
        let checked = self.namespace.check(formula)?.number()?;
        self.add_input(checked, along)
    }

    pub(crate) fn built_in(&mut self, name: &str, along: &[&DimensionName]) -> Result<Type> {
        let checked = self.namespace.built_in(name, self.place)?;
        self.add_input(checked, along)
    }

    fn add_input(&mut self, checked: Checked, along: &[&DimensionName]) -> Result<Type> {
        let (shape, ty) = (self.shape(along)?, checked.root.ty);
        for (name, axis) in along.iter().zip(&shape.axes) {
            self.named.push(((*name).clone(), axis.clone(), checked.root.dims.has(axis.id)));
        }
        self.inputs.push((checked, shape));
        Ok(ty)
    }

    fn shape(&mut self, along: &[&DimensionName]) -> Result<Shape> {
        let mut shape = Shape::default();
        for name in along {
            let axis = self.namespace.axis(name)?;
            if shape.dims().has(axis.id) {
                return Err(Error::at(
                    &name.0.place,
                    format!("`{}` is named twice", axis.name),
                    "name two different dimensions",
                ));
            }
            shape.axes.push(axis);
        }
        Ok(shape)
    }

    /// Declares the next output, which a manifest reads as `id.name`. An only output may have the name `""`.
    pub fn output(&mut self, name: &str, ty: Type, along: &[&DimensionName]) -> Result<()> {
        let shape = self.shape(along)?;
        self.outputs.push(Output { name: name.into(), ty, shape, is_estimate: false });
        Ok(())
    }

    /// Declares three outputs: an estimate and the ends of its interval.
    pub(crate) fn estimate(&mut self, name: &str, along: &[&DimensionName]) -> Result<()> {
        let shape = self.shape(along)?;
        self.outputs.push(Output { name: name.into(), ty: Type::Fraction, shape, is_estimate: true });
        let prefix = if name == "value" { String::new() } else { format!("{name}_") };
        ["low", "high"].iter().try_for_each(|end| self.output(&format!("{prefix}{end}"), Type::Real, along))
    }

    /// Makes a dimension for an output, called `default` unless the user names it.
    pub(crate) fn new_dimension(
        &mut self,
        name: &Option<DimensionName>,
        default: &str,
        labels: impl Iterator<Item = Value>,
    ) -> Result<DimensionName> {
        let name = name.clone().unwrap_or_else(|| DimensionName::new(default, self.place));
        let dimension = Dimension::new(name.as_str(), labels.map(|label| (label, None)))
            .map_err(|problem| problem.at(self.place))?;
        self.namespace.add_axis(dimension, &name.0.place).map(|_| name)
    }

    /// Refuses a dimension too long for a metric whose work grows steeply with it.
    pub(crate) fn at_most(&mut self, name: &DimensionName, limit: usize) -> Result<()> {
        self.shape(&[name])?.within(limit).map_err(|problem| problem.at(&name.0.place))
    }

    pub(crate) fn place(&self) -> &Place {
        self.place
    }

    pub(crate) fn namespace(&mut self) -> &mut dyn Namespace {
        self.namespace
    }

    /// Asks for a summary of a per-fight formula. `baseline` makes it a difference from that cell.
    pub(crate) fn per_fight(
        &mut self,
        formula: &Formula,
        over: &[DimensionName],
        baseline: Vec<(usize, usize)>,
        counts_values: bool,
    ) -> Result<()> {
        let cells = self.simulated()?;
        let over = over.iter().map(|name| Ok(self.namespace.axis_of(name, cells)?.id)).collect::<Result<Dims>>()?;
        let index = self.namespace.probe(Probe { formula: formula.clone(), over, baseline, counts_values });
        self.probes.push((index, cells - over));
        Ok(())
    }

    /// Has it run for each game, and for each form of the policies if it uses those. Gives the first game.
    pub(crate) fn per_game(&mut self, uses_policies: bool) -> Result<AnyGame> {
        let encounter = self.namespace.encounter()?;
        let grid = self.namespace.grid();
        let policies = if uses_policies { grid.dims_touching(&["policies"]) } else { Dims::NONE };
        let first =
            grid.game(&crate::array::ORIGIN, encounter.as_ref().map(|axis| axis.labels()[0].to_string()).as_deref());
        self.games = Some((grid.game_dims() | policies | encounter.iter().map(|axis| axis.id).collect(), encounter));
        first
    }

    pub(crate) fn has_policies(&self) -> bool {
        self.namespace.grid().manifest.get("policies").is_some()
    }

    /// The dimensions of the simulation.
    pub(crate) fn simulated(&mut self) -> Result<Dims> {
        Ok(self.namespace.built_in("games", self.place)?.root.dims)
    }
}
