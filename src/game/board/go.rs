use schemars::JsonSchema;
use serde::Deserialize;

use super::{Grid, each_cell};
use crate::game::{Action, Chance, Encoder, Game, Key, Layout, Stream};
use crate::source::{Error, Placed, Result};

const PASS: Action = 128;
const MAX_MOVES: u32 = 10_000;

/// Area scoring, no suicide, and positional superko. It ends after two passes, or at the `move_limit`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoSpec {
    /// Points along a side: 2 to 9.
    size: Placed<u32>,
    /// Points added to the second player's score: 0 by default.
    #[serde(default)]
    komi: f64,
    /// After this many moves, passes included, the board is scored as it stands: twice the number of points by default.
    #[schemars(range(min = 1, max = MAX_MOVES))]
    move_limit: Option<Placed<u32>>,
}

pub struct Go {
    grid: Grid,
    komi: f64,
    move_limit: u32,
}

#[derive(Default)]
pub struct Position {
    stones: [u128; 2],
    passes: u32,
    moves: u32,
    has_captured: bool,
    /// Every position so far, by its hash.
    history: Vec<u64>,
}

impl Clone for Position {
    fn clone(&self) -> Self {
        Position { history: self.history.clone(), ..*self }
    }

    fn clone_from(&mut self, other: &Self) {
        self.history.clone_from(&other.history);
        *self = Position { history: std::mem::take(&mut self.history), ..*other };
    }
}

fn hash(stones: [u128; 2]) -> u64 {
    let mut key = Key::default();
    stones.into_iter().for_each(|own| key.add_wide(own));
    key.finish() as u64
}

impl Go {
    pub fn new(spec: &Placed<GoSpec>) -> Result<Go> {
        if !(2..=9).contains(&spec.size.value) {
            return Err(Error::at(&spec.size.place, "this size is out of range", "the limit is 2 to 9"));
        }
        if let Some(limit) = spec.move_limit.as_ref().filter(|limit| !(1..=MAX_MOVES).contains(&limit.value)) {
            return Err(Error::at(
                &limit.place,
                "this number is out of range",
                format!("the limit is 1 to {MAX_MOVES}"),
            ));
        }
        let size = spec.size.value;
        let move_limit = spec.move_limit.as_ref().map_or(2 * size * size, |limit| limit.value);
        Ok(Go { grid: Grid::new(size, size, &spec.key)?, komi: spec.komi, move_limit })
    }

    #[inline]
    fn beside(&self, cells: u128) -> u128 {
        (cells << 1 | cells >> 1 | cells << self.grid.stride() | cells >> self.grid.stride()) & self.grid.cells
    }

    /// The cells of `within` that are among `from`, or are joined to those.
    #[inline]
    fn flood(&self, mut from: u128, within: u128) -> u128 {
        from &= within;
        loop {
            let grown = (from | self.beside(from)) & within;
            if grown == from {
                return from;
            }
            from = grown;
        }
    }

    /// The stones after a move on an empty point, unless it is suicide or repeats a position.
    fn after(&self, state: &Position, cell: Action) -> Option<[u128; 2]> {
        let (me, mut stones) = (state.moves as usize % 2, state.stones);
        stones[me] |= 1 << cell;
        let breathing = |stones: [u128; 2], player: usize| {
            self.flood(self.beside(self.grid.cells & !(stones[0] | stones[1])), stones[player])
        };
        if self.beside(1 << cell) & stones[1 - me] != 0 {
            stones[1 - me] = breathing(stones, 1 - me);
        }
        let lives = self.beside(1 << cell) & !(stones[0] | stones[1]) != 0 || breathing(stones, me) == stones[me];
        (lives && !(state.has_captured && state.history.contains(&hash(stones)))).then_some(stones)
    }

    fn empty(&self, state: &Position) -> u128 {
        self.grid.cells & !(state.stones[0] | state.stones[1])
    }

    /// The first player's area less the second's, before komi.
    fn lead(&self, state: &Position) -> f64 {
        let [first, second] = state.stones.map(|own| self.flood(own, own | self.empty(state)));
        f64::from((first & !second).count_ones()) - f64::from((second & !first).count_ones())
    }
}

impl Game for Go {
    type State = Position;
    const IS_OPEN: bool = true;

    fn players(&self) -> usize {
        2
    }

    fn start(&self, _: &mut impl Chance) -> Result<Position> {
        Ok(Position::default())
    }

    fn to_act(&self, state: &Position) -> Option<usize> {
        (state.passes < 2 && state.moves < self.move_limit).then_some(state.moves as usize % 2)
    }

    fn actions(&self, state: &Position, actions: &mut Vec<Action>) -> Result<()> {
        actions.clear();
        actions.extend(each_cell(self.empty(state)).filter(|&cell| self.after(state, cell).is_some()).chain([PASS]));
        Ok(())
    }

    fn random_action(&self, state: &Position, random: &mut Stream, _: &mut Vec<Action>) -> Result<Action> {
        let mut untried = self.empty(state);
        loop {
            match each_cell(untried).nth(random.below(u64::from(untried.count_ones()) + 1) as usize) {
                Some(cell) if self.after(state, cell).is_none() => untried &= !(1 << cell),
                cell => return Ok(cell.unwrap_or(PASS)),
            }
        }
    }

    fn apply(&self, state: &mut Position, action: Action, _: &mut impl Chance) -> Result<()> {
        if let Some(stones) = (action != PASS).then(|| self.after(state, action)).flatten() {
            let other = 1 - state.moves as usize % 2;
            state.has_captured |= stones[other] != state.stones[other];
            state.history.push(hash(stones));
            state.stones = stones;
        }
        state.passes = if action == PASS { state.passes + 1 } else { 0 };
        state.moves += 1;
        Ok(())
    }

    fn payoff(&self, state: &Position, player: usize) -> f64 {
        f64::from(self.lead(state).total_cmp(&(self.komi + 0.0)) as i8 * [1, -1][player])
    }

    fn observe(&self, state: &Position, _: usize, key: &mut Key) {
        let seen = state.history.iter().fold(0_u64, |sum, position| sum.wrapping_add(*position));
        [hash(state.stones), seen, state.passes.into(), state.moves.into()].into_iter().for_each(|word| key.add(word));
    }

    fn describe(&self, state: &Position, _: usize) -> String {
        format!("{}, X leads by {}", self.grid.picture(&state.stones), self.lead(state) - self.komi)
    }

    fn action_name(&self, _: &Position, action: Action) -> String {
        if action == PASS { "pass".into() } else { self.grid.name(action) }
    }

    fn encoder(&self) -> Option<&dyn Encoder<Position>> {
        Some(self)
    }
}

impl Encoder<Position> for Go {
    fn layout(&self) -> Layout {
        let size = self.grid.width as usize;
        self.grid.layout(5, size * size + 1, format!("Go on {size} by {size}"))
    }

    fn encode(&self, state: &Position, features: &mut Vec<f32>) {
        let (me, everywhere) = (state.moves as usize % 2, |holds: bool| if holds { u128::MAX } else { 0 });
        self.grid.encode(
            &[
                state.stones[me],
                state.stones[1 - me],
                self.empty(state),
                everywhere(me == 0),
                everywhere(state.passes > 0),
            ],
            features,
        );
    }

    fn slot(&self, _: &Position, action: Action) -> usize {
        if action == PASS { (self.grid.width * self.grid.width) as usize } else { self.grid.index(action) }
    }

    fn symmetries(&self) -> Vec<[Vec<usize>; 2]> {
        self.grid.turnings().into_iter().map(|cells| [cells.clone(), [&cells[..], &[cells.len()]].concat()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stone_with_no_liberty_is_taken_and_cannot_be_put_back() {
        let go =
            Go { grid: Grid::new(3, 3, &crate::source::Place::of_text("", "")).unwrap(), komi: 0.0, move_limit: 18 };
        let (mut state, mut legal) = (Position::default(), Vec::new());
        for cell in [1, 0, 4] {
            go.apply(&mut state, cell, &mut crate::game::Seeded::new(1)).unwrap();
        }
        go.actions(&state, &mut legal).unwrap();
        assert_eq!((go.describe(&state, 1).as_str(), legal.contains(&0)), (".../X../.X., X leads by 9", false));
    }
}
