//! Commands, progress and exit statuses.

mod arguments;
mod audit;
mod cache;
mod checks;
mod fights;
mod iterate;
mod list;
mod migrate;
mod new;
mod play;
mod progress;
mod replay;
mod run;
#[cfg(feature = "network")]
mod train;
mod tune;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::experiment::disk::after_writing;
use crate::experiment::{FileKind, Lab, Overrides};
use crate::simulate::end_all_programs;
use crate::source::{Result, confine_to};
use crate::workflow::{Sides, export, write_schemas};
use arguments::{Arguments, Command};
use progress::Bar;

const INTERRUPTED: i32 = 130;

/// Whether a command that did its work found all well.
type Passed = bool;

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
fn print(text: impl std::fmt::Display) {
    _ = writeln!(std::io::stdout(), "{text}");
}

fn remark(text: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{text}");
}

impl Lab {
    /// The whole command line, with this lab's metrics and renderers. The first argument is the program's name.
    pub fn main(&self, arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
        let arguments = match Arguments::try_parse_from(arguments) {
            Ok(arguments) => arguments,
            Err(usage) => {
                _ = usage.print();
                return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
            }
        };
        _ = ctrlc::set_handler(|| after_writing(|| end_all_programs(|| std::process::exit(INTERRUPTED))));
        let base = Overrides::new(arguments.allow_exec);
        let work = || confine_to(&arguments.root).and_then(|()| self.dispatch(arguments.command, &base));
        match Lab::on_threads(arguments.jobs.map_or(0, usize::from), work) {
            Ok(passed) => ExitCode::from(u8::from(!passed)),
            Err(error) => {
                remark(if arguments.json_errors { error.to_json().to_string() } else { error.to_string() });
                ExitCode::from(if error.is_bad_input() { 2 } else { 3 })
            }
        }
    }

    fn dispatch(&self, command: Command, base: &Overrides) -> Result<Passed> {
        match command {
            Command::Run(arguments) => return run::run(self, &arguments.paths, &arguments.flags, base),
            Command::Audit(arguments) => return audit::audit(self, &arguments, base),
            Command::Tune(arguments) => return tune::tune(self, &arguments, base),
            Command::Diff { paths, rev, changes, json } => {
                return iterate::diff(
                    self,
                    Sides { paths: &paths, revision: rev.as_deref() },
                    &changes.on(base)?,
                    json,
                );
            }
            Command::Watch { manifest, port, changes } => {
                return iterate::watch(self, &manifest, &changes.on(base)?, port);
            }
            Command::Test { paths } => return checks::test(self, &paths),
            Command::Sync { documents, check, figures } => {
                return checks::sync(self, base, &documents, &figures, check);
            }
            #[cfg(feature = "network")]
            Command::Train { manifest, out, restart, changes } => {
                train::train(self, &manifest, &changes.on(base)?, &out, restart)?
            }
            Command::Export { path, changes } => {
                print(Bar::during(|_| export(self, &path, &changes.on(base)?))?.trim_end())
            }
            Command::Play(arguments) => play::play(self, &arguments, base)?,
            Command::Cache { out, prune } => cache::cache(&out, prune)?,
            Command::Work => print(self.work(&std::io::read_to_string(std::io::stdin()).unwrap_or_default())),
            Command::Validate { paths } => checks::validate(self, &paths)?,
            Command::Migrate { paths } => migrate::migrate(self, &paths)?,
            Command::Fights { manifest, column, changes } => {
                fights::fights(self, &manifest, &column, &base.with_flags(&changes.set, &changes.only)?)?
            }
            Command::Replay(arguments) => replay::replay(self, &arguments, base)?,
            Command::New(arguments) => new::new(self, &arguments)?,
            Command::Schema { kind, out: None } => {
                print(format!("{:#}", self.schema(kind.unwrap_or(FileKind::Manifest))))
            }
            Command::Schema { kind, out: Some(folder) } => write_schemas(self, kind, &folder)?,
            Command::List(arguments) => list::list(self, &arguments)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "ashlab", &mut script);
                print(String::from_utf8_lossy(&script));
            }
        }
        Ok(true)
    }
}
