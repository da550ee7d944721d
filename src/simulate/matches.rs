//! The simulator for games between policies: one takes a seat, and its opponent all the others.

use std::ops::Range;

use super::battles::Reached;
use super::games::with_game;
use super::record::{Record, Recorder};
use super::simulator::label;
use super::{Block, Grid, Lineup, Probe, Replay, Seeds, Shard, Simulator};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::{Checked, Type, Value};
use crate::game::battle::{Entry, Outcome};
use crate::game::{Seeded, Source, Stream, hash};
use crate::policy::{Mind, Playable, Player, PolicySet};
use crate::source::{Error, Fraction, Result};

pub const SEATS: [&str; crate::game::MAX_PLAYERS] = ["first", "second", "third", "fourth", "fifth", "sixth"];

pub struct Matches<'a> {
    pub grid: &'a Grid,
    pub lineup: &'a Lineup,
    pub shape: Shape,
}

/// A game with its players seated.
trait Seating: Sync {
    fn play(&self, seed: u64, minds: &mut Vec<Mind>, log: Option<&mut Vec<Entry>>) -> Result<Record>;
}

struct Table<G> {
    game: Box<G>,
    /// The policy, and its opponent.
    players: [Player<G>; 2],
    seat: usize,
}

impl<G: Playable> Seating for Table<G> {
    fn play(&self, seed: u64, minds: &mut Vec<Mind>, mut log: Option<&mut Vec<Entry>>) -> Result<Record> {
        let (game, mut luck) = (&*self.game, Seeded::new(seed));
        minds.resize_with(game.players(), Mind::default);
        (0..)
            .zip(minds.iter_mut())
            .for_each(|(seat, mind)| mind.begin(Stream::new(hash(seed, seat), Source::Policy as u64)));
        let (mut state, mut turns) = (game.start(&mut luck)?, 0_i64);
        while let Some(player) = game.to_act(&state) {
            let action = self.players[usize::from(player != self.seat)].act(game, &state, &mut minds[player])?;
            if let Some(log) = &mut log {
                let (mut legal, name) = (Vec::new(), game.action_name(&state, action));
                game.actions(&state, &mut legal)?;
                let text = format!("{} sees {}: {name}", SEATS[player], game.describe(&state, player));
                let legal = legal.into_iter().map(|action| game.action_name(&state, action)).collect();
                log.push(Entry { event: "play", unit: player, id: Some(name), text, legal, ..Entry::default() });
            }
            game.apply(&mut state, action, &mut luck)?;
            turns += 1;
        }
        log.into_iter().for_each(|log| {
            log.push(Entry {
                event: "show",
                unit: self.seat,
                text: game.describe(&state, self.seat),
                ..Entry::default()
            })
        });
        let payoff = game.payoff(&state, self.seat);
        let outcome = if payoff > 0.0 {
            Outcome::Won
        } else if payoff < 0.0 {
            Outcome::Lost
        } else {
            Outcome::Timeout
        };
        // A split pot is a simple fraction, which this keeps exact.
        let payoff = Fraction::ratio((payoff * 6e7).round() as i128, 60_000_000);
        Ok(Record { outcome, numbers: vec![turns.into(), payoff.into(), Value::Boolean(self.seat == 0)] })
    }
}

struct MatchBlock<'a> {
    shape: &'a Shape,
    recorder: Recorder,
    cells: Vec<(Box<dyn Seating>, Seeds, Position)>,
}

impl Matches<'_> {
    fn seat<G: Playable>(&self, game: Box<G>, set: &PolicySet, position: &Position) -> Result<Box<dyn Seating>> {
        let place = &self.grid.manifest.place;
        let Lineup::Matches { sides, seat, .. } = self.lineup else {
            return Err(Error::at(
                place,
                "only a battle has duels",
                "remove `[duel]`; `[match]` picks the policies that play",
            ));
        };
        let seat = SEATS.iter().position(|name| *name == label(seat, position)).filter(|seat| *seat < game.players());
        let seat = seat.filter(|_| self.grid.dims_touching(&["players"]).is_empty());
        let seat =
            seat.ok_or_else(|| Error::at(place, "a knob changes the number of seats", "use a manifest for each"))?;
        let [own, other] = sides.each_ref().map(|(axis, members)| set.player(members[position[axis.id]], &*game));
        Ok(Box::new(Table { players: [own?, other?], game, seat }))
    }

    fn block(&self, cells: &[Position], probes: &[Probe]) -> Result<MatchBlock<'_>> {
        let cell = |position: &Position| {
            let set = self.grid.policies(self.shape.dims(), position)?;
            let seating = with_game!(self.grid.game(position, self.lineup.encounter(position).as_deref())?, game => self.seat(game, &set, position))?;
            Ok((seating, self.grid.seeds(position)?, *position))
        };
        let names = [("turns", Type::Integer), ("payoff", Type::Fraction), ("goes_first", Type::Boolean)]
            .map(|(name, ty)| (name.into(), ty));
        Ok(MatchBlock {
            shape: &self.shape,
            recorder: Recorder::new(names.into(), probes)?,
            cells: cells.iter().map(cell).collect::<Result<_>>()?,
        })
    }
}

impl Simulator for Matches<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn check(&self, probes: &[Probe], _: &[Seeds]) -> Result<Reached> {
        let visit = |position| {
            self.block(&[position], probes).map(drop).map_err(|error| error.context(self.shape.in_cell(&position)))
        };
        self.shape.positions(&ORIGIN).try_for_each(visit).map(|()| Reached::default())
    }

    fn prepare(&self, cells: &[Position], probes: &[Probe]) -> Result<Box<dyn Block + '_>> {
        Ok(Box::new(self.block(cells, probes)?))
    }

    fn typed(&self, probes: &[Probe]) -> Result<Vec<Checked>> {
        Ok(self.block(&[], probes)?.recorder.probes)
    }

    fn replay(&self, position: &Position, seed: u64) -> Result<Replay> {
        let (block, mut log) = (self.block(&[*position], &[])?, Vec::new());
        let record = block.cells[0].0.play(seed, &mut Vec::new(), Some(&mut log))?;
        Ok(block.recorder.replay(&record, log))
    }
}

impl Block for MatchBlock<'_> {
    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()> {
        let mut minds = Vec::new();
        for offset in offsets {
            for (index, (seating, seeds, position)) in self.cells.iter().enumerate() {
                let Some(seed) = seeds.get(offset) else { continue };
                let played = seating
                    .play(seed, &mut minds, None)
                    .and_then(|record| self.recorder.add(&record, index, offset, shard));
                played.map_err(|error| error.context(format!("{}, on seed {seed}", self.shape.in_cell(position))))?;
            }
            shard.close_seed()?;
        }
        Ok(())
    }
}
