//! The fights that lie ahead of each floor, and how a deck would fare in them by the deck model.
//! One card's worth drowns in the luck of whole runs. So the drafter is told a few strengths, and has only to learn what those are worth.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::network::Row;
use crate::game::battle::HORIZONS;

/// By horizon, how the weight of a fight grows with its distance: about e to this power over a whole run.
const TILTS: [f32; HORIZONS] = [-15.0, -4.0, 0.0, 4.0];
/// A foe that has less than this share of every horizon is left out.
const LEAST_WEIGHT: f32 = 0.004;
/// The share of a tally that outlasts a round of learning.
const KEPT: f32 = 0.95;
/// How much the fights of the next floor count towards what is usual on one.
const NEIGHBOURS: f32 = 0.6;

/// A fight that a run came to, and its `Forecast::stake`.
#[derive(Deserialize, Serialize)]
pub struct Meeting {
    pub floor: u16,
    pub lineup: u32,
    pub stake: f32,
}

/// What a kind of fight and the bias add to the deck model's hidden units, and how those give its margin.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Foe {
    pub input: Row,
    pub output: Row,
}

/// What the things that a run brings to a fight add to those units.
#[derive(Clone, Copy, Default)]
pub struct Kit {
    pub supplies: Row,
    pub lasting: Row,
}

/// The sum of some fights' kits.
#[derive(Clone, Copy, Default)]
struct Kits {
    sum: Kit,
    fights: f32,
}

impl Kits {
    fn add_times(&mut self, other: &Kits, factor: f32) {
        self.sum.supplies.add_times(&other.sum.supplies, factor);
        self.sum.lasting.add_times(&other.sum.lasting, factor);
        self.fights += other.fights * factor;
    }

    fn mean(&self) -> Kit {
        let share = if self.fights.is_normal() { 1.0 / self.fights } else { 0.0 };
        Kit { supplies: self.sum.supplies.times(share), lasting: self.sum.lasting.times(share) }
    }
}

/// A recent fight, as the deck model now sees it.
pub struct Sample {
    pub floor: u16,
    pub lineup: u32,
    pub foe: Foe,
    pub kit: Kit,
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct FloorTally {
    /// The runs that came so far.
    runs: f32,
    /// By kind of fight, the sum over those.
    stakes: Vec<f32>,
}

/// By floor, what the latest runs met.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Traffic(Vec<FloorTally>);

#[derive(Default)]
struct FoeTally {
    foe: Foe,
    fights: usize,
    sum_of_floors: usize,
}

/// Each kind of fight ahead, with its share of each horizon.
type Weights = Vec<(u32, [f32; HORIZONS])>;

#[derive(Clone, Deserialize, Serialize)]
struct Vantage {
    /// What lasts, of the usual kit on this floor.
    usual: Row,
    weights: Weights,
    /// The margins of that kit.
    par: [f32; HORIZONS],
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Road {
    /// By kind of fight. Each has the kit that is usual against it in its input, so a deck is judged as it would have grown by then.
    foes: Vec<Foe>,
    /// By floor.
    vantages: Vec<Vantage>,
}

fn at<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    list.resize_with(list.len().max(index + 1), T::default);
    &mut list[index]
}

impl Traffic {
    /// Those of one round.
    pub fn note_runs(&mut self, runs: &[Vec<Meeting>]) {
        for FloorTally { runs, stakes } in &mut self.0 {
            stakes.iter_mut().chain([runs]).for_each(|tally| *tally *= KEPT);
        }
        for run in runs {
            for &Meeting { floor, lineup, stake } in run {
                *at(&mut at(&mut self.0, floor.into()).stakes, lineup as usize) += stake;
            }
            let reached = run.last().map_or(0, |last| usize::from(last.floor) + 1);
            self.0[..reached].iter_mut().for_each(|floor| floor.runs += 1.0);
        }
    }

    /// By floor. A fight weighs by how often it comes, how much is at stake in it, and how far off it is.
    fn weights(&self, foes: &[FoeTally]) -> Vec<Weights> {
        let steps = TILTS.map(|tilt| tilt / self.0.len().max(1) as f32);
        let steps = steps.map(|step| if step < 0.0 { 1.0 / (1.0 - step) } else { 1.0 + step });
        let mut sums = vec![[0.0; HORIZONS]; foes.len()];
        let look_on_from = |floor: &FloorTally| {
            let mut totals = [f32::MIN_POSITIVE; HORIZONS];
            for (lineup, (sums, foe)) in sums.iter_mut().zip(foes).enumerate() {
                let stakes = floor.stakes.get(lineup).filter(|_| foe.fights > 0 && floor.runs.is_normal());
                for nth in 0..HORIZONS {
                    sums[nth] = sums[nth] * steps[nth] + stakes.map_or(0.0, |stakes| stakes / floor.runs);
                    totals[nth] += sums[nth];
                }
            }
            let shares = sums.iter().map(|sums| std::array::from_fn(|nth| sums[nth] / totals[nth]));
            let counts = |(_, shares): &(u32, [f32; HORIZONS])| shares.iter().any(|share| *share > LEAST_WEIGHT);
            Weights::from_iter((0..).zip(shares).filter(counts))
        };
        let mut all = Vec::from_iter(self.0.iter().rev().map(look_on_from));
        all.reverse();
        all
    }
}

/// By floor, from the kits that were seen on each.
fn usual_kits(mut seen: Vec<Kits>) -> Vec<Kit> {
    let (up, down) = ((1..seen.len()).map(|to| (to - 1, to)), (1..seen.len()).rev().map(|from| (from, from - 1)));
    for (from, to) in up.chain(down) {
        let neighbour = seen[from];
        seen[to].add_times(&neighbour, NEIGHBOURS);
    }
    seen.iter().map(Kits::mean).collect()
}

/// By horizon, for a kit that differs by so much from the usual.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn margins(difference: &Row, foes: &[Foe], weights: &[(u32, [f32; HORIZONS])]) -> [f32; HORIZONS] {
    let mut means = [0.0; HORIZONS];
    for (lineup, shares) in weights {
        let (foe, mut sum) = (&foes[*lineup as usize], *difference);
        sum.add_times(&foe.input, 1.0);
        let margin = sum.bent().dot(&foe.output);
        means.iter_mut().zip(shares).for_each(|(mean, share)| *mean += share * margin);
    }
    means
}

impl Road {
    pub fn new(traffic: &Traffic, samples: impl Iterator<Item = Sample>) -> Road {
        let (mut seen, mut tallies) = (vec![Kits::default(); traffic.0.len()], Vec::<FoeTally>::new());
        for Sample { floor, lineup, foe, kit } in samples {
            at(&mut seen, floor.into()).add_times(&Kits { sum: kit, fights: 1.0 }, 1.0);
            let tally = at(&mut tallies, lineup as usize);
            *tally =
                FoeTally { foe, fights: tally.fights + 1, sum_of_floors: tally.sum_of_floors + usize::from(floor) };
        }
        let kits = usual_kits(seen);
        let against_the_usual = |&FoeTally { mut foe, fights, sum_of_floors }: &FoeTally| {
            let kit = &kits[(sum_of_floors + fights / 2) / fights.max(1)];
            [&kit.supplies, &kit.lasting].into_iter().for_each(|row| foe.input.add_times(row, 1.0));
            foe
        };
        let foes = Vec::from_iter(tallies.iter().map(against_the_usual));
        let vantage = |(weights, kit): (Weights, &Kit)| Vantage {
            usual: kit.lasting,
            par: margins(&Row::ZERO, &foes, &weights),
            weights,
        };
        Road { vantages: traffic.weights(&tallies).into_iter().zip(&kits).map(vantage).collect(), foes }
    }

    /// They are 0 where no fight is known to lie ahead.
    pub fn strengths(&self, mut lasting: Row, floor: u16) -> [f32; HORIZONS] {
        let Some(Vantage { usual, weights, par }) = self.vantages.get(usize::from(floor)) else {
            return [0.0; HORIZONS];
        };
        lasting.add_times(usual, -1.0);
        let margins = margins(&lasting, &self.foes, weights);
        std::array::from_fn(|nth| margins[nth] - par[nth])
    }
}
