//! The fewest changes that leave an audit with nothing to find.
//!
//! A round takes the number that each finding advises, as `auto` has learnt the game so far. It then has `auto` learn again,
//! and audits the patched game on seeds of its own. So the last round confirms the whole patch, and says what is left.

use super::aims::Aims;
use super::catalogue::SECTIONS;
use super::changes::{Change, mends_of, merged};
use super::clear_rate;
use super::inspection::{Inspection, key_of};
use super::measure::{Bar, Measure, median};
use super::mend::Mend;
use super::review::{Discovery, Review, Words, percent, say, text};
use super::study::Study;
use super::subject::Subject;
use crate::game::battle::text::Wording;
use crate::source::Result;

const MOST_ROUNDS: usize = 5;
/// A round weighs every card, so a large pool gets fewer: this many cards and relics in all, or one round.
const MOST_WEIGHED: usize = 500;

#[derive(Default)]
pub struct Findings {
    pub changes: Vec<Mend>,
    pub before: Inspection,
    pub after: Inspection,
    /// The findings that the patch leaves.
    pub left: usize,
    /// Whether the worths before and after were weighed against different foes.
    is_rescaled: bool,
    /// Whether the relics' worths after are only those from before.
    keeps_its_relics: bool,
    pub review: Review,
}

impl Findings {
    /// Of a card or a relic that was weighed both times.
    pub fn worths(&self, section: &'static str, id: &str) -> Option<[Measure; 2]> {
        let key = (section, id.to_owned());
        Some([*self.before.worths.get(&key)?, *self.after.worths.get(&key)?])
    }

    pub fn has_changed(&self, section: &str, id: &str) -> bool {
        self.changes.iter().any(|mend| mend.path[..2] == [section, id])
    }

    /// Against the others of its section, since the nerf of an outlier lifts them all.
    pub fn moved(&self, section: &'static str) -> Vec<&str> {
        let shift = |id| self.worths(section, id).map(|[before, after]| (id, after.minus(before)));
        let keys = self.before.worths.keys().filter(|key| key.0 == section && !self.is_rescaled);
        let shifts = Vec::from_iter(keys.filter_map(|(_, id)| shift(id.as_str())));
        let usual = median(shifts.iter().map(|(_, shift)| shift.mean));
        let bar = Bar { tests: 2 * self.before.worths.len() };
        shifts.into_iter().filter(|(_, shift)| bar.is_cleared(shift.above(usual).abs())).map(|(id, _)| id).collect()
    }
}

impl<'a> Study<'a> {
    /// Unless it `seeks_numbers`, its findings go without.
    fn patched(&self, patch: Vec<Mend>, seeks_numbers: bool) -> Result<Study<'a>> {
        let study = Study::new(Subject { patch, ..self.subject.clone() }, Default::default(), self.notebook)?;
        let mut study = study.aiming_at(self.aims);
        study.most_mended *= usize::from(seeks_numbers);
        Ok(study)
    }

    /// Relics take longest of all to weigh, so a patch keeps this game's worths until it changes one for a fault of its own.
    fn for_the_relics_of(&self, changes: &[Change]) -> Option<&Study<'a>> {
        let mut of_faults = changes.iter().filter(|change| change.reason.id != clear_rate::MISSED);
        of_faults.all(|it| self.catalogue.item_of(&it.mend).is_none_or(|item| item.zone.is_some())).then_some(self)
    }

    pub fn patch(&self, aims: &Aims, is_chinese: bool) -> Result<Findings> {
        let (mut before, mut changes) = (self.inspect(None, true)?, Vec::<Change>::new());
        let rounds = (MOST_WEIGHED / self.catalogue.items.len().max(1)).clamp(1, MOST_ROUNDS);
        let (mut latest, mut given_up) = (None::<(Study, Inspection)>, Vec::new());
        for round in 1..=rounds {
            let (study, seen) = latest.as_ref().map_or((self, &before), |(study, seen)| (study, seen));
            let mut next = study.next_changes(seen, &changes, aims);
            if let Some(aim) = clear_rate::aim(aims, &before, changes.iter().chain(&next)) {
                given_up.extend(study.keep_clear_rate(&mut next, aim, seen, aims)?);
            }
            let patch = merged(changes.iter().chain(&next), aims.most_changes);
            if mends_of(&patch) == mends_of(&changes) {
                break;
            }
            changes = patch;
            let study = self.patched(mends_of(&changes), round < rounds || changes.len() < aims.most_changes)?;
            let seen = study.inspect(self.for_the_relics_of(&changes), round == rounds)?;
            latest = Some((study, seen));
        }
        let is_full = changes.len() >= aims.most_changes;
        let (study, mut after) = match latest {
            Some((study, seen)) if seen.is_whole => (study, seen),
            _ => {
                let study = self.patched(mends_of(&changes), !is_full)?;
                let seen = study.inspect(self.for_the_relics_of(&changes), true)?;
                (study, seen)
            }
        };
        let rates = after.clear_rate.zip(clear_rate::aim(aims, &before, &changes));
        // It comes before all else that is left.
        let missed =
            rates.and_then(|(rate, aim)| clear_rate::miss(rate, aim)).map(|it| Discovery { weight: f64::MAX, ..it });
        let left = after.discoveries.drain(..).chain(missed);
        let left = Vec::from_iter(left.map(|it| unmended(it, aims, is_full, &given_up)));

        // An outlier that was mended earlier had squeezed every other card's worth.
        before.worths.extend(changes.iter().rev().filter_map(|change| key_of(&change.mend).zip(change.worth)));
        let is_rescaled = changes.iter().map(|it| it.foes).chain([before.foes]).any(|foes| foes != after.foes);
        let mut findings = Findings {
            changes: mends_of(&changes),
            left: left.len(),
            is_rescaled,
            keeps_its_relics: self.for_the_relics_of(&changes).is_some(),
            before,
            after,
            ..Findings::default()
        };
        let wording = Wording::of(&study.subject.spec()?, is_chinese)?;
        let notes = changes.into_iter().map(|change| self.note_on(change, &findings, &wording));
        findings.review = Review { discoveries: notes.chain(left).collect(), remarks: self.side_effects(&findings) };
        Ok(findings)
    }

    fn note_on(&self, Change { mend, reason, .. }: Change, findings: &Findings, wording: &Wording) -> Discovery {
        let (key, is_a_cost) = (key_of(&mend), mend.path[2] == self.catalogue.cost_key);
        let mut advice = self.plain_advice(mend);
        let rule = key.as_ref().and_then(|(section, id)| wording.rule(section, id));
        if let Some(rule) = rule.filter(|_| !is_a_cost) {
            advice.summary = say("patch_rule", [advice.summary, text(rule)]);
        }
        let is_weighed_again = |(section, _): &(&str, String)| *section == "cards" || !findings.keeps_its_relics;
        let weighed = key.filter(|key| is_weighed_again(key) && !findings.is_rescaled);
        if let Some([before, after]) = weighed.and_then(|(section, id)| findings.worths(section, &id)) {
            advice.summary = say("patch_worth", [advice.summary, self.size(before), self.size(after)]);
        }
        Discovery { advice: Some(advice), ..reason }
    }

    fn side_effects(&self, findings: &Findings) -> Vec<Words> {
        let Findings { before, after, changes, .. } = findings;
        if changes.is_empty() {
            return vec![say("patch_none", [])];
        }
        let mut remarks = vec![say("patch_confirmed", [text(changes.len()), text(findings.left)])];
        let rates = before.clear_rate.zip(after.clear_rate);
        remarks.extend(rates.map(|(was, is)| say("patch_clear_rate", [percent(was.mean), percent(is.mean)])));
        remarks.extend(findings.is_rescaled.then(|| say("patch_rescaled", [])));
        let has_relics = self.catalogue.items.iter().any(|item| item.zone.is_none());
        remarks.extend((has_relics && findings.keeps_its_relics).then(|| say("patch_same_relics", [])));
        let ways = before.viable_ways.zip(after.viable_ways);
        remarks.extend(ways.map(|(were, are)| say("patch_ways", [text(were), text(are)])));
        let moved = SECTIONS.into_iter().flat_map(|it| findings.moved(it).into_iter().map(move |id| (it, id)));
        let others = moved.filter(|(section, id)| !findings.has_changed(section, id));
        let names = Vec::from_iter(others.map(|(section, id)| self.catalogue.name_in(section, id)));
        let mut review = Review { remarks, ..Review::default() };
        review.remark_on("patch_moved", names.iter().map(String::as_str));
        review.remarks
    }
}

/// It ranks after every change, and says why it got none.
fn unmended(discovery: Discovery, aims: &Aims, is_full: bool, given_up: &[String]) -> Discovery {
    let is_locked = discovery.at.iter().flat_map(|(_, label)| label.split(" & ")).any(|id| aims.is_locked(id));
    let why = match discovery.advice {
        _ if is_locked && discovery.advice.is_none() => "patch_locked",
        _ if discovery.need.is_a_wish() && discovery.at.iter().any(|(_, id)| given_up.contains(id)) => "patch_given_up",
        _ if is_full => "patch_full",
        Some(_) => "patch_unsettled",
        None => "patch_no_number",
    };
    let mut headline = discovery.headline();
    headline.sentences.push(say(why, []));
    Discovery { id: "UNMENDED", weight: -1.0 / (1.0 + discovery.weight), ..headline }
}
