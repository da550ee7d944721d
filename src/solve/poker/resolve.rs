//! Solving the rest of a hand afresh during play: from the start of a later round, or from a bet that the blueprint lacks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::Deserialize;

use super::super::cfr::{Algorithm, Form, Met, NamedForm, Plan, Regrets, Sampler, Sets, size};
use super::blueprint::legal;
use super::subgame::{Gate, Stage, Subgame};
use super::{Blueprint, Coarse};
use crate::game::poker::cards::{Cards, combinations, ways};
use crate::game::poker::{CALL, Hand};
use crate::game::{Game, Key, KeyMap};
use crate::source::{Error, Result};

/// A game with more terminals is re-solved by sampling.
const MAX_WALKED: f64 = 5e6;
/// With more hands than this, a subgame keeps the blueprint's buckets.
const MAX_SEPARATE_HANDS: usize = 200;
const MAX_HANDS: f64 = 30_000.0;
const MEGABYTES: f64 = 1000.0;
/// Information sets of finished subgames that are kept.
const MAX_KEPT: usize = 1_000_000;
/// An opponent's range keeps this much of each hand at each action, in case it is not playing the blueprint.
const DOUBT: f64 = 0.02;
/// How much more than the blueprint a safe answer may give away, as a share of the pot, for stopping after finitely many iterations.
const TOLERANCE: f64 = 1e-3;

/// Re-solving, for poker. With two players it takes the safe form.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResolveSpec {
    /// The raises to weigh, as shares of the pot: by default all that the game has.
    pub bets: Option<Vec<f64>>,
    /// Iterations for each subgame: 500 by default where it is walked, and 20,000 where it is sampled.
    #[schemars(range(min = 1, max = 100_000_000))]
    iterations: Option<u64>,
    /// The first betting round in which to re-solve, from 1. By default that is the second, and the first too after a bet that the blueprint lacks.
    #[schemars(range(min = 1))]
    from_round: Option<usize>,
    /// The betting rounds to solve at a time. Past them each player picks one of four ways to go on. By default it solves to the end.
    #[schemars(range(min = 1))]
    depth: Option<usize>,
}

pub struct Resolver {
    pub blueprint: Blueprint,
    spec: ResolveSpec,
    rules: Coarse,
    /// Whether subgames are walked, with every bet that the opponent has. One then lasts for the rest of the hand.
    is_exact: bool,
    solved: Mutex<(KeyMap<Arc<Sets>>, usize)>,
}

fn running_totals(weights: &[f64]) -> Vec<u64> {
    let most = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    weights
        .iter()
        .scan(0, |total, weight| {
            *total += (weight / most * 1e9).ceil() as u64;
            Some(*total)
        })
        .collect()
}

impl Resolver {
    pub fn new(blueprint: Blueprint, spec: &ResolveSpec) -> Result<Resolver> {
        let real = &blueprint.real;
        let hands = ways(real.deck.count_ones(), real.hole_cards);
        if hands > MAX_HANDS {
            return Err(Error::new(
                format!("a range of {hands} hands is past the limit of {MAX_HANDS} for re-solving"),
                "remove `resolve`",
            ));
        }
        let is_exact = real.players() == 2 && spec.depth.is_none() && size::terminals(real)? <= MAX_WALKED;
        let buckets = blueprint.coarse.buckets.clone().filter(|_| !is_exact && hands > MAX_SEPARATE_HANDS as f64);
        let rules = Coarse { poker: real.with_bets(&spec.bets), buckets, forgets: false, recalls_from: 0 };
        Ok(Resolver { blueprint, spec: spec.clone(), rules, is_exact, solved: Mutex::default() })
    }

    /// Where the subgame starts that a hand is in by now.
    fn root(&self, hand: &Hand, hero: usize) -> Option<Hand> {
        let (real, mut root) = (&self.blueprint.real, None::<Hand>);
        let mut now = real.rewound(hand);
        for &action in &hand.history {
            let before = now.betting;
            real.bet(&mut now, action);
            let known = if root.is_some() { &self.rules.poker } else { &self.blueprint.coarse.poker };
            let is_strange = before.to_act != Some(hero) && !legal(known, &before).contains(&action);
            let is_past = |root: &Hand| {
                self.spec.depth.is_some_and(|depth| now.betting.round >= root.betting.round.saturating_add(depth))
            };
            let is_new_round = now.betting.round > before.round && root.as_ref().is_none_or(is_past);
            if (is_strange || is_new_round)
                && now.betting.round + 1 >= self.spec.from_round.unwrap_or(1)
                && !(self.is_exact && root.is_some())
            {
                root = Some(now.clone());
            }
        }
        root.iter_mut().for_each(|root| root.boards[root.betting.round + 1..].fill(0));
        root
    }

    /// How likely the blueprint is to have played as a player has, with each hand.
    fn range(&self, root: &Hand, hands: &[Cards], player: usize, doubt: f64) -> Vec<f64> {
        let (real, mut weights) = (&self.blueprint.real, vec![1.0; hands.len()]);
        let mut now = real.rewound(root);
        for &action in &root.history {
            if now.betting.to_act == Some(player) {
                let options = legal(real, &now.betting);
                let is_any_raise = action > CALL
                    && doubt > 0.0
                    && !legal(&self.blueprint.coarse.poker, &now.betting).contains(&action);
                for (&hole, weight) in hands.iter().zip(&mut weights) {
                    now.holes[player] = hole;
                    let alike = options
                        .iter()
                        .zip(self.blueprint.odds(&now))
                        .filter(|(option, _)| **option == action || is_any_raise && **option > CALL);
                    *weight *= doubt + alike.map(|(_, odds)| odds).sum::<f64>();
                }
            }
            real.bet(&mut now, action);
        }
        weights
    }

    fn solve(&self, root: &Hand, rules: &Coarse, hero: usize) -> Result<Sets> {
        let real = &self.blueprint.real;
        let hands = combinations(real.deck & !root.board(), real.hole_cards);
        let range = |player: usize| match root.betting.in_hand >> player & 1 {
            1 => running_totals(&self.range(
                root,
                &hands,
                player,
                if player == hero && self.is_exact { 0.0 } else { DOUBT },
            )),
            _ => Vec::new(),
        };
        let ranges: Vec<Vec<u64>> = (0..real.players()).map(range).collect();
        if ranges[hero].last() == Some(&0) {
            return Ok(Sets::default());
        }
        let subgame = Subgame {
            blueprint: &self.blueprint,
            root,
            hero,
            hands: &hands,
            ranges: &ranges,
            rules,
            opponents_bets: if self.is_exact { real } else { &self.rules.poker },
            gate: (real.players() == 2).then(|| Gate { opponent: 1 - hero, forced: 0.5, worth: None }),
            horizon: root.betting.round.saturating_add(self.spec.depth.unwrap_or(usize::MAX)),
        };
        if self.is_exact {
            return self.solve_safely(subgame, hero);
        }
        let mut sampler = Sampler::new(&subgame, MEGABYTES, 0.0);
        sampler.run_until(self.spec.iterations.unwrap_or(20_000), false).map(|()| sampler.finish())
    }

    /// Gives no sets if it finds nothing that is as safe as the blueprint.
    fn solve_safely(&self, mut subgame: Subgame, hero: usize) -> Result<Sets> {
        let (opponent, unrestricted) = (1 - hero, Coarse { poker: self.blueprint.real.clone(), ..self.rules.clone() });
        // At the gate of each hand: what refusing brings, and what the best response brings.
        let at_gates = |form: &Form, plans: &[Plan]| {
            let mut gains = Vec::new();
            form.gains(opponent, plans, &mut gains);
            form.respond(opponent, &mut gains);
            form.sides[opponent]
                .sets
                .iter()
                .map(|set| (set.key, [gains[set.first], gains[set.first + set.options - 1]]))
                .collect::<KeyMap<_>>()
        };
        // Refusing pays 1 here, so it measures how likely each hand is.
        let probe = Subgame {
            rules: &unrestricted,
            gate: Some(Gate { opponent, forced: 0.0, worth: Some(HashMap::new()) }),
            ..subgame
        };
        let (mut odds, mut gates) = (vec![vec![1.0]; 2], Vec::new());
        let form = Form::of(&probe, MEGABYTES, &mut |Met { player, state, options, .. }| {
            gates.extend((state.stage == Stage::Gate).then(|| (probe.key(state, player), state.hand.holes[player])));
            odds[player].extend(if player == hero {
                self.blueprint.odds(&state.hand)
            } else {
                vec![0.0; options.len()]
            });
            Ok(())
        })?;
        let before = at_gates(&form, &form.plans(odds));
        let worth: HashMap<Cards, f64> =
            gates.iter().map(|(key, hole)| (*hole, before[key][1] / before[key][0])).collect();

        for forced in [0.5, 0.1, 0.01, 0.0] {
            subgame.gate = Some(Gate { opponent, forced, worth: Some(worth.clone()) });
            let named = NamedForm::of(&subgame, MEGABYTES)?;
            let mut regrets = Regrets::new(&named.form, Algorithm::Dcfr);
            regrets.run_until(self.spec.iterations.unwrap_or(500));
            let plans = regrets.average();
            let after = at_gates(&named.form, &plans);
            let given_away: f64 = gates.iter().map(|(key, _)| (after[key][1] - after[key][0]).max(0.0)).sum();
            if given_away <= TOLERANCE * f64::from(subgame.root.betting.pot()) * (1.0 - forced) {
                return Ok(named.sets(&plans));
            }
        }
        Ok(Sets::default())
    }

    /// The probability of each legal action.
    pub fn odds(&self, hand: &Hand) -> Result<Vec<f64>> {
        let hero = hand.betting.to_act.unwrap_or(0);
        let Some(root) = self.root(hand, hero) else { return Ok(self.blueprint.odds(hand)) };
        // The ranges hold all that earlier buckets say. Telling those apart would spread the samples too thin.
        let rules = Coarse { recalls_from: root.betting.round, ..self.rules.clone() };
        let mut key = Key::default();
        root.boards.iter().chain(&[root.trail, hero as u64]).for_each(|word| key.add(*word));
        let solved = || self.solved.lock().unwrap_or_else(PoisonError::into_inner);
        let known = solved().0.get(&key.finish()).cloned();
        let sets = match known {
            Some(sets) => sets,
            None => {
                let (sets, mut solved) = (Arc::new(self.solve(&root, &rules, hero)?), solved());
                if solved.1 > MAX_KEPT {
                    *solved = Default::default();
                }
                solved.1 += sets.0.len();
                solved.0.entry(key.finish()).or_insert(sets).clone()
            }
        };
        let (own, all) = (legal(&self.rules.poker, &hand.betting), legal(&self.blueprint.real, &hand.betting));
        let Some(shares) = sets.get(&rules.describe(hand, hero), own.len()) else {
            return Ok(self.blueprint.odds(hand));
        };
        let mut odds = vec![0.0; all.len()];
        own.iter()
            .zip(shares)
            .for_each(|(action, share)| odds[all.partition_point(|legal| legal < action).min(all.len() - 1)] += share);
        Ok(odds)
    }
}
