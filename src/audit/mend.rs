//! The search for the one number that mends a finding.

use serde::{Deserialize, Serialize};

use super::catalogue::whole;
use super::games::Purpose;
use super::measure::median;
use super::review::{Discovery, say, text};
use super::study::Study;
use crate::simulate::{Edit, Operation};
use crate::source::{Node, Result, dotted_path, work};

/// Of each method's findings, so many of the worst are given a number.
pub const MOST_MENDED: usize = 3;
/// Numbers of one entry that are tried, besides its cost.
const MOST_DIALS: usize = 2;
/// A search aims inside this share of what a confirmation allows.
const CAUTION: f64 = 0.7;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Mend {
    pub path: Vec<String>,
    pub from: i64,
    pub to: i64,
}

impl Mend {
    pub(super) fn apply(&self, spec: &mut Node) -> Result<()> {
        let (place, path) = (spec.place.clone(), self.path.clone());
        Edit { path, operation: Operation::Set, value: Node::new_number(self.to.into(), &place), place }
            .apply(spec)
            .map(drop)
    }
}

/// A number that may be turned, from its own value as far as `to`.
pub type Dial = Mend;

/// How far a game is from mended, on so many games of some purpose.
pub type Gap<'a> = Box<dyn Fn(&Study, Purpose, u64) -> Result<f64> + 'a>;

pub struct Case<'a> {
    /// They are tried in turn, until one serves. A cost is tried in any case.
    pub dials: Vec<Dial>,
    pub cost: Option<Dial>,
    /// The gap as the game stands.
    pub now: f64,
    pub allowed: f64,
    pub gap: Gap<'a>,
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
        let oddness = ((from as f64 + 1.0) / (usual.abs() + 1.0)).ln();
        let most = others.into_iter().fold(from, i64::max).saturating_mul(2).saturating_add(2);
        let (to, oddness) = if is_too_much { (1, oddness) } else { (most, -oddness) };
        if from >= 0 && (from > 1 || !is_too_much) && path != [skipped] {
            dials.push((oddness, Dial { path: [vec![section.into(), (*id).into()], path].concat(), from, to }));
        }
    }
    dials.sort_by(|one, other| other.0.total_cmp(&one.0));
    dials.into_iter().take(MOST_DIALS).map(|(_, dial)| dial).collect()
}

/// What came of turning a dial.
#[derive(Default)]
pub struct Turned {
    /// The value that serves, with what is left of the gap.
    best: Option<(Mend, f64)>,
    /// The last value at which the fault remains, and the first at which it turns into its opposite.
    ends: Option<(i64, Option<i64>)>,
}

impl Turned {
    /// For a cost.
    pub fn describe(&self, printed: i64, is_raised: bool) -> String {
        match (&self.best, self.ends.unwrap_or((printed, None))) {
            (Some((mend, _)), _) => mend.to.to_string(),
            (None, (near, Some(far))) => format!("between {} and {}", near.min(far), near.max(far)),
            (None, (near, None)) => format!("{} than {near}", if is_raised { "more" } else { "less" }),
        }
    }
}

impl Case<'_> {
    /// It halves the range. A value that the game refuses counts as too far.
    fn turn(&self, study: &Study, dial: &Dial) -> Result<Turned> {
        let (mut near, mut far, mut next, mut best) = (dial.from, dial.to, dial.to, None::<(Mend, f64)>);
        while next != near {
            let mend = Mend { to: next, ..dial.clone() };
            let measure = |mended: Study| (self.gap)(&mended, Purpose::Mending, study.count.div_ceil(2));
            let gap = study.mended(std::slice::from_ref(&mend), false).and_then(measure).ok();
            work::check_wanted()?;
            if let Some(size) = gap.map(f64::abs).filter(|size| best.as_ref().is_none_or(|best| *size < best.1)) {
                best = Some((mend, size));
            }
            *(if gap.is_some_and(|gap| gap * self.now > 0.0) { &mut near } else { &mut far }) = next;
            if near.abs_diff(far) < 2 || best.as_ref().is_some_and(|best| best.1 < self.allowed / 4.0) {
                break;
            }
            let middle = ((near as f64 + 1.0) * (far as f64 + 1.0)).sqrt() - 1.0;
            next = (middle.round() as i64).clamp(near.min(far) + 1, near.max(far) - 1);
        }
        let best = best.filter(|best| best.1 <= CAUTION * self.allowed);
        Ok(Turned { best, ends: Some((near, Some(far).filter(|far| *far != near))) })
    }
}

impl Study<'_> {
    /// Gives each discovery the number that mends its case, if that holds on fresh seeds once `auto` has learnt again.
    /// Returns, for each, what came of turning its cost.
    pub(super) fn mend(&self, cases: Vec<(&mut Discovery, Case)>) -> Result<Vec<Turned>> {
        // A naive player's numbers are not worth suggesting.
        let cases = Vec::from_iter(cases.into_iter().filter(|_| self.has_learnt));
        let (mut costs, mut mends) = (Vec::new(), Vec::new());
        for (_, case) in &cases {
            let by_cost = case.cost.as_ref().map(|cost| case.turn(self, cost)).transpose()?.unwrap_or_default();
            let mut best = by_cost.best.clone();
            costs.push(by_cost);
            for dial in &case.dials {
                if best.as_ref().is_none_or(|best| best.1 > case.allowed / 3.0) {
                    best = best
                        .into_iter()
                        .chain(case.turn(self, dial)?.best)
                        .min_by(|one, other| one.1.total_cmp(&other.1));
                }
            }
            let is_free = |mend: &Mend| mends.iter().flatten().all(|other: &Mend| other.path != mend.path);
            mends.push(best.map(|(mend, _)| mend).filter(is_free));
        }
        let all: Vec<Mend> = mends.iter().flatten().cloned().collect();
        let mended = (!all.is_empty()).then(|| self.mended(&all, true).ok()).flatten();
        work::check_wanted()?;
        for ((discovery, case), mend) in cases.into_iter().zip(mends) {
            let gap =
                mend.as_ref().and(mended.as_ref()).map(|mended| (case.gap)(mended, Purpose::Confirming, self.count));
            let holds = gap.transpose()?.is_some_and(|gap| gap.abs() <= case.allowed);
            discovery.mend = mend.filter(|_| holds);
            discovery.sentences.push(match &discovery.mend {
                Some(mend) => say("audit_mend", [text(dotted_path(&mend.path)), text(mend.to), text(mend.from)]),
                None => say("audit_no_mend", []),
            });
        }
        Ok(costs)
    }
}
