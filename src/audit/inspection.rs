//! A whole audit of one version of a game, as a round of a patch needs it.

use indexmap::IndexMap;

use super::catalogue::Role;
use super::measure::Measure;
use super::mend::Mend;
use super::review::Discovery;
use super::study::Study;
use super::subject::Scaling;
use crate::source::Result;

#[derive(Default)]
pub struct Inspection {
    /// From the worst.
    pub(super) discoveries: Vec<Discovery>,
    /// By section and id.
    pub(super) worths: IndexMap<(&'static str, String), Measure>,
    /// Those that the worths were weighed against.
    pub(super) foes: Option<Scaling>,
    pub clear_rate: Option<Measure>,
    pub(super) viable_ways: Option<usize>,
    /// Whether every method has had its say.
    pub(super) is_whole: bool,
}

/// That of its card or relic in `Inspection::worths`.
pub fn key_of(mend: &Mend) -> Option<(&'static str, String)> {
    ["cards", "statuses"].into_iter().find(|section| *section == mend.path[0]).map(|it| (it, mend.path[1].clone()))
}

impl Study<'_> {
    /// Relics take longest of all to weigh, so a patch keeps their worths until it changes one that a run can offer.
    pub(super) fn keeps_its_relics(&self) -> bool {
        let mut offered = self.catalogue.items.iter().filter(|item| item.zone.is_none() && item.role == Role::Peer);
        offered.all(|relic| self.subject.patch.iter().all(|mend| mend.path[..2] != ["statuses", &relic.id]))
    }

    /// Unless it has to be whole, it leaves out the slow methods once it has a number to change.
    pub(super) fn inspect(&self, original: &Study, is_whole: bool) -> Result<Inspection> {
        let mut found = Inspection { clear_rate: self.clear_rate()?, ..Inspection::default() };
        let mut weigh = |of_relics: bool| {
            let weigher = if of_relics && self.keeps_its_relics() { original } else { self };
            let weighed = weigher.worth(of_relics)?;
            found.foes = found.foes.or(weighed.foes);
            for appraisal in weighed.worths.iter().map(|worth| &worth.appraisal) {
                let twins = weigher.catalogue.twins_of(appraisal.item);
                found.worths.extend(twins.map(|item| ((item.section(), item.id.clone()), appraisal.all)));
            }
            Result::<_>::Ok(weighed.review)
        };
        let mut reviews = vec![weigh(false)?, self.loops()?.review, self.difficulty()?.review];
        let has_advice = reviews.iter().flat_map(|review| &review.discoveries).any(|it| it.advice.is_some());
        if is_whole || !has_advice {
            let ways = self.ways()?;
            reviews.extend([weigh(true)?, self.combos()?.review, self.seat_edges()?.review, self.overview()?]);
            found.viable_ways = (!ways.ways.is_empty()).then(|| ways.ways.iter().filter(|way| way.is_viable).count());
            found.is_whole = true;
            reviews.push(ways.review);
        }
        found.discoveries.extend(reviews.into_iter().flat_map(|review| review.discoveries));
        found.discoveries.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        Ok(found)
    }
}
