//! The fixed words of a report, in each language.

mod audit;
mod page;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::audit::Words;

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Lang {
    #[default]
    En,
    Zh,
}

const WORDS: &[(&str, &str, &str)] = &[
    ("code", "en", "zh"),
    ("findings", "Findings", "发现"),
    ("no_findings", "No threshold fired.", "没有触发任何阈值。"),
    ("no_problems", "The audit found no problem.", "审查没有发现问题。"),
    (
        "left_out",
        "{} more events are left out here. The command above prints them all.",
        "此处略去其余 {} 个事件，上面的命令会完整打印。",
    ),
    (
        "long_turn",
        "One turn played {} {} times, which looks like a loop that never has to end. Seed: {}. `ashlab audit` finds the smallest set of cards.",
        "{} 在一个回合里被打出 {} 次，像是可以无限进行的循环。种子：{}。`ashlab audit` 能找出最小的卡牌组合。",
    ),
    ("floor_head", "Floor {}", "第 {} 层"),
    ("turn_head", "Turn {}", "第 {} 回合"),
    ("fight_head", "Fight {}, turn {}", "第 {} 场，第 {} 回合"),
    ("notes", "Notes", "提示"),
    ("replays", "Fights worth replaying", "值得回放的对局"),
    ("hard", "hard", "S 级"),
    ("soft", "soft", "B 级"),
    ("inconclusive", "inconclusive", "未定"),
    ("more", "more like it", "条同类发现未列出"),
    (
        "caution",
        "Simulated win rates, and the figures made from them, are a proxy. They are fit for relative comparison only.",
        "仿真胜率及由此得出的数字都是代理指标，只适合相对比较。",
    ),
    ("yes", "yes", "是"),
    ("no", "no", "否"),
    ("metric", "metric", "指标"),
    ("value", "value", "值"),
    ("summary", "Summary", "摘要"),
    ("by", "By {}", "按{}"),
    ("rows_left", "{} more rows are in the CSV file.", "其余 {} 行见 CSV 文件。"),
    ("columns_left", "{} more columns are in the CSV file.", "其余 {} 列见 CSV 文件。"),
    ("policy", "policy", "打法"),
    ("encounter", "encounter", "遭遇"),
    ("card", "card", "卡牌"),
    ("rule", "rule", "规则"),
    ("source", "source", "来源"),
    ("number", "number", "数值"),
    ("status", "status", "状态"),
    ("event", "event", "事件"),
    ("floor", "floor", "层"),
    ("fight", "fight", "战斗"),
    ("kept", "kept", "保留的数值"),
    ("entry", "entry", "条目"),
    ("deck", "deck", "卡组"),
    ("opponent", "opponent", "对手"),
    ("seat", "seat", "先后手"),
    ("won", "The narrowest win", "最险的胜局"),
    ("lost", "The heaviest loss", "最惨的败局"),
    ("timeout", "The slowest timeout", "进展最慢的超时"),
    ("tied", "A tie", "一场平局"),
    ("endless", "An endless fight", "无限循环的对局"),
    (
        "all_missing",
        "The formula is missing in every cell, so it checked nothing.",
        "公式在所有单元格中都缺失，没有检查到任何内容。",
    ),
    ("settle_seeds", "Inconclusive: about {} seeds would settle it.", "未定：约需 {} 个种子才能判定。"),
    ("settle_sample", "Inconclusive: about {} times the sample would settle it.", "未定：约需 {} 倍样本才能判定。"),
    (
        "settle_never",
        "Inconclusive: the estimate is too near the line for more seeds to settle it.",
        "未定：估计值紧贴阈值，增加种子也难以判定。",
    ),
    (
        "endless_fights",
        "{} fights never ended, and were stopped. The loop goes through: {}. Seed: {}.",
        "{} 场对局无法结束，已被中止。循环涉及：{}。种子：{}。",
    ),
    (
        "settle_no_interval",
        "Inconclusive: the sample cannot support an interval. More seeds may give one.",
        "未定：样本不足以给出区间，可尝试增加种子。",
    ),
    ("flags", "Flags changed the game or the experiment: {}.", "命令行参数改动了游戏或实验：{}。"),
    ("only", "This is only part of the experiment: {}.", "这只是实验的一部分：{}。"),
    ("the_knob", "the knob `{}`", "旋钮 `{}`"),
    ("the_encounter", "the encounter `{}`", "遭遇 `{}`"),
    ("overwritten", "What {} does to {} is overwritten by {}.", "{} 对 {} 的改动被覆盖，覆盖它的是{}。"),
    (
        "own_value",
        "The spec's own value is not among a knob's, so the game as written was not played: {}.",
        "旋钮的取值不含规则文件自己的值，因此没有仿真原样的游戏：{}。",
    ),
    ("timeouts", "{}% of the fights hit turn_limit and timed out, and {}.", "{}% 的对局到达回合上限而超时，{}。"),
    ("timeouts_or_draws", "{}% of the games timed out or were drawn, and {}.", "{}% 的对局超时或打平，{}。"),
    ("none_lost", "none was lost", "没有败局"),
    ("some_lost", "{}% were lost", "{}% 落败"),
    ("most_timeouts", " Timeouts are commonest at {}: {}%.", "超时最多的是 {}：{}%。"),
    (
        "unrepeatable",
        "Warning: the program does not repeat. It gave two different games for the seed {}, so these results will not repeat, and pairing gains nothing.",
        "警告：外部程序不可复现。种子 {} 得到了两种不同的对局，因此结果无法重现，配对比较也不起作用。",
    ),
    ("unread", "No fight reads what these knobs change: {}.", "没有任何规则读取这些旋钮改动的值：{}。"),
    ("unfired", "These policy rules never fired: {}.", "这些打法规则从未触发：{}。"),
    ("undrawn", "These cards were in a deck and never drawn: {}.", "这些卡在卡组里，但从未被抽到：{}。"),
    ("unplayed", "These cards were drawn and never played: {}.", "这些卡被抽到过，但从未被打出：{}。"),
    (
        "minstd",
        "Consecutive seeds are correlated under the minstd shuffle, so the intervals may be off.",
        "minstd 洗牌的相邻种子彼此相关，区间可能不准。",
    ),
    (
        "rounded",
        "A knob multiplied a whole number, and the product was rounded down.",
        "旋钮对整数做了乘法，结果已向下取整。",
    ),
    (
        "relearnt",
        "`auto` learnt the game again for each value of: {}. The intervals leave out the chance in a learning. At {}, on {} seeds, a second learning differed by {} points of win rate and {} HP left: trust no difference that small.",
        "`auto` 对以下旋钮的每个取值都重新学习：{}。区间不含学习本身的偶然性。在 {}、{} 个种子上，再学一次使胜率相差 {} 个百分点、剩余生命相差 {}：不要相信这么小的差异。",
    ),
    (
        "learnt_once",
        "`auto` learnt only the spec as it is written, which favours that game over the other values of: {}.",
        "`auto` 只学习了原样的规则文件，因此对以下旋钮的其他取值不利：{}。",
    ),
    ("precise", "The precision was reached after {} seeds.", "{} 个种子后达到了所需精度。"),
    ("imprecise", "The precision was not reached within the cap of {} seeds.", "在 {} 个种子的上限内未达到所需精度。"),
    ("a_won", "A win", "一场胜局"),
    ("a_lost", "A loss", "一场败局"),
    ("a_timeout", "A draw or a timeout", "一场平局或超时"),
    ("all", "all", "全部"),
    ("theme", "Light / dark", "浅色 / 深色"),
    ("shifted", "other seeds {}", "另一组种子 {}"),
    ("fewer", "{} seeds", "{} 个种子"),
    ("fragile", "{} of {} findings come and go with the seeds.", "{} 条发现随种子时有时无（共 {} 条）。"),
    ("survival", "Which findings survive other seeds", "哪些发现换了种子仍然成立"),
    ("limits", "The limit at which each threshold would flip", "各阈值在什么界限上翻转"),
    ("flips", "Where each threshold flips along a knob", "各阈值沿旋钮在何处翻转"),
    ("threshold", "threshold", "阈值"),
    ("cell", "cell", "单元格"),
    ("knob", "knob", "旋钮"),
    ("fired", "in this run", "本次触发"),
    ("repeats", "in the repeats", "重复中触发"),
    ("survives", "survives", "稳健"),
    ("limit", "its limit", "当前界限"),
    ("flips_at", "flips at", "翻转于"),
    ("lowest", "lowest repeat", "重复中最低"),
    ("highest", "highest repeat", "重复中最高"),
    ("quiet_at", "quiet at", "不触发于"),
    ("fires_at", "fires at", "触发于"),
    ("situation", "situation", "局面"),
    ("play", "play", "打法"),
    ("strategy", "The strategy in {}: {} of its {} situations", "{} 中的策略：{} 个局面（共 {} 个）"),
    ("outside", "{} points lie outside these ranges.", "另有 {} 个点在坐标范围之外。"),
    ("nothing", "There is nothing to draw.", "没有可绘制的数据。"),
];

impl Lang {
    pub fn all(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        WORDS
            .iter()
            .chain(audit::WORDS)
            .chain(page::WORDS)
            .map(move |(key, en, zh)| (*key, if self == Lang::En { *en } else { *zh }))
    }

    pub fn word(self, key: &str) -> &str {
        self.all().find(|(known, _)| *known == key).map_or(key, |(_, word)| word)
    }

    pub fn say(self, words: &Words) -> String {
        match words {
            Words::Text(text) => text.clone(),
            Words::Phrase(key, fills) => {
                let fills = Vec::from_iter(fills.iter().map(|fill| self.say(fill)));
                self.phrase(key, &Vec::from_iter(fills.iter().map(|fill| fill as &dyn std::fmt::Display)))
            }
        }
    }

    pub fn sentences(self, all: &[Words]) -> String {
        Vec::from_iter(all.iter().map(|words| self.say(words))).join(if self == Lang::En { " " } else { "" })
    }

    /// One of two texts, in English and in Chinese.
    pub fn pick<T>(self, [english, chinese]: [T; 2]) -> T {
        if self == Lang::En { english } else { chinese }
    }

    /// A phrase with each `{}` filled in turn.
    pub fn phrase(self, key: &str, fills: &[&dyn std::fmt::Display]) -> String {
        let fills = fills.iter().map(ToString::to_string).chain(std::iter::repeat(String::new()));
        self.word(key).split("{}").zip(fills).flat_map(|(part, fill)| [part.to_owned(), fill]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_hides_another_and_both_languages_take_the_same_fills() {
        let mut keys = std::collections::HashSet::new();
        for ((key, english), (_, chinese)) in Lang::En.all().zip(Lang::Zh.all()) {
            assert!(keys.insert(key) && english.matches("{}").count() == chinese.matches("{}").count(), "{key}");
        }
    }
}
