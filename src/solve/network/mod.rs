//! One network with a policy head and a value head. Its residual blocks are 3×3 convolutions on a board, and plain layers elsewhere.

mod layers;

use std::collections::HashMap;

use ndarray::Array2;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::mcts::{Evaluator, Values};
use crate::game::{Action, Encoder, Game, Layout, Seeded, Stream};
use crate::source::{Error, FORMAT, Problem, Result};

pub type Matrix = Array2<f32>;

pub const PUCT_EXPLORATION: f32 = 1.5;
const VALUE_WIDTH: usize = 64;
const METADATA_KEY: &str = "ashlab";

/// What a checkpoint holds besides the weights.
#[derive(Clone, Deserialize, Serialize)]
pub struct About {
    pub format: i64,
    pub layout: Layout,
    pub channels: usize,
    pub blocks: usize,
    pub history: Vec<Milestone>,
}

/// The end of one iteration of training.
#[derive(Clone, Deserialize, Serialize)]
pub struct Milestone {
    pub games: u64,
    pub strength: f64,
    pub policy_loss: f64,
    pub value_loss: f64,
}

#[derive(Clone)]
pub struct Network {
    pub about: About,
    /// Each layer's weights and then its biases.
    pub weights: Vec<Matrix>,
    /// On a board, the nine cells round each cell. There is none for those off the edge.
    neighbours: Vec<[Option<usize>; 9]>,
}

impl About {
    /// Each layer's name, inputs and outputs.
    fn layers(&self) -> Vec<(String, usize, usize)> {
        let (cells, channels) = (self.layout.width * self.layout.height, self.channels);
        let reach = if cells > 1 { 9 } else { 1 };
        let trunk =
            (0..2 * self.blocks).map(|index| (format!("block{}.{}", index / 2, index % 2), reach * channels, channels));
        let heads = [
            ("policy", cells * channels, self.layout.actions),
            ("value.0", cells * channels, VALUE_WIDTH),
            ("value.1", VALUE_WIDTH, 1),
        ];
        let heads = heads.map(|(name, inputs, outputs)| (name.into(), inputs, outputs));
        [("input".into(), reach * self.layout.planes, channels)].into_iter().chain(trunk).chain(heads).collect()
    }

    fn tensors(&self) -> Vec<(String, [usize; 2])> {
        let of = |(name, inputs, outputs)| {
            [(format!("{name}.weight"), [inputs, outputs]), (format!("{name}.bias"), [1, outputs])]
        };
        self.layers().into_iter().flat_map(of).collect()
    }
}

impl Network {
    fn with(about: About, weights: Vec<Matrix>) -> Network {
        let Layout { width, height, .. } = about.layout;
        let around = |cell: usize| {
            std::array::from_fn(|way| {
                let column = (cell / height + way / 3).checked_sub(1).filter(|column| *column < width)?;
                (cell % height + way % 3).checked_sub(1).filter(|row| *row < height).map(|row| column * height + row)
            })
        };
        let neighbours = if width * height > 1 { (0..width * height).map(around).collect() } else { Vec::new() };
        Network { about, weights, neighbours }
    }

    pub fn random(layout: Layout, channels: usize, blocks: usize, random: &mut Stream) -> Network {
        let about = About { format: FORMAT, layout, channels, blocks, history: Vec::new() };
        let tensor = |(name, [inputs, outputs]): (String, [usize; 2])| {
            // A block starts near to doing nothing, and a head near to knowing nothing.
            let gain = if name.ends_with("bias") {
                0.0
            } else if name.contains(".1.") || name.starts_with("policy") {
                0.1
            } else {
                1.0
            };
            Matrix::from_shape_simple_fn((inputs, outputs), || {
                (gain * random.normal() * (2.0 / inputs as f64).sqrt()) as f32
            })
        };
        let weights = about.tensors().into_iter().map(tensor).collect();
        Network::with(about, weights)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), serde_json::json!(self.about).to_string())]);
        let bytes: Vec<Vec<u8>> =
            self.weights.iter().map(|matrix| matrix.iter().flat_map(|weight| weight.to_le_bytes()).collect()).collect();
        let tensors = self.about.tensors().into_iter().zip(&bytes);
        let views = tensors.map(|((name, shape), bytes)| Ok((name, TensorView::new(Dtype::F32, shape.into(), bytes)?)));
        let stored =
            views.collect::<Result<Vec<_>, _>>().and_then(|views| safetensors::serialize(views, Some(metadata)));
        stored.map_err(|error| {
            Error::failure(format!("cannot store the network: {error}"), "try fewer `channels` or `blocks`")
        })
    }

    /// Whether ashlab wrote these bytes, for whatever game.
    pub fn is_checkpoint(bytes: &[u8]) -> bool {
        let header = SafeTensors::read_metadata(bytes).map(|(_, header)| header);
        header.is_ok_and(|header| header.metadata().iter().any(|metadata| metadata.contains_key(METADATA_KEY)))
    }

    /// Refuses the checkpoint of a game of another shape.
    pub fn from_bytes(bytes: &[u8], layout: &Layout) -> Result<Network, Problem> {
        let broken = |cause: &dyn std::fmt::Display| {
            Problem::new(format!("this is not a whole checkpoint: {cause}"), "make one with `ashlab train`")
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| broken(&error))?;
        let about = header
            .metadata()
            .as_ref()
            .and_then(|metadata| metadata.get(METADATA_KEY))
            .ok_or_else(|| broken(&"ashlab did not write it"))?;
        let about: serde_json::Value = serde_json::from_str(about).map_err(|error| broken(&error))?;
        if about["format"].as_i64() > Some(FORMAT) {
            return Err(Problem::new(
                format!("this checkpoint has the newer format {}", about["format"]),
                "upgrade ashlab",
            ));
        }
        let about: About = serde_json::from_value(about).map_err(|error| broken(&error))?;
        if about.layout != *layout {
            let cause = format!(
                "this checkpoint is for {}, and the game has another shape: {}",
                about.layout.meaning, layout.meaning
            );
            return Err(Problem::new(cause, "train one on this game"));
        }
        if about.blocks.max(about.channels) > bytes.len() {
            return Err(broken(&"it is too small for its layers"));
        }
        let stored = SafeTensors::deserialize(bytes).map_err(|error| broken(&error))?;
        let take = |(name, shape): (String, [usize; 2])| {
            let tensor =
                stored.tensor(&name).ok().filter(|tensor| tensor.shape() == shape && tensor.dtype() == Dtype::F32);
            let weights =
                tensor.map(|tensor| tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect());
            weights
                .and_then(|weights| Matrix::from_shape_vec(shape, weights).ok())
                .ok_or_else(|| broken(&format!("`{name}` does not fit")))
        };
        let weights = about.tensors().into_iter().map(take).collect::<Result<_, _>>()?;
        Ok(Network::with(about, weights))
    }

    /// The logits of every slot, and the value for the player to act, for each position of a batch.
    pub fn judge(&self, features: Vec<f32>) -> Vec<(Vec<f32>, f32)> {
        let pass = self.forward(features);
        pass.logits.rows().into_iter().map(|logits| logits.to_vec()).zip(pass.values).collect()
    }
}

pub fn encoder<G: Game>(game: &G) -> Result<&dyn Encoder<G::State>, Problem> {
    game.encoder().ok_or_else(|| {
        Problem::new(
            "a network cannot play this game",
            "it plays boards, and battles against enemies; `mcts` plays any",
        )
    })
}

/// Turns the network's answer for a position into its options' priors, and gives each player's value.
pub fn interpret<G: Game>(
    game: &G,
    state: &G::State,
    options: &[Action],
    (logits, value): &(Vec<f32>, f32),
    priors: &mut Vec<f32>,
) -> Values {
    priors.clear();
    priors.extend(
        game.encoder()
            .into_iter()
            .flat_map(|encoder| options.iter().map(move |action| logits[encoder.slot(state, *action)])),
    );
    let highest = priors.iter().copied().fold(f32::MIN, f32::max);
    priors.iter_mut().for_each(|prior| *prior = (*prior - highest).exp());
    let total: f32 = priors.iter().sum();
    priors.iter_mut().for_each(|prior| *prior /= total);
    std::array::from_fn(|player| if game.to_act(state) == Some(player) { *value } else { -value })
}

impl<G: Game> Evaluator<G> for &Network {
    const IS_GUIDE: bool = true;

    fn evaluate(
        &mut self,
        game: &G,
        world: &mut G::State,
        _: &mut Seeded,
        options: &[Action],
        priors: &mut Vec<f32>,
    ) -> Result<Values> {
        let mut features = Vec::new();
        game.encoder().iter().for_each(|encoder| encoder.encode(world, &mut features));
        Ok(interpret(game, world, options, &self.judge(features)[0], priors))
    }
}
