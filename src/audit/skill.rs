//! How much better a good player does, and which verdicts are theirs alone.

use super::appraisal::{Band, Verdict, worth_of};
use super::measure::Measure;
use super::review::{Review, say};
use super::scene::{Purpose, Stage};
use super::study::Study;
use super::survey::Footing;
use super::trial::{Skill, Trial};
use crate::source::Result;

pub const PLAYERS: [&str; 3] = ["random", "naive", "auto"];
const SKILLS: [Skill; 3] = [Skill::Random, Skill::Naive, Skill::Good];

#[derive(Default)]
pub struct Findings {
    /// By `PLAYERS`. Between players, each meets `auto`.
    pub results: Vec<Measure>,
    /// What each card is worth among naive players.
    pub worths: Vec<(usize, Measure)>,
    pub review: Review,
}

impl Study<'_> {
    pub fn skill(&self) -> Result<Findings> {
        let mut findings = Findings::default();
        let Some(footing) = self.footing()?.ok().filter(|_| !self.is_hurried()) else { return Ok(findings) };
        let trials = SKILLS.map(|skill| Trial { skills: [skill, Skill::Good], ..Trial::default() });
        let scores = footing.study.scores(Stage::Whole, Purpose::Survey, trials.into(), 0..self.games(4))?.scores;
        findings.results = scores.iter().map(|scores| Measure::of(scores.iter().copied(), footing.range)).collect();
        if self.learns() {
            let gains = [1, 0].map(|other| self.size(Measure::of_gains(&scores[2], &scores[other], footing.range)));
            findings.review.remarks.push(say("audit_skill", gains));
            footing.compare_verdicts(&mut findings)?;
        }
        Ok(findings)
    }
}

impl Footing<'_> {
    fn compare_verdicts(&self, findings: &mut Findings) -> Result<()> {
        let (catalogue, mut good) = (&self.study.catalogue, self.appraisals(false)?);
        good.retain(|it| it.is_a_peer(&catalogue.items) && catalogue.items[it.item].zone == Some(catalogue.home));
        let cards = Vec::from_iter(good.iter().map(|it| it.item));
        let gains = self.gains(&self.study, &cards, Purpose::Worth, [0, 1, 4], Skill::Naive)?;
        let naive = Vec::from_iter(gains.iter().map(|gains| worth_of(gains, 0, self.range)));
        let (band, mut needs_skill, mut only_for_naive) = (Band::of(&naive, self), Vec::new(), Vec::new());
        for (good, naive) in good.iter().zip(&naive) {
            let (name, [strong, weak]) = (catalogue.items[good.item].name.as_str(), band.excesses(*naive));
            // The line may have moved where the card has not.
            let shift = naive.less(band.median).minus(good.all.less(good.band.median));
            match good.verdict {
                _ if !shift.leaves_out_0() => {}
                Verdict::Strong if shift.mean < 0.0 && naive.high() < band.centre + band.above => {
                    needs_skill.push(name)
                }
                Verdict::Weak if shift.mean > 0.0 && naive.low() > band.centre - band.below => needs_skill.push(name),
                Verdict::Fair if self.card_bar().is_cleared(strong.max(weak)) => only_for_naive.push(name),
                _ => {}
            }
        }
        findings.review.remark_on("audit_needs_skill", needs_skill);
        findings.review.remark_on("audit_only_for_naive", only_for_naive);
        findings.worths = cards.into_iter().zip(naive).collect();
        Ok(())
    }
}
