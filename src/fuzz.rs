//! What `fuzz/` feeds with arbitrary bytes. None of it may panic, whatever the error.

use std::path::Path;
use std::sync::LazyLock;

use crate::experiment::{Experiment, Lab, Overrides};
use crate::expr::Formula;
use crate::simulate::{SILENT, read_response};
use crate::source::{Origin, Place, Placed, Result};

const SPEC: &str = include_str!("../templates/new/game.spec.toml");
const MAX_CELLS: usize = 300;

/// Loads `m.toml` from among these files alone, and runs it if it is small.
fn run(files: &[(&str, &[u8])]) {
    static LAB: LazyLock<Lab> = LazyLock::new(Lab::new);
    let files = [("game.spec.toml", SPEC.as_bytes())]
        .iter()
        .chain(files)
        .map(|(name, bytes)| (name.into(), bytes.to_vec()))
        .collect();
    let overrides = Overrides::default().reading_from(Origin::sealed(files));
    let outcome = Experiment::load(&LAB, Path::new("m.toml"), &overrides).and_then(|experiment| {
        let is_small =
            experiment.size().1 <= MAX_CELLS as u64 && experiment.names.store.space.cells() <= 100 * MAX_CELLS;
        if is_small && !experiment.solves_games() { experiment.page(&experiment.run(SILENT)?) } else { Ok(Vec::new()) }
    });
    // Laying out an error's place is part of what is tried.
    _ = outcome.map_err(|error| error.to_string());
}

pub fn manifest(bytes: &[u8]) {
    run(&[("m.toml", bytes)]);
}

/// As a metric, and as a rule in a fight.
pub fn formula(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let alone = Formula::new(&text, &Place::of_text("formula", &text));
    // Most input stops here, which is far quicker than a whole manifest.
    if let Err(fault) = alone.parse() {
        return drop(alone.error(fault).to_string());
    }
    let formula = toml::Value::from(text.as_ref());
    let head = "format = 2\nspec = 'game.spec.toml'\nseeds = [1]\ndata.d.values = [0, 1, 2]";
    manifest(format!("{head}\nmetrics.x = {formula}").as_bytes());
    manifest(format!("{head}\nmetrics.x = 'wins'\npolicies.p.rules = [{{ prefer = {formula} }}]").as_bytes());
}

/// As a grid and as a table.
pub fn sheet(bytes: &[u8]) {
    let file = if bytes.starts_with(b"PK") { "s.xlsx" } else { "s.csv" };
    for shape in ["grid = ['a', 'b']", "dimension = 'a'"] {
        run(&[(file, bytes), ("m.toml", format!("format = 2\ndata.s = {{ file = '{file}', {shape} }}").as_bytes())]);
    }
}

pub fn dice(bytes: &[u8]) {
    let roll = toml::Value::from(String::from_utf8_lossy(bytes).as_ref());
    manifest(format!("format = 2\ndata.n.values = [1, 3]\nmetrics.x = {{ kind = 'dice', roll = {roll} }}").as_bytes());
}

/// The keys of one card, in a fight that plays it.
pub fn selector(bytes: &[u8]) {
    let spec = SPEC.replacen("text = \"Deal 6 damage.\"", &String::from_utf8_lossy(bytes), 1);
    let manifest = "format = 2\nspec = 's.spec.toml'\nseeds = [1]\npolicies.p.kind = 'random'\nmetrics.x = 'wins'";
    run(&[("s.spec.toml", spec.as_bytes()), ("m.toml", manifest.as_bytes())]);
}

/// The text of one card, in a fight that plays it; and each line of it as a phrase.
pub fn text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    selector(format!("text = {}", toml::Value::from(text.as_ref())).as_bytes());
    if let Some((phrase, text)) = text.split_once('\n') {
        let [phrase, text] = [phrase, text].map(serde_json::Value::from);
        let spec = format!(
            "{}\n[phrases]\n{phrase} = {{ draw = 1 }}",
            SPEC.replacen("\"Deal 6 damage.\"", &text.to_string(), 1)
        );
        run(&[("s.spec.toml", spec.as_bytes()), ("m.toml", b"format = 2\nspec = 's.spec.toml'")]);
    }
}

/// As a log of games, and of matches.
pub fn log(bytes: &[u8]) {
    let grouped = "data.s = { file = 's.csv', by = ['a'] }\nmetrics.x = { kind = 'mean', of = 's.c' }";
    let matches = "data.s = { file = 's.csv', grid = ['a', 'b'], long = ['a', 'b'], winner = 'c' }";
    for body in [grouped, matches] {
        run(&[("s.csv", bytes), ("m.toml", format!("format = 2\n{body}").as_bytes())]);
    }
}

pub fn protocol(bytes: &[u8]) {
    _ = read_response(bytes, 1, &[Placed::at("gold".into(), &Place::of_text("numbers", ""))]);
}

/// With as much stack as the command has.
pub fn on_a_worker(target: fn(&[u8]), bytes: &[u8]) -> Result<()> {
    Lab::on_threads(1, || {
        target(bytes);
        Ok(())
    })
}
