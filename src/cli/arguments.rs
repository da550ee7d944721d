use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use crate::experiment::{FileKind, Overrides};
use crate::simulate::cache::Cache;
use crate::source::Result;
use crate::workflow::Topic;

/// A game-balance lab: simulate and solve a game from TOML manifests, and write the reports.
#[derive(Parser)]
#[command(
    name = "ashlab",
    version = crate::simulate::ENGINE,
    after_help = "Exit status: 0 done; 1 a hard finding, a failed test or stale output; 2 bad input; 3 the run failed."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Let a spec of the kind `external` run its program
    #[arg(long, global = true)]
    pub allow_exec: bool,
    /// Let a project read anything in this folder, and read and write nothing outside it [default: its own repository or folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Vec<PathBuf>,
    /// Print an error as one line of JSON, for programs and editors
    #[arg(long, global = true)]
    pub json_errors: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small commented project that runs as it is
    New(New),
    /// Play a game on a local page, against `auto`, any policy or another person
    Play(Play),
    /// Find what is broken in a game. It writes a manifest beside the spec, and runs it
    Audit(Audit),
    /// Run manifests, and write their results, figures and reports
    Run(Run),
    /// Patch a spec until its audit finds nothing, or find the smallest change that meets a manifest's goals
    Tune(Tune),
    /// Compare two specs, or the working copy and a git revision, as Markdown
    Diff {
        /// The manifests to judge by [default: those here], and the old spec and the new
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The old version [default: HEAD, unless an old spec is given]
        #[arg(long, value_name = "REVISION")]
        rev: Option<String>,
        #[command(flatten)]
        changes: Changes,
        /// Print all of it as JSON
        #[arg(long)]
        json: bool,
    },
    /// Serve a manifest's report, or a spec's audit, as a live page on loopback, and run it again on every save
    Watch {
        #[arg(default_value = ".")]
        manifest: PathBuf,
        /// [default: the same one each time for a manifest, if it is free]
        #[arg(long)]
        port: Option<u16>,
        #[command(flatten)]
        changes: Changes,
    },
    /// Learn a manifest's game by self-play, or go on from its checkpoint
    #[cfg(feature = "network")]
    Train {
        manifest: PathBuf,
        /// The plots go to DIR/<its stem>-training/
        #[arg(long, default_value = "out", value_name = "DIR")]
        out: PathBuf,
        /// Start from random weights, and replace the checkpoint
        #[arg(long)]
        restart: bool,
        #[command(flatten)]
        changes: Changes,
    },
    /// Print a small game in Gambit's .efg format
    Export {
        /// A spec, or a manifest whose knobs and encounters `--only` narrows to one game
        path: PathBuf,
        #[command(flatten)]
        changes: Changes,
    },
    /// Check files against their schemas and for meaning, without running them
    Validate {
        /// Files of any kind, or folders
        #[arg(default_value = ".", value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Run a designer's rule tests
    Test {
        /// `*.test.toml` files, or folders
        #[arg(default_value = ".", value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Write files of an older format again in today's, and point out each rule that did not do what it read as
    Migrate {
        /// Files of any kind, or folders
        #[arg(default_value = ".", value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Print one fight, play by play
    Replay(Replay),
    /// Print every fight as a row of CSV
    Fights {
        manifest: PathBuf,
        /// One more column: a formula on the end of the fight
        #[arg(long, value_name = "FORMULA")]
        column: Vec<String>,
        #[command(flatten)]
        changes: Changes,
    },
    /// Fill the marked regions of Markdown, LaTeX or Typst files with current tables, figures and numbers
    Sync {
        #[arg(required = true, value_name = "DOC.md")]
        documents: Vec<PathBuf>,
        /// Write nothing, and exit with 1 if anything is stale
        #[arg(long)]
        check: bool,
        /// The folder for pictures, from each document's own
        #[arg(long, default_value = "ashlab-figures", value_name = "DIR")]
        figures: String,
    },
    /// List the kinds of metric, renderer and policy, the keys of a file, or a spec's cards in words
    List(List),
    /// Print a JSON Schema, or write them all to a folder
    Schema {
        /// [default: manifest, or all with --out]
        kind: Option<FileKind>,
        /// Write `KIND.schema.json` files here
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Show the size of the cache, or prune it
    Cache {
        /// The output folder that holds it
        #[arg(long, default_value = "out", value_name = "DIR")]
        out: PathBuf,
        /// Remove what other versions left, and the oldest shards past this size; 0 empties it [default: 256]
        #[arg(long, value_name = "MIB", num_args = 0..=1)]
        prune: Option<Option<u64>>,
    },
    /// Play one shard for a cluster, from standard input
    #[command(hide = true)]
    Work,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct New {
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// The kind of game to write
    #[arg(long, value_enum, default_value_t, conflicts_with = "from")]
    pub genre: crate::workflow::Genre,
    /// Write the experiment that suits this CSV, xlsx, ods, JSON or YAML file, or this folder of JSON files, instead
    #[arg(long, value_name = "SHEET")]
    pub from: Option<PathBuf>,
    /// What kind of table the sheet is [default: what it looks like]
    #[arg(long = "as", value_name = "KIND", requires = "from")]
    pub kind: Option<crate::workflow::TableKind>,
    /// A key that says how to read the sheet, such as first_row=3
    #[arg(long, value_name = "KEY=VALUE", requires = "from")]
    pub with: Vec<String>,
    /// The sheet's encoding, such as gbk
    #[arg(long, value_name = "NAME", requires = "from")]
    pub encoding: Option<String>,
}

#[derive(Args)]
pub struct Run {
    /// Manifests, or folders of them
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct Audit {
    /// A `*.spec.toml` file
    pub spec: PathBuf,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct Play {
    /// A spec, or a manifest with its encounters and policies
    pub path: PathBuf,
    /// [default: a random one]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Take over the game that `replay` tells, after so many decisions
    #[arg(long, value_name = "N")]
    pub step: Option<usize>,
    /// With `--step`: the cell's label on a dimension [default: its first]
    #[arg(long, value_name = "DIM=LABEL", requires = "step")]
    pub at: Vec<String>,
    /// With `--step`: the game behind an audit's finding, by its rank
    #[arg(long, value_name = "N", requires = "step", conflicts_with_all = ["seed", "at"])]
    pub finding: Option<usize>,
    /// With `--finding`: the `--only` that the audit was run with
    #[arg(long, value_name = "DIM=LABEL,...", requires = "finding")]
    pub only: Vec<String>,
    /// Change a value of the spec or the manifest
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Show the page in Chinese
    #[arg(long)]
    pub chinese: bool,
    /// [default: the same one each time for a file, if it is free]
    #[arg(long)]
    pub port: Option<u16>,
    /// The folder that keeps the game in progress, and what `auto` has learnt
    #[arg(long, default_value = "out", value_name = "DIR")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct Tune {
    /// A spec, beside which it writes a manifest, or a manifest
    pub path: PathBuf,
    /// Write the change, unless it breaks a rule test or misses a manifest's `tune.goals`
    #[arg(long, conflicts_with_all = ["check", "dry_run"])]
    pub apply: bool,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct RunFlags {
    /// Each manifest's output goes to DIR/<its stem>/
    #[arg(long, default_value = "out", value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub changes: Changes,
    /// Print the results as JSON, a line for each manifest
    #[arg(long)]
    pub json: bool,
    /// Count the cells and fights, and run nothing
    #[arg(long, conflicts_with = "check")]
    pub dry_run: bool,
    /// Write nothing, and exit with 1 if the output on disk is stale
    #[arg(long)]
    pub check: bool,
    /// Play every fight afresh, and keep none
    #[arg(long)]
    pub no_cache: bool,
    #[command(flatten)]
    pub cluster: crate::simulate::cluster::ClusterFlags,
}

#[derive(Args)]
pub struct Replay {
    pub manifest: PathBuf,
    /// [default: the manifest's first]
    #[arg(long)]
    pub seed: Option<u64>,
    /// The cell's label on a dimension [default: its first]
    #[arg(long, value_name = "DIM=LABEL")]
    pub at: Vec<String>,
    /// Change a value of the spec or the manifest, before encounters and knobs
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Show one fight of a run, by its number [default: the run's floors]
    #[arg(long, value_name = "N")]
    pub fight: Option<usize>,
    /// Show the game behind an audit's finding, by its rank
    #[arg(long, value_name = "N", conflicts_with_all = ["seed", "at"])]
    pub finding: Option<usize>,
    /// With `--finding`: the `--only` that the audit was run with
    #[arg(long, value_name = "DIM=LABEL,...", requires = "finding")]
    pub only: Vec<String>,
    /// The output folder whose cache holds what `auto` has learnt
    #[arg(long, default_value = "out", value_name = "DIR")]
    pub out: PathBuf,
    /// Print the fight as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Changes {
    /// Change a value of the spec or the manifest, before encounters and knobs
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Keep only these labels of a dimension
    #[arg(long, value_name = "DIM=LABEL,...")]
    pub only: Vec<String>,
}

impl RunFlags {
    pub fn on(&self, base: &Overrides) -> Result<Overrides> {
        let mut overrides = self.changes.on(base)?;
        (overrides.cache, overrides.cluster) = (self.cache(), self.cluster.cluster().map(Into::into));
        Ok(overrides)
    }

    pub fn cache(&self) -> Option<Arc<Cache>> {
        (!self.no_cache).then(|| Cache::new(&self.out, !self.check).into())
    }
}

impl Changes {
    pub fn on(&self, base: &Overrides) -> Result<Overrides> {
        base.with_flags(&self.set, &self.only)
    }
}

#[derive(Args)]
pub struct List {
    pub topic: Option<Topic>,
    /// For `cards`: the spec
    pub spec: Option<PathBuf>,
    /// For `cards`: in Chinese
    #[arg(long, requires = "spec")]
    pub chinese: bool,
    /// As a page of the manual
    #[arg(long, conflicts_with = "spec")]
    pub markdown: bool,
}
