//! The work that metrics are planned into.

use crate::array::Shape;
use crate::expr::Checked;
use crate::metric::Kernel;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Waiting,
    Planned,
    Failed,
}

pub enum Job {
    Formula(Checked),
    Kernel(Box<Kernel>),
}

/// The work of one metric.
pub struct Step {
    pub id: String,
    /// The knobs that change the metric itself. There is a job for each of their cells.
    pub over: Shape,
    pub jobs: Vec<Job>,
    pub outputs: Vec<usize>,
    /// Whether it rests on the simulation. Any other step is done once, however many seeds are played.
    pub is_sampled: bool,
}

impl Step {
    pub fn is_costly(&self) -> bool {
        self.jobs.iter().any(|job| matches!(job, Job::Kernel(kernel) if kernel.solves_games()))
    }

    pub fn has_probes(&self) -> bool {
        self.jobs.iter().any(|job| matches!(job, Job::Kernel(kernel) if kernel.has_probes()))
    }
}
