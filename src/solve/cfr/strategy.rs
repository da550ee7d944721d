//! A strategy as it is saved and played: by the names of its information sets, which people can read and which never change.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::super::abstraction::Abstraction;
use super::normalise;
use crate::game::Game;
use crate::source::{FORMAT, Problem};

/// Each information set's options, with their probabilities.
#[derive(Default, Deserialize, Serialize)]
pub struct Sets(pub IndexMap<String, Vec<(String, f32)>>);

#[derive(Default, Deserialize, Serialize)]
pub struct Strategy {
    pub format: i64,
    /// What it was solved for, in words.
    pub game: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub abstraction: Option<Abstraction>,
    /// Whether it may lack sets that its own game has, because no sample came to them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    pub sets: Sets,
}

/// `past` is the name of the player's last set, and of what they did there.
pub fn name<G: Game>(game: &G, state: &G::State, player: usize, past: Option<(&str, &str)>) -> String {
    match past.filter(|_| !G::RECALLS) {
        Some((name, action)) => format!("{name} → {action} → {}", game.describe(state, player)),
        None => game.describe(state, player),
    }
}

impl Sets {
    /// A set whose weights are all 0 was never reached, and is left out.
    pub fn add(&mut self, name: String, actions: Vec<String>, weights: &[f64]) {
        let total: f64 = weights.iter().sum();
        if total > 0.0 {
            self.0
                .insert(name, actions.into_iter().zip(weights.iter().map(|weight| (weight / total) as f32)).collect());
        }
    }

    pub fn get(&self, name: &str, options: usize) -> Option<Vec<f64>> {
        let known = self.0.get(name).filter(|known| known.len() == options)?;
        let mut odds: Vec<f64> = known.iter().map(|(_, odds)| f64::from(*odds).clamp(0.0, 1.0)).collect();
        normalise(&mut odds);
        Some(odds)
    }
}

impl Strategy {
    /// A line for each set.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_string(self).unwrap_or_default().replace("]],\"", "]],\n\"").into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Strategy, Problem> {
        #[derive(Deserialize)]
        struct Versioned {
            format: i64,
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let broken = |error| {
            Problem::new(
                format!("this is not a whole strategy: {error}"),
                "the metric `cfr` writes one beside its results",
            )
        };
        match serde_json::from_slice::<Versioned>(bytes).map_err(broken)?.format {
            newer if newer > FORMAT => {
                Err(Problem::new(format!("this strategy has the newer format {newer}"), "upgrade ashlab"))
            }
            _ => serde_json::from_slice(bytes).map_err(broken),
        }
    }
}
