"""A game-balance lab. This package runs the `ashlab` program, and gives its results as xarray Datasets."""

from ._command import AshlabError, Problem
from ._external import Game, external, serve
from ._results import Report, audit, load, run

__all__ = ["AshlabError", "Game", "Problem", "Report", "audit", "external", "load", "run", "serve"]
