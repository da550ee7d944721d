//! A planned metric, and running it over every slice of its inputs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::intervals::Quantity;
use super::samples::Samples;
use super::{DimensionName, Metric, MetricPlan, Namespace, Output};
use crate::array::{Array, Dimension, MAX_CELLS, ORIGIN, Position, Range, Shape, Store};
use crate::audit::Notebook;
use crate::expr::{Checked, Dims, Type, Value};
use crate::simulate::{AnyGame, Certainty, Grid, Lineup, Outcomes, Simulator, Solution, Summary};
use crate::solve::cfr::Strategy;
use crate::source::{Error, Node, Place, Problem, Result};

type Compute = Box<dyn Fn(&Slice) -> Result<Vec<Vec<Value>>, Problem> + Send + Sync>;

pub struct Kernel {
    compute: Compute,
    inputs: Vec<(Checked, Shape)>,
    /// Their shapes are those of one slice.
    pub outputs: Vec<Output>,
    /// The dimensions that it is repeated over.
    pub outer: Shape,
    axes: Vec<Arc<Dimension>>,
    probes: Vec<usize>,
    samples: Option<Samples>,
    comparisons: usize,
    games: Option<(Dims, Option<Arc<Dimension>>)>,
    /// Whether it plays games of its own, so that chance enters it.
    pub is_audit: bool,
    place: Place,
}

/// What a metric may read besides its arrays.
#[derive(Clone, Copy)]
pub struct World<'a> {
    /// The metric's own.
    pub id: &'a str,
    pub grid: &'a Grid,
    pub lineup: Option<&'a Lineup>,
    pub fights: Option<Fights<'a>>,
    pub notebook: &'a Notebook,
}

/// The fights so far, and what played them.
#[derive(Clone, Copy)]
pub struct Fights<'a> {
    pub outcomes: &'a Outcomes,
    pub simulator: &'a dyn Simulator,
    /// By probe.
    pub formulas: &'a [Checked],
}

/// One slice of a metric's inputs.
pub struct Slice<'a> {
    kernel: &'a Kernel,
    inputs: Vec<Vec<Value>>,
    summaries: Vec<&'a Summary>,
    notes: Mutex<Vec<String>>,
    pub(crate) world: World<'a>,
    pub(crate) position: Position,
}

impl Slice<'_> {
    /// The cells of an input, by the order in which the inputs were declared.
    pub fn input(&self, index: usize) -> &[Value] {
        self.inputs.get(index).map_or(&[], Vec::as_slice)
    }

    /// The labels of a dimension that an input or an output was declared along.
    pub fn labels(&self, dimension: &DimensionName) -> &[Value] {
        self.axis(dimension).map_or(&[], Dimension::labels)
    }

    /// Adds advice to the results' `notes`.
    pub fn note(&self, text: impl Into<String>) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(text.into());
    }

    /// By the order in which the per-fight numbers were asked for.
    pub(crate) fn summary(&self, index: usize) -> Summary {
        self.summaries.get(index).copied().cloned().unwrap_or_default()
    }

    /// What the formula of a per-fight number says of its values.
    pub(super) fn quantity(&self, index: usize) -> Option<Quantity> {
        if let Some(samples) = &self.kernel.samples {
            return Some(samples.quantity);
        }
        let (Fights { outcomes, formulas, .. }, index) = (self.world.fights?, self.kernel.probes[index]);
        let (probe, formula) = (&outcomes.probes[index], &formulas[index].root);
        Some(Quantity {
            is_condition: formula.ty == Type::Boolean && outcomes.shape.only(probe.over).cells() == 1,
            is_paired: !probe.baseline.is_empty(),
            possible: Range::possible(formula),
        })
    }

    /// Whether the rules alone show that a per-fight number is the same on every seed.
    pub(super) fn is_constant(&self, index: usize) -> bool {
        self.world.fights.zip(self.world.lineup).filter(|_| !self.is_gathered()).is_some_and(
            |(Fights { outcomes, simulator, .. }, lineup)| {
                let certainty = Certainty { grid: self.world.grid, lineup, simulator };
                certainty.is_constant(&outcomes.probes[self.kernel.probes[index]], &self.position).unwrap_or(false)
            },
        )
    }

    /// Whether its sample is of rows that people gathered, and not of fights.
    pub(super) fn is_gathered(&self) -> bool {
        self.kernel.samples.is_some()
    }

    /// What people are shown for a position on a dimension.
    pub(crate) fn shown(&self, dimension: &DimensionName, index: usize) -> String {
        self.axis(dimension).map(|axis| axis.shown(index)).unwrap_or_default()
    }

    fn axis(&self, dimension: &DimensionName) -> Option<&Dimension> {
        self.kernel.axes.iter().find(|axis| axis.name == dimension.as_str()).map(|axis| &**axis)
    }

    /// Runs a solver on this slice's game.
    pub(crate) fn solve<T>(&self, solver: impl FnOnce(AnyGame) -> Result<T>) -> Result<T, Problem> {
        let encounter = self.encounter().map(|axis| axis.labels()[self.position[axis.id]].to_string());
        self.world.grid.game(&self.position, encounter.as_deref()).and_then(solver).map_err(Problem::standing_for)
    }

    /// The encounters, for a metric that plays or solves games.
    pub(super) fn encounter(&self) -> Option<&Dimension> {
        self.kernel.games.as_ref()?.1.as_deref()
    }

    pub(super) fn repeated_over(&self) -> Dims {
        self.kernel.outer.dims() | self.world.grid.dims_touching(&["metrics", self.world.id])
    }

    pub(crate) fn keep(&self, strategy: Arc<Strategy>) {
        let World { id, grid, .. } = self.world;
        grid.keep(Solution { metric: id.into(), dims: self.repeated_over(), position: self.position, strategy });
    }

    pub(crate) fn missing_outputs(&self) -> Vec<Vec<Value>> {
        self.kernel.outputs.iter().map(|output| vec![Value::Missing; output.shape.cells()]).collect()
    }

    pub(crate) fn comparisons(&self) -> usize {
        self.kernel.comparisons
    }
}

impl Kernel {
    pub fn plan<M: Metric>(parameters: &Node, namespace: &mut dyn Namespace) -> Result<Kernel> {
        let (metric, place, comparisons): (M, _, _) = (parameters.read()?, parameters.key_place(), namespace.looks());
        let mut plan = MetricPlan {
            namespace,
            place,
            inputs: Vec::new(),
            outputs: Vec::new(),
            named: Vec::new(),
            probes: Vec::new(),
            samples: None,
            games: None,
            is_audit: false,
            comparisons,
        };
        metric.plan(&mut plan)?;
        Kernel::of(plan, Box::new(move |slice| metric.compute(slice)))
    }

    /// It is not generic, so that it is compiled once for all kinds.
    fn of(plan: MetricPlan, compute: Compute) -> Result<Kernel> {
        let MetricPlan {
            namespace, place, inputs, outputs, named, probes, samples, comparisons, games, is_audit, ..
        } = plan;
        let all: Dims = inputs.iter().map(|(input, _)| input.root.dims).collect();
        for (name, axis, _) in &named {
            if !named.iter().any(|(_, other, present)| other.id == axis.id && *present) {
                namespace.axis_of(name, all - Dims::one(axis.id))?;
            }
        }
        let repeated: Dims = inputs
            .iter()
            .map(|(input, along)| input.root.dims - along.dims())
            .chain(probes.iter().map(|(_, dims)| *dims))
            .chain(samples.iter().map(|samples| samples.shape.dims()))
            .chain(games.iter().map(|(dims, _)| *dims))
            .collect();
        let outer = namespace.shape(repeated);
        for along in inputs.iter().map(|(_, along)| along).chain(outputs.iter().map(|output| &output.shape)) {
            if let Some(axis) = along.only(repeated).axes.first() {
                let cause = format!("one input is read along `{}`, which another may not have", axis.name);
                return Err(Error::at(
                    place,
                    cause,
                    format!("pick a label with `[{} = ...]`, or reduce over it", axis.name),
                ));
            }
            Shape::union([&outer, along]).within(MAX_CELLS).map_err(|problem| problem.at(place))?;
        }
        Ok(Kernel {
            compute,
            axes: Shape::union(inputs.iter().map(|(_, along)| along).chain(outputs.iter().map(|output| &output.shape)))
                .axes,
            probes: probes.iter().map(|(index, _)| *index).collect(),
            place: place.clone(),
            inputs,
            outputs,
            outer,
            samples,
            comparisons,
            games,
            is_audit,
        })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Checked> {
        self.inputs.iter().map(|(input, _)| input)
    }

    pub fn solves_games(&self) -> bool {
        self.games.is_some()
    }

    pub fn has_probes(&self) -> bool {
        !self.probes.is_empty()
    }

    /// Gives the outputs, and adds to `notes`. The dimensions in `fixed` stay where `start` has them.
    pub fn run(
        &self,
        store: &Store,
        world: World,
        fixed: Dims,
        start: &Position,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Array>> {
        let arrays = self.inputs.iter().map(|(input, _)| store.compute(input)).collect::<Result<Vec<_>>>()?;
        let outer = self.outer.without(fixed);
        let run_slice = |index: usize| {
            let position = outer.position(index, start);
            let cut = |(array, (_, along)): (&Array, &(Checked, Shape))| {
                along.positions(&position).map(|cell| array.at(&cell).clone()).collect()
            };
            let summaries = self
                .probes
                .iter()
                .filter_map(|probe| Some(world.fights?.outcomes.summary(*probe, &position)))
                .chain(self.samples.iter().map(|samples| samples.at(&position)))
                .collect();
            let slice = Slice {
                kernel: self,
                inputs: arrays.iter().zip(&self.inputs).map(cut).collect(),
                summaries,
                notes: Mutex::default(),
                world,
                position,
            };
            let values = (self.compute)(&slice).and_then(|values| self.as_declared(values));
            let placed = |problem: Problem| problem.maybe_at(None).or_at(&self.place);
            let values = values.map_err(|problem| placed(problem).context(self.outer.in_cell(&position)))?;
            let place = if self.outer.axes.is_empty() {
                String::new()
            } else {
                format!(" (at {})", self.outer.describe(&position))
            };
            let notes = slice.notes.into_inner().unwrap_or_else(PoisonError::into_inner);
            Ok((values, notes.into_iter().map(|note| note + &place).collect::<Vec<_>>()))
        };
        // Once a slice has failed, those after it are skipped: a solver may take long over each.
        let first_failure = AtomicUsize::new(usize::MAX);
        let unless_failed = |index: usize| {
            (index < first_failure.load(Ordering::Relaxed))
                .then(|| run_slice(index).inspect_err(|_| _ = first_failure.fetch_min(index, Ordering::Relaxed)))
        };
        let slices: Vec<Result<_>> = (0..outer.cells()).into_par_iter().filter_map(unless_failed).collect();
        let (slices, all_notes): (Vec<_>, Vec<_>) = slices.into_iter().collect::<Result<_>>()?;
        notes.extend(all_notes.into_iter().flatten());
        let gather = |(index, output): (usize, &Output)| {
            let cell = |position: &Position| slices[outer.index(position)][index][output.shape.index(position)].clone();
            let shape = Shape::union([&outer, &output.shape]);
            let values = shape.positions(&ORIGIN).map(|position| cell(&position)).collect();
            Array::new(shape, output.ty, values)
        };
        Ok(self.outputs.iter().enumerate().map(gather).collect())
    }

    fn as_declared(&self, values: Vec<Vec<Value>>) -> Result<Vec<Vec<Value>>, Problem> {
        let fits = |(output, values): (&Output, &Vec<Value>)| {
            values.len() == output.shape.cells()
                && values.iter().filter_map(Value::ty).all(|ty| ty.join(output.ty) == Some(output.ty))
        };
        if values.len() == self.outputs.len() && self.outputs.iter().zip(&values).all(fits) {
            return Ok(values);
        }
        Err(Problem::new(
            "the metric's results overflow, or are not of the size and type that it declared",
            "check the size of its inputs",
        ))
    }
}
