//! `ashlab export`.

use std::path::Path;

use crate::experiment::{Experiment, FileKind, Lab, Loaded, Overrides};
use crate::simulate::with_game;
use crate::source::{Error, Node, Result, TOML_FORMAT};

pub fn export(lab: &Lab, path: &Path, overrides: &Overrides) -> Result<String> {
    let experiment = if FileKind::of(path) == FileKind::Spec {
        let spec = lab.read_spec(path, None)?;
        let manifest = Node::from_json(&serde_json::json!({ "format": TOML_FORMAT }), &spec.place);
        Experiment::of(
            lab,
            path,
            Loaded { manifest, spec: Some(spec), starting_points: Default::default(), remarks: Default::default() },
            overrides,
        )?
    } else {
        Experiment::load(lab, path, overrides)?
    };
    overrides.check_used(std::slice::from_ref(&experiment))?;
    match &experiment.games()?[..] {
        [game] => with_game!(game, game => crate::solve::cfr::export(&**game, &experiment.title)),
        games => Err(Error::new(
            format!("`{}` has {} games", path.display(), games.len()),
            "pick one with `--only DIMENSION=LABEL`",
        )),
    }
}
