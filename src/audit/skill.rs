//! How much better a good player does, and which verdicts are theirs alone.

use serde::{Deserialize, Serialize};

use super::catalogue::Role;
use super::games::{Purpose, Skill, Stage, Trial};
use super::measure::Measure;
use super::review::{Review, listing, say};
use super::study::Study;
use super::worth::{Band, Verdict};
use crate::source::Result;

pub const PLAYERS: [&str; 3] = ["random", "naive", "auto"];
const SKILLS: [Skill; 3] = [Skill::Random, Skill::Naive, Skill::Good];

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    /// By `PLAYERS`. Between players, each meets `auto`.
    pub results: Vec<Measure>,
    /// What each card is worth among naive players.
    pub worths: Vec<(usize, Measure)>,
    pub review: Review,
}

impl Study<'_> {
    pub fn skill(&self) -> Result<Findings> {
        self.once("skill", || {
            let survey = self.survey()?;
            let trials = SKILLS.map(|skill| Trial { skills: [skill, Skill::Good], ..Trial::default() });
            let scores = self.scores(Stage::Whole, Purpose::Survey, &trials, 0..self.count.div_ceil(2))?;
            let results = Vec::from_iter(scores.iter().map(|scores| Measure::of(scores.iter().copied(), survey.range)));
            let mut findings = Findings { results, ..Findings::default() };
            if self.has_learnt && survey.obstacle.is_none() {
                let gains = [1, 0].map(|other| self.size(Measure::of_gains(&scores[2], &scores[other], survey.range)));
                findings.review.remarks.push(say("audit_skill", gains));
                self.compare_verdicts(&mut findings, &survey)?;
            }
            Ok(findings)
        })
    }

    fn compare_verdicts(&self, findings: &mut Findings, survey: &super::survey::Survey) -> Result<()> {
        let (lever, items) = (self.lever(), &self.catalogue.items);
        let mut good = self.appraisals(false, lever)?;
        good.retain(|it| items[it.item].role == Role::Judged && items[it.item].zone == Some(self.catalogue.home));
        let cards = good.iter().map(|it| it.item);
        let gains = self.gains(lever, cards, Skill::Naive, Purpose::Worth, 0..self.count.div_ceil(4))?;
        let naive = Vec::from_iter(gains.into_iter().map(|gains| Measure::of(gains, survey.range)));
        let peers = good.iter().zip(&naive).filter(|(good, _)| good.is_a_peer());
        let band = Band::of(&Vec::from_iter(peers.map(|(_, naive)| *naive)), lever, survey);
        let mut changed = [("audit_needs_skill", Vec::new()), ("audit_only_for_naive", Vec::new())];
        for (good, naive) in good.iter().zip(&naive) {
            let (name, [strong, weak]) = (items[good.item].name.as_str(), band.excesses(*naive));
            match good.verdict {
                Verdict::Strong if naive.high() < band.centre + band.above => changed[0].1.push(name),
                Verdict::Weak if naive.low() > band.centre - band.below => changed[0].1.push(name),
                Verdict::Fair if self.card_bar().is_cleared(strong.max(weak)) => changed[1].1.push(name),
                _ => {}
            }
        }
        let said = changed
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(key, names)| say(key, [listing(names, 12)]));
        let said = Vec::from_iter(said);
        findings.review.remarks.extend(if said.is_empty() { vec![say("audit_same_for_naive", [])] } else { said });
        findings.worths = good.iter().map(|it| it.item).zip(naive).collect();
        Ok(())
    }
}
