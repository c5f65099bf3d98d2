"""Every Python example in the README and the manual runs."""

import re
from pathlib import Path

import matplotlib
import pytest

import gaussgraph as gg

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    for code in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(code, page.name, "exec"), scope)
    assert any(value is gg or "gaussgraph" in str(getattr(value, "__module__", "")) for value in scope.values())


def test_the_reference_lists_every_public_name():
    listed = set(
        re.findall(r"^::: gaussgraph\.(?:\S+\.)?(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    )
    assert set(gg.__all__) <= listed
