//! Games in earnest between two versions of the player, on the same seeds. They say whether learning still helps, and which style to keep.

use rayon::prelude::*;

use super::course::Syllabus;
use super::judge::Level;
use super::learnt::Learnt;
use super::lesson::Pilots;
use super::player::{Instinct, Player, Style};
use super::reader::Reader;
use super::search::Breadth;
use crate::game::battle::{Play, View};
use crate::game::{Game, Seeded, Stream, hash};
use crate::source::{Result, work};

const PAIRS_AT_A_TIME: u64 = 16;

/// What has been learnt, and how it is used.
pub type Entrant<'a> = (&'a Learnt, &'a Style);

pub struct Exam<'a> {
    pub syllabus: Syllabus<'a>,
    pub readers: &'a [Reader],
    pub breadths: [Breadth; 2],
    pub seed: u64,
}

/// How much more a game is worth to one entrant than to another, with its standard error.
#[derive(Clone, Copy)]
pub struct Lead {
    pub mean: f32,
    pub error: f32,
}

impl Exam<'_> {
    /// The game's worth to the first entrant, who has one seat while the second has any others; and the positions that it took.
    fn play(
        &self,
        seed: u64,
        entrants: [Entrant; 2],
        yardstick_of: &Learnt,
        pilots: &mut Pilots,
    ) -> Result<(f32, u64)> {
        let Syllabus { battles, vary, .. } = self.syllabus;
        let at = (seed % battles.len() as u64) as usize;
        let (battle, reader) = (&battles[at], &self.readers[at]);
        let own = (hash(seed, 1) % battle.seated_players() as u64) as usize;
        let (mut luck, mut random, mut decisions) = (Seeded::new(seed), Stream::new(seed, 8), 0);
        // A plan that is best with every card on sale may be helpless without its own.
        let mut state = match vary {
            Some(vary) => battle.start_pausing(&mut luck, Some(vary(at, seed)), &mut ())?,
            None => battle.start(&mut luck)?,
        };
        pilots.iter_mut().for_each(|pilot| pilot.start_counting());
        while !state.is_over() {
            let player = battle.player_of(state.now.deciding);
            let (learnt, style) = entrants[usize::from(player != own)];
            let chooser = Player { learnt, reader, style, breadths: self.breadths };
            let choice = chooser.choose(View { battle, state: &state }, &mut pilots[player], &mut random)?;
            Play::new(battle, &mut state, &mut luck, &mut ()).apply(choice)?;
            decisions += 1;
        }
        let (view, level) = (View { battle, state: &state }, Level::top(battle));
        let result = reader.result(view, own, level, &yardstick_of.yardstick)?.unwrap_or_default();
        let positions: u64 = pilots.iter().map(|pilot| pilot.space.positions).sum();
        Ok((result.worth(reader.weights(view, level)), 1 + decisions / 2 + positions))
    }

    /// It plays pairs of games, with the entrants swapped, until it has spent `budget` positions.
    pub fn lead(&self, first: Entrant, second: Entrant, budget: u64) -> Result<Lead> {
        let (mut leads, mut spent) = (Vec::new(), 0);
        while spent < budget.max(1) {
            work::check_wanted()?;
            let pair = |pilots: &mut Pilots, nth: u64| {
                let seed = hash(self.seed, nth);
                let (own, positions) = self.play(seed, [first, second], first.0, pilots)?;
                let (other, more) = self.play(seed, [second, first], first.0, pilots)?;
                Ok((own - other, positions + more))
            };
            let numbers = leads.len() as u64..leads.len() as u64 + PAIRS_AT_A_TIME;
            let pairs: Vec<Result<(f32, u64)>> = numbers.into_par_iter().map_init(Default::default, pair).collect();
            for pair in pairs {
                let (lead, positions) = pair?;
                leads.push(lead);
                spent += positions;
            }
        }
        let count = leads.len() as f32;
        let mean = leads.iter().sum::<f32>() / count;
        let variance = leads.iter().map(|lead| (lead - mean) * (lead - mean)).sum::<f32>() / (count - 1.0);
        Ok(Lead { mean, error: (variance / count).sqrt() })
    }

    /// For a player who has an instinct. Each plan meets the best so far, the likeliest first. A search is then given its chance.
    pub fn best_style(&self, learnt: &Learnt, budget: u64) -> Result<Style> {
        let by_instinct = |core| Style { instinct: Instinct::All, core };
        let challengers = Vec::from_iter(learnt.plans.likeliest_cores().into_iter().map(by_instinct));
        let mut best = by_instinct(Default::default());
        let share = budget / (2 * challengers.len().max(1)) as u64;
        let challenge = |best: &mut Style, other: Style, budget| -> Result<()> {
            let lead = self.lead((learnt, &other), (learnt, best), budget)?;
            if lead.mean > lead.error / 2.0 {
                *best = other;
            }
            Ok(())
        };
        challengers.into_iter().try_for_each(|other| challenge(&mut best, other, share))?;
        let searcher = Style { instinct: Instinct::Gains, ..best.clone() };
        challenge(&mut best, searcher, budget / 2)?;
        Ok(best)
    }
}
