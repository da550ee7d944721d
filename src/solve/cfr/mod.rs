//! Equilibria of games with hidden information, by counterfactual regret minimisation.

mod efg;
mod form;
mod regrets;
mod sampled;
pub mod size;
mod strategy;

use schemars::JsonSchema;
use serde::Deserialize;

pub use efg::export;
pub use form::{Form, Met, Plan, Verdict};
pub use regrets::Regrets;
pub use sampled::Sampler;
pub use strategy::{Sets, Strategy, name};

use crate::game::{Game, Key};
use crate::source::{Result, work};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    Cfr,
    #[serde(rename = "cfr+")]
    CfrPlus,
    #[default]
    Dcfr,
    Mccfr,
}

/// A player's last information set, and the option taken there.
#[derive(Clone, Copy, Default)]
struct Recall(Option<(u128, usize)>);

impl Recall {
    fn of(key: u128, option: usize) -> Recall {
        Recall(Some((key, option)))
    }

    #[inline]
    fn key<G: Game>(self, game: &G, state: &G::State, player: usize) -> u128 {
        let mut key = Key::default();
        if !G::RECALLS {
            let (last, option) = self.0.unwrap_or((player as u128, 0));
            key.add_wide(last);
            key.add(option as u64);
        }
        game.observe(state, player, &mut key);
        key.finish()
    }
}

/// Makes weights add up to 1. If they are all 0, they become equal.
#[inline]
pub fn normalise(weights: &mut [f64]) {
    let total: f64 = weights.iter().sum();
    let (scale, floor) = if total > 0.0 { (1.0 / total, 0.0) } else { (0.0, 1.0 / weights.len() as f64) };
    weights.iter_mut().for_each(|weight| *weight = *weight * scale + floor);
}

/// The index that a number from 0 to 1 falls on.
pub fn draw(odds: &[f64], mut roll: f64) -> usize {
    let falls = |odds: &f64| {
        roll -= odds;
        roll < 0.0
    };
    odds.iter().position(falls).or(odds.iter().rposition(|odds| *odds > 0.0)).unwrap_or(0)
}

/// The iterations after which the exploitability is recorded: 1, 2, 5, 10 and so on.
pub fn milestones() -> impl Iterator<Item = u64> {
    (0..10).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power))).take(28)
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub algorithm: Algorithm,
    pub iterations: u64,
    pub target: Option<f64>,
    pub megabytes: f64,
    pub tremble: f64,
}

/// The size of a game that has been walked, and how a strategy does in it.
pub struct Measured {
    pub verdict: Verdict,
    pub information_sets: usize,
    pub terminals: usize,
    pub uniform_nash_conv: f64,
    pub is_constant_sum: bool,
}

impl Form {
    pub fn measure(&self, plans: &[Plan]) -> Measured {
        Measured {
            verdict: self.judge(plans),
            information_sets: self.information_sets(),
            terminals: self.terminals(),
            uniform_nash_conv: self
                .judge(&self.plans(self.sides.iter().map(|side| side.uniform()).collect()))
                .nash_conv,
            is_constant_sum: self.is_constant_sum,
        }
    }
}

/// A game's form, with each set's name and those of its options, by player.
pub struct NamedForm {
    pub form: Form,
    pub names: Vec<Vec<(String, Vec<String>)>>,
}

impl NamedForm {
    pub fn of<G: Game>(game: &G, megabytes: f64) -> Result<NamedForm> {
        let mut names: Vec<Vec<(String, Vec<String>)>> = vec![Vec::new(); game.players()];
        let form = Form::of(game, megabytes, &mut |Met { player, state, options, after }| {
            let past =
                after.map(|(set, option)| (names[player][set].0.as_str(), names[player][set].1[option].as_str()));
            let named = (
                name(game, state, player, past),
                options.iter().map(|action| game.action_name(state, *action)).collect(),
            );
            names[player].push(named);
            Ok(())
        })?;
        Ok(NamedForm { form, names })
    }

    pub fn sets(self, plans: &[Plan]) -> Sets {
        let mut sets = Sets::default();
        for ((side, names), plan) in self.form.sides.iter().zip(self.names).zip(plans) {
            side.sets
                .iter()
                .zip(names)
                .for_each(|(set, (name, actions))| sets.add(name, actions, &plan[set.sequences()]));
        }
        sets
    }
}

pub struct Solved {
    pub sets: Sets,
    pub iterations: u64,
    /// The exploitability at each milestone that it came to.
    pub convergence: Vec<f64>,
    /// There is none for a game that could not be walked.
    pub measured: Option<Measured>,
}

/// Runs to the target or to the last iteration. `advance` goes on to an iteration, and gives the exploitability there if it can.
fn converge(
    settings: Settings,
    looks_per_doubling: u64,
    mut advance: impl FnMut(u64) -> Result<Option<f64>>,
) -> Result<(u64, Vec<f64>)> {
    let (mut done, mut convergence) = (0, Vec::new());
    while done < settings.iterations {
        let milestone = milestones().find(|milestone| *milestone > done).unwrap_or(u64::MAX);
        let look = if settings.target.is_some() { done + 1 + done / looks_per_doubling } else { u64::MAX };
        done = milestone.min(look).min(settings.iterations);
        let exploitability = advance(done)?;
        work::check_wanted()?;
        convergence.extend(exploitability.filter(|_| done == milestone));
        if exploitability.zip(settings.target).is_some_and(|(now, target)| now <= target) {
            break;
        }
    }
    Ok((done, convergence))
}

/// `has_recall` is false for an abstraction that forgets, which can only be sampled.
pub fn solve<G: Game>(game: &G, settings: Settings, has_recall: bool) -> Result<Solved> {
    let exploitability = |form: &Form, plans: &[Plan]| form.judge(plans).nash_conv / plans.len() as f64;
    if settings.algorithm != Algorithm::Mccfr {
        let named = NamedForm::of(game, settings.megabytes)?;
        let mut regrets = Regrets::new(&named.form, settings.algorithm);
        let (iterations, convergence) = converge(settings, 16, |until| {
            for iteration in regrets.done + 1..=until {
                work::report("iterations", iteration, settings.iterations)?;
                regrets.run_until(iteration);
            }
            Ok(Some(exploitability(&named.form, &regrets.average())))
        })?;
        let plans = regrets.average();
        return Ok(Solved {
            measured: Some(named.form.measure(&plans)),
            sets: named.sets(&plans),
            iterations,
            convergence,
        });
    }
    let form = has_recall.then(|| Form::of(game, settings.megabytes / 2.0, &mut |_| Ok(())).ok()).flatten();
    let mut sampler = Sampler::new(game, settings.megabytes, settings.tremble);
    let plans = |form: &Form, sampler: &Sampler<G>| {
        let of = |side: &form::Side| {
            let mut odds = side.uniform();
            side.sets.iter().for_each(|set| sampler.odds(set.key, &mut odds[set.sequences()]));
            odds
        };
        form.plans(form.sides.iter().map(of).collect())
    };
    let (iterations, convergence) = converge(settings, 4, |until| {
        while sampler.done < until {
            work::report("deals sampled", sampler.done, settings.iterations)?;
            sampler.run_until(until.min(sampler.done + sampled::RUN), true)?;
        }
        Ok(form.as_ref().map(|form| exploitability(form, &plans(form, &sampler))))
    })?;
    Ok(Solved {
        measured: form.map(|form| form.measure(&plans(&form, &sampler))),
        sets: sampler.finish(),
        iterations,
        convergence,
    })
}
