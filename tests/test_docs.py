import os
import re
import subprocess
import sysconfig

import pytest

from netsuit.network.options import Options, option_fields
from netsuit.network.placement import Question
from netsuit.network.read_options import ReadOptions
from tests.needs import ROOT
from tests.networks import csv_bytes

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    flags = [
        field.flag for model in (Options, ReadOptions, Question) for field in option_fields(model)
    ]
    assert [flag for flag in flags if flag not in manual] == []


def test_the_library_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rtt.csv").write_bytes(csv_bytes())
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/command-line.md").read_text(), re.S)[1])
    estimate, low, high = map(float, capsys.readouterr().out.splitlines()[-1].split())
    assert 0 < low <= estimate <= high


def test_the_guide_runs_and_prints_what_it_shows(tmp_path):
    guide = (ROOT / "docs/guide.md").read_text()
    commands, shown = (re.findall(rf"```{kind}\n(.*?)```", guide, re.S) for kind in ("sh", "text"))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    printed = subprocess.check_output(
        ["sh", "-ec", "".join(commands)], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert shown
    for output in shown:
        assert " ".join(output.split()) in " ".join(printed.split())
    assert "but not for picking" in (tmp_path / "report.html").read_text()
