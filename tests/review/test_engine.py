import pytest


@pytest.mark.parametrize("level", ["error", "warning", "note"])
def test_a_setting_for_removed_trails_does_not_excuse_a_removed_ledger(project, level):
    project.write(".audit/config.toml", f'[rules]\ntrail-removed = "{level}"\n')
    project.run("approve", project.row("one paid tier", "proposed"), "--yes")
    project.commit()
    (project.path / ".audit/approved/decisions.tsv").unlink()
    assert [f["rule"] for f in project.findings() if f["level"] == "error"] == ["trail-removed"]
    project.run("check", status=1)


def test_a_misspelt_rule_is_named_with_the_real_ones(project):
    project.row("d")
    project.write(".audit/config.toml", '[rules]\nunsuported = "note"\n')
    said = project.run("check", status=2).stderr
    assert "has no 'unsuported'" in said and "unsupported" in said
