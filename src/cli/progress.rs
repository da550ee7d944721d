//! The progress bar. It draws only on a terminal, and clears itself when dropped.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::render::{Format, escape};
use crate::source::Result;

pub struct Bar(ProgressBar);

impl Bar {
    /// With a total of 0, it only counts.
    pub fn new(total: u64) -> Bar {
        let template =
            if total > 0 { "{msg} {wide_bar} {percent}%, {eta} left" } else { "{msg} {human_pos} fights, {elapsed}" };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Bar(ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn name(&self, manifest: &Path) {
        self.0.set_message(escape(&manifest.file_stem().unwrap_or_default().to_string_lossy(), Format::Text));
    }

    pub fn advance(&self, by: u64) -> Result<()> {
        if !self.0.is_hidden() {
            self.0.inc(by);
        }
        Ok(())
    }
}
