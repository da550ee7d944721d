"""The tests that need Python, a browser or another project's simulator. `.ci/run` installs what they need."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

ROOT = Path(__file__).resolve().parents[2]


class Project:
    binary = Path(os.environ.get("ASHLAB", ROOT / "target/debug/ashlab"))

    def __init__(self, folder):
        self.folder = folder

    def copy(self, experiments):
        shutil.copytree(ROOT / "experiments" / experiments, self.folder, dirs_exist_ok=True)
        return self

    def write(self, file, text):
        (self.folder / file).parent.mkdir(exist_ok=True)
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


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "firefox":
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox-esr"))
        else:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page = browser.new_page(has_touch=True)
    page.requests, errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.context.close()
    assert not errors


@pytest.fixture
def serious_violations(page):
    def check():
        page.evaluate((ROOT / "tests/peers/node_modules/axe-core/axe.min.js").read_text())
        found = page.evaluate("axe.run()")["violations"]
        return [(it["id"], it["nodes"][0]["html"]) for it in found if it["impact"] in ("serious", "critical")]

    return check


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The `bin` of a fresh environment that has the wheel: that in $ASHLAB_WHEELS, or else one built now."""
    folder = tmp_path_factory.mktemp("wheel")
    if "ASHLAB_WHEELS" not in os.environ:
        subprocess.run(["maturin", "build", "--out", folder], cwd=ROOT, check=True)
    [wheel] = Path(os.environ.get("ASHLAB_WHEELS", folder)).glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    programs = folder / "venv/bin"
    subprocess.run(
        [programs / "pip", "install", "-q", "--no-compile", "--only-binary=:all:", wheel, "scipy"], check=True
    )
    return programs
