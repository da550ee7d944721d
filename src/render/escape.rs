//! Keeping a user's text as text, in each format.

use super::Format;

pub fn escape(text: &str, format: Format) -> String {
    // Control characters are not allowed in XML, and would drive a terminal.
    let plain = |mark: char| if mark.is_control() || matches!(mark, '\u{fffe}' | '\u{ffff}') { ' ' } else { mark };
    let marks: Vec<char> = text.chars().map(plain).collect();
    let mut out = String::with_capacity(text.len());
    for (index, &mark) in marks.iter().enumerate() {
        let inside_word = || {
            index > 0
                && marks[index - 1].is_alphanumeric()
                && marks.get(index + 1).is_some_and(|next| next.is_alphanumeric())
        };
        match (format, mark) {
            (Format::Text | Format::Csv | Format::Xlsx, _) => out.push(mark),
            (Format::Latex, '\\') => out.push_str("\\textbackslash{}"),
            (Format::Latex, '~') => out.push_str("\\textasciitilde{}"),
            (Format::Latex, '^') => out.push_str("\\textasciicircum{}"),
            (Format::Latex, '<') => out.push_str("\\textless{}"),
            (Format::Latex, '>') => out.push_str("\\textgreater{}"),
            (Format::Latex, '|') => out.push_str("\\textbar{}"),
            (Format::Latex, '&' | '%' | '$' | '#' | '_' | '{' | '}') => out.extend(['\\', mark]),
            // At the start of a row, these would belong to the line break before it.
            (Format::Latex, '[' | '*') => out.extend(['{', mark, '}']),
            (Format::Typst, _) if "\\#[]$*_`<>@~/=+-'\".".contains(mark) && !(mark == '.' && inside_word()) => {
                out.extend(['\\', mark])
            }
            (Format::Latex | Format::Typst, _) => out.push(mark),
            (_, '&') => out.push_str("&amp;"),
            (_, '<') => out.push_str("&lt;"),
            (_, '>') => out.push_str("&gt;"),
            (Format::Html | Format::Svg, '"') => out.push_str("&quot;"),
            (Format::Html | Format::Svg, '\'') => out.push_str("&#39;"),
            (Format::Markdown, '_') if inside_word() => out.push(mark),
            (Format::Markdown, '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$') => out.extend(['\\', mark]),
            _ => out.push(mark),
        }
    }
    out
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
/// One that splits at semicolons or tabs sees a new cell after each of those, and after a line break.
pub fn for_spreadsheet(text: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|mark: char| mark.is_whitespace() || mark == '"');
        let runs = start.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
        if runs { format!("'{part}") } else { part.into() }
    };
    text.split_inclusive([';', '\t', '\r', '\n']).map(guard).collect()
}

/// One word of a command. Plain double quotes read alike in POSIX shells, cmd and PowerShell, so they are used where they will do.
pub fn for_shell(word: &str) -> String {
    let is_bare = |mark: char| mark.is_alphanumeric() || "_-+=./:".contains(mark) || cfg!(windows) && mark == '\\';
    if !word.is_empty() && word.chars().all(is_bare) {
        return word.into();
    }
    let word = escape(word, Format::Text);
    if !word.contains(['"', '$', '`', '!', '%', '“', '”', '„']) && (cfg!(windows) || !word.contains('\\')) {
        format!("\"{word}\"")
    } else if cfg!(windows) {
        // cmd has no way to quote these, so this is for PowerShell, which takes curly quotes for straight ones.
        let doubled = word.chars().flat_map(|mark| std::iter::repeat_n(mark, 1 + usize::from("'‘’‚‛".contains(mark))));
        format!("'{}'", String::from_iter(doubled))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The attribute by which a page's picker finds what belongs to some dimensions and labels.
pub fn picked_by(labels: impl IntoIterator<Item = [String; 2]>) -> String {
    let labels: Vec<_> = labels.into_iter().collect();
    if labels.is_empty() {
        String::new()
    } else {
        format!(" data-at=\"{}\"", escape(&serde_json::json!(labels).to_string(), Format::Html))
    }
}
