use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Reads, Setting};
use super::{MAX_TRAINED_BYTES, Mind, Playable, Player};
use crate::game::poker::{Hand, Poker};
use crate::game::{Action, Agent, Game};
use crate::solve::cfr::{Strategy, draw, name};
use crate::solve::poker::{Pilot, ResolveSpec};
use crate::source::{Error, Placed, Result, read_up_to};

/// Plays a strategy that the metric `cfr` found. It has one of `file` and `metric`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrategySpec {
    /// A `.strategy.json` file. It is refused if it is for another game.
    pub file: Option<Placed<String>>,
    /// The id of a `cfr` metric of this manifest, whose strategy for each knob value is played there.
    pub metric: Option<Placed<String>>,
    /// In poker: solves the rest of the hand afresh during play.
    resolve: Option<ResolveSpec>,
}

impl PolicyKind for StrategySpec {
    const SEARCHES: bool = true;

    fn reads(&self) -> Reads<'_> {
        Reads { file: self.file.as_ref(), metric: self.metric.as_ref(), policy: None }
    }

    fn for_any<G: Playable>(&self, Setting { set, place, .. }: Setting, game: &G) -> Result<Option<Player<G>>> {
        let strategy = match (&self.file, &self.metric) {
            (Some(file), None) => {
                let bytes = read_up_to(&file.place.resolve(file), Some(&file.place), MAX_TRAINED_BYTES)?;
                let strategy = Strategy::from_bytes(&bytes).map_err(|problem| problem.at(&file.place))?;
                if strategy.game != game.signature() {
                    let cause = format!("this strategy is for {}, and the game is {}", strategy.game, game.signature());
                    return Err(Error::at(&file.place, cause, "solve this game with the metric `cfr`"));
                }
                Arc::new(strategy)
            }
            // While a manifest is only being checked, nothing has been solved.
            (None, Some(id)) => set.solved.get(id.as_str()).cloned().unwrap_or_default(),
            _ => {
                return Err(Error::at(
                    place,
                    "this policy needs exactly one of `file` and `metric`",
                    "write `metric = \"ID\"`",
                ));
            }
        };
        game.strategy_player(strategy, self.resolve.as_ref()).map(Some).map_err(|error| error.or_at(place))
    }
}

impl<G: Game> Agent<G> for Arc<Strategy> {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        game.options(state, &mut mind.actions)?;
        let past = mind.past.as_ref().map(|(name, action)| (name.as_str(), action.as_str()));
        let name = name(game, state, game.to_act(state).unwrap_or(0), past);
        let options = mind.actions.len();
        let odds = self.sets.get(&name, options).or_else(|| self.sampled.then(|| vec![1.0 / options as f64; options]));
        let odds = odds.ok_or_else(|| {
            let cause = format!("the strategy was solved for another game, which lacks this decision: {name}");
            Error::new(cause, "solve this game with the metric `cfr`, and name that as the policy's `metric`")
        })?;
        let action = mind.actions[draw(&odds, mind.random.unit())];
        mind.past = Some((name, game.action_name(state, action)));
        Ok(action)
    }
}

impl Agent<Poker> for Pilot {
    type Mind = Mind;

    fn act(&self, poker: &Poker, hand: &Hand, mind: &mut Mind) -> Result<Action> {
        poker.actions(hand, &mut mind.actions)?;
        Ok(mind.actions[draw(&self.odds(hand)?, mind.random.unit())])
    }
}
