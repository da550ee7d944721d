//! Compiles every cell before any is played, so that bad input is found at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Battles;
use super::block::compile_probes;
use crate::array::{ORIGIN, Position};
use crate::game::battle::spec::Shuffle;
use crate::game::battle::{Battle, Section};
use crate::policy::PolicySet;
use crate::simulate::{Probe, Seeds};
use crate::source::{Error, Errors, Placed, Problem, Result};

const MAX_FIGHTS: u128 = 1_000_000_000_000;

/// What is known about a simulation before it runs.
pub struct Survey {
    /// Those of the cell that has most.
    pub seeds: Seeds,
    pub fights: u64,
    pub uses_minstd: bool,
    /// The cards, statuses and enemies that knobs change and some fight can reach.
    pub reached: BTreeSet<(&'static str, String)>,
    /// The cards that are in any starting deck.
    pub in_decks: BTreeSet<Arc<str>>,
}

#[derive(Default)]
struct Found {
    uses_minstd: bool,
    reached: BTreeSet<(&'static str, String)>,
    in_decks: BTreeSet<Arc<str>>,
}

pub fn check_seed(battle: &Battle, seed: u64) -> Result<(), Problem> {
    let valid = battle.shuffle.seeds();
    if valid.contains(&seed) {
        return Ok(());
    }
    Err(Problem::new(
        format!("this shuffle cannot start from the seed {seed}"),
        format!("use seeds from {} to {}", valid.start(), valid.end()),
    ))
}

impl Battles<'_> {
    pub fn survey(&self, probes: &[Probe]) -> Result<Survey> {
        let seed_shape = self.shape.only(self.grid.dims_touching(&["seeds"]));
        let seed_sets = Errors::all(seed_shape.positions(&ORIGIN).map(|position| self.grid.seeds(&position)))?;
        let seeds = seed_sets.iter().max_by_key(|seeds| seeds.count).unwrap_or(&seed_sets[0]).clone();
        let fights = seed_sets.iter().map(|seeds| u128::from(seeds.count)).sum::<u128>()
            * (self.shape.cells() / seed_shape.cells()) as u128;
        if fights > MAX_FIGHTS {
            return Err(Error::at(
                &seeds.place,
                format!("{fights} fights are past the limit of {MAX_FIGHTS}"),
                "use fewer seeds or cells",
            ));
        }
        let base = self.base_policies()?;
        let points = self.shape.only(self.battle_shape.dims() | self.grid.dims_outside(&["metrics", "seeds"]));
        let visit = |index: usize| {
            let position = points.position(index, &ORIGIN);
            self.visit(&position, &base, &seed_sets, probes).map_err(|error| error.context(points.in_cell(&position)))
        };
        let all = (0..points.cells()).into_par_iter().map(visit).try_reduce(Found::default, |mut all, more| {
            all.reached.extend(more.reached);
            all.in_decks.extend(more.in_decks);
            Ok(Found { uses_minstd: all.uses_minstd || more.uses_minstd, ..all })
        });
        let Found { uses_minstd, reached, in_decks } = all.map_err(|error| {
            // Going through again in order makes the report the same on every run.
            let failures = (0..points.cells()).map(visit).filter(Result::is_err).take(8);
            Errors::all(failures).err().unwrap_or(error)
        })?;
        Ok(Survey { seeds, fights: fights as u64, uses_minstd, reached, in_decks })
    }

    fn visit(&self, position: &Position, base: &PolicySet, seed_sets: &[Seeds], probes: &[Probe]) -> Result<Found> {
        let battle = self.battle(position, &[])?;
        let mut reached = BTreeSet::new();
        let mut unreached: Vec<(Section, Placed<String>)> = Vec::new();
        for (_, edit) in self.grid.edits(self.battle_shape.dims(), position) {
            match edit.entry() {
                Some((section, id)) if battle.reaches(section, id) => _ = reached.insert((section.key(), id.into())),
                Some((section, id)) => unreached.push((section, Placed::at(id.into(), &edit.place))),
                None => {}
            }
        }
        let mut errors = Errors::default();
        if !unreached.is_empty() {
            errors.keep(self.battle(position, &unreached));
        }
        for seeds in seed_sets {
            errors.keep(
                seeds
                    .extremes()
                    .into_iter()
                    .try_for_each(|seed| check_seed(&battle, seed))
                    .map_err(|problem| problem.at(&seeds.place)),
            );
        }
        errors.keep(compile_probes(&battle, probes));
        errors.keep(self.members(position));
        let policies = self.policies(self.shape.dims(), position)?;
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
        errors.keep(policies.check(&battle));
        errors.check().map(|()| Found {
            uses_minstd: battle.shuffle == Shuffle::Minstd,
            reached,
            in_decks: battle.cards_in_decks().collect(),
        })
    }
}
