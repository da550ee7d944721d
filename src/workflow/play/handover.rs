//! Taking over a game that a manifest has played.

use super::rules::Setup;
use crate::experiment::Experiment;
use crate::source::{Error, Result};

/// A game that somebody else has begun: its setup, and the action and the name of each move so far.
pub type Handover = (Setup, Vec<(u32, String)>);

/// The game that `replay` tells, after so many decisions. A person takes the seat whose results the cell holds.
pub fn handover(experiment: &Experiment, at: &[String], seed: Option<u64>, step: usize) -> Result<Handover> {
    let simulator = experiment.simulator()?;
    let no_cards = || Error::new("only a card game can be played on the table", "use `ashlab replay`");
    let (simulation, position) = (simulator.card_game().ok_or_else(no_cards)?, simulator.shape().position_of(at)?);
    let seed = seed.map_or_else(|| experiment.first_seed(&position), Ok)?;
    let entries = simulator.replay(&position, seed)?.entries;
    let moves =
        Vec::from_iter(entries.iter().flat_map(|entry| &entry.moments).filter_map(|moment| moment.choice.clone()));
    if step > moves.len() {
        return Err(Error::new(
            format!("this game has no step {step}"),
            format!("`--step` takes 0 to {}", moves.len()),
        ));
    }
    let (seating, policies) = (simulation.seating(&position)?, simulation.base_policies()?);
    let seat = |player: usize| (player != seating.player).then(|| policies.id(seating.of(player).entry).to_owned());
    let (encounter, decks) = simulation.venue(&position);
    Ok((Setup { seed, encounter, decks, seats: (0..seating.player + 2).map(seat).collect() }, moves[..step].into()))
}
