//! The simulator for games that a user's own program plays.

mod process;
mod protocol;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub use process::{Process, end_all_programs};
pub use protocol::{Exchange, ExternalSpec, read_response};

use super::Reached;
use super::record::{Record, Recorder};
use super::{Block, Grid, Lineup, Probe, Replay, Seeds, Shard, Simulator};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::{Checked, Type};
use crate::game::battle::Entry;
use crate::source::{Error, FORMAT, Result};
use protocol::{Named, Player, Request};

const MAX_LINE_BYTES: usize = 1 << 20;
/// The seeds that are played twice, in the first cell and in the last.
const REPEATED_SEEDS: u64 = 12;

/// The user's leave to run programs, and those that wait for their next batch. They end when it is dropped.
#[derive(Default)]
pub struct Programs {
    idle: Mutex<HashMap<CommandLine, Vec<Process>>>,
}

type CommandLine = (PathBuf, Vec<String>);

pub struct External<'a> {
    pub grid: &'a Grid,
    pub lineup: &'a Lineup,
    pub shape: Shape,
    pub programs: Option<&'a Arc<Programs>>,
}

struct Cell {
    spec: ExternalSpec,
    position: Position,
    policy: Named,
    players: Vec<Player>,
    /// There is none unless policies play each other.
    seat: Option<usize>,
    seeds: Seeds,
    recorder: Recorder,
}

struct ExternalBlock<'a> {
    external: &'a External<'a>,
    cells: Vec<Cell>,
}

impl External<'_> {
    fn cell(&self, position: &Position, probes: &[Probe]) -> Result<Cell> {
        let (spec, encounter) =
            self.grid.spec(self.shape.dims(), position, self.lineup.encounter(position).as_deref())?;
        encounter.refuse_enemies()?;
        let spec = spec.read::<ExternalSpec>()?.checked()?;
        let (set, seating) =
            (self.grid.policies(self.shape.dims(), position)?, self.lineup.seating(self.grid, position)?);
        let policy = |member| set.for_program(member).map(|(id, params)| Named { id, params });
        let decks = self.lineup.decks(position);
        let deck = |id: &String| Named { id: id.clone(), params: spec.decks.get(id).cloned().unwrap_or_default() };
        let seats = match self.lineup {
            Lineup::Encounters { .. } => 0,
            Lineup::Duels { .. } => 2,
            Lineup::Matches { seats, .. } if spec.seats.as_ref().is_some_and(|own| own.value == *seats) => *seats,
            Lineup::Matches { .. } => {
                return Err(Error::at(
                    &spec.command.place,
                    "a knob changes the number of seats",
                    "use a manifest for each",
                ));
            }
        };
        let player =
            |seat| Ok(Player { policy: policy(seating.of(seat))?, deck: decks.as_ref().map(|ids| deck(&ids[seat])) });
        let mut names: Vec<_> = spec.numbers.iter().map(|name| (name.value.clone(), Type::Fraction)).collect();
        names.extend((seats > 0).then(|| ("goes_first".into(), Type::Boolean)));
        Ok(Cell {
            policy: policy(seating.measured())?,
            players: (0..seats).map(player).collect::<Result<_>>()?,
            seat: (seats > 0).then_some(seating.player),
            seeds: self.grid.seeds(position)?,
            recorder: Recorder::new(names, probes)?,
            position: *position,
            spec,
        })
    }

    fn ask(&self, cell: &Cell, seeds: Vec<u64>, log: bool) -> Result<Vec<(Record, Vec<String>)>> {
        let command = &cell.spec.command;
        let programs = self.programs.ok_or_else(|| {
            Error::at(&command.place, "this spec runs a program", "if you trust it, add `--allow-exec`")
        })?;
        let idle = || programs.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (command.place.resolve(""), command.value.clone());
        let waiting = idle().get_mut(&key).and_then(Vec::pop);
        let mut process =
            waiting.map_or_else(|| Process::start(&key.1, &key.0, MAX_LINE_BYTES), Ok).map_err(|error| {
                let hint = "give the program and each argument as a word of its own; there is no shell";
                Error::failure(format!("cannot start `{}`: {error}", command[0]), hint).or_at(&command.place)
            })?;
        let request = Request {
            format: FORMAT,
            params: cell.spec.params.clone(),
            policy: cell.policy.clone(),
            players: cell.players.clone(),
            seat: cell.seat,
            cards: cell.spec.cards.clone(),
            encounter: self.lineup.encounter(&cell.position),
            seeds,
            log,
        };
        process.send(request.to_ascii().into());
        let timeout = Duration::from_secs_f64(cell.spec.timeout.as_ref().map_or(60.0, |timeout| timeout.value));
        let mut games = Vec::new();
        for &seed in &request.seeds {
            let game = process.receive(timeout).and_then(|line| read_response(&line, seed, &cell.spec.numbers));
            let is_last = games.len() + 1 == request.seeds.len();
            let fault = match game {
                Ok(_) if is_last && process.has_more_to_say() => "printed more lines than it was asked for".into(),
                Ok(mut game) => {
                    game.0.numbers.extend(cell.seat.map(|seat| (seat == 0).into()));
                    games.push(game);
                    continue;
                }
                Err(fault) => fault,
            };
            let said = process.last_words();
            let said = if said.is_empty() {
                "its standard error is empty".into()
            } else {
                format!("its standard error ends:\n{said}")
            };
            let hint =
                "it has to print and flush one JSON line for each seed, and write anything else to standard error";
            let error = Error::failure(format!("on seed {seed}, the program {fault}"), hint).or_at(&command.place);
            return Err(error.context(self.shape.in_cell(&cell.position)).context(said));
        }
        idle().entry(key).or_default().push(process);
        Ok(games)
    }
}

impl Simulator for External<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn check(&self, probes: &[Probe], _: &[Seeds]) -> Result<Reached> {
        let visit = |position| {
            self.cell(&position, probes).map(drop).map_err(|error| error.context(self.shape.in_cell(&position)))
        };
        self.shape.positions(&ORIGIN).try_for_each(visit).map(|()| Reached::default())
    }

    fn prepare(&self, cells: &[Position], probes: &[Probe]) -> Result<Box<dyn Block + '_>> {
        let cells = cells.iter().map(|position| self.cell(position, probes)).collect::<Result<_>>()?;
        Ok(Box::new(ExternalBlock { external: self, cells }))
    }

    fn typed(&self, probes: &[Probe]) -> Result<Vec<Checked>> {
        Ok(self.cell(&ORIGIN, probes)?.recorder.probes)
    }

    fn unrepeatable_seed(&self) -> Result<Option<u64>> {
        for index in BTreeSet::from([0, self.shape.cells() - 1]) {
            let cell = self.cell(&self.shape.position(index, &ORIGIN), &[])?;
            let seeds: Vec<u64> = (0..REPEATED_SEEDS).filter_map(|offset| cell.seeds.get(offset)).collect();
            // The other order also finds a program that carries its luck from one game to the next.
            let backwards = seeds.iter().rev().copied().collect();
            let (first, second) = (self.ask(&cell, seeds.clone(), false)?, self.ask(&cell, backwards, false)?);
            if let Some(at) = first.iter().zip(second.iter().rev()).position(|(first, second)| first.0 != second.0) {
                return Ok(Some(seeds[at]));
            }
        }
        Ok(None)
    }

    fn replay(&self, position: &Position, seed: u64) -> Result<Replay> {
        let cell = self.cell(position, &[])?;
        let (record, log) = self.ask(&cell, vec![seed], true)?.remove(0);
        Ok(cell
            .recorder
            .replay(&record, log.into_iter().map(|text| Entry { event: "play", text, ..Entry::default() }).collect()))
    }
}

impl Block for ExternalBlock<'_> {
    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()> {
        let batch = |cell: &Cell| match offsets.clone().filter_map(|offset| cell.seeds.get(offset)).collect::<Vec<_>>()
        {
            seeds if seeds.is_empty() => Ok(Vec::new()),
            seeds => self.external.ask(cell, seeds, false),
        };
        let batches = self.cells.iter().map(batch).collect::<Result<Vec<_>>>()?;
        for (nth, offset) in offsets.clone().enumerate() {
            for (index, (cell, batch)) in self.cells.iter().zip(&batches).enumerate() {
                batch.get(nth).map_or(Ok(()), |(record, _)| cell.recorder.add(record, index, offset, shard))?;
            }
            shard.close_seed()?;
        }
        Ok(())
    }
}
