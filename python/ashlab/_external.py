"""A Python function as a game that ashlab can play."""

import contextlib
import copy
import json
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._command import AshlabError
from ._toml import inline

_HEAD = "# `ashlab.external` wrote this, and writes it again each time it is called.\n"
_SUFFIX = ".spec.toml"


@dataclass(frozen=True)
class Game:
    """One game to play. All its luck should come from `random`, or otherwise follow from `seed`."""

    seed: int
    random: random.Random
    params: dict[str, Any]
    """The spec's, after the encounter and the knobs."""
    policy: dict[str, Any]
    """Its `id` and its `params`."""
    encounter: str | None = None
    players: list[dict[str, Any]] = field(default_factory=list)
    """In a match or a duel, who has each seat."""
    seat: int | None = None
    """The one that the result is about, from 0."""
    cards: dict[str, dict[str, Any]] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)
    """Lines that are added here tell the game in a replay."""


Play = Callable[[Game], Mapping[str, Any]]
"""It gives an `outcome` of "won", "lost", "draw" or "timeout", and each of the spec's `numbers`."""


def serve(play: Play) -> None:
    """Answers ashlab on standard input and output, as the program of an external spec."""
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        for line in sys.stdin:
            request = json.loads(line)
            for seed in request.pop("seeds"):
                # A game that changes its tables should change no other game.
                response = _respond(play, copy.deepcopy(request), seed)
                print(json.dumps(response, default=lambda number: number.item()), file=answers, flush=True)


def _respond(play: Play, request: dict[str, Any], seed: int) -> dict[str, Any]:
    import numpy

    random.seed(seed)
    numpy.random.seed(seed % 2**32)
    told = {
        key: request[key] for key in ("params", "policy", "encounter", "players", "seat", "cards") if key in request
    }
    game = Game(seed, random.Random(seed), **told)
    result = play(game)
    if not isinstance(result, Mapping) or "outcome" not in result:
        raise TypeError(f"the game gave {result!r}, and should give a dict such as {{'outcome': 'won'}}")
    numbers = {name: number for name, number in result.items() if name != "outcome"}
    return {"seed": seed, "outcome": result["outcome"], "numbers": numbers, "log": game.log if request["log"] else []}


def external(play: Play, spec: str | os.PathLike[str], *, numbers: Iterable[str] = (), **keys: object) -> Path:
    """Writes a spec for a function, which may be a notebook's own, and saves the function beside it.

    `keys` are further keys of the spec, such as `params`, `seats` or `cards`. Call it again when the function changes.
    """
    import cloudpickle

    path = Path(spec)
    if not path.name.endswith(_SUFFIX):
        raise AshlabError(f"`{path}` is not the name of a spec: end it in `{_SUFFIX}`", status=2)
    saved = path.with_suffix(".pickle")
    is_ours = path.is_file() and path.read_bytes().startswith(_HEAD.encode())
    for file in (path, saved):
        if file.exists() and not is_ours:
            raise AshlabError(f"`{file}` was not written by ashlab, so it is not replaced", status=2)
    command = [sys.executable, "-c", "from ashlab._external import serve_saved; serve_saved()", saved.name]
    # With no `files` nothing is cached, since the function may call code that is not saved with it.
    table = {"format": 2, "kind": "external", "command": command, "numbers": list(numbers), **keys}
    text = _HEAD + "".join(f"{key} = {inline(value)}\n" for key, value in table.items())
    function = cloudpickle.dumps(play)
    path.write_bytes(text.encode())
    saved.write_bytes(function)
    return path


def serve_saved() -> None:
    serve(pickle.loads(Path(sys.argv[1]).read_bytes()))
