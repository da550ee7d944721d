"""Every TOML block and every command of the manual runs. `manual.toml` has what each block leaves unsaid."""

import os
import re
import subprocess
from pathlib import Path

import openpyxl
import pytest
import tomllib
from conftest import ROOT

SETTINGS = tomllib.loads(Path(__file__).with_name("manual.toml").read_text())
PAGES = {str(page.relative_to(ROOT)): page.read_text() for page in [*ROOT.glob("README*"), *ROOT.glob("docs/**/*.md")]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def prepare(project, setting):
    if "folder" in setting:
        project.copy(setting["folder"])
    else:
        project.ashlab("new")
    for file, text in setting.get("files", {}).items():
        project.write(file, text)


TOML = [
    pytest.param(page, nth, id=f"{page}-{nth}")
    for page in sorted(PAGES.keys() - SETTINGS["toml_tested_elsewhere"].keys())
    for nth in range(len(blocks(page, "toml")))
]


@pytest.mark.parametrize(("page", "nth"), TOML)
def test_a_toml_block_runs(project, page, nth):
    setting, block = SETTINGS[page][nth], blocks(page, "toml")[nth]
    prepare(project, setting)
    for workbook, rows in setting.get("workbooks", {}).items():
        write_workbook(project.folder / workbook, rows)
    file = setting.get("file", "m.toml")
    for text in block.splitlines() if setting.get("each_line") else [block]:
        project.write(file, setting.get("around", "@").replace("@", text))
        for command in setting.get("commands", ["run m.toml"]):
            assert "warning" not in project.ashlab(*command.split(), exits=setting.get("status", 0)).stderr


def write_workbook(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)


@pytest.mark.parametrize(
    "page", [page for page in sorted(PAGES.keys() - SETTINGS["commands_tested_elsewhere"].keys()) if blocks(page, "sh")]
)
def test_a_pages_commands_run(project, page):
    if twin := SETTINGS["same_commands"].get(page):
        assert blocks(page, "sh") == blocks(twin, "sh")[: len(blocks(page, "sh"))]
        return
    lines = "".join(blocks(page, "sh")).splitlines()
    setting = SETTINGS["commands"][page]
    script = [
        setting.get("first", ""),
        *(line for line in lines if not line.startswith(tuple(setting.get("skip", [])))),
    ]
    environment = {**os.environ, "ROOT": ROOT, "PATH": f"{project.binary.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", "\n".join(script)], cwd=project.folder, env=environment, check=True)
    assert all((project.folder / file).is_file() for file in setting["makes"])


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (ROOT / page).parent / file if file else ROOT / page
            assert target.exists(), (page, file)
            heads = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", head.lower()).replace(" ", "-") for head in heads], (page, anchor)
