//! What the page is told of a game, which is only what its seat may see, and what it can ask for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::game::Game;
use super::rules::{Rules, Setup};
use crate::game::battle::{Choice, Move, Question, Row, Sight, View, Viewer};
use crate::render::{Lang, glossary, tell};
use crate::source::Result;
use crate::workflow::server::Site;

const PAGE: &str = include_str!("../../../templates/play/play.html");
const STYLE: &str =
    concat!(include_str!("../../../templates/table/table.css"), include_str!("../../../templates/play/play.css"));
const SCRIPT: &str = concat!(
    include_str!("../../../templates/table/elements.js"),
    include_str!("../../../templates/table/table.js"),
    include_str!("../../../templates/served/token.js"),
    include_str!("../../../templates/play/moves.js"),
    include_str!("../../../templates/play/tools.js"),
    include_str!("../../../templates/play/follow.js"),
);
const LOGGED_LINES: usize = 120;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    /// By its place among the moves of a position, so that a second click makes no second move.
    Move {
        position: u64,
        index: usize,
    },
    Undo,
    Restart,
    New(Setup),
    Hint,
    Give(String),
    Set {
        unit: usize,
        what: String,
        value: i64,
    },
    SeeAll(bool),
    /// The next person has taken the screen.
    Sit,
    SaveTest,
}

#[derive(Default, Serialize)]
pub struct Screen {
    /// It rises whenever the table or the moves may have changed.
    pub position: u64,
    rows: Vec<Row>,
    glossary: Json,
    moves: Vec<Move>,
    /// Places among the moves, from the best.
    pub ranking: Vec<usize>,
    title: String,
    heading: String,
    prompt: String,
    is_over: bool,
    awaits_next_person: bool,
    can_undo: bool,
    can_edit: bool,
    sees_all: bool,
    log: String,
    setup: Option<Setup>,
    /// What the forms can choose from.
    lists: Json,
    pub learning: String,
    pub notice: String,
    pub error: String,
    words: IndexMap<&'static str, &'static str>,
}

impl Site for Screen {
    type Wish = Wish;
    const IS_PRIVATE: bool = true;

    fn page(&self, _: &str) -> String {
        let code = self.words.get("code").unwrap_or(&"en");
        crate::workflow::scaffold::fill(PAGE, &[("LANG", code), ("STYLE", STYLE), ("SCRIPT", SCRIPT)])
    }
}

pub fn moves_of(view: View, lang: Lang) -> Result<Vec<Move>> {
    let mut moves = view.moves()?;
    for pass in moves.iter_mut().filter(|it| it.choice == Choice::Pass) {
        pass.label = match (view.question(), view.step_of_turn()) {
            (_, Some(abilities)) => lang.phrase("play_step_done", &[&abilities.join(", ")]),
            (Question::Act(_), _) => lang.word("play_end_turn").into(),
            _ => lang.word("play_no_more").into(),
        };
    }
    Ok(moves)
}

fn prompt(game: &Game, viewer: Viewer, lang: Lang) -> Result<String> {
    let view = game.view();
    Ok(match (view.to_act(), game.person_to_act(), view.asker()) {
        (None, ..) => lang.pick(view.summary(viewer.player)?),
        (Some(_), None, _) => lang.word("play_waiting").into(),
        (_, Some(person), _) if person != viewer.player || viewer.sight == Sight::Public => {
            lang.phrase("play_pass_screen", &[&(person + 1)])
        }
        (.., Some((asker, purpose))) => {
            let purpose = lang.all().find(|(key, _)| key.strip_prefix("play_pick_") == Some(purpose));
            let pick = purpose.map_or(lang.word("play_pick"), |(_, word)| word);
            if asker.is_empty() { pick.into() } else { format!("{asker}: {pick}") }
        }
        _ => lang.word("play_your_move").into(),
    })
}

impl Screen {
    /// `latest` are the rules of the next game.
    pub fn show(&mut self, game: &Game, latest: &Rules, viewer: Viewer, lang: Lang) -> Result<()> {
        let (view, rules) = (game.view(), &game.version().rules);
        let is_asked = game.person_to_act() == Some(viewer.player) && viewer.sight != Sight::Public;
        self.rows = view.layout(viewer)?;
        self.glossary = glossary(&self.rows, &rules.wording);
        self.moves = if is_asked { moves_of(view, lang)? } else { Vec::new() };
        self.title = rules.spec.get("name").and_then(|name| name.text()).unwrap_or("ashlab").into();
        (self.heading, self.prompt) = (crate::render::heading(view, lang), prompt(game, viewer, lang)?);
        (self.is_over, self.can_undo, self.sees_all) =
            (view.state.is_over(), game.can_undo(), viewer.sight == Sight::All);
        self.awaits_next_person = game.person_to_act().is_some() && !is_asked;
        self.can_edit = is_asked && matches!(view.question(), Question::Act(_));
        let mut lines = Vec::from_iter(game.journal.seen_by(viewer).rev().take(LOGGED_LINES));
        lines.reverse();
        (self.log, self.setup) = (tell(&lines, lang).trim().into(), Some(game.record.setup.clone()));
        let numbers = ["hp", "block"].map(|id| [id, id]).into_iter().chain(view.battle.settable_numbers());
        self.lists = json!({
            "encounters": latest.encounters(),
            "decks": latest.decks(),
            "policies": latest.policies(),
            "players": view.battle.players,
            "cards": Vec::from_iter(view.battle.cards.iter().map(|card| [&*card.id, &*card.name])),
            "units": Vec::from_iter(view.state.left_to_right(view.state.now.living).map(|unit| [unit.to_string(), view.who(unit)])),
            "numbers": Vec::from_iter(numbers),
            "unread": rules.unread,
        });
        let own =
            |(key, word): (&'static str, _)| Some((key.strip_prefix("play_").or(key.strip_prefix("table_"))?, word));
        self.words = lang.all().filter_map(own).chain([("code", lang.pick(["en", "zh"]))]).collect();
        Ok(())
    }
}
