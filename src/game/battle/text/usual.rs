//! What the common statuses usually do, and the forms that the names of statuses and types take.

/// Each rule is only offered: games differ. An `@` stands for the status's own id.
const RULES: [(&str, &str); 10] = [
    ("vulnerable vulnerability 易伤", r#"debuff = true, decay = "round_end", grace = true, damage_taken.times = 1.5"#),
    ("weak weaken weakened weakness 虚弱", r#"debuff = true, decay = "turn_end", damage_dealt.times = 0.75"#),
    ("frail 脆弱", r#"debuff = true, decay = "turn_end", block_gained.times = 0.75"#),
    ("strength 力量", r#"signed = true, damage_dealt.add = "stacks""#),
    ("dexterity 敏捷", r#"signed = true, block_gained.add = "stacks""#),
    (
        "poison poisoned burn burned burning bleed bleeding 中毒 毒 灼烧 燃烧 点燃 流血",
        r#"debuff = true, decay = "turn_start", on.turn_start.lose_hp = "stacks""#,
    ),
    (
        "stun stunned freeze frozen 眩晕 冻结 冰冻",
        r#"debuff = true, before.turn_start = { cancel = true, gain.@ = -1 }"#,
    ),
    ("regen regeneration 再生", r#"decay = "turn_end", on.turn_end.heal = "stacks""#),
    ("thorns 荆棘", r#"on.attacked.plain_damage = "stacks""#),
    ("artifact 人工制品", r#"on.debuff_incoming = { cancel = true, gain.@ = -1 }"#),
];

/// What a word's end may become: "Poisoned" is `poison`, as 中毒 is 毒, and "1 Coin" is one of `coins`.
const ENDINGS: [(&str, &str); 13] = [
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("", "s"),
    ("ed", ""),
    ("d", ""),
    ("ing", ""),
    ("en", ""),
    ("ens", ""),
    ("ened", ""),
    ("ness", ""),
    ("nned", "n"),
    ("ozen", "eeze"),
];

const SHORTEST_STEM: usize = 3;

/// A sheet in Chinese often has its types in English.
pub const TYPES: [(&str, &str); 7] = [
    ("attack", "攻击"),
    ("skill", "技能"),
    ("power", "能力"),
    ("defense", "防御"),
    ("spell", "法术"),
    ("status", "状态"),
    ("curse", "诅咒"),
];

pub fn rule_of(status: &str) -> Option<&'static str> {
    RULES.iter().find(|(names, _)| names.split(' ').any(|name| name == status)).map(|(_, rule)| *rule)
}

fn rule_has(word: &str, key: &str) -> bool {
    forms_of(word).any(|form| rule_of(&form).is_some_and(|rule| rule.contains(key)))
}

pub fn is_a_debuff(word: &str) -> bool {
    rule_has(word, "debuff = true")
}

pub fn is_a_boon(status: &str) -> bool {
    rule_of(status).is_some() && !is_a_debuff(status)
}

pub fn stuns(word: &str) -> bool {
    rule_has(word, "before.turn_start")
}

/// The statuses that a word could name, from the word itself.
pub fn forms_of(word: &str) -> impl Iterator<Item = String> {
    let stems = ENDINGS.iter().filter_map(move |(own, other)| Some(format!("{}{other}", word.strip_suffix(own)?)));
    stems
        .filter(move |stem: &String| stem.len() >= SHORTEST_STEM.min(word.len()))
        .chain(word.strip_prefix('中').map(|rest| rest.trim_start().into()))
}
