//! Running git so that it reads only the repository that it is pointed at, and starts no other program.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The variables, such as `GIT_DIR`, by which a hook or a shell points git at some other repository.
static REPOSITORY_VARIABLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let listed = Command::new("git").args(["rev-parse", "--local-env-vars"]).output();
    let names = String::from_utf8_lossy(&listed.map(|output| output.stdout).unwrap_or_default()).into_owned();
    // These two carry the user's own settings, such as `safe.directory`.
    let is_setting = |name: &&str| ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"].contains(name);
    names.lines().filter(|name| !is_setting(name)).map(String::from).collect()
});

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for name in REPOSITORY_VARIABLES.iter() {
        command.env_remove(name);
    }
    // A partial clone would fetch what it lacks, through whatever program its configuration names.
    command.env("GIT_ALLOW_PROTOCOL", "");
    command.args(["-c", "core.fsmonitor=false", "-C"]).arg(folder).stdin(Stdio::null());
    command
}

/// At most `limit` bytes of what git prints.
pub fn git(folder: &Path, arguments: &[&str], limit: u64) -> io::Result<Vec<u8>> {
    let mut child = command(folder)
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot start git: {error}")))?;
    let mut bytes = Vec::new();
    child.stdout.take().map(|out| out.take(limit).read_to_end(&mut bytes)).transpose()?;
    let ended = child.wait_with_output()?;
    if ended.status.success() || bytes.len() as u64 == limit {
        return Ok(bytes);
    }
    Err(io::Error::other(String::from_utf8_lossy(&ended.stderr).trim().to_owned()))
}

pub fn rev_parse(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    let said = git(folder, &[&["rev-parse"], arguments].concat(), u64::MAX)?;
    Ok(String::from_utf8_lossy(&said).trim_end_matches(['\r', '\n']).into())
}

/// Which of some old files git takes a new one for a rename of.
/// They are compared as copies, since in the repository git would run its filters, and miss a file that is not added yet.
pub fn renamed_from(old: &[(&Path, Vec<u8>)], new: (&Path, Vec<u8>)) -> io::Result<Option<usize>> {
    let scratch = tempfile::tempdir()?;
    let copy = |folder: String, (path, bytes): &(&Path, Vec<u8>)| {
        let folder = scratch.path().join(folder);
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(path.file_name().unwrap_or_default()), bytes)
    };
    old.iter().enumerate().try_for_each(|(index, file)| copy(format!("old/{index}"), file))?;
    copy("new/file".into(), &new)?;
    let arguments = ["diff", "--no-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", "old", "new"];
    let listed = command(scratch.path()).args(arguments).output()?.stdout;
    // It prints as in `R087\0old/3/a.toml\0new/file/b.toml`.
    Ok(String::from_utf8_lossy(&listed).split('/').nth(1).and_then(|index| index.parse().ok()))
}
