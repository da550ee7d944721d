//! `ashlab cache`.

use std::path::Path;

use indicatif::HumanBytes;

use super::print;
use crate::simulate::cache::{MAX_CACHE_BYTES, Segment, folder_in, segments, sort_out};
use crate::source::{Error, Result, check_inside_root};

fn size(segments: &[Segment]) -> String {
    format!("{} in {} files", HumanBytes(segments.iter().map(|segment| segment.bytes).sum()), segments.len())
}

pub fn cache(out: &Path, prune: Option<Option<u64>>) -> Result<()> {
    check_inside_root(out).map_err(|problem| problem.maybe_at(None))?;
    let folder = folder_in(out);
    if let Some(mebibytes) = prune {
        let (_, rest) =
            sort_out(&folder, mebibytes.map_or(MAX_CACHE_BYTES, |mebibytes| mebibytes.saturating_mul(1 << 20)));
        for Segment { path, .. } in &rest {
            std::fs::remove_file(path).map_err(|error| {
                Error::failure(format!("cannot remove `{}`: {error}", path.display()), "check its permissions")
            })?;
        }
        print(format!("removed {}", size(&rest)));
    }
    let (current, others): (Vec<_>, Vec<_>) = segments(&folder).into_iter().partition(|segment| segment.is_current);
    print(format!("{}: {} from this version, and {} from others", folder.display(), size(&current), size(&others)));
    Ok(())
}
