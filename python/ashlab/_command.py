"""Running the program that came in the same wheel."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

# With 1, a hard threshold fired. That is a finding, and the results are whole.
_FINISHED = (0, 1)


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. Its line and column count from 1, and it may have no place."""

    cause: str
    hint: str
    file: str | None
    line: int | None
    column: int | None


class AshlabError(Exception):
    """Its text shows the lines at fault. `status` is 2 for bad input, and 3 if the run itself failed."""

    def __init__(self, text: str, problems: Sequence[Problem] = (), status: int = 3) -> None:
        super().__init__(text)
        self.problems = list(problems)
        self.status = status


def program() -> str:
    files = metadata.files("ashlab") or []
    for file in files:
        if file.name in ("ashlab", "ashlab.exe"):
            return str(file.locate())
    raise AshlabError("this installation of ashlab lacks its program: install the wheel again")


def call(arguments: Sequence[str]) -> dict[str, Any]:
    """Gives the one object that a command prints. Progress, findings and notes are passed on as they come."""
    command = [program(), "--json-errors", *arguments]
    error: dict[str, Any] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        with subprocess.Popen(command, stdout=printed, stderr=subprocess.PIPE, encoding="utf-8") as process:
            try:
                for line in process.stderr or ():
                    if line.startswith('{"error":'):
                        error = json.loads(line)
                    else:
                        print(line, end="", file=sys.stderr)
            except BaseException:
                process.terminate()
                raise
        if process.returncode not in _FINISHED:
            problems = [Problem(**problem) for problem in error.get("problems", [])]
            text = error.get("error", f"ashlab ended with the status {process.returncode}")
            raise AshlabError(text, problems, process.returncode)
        printed.seek(0)
        results: dict[str, Any] = json.load(printed)
        return results
