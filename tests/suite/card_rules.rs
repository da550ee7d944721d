//! The card engine's newer parts and its corrections, as a designer meets them.

use serde_json::{Value as Json, json};

use crate::project::{Project, numbers, repository, values};

const BOAR: &str = "player = { hp = 30, deck = { poke = 2, duck = 1, slam = 1 } }
cards = { poke = { cost = 1, damage = 5 }, duck = { cost = 0, block = 4 }, slam = { cost = 1, damage = 9, apply.dizzy = 2 } }
statuses = { dizzy = { decay = 'round_end' }, spikes.on.attacked.plain_damage = 3 }
enemies.boar = { hp = 500, moves.gore.damage = 6 }\n";

fn game(spec: &str) -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", format!("format = 2\nkind = 'battle'\n{spec}"));
    project
}

fn manifest(rest: &str) -> String {
    format!("spec = 'g.spec.toml'\nseeds = {{ from = 1, count = 10 }}\n{rest}")
}

fn playing(rest: &str) -> String {
    manifest(&format!("policies.p.rules = [{{ prefer = 'play.damage' }}]\n{rest}"))
}

#[test]
fn a_users_own_names_win() {
    let folder = repository("tests/fixtures/own-names");
    let (project, manifest) = (Project::empty(), folder.join("names.toml"));
    let results = project.ashlab(&["run", manifest.to_str().unwrap(), "--json"]).exits(0).json();
    let stored: Json = serde_json::from_slice(&std::fs::read(folder.join("stored.json")).unwrap()).unwrap();
    stored.as_object().unwrap().iter().for_each(|(id, then)| assert_eq!(values(&results, id), then, "{id}"));
}

#[test]
fn the_manuals_own_rules_make_a_spec_that_passes_its_test() {
    let page = std::fs::read_to_string(repository("docs/reference/own-rules.md")).unwrap();
    let blocks = page.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let (tests, spec): (Vec<_>, Vec<_>) = blocks.partition(|block| block.starts_with("[tests"));
    let project = Project::empty();
    project.write("g.spec.toml", spec.concat());
    project.write("g.test.toml", format!("format = 2\nspec = 'g.spec.toml'\n{}", tests.concat()));
    assert_eq!(project.ashlab(&["validate", "g.spec.toml"]).exits(0).err, "");
    project.ashlab(&["test", "."]).exits(0).says(&["1 passed"]);
}

#[test]
fn damage_block_and_statuses_are_counted_by_their_source() {
    let project = game(&format!("rules.turn_limit = 4\n{}", BOAR.replace("hp = 30,", "hp = 30, statuses.spikes = 1,")));
    let results = project.results(&playing(
        "[metrics]\npoke = \"usage.dealt[source = 'poke']\"\nspikes = \"usage.dealt[source = 'spikes']\"
        rest = 'total.dealt - sum(usage.dealt over source)'\ntaken = \"usage.taken[source = 'boar']\"
        block = \"usage.block[source = 'duck']\"\ndizzy = \"usage.gained[source = 'slam', number = 'dizzy']\"
        uptime = \"usage.foe_uptime[status = 'dizzy'] / total.turns\"\nown = \"usage.uptime[status = 'dizzy']\"
        attacks = \"usage.events[event = 'attacked']\"",
    ));
    let found = ["poke", "spikes", "rest", "taken", "block", "dizzy", "uptime", "own", "attacks"];
    assert_eq!(found.map(|id| numbers(&results, id)[0]), [400.0, 120.0, 0.0, 80.0, 160.0, 80.0, 1.0, 0.0, 160.0]);
    // The cache keeps runs with and without these counts apart.
    project.results(&playing("metrics.n = 'usage.played'\nknobs.k = { path = 'player.hp', set = [31] }"));
    let again = project
        .results(&playing("metrics.n = 'sum(usage.dealt over source)'\nknobs.k = { path = 'player.hp', set = [31] }"));
    assert_eq!(numbers(&again, "n"), [880.0]);
}

#[test]
fn every_fight_can_be_had_as_a_row() {
    let project = game(&format!("rules.turn_limit = 2\n{BOAR}"));
    project.write("m.toml", format!("format = 2\n{}", playing("knobs.hp = { path = 'player.hp', set = [3, 30] }")));
    let printed = project.ashlab(&["fights", "m.toml", "--column", "enemy.status.dizzy"]).exits(0).out;
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 21);
    assert_eq!(
        [lines[0], lines[1], lines[20]],
        [
            "hp,policy,seed,outcome,turns,played,dealt,hp,enemy.status.dizzy",
            "3,p,1,lost,2,8,38,0,3",
            "30,p,10,timeout,2,8,38,26,2"
        ]
    );
    project.ashlab(&["fights", "m.toml", "--column", "enemy.hpp"]).refuses(&["hpp", "did you mean"]);
}

#[test]
fn the_preview_is_what_the_play_would_do() {
    let one_turn =
        "rules = { energy = 1, draw = 3, turn_limit = 1 }\nplayer = { hp = 9, deck = { a = 1, b = 1, junk = 1 } }
        enemies.e = { hp = 99, moves.wait = {} }\ncards.junk.unplayable = true\n";
    for (card, preview) in [
        ("damage = 7, hits = 'size(hand)'", 14),
        ("chance = 0.95, damage = 20", 19),
        ("damage = '2d6 + energy'", 7),
        ("damage = 1, then = { if = 'result.hp_lost > 0', damage = 5 }", 6),
    ] {
        let project = game(&format!("{one_turn}cards.a = {{ cost = 1, {card} }}\ncards.b.cost = 1"));
        let policy = format!("policies.p.rules = [{{ if = 'play.damage == {preview}' }}]\nmetrics.n = 'total.played'");
        assert_eq!(numbers(&project.results(&manifest(&policy)), "n"), [10.0], "{card}");
    }
}

#[test]
fn an_unused_enemy_and_a_cards_name_change_nothing() {
    let metrics = "policies.s = { kind = 'mcts', simulations = 9 }\nencounters.e.enemies = ['boar']\n[metrics]\nhp = 'total.hp'\nturns = 'total.turns'\nused = 'usage.played'";
    let results = |spec: &str| game(&format!("rules.turn_limit = 3\n{spec}")).results(&playing(metrics));
    let plain = results(BOAR);
    let thinker = results(&format!(
        "{BOAR}enemies.boss = {{ hp = 30, thinks = true, moves = {{ a.damage = 'self.slot', b.damage = 5 }} }}"
    ));
    let named = results(&BOAR.replace("poke = { cost", "poke = { name = 'slot machine', cost"));
    for id in ["hp", "turns", "used"] {
        assert_eq!([values(&thinker, id), values(&named, id)], [values(&plain, id); 2]);
    }
}

#[test]
fn a_rule_says_who_wins_when_both_die() {
    let spec = "player = { hp = 5 }\ncards.poke = { cost = 1, damage = 9 }\nstatuses.fuse.on.death.plain_damage = 20
        decks = { plain.cards.poke = 5, rigged = { cards.poke = 5, statuses.fuse = 1 } }\n";
    for (rule, score, ties) in [("in_order", 1.0, 0.0), ("tie", 0.75, 10.0)] {
        let results = game(&format!("rules.both_die = '{rule}'\n{spec}")).results(&playing(
            "duel.policy = 'p'\nmetrics.m.kind = 'duel'\nmetrics.s = \"m.score[deck = 'rigged', opponent = 'plain']\"
            metrics.t = \"sum(ties[deck = 'rigged', opponent = 'plain'] over seat)\"",
        ));
        assert_eq!([numbers(&results, "s")[0], numbers(&results, "t")[0]], [score, ties], "{rule}");
    }
}

#[test]
fn a_duel_is_not_solved_as_if_it_were_an_encounter() {
    let project = game(&format!("{BOAR}decks.a.cards.poke = 5"));
    for kind in ["best_play", "cfr"] {
        project
            .attempt(&playing(&format!("duel.policy = 'p'\nmetrics.b.kind = '{kind}'")))
            .refuses(&["a duel is many games"]);
    }
    project.write("m.toml", format!("format = 2\n{}", playing("duel.policy = 'p'")));
    project.ashlab(&["export", "m.toml"]).refuses(&["a duel is many games"]);
}

#[test]
fn a_key_that_does_nothing_gets_a_warning() {
    for (more, warning) in [
        ("cards.rot = { recipient = 'target', discard = 2 }", ["`recipient`", "each_foe"]),
        (
            "statuses.n.on.card_played = { gain.n = 1, then = { if = 'stacks >= 3', energy = 1 } }",
            ["`stacks`", "self.status.n"],
        ),
        ("cards.miss = { target = 'all', block = 1 }", ["`target`", "recipient"]),
    ] {
        let project = game(&format!("player.hp = 9\nenemies.e = {{ hp = 9, moves.wait = {{}} }}\n{more}"));
        project.ashlab(&["validate", "g.spec.toml"]).exits(0).says(&[
            "warning",
            "g.spec.toml:5",
            warning[0],
            warning[1],
        ]);
    }
}

#[test]
fn a_search_starts_from_a_position_and_pursues_the_objective() {
    let project = game(&format!("rules.turn_limit = 1\n{BOAR}"));
    let position = "enemies = [{ id = 'boar', hp = 14 }], hand = ['slam', 'poke', 'duck']";
    project.write(
        "g.test.toml",
        format!("format = 2\nspec = 'g.spec.toml'\ntests.t = {{ {position}, energy = 2, expect.energy = 2 }}"),
    );
    let encounters = format!(
        "encounters.poor = {{ {position}, energy = 1 }}\nencounters.rich.from_test = {{ file = 'g.test.toml', id = 't' }}"
    );
    assert_eq!(
        values(&project.results(&manifest(&format!("{encounters}\nmetrics.b.kind = 'best_play'"))), "b.win"),
        &json!([0, 1])
    );

    let results = project.results(&manifest(&format!(
        "objective = 'player.hp - dealt'\n{encounters}\npolicies.s = {{ kind = 'mcts', simulations = 200 }}
        metrics = {{ b = {{ kind = 'best_play', maximise = 'objective' }}, dealt = 'total.dealt' }}"
    )));
    assert_eq!((numbers(&results, "b.objective"), numbers(&results, "dealt")), (vec![28.0; 2], vec![0.0; 2]));
    project.attempt(&manifest(&encounters.replace("'t'", "'tt'"))).refuses(&["unknown test `tt`"]);
}

#[test]
fn a_mistake_in_a_newer_key_has_its_place_cause_and_hint() {
    for (line, said) in [
        ("cards.a.move = { from = 'hnad', to = 'draw' }", ["hnad", "did you mean `hand`"]),
        ("cards.a.move = { from = 'hand', to = 'draw', pikc = 'all' }", ["pikc", "did you mean `pick`"]),
        ("cards.a.use.smite = 1", ["smite", "keyword"]),
        ("cards.a.damage = '2d0'", ["2d0", "sides"]),
        ("statuses.a.on.card_drwan.draw = 1", ["card_drwan", "card_drawn"]),
        ("statuses.a.modify = { if = 'd6 > 3', cost = 0 }", ["d6", "`let`"]),
        ("keywords.a = { use.a = true }\ncards.a.use.a = true", ["keywords", "circle"]),
        ("abilities.a = { pay.gold = 1, do.draw = 1 }", ["gold", "hint"]),
        ("phases.turn = ['drwa']", ["drwa", "draw"]),
    ] {
        let project = game(&format!("player.hp = 9\n{line}"));
        project.ashlab(&["validate", "g.spec.toml"]).refuses(&["g.spec.toml:", said[0], said[1]]);
    }
}
