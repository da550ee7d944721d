//! Taking over a game that a manifest has played.

use std::sync::Arc;

use super::rules::Setup;
use crate::audit::Opening;
use crate::experiment::Experiment;
use crate::game::battle::Entry;
use crate::source::{Error, Result};

/// A game that somebody else has begun.
pub struct Handover {
    pub setup: Setup,
    /// For a game that does not start as its setup says.
    pub opening: Option<Arc<Opening>>,
    /// The action and the name of each move since.
    pub moves: Vec<(u32, String)>,
}

fn moves(entries: &[Entry], first: usize, step: usize) -> Result<Vec<(u32, String)>> {
    let all =
        Vec::from_iter(entries.iter().flat_map(|entry| &entry.moments).filter_map(|moment| moment.choice.clone()));
    let none = || Error::new(format!("this game has no step {step}"), format!("`--step` takes 0 to {}", all.len()));
    all.get(first..step.max(first)).map(Vec::from).ok_or_else(none)
}

impl Handover {
    /// The game that `replay` tells, after so many decisions. A person takes the seat whose results the cell holds.
    pub fn of_a_cell(experiment: &Experiment, at: &[String], seed: Option<u64>, step: usize) -> Result<Handover> {
        let simulator = experiment.simulator()?;
        let no_cards = || Error::new("only a card game can be played on the table", "use `ashlab replay`");
        let (simulation, position) = (simulator.card_game().ok_or_else(no_cards)?, simulator.shape().position_of(at)?);
        let seed = seed.map_or_else(|| experiment.first_seed(&position), Ok)?;
        let (seating, policies) = (simulation.seating(&position)?, simulation.base_policies()?);
        let seat = |player: usize| (player != seating.player).then(|| policies.id(seating.of(player).entry).to_owned());
        let (encounter, decks) = simulation.venue(&position);
        Ok(Handover {
            setup: Setup { seed, encounter, decks, seats: (0..seating.player + 2).map(seat).collect() },
            opening: None,
            moves: moves(&simulator.replay(&position, seed)?.entries, 0, step)?,
        })
    }

    /// The same for the game behind an audit's finding, whose other seats are `auto`.
    pub fn of_a_finding(experiment: &Experiment, rank: usize, step: usize) -> Result<Handover> {
        let (shown, _) = experiment.trial().and_then(|_| experiment.shown_finding(rank))?;
        let Opening { venue, player, decisions, .. } = &*shown.opening;
        let auto = super::rules::auto_of(&experiment.loaded.manifest);
        let setup = Setup {
            seed: shown.seed,
            encounter: Some(venue.id.clone()).filter(|id| !id.is_empty() && venue.decks.is_none()),
            decks: venue.decks.clone(),
            seats: (0..player + 2).map(|seat| (seat != *player).then(|| auto.clone())).collect(),
        };
        Ok(Handover { setup, moves: moves(&shown.entries, *decisions, step)?, opening: Some(shown.opening) })
    }
}
