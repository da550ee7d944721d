//! An experiment as it is sent to a cluster, and a worker's part in it.

use std::path::PathBuf;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Experiment, Lab, Overrides};
use crate::array::ORIGIN;
use crate::audit::Errand;
use crate::expr::Dims;
use crate::simulate::cluster::{Answer, Task, Work, pack, unpack};
use crate::simulate::homework::Homework;
use crate::simulate::{ENGINE, Family, Outcomes, Reseeding, learning};
use crate::source::{Error, Files, Origin, Result};

#[derive(Deserialize, Serialize)]
struct Recipe {
    manifest: PathBuf,
    files: Files,
    sets: Vec<String>,
    only: Vec<String>,
    reseeding: Reseeding,
}

impl Experiment {
    /// There is none without a cluster, or for the finer grid of a robustness check, which is played here.
    pub(super) fn recipe(&self) -> Result<Option<Vec<u8>>> {
        if self.overrides.cluster.is_none() || !self.is_as_written {
            return Ok(None);
        }
        let refuse = |cause: &str, hint: &str| {
            Err(Error::at(&self.grid.manifest.place, format!("{cause}, so it cannot run on a cluster"), hint))
        };
        if self.survey.is_some() && self.grid.family() == Some(Family::External) {
            return refuse("this game is a program on this machine", "leave out `--cluster`");
        }
        if self.survey.is_some() && self.grid.policies(Dims::NONE, &ORIGIN)?.metrics().next().is_some() {
            return refuse(
                "a policy plays what a metric solves on this machine",
                "give that policy the saved strategy's `file`",
            );
        }
        let Overrides { sets, only, origin, .. } = &self.overrides;
        let only = only.iter().map(|(.., flag)| flag.text().into()).collect();
        let recipe = Recipe {
            manifest: self.path.clone(),
            files: origin.files(),
            sets: sets.clone(),
            only,
            reseeding: self.grid.reseeding,
        };
        postcard::to_stdvec(&recipe).map(Some).or_else(|_| refuse("a path is not Unicode", "rename it"))
    }

    /// The outcomes of no seeds.
    pub(super) fn blank(&self, shape: crate::array::Shape) -> Outcomes {
        let counts_by_cell = self.names.simulated.iter().any(|(_, what)| !what.counted_by().is_empty());
        Outcomes::new(shape, &self.names.probes, counts_by_cell)
    }
}

impl Lab {
    /// Plays a task from a cluster. It reads no file, and starts no program.
    pub(crate) fn work(&self, task: &str) -> String {
        let play = || {
            let unreadable = || Error::failure("a task cannot be read", "only `ashlab run --cluster` makes them");
            let engine: String = unpack(task).ok_or_else(unreadable)?;
            if engine != ENGINE {
                return Err(Error::failure(
                    format!("a worker has ashlab {ENGINE}, and the task is for {engine}"),
                    "install the same version everywhere",
                ));
            }
            let task: Task = unpack(task).ok_or_else(unreadable)?;
            let recipe: Recipe = postcard::from_bytes(&task.recipe).map_err(|_| unreadable())?;
            let overrides =
                Overrides::default().with_flags(&recipe.sets, &recipe.only)?.reading_from(Origin::sealed(recipe.files));
            let experiment = Experiment::unchecked(self, &recipe.manifest, &overrides, recipe.reseeding)?;
            let start = Instant::now();
            let played = match task.work {
                Work::Fights { cells, offsets, learnings } => {
                    learnings.into_iter().for_each(learning::remember);
                    let simulator = experiment.simulator()?;
                    let mut outcomes = experiment.blank(simulator.shape().clone());
                    postcard::to_stdvec(&outcomes.play_for_another(&*simulator, &cells, offsets)?)
                }
                Work::Audit(errand) => {
                    let errand: Errand = postcard::from_bytes(&errand).map_err(|_| unreadable())?;
                    postcard::to_stdvec(&errand.run(&experiment.grid)?)
                }
                Work::Learning(homework) => {
                    let homework: Homework = postcard::from_bytes(&homework).map_err(|_| unreadable())?;
                    postcard::to_stdvec(&homework.play(&experiment.grid)?)
                }
            };
            Ok((played.unwrap_or_default(), start.elapsed().as_secs_f64()))
        };
        let answer: Answer = play().map_err(|error| (error.to_string(), error.is_bad_input()));
        pack(&answer)
    }
}
