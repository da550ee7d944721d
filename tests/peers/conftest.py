"""The tests that need Python, a browser or another project's simulator. `.ci/run` installs what they need."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Project:
    binary = ROOT / "target/debug/ashlab"

    def __init__(self, folder):
        self.folder = folder

    def copy(self, experiments):
        shutil.copytree(ROOT / "experiments" / experiments, self.folder, dirs_exist_ok=True)
        return self

    def write(self, file, text):
        (self.folder / file).write_text(text)

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        self.write(file, text.replace(old, new, 1))

    def ashlab(self, *arguments, exits=0):
        ran = subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)
        assert ran.returncode == exits, ran.stderr
        return ran

    def results(self, *arguments):
        return json.loads(self.ashlab("run", "--json", *arguments).stdout)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
