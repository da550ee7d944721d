use std::sync::Arc;

use crate::simulate::cache::Cache;
use crate::simulate::cluster::Cluster;
use crate::simulate::{Edit, Programs};
use crate::source::{Error, Errors, Origin, Place, Result};

/// What the command line changes in a manifest, and in how it is run.
#[derive(Clone, Default)]
pub struct Overrides {
    pub(super) edits: Vec<Edit>,
    pub(super) only: Vec<(String, Vec<String>, Place)>,
    /// As they were typed, for results and replay commands.
    pub(super) sets: Vec<String>,
    pub origin: Arc<Origin>,
    /// There are none without `--allow-exec`.
    pub programs: Option<Arc<Programs>>,
    pub cache: Option<Arc<Cache>>,
    pub cluster: Option<Arc<Cluster>>,
    /// The game that `auto` plays this one by what it learnt of.
    pub teacher: Option<Arc<crate::simulate::Grid>>,
}

/// Commas part them, as in a line of CSV, so a label that holds one is written in double quotes.
fn listed_labels(text: &str) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.trim().as_bytes());
    let labels = reader.records().flatten().next().unwrap_or_else(|| vec![""].into());
    labels.iter().map(|label| label.trim().into()).collect()
}

impl Overrides {
    pub fn new(allow_exec: bool) -> Overrides {
        Overrides { programs: allow_exec.then(Arc::default), ..Overrides::default() }
    }

    pub fn reading_from(&self, origin: Origin) -> Overrides {
        Overrides { origin: Arc::new(origin), ..self.clone() }
    }

    pub fn with_flags(&self, sets: &[String], only: &[String]) -> Result<Overrides> {
        let only = Errors::all(only.iter().map(|flag| {
            let place = Place::of_text("--only", flag);
            let (dimension, labels) = flag
                .split_once('=')
                .ok_or_else(|| Error::at(&place, "there is no `=` here", "write `DIMENSION=LABEL,...`"))?;
            Ok((dimension.trim().into(), listed_labels(labels), place))
        }));
        let (edits, only) = Errors::both(Errors::all(sets.iter().map(|flag| Edit::from_flag(flag))), only)?;
        Ok(Overrides { edits, only, sets: sets.to_vec(), ..self.clone() })
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// With these after its own `--set` flags.
    pub fn and_sets(&self, sets: &[String]) -> Result<Overrides> {
        let edits = Errors::all(sets.iter().map(|flag| Edit::from_flag(flag)))?;
        Ok(Overrides { edits: [self.edits.clone(), edits].concat(), sets: [&self.sets, sets].concat(), ..self.clone() })
    }

    /// `--set` and `--only`, as they were typed.
    pub fn flags(&self) -> Vec<String> {
        let only = self.only.iter().map(|(.., flag)| format!("--only {}", flag.text()));
        self.sets.iter().map(|flag| format!("--set {flag}")).chain(only).collect()
    }

    /// The same, as the words of a command.
    pub(super) fn words(&self) -> impl Iterator<Item = String> {
        let only = self.only.iter().map(|(.., flag)| ["--only".into(), flag.text().into()]);
        self.sets.iter().map(|flag| ["--set".into(), flag.clone()]).chain(only).flatten()
    }
}
