//! Compiles every cell before any is played, so that bad input is found at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Simulation;
use super::block::arena;
use crate::array::{ORIGIN, Position};
use crate::game::battle::spec::Shuffle;
use crate::game::battle::{Battle, Section};
use crate::policy::PolicySet;
use crate::simulate::{Lineup, Probe, Seeds, Simulator};
use crate::source::{Error, Errors, Placed, Problem, Result};

/// What the battles of a grid can reach.
#[derive(Default)]
pub struct Reached {
    pub uses_minstd: bool,
    /// The cards, statuses and enemies that knobs change and some fight can reach.
    pub entries: BTreeSet<(&'static str, String)>,
    /// The cards that are in any starting deck.
    pub in_decks: BTreeSet<Arc<str>>,
    pub warnings: BTreeSet<String>,
}

pub fn check_seed(battle: &Battle, seed: u64) -> Result<(), Problem> {
    let valid = battle.settings.shuffle.seeds();
    if valid.contains(&seed) {
        return Ok(());
    }
    Err(Problem::new(
        format!("this shuffle cannot start from the seed {seed}"),
        format!("use seeds from {} to {}", valid.start(), valid.end()),
    ))
}

impl Simulation<'_> {
    pub(super) fn compile_every_cell(&self, probes: &[Probe], seed_sets: &[Seeds]) -> Result<Reached> {
        let base = self.base_policies()?;
        // Any policy can play a card game, so one cell of each game tries them all.
        let points = match (self.lineup, self.card_game()) {
            (Lineup::Matches { .. }, _) | (_, None) => self.shape.clone(),
            _ => self.shape.only(self.game_shape.dims() | self.grid.dims_outside(&["metrics", "seeds"])),
        };
        let visit = |index: usize| {
            let position = points.position(index, &ORIGIN);
            self.visit(&position, &base, seed_sets, probes).map_err(|error| error.context(points.in_cell(&position)))
        };
        let all = (0..points.cells()).into_par_iter().map(visit).try_reduce(Reached::default, |mut all, more| {
            all.entries.extend(more.entries);
            all.in_decks.extend(more.in_decks);
            all.warnings.extend(more.warnings);
            Ok(Reached { uses_minstd: all.uses_minstd || more.uses_minstd, ..all })
        });
        all.map_err(|error| {
            // Going through again in order makes the report the same on every run.
            let failures = (0..points.cells()).map(visit).filter(Result::is_err).take(8);
            Errors::all(failures).err().unwrap_or(error)
        })
    }

    fn visit(&self, position: &Position, base: &PolicySet, seed_sets: &[Seeds], probes: &[Probe]) -> Result<Reached> {
        let arena = arena(self.game(position, &[])?, probes, false)?;
        let (mut errors, policies) = (Errors::default(), self.grid.policies(self.shape.dims(), position)?);
        if !policies.ids().eq(base.ids())
            || (0..base.ids().count()).any(|entry| policies.variants(entry) != base.variants(entry))
        {
            let place = &self.grid.knobs[self.grid.dims_touching(&["policies"]).first().unwrap_or(0)].place;
            return Err(Error::at(
                place,
                "a knob changes which policies there are",
                "write each as a policy of its own",
            ));
        }
        let seating = errors.keep(self.seating(position));
        if let Lineup::Matches { seats, .. } = self.lineup {
            if arena.players() != *seats {
                let cause = "a knob or an encounter changes the number of seats";
                return Err(Error::at(&self.grid.manifest.place, cause, "use a manifest for each"));
            }
            errors.keep(seating.map(|seating| arena.clone().seat(&policies, &seating)).transpose());
        }
        let Some(battle) = arena.battle() else { return errors.check().map(|()| Reached::default()) };
        let mut reached = BTreeSet::new();
        let mut unreached: Vec<(Section, Placed<String>)> = Vec::new();
        for (_, edit) in self.grid.edits(self.game_shape.dims(), position) {
            match edit.entry() {
                Some((section, id)) if battle.reaches(section, id) => _ = reached.insert((section.key(), id.into())),
                Some((section, id)) => unreached.push((section, Placed::at(id.into(), &edit.place))),
                None => {}
            }
        }
        if !unreached.is_empty() {
            errors.keep(self.game(position, &unreached));
        }
        for seeds in seed_sets {
            errors.keep(
                seeds
                    .extremes()
                    .into_iter()
                    .try_for_each(|seed| check_seed(battle, seed))
                    .map_err(|problem| problem.at(&seeds.place)),
            );
        }
        if !matches!(self.lineup, Lineup::Matches { .. }) {
            errors.keep(policies.check(battle));
        }
        errors.check().map(|()| Reached {
            uses_minstd: battle.settings.shuffle == Shuffle::Minstd,
            entries: reached,
            in_decks: battle.cards_in_decks().collect(),
            warnings: battle.warnings.iter().cloned().collect(),
        })
    }
}
