//! A round of `auto`'s learning on a cluster. The workers play its games, and this machine learns from them.

use serde::{Deserialize, Serialize};

use super::Grid;
use super::cluster::Work;
use crate::array::ORIGIN;
use crate::expr::Dims;
use crate::policy::{Assignment, Experience};
use crate::source::{Error, Result};

/// To send a task and start it takes about as long as to score so many positions, in a small game.
const COST_OF_A_TASK: u64 = 10_000;

/// How a worker finds the game that is being learnt.
#[derive(Clone, Deserialize, Serialize)]
pub struct Topic {
    pub position: Vec<usize>,
    pub encounter: Option<String>,
    pub relearns: bool,
    /// Its place among the `games_to_learn`.
    pub nth: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Homework<'a> {
    topic: Topic,
    assignment: Assignment<'a>,
}

impl Homework<'_> {
    pub fn play(self, grid: &Grid) -> Result<Vec<Experience>> {
        let Topic { position, encounter, relearns, nth } = self.topic;
        let dims = if relearns { grid.game_dims() } else { Dims::NONE };
        let games = grid.games_to_learn(dims, &position.try_into().unwrap_or(ORIGIN), encounter.as_deref())?;
        let unknown = || Error::failure("a task names no game", "only `ashlab run --cluster` makes them");
        self.assignment.play_for_another(&grid.battles_of(&games.get(nth).ok_or_else(unknown)?.0)?)
    }
}

impl Grid {
    /// It gives none without a cluster, or if this machine would be as quick.
    pub(super) fn hand_out(&self, topic: &Topic, round: &Assignment) -> Result<Option<Vec<Experience>>> {
        let here = round.positions / rayon::current_num_threads() as u64;
        let Some((cluster, recipe)) = self.cluster.get().filter(|_| here > COST_OF_A_TASK) else { return Ok(None) };
        let tasks = (cluster.threads()? as u64).min(round.positions / COST_OF_A_TASK);
        if round.positions / tasks + COST_OF_A_TASK >= here {
            return Ok(None);
        }
        let pack = |assignment| {
            Work::Learning(postcard::to_stdvec(&Homework { topic: topic.clone(), assignment }).unwrap_or_default())
        };
        let mut parts = Vec::new();
        cluster.map(recipe, round.split(tasks).map(pack), |nth, games: Vec<Experience>| {
            parts.push((nth, games));
            Ok(())
        })?;
        parts.sort_by_key(|(nth, _)| *nth);
        Ok(Some(parts.into_iter().flat_map(|(_, games)| games).collect()))
    }
}
