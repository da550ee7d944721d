//! What an external game's spec says, and the lines that ashlab and its program exchange.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::super::record::{OUTCOMES, Record};
use crate::expr::Value;
use crate::game::{MAX_PLAYERS, Outcome};
use crate::source::{Error, Format, Fraction, Placed, Result, read_up_to};

const MAX_LISTED_BYTES: u64 = 512 << 20;
const MAX_TIMEOUT: f64 = 86_400.0;

/// A game that a program of yours plays. Running it needs `--allow-exec`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExternalSpec {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(rename = "kind")]
    _kind: String,
    /// The game's name.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// The program and its arguments, a word each. It starts in this file's folder, without a shell.
    #[schemars(length(min = 1))]
    pub command: Placed<Vec<String>>,
    /// The names of the numbers that it reports for each game, which per-fight formulas then read.
    #[serde(default)]
    pub numbers: Vec<Placed<String>>,
    /// The seconds to wait for each game, the program's start included: 60 by default.
    pub timeout: Option<Placed<f64>>,
    /// The files that decide its results, such as the program's source. `watch` follows them, and without them nothing is cached.
    pub files: Option<Vec<Placed<String>>>,
    /// Any values and tables, which the program is sent. Encounters and knobs change them.
    #[serde(default)]
    pub params: Map<String, Json>,
    /// From 2 to 6: so many policies play each other, as a match.
    pub seats: Option<Placed<usize>>,
    /// Decks for a `[duel]`, by id. Each is any table, which the program is sent.
    #[serde(default)]
    pub decks: IndexMap<String, Map<String, Json>>,
    /// A table of fields for each card, by id, which the program is sent. Knobs change them, and formulas read them as `card.FIELD`.
    #[serde(default)]
    pub cards: IndexMap<String, Map<String, Json>>,
    /// A spreadsheet of further cards, in which every column is a field.
    #[serde(rename = "sheets")]
    #[schemars(with = "Option<crate::game::battle::spec::SheetsSpec>")]
    _sheets: Option<serde::de::IgnoredAny>,
}

impl ExternalSpec {
    /// A hash of the files that it lists, if it lists any.
    pub fn read_files(&self) -> Result<Option<blake3::Hash>> {
        let mut hasher = blake3::Hasher::new();
        for file in self.files.iter().flatten() {
            hasher.update(
                blake3::hash(&read_up_to(&file.place.resolve(file), Some(&file.place), MAX_LISTED_BYTES)?).as_bytes(),
            );
        }
        Ok(self.files.as_ref().filter(|files| !files.is_empty()).map(|_| hasher.finalize()))
    }

    pub fn checked(self) -> Result<Self> {
        if self.command.is_empty() {
            return Err(Error::at(&self.command.place, "this names no program", "write `[\"python3\", \"game.py\"]`"));
        }
        if let Some(timeout) =
            self.timeout.as_ref().filter(|timeout| timeout.value <= 0.0 || timeout.value > MAX_TIMEOUT)
        {
            return Err(Error::at(
                &timeout.place,
                "this timeout is out of range",
                format!("use above 0, and up to {MAX_TIMEOUT}"),
            ));
        }
        if let Some(seats) = self.seats.as_ref().filter(|seats| !(2..=MAX_PLAYERS).contains(&seats.value)) {
            return Err(Error::at(
                &seats.place,
                "this number is out of range",
                format!("the limit is 2 to {MAX_PLAYERS}"),
            ));
        }
        match self.numbers.iter().find(|name| OUTCOMES.contains(&name.as_str())) {
            Some(name) => Err(Error::at(&name.place, "this name is taken by an outcome", "give the number another")),
            None => Ok(self),
        }
    }
}

/// A line of the protocol between ashlab and an external game.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is there for its schema")]
pub enum Exchange {
    Request(Box<Request>),
    Response(Response),
}

/// One line on the program's standard input: a batch of games to play.
#[derive(Serialize, JsonSchema)]
pub struct Request {
    /// The version of the protocol: 1.
    pub format: i64,
    /// The spec's `params`, after the encounter and the knobs.
    pub params: Map<String, Json>,
    /// The policy to play.
    pub policy: Named,
    /// The encounter's id. It is left out where the manifest has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encounter: Option<String>,
    /// In a match or a duel: who has each seat, from the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub players: Vec<Player>,
    /// With `players`: the seat of `policy`, from 0. The response is about that seat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<usize>,
    /// The spec's `cards`, after the knobs. It is left out where there are none.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub cards: IndexMap<String, Map<String, Json>>,
    /// A game for each. All of a game's luck should follow from its seed.
    pub seeds: Vec<u64>,
    /// Whether a `log` is wanted, for a replay.
    pub log: bool,
}

impl Request {
    /// As JSON with all else escaped, which reads the same whatever encoding a program assumes.
    pub fn to_ascii(&self) -> String {
        let escaped = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        serde_json::to_string(self).unwrap_or_default().encode_utf16().map(escaped).collect()
    }
}

/// An entry of the manifest or the spec, and its values.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Named {
    pub id: String,
    pub params: Map<String, Json>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Player {
    pub policy: Named,
    /// In a duel. Its `params` are the deck's table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deck: Option<Named>,
}

/// One line on the program's standard output for each seed, in the order asked.
#[derive(Deserialize, JsonSchema)]
pub struct Response {
    /// The seed of this game.
    seed: u64,
    /// How it ended for the policy. A draw is counted among the timeouts.
    outcome: Ending,
    /// The spec's `numbers`. One that is left out or null is missing, and true and false are 1 and 0.
    #[serde(default)]
    numbers: Map<String, Json>,
    /// The game in words, a line each, if the request asks for that.
    #[serde(default)]
    log: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Won,
    Lost,
    Draw,
    Timeout,
}

/// A game and its log, or what is wrong with the line.
pub fn read_response(line: &[u8], seed: u64, names: &[Placed<String>]) -> Result<(Record, Vec<String>), String> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let quoted =
        || String::from_utf8_lossy(line).trim_end().chars().take(200).collect::<String>().escape_debug().to_string();
    let response: Response = serde_json::from_slice(line)
        .map_err(|error| format!("printed a line that is no response ({error}): {}", quoted().replace("\\\"", "\"")))?;
    if response.seed != seed {
        return Err(format!("answered for the seed {} instead", response.seed));
    }
    let number = |name: &Placed<String>| match response.numbers.get(name.as_str()).unwrap_or(&Json::Null) {
        Json::Null => Ok(Value::Missing),
        Json::Bool(flag) => Ok(i64::from(*flag).into()),
        Json::Number(number) => Ok(Fraction::from_decimal(&number.to_string()).into()),
        _ => Err(format!("gave something other than a number for `{}`", name.value)),
    };
    let outcome = match response.outcome {
        Ending::Won => Outcome::Won,
        Ending::Lost => Outcome::Lost,
        Ending::Draw | Ending::Timeout => Outcome::Timeout,
    };
    Ok((Record { outcome, numbers: names.iter().map(number).collect::<Result<_, _>>()? }, response.log))
}
