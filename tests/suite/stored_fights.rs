//! What commit 1b34a96 made of the shipped battles and of random ones: exact results, and a digest of each seed's events.

use serde_json::{Value as Json, json};

use crate::format_1_specs::Author;
use crate::project::{Dice, Project, repository};

const FOLDER: &str = "tests/fixtures/format-1-fights";
const RANDOM_SPECS: u64 = 300;

const TOTALS: &str = "[metrics]
ended = 'wins + 100 * losses + 10000 * timeouts + 1000000 * endless'
turns = 'total.turns'\nplayed = 'total.played'\ndealt = 'total.dealt'\nhp = 'total.hp'
drawn = 'sum(usage.drawn * card.cost over card)'\nfired = 'sum(usage.fired * (rule + 1) over rule)'
piles = { kind = 'mean', of = 'size(hand) + 10 * size(discard_pile) + 100 * size(exhaust_pile) + energy' }\n";

/// None reads a preview, whose meaning has since been corrected.
const POLICIES: &str = "[policies]
ranked = { rules = [{ if = 'card.cost > 0 and turn > 1', prefer = ['card.damage', 'card.slot'] }, { prefer = '-card.cost' }] }
picky = { rules = [{ if = 'played_this_turn < 5', prefer = ['-target.hp', 'play.cost'] }], choose = [{ prefer = 'card.cost' }] }
random = { kind = 'random', may_end_turn = true }\n";

const SEARCHERS: &str = "[policies]
careful.rules = [{ if = 'play.damage >= target.hp + target.block' }, { if = 'play.block > 0 and player.block < incoming' }, { prefer = 'play.damage' }]
random.kind = 'random'
rollout = { kind = 'rollout', finish_with = 'careful', samples = 2 }
mcts = { kind = 'mcts', simulations = 12 }\n";

const SOLOS_AND_SENTRIES: &str = "encounters = { a.enemies = ['cultist'], b.enemies = ['jaw_worm'], c.enemies = ['gremlin_nob'], \
    d.enemies = ['lagavulin'], e.enemies = ['sentry', 'sentry', 'sentry'] }\n";

struct Case {
    name: String,
    manifest: String,
    /// The flags of each replay.
    replays: Vec<String>,
    /// Whether the damage that enemies show is among the events. It is a preview.
    has_previews: bool,
}

fn shipped() -> Vec<Case> {
    let case = |name: &str, manifest: String, cells: &[&str]| Case {
        name: name.into(),
        manifest: format!("spec = '{name}.spec.toml'\nseeds = {{ from = 1, count = 12 }}\n{manifest}"),
        replays: cells.iter().flat_map(|cell| (1..=3).map(move |seed| format!("--seed {seed} {cell}"))).collect(),
        has_previews: true,
    };
    let every_card = "knobs.extra = { each = 'cards', add = { 'player.deck.{extra}' = 2 } }";
    let thinking = "metrics.payoff = { kind = 'mean', of = 'payoff' }\nmetrics.won = 'wins'
        metrics.solved = { kind = 'cfr', iterations = 8 }\npolicies.solved = { kind = 'strategy', metric = 'solved' }
        policies.wary.rules = [{ if = 'enemy.block + incoming == 0', prefer = 'play.damage' }]
        policies.random.kind = 'random'\npolicies.mcts = { kind = 'mcts', simulations = 12 }";
    vec![
        case(
            "ash",
            format!(
                "policies = 'ash.policies.toml'\nencounters = 'ash.encounters.toml'\n{TOTALS}best.kind = 'best_play'"
            ),
            &[""],
        ),
        case("starter", format!("{SEARCHERS}{TOTALS}"), &["--at policy=careful", "--at policy=mcts"]),
        case("spire", format!("{SOLOS_AND_SENTRIES}{SEARCHERS}{TOTALS}"), &["--at policy=rollout"]),
        case(
            "slotless",
            format!("encounters.louses.enemies = ['louse', 'louse']\n{SEARCHERS}{TOTALS}"),
            &["--at policy=mcts"],
        ),
        case(
            "spire",
            format!(
                "encounters.all.fights = [['louse', 'large_slime'], ['sentry', 'fungi_beast']]\n{every_card}\n{POLICIES}{TOTALS}"
            ),
            &["--at extra=burning_pact --at policy=picky", "--at extra=whirlwind --at policy=random"],
        ),
        case("hearth", format!("duel.policy = 'careful'\n{SEARCHERS}{TOTALS}"), &["--at deck=venom --at seat=second"]),
        case("fight", thinking.into(), &[]),
    ]
}

fn random(number: u64, project: &Project) -> Case {
    let is_duel = number.is_multiple_of(4);
    project.write("random.spec.toml", Author(Dice(number)).spec(is_duel));
    let (lineup, cells) = match is_duel {
        true => ("duel.policies = { a = 'picky', b = 'random' }", ["--at opponent=b", "--at deck=b --at seat=second"]),
        false => ("encounters.e.fights = [['e0', 'e1'], ['e2', 'e3']]", ["--at policy=picky", "--at policy=random"]),
    };
    Case {
        name: format!("random {number}"),
        manifest: format!("spec = 'random.spec.toml'\nseeds = {{ from = 1, count = 8 }}\n{lineup}\n{POLICIES}{TOTALS}"),
        replays: cells.iter().zip(1..).map(|(cell, seed)| format!("--seed {seed} {cell}")).collect(),
        has_previews: false,
    }
}

fn observe(case: &Case, project: &Project) -> Json {
    let results = project.results(&case.manifest);
    let metrics = results["metrics"].as_object().unwrap().iter();
    let exact = metrics.filter(|(id, _)| !id.contains('.') || id.ends_with(".value") || id.ends_with(".win"));
    let digest = |flags: &String| {
        let arguments: Vec<_> = ["replay", "m.toml", "--json"].into_iter().chain(flags.split_whitespace()).collect();
        let replay = project.ashlab(&arguments).exits(0).json();
        let events = replay["events"].as_array().unwrap();
        let lines = events.iter().map(|event| match event["event"].as_str() {
            Some("show") if !case.has_previews => format!("{} shows {}", event["unit"], event["id"]),
            _ => event.to_string(),
        });
        format!("{} events, {:.16}", events.len(), blake3::hash(lines.collect::<String>().as_bytes()).to_hex().as_str())
    };
    json!({
        "case": case.name,
        "results": exact.map(|(id, metric)| (id, metric["values"].clone())).collect::<Json>(),
        "replays": case.replays.iter().map(digest).collect::<Json>(),
    })
}

fn stored(file: &str) -> Vec<Json> {
    let text = std::fs::read_to_string(repository(FOLDER).join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_shipped_battles_play_as_they_did() {
    let project = Project::empty();
    for entry in repository(FOLDER).read_dir().unwrap().flatten() {
        std::fs::copy(entry.path(), project.0.path().join(entry.file_name())).unwrap();
    }
    // An enemy that was `like` another used to make a search heed all that the spec read, reached or not: a sentry's
    // slot, and counts of cards played. Here nothing reads the slot, and the louses do read the count.
    let slotless = project.read("spire.spec.toml").replace("self.slot == 1", "turn == 0");
    project.write("slotless.spec.toml", slotless.replace("\"self.bite\"", "\"self.bite + min(played, 0)\""));
    let now: Vec<_> = shipped().iter().map(|case| observe(case, &project)).collect();
    let then = stored("shipped.jsonl");
    assert_eq!(now.len(), then.len());
    now.iter().zip(&then).for_each(|(now, then)| assert_eq!(now, then));
}

#[test]
#[ignore = "slow"]
fn random_battles_play_as_they_did_with_or_without_migrate() {
    let project = Project::empty();
    let then = stored("random.jsonl");
    assert_eq!(then.len() as u64, RANDOM_SPECS);
    for (number, then) in (1..).zip(then) {
        let case = random(number, &project);
        // Half are written again first, and have to play the same as a file of format 2.
        if number % 8 < 4 {
            project.ashlab(&["migrate", "random.spec.toml"]).exits(0).says(&["1 migrated"]);
        }
        assert_eq!(observe(&case, &project), then, "{}", project.read("random.spec.toml"));
    }
}
