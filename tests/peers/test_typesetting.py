import subprocess

import pytest
import typst

ODD = r"[a] & 50% #1 $x_^ {b} \c ~ <d> *e* @f // = `g` | - +"


@pytest.fixture
def output(project):
    figures = "{{ figure(id='t') }}\n\n{{ figure(id='b') }}\n"
    project.write("s.typ.tera", figures)
    head = "\\documentclass{article}\\usepackage{graphicx}\\begin{document}\n"
    project.write("s.tex.tera", head + figures + "\\end{document}\n")
    project.write(
        "m.toml",
        f"format = 2\ndata.c.rows = {{ a = {{ name = '{ODD}', x = -1 }}, b = {{ name = '{ODD}!', x = 2.5 }} }}\n"
        "figures = { t = { kind = 'table', of = 'c.x' }, b = { kind = 'bar', of = 'c.x', png = true } }\n"
        "reports = { 's.tex' = 's.tex.tera', 's.typ' = 's.typ.tera' }",
    )
    project.ashlab("run", "m.toml")
    return project.folder / "out/m"


def test_latex_compiles(output):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "s.tex"]
    ran = subprocess.run(command, cwd=output, capture_output=True, text=True, check=False)
    assert ran.returncode == 0 and "b.png" in ran.stdout, ran.stdout


def test_typst_compiles_with_every_cell(output):
    assert typst.compile(str(output / "s.typ")).startswith(b"%PDF")
    assert typst.query(str(output / "s.typ"), "table").count("50%") == 2


def test_every_row_of_a_long_table_is_on_a_page(project):
    head = "\\documentclass{article}\\begin{document}\n"
    project.write("s.tex.tera", head + "{{ figure(id='t') }}\n\\end{document}\n")
    project.write(
        "m.toml",
        "format = 2\ndata.n.values = { from = 1, to = 1200 }\n"
        "figures.t = { kind = 'table', of = 'n + 0.5' }\nreports.'s.tex' = 's.tex.tera'",
    )
    project.ashlab("run", "m.toml")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "s.tex"]
    ran = subprocess.run(command, cwd=project.folder / "out/m", capture_output=True, text=True, check=True)
    assert "Overfull \\vbox" not in ran.stdout and "(40 pages" in ran.stdout, ran.stdout
    assert (project.folder / "out/m/s.tex").read_text().count(".5 \\\\") >= 1200
