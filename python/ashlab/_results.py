"""From a manifest to a Dataset."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import AshlabError, call
from ._toml import inline

# An external game imports this package in every process, and should not wait for xarray.
if TYPE_CHECKING:
    import xarray

PathLike = str | os.PathLike[str]
_FORMAT = 1
_ABOUT = ("title", "manifest", "flags", "seeds", "fights", "findings", "notes", "replays", "robustness")


@dataclass(frozen=True)
class Report:
    """The page of one run, as it was then. A notebook shows it."""

    path: Path
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script out of the notebook's.
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="report" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def run(
    manifest: PathLike,
    set: Mapping[str, object] | None = None,
    *,
    only: Mapping[str, object] | None = None,
    out: PathLike = "out",
    jobs: int | None = None,
    allow_exec: bool = False,
    cache: bool = True,
    root: PathLike | Iterable[PathLike] = (),
) -> xarray.Dataset:
    """Runs a manifest, as `ashlab run` does, and gives what `load` gives.

    `set` maps a path of the spec or the manifest to its value, and `only` a dimension to the labels to keep.
    """
    return _run("run", manifest, _flags(set, only, jobs, allow_exec, cache, root), out)


def audit(
    spec: PathLike,
    set: Mapping[str, object] | None = None,
    *,
    only: Mapping[str, object] | None = None,
    out: PathLike = "out",
    jobs: int | None = None,
    cache: bool = True,
    root: PathLike | Iterable[PathLike] = (),
) -> xarray.Dataset:
    """Finds what is broken in a game, as `ashlab audit` does, and gives what `load` gives."""
    return _run("audit", spec, _flags(set, only, jobs, False, cache, root), out)


def load(folder: PathLike) -> xarray.Dataset:
    """Opens a run's output folder, with a variable for each metric.

    A variable's `attrs` have its `long_name`, its `units` and, for an estimate, the `interval`'s two variables.
    The Dataset's have the `findings` and the `report`.
    """
    results = json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))
    if results["format"] > _FORMAT:
        raise AshlabError(f"`{folder}` holds results of a newer format: upgrade ashlab", status=2)
    return _dataset(results, Path(folder))


def _flags(
    sets: Mapping[str, object] | None,
    only: Mapping[str, object] | None,
    jobs: int | None,
    allow_exec: bool,
    cache: bool,
    root: PathLike | Iterable[PathLike],
) -> list[str]:
    flags = [f"--set={path}={inline(value)}" for path, value in (sets or {}).items()]
    for dimension, labels in (only or {}).items():
        kept = labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
        written = (label if isinstance(label, str) else inline(label) for label in kept)
        flags.append(f"--only={dimension}={','.join(map(_quoted, written))}")
    roots = [root] if isinstance(root, (str, os.PathLike)) else root
    flags += [f"--root={os.fspath(folder)}" for folder in roots]
    wanted = {f"--jobs={jobs}": jobs is not None, "--allow-exec": allow_exec, "--no-cache": not cache}
    return flags + [flag for flag, is_wanted in wanted.items() if is_wanted]


def _quoted(label: str) -> str:
    """As a cell of CSV."""
    return '"' + label.replace('"', '""') + '"' if "," in label or '"' in label else label


def _run(command: str, file: PathLike, flags: list[str], out: PathLike) -> xarray.Dataset:
    if Path(file).is_dir():
        raise AshlabError(f"`{file}` is a folder, and a Dataset holds one experiment: name a file", status=2)
    results = call([command, "--json", f"--out={os.fspath(out)}", *flags, "--", os.fspath(file)])
    return _dataset(results, Path(out, Path(results["manifest"]).stem))


def _dataset(results: dict[str, Any], folder: Path) -> xarray.Dataset:
    import xarray

    display = results.get("display", {"dimensions": {}, "metrics": {}})
    variables = {
        metric: (array["dims"], _cells(array["values"]), _attributes(display["metrics"].get(metric, {})))
        for metric, array in results["metrics"].items()
    }
    coordinates: dict[str, Any] = {}
    for dimension, labels in results["dimensions"].items():
        shown = display["dimensions"].get(dimension, {})
        coordinates[dimension] = ([dimension], labels, _attributes(shown))
        names = f"{dimension}_name"
        if "labels" in shown and names not in variables and names not in results["dimensions"]:
            coordinates[names] = ([dimension], shown["labels"])
    about = {key: results[key] for key in _ABOUT if key in results}
    page = (folder / "report.html").absolute()
    about["report"] = Report(page, page.read_text(encoding="utf-8")) if page.is_file() else None
    return xarray.Dataset(variables, coordinates, about)


def _cells(values: object) -> Any:
    """A missing number is NaN. Missing text, or a missing boolean, stays None."""
    import numpy

    cells = numpy.array(values)
    is_numeric = cells.dtype == object and not any(isinstance(cell, (str, bool)) for cell in cells.flat)
    return cells.astype(float) if is_numeric else cells


def _attributes(shown: dict[str, Any]) -> dict[str, Any]:
    """xarray labels its plots from these two names."""
    names = {"name": "long_name", "unit": "units", "digits": "digits", "interval": "interval"}
    return {name: shown[key] for key, name in names.items() if key in shown}
