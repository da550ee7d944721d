use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::{Maximise, Mind, Playable, Player};
use crate::game::{Action, Agent};
use crate::solve::exact::{Solver, Table, best_option};
use crate::source::{Place, Result};

/// Exact best play, as the metric `best_play` finds it. It plays battles against enemies, and boards.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptimalSpec {
    /// The chance of a win, by default; the HP left, where anything but a win counts as 0; or the `objective`.
    #[serde(default)]
    maximise: Maximise,
    /// The most states to solve: 10,000,000 by default.
    node_budget: Option<usize>,
}

struct Optimal {
    spec: OptimalSpec,
    place: Place,
    /// It is solved at the first decision, so that checking a manifest stays quick.
    table: OnceLock<Result<Table>>,
}

impl PolicyKind for OptimalSpec {
    const SEARCHES: bool = true;

    fn for_any<G: Playable>(&self, Setting { place, .. }: Setting, game: &G) -> Result<Option<Player<G>>> {
        game.aim(self.maximise).map_err(|problem| problem.at(place))?;
        Ok(Some(Box::new(Optimal { spec: *self, place: place.clone(), table: OnceLock::new() })))
    }
}

impl<G: Playable> Agent<G> for Optimal {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        let solve = || {
            let aim = game.aim(self.spec.maximise).map_err(|problem| problem.at(&self.place))?;
            let mut solver = Solver::new(game, aim, self.spec.node_budget);
            solver.solve().map(|_| solver.table).map_err(|error| error.or_at(&self.place))
        };
        best_option(game, self.table.get_or_init(solve).as_ref().map_err(Clone::clone)?, state, &mut mind.actions)
    }

    fn habits(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
        self.act(game, state, mind).map(|action| Some(vec![action]))
    }
}
