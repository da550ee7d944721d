//! Names the engine by a hash of its source. Results are cached, and shards are taken from workers, only under the same name.

use std::path::Path;

/// FNV-1a, which is the same on every machine.
fn absorb(path: &Path, hash: &mut u64) -> std::io::Result<()> {
    if path.is_dir() {
        let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        entries.sort();
        return entries.iter().try_for_each(|entry| absorb(entry, hash));
    }
    if path.extension().is_some_and(|extension| extension == "rs") {
        let bytes = std::fs::read(path)?.into_iter().filter(|byte| *byte != b'\r');
        bytes.for_each(|byte| *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let mut hash = 0xcbf2_9ce4_8422_2325;
    absorb(Path::new("src"), &mut hash)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=ASHLAB_ENGINE={}+{hash:016x}", env!("CARGO_PKG_VERSION"));
    Ok(())
}
