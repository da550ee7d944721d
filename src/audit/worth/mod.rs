//! What each card and relic is worth, and which are far from their peers.

mod appraisal;
mod findings;

use serde::{Deserialize, Serialize};

use super::catalogue::{Genre, Role};
use super::games::{Purpose, Stage, Trial};
use super::measure::Measure;
use super::review::{Review, listing, say};
use super::study::Study;
use crate::source::Result;
pub use appraisal::{Appraisal, Band, Lever, NOT_JUDGED, Verdict};

/// Partners in a card's best deck.
const PARTNERS: usize = 2;

#[derive(Clone, Deserialize, Serialize)]
pub struct Worth {
    pub appraisal: Appraisal,
    /// In a deck that also has the cards that suit it best, and those.
    pub best: Option<(Measure, Vec<usize>)>,
    /// Its fair cost, as far as that is known.
    pub fair: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    pub worths: Vec<Worth>,
    pub review: Review,
}

impl Study<'_> {
    pub fn worth(&self, of_relics: bool) -> Result<Findings> {
        self.once(&format!("worth {of_relics}"), || {
            let survey = self.survey()?;
            if survey.obstacle.is_some() {
                return Ok(Findings::default());
            }
            let mut worths = Vec::new();
            let partners =
                if of_relics { Vec::new() } else { self.pairs()?.partners(self.catalogue.items.len(), PARTNERS) };
            for appraisal in self.appraisals(of_relics, self.lever())? {
                let partners = partners.get(appraisal.item).filter(|partners| !partners.is_empty());
                worths.push(Worth {
                    best: partners.map(|them| (Measure::default(), them.clone())),
                    fair: None,
                    appraisal,
                });
            }
            self.weigh_in_best_decks(&mut worths, survey.range)?;
            let mut review = Review { discoveries: self.judge(&mut worths, &survey)?, remarks: Vec::new() };
            let named = |verdict: Verdict| {
                let with_it = worths.iter().filter(|worth| worth.appraisal.verdict == verdict);
                Vec::from_iter(with_it.map(|worth| self.catalogue.items[worth.appraisal.item].name.as_str()))
            };
            let staples = if self.catalogue.genre == Genre::Market { "audit_staples" } else { "audit_filler" };
            let kinds = [
                (Verdict::Staple, staples),
                (Verdict::Needed, "audit_needed"),
                (Verdict::Alone, "audit_alone"),
                (Verdict::Shunned, "audit_shunned"),
                (Verdict::Open, "audit_open"),
            ];
            for (names, key) in kinds.map(|(verdict, key)| (named(verdict), key)) {
                review.remarks.extend((!names.is_empty()).then(|| say(key, [listing(names, 12)])));
            }
            if worths.iter().any(|worth| worth.appraisal.band.is_of_the_useful) {
                review.remarks.push(say("audit_mostly_useless", []));
            }
            let offered = self.catalogue.items.iter().filter(|item| item.role != Role::Starter);
            let ids = std::collections::HashSet::<&str>::from_iter(offered.map(|item| &*item.id));
            let cards = self.catalogue.spec.get("cards").into_iter().flat_map(|cards| cards.keys());
            let left_out = Vec::from_iter(cards.filter(|id| !of_relics && !ids.contains(id) && !id.ends_with('+')));
            review.remarks.extend((!left_out.is_empty()).then(|| say("audit_left_out", [listing(left_out, 12)])));
            Ok(Findings { worths, review })
        })
    }

    /// The partners were chosen on other seeds, so these are not flattered by the choice.
    fn weigh_in_best_decks(&self, worths: &mut [Worth], range: f64) -> Result<()> {
        let (dose, games) = (self.dose(), self.count.div_ceil(if self.catalogue.genre == Genre::Run { 6 } else { 2 }));
        let mut wanted =
            Vec::from_iter(worths.iter_mut().filter_map(|worth| Some((worth.appraisal.item, worth.best.as_mut()?))));
        let both = |(item, (_, partners)): &(usize, &mut (Measure, Vec<usize>))| {
            let without = Trial { removals: self.other_copies(*item), ..Trial::giving(partners, dose) };
            [Trial { gifts: [without.gifts.clone(), vec![vec![*item]; dose]].concat(), ..without.clone() }, without]
        };
        let trials = Vec::from_iter(wanted.iter().flat_map(both));
        let scores =
            self.scores(Stage::Anywhere, Purpose::BestDeck, &trials, 0..if trials.is_empty() { 0 } else { games })?;
        for ((_, best), pair) in wanted.iter_mut().zip(scores.chunks(2)) {
            best.0 = Measure::of_gains(&pair[0], &pair[1], range);
        }
        Ok(())
    }
}
