import subprocess
import sys
from pathlib import Path


def lint(project):
    command = [Path(sys.executable).with_name("tombi"), "lint", "--offline", "--error-on-warnings"]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=False)


def test_a_new_project_passes_tombis_strict_mode_and_a_slip_does_not(project):
    project.write("tombi.toml", "[schema]\nstrict = true\n")
    project.ashlab("new")
    project.write("cards.csv", "id,cost,damage\njab,1,3\nslam,2,9\n")
    project.ashlab("new", "sheet", "--from", "cards.csv")
    assert (ran := lint(project)).returncode == 0, ran.stderr
    project.edit("game.spec.toml", "turn_limit", "turn_limt")
    assert "turn_limt" in lint(project).stderr
