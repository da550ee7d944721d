//! A game's table for a page: the rules of what lies on it, and a replay as the table at each decision.

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::{Lang, tell};
use crate::game::battle::text::Wording;
use crate::game::battle::{Entry, Row, View};

/// A longer replay keeps its last so many.
const MAX_STEPS: usize = 150;

/// By each source as JSON, what a card shows of it.
pub fn glossary<'a>(rows: impl IntoIterator<Item = &'a Row>, wording: &Wording) -> Json {
    let sources = IndexSet::<&Vec<String>>::from_iter(rows.into_iter().flat_map(Row::sources));
    sources.into_iter().filter_map(|source| Some((json!(source).to_string(), json!(wording.face(source)?)))).collect()
}

fn when(floor: Option<u16>, turn: Option<i64>, lang: Lang) -> String {
    let floor = floor.filter(|floor| *floor > 0).map(|floor| lang.phrase("floor_head", &[&floor]));
    let turn = turn.filter(|turn| *turn > 0).map(|turn| lang.phrase("turn_head", &[&turn]));
    Vec::from_iter(floor.into_iter().chain(turn)).join(" · ")
}

/// Such as "Floor 3 · Turn 2".
pub fn heading(view: View, lang: Lang) -> String {
    let now = &view.state.now;
    when(view.battle.is_run().then_some(now.run.floor), (!now.run.is_between_fights).then_some(now.turn), lang)
}

/// The decisions of one fight of a run, by default its last, or of all of any other game. Each row is written once, however many steps have it.
pub fn steps(entries: &[Entry], fight: Option<usize>, wording: &Wording, lang: Lang) -> Option<Json> {
    let fight = fight.or(entries.iter().filter(|entry| entry.floor.is_some()).map(|entry| entry.fight).max());
    let moments = entries.iter().enumerate().flat_map(|(at, entry)| entry.moments.iter().map(move |it| (at, it)));
    let mut shown =
        Vec::from_iter(moments.enumerate().filter(|(_, (at, _))| fight.is_none_or(|it| it == entries[*at].fight)));
    shown.retain(|(_, (_, moment))| !moment.rows.is_empty());
    shown.drain(..shown.len().saturating_sub(MAX_STEPS));
    let (mut rows, mut told) = (IndexSet::<&Row>::new(), shown.first()?.1.0 + 1);
    let steps = Vec::from_iter(shown.into_iter().map(|(number, (at, moment))| {
        let news =
            Vec::from_iter(entries[std::mem::replace(&mut told, at + 1)..=at].iter().filter(|it| it.event != "table"));
        json!({
            "number": number,
            "heading": when(entries[at].floor, Some(entries[at].turn), lang),
            "news": tell(&news, lang).lines().filter(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n"),
            "rows": Vec::from_iter(moment.rows.iter().map(|row| rows.insert_full(row).0)),
        })
    }));
    let words = Json::from_iter(lang.all().filter_map(|(key, word)| Some((key.strip_prefix("table_")?, word))));
    Some(
        json!({ "steps": steps, "glossary": glossary(rows.iter().copied(), wording), "rows": Vec::from_iter(rows), "words": words }),
    )
}
