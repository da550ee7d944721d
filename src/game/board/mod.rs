//! Two players who place stones on a grid.

mod go;
mod row;

use schemars::JsonSchema;
use serde::Deserialize;

pub use go::Go;
pub use row::InARow;

use super::{Action, Layout};
use crate::source::{Error, Format, Placed, Result};

/// A game of stones on a grid. It has one of `row` and `go`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardSpec {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(rename = "kind")]
    _kind: String,
    /// The game's name.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// Tic-tac-toe, Connect Four and their kin.
    pub row: Option<Placed<row::RowSpec>>,
    /// Go.
    pub go: Option<Placed<go::GoSpec>>,
}

/// Cells as the bits of a number, column by column from the bottom left. An empty bit above each column keeps lines from wrapping.
#[derive(Clone, Copy)]
struct Grid {
    width: u32,
    height: u32,
    cells: u128,
}

#[inline]
fn each_cell(mut cells: u128) -> impl Iterator<Item = Action> {
    std::iter::from_fn(move || {
        let first = (cells != 0).then(|| cells.trailing_zeros());
        cells &= cells.wrapping_sub(1);
        first
    })
}

impl Grid {
    fn new(width: u32, height: u32, place: &crate::source::Place) -> Result<Grid> {
        if !(1..=26).contains(&width) || height == 0 || u64::from(width) * (u64::from(height) + 1) > 128 {
            let hint = "the limit is 26 columns, and width × (height + 1) of 128";
            return Err(Error::at(place, format!("a board cannot be {width} by {height}"), hint));
        }
        let column = (1_u128 << height) - 1;
        Ok(Grid { width, height, cells: (0..width).fold(0, |cells, index| cells | column << (index * (height + 1))) })
    }

    #[inline]
    fn stride(&self) -> u32 {
        self.height + 1
    }

    /// Like `c3`.
    fn name(&self, cell: Action) -> String {
        format!("{}{}", char::from(b'a' + (cell / self.stride()) as u8), cell % self.stride() + 1)
    }

    /// Counting only the real cells.
    fn index(&self, cell: Action) -> usize {
        (cell - cell / self.stride()) as usize
    }

    /// The rows from the top, with X for the first player.
    fn picture(&self, stones: &[u128; 2]) -> String {
        let mark =
            |cell: u32| stones.iter().position(|own| own >> cell & 1 == 1).map_or('.', |player| ['X', 'O'][player]);
        let row = |row: u32| (0..self.width).map(|column| mark(column * self.stride() + row)).collect::<String>();
        (0..self.height).rev().map(row).collect::<Vec<_>>().join("/")
    }

    fn layout(&self, planes: usize, actions: usize, meaning: String) -> Layout {
        Layout { width: self.width as usize, height: self.height as usize, planes, actions, meaning }
    }

    fn encode(&self, planes: &[u128], features: &mut Vec<f32>) {
        each_cell(self.cells)
            .for_each(|cell| features.extend(planes.iter().map(|plane| f32::from((plane >> cell) as u8 & 1))));
    }

    /// Where each cell goes in every mirror image and quarter turn that fits. The first is no change, and the second is left for right.
    fn turnings(&self) -> Vec<Vec<usize>> {
        let (width, height) = (self.width as usize, self.height as usize);
        let image = |way: usize, cell: usize| {
            let flipped = |at: usize, size: usize, bit: usize| if way & bit == 0 { at } else { size - 1 - at };
            let (column, row) = (flipped(cell / height, width, 1), flipped(cell % height, height, 2));
            if way & 4 == 0 { column * height + row } else { row * height + column }
        };
        (0..if width == height { 8 } else { 4 })
            .map(|way| (0..width * height).map(|cell| image(way, cell)).collect())
            .collect()
    }
}
