//! The search for the least change to one number that mends a finding.

use super::catalogue::{Catalogue, Item, Supply, whole};
use super::measure::{Measure, median};
use super::review::{Advice, Discovery, Words, say, text};
use super::scene::Purpose;
use super::study::Study;
use super::subject::Mend;
use crate::source::{Node, Result, dotted_path, work};

/// Of each method's findings, so many of the worst are given a number.
const MOST_MENDED: usize = 3;
/// A number that fails on fresh seeds is sought again, and confirmed so many times in all.
const CONFIRMATIONS: usize = 2;
/// Numbers of one entry that are tried, besides its cost.
const MOST_DIALS: usize = 2;
/// A first search aims inside this share of what a confirmation allows.
pub const CAUTION: f64 = 0.5;
/// A change that leaves more than this share of a fault is not worth naming.
const EASED: f64 = 0.7;
/// It does not tell apart two values that differ by a smaller share.
const GRAIN: f64 = 0.08;

/// A number that may be turned, from its own value as far as `to`.
pub type Dial = Mend;

/// How far a game is out of line, on one part in so many of the usual games. It is above 0 on the side of the fault.
pub type Gap<'a> = Box<dyn Fn(&Study, Purpose, u64) -> Result<Measure> + 'a>;

/// Says what a change did, given the gap that it left.
pub type Effect<'a> = Box<dyn Fn(Measure) -> Words + 'a>;

pub struct Case<'a> {
    /// They are tried in turn, until one serves. A cost is tried in any case.
    pub dials: Vec<Dial>,
    pub cost: Option<Dial>,
    /// How far the gap may lie below 0, and above.
    pub allowed: [f64; 2],
    /// A change that ends a rivalry, and whether the rules alone show that it serves. It comes before any dial.
    pub untangling: Option<(Mend, bool)>,
    pub gap: Gap<'a>,
    pub effect: Effect<'a>,
}

/// Each whole number in an entry, by its path.
pub fn numbers_in(node: &Node) -> Vec<(Vec<String>, i64)> {
    let listed = node.list().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let children = node.entries().map(|(key, value)| (key.to_owned(), value)).chain(listed);
    let below = children.flat_map(|(key, child)| {
        numbers_in(child).into_iter().map(move |(path, number)| ([vec![key.clone()], path].concat(), number))
    });
    whole(Some(node)).map(|number| (Vec::new(), number)).into_iter().chain(below).collect()
}

/// The numbers of some entries of a section, with those first that are least like their peers' of the same key.
pub fn oddest_dials(
    section: &str,
    entries: &[(&str, &Node)],
    peers: &[&Node],
    skipped: &str,
    is_too_much: bool,
) -> Vec<Dial> {
    let known: Vec<_> = peers.iter().flat_map(|peer| numbers_in(peer)).collect();
    let mut dials = Vec::new();
    for (id, (path, from)) in
        entries.iter().flat_map(|(id, entry)| numbers_in(entry).into_iter().map(move |it| (id, it)))
    {
        let others =
            Vec::from_iter(known.iter().filter(|(other, _)| other.last() == path.last()).map(|(_, number)| *number));
        let usual = if others.len() > 1 { median(others.iter().map(|number| *number as f64)) } else { 1.0 };
        let oddness = (from as f64 + 1.0) / (usual.abs() + 1.0);
        let most = others.into_iter().fold(from, i64::max).saturating_mul(2).saturating_add(2);
        let (to, oddness) = if is_too_much { (1, oddness) } else { (most, -oddness) };
        if from >= 0 && (from > 1 || !is_too_much) && path != [skipped] && path[0] != "upgraded" {
            dials.push((oddness, Dial { path: [vec![section.into(), (*id).into()], path].concat(), from, to }));
        }
    }
    dials.sort_by(|one, other| other.0.total_cmp(&one.0));
    dials.into_iter().take(MOST_DIALS).map(|(_, dial)| dial).collect()
}

impl Catalogue {
    /// How large a change is. One that brings a number nearer to its usual value counts for less, and one that takes it away for more.
    /// Of two that both go towards it, the number that was further out is the one at fault.
    pub(super) fn size_of(&self, Mend { path, from, to }: &Mend) -> f64 {
        let entries = self.spec.get(&path[0]).into_iter().flat_map(Node::children);
        let alike = entries.flat_map(numbers_in).filter(|(other, _)| other.last() == path.last());
        let usual = median(alike.map(|(_, number)| number.abs() as f64)).round() as i64;
        (ratio(*from, *to) * ratio(*to, usual) + 0.01) / ratio(*from, usual)
    }

    /// There is none where a cost can go no further.
    pub fn cost_dial(&self, item: &Item, is_raised: bool) -> Option<Dial> {
        let to = if is_raised { self.highest_cost() } else { 0 };
        let from = self.cost(item).filter(|cost| (*cost < to) == is_raised && *cost != to)?;
        Some(Dial { path: vec!["cards".into(), item.id.clone(), self.cost_key.clone()], from, to })
    }
}

/// The larger of two values over the smaller.
fn ratio(one: i64, other: i64) -> f64 {
    (one.max(other) as f64 + 1.0) / (one.min(other) as f64 + 1.0)
}

/// What came of turning a dial.
pub enum Turned {
    Serves(Mend),
    /// The furthest change that leaves the fault, and the gap that it leaves. The next value, if there is one, turns the fault into its opposite.
    Remains {
        dial: Dial,
        gap: f64,
        too_far: Option<i64>,
    },
}

impl Turned {
    /// For a cost.
    pub fn describe(&self) -> String {
        match self {
            Turned::Serves(mend) => mend.to.to_string(),
            Turned::Remains { dial, too_far: Some(far), .. } => {
                format!("between {} and {}", dial.to.min(*far), dial.to.max(*far))
            }
            Turned::Remains { dial: Dial { to: 0, .. }, .. } => "not even 0".into(),
            Turned::Remains { dial, .. } => {
                format!("{} than {}", if dial.to > dial.from { "more" } else { "less" }, dial.to)
            }
        }
    }

    fn mend(&self) -> Option<Mend> {
        if let Turned::Serves(mend) = self { Some(mend.clone()) } else { None }
    }
}

impl<'a> Case<'a> {
    pub fn of_dials(dials: Vec<Dial>, allowed: [f64; 2], gap: Gap<'a>, effect: Effect<'a>) -> Case<'a> {
        Case { dials, cost: None, allowed, untangling: None, gap, effect }
    }

    /// There is none if the game refuses the value.
    fn gap_after(&self, study: &Study, mend: &Mend) -> Result<Option<Measure>> {
        let mended = study.varied(|it| {
            it.played.mends.push(mend.clone());
            // Elsewhere a card is handed out. A market's player would buy it as eagerly as before, or shun it as before.
            if study.catalogue.supply == Supply::Market {
                (it.learnt.mends, it.is_rough) = (it.played.mends.clone(), true);
            }
        });
        let gap = mended.and_then(|mended| (self.gap)(&mended, Purpose::Mending, 4)).ok();
        work::check_wanted()?;
        Ok(gap)
    }

    /// Of changes that all fall short, the one that does most, if that is much.
    fn nearest(&self, study: &Study, turns: &[&Turned]) -> Result<Option<Mend>> {
        let short = turns
            .iter()
            .filter_map(|it| if let Turned::Remains { dial, gap, .. } = it { Some((dial, *gap)) } else { None });
        let Some((dial, gap)) = short.min_by(|one, other| one.1.total_cmp(&other.1)) else { return Ok(None) };
        Ok((gap < EASED * (self.gap)(study, Purpose::Mending, 4)?.mean).then(|| dial.clone()))
    }

    /// Seeks another value: beyond the one that was tried if that left a gap above 0, and otherwise short of it.
    fn turn_again(&self, study: &Study, tried: &Mend, gap: Measure) -> Result<Option<Mend>> {
        if gap.mean < 0.0 && self.untangling.as_ref().is_some_and(|(mend, _)| mend == tried) {
            return Ok(None);
        }
        let dial = self.dials.iter().chain(&self.cost).find(|dial| dial.path == tried.path && dial.to != tried.to);
        let dial =
            if gap.mean > 0.0 { dial.map(|dial| Dial { from: tried.to, ..dial.clone() }) } else { Some(tried.clone()) };
        let found = dial.map(|dial| self.turn(study, &dial, 1.0)).transpose()?.and_then(|turned| turned.mend());
        // A few games can hide that the next value would do, where this one is known to go too far.
        let step_back =
            Some(tried.to + (tried.from - tried.to).signum()).filter(|to| gap.mean < 0.0 && *to != tried.from);
        Ok(found.map(|mend| mend.to).filter(|to| *to != tried.to).or(step_back).map(|to| Mend { to, ..tried.clone() }))
    }

    /// It halves the range. A value that the game refuses counts as too far.
    pub fn turn(&self, study: &Study, dial: &Dial, caution: f64) -> Result<Turned> {
        let (mut near, mut far, mut next, mut gap_when_far) = (dial.from, dial.to, dial.to, None);
        let mut gap_when_near = f64::MAX;
        loop {
            let gap = self.gap_after(study, &Mend { to: next, ..dial.clone() })?;
            match gap {
                Some(gap) if gap.mean > caution * self.allowed[1] => (near, gap_when_near) = (next, gap.mean),
                _ => (far, gap_when_far) = (next, gap),
            }
            if near.abs_diff(far) < 2 || ratio(near, far) < 1.0 + GRAIN {
                break;
            }
            let middle = ((near as f64 + 1.0) * (far as f64 + 1.0)).sqrt() - 1.0;
            next = (middle.round() as i64).clamp(near.min(far) + 1, near.max(far) - 1);
        }
        let remains =
            |too_far| Turned::Remains { dial: Dial { to: near, ..dial.clone() }, gap: gap_when_near, too_far };
        Ok(match gap_when_far {
            None => remains(None),
            // These are few games, and a confirmation has the last word.
            Some(gap) if gap.mean + gap.error < -self.allowed[0] => remains(Some(far)),
            Some(_) => Turned::Serves(Mend { to: far, ..dial.clone() }),
        })
    }
}

impl Study<'_> {
    /// Of each method's findings.
    pub(super) fn most_mended(&self) -> usize {
        self.aims.map_or(MOST_MENDED, |aims| aims.most_changes)
    }

    /// The least change that mends a case or, failing that, the one that comes nearest. It also gives what came of turning its cost.
    fn propose(&self, case: &Case, taken: &[Option<Mend>]) -> Result<(Option<Mend>, Option<Turned>)> {
        let is_allowed = |dial: &&Dial| self.aims.is_none_or(|aims| aims.allows(dial));
        if let Some((mend, is_sure)) = case.untangling.as_ref().filter(|(mend, _)| is_allowed(&mend))
            && (*is_sure || case.gap_after(self, mend)?.is_some_and(|gap| gap.mean <= CAUTION * case.allowed[1]))
        {
            return Ok((Some(mend.clone()), None));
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
        if found.is_empty() {
            found.extend(case.nearest(self, &turns)?);
        }
        let free = found.into_iter().filter(|mend| taken.iter().flatten().all(|other| other.path != mend.path));
        Ok((free.min_by(|one, other| self.catalogue.size_of(one).total_cmp(&self.catalogue.size_of(other))), by_cost))
    }

    /// Gives each discovery the number that mends its case. Returns, for each, what came of turning its cost.
    pub(super) fn advise(&self, cases: Vec<(&mut Discovery, Case)>) -> Result<Vec<Option<Turned>>> {
        // A naive player's numbers are not worth suggesting.
        if self.aims.is_none() && (!self.learns() || self.is_hurried()) {
            return Ok(Vec::new());
        }
        let (mut costs, mut mends) = (Vec::new(), Vec::new());
        for (_, case) in &cases {
            let (mend, cost) = self.propose(case, &mends)?;
            mends.push(mend);
            costs.push(cost);
        }
        if self.aims.is_none() {
            return self.confirm_mends(cases, mends).map(|()| costs);
        }
        for ((discovery, _), mend) in cases.into_iter().zip(mends) {
            discovery.advice = mend.map(|mend| Advice { mend, summary: text("") });
        }
        Ok(costs)
    }

    /// A mend becomes advice if it holds on fresh seeds, once `auto` has learnt again.
    fn confirm_mends(&self, mut cases: Vec<(&mut Discovery, Case)>, mut mends: Vec<Option<Mend>>) -> Result<()> {
        let mut falling_short = vec![None; cases.len()];
        for tries_left in (0..CONFIRMATIONS).rev() {
            let all: Vec<Mend> = mends.iter().flatten().cloned().collect();
            let Ok(mended) = self.varied(|it| (it.played.mends, it.learnt.mends) = (all.clone(), all)) else { break };
            let mut has_moved = false;
            for (((discovery, case), mend), short) in cases.iter_mut().zip(&mut mends).zip(&mut falling_short) {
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
        for ((discovery, _), short) in cases.into_iter().zip(falling_short).filter(|((it, _), _)| it.advice.is_none()) {
            discovery.sentences.push(say("audit_no_mend", []));
            discovery.sentences.extend(short.map(|summary| say("audit_nearest", [summary])));
        }
        Ok(())
    }

    fn advice(&self, mend: Mend, effect: Words) -> Advice {
        let name = text(self.catalogue.name_in(&mend.path[0], &mend.path[1]));
        let key = text(dotted_path(&mend.path[2..]));
        Advice { summary: say("audit_change", [name, key, text(mend.from), text(mend.to), effect]), mend }
    }
}
