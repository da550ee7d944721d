//! A sentence to steps. It is read whole, by the first phrase that fits, or not at all.

use std::ops::Range;
use std::rc::Rc;

use super::grammar::{Grammar, Phrase, STATUS_KINDS};
use super::pattern::{Op, WordSet};
use super::template::fill;
use super::tokens::{Token, is_han};
use super::unpack::{is_aimless, is_crowd, table};
use super::usual;
use crate::source::{Data, Node, Place};

/// Tries for one sentence, after which it counts as unread.
const PATIENCE: u32 = 300_000;
const LONGEST_NAME: usize = 12;
/// Before the name of a status that the spec lacks.
pub const STRANGER: char = '?';
/// These are not taken for the name of a status, and nor is a Chinese name that holds one.
const COMMON_WORDS: &str = "a the and or to of if for this that it card cards damage turn turns time times more less extra random all each dmg \
    block armor armour shield defense defence hp health life energy mana heal draw deal gain discard destroy kill summon buff buffs debuff debuffs your my its their max \
    牌 卡 张 点 层 回合 伤害 的 并 或 和 次 护甲 护盾 格挡 生命 能量 敌 所有 状态 效果 等于 增益 减益 负面 随机 额外 永久 临时 目标 自身 当前 数值 无";
/// Nor are these, where creatures have an attack.
const WORDS_FOR_ATTACK: [&str; 6] = ["attack", "atk", "power", "strength", "攻击", "攻击力"];

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
type Bindings<'p> = Vec<(&'p str, Node)>;
/// A kind of phrase, its first token and its end, and whether it may be plural.
type Span<'a> = (&'a str, usize, usize, bool);

#[derive(Default)]
pub struct Reading {
    pub steps: Vec<Node>,
    /// Such as the fire of "fire damage".
    pub elements: Vec<Node>,
    /// Whether it starts as "Whenever you play a card," does, or as "Battlecry:" does.
    pub starts_with_a_trigger: bool,
    pub starts_with_an_arrival: bool,
}

impl Reading {
    pub fn extend(&mut self, more: Reading) {
        self.steps.extend(more.steps);
        self.elements.extend(more.elements);
    }
}

pub struct Reader<'a> {
    grammar: &'a Grammar,
    tokens: &'a [Token],
    place: &'a Place,
    constant: &'a dyn Fn(&str) -> Option<Node>,
    /// Whether any word may be a status.
    admits_strangers: bool,
    /// What is being read has no value yet, so a phrase cannot start with itself for ever.
    known: HashMap<Span<'a>, Option<Node>>,
    words: WordSet<'a>,
    /// By kind, the phrases that the sentence has the words for.
    likely: HashMap<&'a str, Rc<[&'a Phrase]>>,
    tries: u32,
}

fn singulars(word: &str) -> impl Iterator<Item = &str> {
    [Some(word), word.strip_suffix('s'), word.strip_suffix("es")].into_iter().flatten()
}

/// Gives every part of a built-in phrase the place of the text that it has read, so that an error points there.
fn relocate(node: &mut Node, from: &Place, to: &Place) {
    if std::sync::Arc::ptr_eq(&node.place.file, &from.file) {
        (node.place, node.key) = (to.clone(), None);
    }
    match &mut node.data {
        Data::Table(table) => std::sync::Arc::make_mut(table).values_mut().for_each(|it| relocate(it, from, to)),
        Data::List(items) => std::sync::Arc::make_mut(items).iter_mut().for_each(|it| relocate(it, from, to)),
        _ => {}
    }
}

impl<'a> Reader<'a> {
    pub fn new(
        grammar: &'a Grammar,
        tokens: &'a [Token],
        place: &'a Place,
        constant: &'a dyn Fn(&str) -> Option<Node>,
    ) -> Reader<'a> {
        let words = WordSet::of(tokens.iter().flat_map(|token| singulars(&token.word)));
        let (known, likely) = Default::default();
        Reader { grammar, tokens, place, constant, admits_strangers: false, known, words, likely, tries: 0 }
    }

    /// Failing any other, the reading that it would have if its statuses were known, whose names then start with `STRANGER`.
    pub fn reading(mut self) -> Option<Reading> {
        let all = self.tokens.len();
        let steps = self.read("sentence", 0, all, false).or_else(|| {
            (self.admits_strangers, self.known) = (true, HashMap::default());
            self.read("sentence", 0, all, false)
        })?;
        // In "apply 1 Weak and deal 4 damage to all enemies", the first may be for all of them too.
        let steps = steps.list().filter(|_| self.tries < PATIENCE)?;
        let mut later = steps.iter().skip_while(|step| !is_aimless(step));
        let is_clear =
            !later.any(|step| step.get("target").is_some_and(|it| is_crowd(it) && it.text() != Some("self")));
        let mut elements = Vec::from_iter(self.known.iter().filter(|((kind, ..), _)| *kind == "element"));
        elements.sort_by_key(|(key, _)| **key);
        let elements = elements.into_iter().filter_map(|(_, element)| element.clone()).collect();
        let [starts_with_a_trigger, starts_with_an_arrival] = ["trigger", "arrival"].map(|first| {
            self.known.iter().any(|(&(kind, start, ..), value)| (kind, start) == (first, 0) && value.is_some())
        });
        is_clear.then(|| Reading { steps: steps.to_vec(), elements, starts_with_a_trigger, starts_with_an_arrival })
    }

    /// Whether phrases cover the whole sentence, which may be unclear all the same.
    pub fn is_covered(&mut self) -> bool {
        self.admits_strangers = true;
        self.read("sentence", 0, self.tokens.len(), false).is_some()
    }

    /// Whether a part of the sentence is no phrase of its kind, and all the rest would be read if it were.
    pub fn lacks_only(&mut self, kind: &'a str, part: Range<usize>) -> bool {
        (self.admits_strangers, self.tries) = (true, 0);
        if self.read(kind, part.start, part.end, false).is_some() {
            return false;
        }
        let is_a_formula = ["if", "each"].contains(&kind);
        let stand_in = if is_a_formula { Node::new_text("1", self.place) } else { table([], self.place) };
        // What was read elsewhere in the sentence holds for the next part too.
        let is_elsewhere = |&(_, start, end, _): &Span, _: &mut Option<Node>| start > part.start || end < part.end;
        self.known.retain(is_elsewhere);
        self.known.insert((kind, part.start, part.end, false), Some(stand_in));
        let is_read = self.read("sentence", 0, self.tokens.len(), false).is_some();
        self.known.retain(is_elsewhere);
        is_read
    }

    fn name(&self, kind: &str, tokens: &[Token], may_be_plural: bool) -> Option<Node> {
        let (names, is_a_status) = (self.grammar.names.get(kind), STATUS_KINDS.contains(&kind));
        (names.is_some() || is_a_status && self.admits_strangers).then_some(())?;
        let words = Vec::from_iter(tokens.iter().map(|token| &*token.word)).join(" ");
        let known = |kind: &str| {
            let ids = &self.grammar.names.get(kind)?.ids;
            match is_a_status {
                true => usual::forms_of(&words).find_map(|form| ids.get(&form)),
                false => singulars(&words).take(if may_be_plural { 3 } else { 1 }).find_map(|form| ids.get(form)),
            }
        };
        let is_strange = || is_a_status && self.admits_strangers && known("status").is_none();
        let id = known(kind).cloned().or_else(|| is_strange().then(|| self.stranger(kind, tokens))?)?;
        Some(Node::new_text(&id, self.place))
    }

    /// The name of a status that the spec lacks, if these words could be one of this kind.
    fn stranger(&self, kind: &str, tokens: &[Token]) -> Option<String> {
        let is_chinese = tokens.iter().all(|token| token.word.starts_with(is_han));
        let is_a_word = |token: &Token| token.value.is_none() && token.word.starts_with(char::is_alphabetic);
        let longest = match tokens.iter().all(|token| token.has_a_capital) {
            _ if is_chinese => 4,
            true => 2,
            false => 1,
        };
        (tokens.len() <= longest && tokens.iter().all(is_a_word)).then_some(())?;
        let name = Vec::from_iter(tokens.iter().map(|token| &*token.word)).join(if is_chinese { "" } else { "_" });
        // A keyword may end in any word, as Divine Shield does.
        let own = || name.split('_').take(if kind == "trait" { 1 } else { longest });
        let holds = |word| own().any(|own| own == word) || is_chinese && name.contains(word);
        let is_common = COMMON_WORDS.split_whitespace().any(holds);
        let suits = match kind {
            _ if WORDS_FOR_ATTACK.contains(&&*name) && (self.constant)("power").is_some() => false,
            "debuff" => usual::is_a_debuff(&name),
            "boon" => !usual::is_a_debuff(&name),
            "stun" => usual::stuns(&name),
            // On any card but a creature, a word by itself is more likely a keyword.
            "trait" => (self.constant)("permanent").is_some(),
            _ => true,
        };
        (suits && (!is_common || usual::rule_of(&name).is_some())).then(|| format!("{STRANGER}{name}"))
    }

    fn read(&mut self, kind: &'a str, start: usize, end: usize, may_be_plural: bool) -> Option<Node> {
        let key = (kind, start, end, may_be_plural);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        self.known.insert(key, None);
        let (tokens, grammar) = (&self.tokens[start..end], self.grammar);
        let literal = match tokens {
            [Token { value: Some(value), word, .. }] if kind == "n" || kind == "if" && word.starts_with('`') => {
                Some(value.clone())
            }
            _ if tokens.len() <= LONGEST_NAME && (grammar.phrases(kind).is_empty() || kind == "status") => {
                let name = self.name(kind, tokens, may_be_plural);
                let is_strange = name.as_ref().and_then(Node::text).is_some_and(|id| id.starts_with(STRANGER));
                let mut usual = ["block", "energy", "hp"].into_iter().filter(|_| is_strange);
                name.filter(|_| usual.all(|other| self.read(other, start, end, false).is_none()))
            }
            _ => None,
        };
        let value = literal.or_else(|| {
            self.likely_phrases(kind).iter().find_map(|phrase| {
                self.could_go_on(phrase, 0, start, end).then(|| self.run(phrase, 0, start, end, &mut Vec::new()))?
            })
        });
        self.known.insert(key, value.clone());
        value
    }

    fn likely_phrases(&mut self, kind: &'a str) -> Rc<[&'a Phrase]> {
        let is_likely = |it: &&Phrase| self.words.can_spell(&it.pattern.forms) && it.applies(self.constant);
        let all = || self.grammar.phrases(kind).iter().map(|phrase| &**phrase).filter(is_likely).collect();
        self.likely.entry(kind).or_insert_with(all).clone()
    }

    fn could_go_on(&self, phrase: &Phrase, op: usize, at: usize, end: usize) -> bool {
        phrase.pattern.could_go_on(op, self.tokens[..end].get(at).map(|token| &*token.word))
    }

    fn run(&mut self, phrase: &'a Phrase, op: usize, at: usize, end: usize, bound: &mut Bindings<'a>) -> Option<Node> {
        self.tries += 1;
        let ops = &phrase.pattern.ops;
        match &ops[op] {
            _ if self.tries >= PATIENCE => None,
            Op::End if at == end => {
                let slot = |name: &str| {
                    bound
                        .iter()
                        .find(|slot| slot.0 == name)
                        .map(|slot| slot.1.clone())
                        .or_else(|| (self.constant)(name))
                };
                if let Some(check) = &phrase.check {
                    self.grammar.passes(&fill(check, &slot)?, slot("card")).then_some(())?;
                }
                let mut value = fill(&phrase.template, &slot)?;
                if phrase.is_built_in {
                    relocate(&mut value, &phrase.template.place, self.place);
                }
                Some(value)
            }
            Op::End => None,
            Op::Fork(next) => next.iter().find_map(|next| {
                self.could_go_on(phrase, *next, at, end).then(|| self.run(phrase, *next, at, end, bound))?
            }),
            Op::Word(word, may_be_plural) => {
                let own = &self.tokens[..end].get(at)?.word;
                let fits = own == word || *may_be_plural && singulars(own).any(|form| form == word);
                (fits && phrase.can_have(word, self.constant)).then(|| self.run(phrase, op + 1, at + 1, end, bound))?
            }
            Op::Slot(name, kind, may_be_plural) => (1..=end - at).find_map(|nth| {
                // An amount takes all that it can, so that "9 minus 3 minus 2" is 4.
                let stop = if kind == "n" { end + 1 - nth } else { at + nth };
                self.tries += 1;
                self.could_go_on(phrase, op + 1, stop, end).then_some(())?;
                bound.push((name, self.read(kind, at, stop, *may_be_plural)?));
                let value = self.run(phrase, op + 1, stop, end, bound);
                bound.pop();
                value
            }),
        }
    }
}
