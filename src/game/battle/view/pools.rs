//! What a pool can give now.

use std::ops::Range;

use super::{View, all_hold, allows};
use crate::game::battle::pieces::Offered;
use crate::game::battle::rules::Goods;
use crate::game::battle::state::Frame;
use crate::source::Result;

/// An index in `Battle::pool_entries`, and its odds as a fraction.
type OpenEntry = (u16, (i64, i64));

impl View<'_> {
    /// Each entry of a pool that can give something other than what has been `drawn`.
    pub fn open_entries(
        self,
        pool: &Range<usize>,
        drawn: &[Offered],
        frame: &Frame,
    ) -> impl Iterator<Item = Result<OpenEntry>> {
        pool.clone().filter_map(move |index| self.open_entry(pool, index as u16, drawn, frame).transpose())
    }

    fn open_entry(
        self,
        pool: &Range<usize>,
        index: u16,
        drawn: &[Offered],
        frame: &Frame,
    ) -> Result<Option<OpenEntry>> {
        let entry = &self.battle.pool_entries[usize::from(index)];
        let taken = self.state.spent.iter().rev().filter(|taken| pool.contains(&usize::from(**taken)));
        let is_spent = taken.take(if entry.is_once { usize::MAX } else { entry.gap }).any(|taken| *taken == index);
        if is_spent || !allows(&entry.condition, self, frame)? {
            return Ok(None);
        }
        let odds = self.ratio(&entry.odds, frame)?;
        let has_any = match &entry.goods {
            _ if odds.0 <= 0 => false,
            Goods::Pool(inner) => self.open_entries(inner, drawn, frame).next().transpose()?.is_some(),
            _ => self.each_open_item(index, drawn, frame).next().transpose()?.is_some(),
        };
        Ok(has_any.then_some((index, odds)))
    }

    /// One of the things that an entry can stand for, other than what has been `drawn`. `pick` is told how many there are.
    pub fn pick_item(
        self,
        entry: u16,
        drawn: &[Offered],
        frame: &Frame,
        pick: impl FnOnce(usize) -> usize,
    ) -> Result<u16> {
        let kinds = match &self.battle.pool_entries[usize::from(entry)].goods {
            Goods::Nothing | Goods::Pool(_) => return Ok([0][pick(1)]),
            Goods::Card { kinds, conditions, .. } if conditions.is_empty() => kinds,
            _ => {
                let open: Vec<u16> = self.each_open_item(entry, drawn, frame).collect::<Result<_>>()?;
                return Ok(open[pick(open.len())]);
            }
        };
        // A pool of cards is long, and few of them have been drawn.
        let taken = drawn.iter().filter_map(|other| kinds.binary_search(&self.battle.offered_card(*other)?).ok());
        let mut taken = Vec::from_iter(taken);
        taken.sort_unstable();
        let nth = pick(kinds.len() - taken.len());
        Ok(kinds[taken.into_iter().fold(nth, |at, taken| at + usize::from(taken <= at))])
    }

    fn each_open_item(self, entry: u16, drawn: &[Offered], frame: &Frame) -> impl Iterator<Item = Result<u16>> {
        let (battle, goods) = (self.battle, &self.battle.pool_entries[usize::from(entry)].goods);
        let items: &[u16] = match goods {
            Goods::Card { kinds: items, .. } | Goods::Status(items) => items,
            Goods::Nothing | Goods::Pool(_) => &[0],
        };
        items.iter().filter_map(move |&item| {
            let offered = Offered { entry, item, price: 0 };
            let is_open = match goods {
                Goods::Card { .. } if drawn.iter().any(|other| battle.offered_card(*other) == Some(item)) => Ok(false),
                Goods::Card { conditions, .. } if conditions.is_empty() => Ok(true),
                Goods::Card { conditions, .. } => all_hold(conditions, self, &self.frame_about(offered, frame)),
                Goods::Status(_) => Ok(self.number(frame.me(), item.into()) == 0
                    && drawn.iter().all(|other| battle.offered_status(*other) != Some(item.into()))),
                Goods::Nothing | Goods::Pool(_) => Ok(drawn.iter().all(|other| other.entry != entry)),
            };
            is_open.map(|is_open| is_open.then_some(item)).transpose()
        })
    }
}
