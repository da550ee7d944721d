//! The heads and words that sheets usually have, in English and Chinese.

use super::fold;

/// Each meaning, with the words for it from the likeliest. They have no spaces, marks or capitals.
pub type Glossary = &'static [(&'static str, &'static str)];

pub const IDS: &str = "id cardid key code 编号 序号 卡牌id 卡牌编号";
pub const NAMES: &str = "name cardname card title enemy monster 名称 名字 卡名 卡牌名称 卡牌 牌名 敌人 怪物";
pub const COSTS: &str = "cost manacost energycost cardcost basecost playcost castingcost mpcost apcost cmc manavalue mana 费用 消耗 法力值 费 能量消耗 能耗 *cost";
pub const TYPE_HEADS: &str = "type cardtype 类型 卡牌类型";
pub const HEALTHS: &str = "hp health toughness life maxhp hitpoints 生命 生命值 血量";
pub const ATTACKS: &str = "damage dmg basedamage attack atk 伤害 攻击 攻击力";
pub const POWERS: &str = "attack atk power 攻击 攻击力";
pub const COPIES: &str = "copies count quantity qty 数量 张数";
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
    ("hits", "hits times hitcount repeathits 段数 次数 攻击次数"),
    ("energy", "gainenergy energygain 回能 获得能量"),
    ("type", TYPE_HEADS),
    ("target", "target targettype 目标"),
    ("exhaust", "exhaust exhausts"),
];

pub const TARGETS: Glossary = &[
    ("chosen", "chosen enemy singleenemy enemysingle oneenemy anyenemy single target opponent 敌人 单体 敌方单体"),
    ("all", "all allenemies allenemy enemyall enemies aoe 全体 所有敌人 敌方全体"),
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
