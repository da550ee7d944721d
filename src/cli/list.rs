//! `ashlab list`.

use std::path::Path;

use super::arguments::List;
use super::print;
use crate::experiment::Lab;
use crate::game::battle::text::Wording;
use crate::render::{Format, escape};
use crate::simulate::Family;
use crate::source::{Error, Result};
use crate::workflow::{Topic, reference};

fn rules(lab: &Lab, path: &Path, is_chinese: bool) -> Result<()> {
    let (spec, remarks) = lab.read_spec_and_remarks(path, None)?;
    Family::Battle.require(&spec, "`list cards`")?;
    Family::check(&spec, None)?;
    let wording = Wording::of(&spec, is_chinese)?;
    let unread = remarks.unread.cards.values().map(|(name, text, _)| format!("{name}: {}", text.replace('\n', " ")));
    let sections = [
        (["CARDS", "卡牌"], wording.lines("cards")),
        (["STATUSES", "状态"], wording.lines("statuses")),
        (["MOVES", "招式"], wording.lines("enemies")),
        (["NOT WHOLLY READ", "未能完整读懂"], unread.collect()),
    ];
    for (heads, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        print(heads[usize::from(is_chinese)]);
        lines.iter().flat_map(|line| line.lines()).for_each(|line| print(format!("  {}", escape(line, Format::Text))));
    }
    Ok(())
}

pub fn list(lab: &Lab, List { topic, spec, chinese, markdown }: &List) -> Result<()> {
    match (topic, spec) {
        (Some(Topic::Cards), Some(spec)) => rules(lab, spec, *chinese),
        (Some(Topic::Cards), None) => {
            Err(Error::new("`list cards` needs a spec", "write `ashlab list cards game.spec.toml`"))
        }
        (_, Some(_)) => Err(Error::new("only `list cards` takes a file", "leave the file out")),
        (_, None) => {
            let topics = topic.map_or(vec![Topic::Metrics, Topic::Renderers, Topic::Policies], |topic| vec![topic]);
            print(
                Vec::from_iter(topics.into_iter().map(|topic| reference(lab, topic, *markdown))).join("\n").trim_end(),
            );
            Ok(())
        }
    }
}
