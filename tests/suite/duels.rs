use serde_json::json;

use crate::project::{Project, numbers, values};

#[test]
fn the_first_players_edge_and_the_draws_are_told_apart() {
    let project = Project::empty();
    project.write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nplayer.hp = 10\nrules.turn_limit = 3\ncards = { hit.damage = 1, idle = {} }
        decks = { fast.cards.hit = 5, idle.cards.idle = 5 }",
    );
    let results = project.results("spec = 'g.spec.toml'\nseeds.count = 10\npolicies.all.rules = [{}]\nduel.policy = 'all'\nmetrics.d.kind = 'duel'");
    assert_eq!(
        ["d.score", "d.first_edge", "d.draws", "d.games"].map(|metric| values(&results, metric).clone()),
        [json!([[0.5, 1], [0, 0.5]]), json!([[0.5, 0], [0, 0]]), json!([[0, 0], [0, 1]]), json!([[20, 20], [20, 20]])]
    );
}

#[test]
fn each_deck_plays_its_own_policy() {
    let project = Project::from("duel");
    project.write("hearth.policies.toml", project.read("hearth.policies.toml") + "[policies.pass]\nrules = []");
    let results = project
        .ashlab(&["run", "meta.toml", "--json", "--set", "seeds.count=20", "--set", "duel.policies.wall=pass"])
        .exits(0)
        .json();
    assert_eq!(values(&results, "match.score")[1], json!([0, 0.5, 0, 0, 0]));
    project.ashlab(&["run", "meta.toml", "--set", "duel.policies.wall=pas"]).refuses(&["did you mean `pass`?"]);
    let told = project.ashlab(&["replay", "meta.toml", "--at", "deck=venom", "--at", "seat=second"]).exits(0).out;
    assert!(told.contains("rush (first) plays") && told.contains("venom (second) plays"), "{told}");
}

#[test]
fn the_shipped_game_has_a_counter_cycle_and_a_nerf_moves_its_equilibrium() {
    let results =
        Project::from("duel").ashlab(&["run", "nerf.toml", "--json", "--set", "seeds.count=300"]).exits(0).json();
    let (score, low) = (&values(&results, "match.score")[0], &values(&results, "match.score_low")[0]);
    for (deck, prey) in [(0, 2), (2, 1), (1, 0)] {
        assert!(low[deck][prey].as_f64() > Some(0.6));
        assert!((score[deck][prey].as_f64().unwrap() + score[prey][deck].as_f64().unwrap() - 1.0).abs() < 1e-12);
    }
    let shares = numbers(&results, "meta.share");
    assert!(shares[..5].iter().zip(&shares[15..]).any(|(before, after)| (before - after).abs() > 0.15), "{shares:?}");
}
