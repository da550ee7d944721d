//! The kinds of policy, as agents that play a game.

mod equity;
mod mcts;
mod network;
mod optimal;
mod patterns;
mod playable;
mod rollout;
mod rules;
mod strategy;

use indexmap::IndexMap;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;

use crate::expr::Value;
use crate::game::battle::{Battle, State, View};
use crate::game::{Action, Agent, Game, Stream};
use crate::source::{Error, Errors, Kind, Node, Placed, Problem, Result, read_kind, tagged_schema};
use equity::EquitySpec;
use mcts::MctsSpec;
use network::NetworkSpec;
#[cfg(feature = "network")]
pub use network::read_checkpoint;
use optimal::OptimalSpec;
use patterns::{Pattern, PatternsSpec};
pub use playable::{Maximise, Playable};
use rollout::{Rollout, RolloutSpec};
use rules::{Rules, RulesSpec};
use strategy::StrategySpec;

/// For checkpoints and strategies.
pub const MAX_TRAINED_BYTES: u64 = 512 << 20;

pub type Player<G> = Box<dyn Agent<G, Mind = Mind> + Send>;

pub const KINDS: [Kind; 10] = [
    Kind::of::<RulesSpec>("rules"),
    Kind::of::<PatternsSpec>("patterns"),
    Kind::of::<RandomSpec>("random"),
    Kind::of::<RolloutSpec>("rollout"),
    Kind::of::<OptimalSpec>("optimal"),
    Kind::of::<MctsSpec>("mcts"),
    Kind::of::<NetworkSpec>("network"),
    Kind::of::<StrategySpec>("strategy"),
    Kind::of::<EquitySpec>("equity"),
    Kind::of::<ExternalSpec>("external"),
];

#[derive(Deserialize, JsonSchema)]
pub struct Common {
    /// The label shown to people.
    name: Option<String>,
}

pub fn schema(generator: &mut SchemaGenerator) -> schemars::Schema {
    tagged_schema::<Common>(generator, &KINDS, Some(KINDS[0]))
}

/// Plays a random legal action. In a battle that is a playable card at a random target, until none is playable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RandomSpec {
    /// Whether ending the turn is one more choice, as likely as each play: false by default.
    #[serde(default)]
    may_end_turn: bool,
}

/// A way to play that an external game's program knows by this policy's id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExternalSpec {
    /// Any values and tables, which the program is sent.
    #[serde(default)]
    params: Params,
}

type Params = serde_json::Map<String, serde_json::Value>;

enum Spec {
    External(ExternalSpec),
    Optimal(OptimalSpec),
    Mcts(MctsSpec),
    Network(NetworkSpec),
    Strategy(StrategySpec),
    Equity(EquitySpec),
    Rules(RulesSpec),
    Patterns(PatternsSpec),
    Random(RandomSpec),
    Rollout(RolloutSpec),
}

/// One label of the `policy` dimension. Most entries of a set have one; a pattern entry has many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub entry: usize,
    variant: usize,
}

/// The policies of an experiment, as written.
pub struct PolicySet {
    entries: IndexMap<String, (Option<String>, Placed<Spec>)>,
    /// By the id of the metric that found it.
    pub solved: IndexMap<String, std::sync::Arc<crate::solve::cfr::Strategy>>,
}

impl PolicySet {
    pub fn read(table: &Node) -> Result<PolicySet> {
        let entries = Errors::all(table.entries().map(|(id, node)| {
            let (Common { name }, rest) = read_kind(node)?;
            let spec = match node.get("kind").and_then(Node::text).unwrap_or("rules") {
                "rules" => Spec::Rules(rest.read()?),
                "patterns" => Spec::Patterns(rest.read::<PatternsSpec>()?.checked(node.key_place())?),
                "random" => Spec::Random(rest.read()?),
                "rollout" => Spec::Rollout(rest.read()?),
                "optimal" => Spec::Optimal(rest.read()?),
                "mcts" => Spec::Mcts(rest.read()?),
                "network" => Spec::Network(rest.read()?),
                "strategy" => Spec::Strategy(rest.read()?),
                "equity" => Spec::Equity(rest.read()?),
                "external" => Spec::External(rest.read()?),
                other => return Err(Problem::unknown("kind", other, KINDS.map(|kind| kind.name)).at(&node.place)),
            };
            Ok((id.to_owned(), (name, Placed::at(spec, node.key_place()))))
        }))?;
        Ok(PolicySet { entries: entries.into_iter().collect(), solved: IndexMap::new() })
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn variants(&self, entry: usize) -> usize {
        if let Spec::Patterns(patterns) = &self.entries[entry].1.value { patterns.count() } else { 1 }
    }

    /// Each member, with its label and the name that is shown for it.
    pub fn members(&self) -> impl Iterator<Item = (Member, (Value, Option<String>))> {
        self.entries.iter().enumerate().flat_map(move |(entry, (id, (name, spec)))| {
            (0..self.variants(entry)).map(move |variant| {
                let suffix = if let Spec::Patterns(patterns) = &spec.value {
                    format!(".{}", patterns.spell(variant))
                } else {
                    String::new()
                };
                let label = Value::from(format!("{id}{suffix}").as_str());
                (Member { entry, variant }, (label, name.as_ref().map(|name| format!("{name}{suffix}"))))
            })
        })
    }

    /// The first member of an entry, which has all the formulas that the others have.
    pub fn first_member(entry: usize) -> Member {
        Member { entry, variant: 0 }
    }

    pub fn rule_count(&self, entry: usize) -> usize {
        if let Spec::Rules(rules) = &self.entries[entry].1.value { rules.len() } else { 0 }
    }

    /// Compiles every formula of every policy.
    pub fn check(&self, battle: &Battle) -> Result<()> {
        Errors::all((0..self.entries.len()).map(|entry| self.compile(PolicySet::first_member(entry), battle))).map(drop)
    }

    fn cannot_play(&self, member: Member, game: &str, kinds: &str) -> Error {
        Error::at(
            &self.entries[member.entry].1.place,
            format!("this kind of policy cannot play {game}"),
            format!("use the kind {kinds}"),
        )
    }

    /// The id and the parameters that an external game is sent.
    pub fn for_program(&self, member: Member) -> Result<(String, Params)> {
        match self.entries.get_index(member.entry).map(|(id, (_, spec))| (id, &spec.value)) {
            Some((id, Spec::External(external))) => Ok((id.clone(), external.params.clone())),
            _ => Err(self.cannot_play(member, "an external game", "`external`")),
        }
    }

    fn rule_policy(&self, id: &Placed<String>) -> Result<Member> {
        let known = || {
            self.entries
                .iter()
                .enumerate()
                .filter(|(_, (_, (_, spec)))| matches!(spec.value, Spec::Rules(_) | Spec::Random(_)))
        };
        let found =
            known().find(|(_, (known, _))| **known == id.value).map(|(entry, _)| PolicySet::first_member(entry));
        found.ok_or_else(|| Problem::unknown("rule policy", id, known().map(|(_, (id, _))| id)).at(&id.place))
    }

    /// The metrics whose strategies it plays.
    pub fn metrics(&self) -> impl Iterator<Item = &Placed<String>> {
        self.entries.values().filter_map(|(_, spec)| {
            if let Spec::Strategy(strategy) = &spec.value { strategy.metric.as_ref() } else { None }
        })
    }

    /// Whether any policy takes far longer over a decision than the rules do.
    pub fn searches(&self) -> bool {
        self.entries.values().any(|(_, spec)| {
            matches!(spec.value, Spec::Optimal(_) | Spec::Mcts(_) | Spec::Network(_) | Spec::Strategy(_))
        })
    }

    fn battle_policy(&self, member: Member, battle: &Battle) -> Result<Option<Policy>> {
        Ok(Some(match &self.entries[member.entry].1.value {
            Spec::Rules(rules) => Policy::Rules(rules.compile(battle)?),
            Spec::Patterns(patterns) => Policy::Pattern(patterns.compile(member.variant)),
            Spec::Random(random) => Policy::Random { may_end_turn: random.may_end_turn },
            Spec::Rollout(rollout) => {
                let with_rules = self.entries.iter().filter_map(|(id, (_, spec))| {
                    if let Spec::Rules(rules) = &spec.value { Some((id.as_str(), rules)) } else { None }
                });
                Policy::Rollout(rollout.compile(battle, &with_rules.collect())?)
            }
            _ => return Ok(None),
        }))
    }

    /// A battle's own kinds are not boxed, so that a fight can inline them.
    pub fn compile(&self, member: Member, battle: &Battle) -> Result<Policy> {
        self.battle_policy(member, battle)?.map_or_else(|| self.player(member, battle).map(Policy::General), Ok)
    }

    pub fn player<G: Playable>(&self, member: Member, game: &G) -> Result<Player<G>> {
        if let Some(own) = game.own_policy(self, member)? {
            return Ok(own);
        }
        let spec = &self.entries[member.entry].1;
        match &spec.value {
            Spec::Random(_) => Ok(Box::new(AtRandom)),
            Spec::Optimal(optimal) => optimal.compile(game, &spec.place),
            Spec::Mcts(mcts) => mcts.compile(self, game),
            Spec::Network(network) => network.compile(game),
            Spec::Strategy(strategy) => strategy.compile(self, game, &spec.place),
            _ => Err(self.cannot_play(member, G::NOUN, "`random` or `mcts`, or see `ashlab list policies`")),
        }
    }
}

struct AtRandom;

impl<G: Game> Agent<G> for AtRandom {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        game.random_action(state, &mut mind.random, &mut mind.actions)
    }

    fn habits(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
        game.actions(state, &mut mind.actions).map(|()| Some(mind.actions.clone()))
    }
}

pub enum Policy {
    Rules(Rules),
    Pattern(Pattern),
    Random { may_end_turn: bool },
    Rollout(Rollout<Rules>),
    General(Player<Battle>),
}

/// What a policy keeps between decisions. It is reused from fight to fight.
#[derive(Default)]
pub struct Mind {
    random: Stream,
    /// The turn that a pattern is in, and how much of it has been tried.
    cursor: (i64, usize),
    /// The rule behind the latest decision.
    pub rule: Option<usize>,
    best: Vec<Value>,
    candidate: Vec<Value>,
    actions: Vec<Action>,
    /// The name of a strategy's last information set, and of what it did there.
    past: Option<(String, String)>,
    tree: Option<Box<crate::solve::mcts::Tree>>,
}

impl Mind {
    #[inline]
    pub fn begin(&mut self, random: Stream) {
        (self.random, self.cursor, self.rule) = (random, (0, 0), None);
        self.past = None;
    }
}

impl Agent<Battle> for Policy {
    type Mind = Mind;

    #[inline(always)]
    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        match self {
            Policy::Rules(rules) => rules.act(battle, state, mind),
            Policy::Pattern(pattern) => pattern.choose(View { battle, state }, mind).map(Action::from),
            Policy::Random { may_end_turn } => {
                random_plays(battle, state, *may_end_turn, &mut mind.actions)?;
                Ok(mind.actions[mind.random.below(mind.actions.len() as u64) as usize])
            }
            Policy::Rollout(rollout) => rollout.choose(battle, state, mind),
            Policy::General(player) => player.act(battle, state, mind),
        }
    }

    fn habits(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
        match self {
            Policy::Rules(rules) => rules.act(battle, state, mind).map(|action| Some(vec![action])),
            Policy::Random { may_end_turn } => {
                random_plays(battle, state, *may_end_turn, &mut mind.actions).map(|()| Some(mind.actions.clone()))
            }
            Policy::Pattern(_) | Policy::Rollout(_) => Ok(None),
            Policy::General(player) => player.habits(battle, state, mind),
        }
    }
}

fn random_plays(battle: &Battle, state: &State, may_end_turn: bool, plays: &mut Vec<Action>) -> Result<()> {
    battle.actions(state, plays)?;
    plays.truncate(plays.len() - usize::from(!may_end_turn && plays.len() > 1 && state.side.asks.is_empty()));
    Ok(())
}
