//! Rules that are written in words, and rules that are put into words.

use toml::{Table, Value};

use crate::project::{Project, ashlab, finding_ids, repository, values};

const GAME: &str = "format = 2\nkind = 'battle'\nplayer = { hp = 50, deck = { jab = 5 } }\nrules.energy = 9
    enemies.troll = { hp = 100, moves.wait = { text = 'Gain 1 Block.' } }
    statuses.rage = {}\nstatuses.stun = { debuff = true, decay = 'round_end', before.turn_start.cancel = true }
    statuses.poison = { debuff = true }\nstatuses.weak = { decay = 'turn_end', text = 'Attacks deal 50% less damage.' }
    [cards]\njab = { cost = 1, type = 'attack', text = 'Deal 6 damage.' }\n";

fn game(more: &str) -> Project {
    let project = Project::empty();
    project.write("game.spec.toml", format!("{GAME}{more}"));
    project
}

/// Plays the card `it`, and then the others.
fn plays(text: &str, then: &str, expect: &str) {
    let project =
        game(&format!("it = {{ cost = 1, text = {text:?} }}\n[phrases]\n'Spit {{n}}' = {{ apply.poison = '2 * n' }}"));
    if text.contains("this turn") {
        project.write("game.spec.toml", project.read("game.spec.toml").replace("Gain 1 Block.", "Deal 2 damage."));
    }
    let test = format!(
        "hand = ['it', 'it', 'jab'], draw_pile = ['jab', 'jab', 'jab'], plays = ['it', {then}], expect = {{ {expect} }}"
    );
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn sentences_play_as_they_read() {
    let turns = |count: usize| "'end_turn', ".repeat(count);
    for (text, then, expect) in [
        ("Deal 4 damage twice. Draw a card.", "", "dealt = 8, 'size(hand)' = 3"),
        ("造成4点伤害，获得3点格挡。消耗。", "", "dealt = 4, player.block = 3, 'size(exhaust_pile)' = 1"),
        ("Deal 5 damage. If the target has Poison, deal 4 more damage. Apply 1 Poison.", "'it'", "dealt = 14"),
        ("Gain 2 Block for each card in your hand.", "", "player.block = 4"),
        ("Whenever you play an Attack this turn, gain 3 Block.", "'jab'", "player.block = 3"),
        ("Your next Attack deals double damage.", "'jab'", "dealt = 12"),
        ("If you have no Block, spit 3 and lose 1 HP.", "", "enemy.status.poison = 6, hp_lost = 1"),
        ("Deal 3 damage to yourself.", "", "hp_lost = 3, enemy.hp = 100"),
        ("Next turn: gain 4 Block; deal 3 damage. Deal 1 damage.", "", "dealt = 1, player.block = 0"),
        ("Deal 9 minus 3 minus 2 damage.", "", "dealt = 4"),
        ("[On play]: 對敵人造成4點傷害", "", "dealt = 4"),
        ("Deal 5 damage. If the target has Poison, deal double damage. Apply 1 Poison.", "'it'", "dealt = 15"),
        ("Deal 1 damage and an additional 2 per card in your hand.", "", "dealt = 5"),
        ("The enemy loses 3 HP and you lose 1 HP.", "", "enemy.hp = 97, hp_lost = 1"),
        ("Deal 1 damage. Apply 2 Poison. Deal 3 damage, +2 per Poison.", "", "dealt = 8"),
        ("Poison 1. Deal 2 damage (9 if the enemy is Poisoned).", "", "dealt = 9"),
        ("If you have 5+ Block, deal 9 damage. Otherwise, gain 5 Block.", "'it'", "dealt = 9, player.block = 5"),
        ("Give the enemy 3 Block. Deal 7 damage. Ignores Block.", "", "dealt = 7, enemy.block = 3"),
        ("Take 2 damage. Deal 9 damage.", "", "hp_lost = 2, dealt = 9"),
        ("Your opponent gains 2 Poison.", "", "enemy.status.poison = 2"),
        ("Lose 2HP Deal 9 fire damage Draw 1 card(s)", "", "hp_lost = 2, dealt = 9, 'size(hand)' = 3"),
        ("失去9点生命。造成4点伤害，恢复等量生命。", "", "player.hp = 45"),
        ("下一张攻击牌伤害+3", "'jab'", "dealt = 9"),
        ("本回合攻击牌伤害+3", "'jab'", "dealt = 9"),
        ("<p>Deal 2 damage twice (4 total)</p><p>draw a card</p>", "", "dealt = 4, 'size(hand)' = 3"),
        ("获得3层rage。造成1点伤害。消耗所有rage，每层额外造成2点伤害。", "", "dealt = 7, player.status.rage = 0"),
        ("Gain 2 Rage. Deal 3 times your Rage damage.", "", "dealt = 6"),
        ("If you have an Attack in your hand, gain 4 Block.", "", "player.block = 4"),
        ("Your next Attack this turn deals +3 damage.", "'jab'", "dealt = 9"),
        ("Your next Attack this turn deals +3 damage. Draw 1 Attack.", "'jab', 'jab'", "dealt = 15"),
        ("Your next Attack this turn deals +3 damage.", "'end_turn', 'jab'", "dealt = 6"),
        ("Deal damage equal to the number of cards in your hand x2.", "", "dealt = 4"),
        ("Gain 5 Block. Your Block is not removed next turn.", &turns(1), "player.block = 5"),
        ("Gain 5 Block. Your Block is not removed next turn.", &turns(2), "player.block = 0"),
        ("Dodge the next attack. Gain 0 Block this turn.", &turns(2), "hp_lost = 2"),
        ("Gain 5 Block. Block does not decay for 1 turn.", &turns(1), "player.block = 5"),
        ("获得格挡6和rage 2。施加poison 3。", "", "player.block = 6, player.status.rage = 2, enemy.status.poison = 3"),
        ("Take no damage this turn.", &turns(2), "hp_lost = 2"),
        ("Reduce the cost of all cards in your hand by 1 this turn.", "'jab', 'it'", "energy = 8"),
        ("Stun the enemy.", &turns(2), "enemy.block = 1, enemy.status.stun = 0"),
        ("Gain 4 Block or draw a card.", "'second'", "player.block = 0, 'size(hand)' = 3"),
        // Foes attack once the turn has ended.
        ("Whenever you are attacked this turn, deal 4 damage back.", &turns(2), "enemy.hp = 96"),
        ("Take 1 less damage this turn.", &turns(2), "hp_lost = 3"),
        ("Lose 2 HP each turn for 3 turns.", &turns(2), "hp_lost = 4"),
        ("Lose 2 HP each turn for 3 turns.", &turns(5), "hp_lost = 6"),
        // Each copy keeps its own time.
        ("Lose 2 HP each turn for 3 turns.", &format!("'it', {}", turns(1)), "hp_lost = 4"),
        ("Deal 7 damage twice (14 total).", "", "dealt = 14"),
        ("After you play a card, gain Block equal to the number of cards in your hand.", "'jab'", "player.block = 1"),
        ("In 2 turns, deal 20 damage.", &turns(1), "dealt = 0"),
        ("In 2 turns, deal 20 damage.", &turns(4), "dealt = 19"),
        ("At the end of 2 turns, deal 20 damage.", &format!("'it', {}", turns(2)), "dealt = 39"),
        ("Gain 2 Rage for 2 turns.", &turns(1), "player.status.rage = 2"),
        ("Gain 2 Rage for 2 turns.", &turns(2), "player.status.rage = 0"),
        ("Deal 5 damage. If you played an Attack this turn, deal 3 more.", "'jab', 'it'", "dealt = 19"),
        ("Deal 2 damage for each Attack played this turn.", "'jab', 'end_turn', 'it'", "dealt = 6"),
        ("Deal 2 damage for each Attack played this turn.", "'jab', 'it'", "dealt = 8"),
        ("If you lost HP this turn, deal 7 damage. Lose 1 HP.", "'it'", "dealt = 7"),
        ("If you have discarded a card this turn, deal 7 damage. Discard a card.", "'jab', 'it'", "dealt = 7"),
        ("Your next Attack is played twice. Draw a card.", "'jab', 'jab'", "dealt = 18"),
        ("This turn, your next Attack is played twice. Draw a card.", "'jab', 'jab'", "dealt = 18"),
        ("The enemy deals 1 less damage this turn.", &turns(2), "hp_lost = 3"),
        ("The enemy skips its next turn. Gain 0 Block this turn.", &turns(2), "hp_lost = 2"),
        ("Give the enemy 3 Block. Remove 5 Block from the enemy.", "", "enemy.block = 0"),
        ("Gain 4 Block. Lose all Block. Deal that much damage.", "", "dealt = 4, player.block = 0"),
        ("Spend all Energy. Deal 2 damage for each Energy spent.", "", "dealt = 16, energy = 0"),
        ("Apply 3 Poison. Consume all Poison. Deal 2 damage per stack.", "", "dealt = 6, enemy.status.poison = 0"),
        ("Your Attacks apply 1 Poison.", "'jab'", "enemy.status.poison = 1"),
        ("Whenever you deal unblocked damage, gain 1 Block.", "'jab'", "player.block = 1"),
        ("Exhaust a card. Gain Energy equal to its cost.", "'jab'", "energy = 9"),
        ("Gain 1 max Energy.", &turns(1), "energy = 10"),
        ("Attack 3. The enemy suffers 2 damage.", "", "dealt = 5"),
        ("Vs Poison: deal 2 damage. Apply Poison.", "'it'", "enemy.status.poison = 2, dealt = 2"),
        ("Your next card costs 1 less this turn.", "'it', 'jab'", "energy = 8"),
        ("Your next card costs 1 less this turn.", "'jab', 'it'", "energy = 7"),
        ("Play an Attack from your hand 3 times.", "'jab'", "dealt = 18"),
        ("If the enemy has no Block, deal 4 damage to it.", "", "dealt = 4"),
        ("Whenever you take damage this turn, heal 1 HP.", &turns(2), "player.hp = 47"),
        ("本回合伤害提高2", "'jab'", "dealt = 8"),
        ("下一张牌额外触发1次", "'jab'", "dealt = 12"),
        ("手牌费用-1", "'jab', 'end_turn'", "'size(hand)' = 5, played = 2"),
        ("每回合失去2点生命，持续3回合", &format!("'it', {}", turns(5)), "hp_lost = 12"),
    ] {
        plays(text, then, expect);
    }
}

#[test]
fn a_sentence_that_could_mean_two_things_is_not_read() {
    for text in [
        "Deal 6 damage, probably.",
        "Apply Weak.",
        "The enemy loses 3 HP and gains 2 Weak.",
        "Deal 4 more damage.",
        "Deal 4 damage to all enemies. Apply 1 Weak.",
        "While this is in your hand, whenever you play a card, gain 1 Block.",
        "Deal 0.5 damage.",
        "下一张牌额外触发2次",
        "This turn, when damaged, heal 1 HP.",
        "+2 Poison.",
        "Gain 2 Poison. At the end of your turn, lose 2 Poison.",
        "Your opponent discards a card.",
        "Deal 4 damage. +2.",
        "Gain 4 Block. Heal for the damage dealt.",
        "获得4点格挡，抽等量牌。",
        "Gain 1 Energy for the rest of combat.",
        "Give an ally 5 Block. Poison 2.",
        "When this dies, draw a card.",
        "Heal the target for 4.",
        "Draw a card. If it is an Attack, gain 1 Energy.",
        "Deal 8 damage. Deal 12 if the enemy has Poison.",
        "Deal 7 damage twice (21 total).",
        "Deal 3 damage to this creature.",
        "Whenever you play an Attack, reduce this card's cost by 1.",
        "Draw a card. Reduce its cost by 1.",
        "Next turn, kill it.",
        "At the start of your turn, lose 1 HP. Draw a card.",
        "Gain 5 Block. If you have no Block, draw a card.",
        "Deal 5 damage. If the enemy is at full HP, draw a card.",
        "Draw 2 cards. If your hand is empty, gain 1 Energy.",
        "Apply 2 Poison. If the enemy has Block, apply 4 Poison.",
        "For 3 turns, gain 2 Rage.",
        "",
    ] {
        let listed = game(&format!("it.text = {text:?}")).ashlab(&["list", "cards", "game.spec.toml"]).exits(0);
        listed.says(&[&format!("NOT WHOLLY READ\n  it: {text}")]);
    }
}

#[test]
fn a_sentence_is_not_read_where_it_could_hang_on_the_wrong_one_before_it() {
    for text in [
        "You may discard a card; if you do, gain 1 Block. You may discard a card; if you do, deal 9 damage.",
        "Next turn: +2 Cards\n+1 Energy",
        "You may lose 2 HP. If you do, discard a card.",
        "At the end of your turn, discard a card. If you do, gain 1 Block.",
    ] {
        rules(&game(&format!("it = {{ cost = 1, text = {text:?} }}")), &["NOT WHOLLY READ\n  it"]);
    }
}

#[test]
fn in_an_enemys_move_you_are_the_player() {
    for (text, expect) in [
        ("Deals 5 damage to you.", "hp_lost = 5"),
        ("对你造成5点伤害", "hp_lost = 5"),
        ("You lose 3 HP. Take 2 damage.", "hp_lost = 3, enemy.hp = 98"),
        ("You gain 2 Poison.", "player.status.poison = 2, enemy.status.poison = 0"),
    ] {
        let (project, test) = (game(""), format!("plays = ['end_turn'], expect = {{ {expect} }}"));
        project.edit("game.spec.toml", "Gain 1 Block.", text);
        project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
        project.ashlab(&["test"]).exits(0);
    }
}

#[test]
fn an_unplayable_cards_trigger_works_from_the_hand() {
    let project = game("it.text = 'Unplayable. At the end of your turn, lose 2 HP.'");
    let test = "hand = ['it'], plays = ['end_turn'], expect.hp_lost = 2";
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn an_unread_card_is_in_no_deck_and_gets_no_verdict() {
    let project = game(
        "nettle = { cost = 1, text = 'Deal 4 damage. Apply 9 Rot.' }\nbig = { cost = 2, text = 'Deal 13 damage.' }
        lull = { cost = 1, text = 'Hum for 2 beats.' }\ndrone = { cost = 1, text = 'Deal 1 damage. Hum for 3 beats.' }
        odd = { cost = 1, text = 'Whistle.' }\nseed = { cost = 0, create.hand.odd = 1 }",
    );
    project.edit("game.spec.toml", "jab = 5", "jab = 5, nettle = 5");
    let advice = ["5 of 7 cards", "rot = { ... }   # nettle", "\"Hum for {n} beats\" = { ... }   # lull, drone"];
    project.ashlab(&["validate", "game.spec.toml"]).exits(0).says(&advice);
    let results = project.ashlab(&["audit", "game.spec.toml", "--json", "--set", "seeds.count=40"]).exits(0).json();
    assert_eq!(results["dimensions"]["card"], serde_json::json!(["jab", "big"]));
    assert_eq!(results["unread"].as_array().unwrap().len(), 5);
    assert_eq!(values(&results, "worth.rule")[1], "Deal 13 damage.");
    assert!(project.read("out/game-audit/report.md").lines().take(8).any(|line| line.contains("not wholly read: 5")));
}

#[test]
fn only_the_part_of_a_sentence_that_is_not_read_needs_a_phrase() {
    let project = game(
        "a.text = 'Dusk: deal 2 damage.'\nb.text = 'Dusk: draw a card.'\nc.text = 'Deal 4 damage and hum 2 bars.'
        d.text = 'If the moon is full, hum 3 bars.'\ne.text = 'Draw a card if the moon is full.'
        f.text = 'Gain 2 Block for each star.'\ng.text = 'Next turn, hum 1 bars, then draw a card.'\n[phrases]\n",
    );
    let lines = [
        ("trigger.\"Dusk\" = { event = ... }   # a, b", "'turn_end'"),
        ("\"hum {n} bars\" = { ... }   # c, g", "heal = 'n'"),
        ("if.\"the moon is full\" = ...   # e", "'turn == 2'"),
        ("each.\"star\" = ...   # f", "'turn'"),
    ];
    project.ashlab(&["validate", "game.spec.toml"]).exits(0).says(&lines.map(|(line, _)| line));
    let filled = lines.map(|(line, answer)| line.replace("...", answer)).join("\n");
    project.write("game.spec.toml", project.read("game.spec.toml") + &filled);
    assert!(!project.ashlab(&["list", "cards", "game.spec.toml"]).exits(0).out.contains("NOT WHOLLY READ"));
}

#[test]
fn keys_are_the_rule_and_the_text_is_then_a_label() {
    let project = game(
        "it = { damage = 3, text = 'Smite them.' }\nup = { cost = '2 (1)', n.power = 7, text = 'Deal {power} damage. Draw 1 (2) cards.' }",
    );
    let english = [
        "it: Deal 3 damage.\n      written: Smite them.",
        "up+ (1): Deal 7 damage. Draw 2 cards.",
        "troll, wait: Gain 1 Block.",
    ];
    project.ashlab(&["list", "cards", "game.spec.toml"]).exits(0).says(&english);
    project.ashlab(&["list", "cards", "game.spec.toml", "--chinese"]).exits(0).says(&["it: 造成3点伤害。"]);
}

#[test]
fn a_gap_takes_its_number_however_it_is_marked_or_says_which_it_lacks() {
    for gap in ["{power}", "{{power}}", "${power}", "[power]", "$power", "*power"] {
        let project =
            game(&format!("it = {{ n = {{ power = 7, block = 2 }}, text = 'Draw {gap} cards. Gain 2 [Block].' }}"));
        rules(&project, &["it: Draw 7 cards. Gain 2 Block."]);
    }
    let project = game("it.text = 'Draw {0} cards.'");
    project.ashlab(&["validate", "game.spec.toml"]).exits(0).says(&["no number `n.v0` for the gap {0}"]);
}

#[test]
fn a_kind_of_damage_is_a_tag_that_other_rules_can_read() {
    let project = game(
        "it = { text = 'Deal 4 fire damage.' }\n[statuses.oiled]\ndamage_taken = { if = 'card.tag.fire', times = 2 }",
    );
    let test = "enemies = [{ id = 'troll', statuses.oiled = 1 }], plays = ['it', 'jab'], expect.dealt = 14";
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn the_forms_of_one_status_share_one_stub() {
    let sheet =
        "name,cost,text\nTorch,1,Apply 2 Burn.\nFan,1,\"If the enemy is Burning, draw a card.\"\n刺,1,施加2层易伤\n";
    let project = from_sheet("cards.csv", sheet, &["3 of them lack only a status", "# Torch, Fan", "\"易伤\" = {"]);
    project.edit("game.spec.toml", "# burn =", "burn =");
    rules(&project, &["Fan (1): If the target has burn, draw 1 card."]);
}

#[test]
fn costs_under_a_games_own_word_are_asked_for_and_types_are_known_by_sight() {
    let sheet = "Name,Oil,Kind,Text\nGaff,2,Attack,Deal 6 damage.\nSpin,X,Attack,Deal 2 damage X times.\nWick,1,Power,\"Whenever you play an Attack, gain 1 Oil.\"\n";
    let project = from_sheet("cards.csv", sheet, &["which column has the costs", "Kind: `type`", "1 of 3 cards"]);
    project.edit("game.spec.toml", "<choose: Oil; or delete this line, if every card is free>", "Oil");
    project.edit("game.spec.toml", "[statuses]", "[phrases.energy]\nOil = true");
    rules(&project, &["Spin (X): Deal 2 damage X times.", "Wick (1): Whenever you play an Attack card, gain 1 Oil."]);
    from_sheet("cards.csv", "Name,Text\nGaff,Deal 6 damage.\n", &["every card is free"]);
}

#[test]
fn a_games_own_word_for_block_is_known_by_its_numbers() {
    let sheet = "name,cost,block,text\n盾,1,5,获得5点罡气\n壁,2,9,获得9点罡气，获得1层身法\n步,0,,获得1层身法\n";
    let project = from_sheet("cards.csv", sheet, &["`罡气` was taken for block", "2 of 3 cards"]);
    rules(&project, &["盾 (1): Gain 5 Block."]);
    assert!(!project.read("game.spec.toml").contains("# \"罡气\" ="));
    let sheet = "name,cost,block,text\nBur,1,5,Gain 5 Block and 5 Thorns.\nBriar,2,9,Gain 9 Block and 1 Thorns.\n";
    from_sheet("cards.csv", sheet, &["2 of 2 cards"]);
}

#[test]
fn a_creature_keeps_its_body_under_any_usual_heads_and_with_one_stat() {
    for (heads, imp, zap) in [
        ("Card Strength,Card HP", "2,3", ","),
        ("atk,defense", "2,3", "0,0"),
        ("Strength,Rarity", "3,rare", "4,rare"),
        ("attack,hp", "2,3", "*,"),
    ] {
        let sheet = format!(
            "name,cost,type,{heads},text\nImp,1,Unit,{imp},\"Death: Draw a card. Spell Ward, Ranged 2\"
Zap,1,Spell,{zap},Destroy all enemy units.\nRat,1,Unit,{imp},\n"
        );
        let project = from_sheet("cards.csv", &sheet, &["a table of creatures", "spell_ward = { ... }"]);
        let spec = project.read("game.spec.toml").replace("<choose: a number>", "0");
        project.write("game.spec.toml", spec.replace("[statuses]", "[statuses]\nspell_ward = {}\nranged = {}"));
        let expect =
            "'size(board)' = 1, 'sum(allies.hp over allies)' = 33, 'sum(allies.status.ranged over allies)' = 2";
        let test = format!("opponents = [{{}}], turn = 9, plays = ['Imp', 'Zap'], expect = {{ {expect} }}");
        project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
        project.ashlab(&["test"]).exits(0);
    }
}

#[test]
fn a_summoned_creature_has_to_be_the_one_that_the_text_describes() {
    let sheet = "name,cost,attack,health,text\nImp,1 ⭐,2,3,\nCall,2 ⭐,0,0,Summon a 2/3 Imp.\nLie,2 ⭐,0,0,Summon a 3/2 Imp.\n";
    let listed = from_sheet("cards.csv", sheet, &[]).ashlab(&["list", "cards", "game.spec.toml"]).exits(0);
    listed.says(&["Summon 1 Imp.", "NOT WHOLLY READ\n  Lie: "]);
}

#[test]
fn a_sheets_powers_are_played_once() {
    let sheet = "name,cost,type,text\nRoots,1,Power,Gain 2 Block.\nHoe,1,Attack,Deal 6 damage.\n";
    let project = from_sheet("cards.csv", sheet, &[]);
    let test = "plays = ['Roots', 'Hoe'], expect = { copies.Roots.discard = 0, copies.Hoe.discard = 1 }";
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\ntests.it = {{ {test} }}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn lists_of_cards_in_one_file_can_be_joined() {
    let project = Project::empty();
    let card = |id: &str| format!(r#"[{{"id":"{id}","cost":1,"text":"Deal 6 damage."}}]"#);
    project.write("cards.json", format!(r#"{{"common":{},"rare":{}}}"#, card("nick"), card("gash")));
    project.ashlab(&["new", "--from", "cards.json"]).refuses(&["sheet=common+rare"]);
    project.ashlab(&["new", "--from", "cards.json", "--with", "sheet=common+rare"]).exits(0);
    rules(&project, &["nick (1): Deal 6", "gash (1): Deal 6"]);
}

#[test]
fn a_number_in_a_text_can_be_swept_replayed_and_tuned() {
    let project = game("");
    project.edit("game.spec.toml", "rules.energy = 9", "rules = { energy = 9, turn_limit = 2 }").write(
        "m.toml",
        "format = 2\nspec = 'game.spec.toml'\nseeds = { from = 1, count = 200 }\npolicies.p.rules = [{}]\nmetrics.win.kind = 'wilson'
        tune = { goals = ['win.value > 0.5'], vary.'cards.jab.damage' = { from = 1, to = 30 } }",
    );
    let replay = project.ashlab(&["replay", "m.toml", "--set", "cards.jab.damage=9"]).exits(0);
    replay.says(&["jab (1): Deal 9 damage.", "written: Deal 6 damage."]);
    project
        .ashlab(&["run", "m.toml", "--set", "cards.jab.text=Draw a card."])
        .refuses(&["a text is read with its spec"]);
    project.ashlab(&["tune", "m.toml", "--apply"]).exits(0);
    assert!(project.read("game.spec.toml").contains("text = 'Deal 11 damage.'"));
}

#[test]
fn what_cannot_be_left_out_is_refused_at_its_place() {
    let refuses = |more: &str, parts: &[&str]| game(more).ashlab(&["validate", "game.spec.toml"]).refuses(parts);
    refuses(&format!("it.text = 'Deal {}1 damage.'", "1 plus ".repeat(60)), &["past the limit of 400 characters"]);
    refuses("[statuses.odd]\ntext = 'Hum.'", &["not wholly read", "\"Hum\" = { ... }"]);
    refuses("[statuses.rot]\ntext = 'Deal 3 damage each turn.'", &["could mean its holder"]);
    refuses("[phrases]\n'Hum {n' = {}", &["brackets do not match"]);
    refuses("[phrases]\n'Hum {n}' = { draw = '{m}' }", &["unknown slot `m`"]);
}

fn from_sheet(name: &str, sheet: &str, says: &[&str]) -> Project {
    let project = Project::empty();
    project.write(name, sheet).ashlab(&["new", "--from", name.split('/').next().unwrap()]).exits(0).says(says);
    project
}

fn rules(project: &Project, lines: &[&str]) {
    project.ashlab(&["list", "cards", "game.spec.toml"]).exits(0).says(lines);
}

#[test]
#[ignore = "slow"]
fn a_sheets_text_is_its_rule_and_its_numbers_only_fill_and_check_it() {
    let sheet = "name,cost,damage,bonus,values,description\nPoke,1,6,1,,Deal {damage} damage.\nSpin,1,3,,,Deal 3 damage four times.
Fib,1,9,,,Deal 4 damage.\nGout,No,,,,Unplayable.\nNettle,1,4,,,Deal 4 damage. Apply 9 poison.\nMix,1,,,2;5,Deal {0} damage. Gain {1} Block.\n";
    let project =
        from_sheet("cards.csv", sheet, &["2 of 6 cards", "does not agree with its number for `damage`.   # Fib"]);
    rules(
        &project,
        &[
            "Poke (1): Deal 6 damage.",
            "Spin (1): Deal 3 damage 4 times.",
            "Gout: Unplayable.",
            "Mix (1): Deal 2 damage. Gain 5 Block.",
        ],
    );
    project.edit("game.spec.toml", "# poison =", "poison =");
    rules(&project, &["Nettle (1): Deal 4 damage. Apply 9 poison."]);
    let results = project.ashlab(&["audit", "game.spec.toml", "--json", "--set", "seeds.count=40"]).exits(0).json();
    assert!(!finding_ids(&results).contains(&"CANNOT_JUDGE") && !results["findings"].to_string().contains("Fib"));
}

#[test]
fn lists_of_keywords_and_effects_are_read_or_keep_their_cards_out() {
    let sheet = r#"[{"id":"nick","cost":1,"effects":[{"kind":"damage","amount":6}]},
        {"id":"salve","cost":1,"keywords":["exhaust"],"effects":[{"kind":"heal","amount":5}]},
        {"id":"echo","cost":1,"keywords":["rebound"],"effects":[{"kind":"damage","amount":2}]},
        {"id":"purge","cost":1,"effects":[{"kind":"damage","amount":1},{"kind":"cleanse"}]}]"#;
    let project = from_sheet("cards.json", sheet, &["\"rebound\" = { ... }   # echo", "# purge"]);
    rules(&project, &["salve (1): Heal 5 HP. Exhaust."]);
}

#[test]
fn a_sheet_may_list_a_cards_whole_damage_its_targets_and_its_upgrades_effects() {
    let sheet = "name,cost,damage,targeting.selector,text\nSpin,1,12,all enemies,Deal 4 damage 3 times.\n";
    rules(&from_sheet("cards.csv", sheet, &[]), &["Spin (1): Deal 4 damage to all enemies 3 times."]);
    let sheet = r#"[{"id":"nick","cost":1,"text":"Deal 6 damage.","upgrade_effects":[{"kind":"damage","amount":9}]}]"#;
    rules(&from_sheet("cards.json", sheet, &[]), &["nick (1): Deal 6 damage."]);
}

#[test]
fn new_asks_only_what_it_must_and_writes_nothing_that_fails_for_another_reason() {
    from_sheet(
        "cards.csv",
        "name,cost,target,damage\nPoke,1,enemy,6\nQuake,2,self,20\n",
        &["open: whom the damage", "(Quake)"],
    );
    from_sheet("cards.csv", "name,cost,text\nHum,1,Hum 2 bars.\nDrone,1,Hum 3 bars.\n", &["2 of 2 cards"]);
    let project =
        from_sheet("cards.csv", "Name,Cost,Text\nPeck,1,Deal 5 damage.\n,2,Deal 8 damage.\n", &["no name: 1 from A3"]);
    project.edit("game.spec.toml", "<choose: number, to call each by its row; or skip>", "number");
    rules(&project, &["Peck (1)", "row 3 (2): Deal 8 damage."]);
    let project =
        from_sheet("cards.csv", "Name,Cost,Text\n,2,Hum.\nPeck,1,Deal 5 damage.\nDrone,1,Hum.\n", &["no name"]);
    project.edit("game.spec.toml", "<choose: number, to call each by its row; or skip>", "skip");
    rules(&project, &["Peck (1)"]);
    let project = Project::empty();
    project.write("cards.csv", "name,cost,damage,block,bonus\nPeck,1,5,,1\nLid,1,,0.4,2\n");
    project.ashlab(&["new", "--from", "cards.csv"]).refuses(&["cards.csv:3"]);
    assert!(!project.path("game.spec.toml").exists());
}

#[test]
fn ones_own_word_for_a_plain_effect_is_not_put_on_other_cards() {
    let project = game("zap = { cost = 1, text = 'Smite for 9.' }\n[phrases]\n'Smite for {n}' = { damage = 'n' }");
    rules(&project, &["jab (1): Deal 6 damage.", "zap (1): Deal 9 damage."]);
}

#[test]
fn rules_under_an_unusual_head_are_not_dropped() {
    let sheet =
        "name,cost,attack,health,ability_text\nFaun,2,1,3,回合开始：可进化（进化2）\nImp,1,1,1,登场时，抽1张牌\n";
    rules(&from_sheet("cards.csv", sheet, &["1 of 2 cards"]), &["Imp (1): Draw 1 card."]);
}

#[test]
fn a_rule_that_goes_on_in_another_column_is_read_or_asked_about() {
    let sheet = "name,cost,line1,line2\nDash,1,Draw 2 cards.,Hum.\nPoke,1,Deal 3 damage.,\"Next turn, draw 1 card.\"\n";
    let project = from_sheet("cards.csv", sheet, &["1 of 2 cards", "# Dash"]);
    rules(&project, &["Poke (1): Deal 3 damage. Next turn, draw 1 card."]);

    let sheet = "name,cost,text,text_zh,rider\nPoke,1,Deal 3 damage.,造成3点伤害。,Gain 2 Block.\nJab,0,Deal 1 damage.,造成1点伤害。,\n";
    let project = from_sheet("cards.csv", sheet, &["text_zh: left out", "open: whether `rider` is part"]);
    let spec = project.read("game.spec.toml");
    let open = spec.lines().find(|line| line.contains("<choose")).unwrap();
    project.edit("game.spec.toml", open, "").edit(
        "game.spec.toml",
        "ignore = [",
        "columns.'keywords.5' = 'rider'\nignore = [",
    );
    assert!(open.contains("columns.'keywords.5' = 'rider'"));
    rules(&project, &["Poke (1): Deal 3 damage. Gain 2 Block."]);
}

#[test]
fn a_card_is_not_beaten_outright_by_one_that_differs_in_a_column_of_the_sheet() {
    let sheet =
        "name,cost,text,Damage Type,value,range,copies\nPoke,1,Deal 9 damage.,,9,1,6\nJab,1,Deal 10 damage.,,10,1,0
Flare,1,Deal 9 damage.,fire,9,1,0\nDart,1,Deal 9 damage.,,9,3,0\nTap,1,Deal 8 damage.,,8,1,0\n";
    let project = from_sheet("cards.csv", sheet, &["Damage Type: `damagetype`, a field", "value: left out"]);
    let results = project.results("spec = 'game.spec.toml'\nseeds.count = 40\nmetrics.worth.kind = 'worth'");
    let findings = results["findings"].to_string();
    assert!(findings.contains("outright") && !findings.contains("Flare") && !findings.contains("Dart"), "{findings}");
}

#[test]
fn a_column_that_may_be_chosen_for_the_costs_is_not_taken_for_a_field() {
    let sheet = "name,fuel,text\nPoke,1,Deal 5 damage.\nJab,1,Deal 6 damage.\nAxe,2,Deal 9 damage.\n";
    let project = from_sheet("cards.csv", sheet, &["open: which column has the costs"]);
    project.edit("game.spec.toml", "<choose: fuel; or delete this line, if every card is free>", "fuel");
    rules(&project, &["Axe (2): Deal 9 damage."]);
}

#[test]
fn cards_of_which_only_some_have_health_are_no_enemies() {
    let sheet = "name,atk,hp,text\nImp,2,1,Battlecry: draw 1 card.\nZap,,,Deal 2 damage.\n";
    from_sheet("cards.csv", sheet, &["a table of creatures"]);
}

#[test]
fn a_creature_that_is_not_read_yet_has_its_place_in_the_sample_deck() {
    let sheet = "name,cost,atk,hp,text\nOx,3,3,4,\nImp,1,2,1,Hum 2 bars.\nZap,1,,,Deal 2 damage.\n";
    assert!(from_sheet("cards.csv", sheet, &["1 of 3 cards"]).read("game.spec.toml").contains("{ Ox = 4, Imp = 2 }"));
}

#[test]
fn a_blank_key_is_a_column_like_any_other() {
    let sheet = r#"[{"id":"nick","spiritCost":1,"text":"Deal 6 damage.","":""},
        {"id":"gash","spiritCost":2,"text":"Deal 9 damage.","":"Done"}]"#;
    rules(&from_sheet("cards.json", sheet, &["no head: left out"]), &["gash (2): Deal 9 damage."]);
}

#[test]
fn a_stack_that_gives_one_card_is_not_said_to_give_all() {
    let listed = ashlab(&repository("experiments/market"), &["list", "cards", "market.spec.toml"]);
    listed.exits(0).says(&["bandit: Gain a gold.", "Gain a silver onto your deck."]);
}

#[test]
fn a_folder_of_godot_resources_is_a_sheet() {
    let resource =
        "[gd_resource type=\"Resource\" format=3]\n\n[resource]\nscript = ExtResource(\"1\")\nid = &\"peck\"\ncost = 1
keywords = Array[StringName]([&\"retain\"])\ntext = \"Deal [color=red]6[/color] damage.\nDraw a card.\"\n";
    rules(&from_sheet("cards/peck.tres", resource, &[]), &["peck (1): Deal 6 damage. Draw 1 card. Retain."]);
}

#[test]
fn a_sheets_text_stays_remarks_through_a_migration() {
    let project = Project::empty();
    project.write("cards.csv", "id,cost,damage,text\njab,1,6,Ouch\nidle,0,,Deal 9 damage.\n");
    let spec = "format = 1\nkind = 'battle'\nplayer = { hp = 5, deck = { jab = 1 } }\nsheets.cards.file = 'cards.csv'\nenemies.rat = { hp = 3 }\n";
    project.write("game.spec.toml", spec).ashlab(&["migrate", "game.spec.toml"]).exits(0);
    rules(&project, &["idle (0): No effect of its own."]);
}

/// With its keys in their order, which is that of its effects.
fn inline(value: &Value) -> String {
    let entry = |(key, value): (&String, &Value)| format!("{} = {}", Value::from(key.as_str()), inline(value));
    match value {
        Value::Table(table) => format!("{{ {} }}", Vec::from_iter(table.iter().map(entry)).join(", ")),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        other => other.to_string(),
    }
}

fn save(project: &Project, file: &str, spec: &Table) {
    project.write(file, String::from_iter(spec.iter().map(|(key, value)| format!("{key} = {}\n", inline(value)))));
}

/// Each card's name with its rule in words.
fn words(project: &Project, file: &str) -> Vec<(String, String)> {
    let listed = project.ashlab(&["list", "cards", file]).exits(0).out;
    let lines =
        listed.lines().skip(1).take_while(|line| line.starts_with(' ')).filter(|line| !line.starts_with("    "));
    let split = |line: &str| {
        line.trim().split_once(": ").map(|(name, rule)| (name.split(" (").next().unwrap().into(), rule.into()))
    };
    lines.filter_map(split).collect()
}

#[test]
fn the_shipped_games_play_the_same_from_their_rules_in_words() {
    for (game, lineup) in [
        ("spire", "encounters = 'spire.encounters.toml'"),
        ("market", "match.opponents = ['any']"),
        ("minions", "duel.policy = 'any'"),
    ] {
        let (project, file) = (Project::from(game), &format!("{game}.spec.toml"));
        let mut spec: Table = project.read(file).parse().unwrap();
        let (cards, said) = (spec["cards"].as_table().unwrap().clone(), words(&project, file));
        assert_eq!(said.len(), cards.len());
        let is_printed = |key: &str| {
            ["name", "like", "type", "tags", "cost"].contains(&key)
                || spec.get("card_fields").is_some_and(|it| it.get(key).is_some())
        };
        let mut worded = spec.clone();
        for ((id, card), (_, rule)) in cards.iter().zip(&said).filter(|(_, (_, rule))| !rule.contains(['`', '['])) {
            let mut card = card.as_table().unwrap().clone();
            card.retain(|key, _| is_printed(key));
            card.insert("text".into(), rule.replace("No effect of its own", "No effect").into());
            worded["cards"][id] = card.into();
        }
        save(&project, file, &worded);
        let again = words(&project, file);
        for ((id, card), _) in cards.iter().zip(&said).filter(|(_, line)| !again.contains(line)) {
            worded["cards"][id] = card.clone();
        }
        let survivors = worded["cards"].as_table().unwrap().values().filter(|card| card.get("text").is_some()).count();
        println!("{game}: {survivors} of {}", cards.len());
        assert!(5 * survivors >= 4 * cards.len(), "{game}: {survivors} of {}", cards.len());

        save(&project, file, &worded);
        // Words do not keep the ids of a card's options, which some tests name.
        let tests = &format!("{game}.test.toml");
        let names_options = |line: &&str| {
            line.split(' ').next().and_then(|id| cards.get(id)).is_some_and(|card| inline(card).contains("choose"))
        };
        project
            .write(tests, Vec::from_iter(project.read(tests).lines().filter(|line| !names_options(line))).join("\n"));
        project.ashlab(&["test", tests]).exits(0);
        let figures = [&mut spec, &mut worded].map(|spec| {
            if game == "spire" {
                spec["player"]["deck"] = Table::from_iter(cards.keys().map(|id| (id.clone(), 1.into()))).into();
            }
            save(&project, file, spec);
            let means = ["turns", "played", "dealt"]
                .map(|of| format!("metrics.mean_{of} = {{ kind = 'mean', of = '{of}' }}\n"))
                .concat();
            let manifest = format!(
                "spec = '{file}'\nseeds = {{ from = 1, count = 40 }}\npolicies.any.kind = 'random'\n{lineup}\n{means}"
            );
            project.results(&manifest)["metrics"].clone()
        });
        assert_eq!(figures[0], figures[1], "{game}");
    }
}

#[test]
fn a_sheets_starting_deck_is_found_and_each_slip_on_the_way_says_what_to_do() {
    let sheet = "Name,Rarity,Cost,Copies in Starter,Text\nJab,Basic,1,5,Deal 6 damage.\nLid,Rare,1,4,Gain 5 Block.\nLoot,Rare,1,,Gain 9 gold.\n";
    let validate = |old: &str, new: &str| {
        let project = from_sheet("cards.csv", sheet, &["how many copies the player starts with"]);
        project.edit("game.spec.toml", old, new).ashlab(&["validate", "game.spec.toml"])
    };
    validate("# gold", "gold").refuses(&["in place of `...`"]);
    validate("copies =", "columns.provenance = 'Rarity'\ncopies =").refuses(&["card_fields.provenance"]);
    validate("copies =", "ignore = ['Copies in Starter']\ncopies =").refuses(&["take it out of `ignore`"]);
    let project = from_sheet("cards.csv", sheet, &[]);
    let manifest = "spec = 'game.spec.toml'\nseeds = [1]\npolicies.p.kind = 'random'\nmetrics.won = 'wins'";
    let results = project.edit("game.spec.toml", "[player]", "[player]\ndeck.Jab = 1").results(manifest);
    assert!(results["notes"].to_string().contains("changed by `player.deck`"), "{}", results["notes"]);
}

#[test]
fn an_upgrade_or_an_heir_that_changes_what_a_text_says_is_read_again() {
    let project = game(
        "a = { n.damage = 6, text = 'Deal {damage} damage.', upgraded.n.damage = 9 }
        b = { like = 'a', n.damage = 12 }
        c = { text = 'Deal 6 damage. Exhaust.', upgraded = { text = 'Deal 7 damage.', upgraded.damage = 8 } }
        d = { text = 'Deal 6 damage.', keywords = ['Exhaust'], upgraded.keywords = [] }
        e = { damage = 6, keywords = ['Exhaust'], upgraded.keywords = ['Retain'] }
        f = { n.damage = 6, text = 'Deal {damage} damage.', upgraded = { n.damage = 9, draw = 1 } }
        g = { damage = 6, text = 'A label.', upgraded = { cost = 0, text = 'A better label.' } }",
    );
    project.ashlab(&["list", "cards", "game.spec.toml"]).exits(0).says(&[
        "a+: Deal 9 damage.\n",
        " b: Deal 12 damage.\n",
        "c+: Deal 7 damage.\n",
        "c++: Deal 8 damage.\n",
        "d+: Deal 6 damage.\n",
        "e+: Deal 6 damage. Retain.\n",
        "f+: Deal 9 damage. Draw 1 card.\n",
        "g+ (0): Deal 6 damage.\n",
    ]);
}

#[test]
fn a_card_that_starts_from_an_unread_one_or_becomes_one_is_left_out_with_it() {
    let project = game(
        "odd = { cost = 1, text = 'Whistle.' }\nheir = { like = 'odd', cost = 2 }
        grub = { cost = 1, damage = 1, upgrades_to = 'odd' }\nwand = { transform = { from = 'hand', into = 'odd' } }",
    );
    project.ashlab(&["validate", "game.spec.toml"]).exits(0).says(&["4 of 5 cards"]);
}
