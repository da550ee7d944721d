//! The numbers of all units. What a game could have, but no unit has, costs nothing to copy or to look through.

use crate::game::battle::pieces::{NOBODY, bit, each_bit, each_index};

/// So many units' values share a cache line with `holders`.
const NEAR_UNITS: usize = 7;

/// One number, by unit. `NOBODY` has a place too, which is always 0.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Column {
    holders: u32,
    values: [i64; NOBODY + 1],
}

impl Column {
    const EMPTY: Column = Column { holders: 0, values: [0; NOBODY + 1] };

    #[inline(always)]
    fn copy_from(&mut self, other: &Column) {
        if (self.holders | other.holders) >> NEAR_UNITS == 0 {
            self.values[..NEAR_UNITS].copy_from_slice(&other.values[..NEAR_UNITS]);
        } else {
            self.values = other.values;
        }
        self.holders = other.holders;
    }
}

#[derive(Debug, Default)]
pub struct Numbers {
    columns: Vec<Column>,
    /// A bit for each column that has holders.
    held: Vec<u64>,
}

impl Clone for Numbers {
    fn clone(&self) -> Numbers {
        Numbers { columns: self.columns.clone(), held: self.held.clone() }
    }

    #[inline]
    fn clone_from(&mut self, other: &Numbers) {
        if self.columns.len() != other.columns.len() {
            self.reset(other.columns.len());
        }
        let columns = &mut self.columns[..other.columns.len()];
        for (word, (mine, theirs)) in self.held.iter_mut().zip(&other.held).enumerate() {
            each_index(word, *mine | theirs).for_each(|number| columns[number].copy_from(&other.columns[number]));
            *mine = *theirs;
        }
    }
}

impl Numbers {
    /// Leaves so many numbers, all 0.
    #[inline]
    pub fn reset(&mut self, count: usize) {
        for (word, held) in self.held.iter_mut().enumerate() {
            each_index(word, std::mem::take(held)).for_each(|number| self.columns[number].copy_from(&Column::EMPTY));
        }
        self.columns.resize(count, Column::EMPTY);
        self.held.resize(count.div_ceil(64), 0);
    }

    #[inline(always)]
    pub fn get(&self, unit: usize, number: usize) -> i64 {
        self.columns[number].values[unit]
    }

    /// A bit for each unit that has any. One who has `spent` all theirs may keep the bit.
    #[inline(always)]
    pub fn holders(&self, number: usize) -> u32 {
        self.columns[number].holders
    }

    /// Each number that has holders, in order.
    #[inline(always)]
    pub fn held(&self) -> impl Iterator<Item = usize> {
        self.held.iter().enumerate().flat_map(|(word, held)| each_index(word, *held))
    }

    /// A bit for each of 64 numbers that has holders.
    pub fn held_word(&self, word: usize) -> u64 {
        self.held[word]
    }

    /// Visits each unit, number and value that is not 0, of some units.
    #[inline(always)]
    pub fn each_value(&self, units: u32, mut visit: impl FnMut(usize, usize, i64)) {
        for (word, held) in self.held.iter().enumerate() {
            for number in each_index(word, *held) {
                let column = &self.columns[number];
                for unit in each_bit(column.holders & units) {
                    if column.values[unit] != 0 {
                        visit(unit, number, column.values[unit]);
                    }
                }
            }
        }
    }

    /// Says whether the unit has to join the number's holders, or to leave them.
    #[inline(always)]
    pub fn set(&mut self, unit: usize, number: usize, value: i64) -> bool {
        let column = &mut self.columns[number];
        column.values[unit] = value;
        (column.holders & bit(unit) == 0) != (value == 0)
    }

    /// Has a unit join or leave a number's holders, and gives them.
    #[inline(always)]
    pub fn turn_holder(&mut self, unit: usize, number: usize) -> u32 {
        let holders = &mut self.columns[number].holders;
        *holders ^= bit(unit);
        if *holders & !bit(unit) == 0 {
            self.held[number / 64] ^= 1 << (number % 64);
        }
        *holders
    }

    /// Takes up to all that a unit has. A currency runs out every turn, so this leaves its holders as they are.
    #[inline(always)]
    pub fn spend(&mut self, unit: usize, number: usize, cost: i64) {
        let purse = &mut self.columns[number].values[unit];
        *purse -= cost.min(*purse).max(0);
    }
}
