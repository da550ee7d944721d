//! What it is worth to sit in each seat, between equal players.

use serde::{Deserialize, Serialize};

use super::games::{Purpose, Record, Stage, Trial};
use super::measure::{Bar, Measure};
use super::review::{Discovery, Review, Showing, percent, say, text};
use super::study::Study;
use crate::game::Game;
use crate::source::Result;

const DOUBLINGS: usize = 3;
/// An edge of less than this share of an even one does not matter.
const LEAST_EDGE: f64 = 0.02;

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    /// By player: their share of first places, less the average player's.
    pub edges: Vec<Measure>,
    pub review: Review,
}

impl Study<'_> {
    pub fn seat_edges(&self) -> Result<Findings> {
        self.once("seats", || {
            if !self.catalogue.is_versus() {
                return Ok(Findings::default());
            }
            let (mut records, players, even) = (self.survey()?.records, self.battles[0].players(), self.even_share());
            let (bar, line) = (Bar { tests: players * (1 + DOUBLINGS) }, LEAST_EDGE * even);
            for doublings in 0.. {
                let edge = |player: usize, record: &Record| {
                    record.scores[player] - record.scores.iter().sum::<f32>() / players as f32
                };
                let edges = Vec::from_iter(
                    (0..players).map(|player| Measure::of(records.iter().map(|it| edge(player, it)), 1.0)),
                );
                let best =
                    (0..players).max_by(|one, other| edges[*one].mean.total_cmp(&edges[*other].mean)).unwrap_or(0);
                let (size, played) = (edges[best], records.len() as u64);
                let is_found = bar.is_cleared(size.above(line));
                if !is_found && size.mean > line && doublings < DOUBLINGS {
                    records.extend(self.plain_games(played..2 * played)?);
                    continue;
                }
                let share = Measure::of(records.iter().map(|record| record.scores[best]), 0.0).mean;
                let sentence = say("audit_seat_edge", [text(best + 1), percent(share), self.size(size)]);
                let offset =
                    records.iter().position(|record| record.player == best && record.is_won).unwrap_or(0) as u64;
                let discovery =
                    Discovery::new("SEAT_EDGE", Some(("seat", crate::game::SEATS[best])), sentence, size.mean / even)
                        .measured(size, bar, size.above(line))
                        .shown_by(Showing::Game {
                            stage: Stage::Whole,
                            trial: Trial::default(),
                            purpose: Purpose::Survey,
                            offset,
                            fight: None,
                        });
                let discoveries = Vec::from_iter(is_found.then_some(discovery));
                return Ok(Findings { edges, review: Review { discoveries, remarks: Vec::new() } });
            }
            Ok(Findings::default())
        })
    }
}
