//! `ashlab train`.

use std::path::Path;
use std::time::Instant;

use super::iterate::one_manifest;
use super::progress::Bar;
use super::{print, remark};
use crate::experiment::{Lab, Overrides};
use crate::source::Result;
use crate::workflow::Training;

pub fn train(lab: &Lab, manifest: &Path, overrides: &Overrides, out: &Path, restarts: bool) -> Result<()> {
    let (training, last) =
        (Training::load(lab, &one_manifest(manifest)?, overrides)?, std::cell::Cell::new(Instant::now()));
    let bar = Bar::new(0);
    let history = training.run(restarts, &|history, iterations| {
        let (done, now) = (history.len(), &history[history.len() - 1]);
        let left = indicatif::HumanDuration(last.replace(Instant::now()).elapsed() * (iterations - done) as u32);
        bar.remark(format!(
            "{done}/{iterations}: {} games, strength {:.3}, losses {:.3} and {:.3}; {left} left",
            now.games, now.strength, now.policy_loss, now.value_loss
        ));
    })?;
    drop(bar);
    remark(format!("wrote {}", training.report(lab, &history, out)?.join("report.html").display()));
    if let Some(now) = history.last() {
        print(format!(
            "{}: {} iterations, {} games, strength {:.3}",
            training.checkpoint().display(),
            history.len(),
            now.games,
            now.strength
        ));
    }
    Ok(())
}
