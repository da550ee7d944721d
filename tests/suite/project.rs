//! A scratch folder to run the binary in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Project(pub tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub fn ashlab(folder: &Path, arguments: &[&str]) -> Ran {
    let output = Command::new(env!("CARGO_BIN_EXE_ashlab")).current_dir(folder).args(arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!err.contains("panicked"), "{err}");
    Ran { code: output.status.code().expect("killed by a signal"), out, err }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}\n{}", self.out, self.err);
        self
    }

    /// All these are in what it printed, on either stream.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Ran {
        for part in parts {
            assert!(self.out.contains(part) || self.err.contains(part), "no `{part}` in:\n{}\n{}", self.out, self.err);
        }
        self
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap()
    }

    /// Bad input: exit 2, a hint, and all these in the message.
    #[track_caller]
    pub fn refuses(self, parts: &[&str]) {
        let ran = self.exits(2);
        for part in parts.iter().chain(&["hint:"]) {
            assert!(ran.err.contains(part), "no `{part}` in:\n{}", ran.err);
        }
    }
}

/// The book's files, as the head of a manifest.
pub const ASH: &str = "spec = 'ash.spec.toml'\npolicies = 'ash.policies.toml'\nencounters = 'ash.encounters.toml'\n";
pub const ASH_SEEDS: &str = "seeds = { from = 401, count = 16 }\n";

impl Project {
    pub fn empty() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    /// With a copy of a shipped folder of experiments.
    pub fn from(experiments: &str) -> Project {
        let project = Project::empty();
        for entry in repository("experiments").join(experiments).read_dir().unwrap().flatten() {
            std::fs::copy(entry.path(), project.0.path().join(entry.file_name())).unwrap();
        }
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) -> &Project {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), bytes).unwrap();
        self
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) -> &Project {
        assert!(self.read(file).contains(old), "no `{old}` in {file}");
        self.write(file, self.read(file).replacen(old, new, 1))
    }

    pub fn ashlab(&self, arguments: &[&str]) -> Ran {
        ashlab(self.0.path(), arguments)
    }

    #[track_caller]
    pub fn git(&self, words: &[&str]) -> &Project {
        let settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"];
        let mut git = Command::new("git");
        let ran = git
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(words)
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        self
    }

    #[track_caller]
    pub fn commit(&self) -> &Project {
        self.git(&["init"]).git(&["add", "-A"]).git(&["commit", "-m", "all"])
    }

    #[cfg(unix)]
    pub fn link(&self, link: &str, target: &str) -> &Project {
        std::fs::create_dir_all(self.path(link).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(link)).unwrap();
        self
    }

    /// Writes `m.toml`, whose body starts on line 2, and runs it.
    pub fn attempt(&self, body: &str) -> Ran {
        self.write("m.toml", format!("format = 2\n{body}")).ashlab(&["run", "m.toml", "--json"])
    }

    #[track_caller]
    pub fn results(&self, body: &str) -> Json {
        self.attempt(body).exits(0).json()
    }

    /// Every file under a folder but `run.json` and the cache, with its bytes.
    pub fn files(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(self.path(folder))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".cache")
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != "run.json");
        files
            .map(|entry| {
                (entry.path().strip_prefix(self.path(folder)).unwrap().into(), std::fs::read(entry.path()).unwrap())
            })
            .collect()
    }
}

#[track_caller]
pub fn values<'a>(results: &'a Json, metric: &str) -> &'a Json {
    &results["metrics"].get(metric).unwrap_or_else(|| panic!("no metric `{metric}`"))["values"]
}

/// A metric's numbers, whatever its dimensions.
pub fn numbers(results: &Json, metric: &str) -> Vec<f64> {
    fn flatten(json: &Json) -> Vec<f64> {
        json.as_array()
            .map_or_else(|| vec![json.as_f64().unwrap_or(f64::NAN)], |items| items.iter().flat_map(flatten).collect())
    }
    flatten(values(results, metric))
}

pub fn finding_ids(results: &Json) -> Vec<&str> {
    results["findings"].as_array().unwrap().iter().map(|finding| finding["id"].as_str().unwrap()).collect()
}

/// A small seeded generator, apart from the product's own.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, low: i64, high: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + ((self.0 >> 33) % (high - low + 1) as u64) as i64
    }
}
