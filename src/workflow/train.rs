//! `ashlab train`: self-play on a manifest's game, with a checkpoint after each iteration and a report at the end.

use std::any::Any;
use std::path::{Path, PathBuf};

use crate::experiment::disk::{check_replaceable, write_atomically};
use crate::experiment::training::TrainSpec;
use crate::experiment::{Experiment, Lab, Output, Overrides};
use crate::game::Stream;
use crate::policy::{MAX_TRAINED_BYTES, Playable, read_checkpoint};
use crate::simulate::{AnyGame, SILENT, with_game};
use crate::solve::network::{Milestone, Network, encoder};
use crate::solve::selfplay::{Settings, Trainer};
use crate::source::{Error, Origin, Result, read_up_to};

/// Hears of the history after each iteration, and of how long it is to be.
pub type Told<'a> = &'a dyn Fn(&[Milestone], usize);

pub struct Training {
    experiment: Experiment,
    spec: TrainSpec,
}

impl Training {
    pub fn load(lab: &Lab, path: &Path, overrides: &Overrides) -> Result<Training> {
        let mut loaded = lab.load(path, &overrides.origin)?;
        // The rest may well name the checkpoint that is yet to be made.
        let game_knobs = |knobs: &mut crate::source::Node| {
            let is_of_the_game = |knob: &crate::source::Node| {
                !["policies.", "metrics.", "seeds."]
                    .iter()
                    .any(|section| knob.to_json().to_string().contains(&format!("\"{section}")))
            };
            if let Some(knobs) = knobs.table_mut() {
                knobs.retain(|_, knob| is_of_the_game(knob));
            }
        };
        loaded.manifest.get_mut("knobs").into_iter().for_each(game_knobs);
        for section in ["policies", "match", "seeds", "metrics", "thresholds", "figures", "reports", "tune", "data"] {
            loaded.manifest.remove(section);
        }
        let experiment = Experiment::of(lab, path, loaded, overrides)?;
        overrides.check_used(std::slice::from_ref(&experiment))?;
        let manifest = &experiment.loaded.manifest;
        let missing = || {
            Error::at(
                &manifest.place,
                "this manifest has no `[train]`",
                "add `train.checkpoint = \"game.safetensors\"`",
            )
        };
        Ok(Training { spec: manifest.get("train").ok_or_else(missing)?.read()?, experiment })
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.spec.checkpoint.place.resolve(&self.spec.checkpoint)
    }

    pub fn run(&self, restarts: bool, told: Told) -> Result<Vec<Milestone>> {
        let (checkpoint, place) = (self.checkpoint(), &self.spec.checkpoint.place);
        place.check_reach(&checkpoint)?;
        let is_checkpoint =
            || read_up_to(&checkpoint, None, MAX_TRAINED_BYTES).is_ok_and(|bytes| Network::is_checkpoint(&bytes));
        check_replaceable(&checkpoint, is_checkpoint).map_err(|error| error.or_at(place))?;
        let games = self.experiment.games()?;
        with_game!(&games[0], first => self.learn(&**first, &games, restarts, told))
    }

    fn learn<'a, G: Playable>(
        &self,
        first: &G,
        games: &'a [AnyGame],
        restarts: bool,
        told: Told,
    ) -> Result<Vec<Milestone>> {
        let (spec, place) = (&self.spec, &self.spec.checkpoint.place);
        let layout = encoder(first).map_err(|problem| problem.at(place))?.layout();
        let alike = |any: &'a AnyGame| {
            let game = with_game!(any, game => (&**game as &dyn Any).downcast_ref::<G>());
            game.filter(|game| encoder(*game).is_ok_and(|encoder| encoder.layout() == layout))
        };
        let games: Option<Vec<&G>> = games.iter().map(alike).collect();
        let games = games.ok_or_else(|| {
            Error::at(
                place,
                "a knob changes the game's shape, which one network cannot follow",
                "pick one with `--only`",
            )
        })?;
        let (channels, blocks) = (
            spec.channels.unwrap_or(if layout.width * layout.height > 1 { 32 } else { 128 }),
            spec.blocks.unwrap_or(2),
        );
        let network = match restarts || !self.checkpoint().exists() {
            true => Network::random(layout, channels, blocks, &mut Stream::new(spec.seed, 0)),
            false => read_checkpoint(&spec.checkpoint, first)?,
        };
        if (network.about.channels, network.about.blocks) != (channels, blocks) {
            let cause =
                format!("this checkpoint has {} channels and {} blocks", network.about.channels, network.about.blocks);
            return Err(Error::at(place, cause, "ask for those, name another file, or add `--restart`"));
        }
        let iterations = spec.iterations.unwrap_or(30);
        let settings = Settings {
            iterations,
            games: spec.games.unwrap_or(256),
            simulations: spec.simulations.unwrap_or(48),
            sampled_moves: spec.sampled_moves.unwrap_or(8),
            buffer: spec.buffer.unwrap_or(50_000),
            learning_rate: spec.learning_rate.unwrap_or(0.002),
            seed: spec.seed,
        };
        let mut trainer = Trainer::new(games, settings, network);
        while trainer.network.about.history.len() < iterations {
            trainer.iterate()?;
            write_atomically(&self.checkpoint(), &trainer.network.to_bytes()?)?;
            told(&trainer.network.about.history, iterations);
        }
        Ok(trainer.network.about.history)
    }

    /// The history is an experiment like any other. Gives the folder that its output went to.
    pub fn report(&self, lab: &Lab, history: &[Milestone], out: &Path) -> Result<PathBuf> {
        let mut sheet = String::from("games,strength,policy_loss,value_loss\n");
        sheet.extend(
            history.iter().map(|at| format!("{},{},{},{}\n", at.games, at.strength, at.policy_loss, at.value_loss)),
        );
        let title = super::scaffold::quoted(&self.experiment.title);
        let text = super::scaffold::fill(include_str!("../../templates/training.toml.in"), &[("TITLE", &title)]);
        let stem = self.experiment.path.file_stem().unwrap_or_default().to_string_lossy();
        let path = self.experiment.path.with_file_name(format!("{stem}-training.toml"));
        let files = [(path.clone(), text.into()), (path.with_file_name("history.csv"), sheet.into())];
        let mut experiment =
            Experiment::load(lab, &path, &Overrides::default().reading_from(Origin::sealed(files.into())))?;
        let mut output = Output::claim(out, &mut experiment)?;
        output.render(&experiment, &experiment.run(SILENT)?)?;
        output.write().map(|()| output.folder)
    }
}
