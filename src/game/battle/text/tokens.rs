//! A text as sentences, and a sentence as words, numbers and marks.

use std::ops::Range;

use crate::sheet::fold;
use crate::source::{Data, Error, Fraction, Node, Place, Result};

/// In characters.
pub const LONGEST_SENTENCE: usize = 400;
const ENDS: [char; 7] = ['.', '。', '!', '！', ';', '；', '\n'];
/// Marks that only dress a word up.
const DRESSING: [char; 13] = ['*', '[', ']', '"', '“', '”', '「', '」', '【', '】', '《', '》', '·'];
const PLURAL: &str = "(s)";
const STYLES: [&str; 12] = ["b", "i", "u", "color", "font", "size", "center", "span", "strong", "em", "gold", "blue"];
/// Markup that ends a sentence.
const BREAKS: [&str; 5] = ["br", "p", "div", "ul", "li"];
/// The characters of the built-in phrases that traditional Chinese writes otherwise, each above its simplified form.
const TRADITIONAL: [[&str; 2]; 2] = [
    [
        "與丟兩個為麼於從們價傷體餘內減幾擊則動單雙變疊後喚圍圖場處復複製實對將層帶並庫開棄張彈當態戰護擁擇擋損敵",
        "与丢两个为么于从们价伤体余内减几击则动单双变叠后唤围图场处复复制实对将层带并库开弃张弹当态战护拥择挡损敌",
    ],
    [
        "數鬥斬無時機殺權來標毀沒滿滅點燒狀療離級結給續範荊獲虛見計論設語負費賦輪邊過這連選遺鄰裡銷隊隨頂項預額禦",
        "数斗斩无时机杀权来标毁没满灭点烧状疗离级结给续范荆获虚见计论设语负费赋轮边过这连选遗邻里销队随顶项预额御",
    ],
];

#[derive(Clone, Debug)]
pub struct Token {
    /// In lower case.
    pub word: String,
    /// For a number, a roll, or a formula in backticks.
    pub value: Option<Node>,
    pub has_a_capital: bool,
    pub span: Range<usize>,
}

pub struct Sentence {
    pub tokens: Vec<Token>,
}

pub fn is_han(mark: char) -> bool {
    matches!(mark, '\u{3400}'..='\u{9fff}')
}

fn is_letter(mark: char) -> bool {
    mark.is_alphanumeric() && !is_han(mark)
}

/// The length of the word, number or mark that a text starts with.
fn first_length(text: &str) -> usize {
    let run = |text: &str, test: fn(char) -> bool| text.find(|mark| !test(mark)).unwrap_or(text.len());
    let first = text.chars().next().unwrap_or_default();
    let (digits, letters) = (run(text, char::is_numeric), run(text, is_letter));
    match first {
        _ if digits > 0 && text[digits..].starts_with('.') && text[digits + 1..].starts_with(char::is_numeric) => {
            digits + 1 + run(&text[digits + 1..], char::is_numeric)
        }
        '\'' | '’' if matches!(&text[first.len_utf8()..][..run(&text[first.len_utf8()..], is_letter)], "s" | "t") => {
            first.len_utf8() + 1
        }
        // `3HP` is two words, and `2d6` is one.
        _ if digits > 0 && !text[digits..letters.max(digits)].contains(char::is_numeric) => digits,
        'x' | 'X' if text[1..].starts_with(|mark: char| mark.is_ascii_digit()) => 1,
        _ => letters.max(first.len_utf8()),
    }
}

fn plain(written: &str) -> String {
    match fold(written).replace('’', "'") {
        word if word == "an" => "a".into(),
        word if word == "、" => ",".into(),
        word if word.starts_with(is_han) => {
            let mut pairs = TRADITIONAL.iter().flat_map(|[from, to]| from.chars().zip(to.chars()));
            pairs.find(|(from, _)| word.starts_with(*from)).map_or(word, |(_, to)| to.into())
        }
        word => word,
    }
}

fn is_blank(mark: char) -> bool {
    mark.is_whitespace() || mark == '_' || DRESSING.contains(&mark)
}

/// The words of a name, or of a phrase's own text.
pub fn words_of(mut text: &str) -> Vec<String> {
    let mut words = Vec::new();
    loop {
        text = text.trim_start_matches(is_blank);
        let Some((word, rest)) = text.split_at_checked(first_length(text)).filter(|_| !text.is_empty()) else {
            return words;
        };
        words.push(plain(word));
        text = rest;
    }
}

fn number(word: &str, place: &Place) -> Option<Node> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    match word.split_once('d') {
        Some((count, sides)) => {
            (is_digits(count) && is_digits(sides) && !sides.is_empty()).then(|| Node::new_text(word, place))
        }
        None => word
            .starts_with(char::is_numeric)
            .then(|| Fraction::from_decimal(word))
            .flatten()
            .map(|it| Node::new_number(it, place)),
    }
}

/// What a text starts with between two marks, and the length of the whole.
fn enclosed(text: &str, [open, close]: [char; 2]) -> Option<(&str, usize)> {
    let inside = text.strip_prefix(open)?;
    let end = inside.char_indices().take(LONGEST_SENTENCE).find(|(_, mark)| *mark == close)?.0;
    Some((&inside[..end], end + 2))
}

/// The name in the gap that a text starts with, such as `{damage}`, `[damage]`, `$damage` or `*damage`, and the gap's length.
fn gap(text: &str) -> Option<(&str, usize)> {
    let doubled = || {
        let (name, length) = enclosed(text.strip_prefix(['$', '{'])?, ['{', '}'])?;
        Some((name, 1 + length + usize::from(text.starts_with('{') && text[1 + length..].starts_with('}'))))
    };
    let marked = || {
        let name = text.strip_prefix(['$', '*'])?.split(|mark: char| !mark.is_ascii_alphanumeric()).next()?;
        // A second star would make it a word in italics.
        (name.starts_with(char::is_alphabetic) && !text[1 + name.len()..].starts_with('*'))
            .then_some((name, 1 + name.len()))
    };
    doubled().or(enclosed(text, ['{', '}'])).or(enclosed(text, ['[', ']'])).or_else(marked)
}

/// The names of all the gaps in a text.
pub fn gaps(text: &str) -> impl Iterator<Item = &str> {
    text.char_indices().filter_map(|(at, _)| Some(gap(&text[at..])?.0))
}

/// Such as `<b>` or `[/color]`, with its length.
fn style(text: &str) -> Option<(String, usize)> {
    let (inside, length) = enclosed(text, ['<', '>']).or(enclosed(text, ['[', ']']))?;
    let name = inside.trim_matches('/').split(['=', ' ']).next()?.to_lowercase();
    (STYLES.contains(&&*name) || BREAKS.contains(&&*name)).then_some((name, length))
}

/// What stands for a mark that would end a sentence, where a colon before it may hold for what follows.
/// It does in "Next turn: +1 Card; +1 Buy". After a new line that is open, so it gives a mark that no built-in phrase has.
fn joint(before: &[Token], mark: &str, after: &str) -> Option<&'static str> {
    let joint = match mark {
        ";" => ",",
        "\\n" => ";",
        _ => return None,
    };
    let clause = String::from_iter(after.chars().take(LONGEST_SENTENCE).take_while(|mark| !ENDS.contains(mark)));
    let may_go_on = if joint == "," { !clause.trim().is_empty() } else { clause.trim().starts_with('+') };
    let is_in_a_list = before.iter().any(|token| token.word == ":") && before.last()?.word != ":";
    (may_go_on && is_in_a_list && !clause.contains([':', '：'])).then_some(joint)
}

/// `fill` gives the number for the name in a gap.
pub fn sentences(node: &Node, fill: impl Fn(&str) -> Option<Node>) -> Result<Vec<Sentence>> {
    let text = node.text().unwrap_or_default();
    let (mut all, mut tokens, mut at, mut depth) = (Vec::new(), Vec::<Token>::new(), 0, 0_usize);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        // In "Gain 5 [Block]" the brackets only dress a word up.
        let may_be_a_gap = !DRESSING.contains(&first) || tokens.last().is_none_or(|token| token.value.is_none());
        let filled = gap(rest).filter(|_| may_be_a_gap).and_then(|(name, length)| Some((length, fill(name)?)));
        let (length, value) = match (enclosed(rest, ['`', '`']), filled) {
            (Some((formula, length)), _) => {
                (length, Some(Node::new_text(formula, &node.place.within(text, at + 1..at + length - 1))))
            }
            (_, Some((length, value))) => (length, Some(value)),
            _ if rest.starts_with(PLURAL) => {
                at += PLURAL.len();
                continue;
            }
            _ if rest.starts_with("\\n") => (2, None),
            _ => (style(rest).map_or(first_length(rest), |(_, length)| length), None),
        };
        let (span, style) = (at..at + length, style(rest).filter(|_| value.is_none()));
        let word = plain(&text[span.clone()]);
        at += length;
        if let Some(joint) = joint(&tokens, if first == '\n' { "\\n" } else { &word }, &text[at..]) {
            tokens.push(Token { word: joint.into(), value: None, has_a_capital: false, span });
            continue;
        }
        let is_break = word == "\\n" || style.as_ref().is_some_and(|(name, _)| BREAKS.contains(&&**name));
        if is_break || ENDS.contains(&first) && depth == 0 {
            all.extend((!tokens.is_empty()).then(|| Sentence { tokens: std::mem::take(&mut tokens) }));
        } else if value.is_some() || style.is_none() && !is_blank(first) {
            depth = (depth + usize::from(word == "(")).saturating_sub(usize::from(word == ")"));
            let value = value.or_else(|| {
                number(&word, &node.place).map(|it| Node { place: node.place.within(text, span.clone()), ..it })
            });
            tokens.push(Token { word, value, has_a_capital: first.is_uppercase(), span });
            let whole = tokens[0].span.start..at;
            if whole.len() > LONGEST_SENTENCE && text[whole.clone()].chars().count() > LONGEST_SENTENCE {
                let cause = format!("this sentence is past the limit of {LONGEST_SENTENCE} characters");
                return Err(Error::at(&node.place.within(text, whole), cause, "split it, or write the rule in keys"));
            }
        }
    }
    all.extend((!tokens.is_empty()).then_some(Sentence { tokens }));
    Ok(all)
}

impl Sentence {
    fn is_upgrade_at(&self, at: usize) -> bool {
        let is_whole = |token: &Token| token.value.as_ref().is_some_and(|value| matches!(value.data, Data::Int(_)));
        matches!(&self.tokens[at..], [base, open, upgraded, close, ..] if is_whole(base) && open.word == "(" && is_whole(upgraded) && close.word == ")")
    }

    pub fn has_upgrade(&self) -> bool {
        (0..self.tokens.len()).any(|at| self.is_upgrade_at(at))
    }

    /// With one number of each `6 (9)`.
    pub fn version(&self, is_upgraded: bool) -> Sentence {
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < self.tokens.len() {
            let has_two = self.is_upgrade_at(at);
            tokens.push(self.tokens[at + if has_two && is_upgraded { 2 } else { 0 }].clone());
            at += if has_two { 4 } else { 1 };
        }
        Sentence { tokens }
    }

    /// With a full stop between the two, which a phrase has to name.
    pub fn followed_by(&self, next: &Sentence) -> Sentence {
        let stop = Token { word: ".".into(), value: None, has_a_capital: false, span: 0..0 };
        Sentence { tokens: [&self.tokens[..], &[stop], &next.tokens].concat() }
    }

    /// Where another sentence may start with no stop before it: at a capital, or after a space in Chinese.
    pub fn seams(&self, text: &str) -> Vec<usize> {
        let is_a_seam = |(before, token): (&Token, &Token)| {
            let is_spaced = before.span.end < token.span.start && before.value.is_none() && token.value.is_none();
            is_spaced && text[token.span.clone()].starts_with(|first: char| first.is_uppercase() || is_han(first))
        };
        (1..self.tokens.len()).filter(|at| is_a_seam((&self.tokens[at - 1], &self.tokens[*at]))).collect()
    }

    /// The first gap in braces that no number has filled. A capital there is more likely a symbol or a keyword.
    pub fn open_gap<'a>(&self, text: &'a str) -> Option<&'a str> {
        let braces = self.tokens.iter().filter(|token| token.word == "{");
        braces
            .filter_map(|token| Some(gap(&text[token.span.start..])?.0))
            .find(|it| !it.starts_with(char::is_uppercase))
    }
}

/// As the pattern of a phrase that would read them, with a slot for each number.
pub fn shape_of(tokens: &[Token], text: &str) -> String {
    let (mut shape, mut slots) =
        (String::new(), ["n", "m", "k"].map(String::from).into_iter().chain((4..).map(|nth| format!("n{nth}"))));
    for (nth, token) in tokens.iter().enumerate() {
        if nth > 0 && text[tokens[nth - 1].span.end..token.span.start].contains(is_blank) {
            shape.push(' ');
        }
        let escaped = |mark: char| "()[]{}|~\\".contains(mark).then_some('\\').into_iter().chain([mark]);
        match token.value {
            Some(_) => shape += &format!("{{{}}}", slots.next().unwrap_or_default()),
            None if token.word == ";" => shape.push(';'),
            None => shape.extend(text[token.span.clone()].chars().flat_map(escaped)),
        }
    }
    shape
}
