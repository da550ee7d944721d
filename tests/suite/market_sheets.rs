//! `ashlab new --from`, for a sheet of cards that are bought.

use crate::project::{Project, values};

const SHEET: &str = "Name,Cost,Type,Text
Pebble,$0,Treasure,Worth $1
Pearl,$3,Treasure,2 Coins
Hut,$2,Victory,1 VP
Tower,$8,Victory,Worth 6 Victory Points
Blight,$0,Curse,-1 VP
Orchard,$4,Victory,Worth 1 VP for every 2 cards in your deck (rounded down).
Inn,$3,Action,+1 Card. +2 Actions.
Stall,$4,Ａｃｔｉｏｎ,+1 Buy. +$2.
Hag,$5,Action - Attack,Each other player gains a Blight card.
Echo,$4,Action,You may play an Action card from your hand twice.
Forge,$4,Action,Trash a card from your hand. Gain a card costing up to $2 more than it.
Quarry,$4,Action,\"+1 Card. You may trash this card immediately. If you do, +$2.\"
Pier,$3,action,At the start of your next turn: +1 Action; +$1.
Brew,$2P,Action,+3 Cards.
";

fn from_sheet(sheet: &str, says: &[&str]) -> Project {
    let project = Project::empty();
    project.write("cards.csv", sheet).ashlab(&["new", "--from", "cards.csv"]).exits(0).says(says);
    project
}

fn passes(project: &Project, tests: &str) {
    project.write("game.test.toml", format!("format = 2\nspec = 'game.spec.toml'\n[tests]\n{tests}"));
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn its_cards_are_bought_and_play_as_they_read() {
    let project = from_sheet(SHEET, &["a table of cards to buy", "is not on sale", "$2P"]);
    passes(
        &project,
        "stacks = { expect = { copies.Inn.supply = 10, copies.Pearl.supply = 40, copies.Brew.supply = 0 } }
        buy = { plays = ['Stall', 'Pebble', 'end_turn', { use = 'buy', card = 'Inn' }], expect = { coins = 0, buys = 1, actions = 0 } }
        echo = { hand = ['Echo', 'Hag'], plays = ['Echo', 'first', 'Hag'], expect.copies.Blight.supply = 8 }
        forge = { hand = ['Forge', 'Hut'], plays = ['Forge', 'Hut', 'Stall'], expect = { copies.Hut.trash = 1, copies.Stall.discard = 1 } }
        pier = { plays = ['Pier'], expect = { coins = 0, actions = 0 } }
        kept = { plays = ['Quarry', 'second'], expect.coins = 0 }
        trashed = { plays = ['Quarry', 'first'], expect = { coins = 2, copies.Quarry.trash = 1 } }",
    );
    let flags = ["--set", "policies.auto.effort=0", "--set", "seeds.count=8"];
    let results = project.ashlab(&[&["audit", "game.spec.toml", "--json"], &flags[..]].concat()).exits(0).json();
    let verdicts = values(&results, "worth.verdict").as_array().unwrap();
    assert_eq!(
        verdicts.iter().filter(|it| it.is_string() && *it != "not judged").count(),
        8,
        "{}",
        results["dimensions"]
    );
}

#[test]
fn a_markets_sentence_is_not_read_for_the_wrong_player_or_the_wrong_number() {
    let more = "Gift,$3,Action,Each other player draws a card and you draw 2 cards.
Spite,$3,Action,\"Each other player discards a card, +2 Cards.\"\nSale,$4,Action,Your cards cost 1 less this turn.
Chant,$4,Action,Play an Action card from your hand twice.\n";
    let project = from_sheet(&format!("{SHEET}{more}"), &["# Spite", "or its price.   # Sale"]);
    passes(
        &project,
        "gift = { hand = ['Gift'], draw_pile = ['Hut', 'Hut'], plays = ['Gift'], expect.'size(hand)' = 2 }
        chant = { hand = ['Chant', 'Stall'], plays = ['Chant', 'Stall'], expect = { coins = 4, copies.Stall.in_play = 1 } }",
    );
}

#[test]
fn a_column_of_points_counts_and_what_the_sheet_lacks_has_a_stand_in() {
    let sheet =
        "name,price,VP,text\nMill,4,2,+2 Gold.\nWell,3,,Draw a card. +1 Gold.\nKeep,5,7,Draw 2 cards. Worth 7 VP.\n";
    let project = from_sheet(sheet, &["its cards give gold"]);
    let test = "turn = 41, hand = ['Mill', 'Well', 'Keep'], draw_pile = ['small_money'], plays = ['Mill', 'Well', 'end_turn', 'end_turn']";
    passes(&project, &format!("ends = {{ {test}, expect.score = 9 }}"));
}

#[test]
fn a_column_of_money_counts_once_in_chinese_too() {
    let sheet = "名称,费用,效果,金币\n铜币,0,+1金币,1\n银币,3,+2金币,2\n集市,5,抽1张牌。获得1次购买。,1\n";
    let project = from_sheet(sheet, &["its cards give 购买"]);
    passes(
        &project,
        "pays = { plays = ['集市', '铜币'], expect = { coins = 2, buys = 2, 'copies.银币.supply' = 40 } }",
    );
}

#[test]
fn a_roguelike_whose_cards_give_gold_is_no_market() {
    let sheet = "name,cost,text\nMug,1,Deal 4 damage. Gain 5 gold.\nJab,1,Deal 6 damage.\nMend,1,Heal 3 points.\n";
    from_sheet(sheet, &["a table of cards: "]);
}
