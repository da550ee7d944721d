//! A board, poker or a tree from its start to its end.

use std::sync::Arc;

use super::Seating;
use super::block::{Arena, Round, Table};
use super::cards::Desk;
use crate::expr::{Checked, Type, Value};
use crate::game::battle::Entry;
use crate::game::{Outcome, SEATS, Seeded, Source, Stream, hash, payoff_as_fraction};
use crate::policy::{Mind, Playable, Player, PolicySet};
use crate::simulate::record::{Record, Recorder};
use crate::simulate::{Probe, Replay, Shard};
use crate::source::Result;

pub struct TurnArena<G> {
    game: G,
    recorder: Recorder,
}

impl<G> TurnArena<G> {
    pub fn new(game: G, probes: &[Probe]) -> Result<TurnArena<G>> {
        let names = [("turns", Type::Integer), ("payoff", Type::Fraction), ("goes_first", Type::Boolean)];
        Ok(TurnArena { game, recorder: Recorder::new(names.map(|(name, ty)| (name.into(), ty)).into(), probes)? })
    }
}

impl<G: Playable + Send> Arena for TurnArena<G> {
    fn players(&self) -> usize {
        self.game.players()
    }

    fn formulas(&self) -> Vec<Checked> {
        self.recorder.probes.clone()
    }

    fn seat(self: Arc<Self>, set: &PolicySet, seating: &Seating) -> Result<Box<dyn Table>> {
        let [own, other] =
            [seating.player, seating.player + 1].map(|player| set.player(seating.of(player), &self.game));
        Ok(Box::new(TurnTable { players: [own?, other?], seat: seating.player, arena: self }))
    }
}

struct TurnTable<G> {
    arena: Arc<TurnArena<G>>,
    /// The policy, and its opponent.
    players: [Player<G>; 2],
    seat: usize,
}

impl<G: Playable> TurnTable<G> {
    fn record(&self, seed: u64, minds: &mut [Mind], mut log: Option<&mut Vec<Entry>>) -> Result<Record> {
        let (game, mut luck) = (&self.arena.game, Seeded::new(seed));
        (0..game.players() as u64)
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
        let numbers = vec![turns.into(), payoff_as_fraction(payoff).into(), Value::Boolean(self.seat == 0)];
        Ok(Record { outcome: Outcome::of_payoff(payoff), numbers })
    }
}

impl<G: Playable + Send> Table for TurnTable<G> {
    fn play(&self, round: Round, desk: &mut Desk, shard: &mut Shard) -> Result<()> {
        self.arena.recorder.add(&self.record(round.seed, &mut desk.minds, None)?, round.cell, round.offset, shard)
    }

    fn replay(&self, seed: u64) -> Result<Replay> {
        let mut log = Vec::new();
        let record = self.record(seed, &mut Desk::default().minds, Some(&mut log))?;
        Ok(self.arena.recorder.replay(&record, log))
    }
}
