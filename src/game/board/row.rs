use schemars::JsonSchema;
use serde::Deserialize;

use super::{Grid, each_cell};
use crate::game::{Action, Chance, Encoder, Game, Key, Layout, Stream};
use crate::source::{Error, Placed, Result};

/// The first to have enough stones in a straight line wins. A full board is a draw.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RowSpec {
    /// Columns.
    width: u32,
    /// Rows.
    height: u32,
    /// How many in a line win.
    length: Placed<u32>,
    /// Whether a stone falls to the bottom of its column: false by default.
    #[serde(default)]
    gravity: bool,
}

pub struct InARow {
    grid: Grid,
    length: u32,
    gravity: bool,
    bottom: u128,
    /// The shifts that double a run until it has the winning length.
    doublings: Vec<[u32; 4]>,
}

#[derive(Clone, Copy, Default)]
pub struct Stones {
    /// Of the player to act, and of the other.
    own: u128,
    other: u128,
    placed: u32,
    is_won: bool,
}

impl InARow {
    pub fn new(spec: &Placed<RowSpec>) -> Result<InARow> {
        let (grid, length) = (Grid::new(spec.width, spec.height, &spec.key)?, spec.length.value);
        if !(1..=spec.width.max(spec.height)).contains(&length) {
            return Err(Error::at(
                &spec.length.place,
                "no line of this length fits the board",
                "use at most its longer side",
            ));
        }
        let runs = std::iter::successors(Some(1), |run| (2 * run < length).then_some(2 * run));
        // A shift that is cut short still lands off the board.
        let doublings = runs.map(|run: u32| {
            [1, grid.height, grid.height + 1, grid.height + 2].map(|step| (step * run.min(length - run)).min(127))
        });
        Ok(InARow {
            bottom: grid.cells & !(grid.cells << 1),
            doublings: doublings.collect(),
            gravity: spec.gravity,
            grid,
            length,
        })
    }

    #[inline(always)]
    fn has_line(&self, stones: u128) -> bool {
        if self.grid.cells >> 63 == 0 {
            let double = |runs: [u64; 4], shifts: &[u32; 4]| {
                std::array::from_fn(|way| runs[way] & runs[way] >> shifts[way].min(63))
            };
            return self.doublings.iter().fold([stones as u64; 4], double).iter().fold(0, |any, run| any | run) != 0;
        }
        let double =
            |runs: [u128; 4], shifts: &[u32; 4]| std::array::from_fn(|way| runs[way] & runs[way] >> shifts[way]);
        self.doublings.iter().fold([stones; 4], double) != [0; 4]
    }

    #[inline(always)]
    fn open_cells(&self, state: &Stones) -> u128 {
        let taken = state.own | state.other;
        self.grid.cells & if self.gravity { taken + self.bottom } else { !taken }
    }
}

impl Game for InARow {
    type State = Stones;
    const IS_OPEN: bool = true;

    fn players(&self) -> usize {
        2
    }

    fn start(&self, _: &mut impl Chance) -> Result<Stones> {
        Ok(Stones::default())
    }

    #[inline(always)]
    fn to_act(&self, state: &Stones) -> Option<usize> {
        (!state.is_won && state.placed < self.grid.width * self.grid.height).then_some(state.placed as usize % 2)
    }

    #[inline]
    fn actions(&self, state: &Stones, actions: &mut Vec<Action>) -> Result<()> {
        actions.clear();
        actions.extend(each_cell(self.open_cells(state)));
        Ok(())
    }

    #[inline(always)]
    fn random_action(&self, state: &Stones, random: &mut Stream, _: &mut Vec<Action>) -> Result<Action> {
        let (open, stride) = (self.open_cells(state), self.grid.stride());
        let (tries, step, reach) =
            if self.gravity { (self.grid.width, stride, self.grid.height) } else { (self.grid.width * stride, 1, 1) };
        loop {
            let start = random.below(tries.into()) as u32 * step;
            let above = (open >> (start & 127)).trailing_zeros();
            if above < reach {
                return Ok(start + above);
            }
        }
    }

    #[inline(always)]
    fn apply(&self, state: &mut Stones, cell: Action, _: &mut impl Chance) -> Result<()> {
        let stones = state.own | 1 << (cell & 127);
        *state = Stones { own: state.other, other: stones, placed: state.placed + 1, is_won: self.has_line(stones) };
        Ok(())
    }

    #[inline]
    fn payoff(&self, state: &Stones, player: usize) -> f64 {
        if !state.is_won {
            0.0
        } else if state.placed as usize % 2 == player {
            -1.0
        } else {
            1.0
        }
    }

    fn observe(&self, state: &Stones, _: usize, key: &mut Key) {
        [state.own, state.other].into_iter().for_each(|stones| key.add_wide(stones));
    }

    fn describe(&self, state: &Stones, _: usize) -> String {
        self.grid.picture(&if state.placed.is_multiple_of(2) {
            [state.own, state.other]
        } else {
            [state.other, state.own]
        })
    }

    fn action_name(&self, _: &Stones, cell: Action) -> String {
        self.grid.name(cell)
    }

    fn encoder(&self) -> Option<&dyn Encoder<Stones>> {
        Some(self)
    }
}

impl Encoder<Stones> for InARow {
    fn layout(&self) -> Layout {
        let Grid { width, height, .. } = self.grid;
        let meaning = format!(
            "{} in a row on {width} by {height}{}",
            self.length,
            if self.gravity { " with gravity" } else { "" }
        );
        self.grid.layout(3, (width * height) as usize, meaning)
    }

    fn encode(&self, state: &Stones, features: &mut Vec<f32>) {
        self.grid.encode(&[state.own, state.other, self.open_cells(state)], features);
    }

    fn slot(&self, _: &Stones, cell: Action) -> usize {
        self.grid.index(cell)
    }

    fn symmetries(&self) -> Vec<[Vec<usize>; 2]> {
        self.grid
            .turnings()
            .into_iter()
            .take(if self.gravity { 2 } else { 8 })
            .map(|cells| [cells.clone(), cells])
            .collect()
    }
}
