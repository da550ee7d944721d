//! Rules in words, in a duel of creatures.

use crate::project::{Project, repository};

const SPELL: &str = "type = 'spell'";
const CREATURE: &str = "type = 'creature', power = 1, shell = 1";
const OWN_POWER: &str = "sum(allies.power over allies)";
const OWN_HP: &str = "sum(allies.hp over allies)";
const FOES_POWER: &str = "sum(enemies.power over enemies)";

/// The duel starter, with a card for each text, from `c0` on.
fn duel<'a>(cards: impl Iterator<Item = (&'a str, &'a str)>) -> Project {
    let cards = cards.enumerate().map(|(nth, (keys, text))| format!("c{nth} = {{ {keys}, text = {text:?} }}\n"));
    let stun = "stun = { debuff = true, before.turn_start = { cancel = true, gain.stun = -1 } }";
    let spec = std::fs::read_to_string(repository("templates/duel/game.spec.toml")).unwrap();
    let spec = spec.replace("[cards]\n", &format!("[cards]\n{}", String::from_iter(cards)));
    let project = Project::empty();
    project.write("game.spec.toml", spec.replace("[statuses]", &format!("[statuses]\n{stun}\nstrength = {{}}")));
    project
}

fn passes(project: &Project, tests: impl Iterator<Item = String>) {
    let tests = String::from_iter(tests.enumerate().map(|(nth, test)| format!("tests.t{nth} = {{ {test} }}\n")));
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\n{tests}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn sentences_about_creatures_play_as_they_read() {
    let cases = [
        (SPELL, "Give a friendly creature +2 Attack this turn.", "", OWN_POWER, 4),
        (SPELL, "Give a friendly creature +2 Attack this turn.", "'end_turn', 'end_turn'", OWN_POWER, 2),
        (SPELL, "Your creatures get +1/+3 until end of turn.", "", OWN_HP, 22),
        (SPELL, "Give an enemy creature -1 Attack this turn.", "", FOES_POWER, 2),
        (SPELL, "Give an enemy creature -1 Attack this turn.", "'end_turn', 'end_turn'", FOES_POWER, 3),
        (SPELL, "Exile an enemy creature that costs 3 or less.", "", "size(enemies)", 1),
        (SPELL, "Deal damage to an enemy creature equal to its Attack.", "", "size(enemies)", 1),
        (SPELL, "Deal 2 damage to both heroes.", "", "player.hp", 13),
        (SPELL, "Give an enemy creature -1/-1.", "", "size(enemies)", 2),
        (SPELL, "Give an enemy creature -2/-2.", "", "size(enemies)", 1),
        (SPELL, "Each opponent loses 2 life.", "", "sum(enemies.hp over enemies)", 15),
        (SPELL, "Your opponent draws a card and you draw 2 cards.", "", "size(hand)", 3),
        (CREATURE, "Summon 2 shrimps. Give your other creatures +1/+0.", "", OWN_POWER, 10),
        (CREATURE, "Whenever you summon a creature, give it +2 Attack.", "'shrimp'", OWN_POWER, 7),
        (CREATURE, "Battlecry: you take 3 damage.", "", "player.hp", 12),
        (CREATURE, "Battlecry: you gain 3 Armor.", "", "player.block", 3),
        (CREATURE, "If you have 5 or less Health, gain +2/+2.", "", OWN_POWER, 3),
        (CREATURE, "Destroy an enemy creature with 9 or more Attack.", "", "size(pool)", 2),
        (CREATURE, "Deathrattle: draw a card. Battlecry: draw 2 cards.", "", "size(hand)", 3),
    ];
    let table = "player.zones.pool = ['ray'], opponents = [{ zones.pool = ['eel'] }], draw_pile = ['ray', 'ray']";
    let tests = cases.iter().enumerate().map(|(nth, (_, _, then, figure, value))| {
        format!("{table}, hand = ['c{nth}', 'shrimp'], plays = ['c{nth}', {then}], expect.'{figure}' = {value}")
    });
    passes(&duel(cases.iter().map(|case| (case.0, case.1))), tests);
}

#[test]
fn a_sentence_that_could_reach_the_wrong_unit_is_not_read() {
    let cases = [
        (SPELL, "Deal 3 damage to a creature and 1 damage to adjacent creatures."),
        (SPELL, "Summon a shrimp. Give it +1/+1."),
        (SPELL, "Draw a creature. Increase its Attack by 1."),
        (SPELL, "Deal 2 damage to a creature. Deal 1 damage to the enemy."),
        (SPELL, "Destroy all enemies."),
        (SPELL, "Gain +1/+1."),
        (SPELL, "Apply 2 Strength."),
        (SPELL, "Your opponent discards a card, then draw a card."),
        (SPELL, "If your opponent has 5 or less Health, draw a card."),
        (CREATURE, "Take 2 damage."),
        (CREATURE, "Whenever this deals damage, destroy it."),
        (CREATURE, "If you are damaged, draw a card."),
        (CREATURE, "Spells cost 1 more."),
        (CREATURE, "At the end of each turn, gain +1/+1."),
        (CREATURE, "Whenever you summon a creature, deal 1 damage."),
        (CREATURE, "Whenever you cast a spell, deal 1 damage to the enemy."),
        (CREATURE, "When this takes damage, give it +1 Attack."),
        (CREATURE, "After you play a creature, gain +1/+1."),
        (CREATURE, "Deathrattle: deal 2 damage to a random enemy. Draw a card."),
    ];
    let listed = duel(cases.into_iter()).ashlab(&["list", "cards", "game.spec.toml"]).exits(0).out;
    let (_, unread) = listed.split_once("NOT WHOLLY READ").unwrap();
    for (_, text) in cases {
        assert!(unread.contains(&format!(": {text}")), "{text}");
    }
}

#[test]
fn a_creature_that_destroys_the_creatures_it_damages_spares_a_player() {
    let project = duel([(CREATURE, "Whenever this damages a creature, destroy it.")].into_iter());
    let attack = |target: &str, expect: &str| {
        let table = "player.zones.pool = ['c0'], opponents = [{ zones.pool = ['ray'] }]";
        format!("{table}, plays = [{{ use = 'attack'{target} }}], expect = {{ {expect} }}")
    };
    passes(&project, [attack("", "enemy.hp = 14"), attack(", target = 'ray'", "'size(enemies)' = 1")].into_iter());
}

#[test]
fn a_stunned_creature_sits_out_one_turn_and_its_owner_does_not() {
    let project = duel([(SPELL, "Stun a friendly creature.")].into_iter());
    let start = "player.zones.pool = ['ray'], opponents = [{}], hand = ['c0', 'shrimp'], plays = ['c0'";
    let round = "'end_turn', 'end_turn'";
    let tests = [
        format!("{start}, {round}, 'shrimp'], expect = {{ turn = 2, 'size(pool)' = 2 }}"),
        format!("{start}, {round}, {round}, {{ use = 'attack' }}], expect = {{ turn = 3, enemy.hp = 13 }}"),
    ];
    passes(&project, tests.into_iter());
    let test = format!("tests.t = {{ {start}, {round}, {{ use = 'attack' }}], expect.turn = 2 }}");
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\n{test}"));
    project.ashlab(&["test"]).exits(1).says(&["attack"]);
}

#[test]
fn a_sheet_has_its_own_word_for_a_creature_and_its_own_scale() {
    let sheet = "name,type,cost,attack,health,text\nAnt,Warrior,1,900,1000,\nBee,Warrior,2,1200,2000,Hovers
Fly,Warrior,2,1500,700,Stings\nMoth,Warrior,3,2000,900,Flutters\nSwat,Item,2,,,Destroy all enemy Warriors.\n";
    let project = Project::empty();
    project.write("cards.csv", sheet).ashlab(&["new", "--from", "cards.csv"]).exits(0).says(&["3 of 5 cards"]);
    project.ashlab(&["list", "cards", "game.spec.toml"]).exits(0).says(&["Swat (2): Destroy all enemy creatures."]);
    assert!(project.read("game.spec.toml").contains("player.hp = 6000"));
}
