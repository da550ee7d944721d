//! What the paths ahead on a map hold.

use crate::game::battle::pieces::{MAX_MAP_WIDTH, each_bit};
use crate::game::battle::rules::{Battle, Op};
use crate::game::battle::state::State;

/// Further kinds of room go uncounted.
const KINDS: usize = 16;
/// A count for each kind of room.
type Counts = [u8; KINDS];

/// The pool entries that maps are laid from.
#[derive(Default)]
pub struct RoomKinds(pub Vec<u16>);

impl RoomKinds {
    pub fn of(battle: &Battle) -> RoomKinds {
        let plans = battle.ops.iter().filter_map(|op| if let Op::LayMap(plan) = op { Some(plan) } else { None });
        let entries = plans.flat_map(|plan| &plan.floors).flat_map(|(_, pool)| pool.clone());
        let distinct: indexmap::IndexSet<u16> = entries.map(|entry| entry as u16).collect();
        RoomKinds(distinct.into_iter().take(KINDS).collect())
    }

    pub fn index(&self, entry: u16) -> Option<usize> {
        self.0.iter().position(|kind| *kind == entry)
    }

    /// The fewest and the most rooms of each kind that a path through the next floors has.
    pub fn ahead(&self, state: &State, floors: usize) -> [Counts; 2] {
        let over = |columns: u8, rooms: &[[Counts; 2]; MAX_MAP_WIDTH]| {
            let both = |[fewest, most]: [Counts; 2], [few, many]: [Counts; 2]| {
                [std::array::from_fn(|at| fewest[at].min(few[at])), std::array::from_fn(|at| most[at].max(many[at]))]
            };
            each_bit(columns.into()).map(|column| rooms[column]).reduce(both).unwrap_or_default()
        };
        let (mut above, mut columns) = ([[[0; KINDS]; 2]; MAX_MAP_WIDTH], 0);
        // The next floor is the last.
        for floor in &state.map[state.map.len().saturating_sub(floors)..] {
            let mut here = above;
            columns = 0;
            for (column, room) in floor.iter().enumerate().filter(|(_, room)| room.exits != 0) {
                here[column] = over(room.exits, &above);
                if let Some(kind) = self.index(room.entry) {
                    here[column].iter_mut().for_each(|counts| counts[kind] = counts[kind].saturating_add(1));
                }
                columns |= 1 << column;
            }
            above = here;
        }
        over(state.now.run.exits & columns, &above)
    }
}
