//! Monte Carlo tree search. Each simulation deals afresh what the searcher cannot see, and a node stands for what its player sees.

use crate::game::{Action, Game, KeyMap, MAX_PLAYERS, Seeded, Stream, hash};
use crate::source::{Result, work};

/// By player.
pub type Values = [f32; MAX_PLAYERS];

/// Judges a new leaf: by playing it out, or by asking a network.
pub trait Evaluator<G: Game> {
    /// Whether it gives priors. The search then selects by PUCT, and otherwise by UCT.
    const IS_GUIDE: bool;

    /// The option that its playout would begin with, if it has a habit.
    fn habit(&mut self, _game: &G, _state: &G::State, _options: &[Action]) -> Result<Option<usize>> {
        Ok(None)
    }

    /// It may play on in `world`. `priors` is empty, and takes one for each of the options.
    fn evaluate(
        &mut self,
        game: &G,
        world: &mut G::State,
        luck: &mut Seeded,
        options: &[Action],
        priors: &mut Vec<f32>,
    ) -> Result<Values>;
}

#[inline]
pub fn payoffs<G: Game>(game: &G, state: &G::State) -> Values {
    let mut values = Values::default();
    values
        .iter_mut()
        .take(game.players())
        .enumerate()
        .for_each(|(player, value)| *value = game.payoff(state, player) as f32);
    values
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub simulations: u32,
    pub exploration: f32,
}

pub const UCT_EXPLORATION: f32 = 1.4;
/// A future of more decisions than this is taken for a loop. Positions that look alike share a node, so the tree can hold one too.
pub const LONG_FUTURE: usize = 1000;
/// In decisions.
pub const SHORT_CIRCLE: usize = 16;
const SIMULATIONS_PER_REPORT: u32 = 256;

/// The rest apply where there is chance. Few simulations then meet again, so the tree needs to grow faster and to explore more.
const HABITUAL_NODES: usize = 24;
const CHANCY_EXPLORATION: f32 = 3.5;
const FORGIVENESS: f32 = 0.4;
/// Past this, a simulation adds only one node.
const MAX_HABITUAL_TREE: usize = 2_000_000;

struct Node {
    first_edge: u32,
    edges: u16,
    player: u8,
    visits: u32,
    /// Of the returns through it, and of their squares.
    mean: f32,
    mean_square: f32,
}

struct Edge {
    /// With `child`, it is used only in a game that hides nothing.
    action: Action,
    child: u32,
    visits: u32,
    mean: f32,
    prior: f32,
    /// Its share of the exploration bonus, kept so that selecting takes one multiplication.
    doubt: f32,
}

/// Its memory is reused from search to search.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    by_key: KeyMap<u32>,
    path: Vec<(u32, u32)>,
    /// The latest leaf's key, its options, and the luck to go on from it with.
    key: u128,
    pub options: Vec<Action>,
    luck: Seeded,
    priors: Vec<f32>,
    seed: u64,
    is_guided: bool,
    exploration: f32,
}

impl Tree {
    pub fn begin(&mut self, seed: u64, is_guided: bool, exploration: f32) {
        self.nodes.clear();
        self.edges.clear();
        self.by_key.clear();
        (self.seed, self.is_guided, self.exploration) = (seed, is_guided, exploration);
    }

    #[inline]
    fn select<G: Game>(&self, node: &Node) -> u32 {
        // Where returns have no fixed scale, their own spread sets it: large while the win is in doubt, and small once only HP is.
        let spread = if G::IS_OPEN {
            1.0
        } else {
            (node.mean_square - node.mean * node.mean).max(0.0).sqrt() + 0.002 + 0.5 / node.visits.max(1) as f32
        };
        let visits = node.visits.max(1) as f32;
        let boost = if G::IS_OPEN || self.is_guided { 1.0 } else { CHANCY_EXPLORATION };
        let bonus = boost * self.exploration * spread * if self.is_guided { visits } else { visits.ln() + 1e-3 }.sqrt();
        let mut best = (f32::MIN, 0);
        for (index, edge) in (0..).zip(&self.edges[node.first_edge as usize..][..node.edges.into()]) {
            let score = std::hint::select_unpredictable(edge.visits == 0, node.mean, edge.mean) + bonus * edge.doubt;
            best = std::hint::select_unpredictable(score > best.0, (score, index), best);
        }
        best.1
    }

    /// Selection: leaves `world` at a new leaf or at the end of the game, and gives who is to act there.
    /// Where `habit` names an option at a new position, that is expanded at once and the simulation goes on.
    #[inline]
    pub fn descend<G: Game>(
        &mut self,
        game: &G,
        root: &G::State,
        world: &mut G::State,
        mut habit: impl FnMut(&G::State, &[Action]) -> Result<Option<usize>>,
    ) -> Result<Option<usize>> {
        world.clone_from(root);
        self.path.clear();
        let (mut known, most_nodes) =
            ((!self.nodes.is_empty()).then_some(0), MAX_HABITUAL_TREE.min(self.nodes.len() + HABITUAL_NODES));
        while let Some(player) = game.to_act(world) {
            if known.is_none() || !G::IS_OPEN {
                game.options(world, &mut self.options)?;
            }
            let (at, index) = match known {
                Some(at) if !G::IS_OPEN && self.is_going_round(at) => return Ok(Some(player)),
                Some(at) => (at, self.select::<G>(&self.nodes[at as usize])),
                None if let Some(option) =
                    habit(world, &self.options)?.filter(|_| self.nodes.len() < most_nodes || self.nodes.is_empty()) =>
                {
                    let at = self.expand::<G>(player, None, &[]);
                    self.edges[self.nodes[at as usize].first_edge as usize + option].prior = 1.0;
                    (at, option as u32)
                }
                None if self.path.is_empty() => break,
                None => return Ok(Some(player)),
            };
            let taken = self.nodes[at as usize].first_edge + index;
            let Edge { action, child, visits, .. } = self.edges[taken as usize];
            if !G::IS_OPEN && self.path.is_empty() {
                self.deal(game, world, player, visits);
            }
            self.path.push((at, taken));
            game.apply(
                world,
                if G::IS_OPEN { action } else { self.options[index as usize % self.options.len()] },
                &mut self.luck,
            )?;
            known = match game.to_act(world) {
                Some(player) if !G::IS_OPEN => {
                    self.key = game.key(world, player);
                    self.by_key.get(&self.key).copied()
                }
                _ => Some(child).filter(|child| *child > 0),
            };
        }
        if let Some(player) = game.to_act(world) {
            self.deal(game, world, player, u32::MAX);
        }
        Ok(game.to_act(world))
    }

    /// Nothing changes a node's pick within one descent, so a short circle would be followed again and again.
    fn is_going_round(&self, node: u32) -> bool {
        self.path.len() > LONG_FUTURE || self.path.iter().rev().take(SHORT_CIRCLE).any(|(earlier, _)| *earlier == node)
    }

    /// The nth try of every option at the root meets the same luck, so that their differences are not the luck's.
    fn deal<G: Game>(&mut self, game: &G, world: &mut G::State, player: usize, nth: u32) {
        let seed = hash(self.seed, nth.into());
        game.resample(world, player, &mut Stream::new(seed, 0));
        self.luck = Seeded::new(hash(seed, 1));
    }

    /// Expansion of the latest leaf.
    #[inline]
    fn expand<G: Game>(&mut self, player: usize, value: Option<f32>, priors: &[f32]) -> u32 {
        let (index, mean, edges) =
            (self.nodes.len() as u32, value.unwrap_or(0.0), self.options.len().min(u16::MAX.into()));
        match self.path.last() {
            Some(&(_, edge)) if G::IS_OPEN => self.edges[edge as usize].child = index,
            Some(_) => _ = self.by_key.insert(self.key, index),
            None => {}
        }
        let (first_edge, visits) = (self.edges.len() as u32, value.is_some().into());
        self.nodes.push(Node {
            first_edge,
            edges: edges as u16,
            player: player as u8,
            visits,
            mean,
            mean_square: mean * mean,
        });
        // With no priors, the untried options go first, in an order that favours none.
        let order = hash(self.seed, index.into());
        self.edges.extend(self.options.iter().take(edges).enumerate().map(|(option, &action)| {
            let prior = priors.get(option).copied();
            let doubt = prior.unwrap_or_else(|| 1e12 * f32::from(order.rotate_left(5 * option as u32) as u16 | 1));
            Edge { action, child: 0, visits: 0, mean, prior: prior.unwrap_or(0.0), doubt }
        }));
        index
    }

    /// Expansion of the leaf, unless the game is over there, and backup.
    #[inline]
    pub fn back_up<G: Game>(&mut self, player: Option<usize>, values: &Values, priors: &[f32]) {
        if let Some(player) = player {
            self.expand::<G>(player, Some(values[player]), priors);
        }
        let mut values = *values;
        for &(at, taken) in self.path.iter().rev() {
            let (node, edge) = (&mut self.nodes[at as usize], &mut self.edges[taken as usize]);
            let value = &mut values[usize::from(node.player)];
            (node.visits, edge.visits) = (node.visits + 1, edge.visits + 1);
            let share = 1.0 / edge.visits as f32;
            edge.mean += (*value - edge.mean) * share;
            edge.doubt = if self.is_guided { edge.prior / (edge.visits + 1) as f32 } else { share.sqrt() };
            node.mean += (*value - node.mean) / node.visits as f32;
            if G::IS_OPEN {
                continue;
            }
            node.mean_square += (*value * *value - node.mean_square) / node.visits as f32;
            // An experiment is partly forgiven, so that it does not count in full against the plays that led to it.
            let trusted = |edge: &Edge| {
                (edge.mean * edge.visits as f32 + 3.0 * node.mean) / (edge.visits + 3) as f32 + 1e-6 * edge.prior
            };
            let tried = (node.first_edge..)
                .zip(&self.edges[node.first_edge as usize..][..node.edges.into()])
                .filter(|(_, edge)| edge.visits > 0);
            let best = tried
                .max_by(|a, b| trusted(a.1).total_cmp(&trusted(b.1)))
                .filter(|(best, _)| *best != taken && !self.is_guided);
            if let Some((_, best)) = best {
                *value += FORGIVENESS * (best.mean - *value);
            }
        }
    }

    /// By the root's options.
    pub fn visits(&self) -> impl Iterator<Item = u32> {
        self.root_edges().iter().map(|edge| edge.visits)
    }

    fn root_edges(&self) -> &[Edge] {
        &self.edges[..self.nodes.first().map_or(0, |root| root.edges.into())]
    }

    /// The index of the root's most tried option.
    pub fn best(&self) -> usize {
        let edges = self.root_edges().iter().enumerate().rev();
        edges
            .max_by(|(_, a), (_, b)| {
                a.visits.cmp(&b.visits).then(a.mean.total_cmp(&b.mean)).then(a.prior.total_cmp(&b.prior))
            })
            .map_or(0, |(index, _)| index)
    }

    /// The best action after that many simulations.
    pub fn search<G: Game, E: Evaluator<G>>(
        &mut self,
        game: &G,
        root: &G::State,
        Budget { simulations, exploration }: Budget,
        seed: u64,
        evaluator: &mut E,
    ) -> Result<Action> {
        self.begin(seed, E::IS_GUIDE, exploration);
        let (mut world, mut priors, mut options) = (root.clone(), std::mem::take(&mut self.priors), Vec::new());
        game.options(root, &mut options)?;
        for done in (0..=simulations).take_while(|_| options.len() > 1) {
            if done.is_multiple_of(SIMULATIONS_PER_REPORT) {
                work::report("simulations for a decision", done.into(), simulations.into())?;
            }
            priors.clear();
            let player =
                self.descend(game, root, &mut world, |state, options| evaluator.habit(game, state, options))?;
            let values = match player {
                Some(_) => evaluator.evaluate(game, &mut world, &mut self.luck, &self.options, &mut priors)?,
                None => payoffs(game, &world),
            };
            self.back_up::<G>(player, &values, &priors);
        }
        self.priors = priors;
        Ok(options[self.best()])
    }
}

/// Plays a leaf out with uniformly random actions.
pub struct RandomPlayout(pub Stream, pub Vec<Action>);

impl<G: Game> Evaluator<G> for RandomPlayout {
    const IS_GUIDE: bool = false;

    #[inline]
    fn evaluate(
        &mut self,
        game: &G,
        world: &mut G::State,
        luck: &mut Seeded,
        _: &[Action],
        _: &mut Vec<f32>,
    ) -> Result<Values> {
        let mut random = self.0;
        while game.to_act(world).is_some() {
            game.apply(world, game.random_action(world, &mut random, &mut self.1)?, luck)?;
        }
        self.0 = random;
        Ok(payoffs(game, world))
    }
}

/// The manual states these.
const _: () = assert!(size_of::<Node>() == 20 && size_of::<Edge>() == 24);
