//! A whole game in flat arrays. A *sequence* is a player's choices so far, and each terminal lists the sequences that reach it.

use super::{Recall, size};
use crate::game::Branches;
use crate::game::{Action, Game, KeyMap, MAX_PLAYERS};
use crate::source::{Error, Result, work};

const MAX_DEPTH: usize = 5000;

#[derive(Clone, Copy)]
pub struct InformationSet {
    pub key: u128,
    /// The sequence that leads to it, where 0 is no choice yet; and its own, one for each option.
    pub parent: usize,
    pub first: usize,
    pub options: usize,
}

impl InformationSet {
    pub fn sequences(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.options
    }
}

/// One player's part. A set comes after the one that leads to it.
#[derive(Default)]
pub struct Side {
    pub sets: Vec<InformationSet>,
    /// By terminal.
    sequences: Vec<u32>,
    /// By terminal, the payoff times the chance of the deal.
    weights: Vec<f64>,
}

/// By sequence, the chance that the player makes those choices.
pub type Plan = Vec<f64>;

pub struct Form {
    pub sides: Vec<Side>,
    pub is_constant_sum: bool,
}

/// A new information set, as the walk meets it.
pub struct Met<'a, G: Game> {
    pub player: usize,
    pub state: &'a G::State,
    pub options: &'a [Action],
    /// The index of the player's set before this one, and of the option taken there.
    pub after: Option<(usize, usize)>,
}

struct Walk<'a, G: Game> {
    game: &'a G,
    form: Form,
    known: Vec<KeyMap<usize>>,
    met: &'a mut dyn FnMut(Met<G>) -> Result<()>,
    megabytes: f64,
    sum: Option<f64>,
}

type Path = [Option<(usize, usize)>; MAX_PLAYERS];

impl<G: Game> Walk<'_, G> {
    fn sequence(&self, player: usize, path: &Path) -> usize {
        path[player].map_or(0, |(set, option)| self.form.sides[player].sets[set].first + option)
    }

    fn step(
        &mut self,
        play: &dyn Fn(&mut Branches) -> Result<G::State>,
        chance: f64,
        path: Path,
        depth: usize,
    ) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!("a game can last past the limit of {MAX_DEPTH} decisions"), "shorten it"));
        }
        let mut branches = Branches::default();
        branches.begin();
        loop {
            let state = play(&mut branches)?;
            self.visit(&state, chance * branches.rough_probability(), path, depth)?;
            if !branches.advance() {
                return Ok(());
            }
        }
    }

    fn visit(&mut self, state: &G::State, chance: f64, mut path: Path, depth: usize) -> Result<()> {
        let game = self.game;
        let Some(player) = game.to_act(state) else {
            let mut sum = 0.0;
            for player in 0..game.players() {
                let (sequence, payoff) = (self.sequence(player, &path) as u32, game.payoff(state, player));
                self.form.sides[player].sequences.push(sequence);
                self.form.sides[player].weights.push(chance * payoff);
                sum += payoff;
            }
            self.form.is_constant_sum &= (*self.sum.get_or_insert(sum) - sum).abs() < 1e-6;
            return size::check(
                self.form.terminals() as f64,
                self.form.information_sets() as f64,
                game,
                self.megabytes,
            );
        };
        work::check_wanted()?;
        let (after, mut options) = (path[player], Vec::new());
        game.options(state, &mut options)?;
        let recall =
            after.map_or(Recall::default(), |(set, option)| Recall::of(self.form.sides[player].sets[set].key, option));
        let (key, parent, side) =
            (recall.key(game, state, player), self.sequence(player, &path), &mut self.form.sides[player]);
        let set = *self.known[player].entry(key).or_insert(side.sets.len());
        if set == side.sets.len() {
            side.sets.push(InformationSet { key, parent, first: side.size(), options: options.len() });
            (self.met)(Met { player, state, options: &options, after })?;
        } else if (side.sets[set].parent, side.sets[set].options) != (parent, options.len()) {
            let cause = format!(
                "this game has imperfect recall, or options that depend on what is hidden, at: {}",
                game.describe(state, player)
            );
            return Err(Error::new(cause, "it can only be sampled, with `algorithm = \"mccfr\"`"));
        }
        for (option, &action) in options.iter().enumerate() {
            path[player] = Some((set, option));
            let play = |branches: &mut Branches| {
                let mut next = state.clone();
                game.apply(&mut next, action, branches).map(|()| next)
            };
            self.step(&play, chance, path, depth + 1)?;
        }
        Ok(())
    }
}

impl Side {
    /// How many sequences it has.
    pub fn size(&self) -> usize {
        self.sets.last().map_or(1, |last| last.first + last.options)
    }

    /// Turns each set's own probabilities, by sequence, into a plan.
    pub fn chain(&self, odds: &mut Plan) {
        odds[0] = 1.0;
        for set in &self.sets {
            let reach = odds[set.parent];
            odds[set.sequences()].iter_mut().for_each(|odds| *odds *= reach);
        }
    }

    pub fn uniform(&self) -> Vec<f64> {
        [1.0].into_iter().chain(self.sets.iter().flat_map(|set| vec![1.0 / set.options as f64; set.options])).collect()
    }
}

/// How a plan for each player does.
pub struct Verdict {
    pub values: Vec<f64>,
    /// The sum of what each player would gain by a best response.
    pub nash_conv: f64,
}

impl Form {
    /// It is refused before it starts if it looks to need more memory than this, and stopped if it comes to.
    pub fn of<G: Game>(game: &G, megabytes: f64, met: &mut dyn FnMut(Met<G>) -> Result<()>) -> Result<Form> {
        size::estimate(game, megabytes)?;
        let form = Form { sides: (0..game.players()).map(|_| Side::default()).collect(), is_constant_sum: true };
        let mut walk = Walk { game, form, known: vec![KeyMap::default(); game.players()], met, megabytes, sum: None };
        walk.step(&|branches| game.start(branches), 1.0, Path::default(), 0).map(|()| walk.form)
    }

    pub fn terminals(&self) -> usize {
        self.sides[0].weights.len()
    }

    pub fn information_sets(&self) -> usize {
        self.sides.iter().map(|side| side.sets.len()).sum()
    }

    /// `odds` are by player and sequence.
    pub fn plans(&self, mut odds: Vec<Vec<f64>>) -> Vec<Plan> {
        self.sides.iter().zip(&mut odds).for_each(|(side, odds)| side.chain(odds));
        odds
    }

    /// By sequence, what a player gets at the terminals that it ends in, given the others' plans.
    pub fn gains(&self, player: usize, plans: &[Plan], gains: &mut Vec<f64>) {
        let own = &self.sides[player];
        gains.clear();
        gains.resize(own.size(), 0.0);
        let terminals = own.sequences.iter().zip(&own.weights);
        if let [_, _] = self.sides[..] {
            let (other, plan) = (&self.sides[1 - player], &plans[1 - player][..]);
            return terminals
                .zip(&other.sequences)
                .for_each(|((&own, weight), &other)| gains[own as usize] += weight * plan[other as usize]);
        }
        for (terminal, (&sequence, weight)) in terminals.enumerate() {
            let others = self.sides.iter().zip(plans).enumerate().filter(|(other, _)| *other != player);
            gains[sequence as usize] +=
                weight * others.map(|(_, (side, plan))| plan[side.sequences[terminal] as usize]).product::<f64>();
        }
    }

    /// Turns `gains` into what each sequence is worth with the best play after it.
    pub fn respond(&self, player: usize, gains: &mut [f64]) {
        for set in self.sides[player].sets.iter().rev() {
            gains[set.parent] += gains[set.sequences()].iter().copied().fold(f64::MIN, f64::max);
        }
    }

    pub fn judge(&self, plans: &[Plan]) -> Verdict {
        let (mut verdict, mut gains) = (Verdict { values: Vec::new(), nash_conv: 0.0 }, Vec::new());
        for player in 0..self.sides.len() {
            self.gains(player, plans, &mut gains);
            let value = gains.iter().zip(&plans[player]).map(|(gain, reach)| gain * reach).sum();
            self.respond(player, &mut gains);
            verdict.values.push(value);
            verdict.nash_conv += (gains[0] - value).max(0.0);
        }
        verdict
    }
}
