//! Hands merged by their equity distributions: k-means over each distribution's quarters, which is the earth mover's sense of near.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::game::poker::Poker;
use crate::game::poker::cards::{Cards, some_combinations};
use crate::game::{Stream, hash};
use crate::solve::abstraction::Shape;

pub const MAX_BUCKETS: usize = 1000;
const SAMPLED_DEALS: usize = 10_000;
const CACHE_SLOTS: usize = 1 << 18;

fn shape(poker: &Poker, hole: Cards, board: Cards) -> Shape {
    let equities = poker.equities(hole, board);
    let count = equities.len();
    std::array::from_fn(|quarter| {
        (quarter * count..(quarter + 1) * count).map(|index| equities[index / 4]).sum::<f32>() / count as f32
    })
}

fn nearest(centres: &[Shape], shape: &Shape) -> usize {
    let distance = |centre: &Shape| centre.iter().zip(shape).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    centres.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

/// At most `count` centres for a round, the weakest first.
pub fn centres(poker: &Poker, round: usize, count: usize) -> Vec<Shape> {
    let (mut random, mut deals, dealt) =
        (Stream::new(round as u64, 0), BTreeMap::new(), poker.board_cards[..=round].iter().sum());
    for _ in 0..SAMPLED_DEALS {
        let hole = some_combinations(poker.deck, poker.hole_cards, 1, &mut random)[0];
        *deals.entry((hole, some_combinations(poker.deck & !hole, dealt, 1, &mut random)[0])).or_insert(0.0) += 1.0_f32;
    }
    let points: Vec<(Shape, f32)> = Vec::from_iter(deals)
        .into_par_iter()
        .map(|((hole, board), weight)| (shape(poker, hole, board), weight))
        .collect();
    let by_strength =
        |a: &Shape, b: &Shape| a.iter().sum::<f32>().total_cmp(&b.iter().sum()).then(a[0].total_cmp(&b[0]));
    let mut distinct: Vec<Shape> = points.iter().map(|(shape, _)| *shape).collect();
    distinct.sort_by(by_strength);
    distinct.dedup();
    let count = count.min(distinct.len());
    let mut centres: Vec<Shape> =
        (0..count).map(|index| distinct[(2 * index + 1) * distinct.len() / (2 * count)]).collect();
    for _ in 0..30 {
        let mut sums = vec![(Shape::default(), 0.0); count];
        for (shape, weight) in &points {
            let (sum, total) = &mut sums[nearest(&centres, shape)];
            sum.iter_mut().zip(shape).for_each(|(sum, part)| *sum += weight * part);
            *total += weight;
        }
        centres
            .iter_mut()
            .zip(sums)
            .filter(|(_, (_, total))| *total > 0.0)
            .for_each(|(centre, (sum, total))| *centre = sum.map(|sum| sum / total));
    }
    centres.sort_by(by_strength);
    centres
}

/// A bucket is worked out when it is asked for, since a full deck has too many hands to list.
pub struct Buckets {
    centres: Vec<Vec<Shape>>,
    /// The latest answers, each below the top bits of its question's hash.
    cache: Vec<AtomicU64>,
}

impl Buckets {
    pub fn new(centres: Vec<Vec<Shape>>) -> Buckets {
        Buckets { centres, cache: (0..CACHE_SLOTS).map(|_| AtomicU64::new(0)).collect() }
    }

    #[inline]
    pub fn of(&self, poker: &Poker, round: usize, hole: Cards, board: Cards) -> u16 {
        let question = hash(hash(hole, round as u64), board);
        let (slot, tag) = (&self.cache[question as usize % CACHE_SLOTS], question >> 16 | 1);
        let known = slot.load(Ordering::Relaxed);
        if known >> 16 == tag {
            return known as u16;
        }
        let bucket = nearest(self.centres.get(round).map_or(&[], Vec::as_slice), &shape(poker, hole, board)) as u16;
        slot.store(tag << 16 | u64::from(bucket), Ordering::Relaxed);
        bucket
    }
}
