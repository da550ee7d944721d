//! Any game that is small enough, written out in Gambit's `.efg` format.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Form, Recall};
use crate::game::Branches;
use crate::game::{Game, KeyMap, MAX_PLAYERS};
use crate::source::Result;

/// What walking it may take. The text takes about as much again.
const MEGABYTES: f64 = 200.0;

struct Writer<'a, G> {
    game: &'a G,
    text: String,
    /// By player, the number and the label of each information set.
    sets: Vec<KeyMap<(usize, String)>>,
    labels: Labels,
    chances: usize,
    outcomes: usize,
}

/// Not every reader knows escapes.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace(['"', '\\'], "'").replace(char::is_control, " "))
}

/// Gambit refuses a label that two information sets share, or two actions of one.
#[derive(Default)]
struct Labels(HashMap<String, usize>);

impl Labels {
    fn distinct(&mut self, text: &str) -> String {
        let label = quoted(text);
        let uses = self.0.entry(label.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => label,
            nth => self.distinct(&format!("{text} #{nth}")),
        }
    }
}

pub fn export<G: Game>(game: &G, title: &str) -> Result<String> {
    Form::of(game, MEGABYTES, &mut |_| Ok(()))
        .map_err(|error| error.with_hint("only a small game with perfect recall can be exported; shrink this one"))?;
    let players: Vec<String> = (1..=game.players()).map(|player| format!("\"Player {player}\"")).collect();
    let text = format!("EFG 2 R {} {{ {} }}\n\"\"\n", quoted(title), players.join(" "));
    let mut writer = Writer {
        game,
        text,
        sets: vec![KeyMap::default(); game.players()],
        labels: Labels::default(),
        chances: 0,
        outcomes: 0,
    };
    writer.step(&|branches| game.start(branches), Default::default()).map(|()| writer.text)
}

impl<G: Game> Writer<'_, G> {
    fn step(&mut self, play: &dyn Fn(&mut Branches) -> Result<G::State>, recalls: [Recall; MAX_PLAYERS]) -> Result<()> {
        let (mut branches, mut outcomes) = (Branches::default(), Vec::new());
        branches.begin();
        while outcomes.is_empty() || branches.advance() {
            outcomes.push((play(&mut branches)?, branches.probability()));
        }
        if outcomes.len() > 1 {
            self.chances += 1;
            let odds: Vec<String> = outcomes
                .iter()
                .enumerate()
                .map(|(index, (_, probability))| format!("\"{}\" {probability}", index + 1))
                .collect();
            _ = writeln!(self.text, "c \"\" {} \"\" {{ {} }} 0", self.chances, odds.join(" "));
        }
        outcomes.iter().try_for_each(|(state, _)| self.visit(state, recalls))
    }

    fn visit(&mut self, state: &G::State, mut recalls: [Recall; MAX_PLAYERS]) -> Result<()> {
        let game = self.game;
        let Some(player) = game.to_act(state) else {
            self.outcomes += 1;
            let payoffs: Vec<String> =
                (0..game.players()).map(|player| (game.payoff(state, player) + 0.0).to_string()).collect();
            _ = writeln!(self.text, "t \"\" {} \"\" {{ {} }}", self.outcomes, payoffs.join(" "));
            return Ok(());
        };
        let (key, fresh, mut options) =
            (recalls[player].key(game, state, player), self.sets[player].len() + 1, Vec::new());
        let (set, label) = self.sets[player]
            .entry(key)
            .or_insert_with(|| (fresh, self.labels.distinct(&game.describe(state, player))));
        game.options(state, &mut options)?;
        let mut names = Labels::default();
        let names: Vec<String> =
            options.iter().map(|action| names.distinct(&game.action_name(state, *action))).collect();
        _ = writeln!(self.text, "p \"\" {} {set} {label} {{ {} }} 0", player + 1, names.join(" "));
        options.iter().enumerate().try_for_each(|(option, &action)| {
            recalls[player] = Recall::of(key, option);
            let play = |branches: &mut Branches| {
                let mut next = state.clone();
                game.apply(&mut next, action, branches).map(|()| next)
            };
            self.step(&play, recalls)
        })
    }
}
