//! The search for the least change to one number that mends a finding.

use super::catalogue::{Catalogue, FEWEST_PEERS, Item, Supply};
use super::measure::{Measure, median};
use super::mend::{Mend, whole};
use super::review::Words;
use super::scene::Purpose;
use super::study::Study;
use crate::source::{Node, Result, work};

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
    /// Changes that end a rivalry, from the least. They come before any dial.
    pub untanglings: Vec<Mend>,
    /// Whether the rules alone show the fault, so that any of those mends it.
    pub is_plain: bool,
    /// Whether no change to another entry can stand in for its own.
    pub stands_alone: bool,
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
        let values = |is_alike: &dyn Fn(&Node) -> bool| {
            let entries = self.spec.get(&path[0]).into_iter().flat_map(Node::children).filter(|entry| is_alike(entry));
            let alike = entries.flat_map(numbers_in).filter(|(other, _)| other.last() == path.last());
            Vec::from_iter(alike.map(|(_, number)| number.abs() as f64))
        };
        // What is usual depends on the cost.
        let cost = |entry: Option<&Node>| whole(entry?.get(&self.cost_key)).filter(|_| path[2] != self.cost_key);
        let at_its_cost = values(&|entry| cost(Some(entry)) == cost(self.spec.at(&path[..2])));
        let usual = median(if at_its_cost.len() > FEWEST_PEERS { at_its_cost } else { values(&|_| true) });
        let usual = usual.round() as i64;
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

    pub fn mend(&self) -> Option<Mend> {
        if let Turned::Serves(mend) = self { Some(mend.clone()) } else { None }
    }
}

impl<'a> Case<'a> {
    pub fn of_dials(dials: Vec<Dial>, allowed: [f64; 2], gap: Gap<'a>, effect: Effect<'a>) -> Case<'a> {
        Case { dials, cost: None, allowed, untanglings: Vec::new(), is_plain: false, stands_alone: false, gap, effect }
    }

    /// There is none if the game refuses the value.
    fn gap_after(&self, study: &Study, mends: &[Mend]) -> Result<Option<Measure>> {
        let mended = study.varied(|it| {
            it.played.mends.extend_from_slice(mends);
            // Elsewhere a card is handed out. A market's player would buy it as eagerly as before, or shun it as before.
            if study.catalogue.supply == Supply::Market {
                (it.learnt.mends, it.is_rough) = (it.played.mends.clone(), true);
            }
        });
        let gap = mended.and_then(|mended| (self.gap)(&mended, Purpose::Mending, 4)).ok();
        work::check_wanted()?;
        Ok(gap)
    }

    /// The least untangling that is seen to bring its card into line. Failing that, the least mends a plain fault.
    pub fn untangled(&self, study: &Study, is_allowed: impl Fn(&&Mend) -> bool) -> Result<Option<Mend>> {
        let allowed = Vec::from_iter(self.untanglings.iter().filter(is_allowed).cloned());
        let is_in_line = |gap: Measure| (-self.allowed[0] - gap.error..=CAUTION * self.allowed[1]).contains(&gap.mean);
        for mend in allowed.iter().filter(|_| allowed.len() > 1 || !self.is_plain) {
            if self.gap_after(study, std::slice::from_ref(mend))?.is_some_and(is_in_line) {
                return Ok(Some(mend.clone()));
            }
        }
        Ok(allowed.into_iter().next().filter(|_| self.is_plain))
    }

    /// Whether changes to other entries mend it, as a payoff's nerf does for the card that feeds it.
    pub fn is_mended_by(&self, study: &Study, others: &[Mend]) -> Result<bool> {
        if others.is_empty() || self.is_plain && !self.untanglings.is_empty() {
            return Ok(false);
        }
        let Some(gap) = self.gap_after(study, others)?.filter(|gap| gap.mean <= self.allowed[1]) else {
            return Ok(false);
        };
        self.is_eased(study, gap.mean)
    }

    fn is_eased(&self, study: &Study, gap: f64) -> Result<bool> {
        Ok(gap < EASED * (self.gap)(study, Purpose::Mending, 4)?.mean)
    }

    /// Of changes that all fall short, the one that does most, if that is much.
    pub fn nearest(&self, study: &Study, turns: &[&Turned]) -> Result<Option<Mend>> {
        let short = turns
            .iter()
            .filter_map(|it| if let Turned::Remains { dial, gap, .. } = it { Some((dial, *gap)) } else { None });
        let Some((dial, gap)) = short.min_by(|one, other| one.1.total_cmp(&other.1)) else { return Ok(None) };
        Ok(self.is_eased(study, gap)?.then(|| dial.clone()))
    }

    /// Seeks another value: beyond the one that was tried if that left a gap above 0, and otherwise short of it.
    pub fn turn_again(&self, study: &Study, tried: &Mend, gap: Measure) -> Result<Option<Mend>> {
        if gap.mean < 0.0 && self.untanglings.contains(tried) {
            return Ok(None);
        }
        let dial = self.dials.iter().chain(&self.cost).find(|dial| dial.path == tried.path && dial.to != tried.to);
        let dial =
            if gap.mean > 0.0 { dial.map(|dial| Dial { from: tried.to, ..dial.clone() }) } else { Some(tried.clone()) };
        // A value that only just serves in a few games would fall short as often as not.
        let mut turns =
            dial.iter().flat_map(|dial| [CAUTION, 1.0].into_iter().map(|caution| self.turn(study, dial, caution)));
        let found = turns.find_map(|turned| turned.map(|turned| turned.mend()).transpose()).transpose()?;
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
            let gap = self.gap_after(study, &[Mend { to: next, ..dial.clone() }])?;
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
