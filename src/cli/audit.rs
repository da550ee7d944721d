//! `ashlab audit`.

use std::path::Path;

use super::arguments::{Audit, RunFlags};
use super::progress::Bar;
use super::run::run_in_steps;
use super::{Passed, print, remark};
use crate::audit::NOT_JUDGED;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::expr::Value;
use crate::render::{Format, Results, escape};
use crate::simulate::SILENT;
use crate::source::Result;
use crate::workflow::{audit_path, write_audit};

/// What makes an audit quick and rough.
const FIRST_LOOK: [&str; 2] = ["policies.auto.effort=0", "seeds.count=12"];
/// Findings that say more of a naive player than of the game.
const PLAYERS_OWN: [&str; 4] = ["TOO_EASY", "TOO_HARD", "TIMEOUTS", "SPIKE"];
const NAMED_CARDS: usize = 5;

pub fn audit(lab: &Lab, Audit { spec, flags }: &Audit, base: &Overrides) -> Result<Passed> {
    let (path, may_write) = (audit_path(spec), !flags.check && !flags.dry_run);
    match (write_audit(lab, spec, may_write)?, may_write) {
        (true, true) => remark(format!("wrote {}", path.display())),
        (true, false) => {
            print(format!("{} is yet to be written", path.display()));
            return Ok(flags.dry_run);
        }
        (false, _) => {}
    }
    // An error shows in the run itself, and an edited manifest may have no first look.
    if let Some(Ok(rough)) = (may_write && !flags.json).then(|| first_look(lab, &path, flags, base)) {
        remark(rough);
    }
    run_in_steps(lab, &[path], flags, base, may_write && !flags.json).map(|(passed, _)| passed)
}

fn first_look(lab: &Lab, path: &Path, flags: &RunFlags, base: &Overrides) -> Result<String> {
    let sets = [flags.changes.set.clone(), FIRST_LOOK.map(String::from).into()].concat();
    let mut overrides = base.with_flags(&sets, &flags.changes.only)?;
    overrides.cache = flags.cache();
    let results = Bar::during(|_| Experiment::load(lab, path, &overrides)?.run(SILENT))?;
    // What a naive player cannot judge, `auto` often can.
    let found = results.ranked_findings().into_iter().filter(|it| !it.inconclusive && !PLAYERS_OWN.contains(&&*it.id));
    let found = found.map(|finding| escape(&format!("{}: {}", finding.id, finding.message), Format::Text));
    let lines = Vec::from_iter(extremes(&results).into_iter().chain(found.take(NAMED_CARDS)));
    Ok(match lines.is_empty() {
        true => "A few games of a naive player give no provisional answer. `auto` is learning.\n".into(),
        false => format!(
            "A provisional answer, from a few games of a naive player, while `auto` learns:\n  {}\n",
            lines.join("\n  ")
        ),
    })
}

fn extremes(results: &Results) -> Vec<String> {
    let Some((worth, _)) = results.metrics.get("worth.value").filter(|(worth, _)| worth.shape.axes.len() == 1) else {
        return Vec::new();
    };
    let verdicts = results.metrics.get("worth.verdict");
    let is_judged =
        |at: &_| verdicts.is_none_or(|(all, _)| !matches!(all.at(at), Value::Text(it) if **it == *NOT_JUDGED));
    let named = worth.shape.positions(&crate::array::ORIGIN).zip(0..).filter(|(at, _)| is_judged(at));
    let mut cards =
        Vec::from_iter(named.filter_map(|(at, nth)| Some((worth.at(&at).to_f64()?, worth.shape.axes[0].shown(nth)))));
    cards.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (names, few) = (Vec::from_iter(cards.into_iter().map(|(_, name)| escape(&name, Format::Text))), NAMED_CARDS);
    let few = few.min(names.len() / 2);
    let ends = [("best", &names[..few]), ("worst", &names[names.len() - few..])];
    ends.iter().filter(|_| few > 0).map(|(end, names)| format!("{end} so far: {}", names.join(", "))).collect()
}
