//! Measuring every card against the same games without it, with more games where a verdict hangs.

use std::ops::Range;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::super::catalogue::{FEWEST_PEERS, Genre, Role};
use super::super::games::{Purpose, Skill, Stage, Trial};
use super::super::measure::{Bar, Measure, median, telling};
use super::super::study::Study;
use super::super::survey::{HARDLY_EVER, Survey};
use crate::source::Result;

/// How often the games of an open verdict are doubled, and for how many cards at most, besides one in twenty.
const DOUBLINGS: u32 = 2;
const MOST_OPEN: usize = 6;
/// A card is out of line so many of its peers' spreads above the typical one, or below.
const SPREADS: [f64; 2] = [3.0, 2.5];
/// Or by this share of all that is at stake, however far apart its peers are.
const OF_THE_STAKE: f64 = 0.4;
/// From a median absolute deviation to a standard one.
const TO_SPREAD: f64 = 1.4826;
/// Any good card is missed when it is banned, so a ban has to cost so many times the least that matters.
const BAN_ALLOWANCE: f64 = 5.0;
pub const NOT_JUDGED: &str = "not judged";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Lever {
    /// The card is put in a deck.
    Gift,
    /// One player may not take it.
    Ban,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Verdict {
    Strong,
    Weak,
    Fair,
    Open,
    /// It is weak in the average deck, and perhaps not in its best.
    BuildAround,
    /// `auto` hardly ever takes it, so a ban shows nothing.
    Shunned,
    Staple,
    /// The starting deck hardly wins without it.
    Needed,
    /// It has too few peers.
    Alone,
}

/// What is typical of some peers, and how far a fair card may lie above and below that.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Band {
    pub centre: f64,
    pub above: f64,
    pub below: f64,
    /// Less than this does not matter.
    least: f64,
    /// Most peers are not worth taking, and the centre is that of the rest.
    pub is_of_the_useful: bool,
}

impl Band {
    /// Among cards that are mostly useless, every sound one would look too strong.
    pub fn of(peers: &[Measure], lever: Lever, survey: &Survey) -> Band {
        let all = Band::around(peers, lever, survey);
        let is_useful = |peer: &Measure| peer.low() > 0.0 && peer.mean > all.centre + all.least;
        let useful = Vec::from_iter(peers.iter().copied().filter(is_useful));
        let raised = (all.centre < 0.0 && useful.len() >= FEWEST_PEERS).then(|| Band::around(&useful, lever, survey));
        match raised.filter(|raised| raised.centre + raised.above > all.centre + all.above) {
            Some(raised) => Band { below: raised.centre - all.centre + all.below, is_of_the_useful: true, ..raised },
            None => all,
        }
    }

    fn around(peers: &[Measure], lever: Lever, survey: &Survey) -> Band {
        let (centre, least) = (median(peers.iter().map(|peer| peer.mean)), lever.least(survey));
        let spread = TO_SPREAD * median(peers.iter().map(|peer| (peer.mean - centre).abs()));
        let [above, below] = SPREADS.map(|spreads| (spreads * spread).min(OF_THE_STAKE * survey.stake).max(least));
        Band { centre, above, below, least, is_of_the_useful: false }
    }

    /// By how many errors a worth is too high, and too low.
    pub fn excesses(self, worth: Measure) -> [f64; 2] {
        [worth.above(self.centre + self.above), -worth.above(self.centre - self.below)]
    }
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Appraisal {
    pub item: usize,
    pub lever: Lever,
    pub all: Measure,
    /// Early and late.
    pub halves: Option<[Measure; 2]>,
    pub band: Band,
    pub verdict: Verdict,
    /// The games that show it doing good, and harm.
    pub telling: [u64; 2],
}

impl Appraisal {
    /// Whether other cards are held against it.
    pub fn is_a_peer(&self) -> bool {
        !matches!(self.verdict, Verdict::Staple | Verdict::Needed)
    }

    pub fn verdict_name(&self) -> &'static str {
        let Appraisal { all, band: Band { centre, least, .. }, .. } = *self;
        match self.verdict {
            Verdict::Strong => "too strong",
            Verdict::Weak => "too weak",
            Verdict::Fair if all.mean > centre + least && all.low() > centre => "fair, but strong",
            Verdict::Fair if all.mean < centre - least && all.high() < centre => "fair, but weak",
            Verdict::Fair => "fair",
            Verdict::Open => "open",
            Verdict::BuildAround => "needs its deck",
            Verdict::Shunned => "not bought",
            Verdict::Staple | Verdict::Needed | Verdict::Alone => NOT_JUDGED,
        }
    }
}

impl Lever {
    pub fn trial(self, study: &Study, item: usize) -> Trial {
        match self {
            Lever::Gift => Trial { removals: study.other_copies(item), ..Trial::giving(&[item], study.dose()) },
            Lever::Ban => Trial::banning(vec![item]),
        }
    }

    fn least(self, survey: &Survey) -> f64 {
        survey.least * if self == Lever::Ban { BAN_ALLOWANCE } else { 1.0 }
    }
}

impl Study<'_> {
    pub(in super::super) fn lever(&self) -> Lever {
        if self.catalogue.genre == Genre::Market { Lever::Ban } else { Lever::Gift }
    }

    /// To a deck that has a broken card, drafted or from the start, one more adds little. So what is weighed is the first.
    pub(in super::super) fn other_copies(&self, item: usize) -> Vec<usize> {
        let are_removed = self.catalogue.genre == Genre::Battle && self.catalogue.items[item].role == Role::Judged;
        Vec::from_iter(are_removed.then_some(item))
    }

    /// The starting cards that a deck hardly wins without, such as its only attack. Any of them would seem too strong.
    fn needed(&self, items: &[usize]) -> Result<Vec<usize>> {
        let starters = items.iter().filter(|item| self.catalogue.items[**item].is_in_starting_deck);
        let starters = Vec::from_iter(starters.flat_map(|item| self.other_copies(*item)));
        if starters.is_empty() || self.battles[0].has_objective() {
            return Ok(Vec::new());
        }
        let trials = Vec::from_iter(starters.iter().map(|item| Trial { removals: vec![*item], ..Trial::default() }));
        let games = self.count.div_ceil(8);
        let won = self.records(Stage::Anywhere, Purpose::Survey, &trials, 0..games, |_, record| record.is_won)?;
        let is_hopeless = |won: &[bool]| (won.iter().filter(|it| **it).count() as f64) < HARDLY_EVER * games as f64;
        Ok(starters.into_iter().zip(won).filter(|(_, won)| is_hopeless(won)).map(|(item, _)| item).collect())
    }

    /// By item and game, what having it does.
    pub(in super::super) fn gains(
        &self,
        lever: Lever,
        items: impl IntoIterator<Item = usize>,
        skill: Skill,
        purpose: Purpose,
        offsets: Range<u64>,
    ) -> Result<Vec<Vec<f32>>> {
        let changed = items.into_iter().map(|item| Trial { skills: [skill; 2], ..lever.trial(self, item) });
        let trials = Vec::from_iter(changed.flat_map(|trial| [trial.control(), trial]));
        let sign = if lever == Lever::Gift { 1.0 } else { -1.0 };
        let gains =
            |pair: &[Vec<f32>]| pair[0].iter().zip(&pair[1]).map(|(plain, changed)| sign * (changed - plain)).collect();
        Ok(self.scores(Stage::Anywhere, purpose, &trials, offsets)?.chunks(2).map(gains).collect())
    }

    pub(in super::super) fn card_bar(&self) -> Bar {
        Bar { tests: self.catalogue.items.len() * (1 + DOUBLINGS as usize) }
    }

    /// Cards that go to the same zone are peers, and so are relics.
    pub(in super::super) fn appraisals(&self, of_relics: bool, lever: Lever) -> Result<Vec<Appraisal>> {
        self.once(&format!("appraisals {of_relics} {lever:?}"), || {
            let (survey, mut classes, mut all) = (self.survey()?, IndexMap::<_, Vec<usize>>::new(), Vec::new());
            for index in self.catalogue.indices(|item| item.role != Role::Starter && item.zone.is_none() == of_relics) {
                classes.entry(self.catalogue.items[index].zone).or_default().push(index);
            }
            for (zone, items) in classes {
                let is_main = zone == Some(self.catalogue.home) && lever == self.lever();
                all.extend(self.appraise(&items, lever, self.count.div_ceil(if is_main { 1 } else { 4 }), &survey)?);
            }
            Ok(all)
        })
    }

    fn appraise(&self, items: &[usize], lever: Lever, games: u64, survey: &Survey) -> Result<Vec<Appraisal>> {
        let (mut gains, mut open) = (vec![Vec::new(); items.len()], Vec::from_iter(0..items.len()));
        let (mut offsets, mut appraisals, needed) = (0..games, Vec::new(), self.needed(items)?);
        for _ in 0..=DOUBLINGS {
            let more =
                self.gains(lever, open.iter().map(|nth| items[*nth]), Skill::Good, Purpose::Worth, offsets.clone())?;
            open.iter().zip(more).for_each(|(nth, more)| gains[*nth].extend(more));
            appraisals = self.weigh(items, &needed, &gains, lever, survey);
            let nearness = |nth: &usize| {
                let [strong, weak] = appraisals[*nth].band.excesses(appraisals[*nth].all);
                strong.max(weak)
            };
            open.retain(|nth| appraisals[*nth].verdict == Verdict::Open && nearness(nth) > -0.5);
            open.sort_by(|one, other| nearness(other).total_cmp(&nearness(one)));
            open.truncate(MOST_OPEN + items.len() / 20);
            offsets = offsets.end..2 * offsets.end;
            if open.is_empty() {
                break;
            }
        }
        Ok(appraisals)
    }

    fn weigh(
        &self,
        items: &[usize],
        needed: &[usize],
        gains: &[Vec<f32>],
        lever: Lever,
        survey: &Survey,
    ) -> Vec<Appraisal> {
        let is_judged = |item: &usize| self.catalogue.items[*item].role == Role::Judged && !needed.contains(item);
        let measures = Vec::from_iter(gains.iter().map(|gains| Measure::of(gains.iter().copied(), survey.range)));
        let peers = Vec::from_iter(items.iter().zip(&measures).filter(|(item, _)| is_judged(item)).map(|(_, it)| *it));
        let (band, bar) = (Band::of(&peers, lever, survey), self.card_bar());
        let appraisal = |((item, gains), all): ((&usize, &Vec<f32>), Measure)| {
            let verdict = match band.excesses(all) {
                _ if needed.contains(item) => Verdict::Needed,
                _ if !is_judged(item) => Verdict::Staple,
                _ if peers.len() < FEWEST_PEERS => Verdict::Alone,
                [strong, _] if bar.is_cleared(strong) => Verdict::Strong,
                _ if lever == Lever::Ban && self.is_shunned(*item, survey) => Verdict::Shunned,
                [_, weak] if bar.is_cleared(weak) => Verdict::Weak,
                _ if all.high() < band.centre + band.above && all.low() > band.centre - band.below => Verdict::Fair,
                _ => Verdict::Open,
            };
            let half = |is_late: bool| {
                let games = gains.iter().zip(0..).filter(|(_, offset)| self.is_late(*offset) == is_late);
                Measure::of(games.map(|(gain, _)| *gain), survey.range)
            };
            Appraisal {
                halves: (!self.catalogue.is_versus()).then(|| [false, true].map(half)),
                telling: [1.0, -1.0].map(|sign| telling(gains.iter().map(|gain| sign * gain))),
                item: *item,
                lever,
                all,
                band,
                verdict,
            }
        };
        items.iter().zip(gains).zip(measures).map(appraisal).collect()
    }
}
