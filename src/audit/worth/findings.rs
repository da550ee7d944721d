//! From what cards are worth to `TOO_STRONG` and `TOO_WEAK`, each with what would mend it.

use super::super::catalogue::{Genre, Role};
use super::super::games::{Purpose, Skill, Stage};
use super::super::measure::Measure;
use super::super::mend::{Case, Dial, MOST_MENDED, oddest_dials};
use super::super::review::{Discovery, Showing, Words, say, text};
use super::super::rivals::Rivalry;
use super::super::study::Study;
use super::super::survey::Survey;
use super::{Appraisal, Lever, Verdict, Worth};
use crate::source::Result;

/// Among fewer cards, mending one changes what the others are worth, so they are measured again with it.
const FEW_CARDS: usize = 40;
const YARDSTICKS: usize = 2;
/// A card that is too weak is only left on the shelf, so it matters less than one as far above.
const WEAK_WEIGHT: f64 = 0.4;

/// A finding about the worth at an index, and what it rests on.
struct Flag {
    at: usize,
    discovery: Discovery,
    evidence: Appraisal,
    rivalry: Option<Rivalry>,
}

impl Study<'_> {
    pub(super) fn judge(&self, worths: &mut [Worth], survey: &Survey) -> Result<Vec<Discovery>> {
        let of_relics = worths.first().is_some_and(|worth| self.catalogue.items[worth.appraisal.item].zone.is_none());
        // A ban costs nothing if the card is useless, and as little if it has a stand-in. A free copy tells which.
        let gifts = self.appraisals(of_relics, Lever::Gift)?;
        let mut flags = Vec::new();
        for (at, (worth, gift)) in worths.iter_mut().zip(&gifts).enumerate() {
            let is_weak = gift.verdict == Verdict::Weak
                && (self.lever() == Lever::Gift || self.is_useless_ware(&worth.appraisal, gift, survey));
            let floor = gift.band.centre - gift.band.below / 2.0;
            let has_a_deck =
                worth.best.as_ref().is_some_and(|(best, _)| best.high() > floor && best.mean > gift.all.high());
            worth.appraisal.verdict = match worth.appraisal.verdict {
                Verdict::Strong => Verdict::Strong,
                _ if is_weak && has_a_deck => Verdict::BuildAround,
                _ if is_weak => Verdict::Weak,
                Verdict::Weak => Verdict::Open,
                other => other,
            };
            match worth.appraisal.verdict {
                Verdict::Strong => flags.push(self.flag(at, worth, &worth.appraisal, survey)),
                Verdict::Weak => flags.push(self.flag(at, worth, gift, survey)),
                _ => {}
            }
        }
        self.flag_the_beaten(worths, &gifts, survey, &mut flags);
        flags.sort_by(|one, other| other.discovery.weight.total_cmp(&one.discovery.weight));
        self.price(worths, &gifts, &mut flags)?;
        Ok(flags.into_iter().map(|flag| flag.discovery).collect())
    }

    /// A free copy comes on the first turn. That is too early for a card that is bought late, or that works on other wares.
    fn is_useless_ware(&self, ban: &Appraisal, gift: &Appraisal, survey: &Survey) -> bool {
        let (items, own) = (&self.catalogue.items, gift.item);
        let feeds_it = |other: &usize| *other != own && items[*other].links.feeds(&items[own].links);
        gift.all.mean < survey.least
            && ban.all.low() <= survey.least
            && !self.catalogue.draftable().iter().any(feeds_it)
    }

    fn discovery(&self, id: &str, item: usize, sentence: Words, weight: f64, evidence: &Appraisal) -> Discovery {
        let (entry, is_good) = (&self.catalogue.items[item], evidence.all.mean > 0.0 && id == "TOO_STRONG");
        let (trial, offset) = (evidence.lever.trial(self, item), evidence.telling[usize::from(!is_good)]);
        let showing = Showing::Game { stage: Stage::Anywhere, trial, purpose: Purpose::Worth, offset, fight: None };
        let dimension = if entry.zone.is_some() { "card" } else { "relic" };
        Discovery::new(id, Some((dimension, &entry.id)), sentence, weight).shown_by(showing)
    }

    fn flag(&self, at: usize, worth: &Worth, evidence: &Appraisal, survey: &Survey) -> Flag {
        let Appraisal { item, all, band, lever, .. } = *evidence;
        let (is_strong, [strong, weak]) = (worth.appraisal.verdict == Verdict::Strong, band.excesses(all));
        let key = match (is_strong, lever, self.catalogue.genre) {
            (true, Lever::Ban, _) => "audit_strong_ban",
            (true, ..) => "audit_strong",
            (false, _, Genre::Market) => "audit_weak_gift",
            (false, ..) => "audit_weak",
        };
        let sentence = say(key, [text(&self.catalogue.items[item].name), self.size(all), self.amount(band.centre)]);
        let weight = (all.mean - band.centre).abs() / survey.stake * if is_strong { 1.0 } else { WEAK_WEIGHT };
        let discovery =
            self.discovery(if is_strong { "TOO_STRONG" } else { "TOO_WEAK" }, item, sentence, weight, evidence);
        Flag {
            at,
            discovery: discovery.measured(all, self.card_bar(), strong.max(weak)),
            evidence: *evidence,
            rivalry: None,
        }
    }

    fn flag_the_beaten(&self, worths: &mut [Worth], gifts: &[Appraisal], survey: &Survey, flags: &mut Vec<Flag>) {
        let items = Vec::from_iter(gifts.iter().map(|gift| gift.item));
        // That a broken card beats the others is its fault, and not theirs.
        let sound =
            worths.iter().filter(|worth| worth.appraisal.is_a_peer() && worth.appraisal.verdict != Verdict::Strong);
        let rivalries = self.catalogue.rivalries(&items, &Vec::from_iter(sound.map(|worth| worth.appraisal.item)));
        for (at, rivalry) in rivalries.into_iter().enumerate().filter_map(|(at, rivalry)| Some((at, rivalry?))) {
            let (own, item) = (&gifts[at], &self.catalogue.items[gifts[at].item]);
            let Some(better) = gifts.iter().find(|gift| gift.item == rivalry.better) else { continue };
            let (lead, bar) = (better.all.minus(own.all), self.card_bar());
            let is_shown = if rivalry.is_plain { lead.high() > 0.0 } else { bar.is_cleared(lead.above(0.0)) };
            if !is_shown
                || item.role != Role::Judged
                || item.zone.is_none()
                || worths[at].appraisal.verdict == Verdict::Strong
            {
                continue;
            }
            let differences =
                rivalry.differences.iter().map(|(path, _, theirs)| format!("{} = {theirs}", path.join(".")));
            let fills =
                [&item.name, &self.catalogue.items[rivalry.better].name, &Vec::from_iter(differences).join(", ")];
            let sentence = say("audit_beaten", fills.map(text));
            if let Some(flag) = flags.iter_mut().find(|flag| flag.at == at) {
                flag.discovery.sentences.insert(1, sentence);
                continue;
            }
            let mut discovery =
                self.discovery("TOO_WEAK", own.item, sentence, WEAK_WEIGHT * lead.mean.max(0.0) / survey.stake, own);
            if rivalry.is_plain {
                discovery.sentences.push(say("audit_by_the_rules", []));
            } else {
                discovery.sentences.push(say("audit_lead", [self.size(lead)]));
                discovery = discovery.measured(lead, bar, lead.above(0.0));
            }
            worths[at].appraisal.verdict = Verdict::Weak;
            flags.push(Flag { at, discovery, evidence: *own, rivalry: Some(rivalry) });
        }
    }

    fn case<'a>(&self, flag: &Flag, peers: &[&Appraisal], is_strong: bool) -> Case<'a> {
        let (catalogue, Appraisal { item, lever, all, band, .. }) = (&self.catalogue, flag.evidence);
        let (own, cost_key) = (&catalogue.items[item], &catalogue.cost_key);
        let section = if own.zone.is_some() { "cards" } else { "statuses" };
        let dial =
            |path: &[String], from, to| Dial { path: [&[section.into(), own.id.clone()], path].concat(), from, to };
        let mut yardsticks = Vec::from_iter(peers.iter().filter(|peer| peer.item != item && peers.len() < FEW_CARDS));
        yardsticks
            .sort_by(|one, other| (one.all.mean - band.centre).abs().total_cmp(&(other.all.mean - band.centre).abs()));
        let mut yardsticks = Vec::from_iter(yardsticks.into_iter().take(YARDSTICKS).map(|peer| peer.item));
        let entries = Vec::from_iter(peers.iter().map(|peer| &catalogue.items[peer.item].entry));
        let mut dials = oddest_dials(section, &[(&own.id, &own.entry)], &entries, cost_key, is_strong);
        let far_cost = if is_strong { catalogue.highest_cost() } else { 0 };
        // A free copy is as good at any price.
        let has_a_price = lever == self.lever();
        let cost =
            catalogue.cost(own).filter(|cost| has_a_price && (*cost < far_cost) == is_strong && *cost != far_cost);
        let mut cost = cost.map(|cost| dial(std::slice::from_ref(cost_key), cost, far_cost));
        if let Some(rivalry) = &flag.rivalry {
            let only = rivalry.differences.first().filter(|_| rivalry.differences.len() == 1);
            (dials, cost) = (Vec::from_iter(only.map(|(path, own, theirs)| dial(path, *own, *theirs))), None);
            yardsticks = vec![rivalry.better];
        }
        // A card that nobody buys is not mended, so a ban has to keep some of its sting.
        let aim = if lever == Lever::Ban { band.above / 3.0 } else { 0.0 };
        let gap = move |study: &Study, purpose: Purpose, games: u64| {
            let cards = [item].into_iter().chain(yardsticks.iter().copied());
            let gains = study.gains(lever, cards, Skill::Good, purpose, 0..games)?;
            let worths = Vec::from_iter(gains.into_iter().map(|gains| Measure::of(gains, 0.0).mean));
            let centre = if worths.len() > 1 {
                worths[1..].iter().sum::<f64>() / (worths.len() - 1) as f64
            } else {
                band.centre
            };
            Ok(worths[0] - centre - aim)
        };
        let now = if flag.rivalry.is_some() { -1.0 } else { all.mean - band.centre };
        Case { dials, cost, now, allowed: band.above.min(band.below) - aim, gap: Box::new(gap) }
    }

    /// Finds the numbers that mend the worst findings, and each card's fair cost.
    fn price(&self, worths: &mut [Worth], gifts: &[Appraisal], flags: &mut [Flag]) -> Result<()> {
        let (catalogue, mut cases, mut priced) = (&self.catalogue, Vec::new(), Vec::new());
        for flag in flags.iter_mut().take(MOST_MENDED) {
            let (own, is_strong) = (&catalogue.items[flag.evidence.item], flag.discovery.id == "TOO_STRONG");
            let measured =
                worths.iter().zip(gifts).map(|(worth, gift)| if is_strong { &worth.appraisal } else { gift });
            let is_peer = |it: &&Appraisal| catalogue.items[it.item].zone == own.zone && it.is_a_peer();
            let case = self.case(flag, &Vec::from_iter(measured.filter(is_peer)), is_strong);
            let is_priced = flag.rivalry.is_none() && flag.evidence.lever == self.lever();
            priced.push(catalogue.cost(own).filter(|_| is_priced).map(|cost| (flag.at, cost, is_strong)));
            cases.push((&mut flag.discovery, case));
        }
        for (priced, found) in priced.into_iter().zip(self.mend(cases)?) {
            let Some((at, printed, is_strong)) = priced else { continue };
            worths[at].fair = Some(found.describe(printed, is_strong));
        }
        for worth in worths.iter_mut().filter(|worth| worth.appraisal.verdict == Verdict::Fair) {
            worth.fair = catalogue.cost(&catalogue.items[worth.appraisal.item]).map(|cost| cost.to_string());
        }
        Ok(())
    }
}
