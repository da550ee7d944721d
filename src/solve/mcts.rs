//! Monte Carlo tree search. Each simulation deals afresh what the searcher cannot see, and a node stands for what its player sees.

use crate::game::{Action, Game, KeyMap, MAX_PLAYERS, Seeded, Stream, hash};
use crate::source::Result;

/// By player.
pub type Values = [f32; MAX_PLAYERS];

/// Judges a new leaf: by playing it out, or by asking a network.
pub trait Evaluator<G: Game> {
    /// Whether it gives priors. The search then selects by PUCT, and otherwise by UCT.
    const IS_GUIDE: bool;

    /// It may play on in `world`. `priors` is empty, and takes one for each of the options.
    /// One that is no guide may mark with a 1 the option that its playout began with.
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
            (node.mean_square - node.mean * node.mean).max(0.0).sqrt() + 0.002 + 0.5 / node.visits as f32
        };
        let visits = node.visits as f32;
        let bonus = self.exploration * spread * if self.is_guided { visits } else { visits.ln() + 1e-3 }.sqrt();
        let mut best = (f32::MIN, 0);
        for (index, edge) in (0..).zip(&self.edges[node.first_edge as usize..][..node.edges.into()]) {
            let score = std::hint::select_unpredictable(edge.visits == 0, node.mean, edge.mean) + bonus * edge.doubt;
            best = std::hint::select_unpredictable(score > best.0, (score, index), best);
        }
        best.1
    }

    /// Selection: leaves `world` at a new leaf or at the end of the game, and gives who is to act there.
    #[inline]
    pub fn descend<G: Game>(&mut self, game: &G, root: &G::State, world: &mut G::State) -> Result<Option<usize>> {
        world.clone_from(root);
        self.path.clear();
        let (mut next, mut player) = ((!self.nodes.is_empty()).then_some(0), game.to_act(root));
        while let Some(at) = next {
            let (node, index) = (&self.nodes[at as usize], self.select::<G>(&self.nodes[at as usize]));
            let edge = &self.edges[(node.first_edge + index) as usize];
            if !G::IS_OPEN {
                if self.path.is_empty() {
                    // The nth try of every option meets the same luck, so that their differences are not the luck's.
                    let seed = hash(self.seed, edge.visits.into());
                    game.resample(world, node.player.into(), &mut Stream::new(seed, 0));
                    self.luck = Seeded::new(hash(seed, 1));
                }
                game.options(world, &mut self.options)?;
            }
            self.path.push((at, node.first_edge + index));
            game.apply(
                world,
                if G::IS_OPEN { edge.action } else { self.options[index as usize % self.options.len()] },
                &mut self.luck,
            )?;
            player = game.to_act(world);
            let Some(player) = player else { return Ok(None) };
            next = if G::IS_OPEN {
                Some(edge.child).filter(|child| *child > 0)
            } else {
                self.key = game.key(world, player);
                self.by_key.get(&self.key).copied()
            };
        }
        if self.path.is_empty() && !G::IS_OPEN {
            game.resample(world, player.unwrap_or(0), &mut Stream::new(self.seed, 0));
            self.luck = Seeded::new(self.seed);
        }
        game.options(world, &mut self.options).map(|()| player)
    }

    /// Expansion of the leaf, unless the game is over there, and backup.
    #[inline]
    pub fn back_up<G: Game>(&mut self, player: Option<usize>, values: &Values, priors: &[f32]) {
        if let Some(player) = player {
            let (index, value, edges) =
                (self.nodes.len() as u32, values[player], self.options.len().min(u16::MAX.into()));
            match self.path.last() {
                Some(&(_, edge)) if G::IS_OPEN => self.edges[edge as usize].child = index,
                Some(_) => _ = self.by_key.insert(self.key, index),
                None => {}
            }
            self.nodes.push(Node {
                first_edge: self.edges.len() as u32,
                edges: edges as u16,
                player: player as u8,
                visits: 1,
                mean: value,
                mean_square: value * value,
            });
            // With no priors, the untried options go first, in an order that favours none.
            let order = hash(self.seed, index.into());
            self.edges.extend(self.options.iter().take(edges).enumerate().map(|(option, &action)| {
                let prior = priors.get(option).copied().unwrap_or(0.0);
                let (visits, doubt) = match prior {
                    _ if self.is_guided => (0, prior),
                    1.0 => (1, 1.0),
                    _ => (0, 1e12 * f32::from(order.rotate_left(5 * option as u32) as u16 | 1)),
                };
                Edge { action, child: 0, visits, mean: value, prior, doubt }
            }));
        }
        static P: std::sync::LazyLock<Vec<f32>> = std::sync::LazyLock::new(|| {
            std::env::var("P").unwrap_or("0,0,1".into()).split(',').map(|x| x.parse().unwrap()).collect()
        });
        let mut values = *values;
        for &(at, taken) in self.path.iter().rev() {
            let (node, edge) = (at, taken);
            let (node, edge) = (&mut self.nodes[node as usize], &mut self.edges[edge as usize]);
            let value = values[usize::from(node.player)];
            (node.visits, edge.visits) = (node.visits + 1, edge.visits + 1);
            let share = 1.0 / edge.visits as f32;
            edge.mean += (value - edge.mean)
                * if G::IS_OPEN || self.is_guided { share } else { P[2] / (edge.visits as f32 + P[2] - 1.0) };
            edge.doubt = if self.is_guided { edge.prior / (edge.visits + 1) as f32 } else { share.sqrt() };
            node.mean += (value - node.mean) / node.visits as f32;
            node.mean_square += (value * value - node.mean_square) / node.visits as f32;
            if !G::IS_OPEN && !self.is_guided && P[0] > 0.0 {
                let edges = &self.edges[node.first_edge as usize..][..node.edges.into()];
                let trust = |edge: &Edge| {
                    (edge.mean * edge.visits as f32 + node.mean * P[1]) / (edge.visits as f32 + P[1])
                        + 1e-6 * edge.prior
                };
                let tried = edges.iter().enumerate().filter(|(_, edge)| edge.visits > 0);
                let best = if P[0] == 3.0 {
                    tried.max_by(|a, b| {
                        (a.1.visits as f32 + a.1.prior * P[1]).total_cmp(&(b.1.visits as f32 + b.1.prior * P[1]))
                    })
                } else {
                    tried.max_by(|a, b| trust(a.1).total_cmp(&trust(b.1)))
                };
                if let Some((index, edge)) = best
                    && (P[0] == 2.0 || index as u32 + node.first_edge != taken)
                {
                    values[usize::from(node.player)] = edge.mean;
                }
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
        for _ in (0..=simulations).take_while(|_| options.len() > 1) {
            priors.clear();
            let player = self.descend(game, root, &mut world)?;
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
