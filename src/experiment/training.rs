//! `[train]`: how a network learns a manifest's game.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::source::Placed;

/// Self-play on every encounter, at every point of the knobs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrainSpec {
    /// The `.safetensors` file to write after each iteration. If it exists, training goes on from it.
    pub checkpoint: Placed<String>,
    /// Rounds of playing and then learning, those of earlier runs included: 30 by default.
    #[schemars(range(min = 1, max = 100_000))]
    pub iterations: Option<usize>,
    /// Games in each iteration: 256 by default.
    #[schemars(range(min = 1, max = 100_000))]
    pub games: Option<usize>,
    /// Simulations for each move: 48 by default.
    #[schemars(range(min = 2, max = 10_000))]
    pub simulations: Option<u32>,
    /// How many of a game's first moves are drawn by their visits, and not the most visited: 8 by default.
    pub sampled_moves: Option<u32>,
    /// The width of the network: 32 by default on a board, and otherwise 128.
    #[schemars(range(min = 1, max = 512))]
    pub channels: Option<usize>,
    /// Residual blocks: 2 by default.
    #[schemars(range(max = 20))]
    pub blocks: Option<usize>,
    /// The latest positions that are learnt from: 50,000 by default.
    #[schemars(range(min = 1, max = 2_000_000))]
    pub buffer: Option<usize>,
    /// Adam's rate at the start: 0.002 by default. It falls to a tenth of that.
    #[schemars(range(min = 0, max = 1))]
    pub learning_rate: Option<f64>,
    /// The source of the first weights and of all luck: 0 by default.
    #[serde(default)]
    pub seed: u64,
}
