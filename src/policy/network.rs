use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Reads, Setting};
use super::{Playable, Player};
use crate::source::{Placed, Result};

/// Plays a checkpoint that `ashlab train` wrote. It refuses one whose game has another shape.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NetworkSpec {
    /// A `.safetensors` file.
    pub checkpoint: Placed<String>,
    /// Simulations of search for each decision. With 0, the default, it plays its first choice.
    #[schemars(range(max = super::mcts::MAX_SIMULATIONS))]
    simulations: Option<Placed<u32>>,
}

impl PolicyKind for NetworkSpec {
    const SEARCHES: bool = true;

    fn reads(&self) -> Reads<'_> {
        Reads { file: Some(&self.checkpoint), ..Reads::default() }
    }

    fn for_any<G: Playable>(&self, _: Setting, game: &G) -> Result<Option<Player<G>>> {
        self.compile(game).map(Some)
    }
}

#[cfg(not(feature = "network"))]
impl NetworkSpec {
    pub fn compile<G: Playable>(&self, _: &G) -> Result<Player<G>> {
        super::mcts::simulations(&self.simulations, 0)?;
        Err(crate::source::Error::at(
            &self.checkpoint.place,
            "this ashlab was built without networks",
            "install it with its default features",
        ))
    }
}

#[cfg(feature = "network")]
pub use playing::read_checkpoint;

#[cfg(feature = "network")]
mod playing {
    use super::super::{MAX_TRAINED_BYTES, Mind};
    use super::{NetworkSpec, Placed, Playable, Player, Result};
    use crate::game::{Action, Agent, Game};
    use crate::solve::mcts::Budget;
    use crate::solve::network::{Network, PUCT_EXPLORATION, encoder};
    use crate::source::read_up_to;

    pub fn read_checkpoint<G: Game>(file: &Placed<String>, game: &G) -> Result<Network> {
        let layout = encoder(game).map_err(|problem| problem.at(&file.place))?.layout();
        let bytes = read_up_to(&file.place.resolve(file), Some(&file.place), MAX_TRAINED_BYTES)?;
        Network::from_bytes(&bytes, &layout).map_err(|problem| problem.at(&file.place))
    }

    struct Guided(Network, Budget);

    impl NetworkSpec {
        pub fn compile<G: Playable>(&self, game: &G) -> Result<Player<G>> {
            let budget = Budget {
                simulations: super::super::mcts::simulations(&self.simulations, 0)?,
                exploration: PUCT_EXPLORATION,
            };
            Ok(Box::new(Guided(read_checkpoint(&self.checkpoint, game)?, budget)))
        }
    }

    impl<G: Game> Agent<G> for Guided {
        type Mind = Mind;

        fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
            mind.tree.get_or_insert_default().search(game, state, self.1, mind.random.next(), &mut &self.0)
        }

        fn habits(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
            (self.1.simulations == 0 || G::IS_OPEN)
                .then(|| self.act(game, state, mind).map(|action| vec![action]))
                .transpose()
        }
    }
}
