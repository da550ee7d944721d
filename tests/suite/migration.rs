//! `ashlab migrate`, and what format 1 means.

use crate::project::{Project, numbers};

const HEAD: &str = "format = 1\nkind = 'battle'\nplayer = { hp = 50, deck = { jab = 5 } }
enemies.ogre = { hp = 100, moves.club.damage = 6 }\ncards.jab = { type = 'attack', cost = 1, damage = 5 }\n";

/// The tests hold for the spec in format 1, and again once it is migrated. Gives what `migrate` says.
#[track_caller]
fn holds_in_both(project: &Project, tests: &[&str]) -> String {
    let lines = tests.iter().enumerate().map(|(index, test)| format!("tests.t{index} = {{ {test} }}\n"));
    project.write("g.test.toml", format!("format = 1\nspec = 'g.spec.toml'\n{}", String::from_iter(lines)));
    let passed = format!("{} passed", tests.len());
    project.ashlab(&["test"]).exits(0).says(&[&passed]);
    let said = project.ashlab(&["migrate"]).exits(0).says(&["2 migrated"]).out;
    project.ashlab(&["test"]).exits(0).says(&[&passed]);
    project.ashlab(&["migrate"]).exits(0).says(&["0 migrated, 2 already in format 2"]);
    said
}

#[test]
fn each_surprise_of_format_1_is_kept_and_pointed_out() {
    let rules = "statuses.poison.debuff = true
cards.bulwark = { block = 7, damage = 'self.block' }
cards.fester = { target = 'all', if = 'target.status.poison > 0', damage = 10 }
cards.cloud = { target = 'all', damage = 1, then.apply.poison = 2 }
cards.execute = { if = 'target.hp < 10', damage = 10, exhaust = true }
cards.frenzy = { damage = 30, lose_hp = 5 }
statuses.shield.before.hp_lost = { cancel = true, gain.shield = -1 }
cards.pierce.apply.shield = -1
statuses.vigor = { damage_dealt.add = 'stacks', ends = 'card_resolved' }
cards.pump.gain.vigor = 5
statuses.lantern.on.round_start = { energy = 1, block = 4 }
cards.rally.damage = \"count(hand.type == 'atack' over hand)\"
cards.late = { like = 'bulwark', lose_hp = 1, plain_damage = 'self.block' }
cards.peek.move = { from = 'draw', top = 2, to = 'draw', at = 'top' }
cards.take.draw = 1
statuses.curse.on.round_end.discard = 1
";
    let project = Project::empty();
    project.write("g.spec.toml", format!("{HEAD}{rules}"));
    let two = "enemies = [{ id = 'ogre', statuses.poison = 1 }, 'ogre']";
    let said = holds_in_both(
        &project,
        &[
            "plays = ['bulwark'], expect.enemy.hp = 100",
            &format!("{two}, plays = ['fester'], expect.'sum(enemies.hp over enemies)' = 180"),
            &format!("{two}, plays = ['cloud'], expect.'sum(enemies.status.poison over enemies)' = 3"),
            "plays = ['execute'], expect.'size(exhaust_pile)' = 0",
            "enemies = [{ id = 'ogre', hp = 7 }], plays = ['execute'], expect.'size(discard_pile)' = 1",
            "enemies = [{ id = 'ogre', hp = 7 }], plays = ['frenzy'], expect.player.hp = 50",
            "plays = ['pierce', 'jab', 'jab'], expect.enemy.hp = 100",
            "plays = ['pump', 'jab'], expect.enemy.hp = 95",
            "player.statuses.lantern = 1, plays = ['end_turn'], expect = { energy = 3, player.block = 0 }",
            "plays = ['late'], expect = { enemy.hp = 100, player.hp = 49 }",
            "draw_pile = ['jab', 'rally'], plays = ['peek', 'take'], expect.copies.rally.hand = 1",
            "player.statuses.curse = 1, hand = [], draw_pile = ['jab'], plays = ['end_turn', 'jab'], expect.'size(hand)' = 0",
        ],
    );
    let remarks = [
        ":7: `damage` ran before `block`",
        ":8: this was asked once",
        ":9: `then` went to the chosen foe",
        ":10: the card was exhausted only if",
        "the last death cut a card short",
        "`shield` could go below 0",
        ":14: the card that gave this counted too",
        ":16: a turn's start wiped",
        ":17: no card has the word `atack`",
        ":19: these cards landed in the opposite order",
        ":21: this pick was put off",
    ];
    remarks.iter().for_each(|remark| assert!(said.contains(remark), "no `{remark}` in {said}"));
}

#[test]
fn comments_and_layout_stay_as_they_are_saved() {
    let old = "# My game.
format = 1 # the version
kind = 'battle'
cards.jab = {cost=1,damage=5}  # tight
statuses.rage.damage_dealt.add = 'stacks'
cards.sap = { apply.rage = -1, cost = 1_0 }
player = { hp = 50, deck = { jab = 5 } }
rules.deaths = 'after_action'

[cards.bulwark]
cost = 1
# Block first, I thought.
block = 7 # seven
damage = 'self.block'

[enemies.ogre]
hp = 100

[enemies.ogre.moves.club]
block = 0x2
damage = 6
";
    let new = old
        .replace("format = 1", "format = 2")
        .replace("'stacks'\n", "'stacks'\nstatuses.rage.signed = true\n")
        .replace("damage = 'self.block'\n", "")
        .replace("# Block first", "damage = 'self.block'\n# Block first")
        .replace("block = 0x2\ndamage = 6", "damage = 6\nblock = 0x2");
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project = Project::empty();
    project.write("g.spec.toml", saved(old)).ashlab(&["migrate"]).exits(0);
    assert_eq!(project.read("g.spec.toml"), saved(&new));
}

#[test]
fn a_sheets_rows_and_a_setup_are_migrated() {
    let spec = "format = 1\nkind = 'battle'\nrules.seats = 2\nplayer = { hp = 50, deck = { jab = 5 } }\nsheets.cards.file = 'c.csv'
phases = { setup = ['gift', 'fight_start'], gift = [{ create.hand.jab = 1, each_foe.lose_hp = 1 }] }\n";
    let project = Project::empty();
    let sheet = "id,block,damage,if,exhaust\njab,,5,,\nbulwark,7,self.block,,\nexecute,,10,target.hp < 10,yes\n";
    project.write("g.spec.toml", spec).write("c.csv", sheet);
    holds_in_both(
        &project,
        &[
            "plays = ['bulwark'], expect.enemy.hp = 50",
            "plays = ['execute'], expect.'size(exhaust_pile)' = 0",
            "from_start = true, expect = { player.hp = 50, enemy.hp = 49 }",
        ],
    );
    assert_eq!(project.read("c.csv"), sheet);
}

#[test]
fn a_knob_on_a_format_1_spec_means_what_it_did() {
    let project = Project::empty();
    project.write("g.spec.toml", format!("{HEAD}rules.turn_limit = 1\nstatuses.rage.damage_dealt.add = 'stacks'"));
    let manifest = "spec = 'g.spec.toml'\nseeds.count = 1\npolicies.p.kind = 'random'\nmetrics.n = 'total.dealt'
        knobs.k = { path = 'cards.jab.gain.rage', set = [-1] }";
    assert_eq!(numbers(&project.results(manifest), "n"), [12.0]);
}

#[test]
fn a_spec_with_a_mistake_is_not_migrated_and_nor_is_any_other() {
    let project = Project::empty();
    project.write("a.spec.toml", HEAD).write("b.spec.toml", format!("{HEAD}cards.bad.apply.posion = 1"));
    project.ashlab(&["migrate"]).refuses(&["b.spec.toml:6:", "posion"]);
    assert_eq!(project.read("a.spec.toml"), HEAD);
}
