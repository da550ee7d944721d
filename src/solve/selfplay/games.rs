//! The games that a network plays against itself. Many go on at once, so that their leaves are judged in one batch.

use std::ops::Range;

use super::super::mcts::{Tree, payoffs};
use super::super::network::{Network, PUCT_EXPLORATION, encoder, interpret};
use crate::game::{Action, Game, Seeded, Stream, hash};
use crate::source::Result;

const AT_ONCE: usize = 64;
const NOISE_SHARE: f32 = 0.25;

pub struct Example {
    pub features: Vec<f32>,
    /// Each option's slot, and its share of the visits.
    pub visits: Vec<(usize, f32)>,
    pub player: usize,
    /// How the game went for that player.
    pub outcome: f32,
}

struct Running<'a, G: Game> {
    number: u64,
    game: &'a G,
    random: Stream,
    state: G::State,
    world: G::State,
    luck: Seeded,
    tree: Tree,
    examples: Vec<Example>,
}

/// A gamma variate, by Marsaglia and Tsang's method. Divided by their sum, several are a Dirichlet draw.
fn gamma(shape: f64, random: &mut Stream) -> f64 {
    let base = shape + 2.0 / 3.0;
    loop {
        let normal = random.normal();
        let cube = (1.0 + normal / (9.0 * base).sqrt()).powi(3);
        if cube > 0.0 && random.unit().ln() < normal * normal / 2.0 + base * (1.0 - cube + cube.ln()) {
            return base * cube * (1.0 - random.unit()).powf(1.0 / shape);
        }
    }
}

fn add_noise(priors: &mut [f32], random: &mut Stream) {
    let noise: Vec<f64> = priors.iter().map(|_| gamma((8.0 / priors.len() as f64).min(1.0), random)).collect();
    let total: f64 = noise.iter().sum();
    priors.iter_mut().zip(noise).for_each(|(prior, noise)| *prior += NOISE_SHARE * ((noise / total) as f32 - *prior));
}

/// Plays the games of these numbers, each picked from `games`. The first `sampled_moves` of each are drawn by their visits.
/// A game's luck comes from `seed` and its number, so it goes the same way whichever others are played beside it.
pub fn play<G: Game>(
    games: &[&G],
    network: &Network,
    mut numbers: Range<u64>,
    [simulations, sampled_moves]: [u32; 2],
    seed: u64,
) -> Result<Vec<Example>> {
    let (mut running, mut examples, mut options, mut priors): (Vec<Running<G>>, _, Vec<Action>, _) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let encoder = |game| encoder::<G>(game).map_err(|problem| problem.maybe_at(None));
    while !numbers.is_empty() || !running.is_empty() {
        for number in numbers.by_ref().take(AT_ONCE - running.len()) {
            let mut random = Stream::new(hash(seed, number), 0);
            let (game, mut luck) =
                (games[random.below(games.len() as u64) as usize], Seeded::new(1 + (random.next() >> 34)));
            let state = game.start(&mut luck)?;
            running.push(Running {
                number,
                game,
                random,
                world: state.clone(),
                state,
                luck,
                tree: Tree::default(),
                examples: Vec::new(),
            });
        }
        for one in &mut running {
            while one.game.to_act(&one.state).is_some()
                && one.game.options(&one.state, &mut options).map(|()| options.len() == 1)?
            {
                one.game.apply(&mut one.state, options[0], &mut one.luck)?;
            }
            one.tree.begin(one.random.next(), true, PUCT_EXPLORATION);
        }
        for over in running.extract_if(.., |one| one.game.to_act(&one.state).is_none()) {
            let outcomes = payoffs(over.game, &over.state);
            examples.extend(
                over.examples.into_iter().map(|it| (over.number, Example { outcome: outcomes[it.player], ..it })),
            );
        }
        for simulation in 0..=simulations {
            let (mut features, mut waiting) = (Vec::new(), Vec::new());
            for one in &mut running {
                match one.tree.descend(one.game, &one.state, &mut one.world, |_, _| Ok(None))? {
                    None => one.tree.back_up::<G>(None, &payoffs(one.game, &one.world), &[]),
                    player => {
                        encoder(one.game)?.encode(&one.world, &mut features);
                        waiting.push((one, player));
                    }
                }
            }
            let answers = if waiting.is_empty() { Vec::new() } else { network.judge(features) };
            for ((one, player), answer) in waiting.into_iter().zip(&answers) {
                let values = interpret(one.game, &one.world, &one.tree.options, answer, &mut priors);
                if simulation == 0 {
                    add_noise(&mut priors, &mut one.random);
                }
                one.tree.back_up::<G>(player, &values, &priors);
            }
        }
        for one in &mut running {
            let (encoder, mut features) = (encoder(one.game)?, Vec::new());
            one.game.options(&one.state, &mut options)?;
            encoder.encode(&one.state, &mut features);
            let total: u32 = one.tree.visits().sum();
            let visits = options
                .iter()
                .zip(one.tree.visits())
                .map(|(action, visits)| (encoder.slot(&one.state, *action), visits as f32 / total as f32));
            one.examples.push(Example {
                features,
                visits: visits.collect(),
                player: one.game.to_act(&one.state).unwrap_or(0),
                outcome: 0.0,
            });
            let mut roll = one.random.below(total.into()) as u32;
            let drawn = one.tree.visits().position(|visits| roll.checked_sub(visits).map(|rest| roll = rest).is_none());
            let chosen =
                drawn.filter(|_| one.examples.len() <= sampled_moves as usize).unwrap_or_else(|| one.tree.best());
            one.game.apply(&mut one.state, options[chosen], &mut one.luck)?;
        }
    }
    examples.sort_by_key(|(number, _)| *number);
    Ok(examples.into_iter().map(|(_, example)| example).collect())
}
