//! Several names in one cell.

use super::Cell;

pub const COMMAS: [char; 3] = [',', '，', '、'];
pub const BARS: [char; 2] = [';', '|'];

/// The rest of a quoted name, up to its closing quote.
fn quoted(marks: &mut impl Iterator<Item = char>, quote: char) -> Option<String> {
    let mut name = String::new();
    loop {
        match marks.next()? {
            '\\' => name.push(marks.next()?),
            mark if mark == quote => return Some(name),
            mark => name.push(mark),
        }
    }
}

/// As in `["a", "b"]`, `['a', "b's"]`, `('a',)`, `['a' 'b']` or `{a,b}`.
fn bracketed(text: &str) -> Option<Vec<String>> {
    if let Ok(names) = serde_json::from_str(text) {
        return Some(names);
    }
    let inside = |(open, close): (char, char)| text.strip_prefix(open)?.strip_suffix(close);
    let mut marks = [('[', ']'), ('(', ')'), ('{', '}')].into_iter().find_map(inside)?.chars().peekable();
    let mut names = Vec::new();
    while let Some(mark) = marks.next() {
        match mark {
            '\'' | '"' => names.push(quoted(&mut marks, mark)?),
            _ if mark == ',' || mark.is_whitespace() => {}
            _ => {
                let rest = std::iter::from_fn(|| marks.next_if(|mark| *mark != ','));
                let name = String::from_iter([mark].into_iter().chain(rest));
                // As in `[Rare] Axe; Dart [x2]`, whose brackets belong to its names.
                if name.contains(BARS) {
                    return None;
                }
                names.extend((!matches!(name.trim(), "None" | "null")).then_some(name));
            }
        }
    }
    Some(names)
}

impl Cell {
    /// Whichever mark parts them.
    pub fn items(&self) -> Vec<String> {
        self.names(&[&COMMAS[..], &BARS].concat())
    }

    pub fn numbers(&self) -> Option<Vec<i64>> {
        self.items().iter().map(|number| number.parse().ok()).collect()
    }

    pub fn is_bracketed_list(&self) -> bool {
        bracketed(&self.text).is_some()
    }

    /// The names in it: a list as JSON or Python writes one, or else text with any of these marks between.
    pub fn names(&self, marks: &[char]) -> Vec<String> {
        let names = bracketed(&self.text).unwrap_or_else(|| self.text.split(marks).map(String::from).collect());
        names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_writing_a_list_gives_its_names() {
        let cases: [(&str, &[&str]); 9] = [
            (r#"["Gale, the Swift", "\u706b"]"#, &["Gale, the Swift", "火"]),
            (r#"['Gale, the Swift', "Owl's Eye", 'a\'b']"#, &["Gale, the Swift", "Owl's Eye", "a'b"]),
            ("('a',)", &["a"]),
            ("['a' 'b']", &["a", "b"]),
            ("{a,Big Axe}", &["a", "Big Axe"]),
            ("[101, 102, None]", &["101", "102"]),
            ("[]", &[]),
            ("[Rare] Axe; Dart [x2]", &["[Rare] Axe", "Dart [x2]"]),
            ("a; b|c", &["a", "b", "c"]),
        ];
        for (text, names) in cases {
            assert_eq!(Cell { text: text.into(), ..Cell::default() }.names(&BARS), names, "{text}");
        }
    }
}
