//! Keeping a patched game as hard as it is meant to be: by the enemies that matter most, by what the player starts with, or else by doing less.

use super::advice::{CAUTION, Case, Dial, Turned, numbers_in};
use super::aims::Aims;
use super::catalogue::{Item, Role};
use super::changes::{Change, mends_of};
use super::inspection::Inspection;
use super::measure::Measure;
use super::mend::Mend;
use super::review::{Discovery, percent, say, text};
use super::rivals::PLAIN_GOODS;
use super::scene::{Purpose, Stage};
use super::study::Study;
use super::trial::Trial;
use crate::game::Outcome;
use crate::source::Result;

pub const MISSED: &str = "CLEAR_RATE";
/// A smaller move of the clear rate does not matter.
const LEEWAY: f64 = 0.03;
const NEAR_ENOUGH: f64 = CAUTION * LEEWAY;
/// A number changes by at most this factor, so that an enemy or a relic stays what it was.
const MOST_SCALED: f64 = 1.5;
/// A starting card's changes by less, since every other card is chosen against it.
const MOST_SCALED_IN_A_CARD: f64 = 1.2;
const MOST_TURNED: usize = 4;

/// The designer's, or else the rate that there was. A spike's difficulty was the fault, so nothing is to make up for easing it.
pub fn aim<'a>(aims: &Aims, before: &Inspection, changes: impl IntoIterator<Item = &'a Change>) -> Option<Measure> {
    let kept = before.clear_rate.filter(|_| changes.into_iter().all(|change| change.reason.id != "SPIKE"));
    aims.clear_rate.map(|mean| Measure { mean, ..Measure::default() }).or(kept)
}

pub fn miss(rate: Measure, aim: Measure) -> Option<Discovery> {
    let (gap, sentence) = (rate.minus(aim), say("patch_off_rate", [percent(rate.mean), percent(aim.mean)]));
    (gap.mean.abs() > LEEWAY && gap.leaves_out_0()).then(|| Discovery::new(MISSED, None, sentence, 0.0))
}

fn scale(factor: f64, is_raised: bool) -> f64 {
    if is_raised { factor } else { 1.0 / factor }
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

    /// An entry's own HP or, where that is no plain number, the most that it deals, blocks or heals.
    fn main_dial(&self, section: &str, id: &str, scale: f64) -> Option<Dial> {
        let numbers = numbers_in(self.catalogue.spec.at([section, id])?);
        let goods = numbers.iter().filter(|(path, _)| path.last().is_some_and(|key| PLAIN_GOODS.contains(&&**key)));
        let main = goods.max_by_key(|(path, number)| (path.last().is_some_and(|key| key == "damage"), *number));
        let (path, from) = numbers.iter().find(|(path, _)| path == &["hp"]).or(main)?;
        let to = ((*from as f64 * scale).round() as i64).max(1);
        (to != *from).then(|| Dial { path: [&[section.into(), id.into()], &path[..]].concat(), from: *from, to })
    }

    /// From the enemy whose fights take most HP.
    fn costliest_enemies(&self, is_raised: bool) -> Result<Vec<Dial>> {
        let mut tolls = indexmap::IndexMap::<usize, (usize, f32)>::new();
        for record in &self.survey()?.records {
            record.true_bouts().iter().for_each(|it| tolls.entry(it.site).or_insert((record.bench, 0.0)).1 += it.cost);
        }
        tolls.sort_by(|_, one, _, other| other.1.total_cmp(&one.1));
        let ids = tolls.iter().flat_map(|(site, (bench, _))| self.enemies_at(*bench, *site));
        let ids = indexmap::IndexSet::<&str>::from_iter(ids);
        Ok(ids.into_iter().filter_map(|id| self.main_dial("enemies", id, scale(MOST_SCALED, is_raised))).collect())
    }

    /// These are in every fight, so one number can do what those of many enemies cannot. Relics come first, and then the commonest cards.
    fn starting_kit(&self, is_raised: bool) -> Vec<Dial> {
        let items = self.catalogue.items.iter();
        let mut kit = Vec::from_iter(items.filter(|item| item.role == Role::Basic && item.is_owned_at_first()));
        kit.sort_by_key(|item| (item.zone.is_some(), std::cmp::Reverse(item.starting_copies)));
        let dial = |item: &Item| {
            let most = if item.zone.is_some() { MOST_SCALED_IN_A_CARD } else { MOST_SCALED };
            self.main_dial(item.section(), &item.id, scale(most, is_raised))
        };
        kit.into_iter().filter_map(dial).collect()
    }

    fn with_more(&self, mends: &[Mend]) -> Result<Study<'_>> {
        self.varied(|it| it.played.mends.extend_from_slice(mends))
    }

    /// Of some dials that serve together, the fewest that do, with the last one turned no further than it has to be.
    /// It starts from them all, since at a low clear rate what one does alone is lost in the noise.
    fn least_of(&self, mut dials: Vec<Dial>, case: &Case) -> Result<Vec<Mend>> {
        for nth in (0..dials.len()).rev() {
            let others = [&dials[..nth], &dials[nth + 1..]].concat();
            if !others.is_empty() && (case.gap)(&self.with_more(&others)?, Purpose::Mending, 1)?.mean <= NEAR_ENOUGH {
                dials = others;
            }
        }
        let Some(last) = dials.pop() else { return Ok(dials) };
        let eased = match case.turn(&self.with_more(&dials)?, &last, CAUTION)? {
            Turned::Serves(mend) => Some(mend),
            Turned::Remains { dial, .. } => Some(dial).filter(|dial| dial.to != dial.from),
        };
        Ok(dials.into_iter().chain(eased).collect())
    }

    /// The mends from the first set of dials that narrows a gap, and what is left of it.
    fn first_that_helps(&self, sets: [Vec<Dial>; 2], case: &Case, gap: f64) -> Result<(Vec<Mend>, f64)> {
        for dials in sets.into_iter().filter(|dials| !dials.is_empty()) {
            let at_the_limit = (case.gap)(&self.with_more(&dials)?, Purpose::Mending, 1)?.mean;
            if at_the_limit <= NEAR_ENOUGH {
                return Ok((self.least_of(dials, case)?, 0.0));
            } else if at_the_limit < gap - NEAR_ENOUGH {
                return Ok((dials, at_the_limit));
            }
        }
        Ok((Vec::new(), gap))
    }

    /// Adds to a round's changes what brings the game back to a clear rate. It takes out the wishes that nothing makes up for, and gives their ids.
    pub(super) fn keep_clear_rate(
        &self,
        changes: &mut Vec<Change>,
        aim: Measure,
        seen: &Inspection,
        aims: &Aims,
    ) -> Result<Vec<String>> {
        // One who still took the cards that were nerfed would make the game seem harder than it is.
        let changed = self.relearnt(&mends_of(changes))?;
        let rate = changed.share_won(Purpose::Survey)?;
        let Some(reason) = miss(rate, aim) else { return Ok(Vec::new()) };
        let is_too_easy = rate.mean > aim.mean;
        let (sign, culprit) = if is_too_easy { (1.0, "TOO_WEAK") } else { (-1.0, "TOO_STRONG") };
        let gap = move |study: &Study, purpose: Purpose, _| {
            study.share_won(purpose).map(|rate| Measure { mean: sign * (rate.mean - aim.mean), ..rate })
        };
        let case = Case::of_dials(Vec::new(), [LEEWAY; 2], Box::new(gap), Box::new(|_| text("")));
        // The player's own things are touched only where no enemy helps.
        let mut levers = [self.costliest_enemies(is_too_easy)?, self.starting_kit(!is_too_easy)];
        for dials in &mut levers {
            dials.retain(|dial| aims.allows(dial) && !changes.iter().any(|change| change.is_of_the_same_entry(dial)));
            dials.truncate(MOST_TURNED);
        }
        let (remedy, left) = changed.first_that_helps(levers, &case, (rate.mean - aim.mean).abs())?;
        let wishes = changes.iter().filter(|it| left > LEEWAY && it.reason.need.is_a_wish() && it.reason.id == culprit);
        let wishes = Vec::from_iter(wishes.map(|wish| wish.mend.clone()));
        changes.extend(remedy.into_iter().map(|mend| Change::new(mend, reason.headline(), seen)));
        let kept = most_that_serve(wishes.len(), |count| {
            let mut fewer = mends_of(changes);
            fewer.retain(|mend| !wishes[count..].contains(mend));
            Ok(gap(&self.relearnt(&fewer)?, Purpose::Mending, 1)?.mean <= NEAR_ENOUGH)
        })?;
        changes.retain(|change| !wishes[kept..].contains(&change.mend));
        Ok(wishes[kept..].iter().map(|mend| mend.path[1].clone()).collect())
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
