//! The kinds of policy, as agents that play a game. A kind is one file, and one line of `kinds.rs`.

mod auto;
mod equity;
mod external;
mod kinds;
mod lists;
mod mcts;
mod network;
mod optimal;
mod patterns;
mod playable;
mod random;
mod ranking;
mod rollout;
mod rules;
mod set;
mod strategy;

use crate::expr::Value;
use crate::game::battle::{Battle, Choice, Question, State, View};
use crate::game::{Action, Agent, Game, Source, Stream, hash};
use crate::source::Result;
pub use auto::{
    Assignment, Auto, AutoSpec, Experience, KEEPSAKE, Learnt, Notebook, Pilot, Student, Style, Syllabus, WORTH_OF_HP,
    is_auto, spend_most, usual_choice,
};
pub use kinds::schema;
#[cfg(feature = "network")]
pub use network::read_checkpoint;
use patterns::Pattern;
pub use playable::{Maximise, Playable};
use random::Random;
use rollout::Rollout;
use rules::Rules;
pub use set::{Member, PolicySet};

/// For checkpoints and strategies.
pub const MAX_TRAINED_BYTES: u64 = 512 << 20;

pub type Player<G> = Box<dyn Agent<G, Mind = Mind> + Send>;

/// A policy for a card game. The simple kinds are not boxed, so that a fight can inline them.
pub enum Policy {
    Rules(Rules),
    Pattern(Pattern),
    Random(Box<Random>),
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
    /// Whether a search in this fight has found no way out of a loop. To search on would multiply the loop's cost by its length.
    has_given_up: bool,
    /// The keys of the latest positions that a search was asked about.
    searched: Vec<u128>,
    best: Vec<Value>,
    candidate: Vec<Value>,
    actions: Vec<Action>,
    uses: Vec<random::Use>,
    /// The name of a strategy's last information set, and of what it did there.
    past: Option<(String, String)>,
    tree: Option<Box<crate::solve::mcts::Tree>>,
    pilot: Option<Box<auto::Pilot>>,
}

impl Mind {
    /// For one player of a card game.
    #[inline]
    pub fn begin_as(&mut self, player: usize, battle: &Battle, seed: u64) {
        // Stored results rest on these streams.
        let seed = if player == 0 && !battle.has_thinkers() { seed } else { hash(seed, player as u64) };
        self.begin(Stream::new(seed, Source::Policy as u64));
    }

    #[inline]
    pub fn begin(&mut self, random: Stream) {
        (self.random, self.cursor, self.rule) = (random, (0, 0), None);
        (self.past, self.has_given_up) = (None, false);
        self.searched.clear();
        if let Some(pilot) = &mut self.pilot {
            pilot.forget();
        }
    }
}

/// What a policy does about a question that it has no rule for.
fn by_default(view: View, mind: &mut Mind) -> Result<Choice> {
    match view.question() {
        Question::Act(_) => view.passing(),
        Question::Pick { may_pass: true } => Ok(Choice::Pass),
        Question::Move(_) => {
            view.battle.random_action(view.state, &mut mind.random, &mut mind.actions).map(Choice::from)
        }
        Question::Pick { may_pass: false } => {
            let mut first = None;
            view.answers(|slot| first = first.or(Some(slot)))?;
            Ok(first.map_or(Choice::Pass, Choice::answer))
        }
    }
}

impl Policy {
    /// What stands in for `auto` until it has learnt a game.
    pub fn novice(battle: &Battle) -> Result<Policy> {
        Ok(Policy::General(if battle.market_zones().next().is_some() {
            Box::new(Spender)
        } else {
            Box::new(Auto::novice(battle)?)
        }))
    }

    #[inline(always)]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        match self {
            Policy::Rules(rules) => rules.choose(view, mind),
            Policy::Pattern(pattern) => pattern.choose(view, mind),
            Policy::Random(random) => random.choose(view, mind),
            Policy::Rollout(rollout) => rollout.choose(view.battle, view.state, mind).map(Choice::from),
            Policy::General(player) => player.act(view.battle, view.state, mind).map(Choice::from),
        }
    }
}

struct Spender;

impl Agent<Battle> for Spender {
    type Mind = Mind;

    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        spend_most(View { battle, state }, &mut Vec::new(), &mut mind.random).map(Action::from)
    }
}

impl Agent<Battle> for Policy {
    type Mind = Mind;

    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        self.choose(View { battle, state }, mind).map(Action::from)
    }

    fn habits(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
        match self {
            Policy::Rules(rules) => rules.act(battle, state, mind).map(|action| Some(vec![action])),
            Policy::Random(random) => random.habits(View { battle, state }, mind).map(Some),
            Policy::Pattern(_) | Policy::Rollout(_) => Ok(None),
            Policy::General(player) => player.habits(battle, state, mind),
        }
    }
}
