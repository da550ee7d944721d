//! How many states a game has, told from random plays before they are all visited.

use crate::game::{Game, KeyMap, Seeded, Stream};
use crate::source::{Result, work};

const SAMPLED_STATES: usize = 400_000;

/// Chao's lower bound, from how many of the sampled states came up once and how many twice.
/// Without `takes_any_option` it follows only the first, which is all that a solver that can stop early is sure to try.
pub fn states_at_least<G: Game>(game: &G, takes_any_option: bool) -> Result<f64> {
    let (mut meetings, mut options, mut sampled) = (KeyMap::<u32>::default(), Vec::new(), 0);
    for seed in 1..=SAMPLED_STATES as u64 {
        work::check_wanted()?;
        let (mut luck, mut random) = (Seeded::new(seed), Stream::new(seed, 16));
        let mut state = game.start(&mut luck)?;
        while let Some(player) = game.to_act(&state).filter(|_| sampled < SAMPLED_STATES) {
            *meetings.entry(game.key(&state, player)).or_default() += 1;
            game.options(&state, &mut options)?;
            let option = if takes_any_option { random.below(options.len() as u64) as usize } else { 0 };
            game.apply(&mut state, options[option], &mut luck)?;
            sampled += 1;
        }
        if sampled == SAMPLED_STATES {
            break;
        }
    }
    let [once, twice] = [1, 2].map(|times| meetings.values().filter(|met| **met == times).count() as f64);
    Ok(meetings.len() as f64 + once * (once - 1.0) / (2.0 * (twice + 1.0)))
}
