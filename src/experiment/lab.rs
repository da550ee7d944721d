use std::sync::OnceLock;

use super::FileKind;
use crate::metric::{Metric, Metrics};
use crate::render::{Renderer, Renderers};
use crate::source::{Error, Result, Schema};

/// Formulas and files are read recursively, within limits that need more than a default stack.
const STACK_BYTES: usize = 32 << 20;

/// The registries of metrics and renderers, and the way to run manifests with them.
pub struct Lab {
    pub(crate) metrics: Metrics,
    pub(crate) renderers: Renderers,
    pub(super) schemas: [OnceLock<Result<Schema>>; FileKind::ALL.len()],
}

impl Default for Lab {
    fn default() -> Lab {
        Lab { metrics: Metrics::built_in(), renderers: Renderers::built_in(), schemas: Default::default() }
    }
}

impl Lab {
    /// With the built-in metrics and renderers.
    pub fn new() -> Lab {
        Lab::default()
    }

    /// Adds a kind of metric, or replaces the one of that name.
    pub fn with_metric<M: Metric>(mut self) -> Lab {
        self.metrics.add::<M>();
        Lab { schemas: Default::default(), ..self }
    }

    /// Adds a kind of figure, or replaces the one of that name.
    pub fn with_renderer<R: Renderer>(mut self) -> Lab {
        self.renderers.add::<R>();
        Lab { schemas: Default::default(), ..self }
    }

    /// Does some work on that many threads, where 0 means one for each core.
    pub(crate) fn on_threads<T: Send>(jobs: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
        pool.map_err(|error| Error::failure(format!("cannot start the threads: {error}"), "use fewer `--jobs`"))?
            .install(work)
    }
}
