//! A card game from its deal to its end.

use std::sync::Arc;

use super::Seating;
use super::block::{Arena, Round, Table};
use crate::expr::{Checked, Type};
use crate::game::battle::lanes::LaneFight;
use crate::game::battle::{
    Battle, Choice, Code, Context, Counted, Counter, Ledger, Log, Piles, Play, RunLayout, RunTally, State, View,
    Watcher,
};
use crate::game::{Game, MAX_PLAYERS, Outcome, Seeded};
use crate::policy::{Mind, Policy, PolicySet};
use crate::simulate::{Probe, Replay, Shard};
use crate::source::{Errors, Result};

pub struct CardArena {
    battle: Battle,
    probes: Vec<Code>,
    /// The keys of its counts: those of the cards, then those of a run, and then those of any ledger.
    counted: Vec<u64>,
    card_counts: usize,
    run: RunLayout,
}

impl CardArena {
    pub fn new(battle: Battle, probes: &[Probe], keeps_ledger: bool) -> Result<CardArena> {
        let probes = Errors::all(probes.iter().map(|probe| {
            let code = battle.compile_formula(&probe.formula, Context::FINAL)?;
            let hint = "a per-fight value is a number, or a condition that counts as 0 or 1";
            code.checked.clone().expect("a number", |ty| ty != Type::Text, hint).map(|_| code)
        }))?;
        let mut counted: Vec<u64> = battle.counted_cards().map(|thing| thing.key()).collect();
        let (card_counts, run) = (counted.len(), RunLayout::of(&battle));
        counted.extend(run.counted.iter().map(Counted::key));
        if keeps_ledger {
            counted.extend(battle.counted_sources().map(|thing| thing.key()));
        }
        Ok(CardArena { battle, probes, counted, card_counts, run })
    }
}

impl Arena for CardArena {
    fn players(&self) -> usize {
        self.battle.players()
    }

    fn formulas(&self) -> Vec<Checked> {
        self.probes.iter().map(|code| code.checked.clone()).collect()
    }

    fn battle(&self) -> Option<&Battle> {
        Some(&self.battle)
    }

    fn seat(self: Arc<Self>, set: &PolicySet, seating: &Seating) -> Result<Box<dyn Table>> {
        let is_partner = |player| self.battle.team_of_player(player) == self.battle.team_of_player(seating.player);
        let member = |player| if is_partner(player) { seating.measured() } else { seating.of(player) };
        let policies = (0..self.players()).map(|player| set.compile(member(player), &self.battle));
        let policies: Vec<_> = policies.collect::<Result<_>>()?;
        // The lanes leave no final state for a probe to read.
        let rules =
            if let ([Policy::Rules(rules)], []) = (&policies[..], &self.probes[..]) { rules.for_lanes() } else { None };
        let entry = seating.measured().entry;
        Ok(Box::new(CardTable {
            lanes: rules.and_then(|rules| LaneFight::new(&self.battle, rules)),
            rules: (0..set.rule_count(entry)).map(|rule| Counted::Fired(set.id(entry).into(), rule).key()).collect(),
            player: seating.player,
            policies,
            arena: self,
        }))
    }
}

struct CardTable {
    arena: Arc<CardArena>,
    /// By player.
    policies: Vec<Policy>,
    player: usize,
    /// The keys of the counts of the player's rules, which come after the arena's.
    rules: Vec<u64>,
    lanes: Option<LaneFight>,
}

/// What one thread needs to play games. It is reused, so a fight allocates nothing.
#[derive(Default)]
pub struct Desk {
    pub minds: [Mind; MAX_PLAYERS],
    state: State,
    /// The seed and the dealer that the piles and the luck were made for.
    dealt: Option<(u64, usize)>,
    piles: Piles,
    luck: Seeded,
}

impl Desk {
    #[inline(never)]
    fn fight(
        &mut self,
        battle: &Battle,
        Round { seed, dealer, .. }: Round,
        watcher: &mut dyn Watcher,
        mut choose: impl FnMut(usize, View, &mut Mind) -> Result<Choice>,
    ) -> Result<()> {
        if self.dealt.replace((seed, dealer)) != self.dealt {
            battle.deal(Some(seed), 0, &mut self.piles);
            self.luck = Seeded::new(seed);
        }
        for (player, mind) in self.minds[..battle.players()].iter_mut().enumerate() {
            mind.begin_as(player, battle, seed);
        }
        let mut chance = self.luck;
        let mut play = Play::new(battle, &mut self.state, &mut chance, watcher);
        play.start(&self.piles)?;
        while let Some(player) = play.view().to_act() {
            let choice = choose(player, play.view(), &mut self.minds[player])?;
            play.apply(choice)?;
        }
        Ok(())
    }
}

impl CardTable {
    fn counted_fight(&self, round: Round, desk: &mut Desk, counts: &mut [u64]) -> Result<()> {
        let CardArena { battle, counted, card_counts, run, .. } = &*self.arena;
        let (counts, fired) = counts.split_at_mut(counted.len().min(counts.len()));
        let (cards, counts) = counts.split_at_mut(counts.len().min(*card_counts));
        let (floors, sources) = counts.split_at_mut(counts.len().min(run.counted.len()));
        let run = (!floors.is_empty()).then(|| RunTally::new(run, floors));
        let mut cards = Counter { counts: cards, player: self.player, run };
        let choose = |player: usize, view: View, mind: &mut Mind| {
            let choice = self.policies[player].choose(view, mind)?;
            let count = mind.rule.filter(|_| player == self.player).and_then(|rule| fired.get_mut(rule));
            if let Some(count) = count {
                *count += 1;
            }
            Ok(choice)
        };
        if sources.is_empty() {
            desk.fight(battle, round, &mut cards, choose)?;
        } else {
            let mut ledger = Ledger::new(cards, sources);
            desk.fight(battle, round, &mut ledger, choose)?;
            cards = ledger.cards;
        }
        if let Some(run) = cards.run {
            run.close(View { battle, state: &desk.state });
        }
        Ok(())
    }
}

impl Table for CardTable {
    fn counted(&self) -> Vec<u64> {
        [&self.arena.counted[..], &self.rules].concat()
    }

    fn lanes(&self) -> Option<(&Battle, &LaneFight)> {
        self.lanes.as_ref().map(|lanes| (&self.arena.battle, lanes))
    }

    fn play(&self, round: Round, desk: &mut Desk, shard: &mut Shard) -> Result<()> {
        let CardArena { battle, probes, .. } = &*self.arena;
        self.counted_fight(round, desk, shard.counts(round.cell).unwrap_or_default())?;
        let view = View { battle, state: &desk.state };
        shard.record_with_lead(
            round.cell,
            round.offset,
            view.outcome(self.player).unwrap_or(Outcome::Timeout),
            view.finals(self.player),
            view.lead(self.player)?,
        );
        for (probe, samples) in probes.iter().zip(&mut shard.samples) {
            samples[round.cell] = probe.number(view, &view.frame_of_player(self.player))?.to_fraction();
        }
        Ok(())
    }

    fn replay(&self, seed: u64) -> Result<Replay> {
        let (battle, mut desk, mut log) = (&self.arena.battle, Desk::default(), Log::default());
        super::survey::check_seed(battle, seed).map_err(|problem| problem.maybe_at(None))?;
        let round = Round { seed, ..Round::default() };
        desk.fight(battle, round, &mut log, |player, view, mind| self.policies[player].choose(view, mind))?;
        let view = View { battle, state: &desk.state };
        let (outcome, finals) = (view.outcome(self.player).unwrap_or(Outcome::Timeout), view.finals(self.player));
        Ok(Replay { outcome, finals, entries: log.0, ending: view.summary(self.player)? })
    }
}
