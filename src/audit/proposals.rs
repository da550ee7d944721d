//! The numbers that one method's findings are given together, and their confirmation.

use super::advice::{CAUTION, Case, Dial, Turned};
use super::mend::Mend;
use super::review::{Advice, Discovery, Words, listing, say, text};
use super::scene::Purpose;
use super::study::Study;
use crate::source::{Result, dotted_path, work};

/// A number that fails on fresh seeds is sought again, and confirmed so many times in all.
const CONFIRMATIONS: usize = 3;

#[derive(Default)]
struct Proposal {
    /// The least change that mends a case or, failing that, the one that comes nearest.
    mend: Option<Mend>,
    serves: bool,
    /// Whether the other cases' mends are enough for this one.
    follows: bool,
    /// What came of turning its cost.
    cost: Option<Turned>,
}

fn mends_of<'a>(proposals: impl IntoIterator<Item = &'a Proposal>) -> Vec<Mend> {
    proposals.into_iter().filter_map(|proposal| proposal.mend.clone()).collect()
}

impl Study<'_> {
    fn propose(&self, case: &Case, taken: &[Mend]) -> Result<Proposal> {
        let is_allowed = |dial: &&Dial| self.aims.is_none_or(|aims| aims.allows(dial));
        if let Some(mend) = case.untangled(self, is_allowed)? {
            return Ok(Proposal { mend: Some(mend), serves: true, ..Proposal::default() });
        }
        let by_cost = case.cost.as_ref().filter(is_allowed).map(|cost| case.turn(self, cost, CAUTION)).transpose()?;
        let mut by_dials = Vec::new();
        for dial in case.dials.iter().filter(is_allowed) {
            by_dials.push(case.turn(self, dial, CAUTION)?);
            if matches!(by_dials.last(), Some(Turned::Serves(_))) {
                break;
            }
        }
        let turns = Vec::from_iter(by_dials.iter().chain(&by_cost));
        let mut found = Vec::from_iter(turns.iter().filter_map(|turned| turned.mend()));
        let serves = !found.is_empty();
        if !serves {
            found.extend(case.nearest(self, &turns)?);
        }
        let free = found.into_iter().filter(|mend| taken.iter().all(|other| other.path != mend.path));
        let mend = free.min_by(|one, other| self.catalogue.size_of(one).total_cmp(&self.catalogue.size_of(other)));
        Ok(Proposal { mend, serves, follows: false, cost: by_cost })
    }

    /// A mend that the others make needless would be credited with what they do. The largest is the first to go.
    fn drop_needless(&self, cases: &[(&mut Discovery, Case)], proposals: &mut [Proposal]) -> Result<()> {
        let size =
            |it: &Proposal| it.mend.as_ref().filter(|_| it.serves).map_or(f64::MAX, |it| self.catalogue.size_of(it));
        let mut order = Vec::from_iter(0..cases.len());
        order.sort_by(|one, other| size(&proposals[*other]).total_cmp(&size(&proposals[*one])));
        for nth in order {
            let others = mends_of(proposals[..nth].iter().chain(&proposals[nth + 1..]));
            if !cases[nth].1.stands_alone && cases[nth].1.is_mended_by(self, &others)? {
                (proposals[nth].mend, proposals[nth].follows) = (None, true);
            }
        }
        Ok(())
    }

    /// Gives each discovery the number that mends its case. Returns, for each, what came of turning its cost.
    pub(super) fn advise(&self, cases: Vec<(&mut Discovery, Case)>) -> Result<Vec<Option<Turned>>> {
        // A naive player's numbers are not worth suggesting.
        if self.aims.is_none() && (!self.learns() || self.is_hurried()) {
            return Ok(Vec::new());
        }
        let mut proposals = Vec::new();
        for (_, case) in &cases {
            let taken = mends_of(&proposals);
            let has_room = taken.len() < self.most_mended;
            proposals.push(if has_room { self.propose(case, &taken)? } else { Proposal::default() });
        }
        self.drop_needless(&cases, &mut proposals)?;
        if self.aims.is_none() {
            self.confirm_mends(cases, &mut proposals)?;
        } else {
            for ((discovery, _), proposal) in cases.into_iter().zip(&proposals) {
                discovery.advice = proposal.mend.clone().map(|mend| self.plain_advice(mend));
            }
        }
        Ok(proposals.into_iter().map(|proposal| proposal.cost).collect())
    }

    pub(super) fn relearnt(&self, mends: &[Mend]) -> Result<Study<'_>> {
        self.varied(|it| (it.played.mends, it.learnt.mends) = (mends.to_vec(), mends.to_vec()))
    }

    /// A mend becomes advice if it holds on fresh seeds, once `auto` has learnt again.
    fn confirm_mends(&self, mut cases: Vec<(&mut Discovery, Case)>, proposals: &mut [Proposal]) -> Result<()> {
        let mut falling_short = vec![None; cases.len()];
        for tries_left in (0..CONFIRMATIONS).rev() {
            let Ok(mended) = self.relearnt(&mends_of(&*proposals)) else { break };
            let mends = proposals.iter_mut().map(|proposal| &mut proposal.mend);
            let mut has_moved = false;
            for (((discovery, case), mend), short) in cases.iter_mut().zip(mends).zip(&mut falling_short) {
                let Some(tried) = mend.clone().filter(|_| discovery.advice.is_none()) else { continue };
                let gap = (case.gap)(&mended, Purpose::Confirming, 1).ok();
                work::check_wanted()?;
                let Some(gap) = gap else { continue };
                let advice = self.advice(tried.clone(), (case.effect)(gap));
                if (-case.allowed[0]..=case.allowed[1]).contains(&gap.mean) {
                    discovery.advice = Some(advice);
                    continue;
                }
                if gap.mean > 0.0 {
                    *short = Some(advice.summary);
                }
                // A player who has learnt the mended game makes more of it, so a nerf may fall short and a buff go too far.
                if tries_left > 0
                    && let Some(other) = case.turn_again(&mended, &tried, gap)?
                {
                    (*mend, has_moved) = (Some(other), true);
                }
            }
            if !has_moved {
                break;
            }
        }
        let held = Vec::from_iter(cases.iter().filter_map(|(it, _)| Some(it.advice.as_ref()?.mend.clone())));
        for (((discovery, case), proposal), short) in cases.into_iter().zip(proposals).zip(falling_short) {
            if proposal.follows
                && let Some(sentence) = self.confirm_by_others(&case, &held)?
            {
                discovery.sentences.push(sentence);
            } else if discovery.advice.is_none() {
                discovery.sentences.push(say("audit_no_mend", []));
                discovery.sentences.extend(short.map(|summary| say("audit_nearest", [summary])));
            }
        }
        Ok(())
    }

    /// Says that the mends which have held are enough for a case, if they are.
    fn confirm_by_others(&self, case: &Case, held: &[Mend]) -> Result<Option<Words>> {
        if held.is_empty() {
            return Ok(None);
        }
        let gap = (case.gap)(&self.relearnt(held)?, Purpose::Confirming, 1)?;
        let names = Vec::from_iter(held.iter().map(|mend| self.catalogue.name_in(&mend.path[0], &mend.path[1])));
        let fills = [listing(names.iter().map(String::as_str), self.most_mended), (case.effect)(gap)];
        Ok((gap.mean <= case.allowed[1]).then(|| say("audit_follows", fills)))
    }

    fn advice(&self, mend: Mend, effect: Words) -> Advice {
        let advice = self.plain_advice(mend);
        Advice { summary: say("audit_confirmed", [advice.summary, effect]), ..advice }
    }

    /// It says only what changes.
    pub(super) fn plain_advice(&self, mend: Mend) -> Advice {
        let (name, key) = (self.catalogue.name_in(&mend.path[0], &mend.path[1]), dotted_path(&mend.path[2..]));
        let upgrades = mend.of_upgrades(&self.catalogue.spec);
        let steps = |mend: &Mend| format!("{} → {}", mend.from, mend.to);
        let mut change = text(steps(&mend));
        if !upgrades.is_empty() {
            change = say("audit_upgraded", [change, text(Vec::from_iter(upgrades.iter().map(steps)).join(", "))]);
        }
        Advice { summary: say("audit_change", [text(name), text(key), change]), mend, upgrades }
    }
}
