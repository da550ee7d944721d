//! The fewest changes that leave an audit with nothing to find.
//!
//! A round takes the number that each finding advises, as `auto` has learnt the game so far. It then has `auto` learn again,
//! and audits the patched game on seeds of its own. So the last round confirms the whole patch, and says what is left.

use indexmap::IndexMap;

use super::aims::Aims;
use super::measure::{Bar, Measure};
use super::mend::Mend;
use super::review::{Advice, Discovery, Review, Words, percent, say, text};
use super::study::Study;
use super::subject::{Scaling, Subject};
use crate::game::battle::text::Wording;
use crate::source::Result;

const MOST_ROUNDS: usize = 5;
/// A round weighs every card, so a large pool gets fewer: this many cards and relics in all, or one round.
const MOST_WEIGHED: usize = 500;

/// What an audit of one version has found.
#[derive(Default)]
pub struct Inspection {
    discoveries: Vec<Discovery>,
    /// By section and id.
    pub worths: IndexMap<(&'static str, String), Measure>,
    /// Those that the worths were weighed against.
    foes: Option<Scaling>,
    pub clear_rate: Option<Measure>,
    pub viable_ways: Option<usize>,
    /// Whether every method has had its say.
    is_whole: bool,
}

fn key_of(mend: &Mend) -> Option<(&'static str, String)> {
    ["cards", "statuses"].into_iter().find(|section| *section == mend.path[0]).map(|it| (it, mend.path[1].clone()))
}

fn changes_a_relic(patch: &[Mend]) -> bool {
    patch.iter().any(|mend| mend.path[0] == "statuses")
}

impl Inspection {
    fn worth_at(&self, mend: &Mend) -> Option<Measure> {
        self.worths.get(&key_of(mend)?).copied()
    }
}

pub struct Change {
    pub mend: Mend,
    /// The first finding that asked for it.
    reason: Discovery,
    /// Of its card or relic, when that finding was made.
    worth: Option<Measure>,
    foes: Option<Scaling>,
}

#[derive(Default)]
pub struct Findings {
    pub changes: Vec<Mend>,
    pub before: Inspection,
    pub after: Inspection,
    /// The findings that the patch leaves.
    pub left: usize,
    /// Whether the worths before and after were weighed against different foes.
    is_rescaled: bool,
    pub review: Review,
}

/// By path.
#[derive(Default)]
struct Changes(IndexMap<Vec<String>, Change>);

impl Changes {
    fn mends(&self) -> Vec<Mend> {
        self.0.values().map(|change| change.mend.clone()).collect()
    }

    /// Says whether there was room for it, which the latest wish makes for a fault. A number that is back where it began is no change.
    fn add(&mut self, mend: &Mend, reason: &Discovery, seen: &Inspection, most: usize) -> bool {
        if self.0.len() >= most && !reason.is_a_wish && !self.0.contains_key(&mend.path) {
            let latest_wish = self.0.values().rposition(|change| change.reason.is_a_wish);
            latest_wish.into_iter().for_each(|at| _ = self.0.shift_remove_index(at));
        }
        let has_room = self.0.len() < most;
        match self.0.get_mut(&mend.path) {
            Some(known) if known.mend.from == mend.to => _ = self.0.shift_remove(&mend.path),
            Some(known) => known.mend.to = mend.to,
            None if has_room && mend.to != mend.from => {
                let (worth, foes) = (seen.worth_at(mend), seen.foes);
                let change = Change { mend: mend.clone(), reason: reason.headline(), worth, foes };
                self.0.insert(mend.path.clone(), change);
            }
            None => return false,
        }
        true
    }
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

    pub fn has_moved(&self, section: &'static str, id: &str) -> bool {
        let bar = Bar { tests: 2 * self.before.worths.len() };
        self.worths(section, id)
            .filter(|_| !self.is_rescaled)
            .is_some_and(|[before, after]| bar.is_cleared(after.minus(before).above(0.0).abs()))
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

    /// Unless it has to be whole, it leaves out the slow methods once it has a number to change.
    /// Relics take longest of all, so the `original` weighs them until one is changed.
    fn inspect(&self, original: &Study, is_whole: bool) -> Result<Inspection> {
        let mut found = Inspection { clear_rate: self.clear_rate()?, ..Inspection::default() };
        let mut weigh = |section: &'static str| {
            let is_as_it_was = section != "cards" && !changes_a_relic(&self.subject.patch);
            let weighed = if is_as_it_was { original } else { self }.worth(section != "cards")?;
            found.foes = found.foes.or(weighed.foes);
            for appraisal in weighed.worths.iter().map(|worth| &worth.appraisal) {
                let twins = self.catalogue.twins_of(appraisal.item);
                found.worths.extend(twins.map(|item| ((section, item.id.clone()), appraisal.all)));
            }
            Result::<_>::Ok(weighed.review)
        };
        let mut reviews = vec![weigh("cards")?, self.loops()?.review, self.difficulty()?.review];
        let has_advice = reviews.iter().flat_map(|review| &review.discoveries).any(|it| it.advice.is_some());
        if is_whole || !has_advice {
            let ways = self.ways()?;
            reviews.extend([weigh("statuses")?, self.combos()?.review, self.seat_edges()?.review, self.overview()?]);
            found.viable_ways = (!ways.ways.is_empty()).then(|| ways.ways.iter().filter(|way| way.is_viable).count());
            found.is_whole = true;
            reviews.push(ways.review);
        }
        found.discoveries.extend(reviews.into_iter().flat_map(|review| review.discoveries));
        found.discoveries.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        Ok(found)
    }

    /// The mends that are new, each with its reason. An entry gets one a round, for its worst finding, and its twins get the same.
    fn take_advice(
        &self,
        seen: &Inspection,
        mends_the_dead: bool,
        changes: &mut Changes,
        aims: &Aims,
    ) -> Vec<(Mend, Discovery)> {
        let mut taken = Vec::<(Mend, Discovery)>::new();
        let discoveries = seen.discoveries.iter().filter(|it| mends_the_dead || !it.is_of_a_dead_card);
        for (discovery, Advice { mend, .. }) in discoveries.filter_map(|it| Some((it, it.advice.as_ref()?))) {
            if taken.iter().any(|(other, _)| other.path[..2] == mend.path[..2]) {
                continue;
            }
            let item = self.catalogue.items.iter().find(|item| item.id == mend.path[1] && mend.path[0] == "cards");
            let twins = item.into_iter().flat_map(|item| self.catalogue.twins_of(item.twin));
            // One that is `like` another follows it unaided.
            let twins =
                twins.filter(|it| it.id != mend.path[1] && self.catalogue.spec.at(["cards", &it.id, "like"]).is_none());
            for id in [&mend.path[1]].into_iter().chain(twins.map(|twin| &twin.id)) {
                let (first, mut mend) = (mend, mend.clone());
                mend.path[1].clone_from(id);
                let mut reason = discovery.headline();
                if *id != first.path[1] {
                    let names = [id, &first.path[1]].map(|id| text(self.catalogue.name_in("cards", id)));
                    reason.sentences = vec![say("patch_twin", names)];
                }
                if aims.allows(&mend) && changes.add(&mend, &reason, seen, aims.most_changes) {
                    taken.push((mend, reason));
                }
            }
        }
        taken
    }

    pub fn patch(&self, aims: &Aims, is_chinese: bool) -> Result<Findings> {
        let (mut before, mut changes) = (self.inspect(self, true)?, Changes::default());
        let (rounds, mut mends_the_dead) =
            ((MOST_WEIGHED / self.catalogue.items.len().max(1)).clamp(1, MOST_ROUNDS), true);
        let (mut latest, mut given_up) = (None::<(Study, Inspection)>, Vec::new());
        let has_eased_a_spike = |changes: &Changes| changes.0.values().any(|change| change.reason.id == "SPIKE");
        for round in 1..=rounds {
            let (study, seen) = latest.as_ref().map_or((self, &before), |(study, seen)| (study, seen));
            let mut taken = study.take_advice(seen, mends_the_dead, &mut changes, aims);
            // Each dead card that is mended crowds out another, so they all share one round.
            mends_the_dead &= changes.0.values().all(|change| !change.reason.is_of_a_dead_card);
            // A spike's difficulty was the fault, so no other enemy is to make up for it.
            let kept = before.clear_rate.filter(|_| !has_eased_a_spike(&changes));
            if let Some(aim) = aims.clear_rate.map(|mean| Measure { mean, ..Measure::default() }).or(kept) {
                let remedy = study.towards_clear_rate(&taken, aim, aims)?;
                for (mend, reason) in taken.extract_if(.., |(mend, _)| remedy.given_up.contains(mend)) {
                    changes.add(&Mend { to: mend.from, ..mend.clone() }, &reason, seen, aims.most_changes);
                    given_up.push(mend.path[1].clone());
                }
                let has_room = |(mend, reason): &(Mend, Discovery)| changes.add(mend, reason, seen, aims.most_changes);
                taken.extend(remedy.changes.into_iter().filter(has_room));
            }
            if taken.is_empty() {
                break;
            }
            let study = self.patched(changes.mends(), round < rounds || changes.0.len() < aims.most_changes)?;
            let seen = study.inspect(self, round == rounds)?;
            latest = Some((study, seen));
        }
        let is_full = changes.0.len() >= aims.most_changes;
        let (study, mut after) = match latest {
            Some((study, seen)) if seen.is_whole => (study, seen),
            _ => {
                self.patched(changes.mends(), !is_full).and_then(|it| it.inspect(self, true).map(|seen| (it, seen)))?
            }
        };
        let mut left = Vec::from_iter(after.discoveries.drain(..).map(|it| unmended(it, aims, is_full, &given_up)));
        let aim = aims.clear_rate.map(|mean| Measure { mean, ..Measure::default() });
        let aim = aim.or(before.clear_rate.filter(|_| !has_eased_a_spike(&changes)));
        let missed = after.clear_rate.zip(aim).filter(|(rate, aim)| super::clear_rate::is_off(*rate, *aim));
        // It comes before all else that is left.
        let missed = missed.map(|(rate, aim)| Discovery { weight: f64::MAX, ..super::clear_rate::finding(rate, aim) });
        left.extend(missed.map(|it| unmended(it, aims, is_full, &[])));

        // An outlier that was mended earlier had squeezed every other card's worth.
        before.worths.extend(changes.0.values().rev().filter_map(|change| key_of(&change.mend).zip(change.worth)));
        let is_rescaled = changes.0.values().map(|it| it.foes).chain([before.foes]).any(|foes| foes != after.foes);
        let mut findings =
            Findings { changes: changes.mends(), left: left.len(), is_rescaled, before, after, ..Findings::default() };
        let wording = Wording::of(&study.subject.spec()?, is_chinese)?;
        let notes = Vec::from_iter(changes.0.into_values().map(|change| self.note_on(change, &findings, &wording)));
        findings.review = Review { remarks: self.side_effects(&findings), discoveries: notes };
        findings.review.discoveries.extend(left);
        Ok(findings)
    }

    fn note_on(&self, Change { mend, reason, .. }: Change, findings: &Findings, wording: &Wording) -> Discovery {
        let (key, is_a_cost) = (key_of(&mend), mend.path[2] == self.catalogue.cost_key);
        let mut advice = self.plain_advice(mend);
        let rule = key.as_ref().and_then(|(section, id)| wording.rule(section, id));
        if let Some(rule) = rule.filter(|_| !is_a_cost) {
            advice.summary = say("patch_rule", [advice.summary, text(rule)]);
        }
        if let Some([before, after]) =
            key.and_then(|(section, id)| findings.worths(section, &id)).filter(|_| !findings.is_rescaled)
        {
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
        remarks.extend((has_relics && !changes_a_relic(changes)).then(|| say("patch_same_relics", [])));
        let ways = before.viable_ways.zip(after.viable_ways);
        remarks.extend(ways.map(|(were, are)| say("patch_ways", [text(were), text(are)])));
        let others = before.worths.keys().filter(|(section, id)| !findings.has_changed(section, id));
        let moved = others.filter(|(section, id)| findings.has_moved(section, id));
        let names = Vec::from_iter(moved.map(|(section, id)| self.catalogue.name_in(section, id)));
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
        _ if discovery.is_a_wish && discovery.at.iter().any(|(_, id)| given_up.contains(id)) => "patch_given_up",
        _ if is_full => "patch_full",
        Some(_) => "patch_unsettled",
        None => "patch_no_number",
    };
    let mut headline = discovery.headline();
    headline.sentences.push(say(why, []));
    Discovery { id: "UNMENDED", weight: -1.0 / (1.0 + discovery.weight), ..headline }
}
