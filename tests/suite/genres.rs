//! Minions, a market and a party, as data.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::project::{Project, numbers, repository, values};

type Row = BTreeMap<String, String>;

fn rows(folder: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(repository(&format!("../shared/{folder}/reference.csv"))).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// Counts the figures that are within 4 standard errors, and lists the rest.
#[derive(Default)]
struct Agreement {
    figures: usize,
    misses: Vec<String>,
}

impl Agreement {
    /// Our games are taken to vary as much as theirs.
    fn add(&mut self, name: &str, row: &Row, figure: &str, ours: f64, games: f64) {
        let [theirs, error, their_games] =
            [figure, &format!("{figure}_se"), "games"].map(|key| row[key].parse::<f64>().unwrap());
        let errors = (ours - theirs) / (error.max(1.0 / their_games) * (1.0 + their_games / games).sqrt());
        self.figures += 1;
        self.misses.extend(
            (errors.abs() > 4.0 || errors.is_nan())
                .then(|| format!("{name}: {figure} {ours:.3} for {theirs} ({errors:+.1})")),
        );
    }

    fn assert_percent(&self, least: usize) {
        println!("{} of {} figures miss\n{}", self.misses.len(), self.figures, self.misses.join("\n"));
        assert!(self.figures > 100 && self.misses.len() * 100 <= self.figures * (100 - least));
    }
}

fn means(formulas: &[(&str, &str)]) -> String {
    formulas.iter().map(|(id, formula)| format!("metrics.{id} = {{ kind = 'mean', of = \"{formula}\" }}\n")).collect()
}

fn run(project: &Project, manifest: &str, flags: &[&str]) -> Json {
    project.write("m.toml", format!("format = 2\n{manifest}"));
    project.ashlab(&[&["run", "m.toml", "--json", "--no-cache"], flags].concat()).exits(0).json()
}

#[test]
#[ignore = "needs ../shared"]
fn the_minions_agree_with_an_independent_simulator() {
    const SEEDS: f64 = 500.0;
    let (project, mut agreement) = (Project::from("minions"), Agreement::default());
    let metrics = means(&[
        ("win", "won"),
        ("own", "own_turns"),
        ("health", "player.hp"),
        ("cards", "played"),
        ("died", "count(discard_pile.type == 'minion' over discard_pile)"),
    ]);
    for row in rows("minions") {
        let (first, second, policy) = (&row["first_deck"], &row["second_deck"], &row["policy"]);
        let manifest = format!(
            "spec = 'minions.spec.toml'\npolicies = 'minions.policies.toml'\nseeds.count = {SEEDS}\nduel.policy = '{policy}'\n{metrics}"
        );
        // The same games, as each of the two players had them.
        let [one, other] = [(first, second, "first"), (second, first, "second")].map(|(deck, opponent, seat)| {
            let only = [format!("deck={deck}"), format!("opponent={opponent}"), format!("seat={seat}")];
            run(&project, &manifest, &only.iter().flat_map(|only| ["--only", only]).collect::<Vec<_>>())
        });
        let of = |results: &Json, id: &str| numbers(results, &format!("{id}.value"))[0];
        let both = |id: &str| of(&one, id) + of(&other, id);
        for (figure, ours) in [
            ("first_win", of(&one, "win")),
            ("turns", both("own")),
            ("first_health", of(&one, "health")),
            ("second_health", of(&other, "health")),
            ("cards_played", both("cards")),
            ("minions_died", both("died")),
        ] {
            agreement.add(&format!("{first} against {second}, {policy}"), &row, figure, ours, SEEDS);
        }
    }
    agreement.assert_percent(90);
}

#[test]
#[ignore = "needs ../shared"]
fn the_market_agrees_with_an_independent_simulator() {
    const SEEDS: f64 = 1000.0;
    let (project, mut agreement) = (Project::from("market"), Agreement::default());
    let figures = [
        ("win", "won"),
        ("tie", "tied"),
        ("turns", "own_turns"),
        ("vp", "score"),
        ("opponent_vp", "sum(enemies.points over enemies) / (seats - 1)"),
    ];
    for row in rows("market") {
        let (bot, opponent, players) = (&row["bot"], &row["opponent"], &row["players"]);
        let manifest = format!(
            "spec = 'market.spec.toml'\npolicies = 'market.policies.toml'\nseeds.count = {SEEDS}
            match = {{ policies = ['{bot}'], opponents = ['{opponent}'] }}\n{}",
            means(&figures)
        );
        let seat = row["seat"]
            .parse::<usize>()
            .map_or("first,second", |seat| ["first", "second", "third", "fourth"][seat - 1]);
        let results = run(
            &project,
            &manifest,
            &["--set", &format!("params.players={players}"), "--only", &format!("seat={seat}")],
        );
        for (figure, _) in figures {
            let by_seat = numbers(&results, &format!("{figure}.value"));
            let ours = by_seat.iter().sum::<f64>() / by_seat.len() as f64;
            agreement.add(&format!("{bot} against {opponent}, {seat} of {players}"), &row, figure, ours, SEEDS);
        }
    }
    agreement.assert_percent(95);
}

#[test]
fn the_odds_of_one_round_of_the_party_game_are_an_exact_count() {
    // The mage and an archer, each with 5 HP. Whoever is quicker strikes first, and the mage is on a tie.
    let kills = |aim: i64, armor: i64, sides: i64, bonus: i64| {
        let harm = |roll: i64, die: i64| {
            (die + bonus) * if roll == 20 { 2 } else { i64::from(roll > 1 && roll + aim >= armor) }
        };
        (1..=20).flat_map(|roll| (1..=sides).map(move |die| harm(roll, die))).filter(|harm| *harm >= 5).count() as f64
            / (20 * sides) as f64
    };
    let is_quicker = (1..=20).flat_map(|own| (1..=20).map(move |other| own + 1 >= other + 3)).filter(|is| *is).count()
        as f64
        / 400.0;
    let expected = kills(5, 12, 10, 0) * (1.0 - (1.0 - is_quicker) * kills(4, 11, 8, 1));
    let sets = [
        "rules.turn_limit=1",
        "player.party=['mage']",
        "decks.mage.hp=5",
        "decks.mage.statuses.mana=0",
        "enemies.archer.hp=5",
    ];
    let results = run(
        &Project::from("party"),
        "spec = 'party.spec.toml'\nencounters.e.enemies = ['archer']\nmetrics.best.kind = 'best_play'",
        &sets.iter().flat_map(|set| ["--set", set]).collect::<Vec<_>>(),
    );
    assert!(
        (numbers(&results, "best.win")[0] - expected).abs() < 1e-12,
        "{} for {expected}",
        values(&results, "best.win")
    );
}

/// A shipped game: its folder, who plays, a number to vary with two values for it, the dimensions of its cells, and words of its own.
type Shipped<'a> = (&'a str, &'a str, &'a str, [i64; 2], &'a str, &'a str);

const SHIPPED: [Shipped; 4] = [
    (
        "ironclad/ironclad",
        "encounters.e.enemies = ['jaw_worm']",
        "cards.strike.damage",
        [6, 9],
        "policy, encounter",
        "plays strike",
    ),
    (
        "minions/minions",
        "duel = { policy = 'p', decks = ['mage_spells', 'hunter_auras'] }",
        "player.hp",
        [8, 12],
        "deck, opponent, seat",
        "board: ",
    ),
    ("market/market", "match = {}", "cards.province.price", [3, 4], "policy, opponent, seat", "supply: "),
    (
        "party/party",
        "encounters.e.enemies = ['goblin', 'archer']",
        "enemies.archer.hp",
        [10, 30],
        "policy, encounter",
        " mana",
    ),
];

#[test]
fn the_whole_lab_works_on_every_shipped_game() {
    for (game, lineup, path, [low, high], cells, word) in SHIPPED {
        let (folder, name) = game.split_once('/').unwrap();
        let project = Project::from(folder);
        let head = format!("spec = '{name}.spec.toml'\nseeds.count = 6\n{lineup}\n");
        let random = format!("{head}policies.p.kind = 'random'\nmetrics.length = {{ kind = 'mean', of = 'turns' }}\n");
        let swept = format!(
            "{random}knobs.k = {{ path = '{path}', set = [{low}, {high}] }}\nmetrics.change = {{ kind = 'paired', of = 'turns', along = 'k', baseline = {low} }}"
        );
        let first = project.results(&swept);
        assert!(numbers(&first, "change.value").iter().any(|change| *change != 0.0), "{game}");
        let again = project.ashlab(&["run", "m.toml", "--json"]).exits(0).json();
        assert_eq!(again["metrics"], first["metrics"], "{game}");
        project.ashlab(&["replay", "m.toml"]).exits(0).says(&[word, "Turn 1"]);

        let searched = project.results(&format!(
            "{}policies.p = {{ kind = 'mcts', simulations = 2 }}\nmetrics.n = 'games'",
            head.replace("count = 6", "count = 1")
        ));
        assert!(numbers(&searched, "n").iter().all(|games| *games == 1.0), "{game}");

        let goal = format!(
            "tune = {{ goals = ['min(games over {cells}) > 0'], vary.'{path}' = {{ from = {low}, to = {high} }} }}"
        );
        project.write("m.toml", format!("format = 2\n{random}{goal}"));
        project.ashlab(&["tune", "m.toml"]).exits(0);
        let spec = format!("{name}.spec.toml");
        project.write("other.spec.toml", project.read(&spec).replacen("[rules]", "[rules]\nshuffle = 'minstd'", 1));
        project.ashlab(&["diff", &spec, "other.spec.toml", "m.toml"]).exits(0).says(&["shuffle"]);
    }
}

#[test]
fn seats_share_places_and_play_in_teams() {
    let project = Project::empty();
    let spec = "format = 2\nkind = 'battle'\nparams.teams = 4\nrules = { seats = 4, teams = 'params.teams', score = 'luck' }
        player = {}\nnumbers.luck = {}\nphases.round = ['turns', { end = 'score' }]\nphases.turn = [{ gain.luck = 'd2' }]";
    project.write("g.spec.toml", spec);
    let manifest = "spec = 'g.spec.toml'\nseeds.count = 400\npolicies.p.kind = 'random'
        metrics = { s.kind = 'seats', all = { kind = 'seats', over = 'seat' }, last = { kind = 'mean', of = 'if(lost, place == winners + 1, place == 1)' }, tied = 'ties / games' }";
    for (teams, ties) in [(4, 7.0 / 16.0 + 1.0 / 16.0), (2, 10.0 / 16.0)] {
        let results = run(&project, manifest, &["--set", &format!("params.teams={teams}")]);
        let near = |id: &str, wanted: f64, slack: f64| {
            numbers(&results, id).iter().all(|found| (found - wanted).abs() <= slack)
        };
        assert!(near("s.share", 1.0 / f64::from(teams), 0.06) && near("all.edge", 0.0, 1e-12), "{results}");
        assert!(near("last.value", 1.0, 0.0) && near("tied", ties, 0.08), "{results}");
    }
}

#[test]
fn a_kingdom_can_be_drawn_and_a_mulligan_switched_on() {
    let piles = "spec = 'market.spec.toml'\nseeds.count = 20\npolicies.p.rules = []\nmetrics.piles = { kind = 'mean', of = 'size(supply)' }
        metrics.witch = { kind = 'mean', of = 'copies.witch.supply' }";
    let drawn = run(&Project::from("market"), piles, &["--set", "params.pile=0", "--set", "params.drawn_piles=10"]);
    assert_eq!(numbers(&drawn, "piles.value"), [17.0; 2]);
    assert!(numbers(&drawn, "witch.value").iter().all(|copies| (1.0..9.0).contains(copies)));

    let project = Project::from("minions");
    let replay =
        |flag: &str| project.ashlab(&["replay", "meta.toml", "--set", &format!("params.mulligan={flag}")]).exits(0).out;
    assert!(replay("true").contains("to the aside") && !replay("false").contains("to the aside"));
}

#[test]
fn each_genre_starts_as_a_small_project_that_runs() {
    for genre in ["roguelike", "duel", "market", "party"] {
        let project = Project::empty();
        project.ashlab(&["new", "--genre", genre]).exits(0);
        assert!(project.read("game.spec.toml").lines().count() < 80);
        assert!(!project.ashlab(&["test"]).exits(0).out.contains("no test of"), "{genre}");
        project.ashlab(&["run", "balance.toml", "--set", "seeds.count=20"]).exits(0);
    }
}

#[test]
fn a_card_that_was_looked_at_stays_known_and_no_other_is() {
    // The first player has to guess the other's card, with or without a look at it.
    let spec = "format = 2\nkind = 'battle'\nrules = { seats = 2, draw = 0, turn_limit = 1 }\nplayer = { hp = 1, deck = { red = 1, blue = 1 } }
        params.looks = true\ncards = { red = {}, blue = {} }\nzones.note = { seen_by = 'owner' }
        phases.turn = [{ decide = 'guess' }]
        phases.setup = [{ each_foe.draw = 1 }, { if = 'params.looks', look = { from = 'hand', side = 'foes' } }]
        [abilities.guess]\nrequired = true\nper_turn = 1
        do.choose.red = { move = { from = 'hand', side = 'target', if = \"card.id == 'red'\", pick = 'all', to = 'note', to_side = 'own' }, use.judge = true }
        do.choose.blue = { move = { from = 'hand', side = 'target', if = \"card.id == 'blue'\", pick = 'all', to = 'note', to_side = 'own' }, use.judge = true }
        [keywords.judge]\nif = 'size(note) > 0'\nend = 'won'\nelse.end = 'lost'";
    let project = Project::empty();
    project.write("g.spec.toml", spec);
    let manifest = "spec = 'g.spec.toml'\nseeds.count = 100\npolicies = { s = { kind = 'mcts', simulations = 30 }, idle.rules = [] }
        match.opponents = ['idle']\nknobs.looks = { path = 'params.looks', set = [true, false] }\nmetrics = { won = 'wins', ended = 'wins + losses' }";
    let results = run(&project, manifest, &["--only", "seat=first"]);
    let won = numbers(&results, "won");
    assert!(won[0] == 100.0 && won[1..].iter().all(|won| (35.0..=65.0).contains(won)), "{won:?}");
    assert_eq!(numbers(&results, "ended"), [100.0; 4]);
}

#[test]
fn uses_start_afresh_in_a_turn_with_no_refill() {
    let project = Project::empty();
    let spec = "rules = { seats = 2, turn_limit = 3 }\nplayer = { hp = 9, deck.a = 9 }\ncards.a.block = 1
        abilities.play.per_turn = 1\nphases.turn = ['draw', 'decide', 'discard']";
    project.write("g.spec.toml", format!("format = 2\nkind = 'battle'\n{spec}"));
    let results =
        project.results("spec = 'g.spec.toml'\nseeds = [1]\npolicies.p.kind = 'random'\nmetrics.n = 'total.played'");
    assert_eq!(numbers(&results, "n"), [3.0; 2]);
    project.ashlab(&["replay", "m.toml"]).exits(0).says(&["Turn 3\n    player (first) draws a"]);
}
