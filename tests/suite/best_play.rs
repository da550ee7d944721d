//! Exact best play, tree search and boards.

use serde_json::json;

use crate::project::{ASH, Dice, Project, numbers, values};

const BOARD: &str = "format = 2\nkind = 'board'\n";
const TANK: &str =
    "policies.tank.rules = [{ if = 'card.block > 0 and player.block < incoming' }, { prefer = ['card.damage'] }]\n";
const FIGHTS: &str = "spec = 'ash.spec.toml'\nencounters = 'ash.encounters.toml'\n";

#[test]
fn the_ash_decks_exact_chances_and_no_policy_above_them() {
    let results = Project::from("book").results(&format!(
        "{ASH}metrics.best = {{ kind = 'best_play', policies = true, mistakes = 1000 }}
        metrics.lowest = 'min(best.win - best.achieved over policy, encounter)'
        metrics.unexplained = \"(best.gap - sum(best.mistake_cost over rank))[policy = 'greedy'][encounter = 'e2']\""
    ));
    let exact = ["1", "42121/55440", "1967/1980", "1", "41273/41580", "41273/41580", "8285/8316", "35803/41580"];
    assert_eq!(results["metrics"]["best.win"]["exact"], json!(exact));
    assert_eq!(values(&results, "lowest"), &json!(0));
    assert!(numbers(&results, "unexplained")[0].abs() < 1e-9);
    let mistake = values(&results, "best.mistakes")[1][1][0].as_str().unwrap();
    assert!(mistake.starts_with("plays guard where") && mistake.contains("hand: "), "{mistake}");
}

/// Each simulated mean is within four and a half standard errors of its exact value.
#[track_caller]
fn assert_agree(results: &serde_json::Value, context: &str) {
    let [mean, sd, n, exact] =
        ["played.value", "played.sd", "played.n", "best.achieved"].map(|metric| numbers(results, metric));
    for cell in 0..exact.len() {
        let error = (sd[cell] + 0.05 * exact[cell].max(1.0)) / n[cell].sqrt();
        assert!(
            (mean[cell] - exact[cell]).abs() < 4.5 * error,
            "{} is not {} in cell {cell} of {context}",
            mean[cell],
            exact[cell]
        );
    }
}

#[test]
fn simulating_a_policy_agrees_with_its_exact_value() {
    let project = Project::from("book");
    project.edit("ash.spec.toml", "minstd", "hash");
    let results = project.results(&format!("{FIGHTS}{TANK}seeds.count = 4000
        policies.best.kind = 'optimal'\npolicies.random.kind = 'random'\npolicies.last.rules = [{{ prefer = 'card.slot' }}]
        metrics = {{ best = {{ kind = 'best_play', policies = true }}, played = {{ kind = 'mean', of = 'won' }} }}"));
    assert_agree(&results, "the Ash Deck");
    assert_eq!(values(&results, "best.achieved")[1], *values(&results, "best.win"));
}

#[test]
fn merged_states_lose_nothing_in_random_fights() {
    let cards = [
        "cost = 1, damage = { from = 2, to = 4 }",
        "cost = 1, block = 3, draw = 1",
        "cost = 1, apply.poison = 2, exhaust = true",
        "cost = 1, damage = '1 + played_this_turn'",
        "cost = 1, damage = 'card.slot'",
        "cost = 1, damage = '2 + 2 * card.count.uses', count.uses = 1",
        "cost = 1, damage = 3, discard = 1, innate = true",
        "cost = 'x', damage = '3 * x', retain = true",
        "cost = 1, damage = 'hp_lost', ethereal = true",
        "cost = 1, block = 1, retrieve = 1, innate = true",
    ];
    let (project, mut dice) = (Project::empty(), Dice(6));
    for _ in 0..12 {
        let [a, b, c] = [0; 3].map(|_| cards[dice.roll(0, 9) as usize]);
        let spec = format!("format = 2\nkind = 'battle'\nrules = {{ energy = 2, draw = 2, turn_limit = 3 }}\nplayer = {{ hp = 12, deck = {{ a = 2, b = 1, c = 2 }} }}
            cards = {{ a = {{ {a} }}, b = {{ {b} }}, c = {{ {c} }} }}\nstatuses.poison = {{ on.turn_start.lose_hp = 'stacks', decay = 'turn_start' }}
            [enemies.foe]\nhp = {{ from = 6, to = 7 }}\nmoves = {{ hit.damage = 4, rest.block = 2 }}\nnext = {{ tired = {{ after = ['hit', 'hit'], move = 'rest' }}, usual.odds = {{ hit = 2, rest = 1 }} }}");
        let results = project.write("g.spec.toml", &spec).results("spec = 'g.spec.toml'\nseeds.count = 3000
            policies = { best = { kind = 'optimal', maximise = 'hp' }, random.kind = 'random', left.rules = [{}] }
            metrics = { best = { kind = 'best_play', maximise = 'hp', policies = true }, played = { kind = 'mean', of = 'if(won, player.hp, 0)' } }");
        assert_agree(&results, &spec);
        let (best, achieved) = (numbers(&results, "best.hp")[0], numbers(&results, "best.achieved"));
        assert!(achieved[0] == best && achieved.iter().all(|achieved| *achieved <= best), "{spec}");
    }
}

#[test]
fn what_cannot_be_solved_exactly_says_what_can_solve_it() {
    Project::from("book")
        .attempt(&format!("{FIGHTS}metrics.b = {{ kind = 'best_play', node_budget = 50 }}"))
        .refuses(&["m.toml:4", "node_budget", "mcts"]);
    Project::from("book")
        .attempt("spec = 'ash.spec.toml'\nmetrics.b = { kind = 'best_play', policies = true }")
        .refuses(&["m.toml:3", "it has none"]);
    Project::from("poker").attempt("spec = 'kuhn.spec.toml'\nmetrics.b.kind = 'best_play'").refuses(&["`cfr`"]);
    let project = Project::from("book");
    project.edit("ash.spec.toml", "cost = 0, damage = 3", "cost = 0, retrieve = 1");
    project
        .attempt(&format!("{FIGHTS}metrics.b = {{ kind = 'best_play', maximise = 'hp' }}"))
        .refuses(&["in a circle", "mcts"]);
}

#[test]
fn small_boards_have_their_known_values() {
    let project = Project::empty();
    for (row, value, states) in [
        ("width = 3, height = 3, length = 3", 0, Some(5478)),
        ("width = 4, height = 3, length = 3", 1, None),
        ("width = 4, height = 4, length = 4, gravity = true", 0, Some(161_029)),
    ] {
        let results = project
            .write("b.spec.toml", format!("{BOARD}row = {{ {row} }}"))
            .results("spec = 'b.spec.toml'\nmetrics.best.kind = 'best_play'");
        assert_eq!(values(&results, "best.value"), &json!(value));
        assert!(states.is_none_or(|states| values(&results, "best.states") == &json!(states)), "{row}");
    }
    for (body, cause) in
        [("row = { width = 12, height = 12, length = 5 }", "limit"), ("go.size = 10", "2 to 9"), ("", "exactly one")]
    {
        project
            .write("b.spec.toml", format!("{BOARD}{body}"))
            .ashlab(&["validate", "b.spec.toml"])
            .refuses(&["b.spec.toml:", cause]);
    }
}

#[test]
fn a_random_game_ends_at_its_first_line_on_any_board() {
    let (project, mut dice) = (Project::empty(), Dice(2));
    project.write("m.toml", "format = 2\nspec = 'b.spec.toml'\nseeds.count = 1\npolicies.p.kind = 'random'");
    for seed in 1..=40 {
        let (width, height, gravity) = (dice.roll(1, 11), dice.roll(2, 10), dice.roll(0, 1) == 1);
        let length = dice.roll(2, width.max(height).min(6));
        project.write(
            "b.spec.toml",
            format!("{BOARD}row = {{ width = {width}, height = {height}, length = {length}, gravity = {gravity} }}"),
        );
        let replay = project.ashlab(&["replay", "m.toml", "--json", "--seed", &seed.to_string()]).exits(0).json();
        let (mut stones, mut has_line) = (std::collections::HashMap::new(), false);
        for (turn, name) in
            replay["events"].as_array().unwrap().iter().filter_map(|event| event["id"].as_str()).enumerate()
        {
            let (x, y) = (i64::from(name.as_bytes()[0] - b'a'), name[1..].parse::<i64>().unwrap() - 1);
            assert!(
                !has_line
                    && stones.insert((x, y), turn % 2).is_none()
                    && (!gravity || y == 0 || stones.contains_key(&(x, y - 1)))
            );
            let run = |dx: i64, dy: i64| {
                (1..).take_while(|step| stones.get(&(x + step * dx, y + step * dy)) == Some(&(turn % 2))).count() as i64
            };
            has_line =
                [(1, 0), (0, 1), (1, 1), (1, -1)].iter().any(|&(dx, dy)| 1 + run(dx, dy) + run(-dx, -dy) >= length);
        }
        assert_eq!(has_line, replay["outcome"] != "timeout");
        assert!(has_line || stones.len() as i64 == width * height);
    }
}

#[test]
#[ignore = "slow"]
fn search_plays_battles_duels_and_boards_well_and_repeats_exactly() {
    let project = Project::from("book");
    let body = format!("{FIGHTS}{TANK}seeds = {{ from = 401, count = 30 }}\npolicies.search = {{ kind = 'mcts', rollouts = 'tank', simulations = 300 }}
        metrics.rate = 'mean(wins / games over encounter)'");
    let results = project.results(&body);
    assert!(numbers(&results, "rate")[1] > numbers(&results, "rate")[0] + 0.08, "{results}");
    assert_eq!(project.ashlab(&["run", "m.toml", "--json", "--jobs", "1", "--no-cache"]).json(), results);

    let boards = Project::from("boards").results("spec = 'tic-tac-toe.spec.toml'\nseeds.count = 30\nmatch.policies = ['search']
        policies = { search = { kind = 'mcts', simulations = 3000 }, best.kind = 'optimal', random.kind = 'random' }\nmetrics.duel.kind = 'duel'");
    let scores = numbers(&boards, "duel.score");
    assert!(scores[..2] == [0.5, 0.5] && scores[2] > 0.9, "{scores:?}");

    let project = Project::from("duel");
    project.edit("hearth.spec.toml", "[decks]\n", "[decks]\na.cards = { mend = 3, cleave = 4, bash = 4, jab = 4 }\nb.cards = { mend = 3, cleave = 4, bash = 4, jab = 4 }\n");
    let duels = project.results("spec = 'hearth.spec.toml'\nseeds.count = 20\nduel = { decks = ['a', 'b'], policy = 'random', policies.b = 'search' }
        policies = { random.kind = 'random', search = { kind = 'mcts', simulations = 100, rollouts = 'random' } }\nmetrics.duel.kind = 'duel'");
    assert!(numbers(&duels, "duel.score")[2] > 0.6, "{duels}");
}

#[cfg(feature = "network")]
#[test]
fn a_short_training_learns_resumes_and_repeats() {
    let project = Project::from("boards");
    let manifest = |iterations: usize| {
        format!("format = 2\nspec = 'tic-tac-toe.spec.toml'\nseeds.count = 300\nmatch = {{ policies = ['network'], opponents = ['random'] }}
            train = {{ checkpoint = 'n.safetensors', iterations = {iterations}, games = 64, simulations = 16, channels = 12, blocks = 1, learning_rate = 0.005 }}
            policies = {{ network = {{ kind = 'network', checkpoint = 'n.safetensors' }}, random.kind = 'random' }}\nmetrics.duel.kind = 'duel'")
    };
    let train = |iterations, flags: &[&str]| {
        project.write("m.toml", manifest(iterations)).ashlab(&[&["train", "m.toml"], flags].concat()).exits(0)
    };
    let score = || numbers(&project.ashlab(&["run", "m.toml", "--json"]).exits(0).json(), "duel.score")[0];
    train(1, &["--jobs", "1"]);
    let (first, early) = (std::fs::read(project.path("n.safetensors")).unwrap(), score());
    train(1, &["--restart", "--jobs", "7"]);
    assert_eq!(std::fs::read(project.path("n.safetensors")).unwrap(), first);
    assert!(train(1, &["--set", "train.iterations=30"]).err.starts_with("2/30"));
    assert!(score() > 0.87 && score() > early + 0.05, "from {early} to {}", score());
    assert!(project.read("out/m-training/strength.svg").contains("<polyline"));

    project.edit("m.toml", "tic-tac-toe", "connect-four").ashlab(&["run", "m.toml"]).refuses(&[
        "another shape",
        "3 by 3",
        "7 by 6",
    ]);
    project
        .write("n.safetensors", &first[..first.len() / 2])
        .ashlab(&["run", "m.toml"])
        .refuses(&["not a whole checkpoint"]);
}

#[cfg(feature = "network")]
#[test]
fn the_shipped_networks_pass_their_thresholds() {
    let (out, experiments) = (Project::empty(), crate::project::repository("experiments"));
    let folder = out.0.path().to_str().unwrap();
    for manifest in ["self-play/tic-tac-toe.toml", "self-play/ash-deck.toml"] {
        crate::project::ashlab(&experiments, &["run", manifest, "--out", folder, "--root", ".", "--root", folder])
            .exits(0);
    }
}

#[test]
fn black_wins_go_on_two_by_two_once_the_move_limit_allows() {
    let project = Project::empty();
    project.write("g.spec.toml", "format = 2\nkind = 'board'\ngo.size = 2");
    let body = "spec = 'g.spec.toml'\nmetrics.b.kind = 'best_play'";
    assert_eq!(numbers(&project.results(body), "b.value"), [0.0]);
    let knobs = "knobs.moves = { path = 'go.move_limit', set = [12] }\nknobs.komi = { path = 'go.komi', set = [0, 1] }";
    assert_eq!(numbers(&project.results(&format!("{body}\n{knobs}")), "b.value"), [1.0, 0.0]);
}

/// Pig, with `more` rules.
fn pig(goal: usize, more: &str) -> Project {
    let project = Project::empty();
    project.write(
        "pig.spec.toml",
        format!(
            "format = 2\nkind = 'battle'\nrules = {{ seats = 2, energy = 0, draw = 0, turn_limit = 1000, on.turn_end.gain.banked = 'pot' }}
            player.hp = 1\nnumbers = {{ banked = {{}}, pot.each_turn = 0, bust.each_turn = 0 }}\n{more}\n[abilities.roll]\nif = 'bust == 0'
            do = {{ let.face = 'd6', if = 'face > 1', gain.pot = 'face', then = {{ if = 'banked + pot >= {goal}', end = 'won' }}, else.set = {{ pot = 0, bust = 1 }} }}"
        ),
    );
    project
}

const SOLVE_PIG: &str = "spec = 'pig.spec.toml'\nmetrics.best.kind = 'best_play'";

#[test]
fn pig_agrees_with_plain_value_iteration_whether_or_not_a_rule_reads_the_other_players_pot() {
    const GOAL: usize = 14;
    // By the mover's score, the other's, and the pot.
    let mut wins = [[[0.5; GOAL]; GOAL]; GOAL];
    for _ in 0..500 {
        for (own, other, pot) in
            (0..GOAL).flat_map(|own| (0..GOAL).flat_map(move |other| (0..GOAL - own).map(move |pot| (own, other, pot))))
        {
            let after = |face: usize| if own + pot + face >= GOAL { 1.0 } else { wins[own][other][pot + face] };
            let rolling = (1.0 - wins[other][own][0] + (2..=6).map(after).sum::<f64>()) / 6.0;
            wins[own][other][pot] = rolling.max(1.0 - wins[other][own + pot][0]);
        }
    }
    let peeking = "abilities.gloat = { if = 'target.pot > 99', do.end = 'won' }";
    let [plain, peeked] = ["", peeking].map(|more| pig(GOAL, more).results(SOLVE_PIG));
    for results in [&plain, &peeked] {
        assert!((numbers(results, "best.win")[0] - wins[0][0][0]).abs() < 1e-9, "{results}");
    }
    assert!(numbers(&plain, "best.states")[0] < numbers(&peeked, "best.states")[0]);
}

#[test]
fn a_game_for_two_counts_a_timeout_as_half_a_win() {
    // With one turn each, the first wins unless they roll a 1, and then so does the second.
    let results = pig(2, "").edit("pig.spec.toml", "turn_limit = 1000", "turn_limit = 1").results(SOLVE_PIG);
    assert!((numbers(&results, "best.win")[0] - (5.0 / 6.0 + 0.5 / 36.0)).abs() < 1e-9, "{results}");
}

#[test]
fn a_game_for_two_with_a_hidden_hand_has_no_best_play() {
    let project = pig(10, "player.deck.charm = 1\ncards.charm.gain.banked = 1");
    project.edit("pig.spec.toml", "draw = 0", "draw = 1").attempt(SOLVE_PIG).refuses(&["hide things", "`hand`"]);
}

#[test]
#[ignore = "slow"]
fn pig_has_the_value_that_neller_and_presser_found() {
    assert_eq!(numbers(&pig(100, "").results(SOLVE_PIG), "best.win"), [0.5305927253]);
}
