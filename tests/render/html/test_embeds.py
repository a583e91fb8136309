"""What a page may and may not embed."""

import os
import sys

import pytest
from PIL import Image

PRIVATE = "kept-off-the-page"


def page(project):
    return project.out("report", "--format", "html")


def test_a_tracked_file_is_shown_as_it_was_at_the_row(project):
    project.row("a", evidence="src/a.py:2")
    project.commit()
    project.write("src/a.py", "rewritten = True\n")
    text = page(project)
    assert '<span data-line="2" class="hit">two = 2' in text and "rewritten = True" not in text


@pytest.mark.parametrize("committed", [False, True])
def test_ignored_outside_and_linked_files_stay_out(project, tmp_path, committed):
    outside = tmp_path / "outside.txt"
    outside.write_text(PRIVATE)
    project.write(".gitignore", ".env\nbuild/\nloose.txt\n")
    for name in (".env", "build/a.txt", ".git/a.txt"):
        project.write(name, PRIVATE)
    project.write("swapped/a.txt", "harmless\n")
    os.symlink(outside, "out.txt")
    os.symlink(".env", "in.txt")
    os.symlink("build", "folder")
    project.commit()
    cited = (".env", "build/a.txt", ".git/a.txt", outside, "../outside.txt", "out.txt", "in.txt", "folder/a.txt")
    for name in (*cited, "src/../.env", "swapped/a.txt", "new.txt", "{.env,in.txt}", "build/*.txt"):
        project.row(f"cites {name}", evidence=str(name))
    if committed:
        project.commit()
    project.write("new.txt", PRIVATE)
    os.rename("swapped", tmp_path / "swapped")
    os.symlink("build", "swapped")
    text = page(project)
    assert PRIVATE not in text and "cites out.txt" in text and "No excerpt" in text


def test_a_file_that_was_committed_by_mistake_and_is_now_ignored_stays_out(project):
    project.write("local.toml", PRIVATE)
    sha = project.commit("add settings")
    project.row("a", evidence=f"local.toml; commit {sha}")
    project.commit()
    project.git("rm", "-q", "--cached", "local.toml")
    project.write(".gitignore", "local.toml\n")
    project.commit()
    text = page(project)
    assert PRIVATE not in text and "add settings" in text


def test_kept_output_is_shown_though_ignored_but_only_as_it_was_kept(project):
    project.write(".gitignore", ".audit/\n")
    project.run("exec", "t", "verify", "ran it", "why", "--", sys.executable, "-c", "print(6 * 7, 'passed')")
    assert "42 passed" in page(project)
    (kept,) = project.path.glob(".audit/output/t/*.log")
    copy = kept.rename(project.path.parent / "copy.log")
    kept.symlink_to(copy)
    assert "42 passed" not in page(project)
    kept.unlink()
    kept.write_text(PRIVATE)
    text = page(project)
    assert PRIVATE not in text and "output-altered" in text


def test_without_git_no_file_is_embedded(folder):
    folder.write("src/a.py", PRIVATE)
    folder.row("a")
    text = page(folder)
    assert PRIVATE not in text and "git does not track it" in text


def test_a_key_is_masked_though_it_begins_above_the_excerpt(project):
    label = "PRIVATE KEY-----\n"
    project.write("src/key.txt", f"-----BEGIN {label}" + f"{PRIVATE}\n" * 50 + f"-----END {label}after = 1\n")
    project.row("a", evidence="src/key.txt:50")
    project.commit()
    text = page(project)
    assert PRIVATE not in text and '<span data-line="53">after = 1' in text


def test_pictures_are_embedded_and_other_binaries_named(project):
    Image.new("RGB", (4, 4)).save("src/shot.png")
    project.write("src/a.bin", b"\0\1\2")
    project.row("a", evidence="src/shot.png; src/a.bin")
    project.commit()
    text = page(project)
    assert 'src="data:image/png;base64,' in text and "A binary file of 3 bytes." in text


def test_a_call_that_makes_a_token_is_not_masked_as_one(project):
    project.write("src/a.py", "token = secrets.token_urlsafe(32)\n")
    project.row("a")
    assert "token = secrets.token_urlsafe(32)" in page(project)


@pytest.mark.parametrize("how", ["dropped", "stashed", "other branch"])
def test_a_commit_that_the_branch_does_not_hold_stays_out(project, how):
    project.git("switch", "-qc", "other" if how == "other branch" else "work")
    project.write("config/.env", PRIVATE)
    if how == "stashed":
        project.git("add", "config")
        project.git("stash", "-q")
        sha = project.git("rev-parse", "stash")
    else:
        sha = project.commit("add settings")
        project.git("switch", "-qC", "work", "main")
    project.row("a", evidence=f"config/.env; commit {sha}")
    project.row("b", evidence=f"{sha}:config/.env")
    for options in ([], ["--base", "main"]):
        text = project.out("report", "--format", "html", *options)
        assert PRIVATE not in text and "neither this branch nor its base" in text
