//! What it is worth to sit in each seat, between equal players.

use super::games::Record;
use super::measure::{Bar, Measure};
use super::review::{Discovery, Review, percent, say, text};
use super::scene::{Purpose, Stage};
use super::study::Study;
use super::trial::Trial;
use crate::game::SEATS;
use crate::source::Result;

const DOUBLINGS: usize = 3;
/// An edge of less than this share of an even one does not matter.
const LEAST_EDGE: f64 = 0.02;

#[derive(Default)]
pub struct Findings {
    /// By player: their share of first places, less the average player's.
    pub edges: Vec<Measure>,
    pub review: Review,
}

impl Study<'_> {
    pub fn seat_edges(&self) -> Result<Findings> {
        let (players, even) = (self.catalogue.players, self.even_share());
        let (bar, line, mut records) = (Bar { tests: players * (1 + DOUBLINGS) }, LEAST_EDGE * even, Vec::new());
        for doublings in (0..=DOUBLINGS).filter(|_| self.catalogue.is_versus) {
            let offsets = records.len() as u64..self.games(1) << doublings;
            records.extend(self.records(Stage::Whole, Purpose::Survey, Trial::default(), offsets)?.records);
            let all_wins = |record: &Record| record.wins.iter().sum::<f32>();
            let edge = |player: usize| {
                Measure::of(records.iter().map(|it| it.wins[player] - all_wins(it) / players as f32), 1.0)
            };
            let edges = Vec::from_iter((0..players).map(edge));
            let best = (0..players).max_by(|one, other| edges[*one].mean.total_cmp(&edges[*other].mean)).unwrap_or(0);
            let (size, mut review) = (edges[best], Review::default());
            if bar.is_cleared(size.above(line)) {
                let share =
                    records.iter().map(|it| it.wins[best]).sum::<f32>() / records.iter().map(all_wins).sum::<f32>();
                let sentence = say("audit_seat_edge", [text(best + 1), percent(share.into()), self.size(size)]);
                let offset = records.iter().position(|record| record.wins[best] == 1.0).unwrap_or(0) as u64;
                let showing = self.showing(Stage::Whole, Purpose::Survey, Trial::default(), vec![offset]);
                let discovery = Discovery::new("SEAT_EDGE", Some(("seat", SEATS[best])), sentence, size.mean / even);
                review.discoveries.push(discovery.measured(size, bar, size.above(line)).shown_by(showing));
            } else if size.mean > line && doublings < DOUBLINGS && !self.is_hurried() {
                continue;
            }
            return Ok(Findings { edges, review });
        }
        Ok(Findings::default())
    }
}
