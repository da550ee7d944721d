//! `ashlab play`.

use super::arguments::Play;
use super::print;
use super::progress::Bar;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::simulate::cache::Cache;
use crate::source::Result;
use crate::workflow::{Session, Source, handover};

pub fn play(lab: &Lab, arguments: &Play, base: &Overrides) -> Result<()> {
    let Play { path, seed, at, step, port, out, chinese, set } = arguments;
    let mut overrides = base.with_flags(set, &[])?;
    overrides.cache = Some(Cache::new(out, true).into());
    let replayed = |step: usize| Bar::during(|_| handover(&Experiment::load(lab, path, &overrides)?, at, *seed, step));
    let handed = step.map(replayed).transpose()?;
    let session = Session::open(Source { lab, path, overrides, at, is_chinese: *chinese }, out, *port, *seed, handed)?;
    print(&session.address);
    session.run()
}
