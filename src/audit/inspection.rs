//! A whole audit of one version of a game, as a round of a patch needs it.

use indexmap::IndexMap;

use super::catalogue::SECTIONS;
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
    SECTIONS.into_iter().find(|section| *section == mend.path[0]).map(|it| (it, mend.path[1].clone()))
}

impl Study<'_> {
    /// Unless it has to be whole, it leaves out the slow methods once it has a number to change.
    /// Its relics' worths are those of an `earlier` version, if it is given one.
    pub(super) fn inspect(&self, earlier: Option<&Study>, is_whole: bool) -> Result<Inspection> {
        let mut found = Inspection { clear_rate: self.clear_rate()?, ..Inspection::default() };
        let mut weigh = |of_relics: bool| {
            let weigher = earlier.filter(|_| of_relics).unwrap_or(self);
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
