//! The cards that a game lets a player add to their deck, as some games of chance show.

use std::collections::{BTreeMap, BTreeSet};

use crate::game::battle::{Battle, Choice, Interlude, Play, Stock, View};
use crate::game::{Seeded, Stream};
use crate::source::Result;

const GAMES: u64 = 200;
const MOST_DECISIONS: usize = 2000;
/// A deck is built if a player has so many chances in a game to add to it.
const LEAST_CHANCES: u64 = 2;
/// A run cannot plan on a card that is offered less often than this share of the mean.
const SELDOM: f32 = 0.25;

pub struct Wares {
    pub ids: Vec<String>,
    /// For each, the share of games in which the first player could take it.
    pub supplies: Vec<f32>,
    pub are_built_with: bool,
}

/// Plays at random, with a run's fights taken as won. For each choice of cards it visits the player, and the kinds on offer.
/// Those include all that a market has on sale, since play at random seldom affords them.
fn each_offer(battle: &Battle, stock: &Stock, seed: u64, mut visit: impl FnMut(usize, &[u16])) -> Result<()> {
    let (mut luck, mut random, mut choices) = (Seeded::new(seed), Stream::new(seed, 9), Vec::new());
    let mut state = battle.start_pausing(&mut luck, None, &mut ())?;
    for _ in 0..MOST_DECISIONS {
        let view = View { battle, state: &state };
        let Some(player) = view.to_act() else { break };
        if let Some(Interlude::Fight(_)) = view.interlude() {
            let hp = view.health(0).1;
            Play::new(battle, &mut state, &mut luck, &mut ()).skip_fight(hp, || false)?;
            continue;
        }
        view.distinct_choices(&mut choices)?;
        // A run cannot count on affording what its shops have.
        let is_in_reach = |choice: &&Choice| !battle.is_run() || view.frame_for(**choice).amount == 0;
        let in_reach = choices.iter().filter(is_in_reach).filter_map(|choice| stock.gained(view, *choice));
        let stalls = battle.market_zones().filter(|zone| stock.has_zone(*zone));
        let gains = Vec::from_iter(in_reach.chain(stalls.flat_map(|zone| view.zone(zone, 0)).map(|card| card.kind)));
        if !gains.is_empty() {
            visit(player, &gains);
        }
        let choice = choices.get(random.below(choices.len() as u64) as usize).copied();
        Play::new(battle, &mut state, &mut luck, &mut ()).apply(choice.unwrap_or(Choice::Pass))?;
    }
    Ok(())
}

impl Wares {
    pub fn of(battles: &[Battle]) -> Result<Wares> {
        let stocks = Vec::from_iter(battles.iter().map(Stock::of));
        let (mut games_with, mut chances) = (BTreeMap::<&str, u64>::new(), 0);
        for (seed, (battle, stock)) in (1..=GAMES).zip(battles.iter().zip(&stocks).cycle()) {
            let mut offered = BTreeSet::new();
            if !stock.is_empty() {
                each_offer(battle, stock, seed, |player, kinds| {
                    chances += u64::from(player == 0);
                    offered.extend(kinds.iter().filter(|_| player == 0).map(|kind| usize::from(*kind)));
                })?;
            }
            let bases = BTreeSet::from_iter(offered.into_iter().map(|kind| battle.base_of(kind).unwrap_or(kind)));
            bases.into_iter().for_each(|kind| *games_with.entry(&battle.cards[kind].id).or_default() += 1);
        }
        let mean = games_with.values().sum::<u64>() as f32 / games_with.len() as f32;
        games_with.retain(|_, games| !battles[0].is_run() || *games as f32 >= SELDOM * mean);
        Ok(Wares {
            are_built_with: games_with.len() > 1 && chances >= LEAST_CHANCES * GAMES,
            supplies: games_with.values().map(|games| *games as f32 / GAMES as f32).collect(),
            ids: games_with.into_keys().map(String::from).collect(),
        })
    }
}
