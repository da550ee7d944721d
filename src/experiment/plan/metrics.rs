//! Puts the metrics in an order in which each follows what it reads.

use super::super::manifest::{FormulaMetric, Manifest, MetricCommon};
use super::Planner;
use super::step::{Job, Status, Step};
use crate::array::{MAX_CELLS, ORIGIN, Shape};
use crate::expr::Checked;
use crate::metric::{Metrics, Namespace, Output, Style};
use crate::source::{Error, Errors, Node, Result, read_kind};

impl Job {
    /// With their whole shapes.
    fn outputs(&self, planner: &Planner) -> Vec<Output> {
        match self {
            Job::Formula(formula) => {
                vec![Output {
                    name: String::new(),
                    ty: formula.root.ty,
                    shape: planner.shape(formula.root.dims),
                    is_estimate: false,
                }]
            }
            Job::Kernel(kernel) => kernel
                .outputs
                .iter()
                .map(|output| Output { shape: Shape::union([&kernel.outer, &output.shape]), ..output.clone() })
                .collect(),
        }
    }
}

impl Planner<'_> {
    /// A metric that names one not yet planned is set aside, and tried again after that one.
    pub fn plan_metrics(&mut self, kinds: &Metrics, manifest: &Manifest, errors: &mut Errors) {
        self.statuses = manifest.metrics.keys().map(|id| (id.clone(), Status::Waiting)).collect();
        let ids: Vec<&String> = manifest.metrics.keys().collect();
        let (mut outputs, mut waiting) = (vec![Vec::new(); ids.len()], vec![false; ids.len()]);
        for first in 0..ids.len() {
            let mut stack = vec![first];
            while let Some(&index) = stack.last() {
                if self.statuses[index] != Status::Waiting {
                    stack.pop();
                    continue;
                }
                waiting[index] = true;
                let node = &manifest.metrics[index].0;
                let planned = self.attempt(errors, |planner| planner.plan_metric(kinds, ids[index], node));
                match (planned, self.blocked_by.filter(|needed| self.statuses[*needed] == Status::Waiting)) {
                    (Some(named), _) => (outputs[index], self.statuses[index]) = (named, Status::Planned),
                    (None, Some(needed)) if !waiting[needed] => stack.push(needed),
                    (None, needed) => {
                        self.statuses[index] = Status::Failed;
                        let Some(needed) = needed else { continue };
                        let cycle: Vec<&str> = stack
                            .iter()
                            .skip_while(|member| **member != needed)
                            .chain([&needed])
                            .map(|member| ids[*member].as_str())
                            .collect();
                        let cause = format!("these metrics go round in a cycle: {}", cycle.join(" -> "));
                        errors.add(Error::at(&node.place, cause, "one of them has to be computed without the others"));
                    }
                }
            }
        }
        self.names.metrics = outputs.concat();
    }

    fn plan_job(&mut self, kinds: &Metrics, node: &Node) -> Result<(Job, MetricCommon)> {
        if node.table().is_none() {
            return Ok((Job::Formula(self.check(&node.read()?)?), MetricCommon::default()));
        }
        let (common, rest) = read_kind(node)?;
        let job = match node.get("kind") {
            Some(kind) => Job::Kernel(kinds.plan(kind, &rest, self)?.into()),
            None => Job::Formula(self.check(&rest.read::<FormulaMetric>()?.formula)?),
        };
        Ok((job, common))
    }

    /// Gives the names and symbols of its outputs.
    fn plan_metric(&mut self, kinds: &Metrics, id: &str, written: &Node) -> Result<Vec<(String, usize)>> {
        let (over, place) = (self.shape(self.grid.dims_touching(&["metrics", id])), written.key_place());
        let (mut jobs, mut common) = (Vec::new(), MetricCommon::default());
        let form = |position| {
            let metrics = self.grid.section("metrics", over.dims(), &position)?;
            Ok(metrics.as_ref().and_then(|metrics| metrics.get(id)).unwrap_or(written).clone())
        };
        self.planning = (id.into(), over.positions(&ORIGIN).map(form).collect::<Result<_>>()?);
        for form in self.planning.1.clone() {
            let job;
            (job, common) = self.plan_job(kinds, &form)?;
            jobs.push(job);
        }
        let mut outputs = jobs[0].outputs(self);
        for others in jobs[1..].iter().map(|job| job.outputs(self)) {
            let differ = || {
                Error::at(place, format!("a knob changes the type or the outputs of `{id}`"), "keep its cases alike")
            };
            if !outputs.iter().map(|output| &output.name).eq(others.iter().map(|other| &other.name)) {
                return Err(differ());
            }
            for (output, other) in outputs.iter_mut().zip(others) {
                (output.ty, output.shape) =
                    (output.ty.join(other.ty).ok_or_else(differ)?, Shape::union([&output.shape, &other.shape]));
            }
        }
        let mut named = Vec::new();
        for output in outputs {
            let shape = Shape::union([&output.shape, &over]);
            shape.within(MAX_CELLS).map_err(|problem| problem.at(place))?;
            let name = if output.name.is_empty() { id.to_owned() } else { format!("{id}.{}", output.name) };
            let title = match (&common.name, output.name.as_str()) {
                (title, "" | "value") if output.is_estimate || output.name.is_empty() => {
                    title.clone().unwrap_or_else(|| id.into())
                }
                (Some(title), part) => format!("{title}: {part}"),
                (None, _) => name.clone(),
            };
            let style = Style {
                title,
                unit: common.unit.clone().unwrap_or_default(),
                digits: common.digits.map(|digits| digits.min(30).into()),
                labels: if let Job::Formula(formula) = &jobs[0] { self.labels_behind(&formula.root) } else { None },
            };
            let symbol = self.names.declare(output.ty, shape.dims(), style);
            self.names.estimates.extend(output.is_estimate.then_some(symbol));
            self.name_array(&name, symbol, place)?;
            named.push((name, symbol));
        }
        let is_sampled = jobs.iter().any(|job| match job {
            Job::Formula(formula) => self.names.is_sampled(&formula.root),
            Job::Kernel(kernel) => {
                kernel.has_probes() || kernel.inputs().any(|input| self.names.is_sampled(&input.root))
            }
        });
        let reads_an_audit = |formula: &Checked| formula.symbols().iter().any(|it| self.names.about[*it].is_audited);
        let is_audited = jobs.iter().any(|job| match job {
            Job::Formula(formula) => reads_an_audit(formula),
            Job::Kernel(kernel) => kernel.is_audit || kernel.inputs().any(reads_an_audit),
        });
        for (_, symbol) in &named {
            let about = &mut self.names.about[*symbol];
            (about.is_sampled, about.is_audited) = (is_sampled, is_audited);
        }
        self.names.steps.push(Step {
            is_sampled,
            id: id.into(),
            over,
            jobs,
            outputs: named.iter().map(|(_, symbol)| *symbol).collect(),
        });
        Ok(named)
    }
}
