//! `ashlab play`.

use super::arguments::Play;
use super::print;
use super::progress::Bar;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::simulate::cache::Cache;
use crate::source::Result;
use crate::workflow::{Handover, Session, Source};

pub fn play(lab: &Lab, arguments: &Play, base: &Overrides) -> Result<()> {
    let Play { path, seed, at, step, finding, only, port, out, chinese, set } = arguments;
    let mut overrides = base.with_flags(set, only)?;
    overrides.cache = Some(Cache::new(out, true).into());
    let replayed = |step: usize| {
        let experiment = Experiment::load(lab, path, &overrides)?;
        finding.map_or_else(
            || Handover::of_a_cell(&experiment, at, *seed, step),
            |rank| Handover::of_a_finding(&experiment, rank, step),
        )
    };
    let handed = Bar::during(|_| step.map(replayed).transpose())?;
    let session = Session::open(Source { lab, path, overrides, at, is_chinese: *chinese }, out, *port, *seed, handed)?;
    print(&session.address);
    session.run()
}
