"""The manual's examples run, its links lead somewhere, and its reference is current."""

import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from playground import TOP

from decisionlog.config import parse_config

PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", TOP / "benchmarks/README.md", *sorted((TOP / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# The reviewer needs a terminal, so it must get as far as saying so. Nothing is posted anywhere.
PRELUDE = """
set -eo pipefail
gh() { echo token; }
declog() {
  case $1 in
    review) { command declog "$@" 2>&1 || true; } | grep terminal ;;
    publish) GITHUB_API_URL=http://127.0.0.1:9 command declog "$@" --dry-run ;;
    *) command declog "$@" ;;
  esac
}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_examples_run(project, page):
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.row("an earlier decision", trail="night")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    programs = [["bash", "-c", PRELUDE + "".join(blocks(page, "sh"))]]
    programs += [[sys.executable, "-c", code] for code in blocks(page, "python")]
    for program in programs:
        done = subprocess.run(program, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr


def test_the_settings_and_import_examples(folder):
    assert parse_config(blocks(TOP / "docs/reference.md", "toml")[0].encode(), "example").last == 5
    folder.write("log.md", blocks(TOP / "docs/decisions.md", "markdown")[0])
    assert folder.run("import", "log.md").stderr == ""


@pages
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_command_reference_is_current():
    assert runpy.run_path(str(TOP / "docs/commands.py"))["reference"]() == (TOP / "docs/commands.md").read_text()


def test_the_page_of_rules_is_current():
    assert runpy.run_path(str(TOP / "docs/rules.py"))["reference"]() == (TOP / "docs/rules.md").read_text()


def test_the_readme_lists_every_page():
    manual = (TOP / "README.md").read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(TOP)})" not in manual] == []


def test_the_changelog_opens_with_this_version():
    version = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["version"]
    assert re.findall(r"^## (.*)", (TOP / "CHANGELOG.md").read_text(), re.M)[0] == version


def test_the_manual_stays_short():
    manual = [TOP / "README.md", *(TOP / "docs").glob("*.md")]
    assert sum(len(page.read_text().split()) for page in manual if page.name != "commands.md") < 15_000
