//! Keeping a patched game as hard as it is meant to be: by the numbers of the enemies that matter most, or else by doing less.

use super::advice::{CAUTION, Case, Dial, Turned, numbers_in};
use super::aims::Aims;
use super::measure::Measure;
use super::mend::Mend;
use super::review::{Discovery, percent, say, text};
use super::scene::{Purpose, Stage};
use super::study::Study;
use super::trial::Trial;
use crate::game::Outcome;
use crate::source::Result;

/// A smaller move of the clear rate does not matter.
const LEEWAY: f64 = 0.03;
/// An enemy's number changes by at most this factor, so that it stays the enemy that it was.
const MOST_SCALED: f64 = 1.5;
const MOST_ENEMIES: usize = 4;

#[derive(Default)]
pub struct Remedy {
    /// To enemies, each with its reason.
    pub changes: Vec<(Mend, Discovery)>,
    /// The mends that were only wishes, and that the enemies cannot make up for.
    pub given_up: Vec<Mend>,
}

pub fn is_off(rate: Measure, aim: Measure) -> bool {
    let gap = rate.minus(aim);
    gap.mean.abs() > LEEWAY && (gap.low() > 0.0 || gap.high() < 0.0)
}

pub fn finding(rate: Measure, aim: Measure) -> Discovery {
    Discovery::new("CLEAR_RATE", None, say("patch_off_rate", [percent(rate.mean), percent(aim.mean)]), 0.0)
}

impl Study<'_> {
    fn share_won(&self, purpose: Purpose) -> Result<Measure> {
        let played = self.records(Stage::Whole, purpose, Trial::default(), 0..self.games(1))?;
        Ok(Measure::of(played.records.iter().map(|record| f32::from(record.outcome() == Outcome::Won)), 1.0))
    }

    /// There is none between players.
    pub(super) fn clear_rate(&self) -> Result<Option<Measure>> {
        (!self.catalogue.is_versus).then(|| self.share_won(Purpose::Survey)).transpose()
    }

    /// For each enemy, from the one whose fights take most HP: its own HP or, where that is no plain number, its hardest hit.
    fn difficulty_dials(&self, scale: f64) -> Result<Vec<Dial>> {
        let mut tolls = indexmap::IndexMap::<usize, (usize, f32)>::new();
        for record in &self.survey()?.records {
            record.true_bouts().iter().for_each(|it| tolls.entry(it.site).or_insert((record.bench, 0.0)).1 += it.cost);
        }
        tolls.sort_by(|_, one, _, other| other.1.total_cmp(&one.1));
        let ids = tolls.iter().flat_map(|(site, (bench, _))| self.enemies_at(*bench, *site));
        let dial = |id: &str| {
            let numbers = numbers_in(self.catalogue.spec.at(["enemies", id])?);
            let hits = numbers.iter().filter(|(path, _)| path.last().is_some_and(|key| key == "damage"));
            let (path, from) = numbers.iter().find(|(path, _)| path == &["hp"]).or(hits.max_by_key(|hit| hit.1))?;
            let to = ((*from as f64 * scale).round() as i64).max(1);
            (to != *from).then(|| Dial { path: [&["enemies".into(), id.into()], &path[..]].concat(), from: *from, to })
        };
        Ok(indexmap::IndexSet::<&str>::from_iter(ids).into_iter().filter_map(dial).collect())
    }

    /// What brings the game back to a clear rate once it has these mends, each of which comes with its reason.
    pub(super) fn towards_clear_rate(&self, taken: &[(Mend, Discovery)], aim: Measure, aims: &Aims) -> Result<Remedy> {
        let with = |mends: &[Mend]| self.varied(|it| it.played.mends = mends.to_vec());
        let (mut mends, mut remedy) = (Vec::from_iter(taken.iter().map(|(mend, _)| mend.clone())), Remedy::default());
        let Some(rate) = with(&mends)?.clear_rate()?.filter(|rate| is_off(*rate, aim)) else { return Ok(remedy) };
        let (sign, scale) = if rate.mean > aim.mean { (1.0, MOST_SCALED) } else { (-1.0, 1.0 / MOST_SCALED) };
        let gap = move |study: &Study, purpose: Purpose, _| {
            study.share_won(purpose).map(|rate| Measure { mean: sign * (rate.mean - aim.mean), ..rate })
        };
        let case = Case::of_dials(Vec::new(), [LEEWAY; 2], Box::new(gap), Box::new(|_| text("")));
        let is_free = |dial: &Dial| aims.allows(dial) && taken.iter().all(|(it, _)| it.path[..2] != dial.path[..2]);
        let mut left = (rate.mean - aim.mean).abs();
        for dial in self.difficulty_dials(scale)?.into_iter().filter(is_free).take(MOST_ENEMIES) {
            match case.turn(&with(&mends)?, &dial, CAUTION)? {
                Turned::Serves(mend) => {
                    remedy.changes.push((mend, finding(rate, aim)));
                    return Ok(remedy);
                }
                Turned::Remains { dial, gap, .. } if gap < left - CAUTION * LEEWAY => {
                    mends.push(dial.clone());
                    remedy.changes.push((dial, finding(rate, aim)));
                    left = gap;
                }
                Turned::Remains { .. } => {}
            }
        }
        if left <= LEEWAY {
            return Ok(remedy);
        }
        let culprit = if rate.mean > aim.mean { "TOO_WEAK" } else { "TOO_STRONG" };
        let wishes = taken.iter().filter(|(_, reason)| reason.is_a_wish && reason.id == culprit);
        let mut wishes = Vec::from_iter(wishes.map(|(mend, _)| mend.clone()));
        let kept = most_that_serve(wishes.len(), |count| {
            let fewer = Vec::from_iter(mends.iter().filter(|mend| !wishes[count..].contains(mend)).cloned());
            Ok(gap(&with(&fewer)?, Purpose::Mending, 1)?.mean <= CAUTION * LEEWAY)
        })?;
        Ok(Remedy { given_up: wishes.split_off(kept), ..remedy })
    }
}

/// The largest count that serves, or else 0. It halves the range.
fn most_that_serve(mut too_many: usize, serves: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let mut most = 0;
    while most + 1 < too_many {
        let count = most.midpoint(too_many);
        *(if serves(count)? { &mut most } else { &mut too_many }) = count;
    }
    Ok(most)
}
