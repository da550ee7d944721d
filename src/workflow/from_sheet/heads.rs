//! The heads and words that sheets usually have, in English and Chinese.

use crate::sheet::{Column, Table, fold};

/// Each meaning, with the words for it from the likeliest. They have no spaces, marks or capitals.
pub type Glossary = &'static [(&'static str, &'static str)];

pub const IDS: &str = "id cardid key code 编号 序号 卡牌id 卡牌编号";
pub const NAMES: &str = "name cardname card title enemy monster 名称 名字 卡名 卡牌名称 卡牌 牌名 敌人 怪物";
pub const COSTS: &str = "cost manacost energycost cardcost basecost playcost castingcost mpcost apcost cmc manavalue mana 费用 消耗 法力值 费 能量消耗 能耗";
pub const HEALTHS: &str = "hp health toughness life maxhp hitpoints 生命 生命值 血量";
pub const ATTACKS: &str = "damage dmg basedamage attack atk 伤害 攻击 攻击力";
pub const POWERS: &str = "attack atk power 攻击 攻击力";
pub const COPIES: &str = "copies count quantity qty number 数量 张数";
pub const EFFECT_NAMES: &str = "effect effecttype action kind 效果 效果类型";
pub const EFFECT_AMOUNTS: &str = "value amount power effectvalue magnitude 数值 效果值";
pub const GAMES: &str = "games matches played n total count samples 场次 局数 总场次";
pub const RESULTS: &str = "won win victory result outcome cleared iswin 胜 胜负 结果 是否获胜 通关";

pub const CARD_KEYS: Glossary = &[
    ("name", NAMES),
    ("cost", COSTS),
    ("damage", ATTACKS),
    ("block", "block baseblock armor armour defense defence defend def shield guard 格挡 护甲 防御 护盾"),
    ("draw", "draw draws carddraw drawcards 抽牌 抽卡"),
    ("heal", "heal healing 治疗 回复 恢复"),
    ("hits", "hits times 段数 次数 攻击次数"),
    ("energy", "gainenergy energygain 回能 获得能量"),
    ("type", "type cardtype 类型 卡牌类型"),
    ("target", "target targettype 目标"),
    ("exhaust", "exhaust exhausts"),
];

pub const TARGETS: Glossary = &[
    ("chosen", "chosen enemy singleenemy oneenemy anyenemy single target opponent 敌人 单体 敌方单体"),
    ("all", "all allenemies allenemy enemies aoe 全体 所有敌人 敌方全体"),
    ("self", "self player none caster 自己 自身"),
    ("random", "random randomenemy 随机 随机敌人"),
];

pub fn squeezed(head: &str) -> String {
    fold(head).chars().filter(|mark| mark.is_alphanumeric()).collect()
}

/// With the heads that only add a word for "how much", such as `block_value`.
pub fn as_amounts(words: &str) -> String {
    let ended = |ending: &str| Vec::from_iter(words.split(' ').map(|word| format!("{word}{ending}"))).join(" ");
    ["", "value", "amount", "count", "值"].map(ended).join(" ")
}

pub fn is_among(head: &str, words: &str) -> bool {
    let head = squeezed(head);
    words.split(' ').any(|word| word == head)
}

pub fn meaning(head: &str, glossary: Glossary) -> Option<&'static str> {
    glossary.iter().find(|(_, words)| is_among(head, words)).map(|(meaning, _)| *meaning)
}

/// The column with the likeliest of these heads, of those that pass a test.
pub fn find(table: &Table, words: &str, test: impl Fn(&Column) -> bool) -> Option<usize> {
    words
        .split(' ')
        .find_map(|word| table.columns.iter().position(|column| squeezed(&column.name) == word && test(column)))
}

pub fn filled(column: &Column) -> impl Iterator<Item = &crate::sheet::Cell> {
    column.cells.iter().filter(|cell| !cell.is_void())
}

/// Whether most of what it holds is numbers.
pub fn is_numeric(column: &Column) -> bool {
    2 * filled(column).filter(|cell| cell.is_number() || cell.is_error()).count() > filled(column).count()
}

/// Whether most of what it holds could be an amount: a number, a roll or a formula.
pub fn has_amounts(column: &Column) -> bool {
    let is_amount = |cell: &&crate::sheet::Cell| {
        cell.is_error() || cell.text.contains(char::is_numeric) && cell.text.matches(char::is_alphabetic).count() < 12
    };
    2 * filled(column).filter(is_amount).count() >= filled(column).count().max(1)
}

/// Its distinct words, as each is first written.
pub fn distinct(column: &Column) -> Vec<&str> {
    let mut words = indexmap::IndexMap::new();
    filled(column).for_each(|cell| _ = words.entry(fold(&cell.text)).or_insert(cell.text.as_str()));
    words.into_values().collect()
}

pub fn names_each_row(column: &Column) -> bool {
    distinct(column).len() == column.cells.len()
}

/// The column that is likeliest to hold ids.
pub fn ids(table: &Table) -> Option<usize> {
    let first = || table.columns.iter().position(|column| !is_numeric(column) && names_each_row(column));
    find(table, IDS, names_each_row).or_else(|| find(table, NAMES, names_each_row)).or_else(first)
}

/// The first two columns of words that have many of them in common, as the two sides of a match do.
pub fn two_sides(table: &Table) -> Option<[usize; 2]> {
    let is_names =
        |column: &Column| !is_numeric(column) && !filled(column).any(|cell| cell.is_date() || cell.flag().is_some());
    let is_full = |column: &Column| 4 * filled(column).count() >= 3 * column.cells.len();
    let is_side = |column: &Column| is_names(column) && is_full(column) && !is_among(&column.name, "winner 胜者 胜方");
    let sides = table.columns.iter().enumerate().filter(|(_, column)| is_side(column));
    let sides = Vec::from_iter(sides.map(|(index, column)| {
        (index, std::collections::HashSet::<String>::from_iter(filled(column).map(|cell| fold(&cell.text))))
    }));
    let pairs = sides.iter().enumerate().flat_map(|(nth, one)| sides[nth + 1..].iter().map(move |other| (one, other)));
    let mut alike =
        pairs.filter(|((_, one), (_, other))| one != other || one.len() > 1).filter(|((_, one), (_, other))| {
            let shared = one.intersection(other).count();
            shared > 0 && 3 * shared >= one.len().max(other.len())
        });
    // A name and an id are alike in every row, and two sides hardly ever are.
    let differ = |pair: [usize; 2]| {
        let [one, other] = pair.map(|index| &table.columns[index].cells);
        3 * one.iter().zip(other).filter(|(one, other)| fold(&one.text) != fold(&other.text)).count() > one.len()
    };
    alike.by_ref().map(|(one, other)| [one.0, other.0]).find(|pair| {
        differ(*pair)
            && !pair.iter().all(|index| names_each_row(&table.columns[*index]) && table.columns[*index].cells.len() > 4)
    })
}
