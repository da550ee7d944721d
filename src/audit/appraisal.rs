//! Measuring every card against the same games without it, with more games where a verdict hangs.

use indexmap::IndexMap;

use super::catalogue::{FEWEST_PEERS, Item, Role, Supply};
use super::measure::{Bar, Measure, mean, median};
use super::scene::{Purpose, Setting, Stage};
use super::study::Study;
use super::survey::{Footing, HARDLY};
use super::trial::{Skill, Trial};
use crate::source::Result;

/// How often the games of an open verdict are doubled, and for how many cards at most, besides one in twenty.
const DOUBLINGS: u32 = 2;
const MOST_OPEN: usize = 6;
/// A card is out of line so many of its peers' spreads above the typical one, or below.
const SPREADS: [f64; 2] = [3.0, 2.5];
/// Or by this share of all that is at stake, however far apart its peers are.
const OF_THE_STAKE: f64 = 0.4;
/// A card that is so many times further out than another shapes the game in which that one was weighed, which then stays open.
const DWARFED: f64 = 10.0;
/// From a median absolute deviation to a standard one.
const TO_SPREAD: f64 = 1.4826;
/// Any good ware helps the one player who may buy it, so it has to be worth so many times the least that matters.
const WARE_ALLOWANCE: f64 = 5.0;
/// Fewer useful cards than one in so many are outliers, which make the rest useless.
const PEERS_PER_USEFUL: usize = 5;
/// With more kinds of fight than this each is met seldom, so a card gets twice the games.
const MANY_FIGHTS: usize = 25;
/// Cards that a second learning plays too.
const SECOND_OPINIONS: usize = 24;
pub const NOT_JUDGED: &str = "not judged";

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Strong,
    Weak,
    Fair,
    Open,
    /// It is weak in the usual deck, and not in its best.
    BuildAround,
    /// It is not meant to be as good as the others, and is not too strong.
    Basic,
    /// The starting deck hardly wins without it.
    Needed,
    /// It has too few peers.
    Alone,
    /// It is weak, but part of its rule may be yet to be written.
    Unfinished,
}

/// What is typical of some peers, and how far a fair card may lie above and below that.
#[derive(Clone, Copy, Default)]
pub struct Band {
    pub centre: f64,
    /// Of all the peers, useful or not.
    pub median: f64,
    pub above: f64,
    pub below: f64,
    /// Less than this does not matter.
    pub least: f64,
    /// How far below the centre a card is both unlike its peers and worse than none, whether or not that is enough to matter.
    pub harmful: f64,
    /// Most peers are not worth taking, and the centre is that of the rest.
    pub is_of_the_useful: bool,
    /// The designer has given it, and its peers have no say.
    pub is_given: bool,
}

impl Band {
    /// Among cards that are mostly useless, every sound one would look too strong.
    pub fn of(peers: &[Measure], footing: &Footing) -> Band {
        let all = Band::around(peers, footing);
        let is_useful = |peer: &Measure| peer.low() > 0.0 && peer.mean > all.centre + all.least;
        let mut useful = Vec::from_iter(peers.iter().copied().filter(is_useful));
        useful.sort_by(|one, other| other.mean.total_cmp(&one.mean));
        // Where a card takes the place of another, half of them are worth less than 0 in any case.
        let is_mostly_useless = all.centre < 0.0 && footing.study.catalogue.supply != Supply::Decks;
        let are_enough = useful.len() >= FEWEST_PEERS.max(peers.len().div_ceil(PEERS_PER_USEFUL));
        // Among so few, the strongest would stretch the band far enough to hold itself.
        let raised = (is_mostly_useless && are_enough).then(|| Band::around(&useful[1..], footing));
        match raised.filter(|raised| raised.centre + raised.above > all.centre + all.above) {
            Some(raised) => {
                let below = raised.centre - all.centre + all.below;
                Band { below, harmful: below, median: all.median, is_of_the_useful: true, ..raised }
            }
            None => all,
        }
    }

    fn around(peers: &[Measure], &Footing { ref study, stake, least, .. }: &Footing) -> Band {
        let centre = median(peers.iter().map(|peer| peer.mean));
        let spread = TO_SPREAD * median(peers.iter().map(|peer| (peer.mean - centre).abs()));
        // One broken card leaves little at stake, and the others would then seem far apart.
        let widest = (OF_THE_STAKE * stake).max(2.0 * least);
        let [above, below] = SPREADS.map(|spreads| (spreads * spread).min(widest).max(least));
        let allowance = if study.catalogue.supply == Supply::Market { WARE_ALLOWANCE * least } else { 0.0 };
        let harmful = (SPREADS[1] * spread).max(centre);
        Band { centre, median: centre, above: above.max(allowance), below, least, harmful, ..Band::default() }
    }

    /// By how many errors a worth is too high, and too low.
    pub fn excesses(self, worth: Measure) -> [f64; 2] {
        [worth.above(self.centre + self.above), -worth.above(self.centre - self.below)]
    }
}

#[derive(Clone)]
pub struct Appraisal {
    pub item: usize,
    /// For one who takes it at any time, early and late.
    pub all: Measure,
    pub halves: Option<[Measure; 2]>,
    pub band: Band,
    pub verdict: Verdict,
    /// By scene.
    pub gains: Vec<(f32, Setting)>,
}

impl Appraisal {
    /// Whether other cards are held against it.
    pub fn is_a_peer(&self, items: &[Item]) -> bool {
        items[self.item].role == Role::Peer && self.verdict != Verdict::Needed
    }

    /// By enough to matter, though it may be inside its band.
    pub fn is_below(&self, worth: f64) -> bool {
        self.all.mean < worth - self.band.least && self.all.high() < worth
    }

    pub fn verdict_name(&self) -> &'static str {
        let Appraisal { all, band: Band { centre, least, .. }, .. } = *self;
        match self.verdict {
            Verdict::Strong => "too strong",
            Verdict::Weak => "too weak",
            Verdict::Fair if all.mean > centre + least && all.low() > centre => "fair, but strong",
            Verdict::Fair if self.is_below(centre) => "fair, but weak",
            Verdict::Fair => "fair",
            Verdict::Open => "open",
            Verdict::BuildAround => "needs its deck",
            Verdict::Basic => "basic",
            Verdict::Needed | Verdict::Alone | Verdict::Unfinished => NOT_JUDGED,
        }
    }
}

/// For one who takes a card at any time (0), early (1) or late (2).
pub fn worth_of(gains: &[(f32, Setting)], when: usize, range: f64) -> Measure {
    Measure::weighed(gains.iter().map(|(gain, setting)| (*gain, setting.weights[when])), range)
}

/// Less what all the cards gain in each scene. That is mostly the luck of the draw, or a weaker player's need of any card, and moves no verdict.
fn beside_the_others(mut cards: Vec<Vec<(f32, Setting)>>) -> Vec<Vec<(f32, Setting)>> {
    for scene in 0..cards.first().map_or(0, Vec::len) {
        let usual = mean(cards.iter().map(|gains| gains[scene].0)) as f32;
        cards.iter_mut().for_each(|gains| gains[scene].0 -= usual);
    }
    cards
}

impl Footing<'_> {
    /// Where an item is tried, and one part in so many of its games. A run to its end takes far longer than a fight.
    pub(super) fn games_of(&self, item: usize, parts: u64) -> (Stage, u64) {
        let (Study { catalogue, battles, .. }, usual) = (&self.study, self.study.usual_stage());
        let games = |part: u64| self.study.games(part * parts);
        match &catalogue.items[item] {
            Item { is_lasting: true, zone, .. } if battles[0].is_run() => {
                (Stage::Onward, games(if zone.is_some() { 4 } else { 16 }))
            }
            Item { zone, .. } if usual != Stage::Telling || *zone != Some(catalogue.home) => (usual, games(4)),
            _ => (usual, games(1) * if catalogue.fights.len() > MANY_FIGHTS { 2 } else { 1 }),
        }
    }

    pub(super) fn stage_of(&self, item: usize) -> Stage {
        self.games_of(item, 1).0
    }

    /// By item, what having it does in each scene. Its scenes are those from one multiple of its games to another, in parts of that many.
    pub(super) fn gains(
        &self,
        study: &Study,
        items: &[usize],
        purpose: Purpose,
        [from, to, parts]: [u64; 3],
        skill: Skill,
    ) -> Result<Vec<Vec<(f32, Setting)>>> {
        let (mut by_stage, mut all) = (Vec::<(_, Vec<usize>)>::new(), vec![Vec::new(); items.len()]);
        for (nth, stage) in items.iter().map(|item| self.games_of(*item, parts)).enumerate() {
            match by_stage.iter_mut().find(|(known, _)| *known == stage) {
                Some((_, members)) => members.push(nth),
                None => by_stage.push((stage, vec![nth])),
            }
        }
        for ((stage, games), members) in by_stage {
            let trial = |nth: &usize| Trial { skills: [skill; 2], ..study.trial_of(items[*nth]) };
            let played = study.gains(stage, purpose, members.iter().map(trial).collect(), from * games..to * games)?;
            for (nth, gains) in members.into_iter().zip(played.scores) {
                all[nth] = gains.into_iter().zip(played.settings.iter().copied()).collect();
            }
        }
        Ok(all)
    }

    /// The error that the luck of a learning adds to a card's worth: how far a second learning differs on the same scenes, beyond their noise.
    pub(super) fn learning_error(&self) -> Result<f64> {
        let (study, home) = (&self.study, Some(self.study.catalogue.home));
        if !study.learns() || study.is_hurried() {
            return Ok(0.0);
        }
        // In a small game the first learning has then played these games already.
        let mut cards = study.catalogue.indices(|item| item.role != Role::Staple && item.zone == home);
        cards.retain(|card| self.stage_of(*card) == study.usual_stage());
        let cards = Vec::from_iter(cards.iter().copied().step_by(cards.len().div_ceil(SECOND_OPINIONS).max(1)));
        let [first, second] = [false, true].map(|is_second| {
            let study = study.varied(|it| it.is_second_opinion = is_second)?;
            self.gains(&study, &cards, Purpose::Worth, [0, 1, 2], Skill::Good).map(beside_the_others)
        });
        let gap = |(first, second): (Vec<_>, Vec<_>)| worth_of(&first, 0, 0.0).minus(worth_of(&second, 0, 0.0));
        let gaps = Vec::from_iter(first?.into_iter().zip(second?).map(gap));
        let shift = median(gaps.iter().map(|gap| gap.mean));
        let spread = TO_SPREAD * median(gaps.iter().map(|gap| (gap.mean - shift).abs()));
        let noise = median(gaps.iter().map(|gap| gap.error));
        Ok(((spread * spread - noise * noise).max(0.0) / 2.0).sqrt())
    }

    pub(super) fn card_bar(&self) -> Bar {
        Bar { tests: self.study.catalogue.items.len() * (1 + DOUBLINGS as usize) }
    }

    /// Such as a deck's only attack, which would seem too strong whatever it did.
    fn is_needed(&self, item: usize) -> Result<bool> {
        let (study, trial) = (&self.study, self.study.trial_of(item).control());
        if study.catalogue.items[item].starting_copies == 0
            || trial.without.is_empty()
            || study.battles[0].has_objective()
        {
            return Ok(false);
        }
        // Foes that were scaled up to match a broken card would make it seem needed.
        let as_written = study.varied(|it| it.played.foes = it.played.foes.filter(|foes| foes.hp < 100))?;
        let played = as_written.scores(Stage::Telling, Purpose::Survey, vec![trial], 0..study.games(8))?;
        Ok(mean(played.scores[0].iter().map(|score| f32::from(*score > 0.0))) < HARDLY)
    }

    /// Cards that go to the same zone are peers, and so are relics.
    pub(super) fn appraisals(&self, of_relics: bool) -> Result<Vec<Appraisal>> {
        let (catalogue, mut classes, mut all) = (&self.study.catalogue, IndexMap::<_, Vec<usize>>::new(), Vec::new());
        for index in catalogue.indices(|item| item.role != Role::Staple && item.zone.is_none() == of_relics) {
            classes.entry(catalogue.items[index].zone).or_default().push(index);
        }
        for items in classes.values() {
            all.extend(self.appraise(items)?);
        }
        Ok(all)
    }

    fn appraise(&self, items: &[usize]) -> Result<Vec<Appraisal>> {
        let mut appraisals = Vec::new();
        for &item in items {
            let verdict = if self.is_needed(item)? { Verdict::Needed } else { Verdict::Open };
            let (all, halves, band, gains) = Default::default();
            appraisals.push(Appraisal { item, all, halves, band, verdict, gains });
        }
        let (mut open, mut luck) = (Vec::from_iter(0..items.len()), None);
        for doublings in 0..=if self.study.is_hurried() { 0 } else { DOUBLINGS } {
            let (wanted, end) = (Vec::from_iter(open.iter().map(|nth| items[*nth])), 1 << doublings);
            let more = self.gains(&self.study, &wanted, Purpose::Worth, [end / 2, end, 1], Skill::Good)?;
            open.iter().zip(more).for_each(|(nth, more)| appraisals[*nth].gains.extend(more));
            let luck = *luck.insert(luck.map_or_else(|| self.learning_error(), Ok)?);
            self.weigh(&mut appraisals, luck);
            let nearness = |nth: &usize| {
                let [strong, weak] = appraisals[*nth].band.excesses(appraisals[*nth].all);
                strong.max(weak)
            };
            open.retain(|nth| appraisals[*nth].verdict == Verdict::Open && nearness(nth) > -0.5);
            open.sort_by(|one, other| nearness(other).total_cmp(&nearness(one)));
            open.truncate(MOST_OPEN + items.len() / 20);
        }
        let off = |it: &Appraisal| (it.all.mean - it.band.centre).abs();
        // A band is a wish and no accusation, so a patch starts from the best guess. It is then changed only for what is sure.
        for it in appraisals.iter_mut().filter(|it| it.band.is_given && self.study.subject.patch.is_empty()) {
            it.verdict = match it.band.excesses(it.all) {
                _ if !it.is_a_peer(&self.study.catalogue.items) => it.verdict,
                [strong, _] if strong > 0.0 => Verdict::Strong,
                [_, weak] if weak > 0.0 => Verdict::Weak,
                _ => it.verdict,
            };
        }
        let worst = appraisals.iter().filter(|it| it.verdict == Verdict::Strong).map(off).fold(0.0, f64::max);
        let is_dwarfed =
            |it: &&mut Appraisal| matches!(it.verdict, Verdict::Strong | Verdict::Weak) && DWARFED * off(it) < worst;
        appraisals.iter_mut().filter(is_dwarfed).for_each(|it| it.verdict = Verdict::Open);
        Ok(appraisals)
    }

    fn weigh(&self, appraisals: &mut [Appraisal], luck: f64) {
        let items = &self.study.catalogue.items;
        for appraisal in &mut *appraisals {
            let [all, early, late] = [0, 1, 2].map(|when| worth_of(&appraisal.gains, when, self.range).widened(luck));
            (appraisal.all, appraisal.halves) = (all, (early.games > 0 && late.games > 0).then_some([early, late]));
        }
        let peers = Vec::from_iter(appraisals.iter().filter(|it| it.is_a_peer(items)).map(|it| it.all));
        let (band, bar) = (Band::of(&peers, self), self.card_bar());
        for Appraisal { item, all, verdict, band: own, .. } in appraisals {
            let given = self.study.aims.and_then(|aims| aims.band_of(&items[*item], &self.study.catalogue));
            let band = given.map_or(band, |[low, high]| {
                let reach = (high - low) / 2.0;
                Band { centre: low + reach, above: reach, below: reach, is_given: true, ..band }
            });
            *own = band;
            *verdict = match band.excesses(*all) {
                _ if *verdict == Verdict::Needed => Verdict::Needed,
                _ if peers.len() < FEWEST_PEERS && !band.is_given => Verdict::Alone,
                _ if self.study.is_hurried() => Verdict::Open,
                [strong, _] if bar.is_cleared(strong) => Verdict::Strong,
                _ if all.high() >= band.centre + band.above => Verdict::Open,
                _ if items[*item].role == Role::Basic => Verdict::Basic,
                [_, weak] if bar.is_cleared(weak) => Verdict::Weak,
                _ if all.low() > band.centre - band.below => Verdict::Fair,
                _ => Verdict::Open,
            };
        }
    }
}
