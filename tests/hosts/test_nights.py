"""Whole nights through the real hosts."""

import pytest
from hosts.scripted_model import Say, Shell

pytestmark = pytest.mark.hosts


def test_the_host_has_only_loopback_and_none_of_our_variables(stage, monkeypatch):
    monkeypatch.setenv("OUR_VARIABLE", "leaked")
    look = "echo devices=$(grep -o '^ *[a-z0-9]*:' /proc/net/dev) ours=${OUR_VARIABLE:-unset} home=$HOME"
    played = stage.play(Shell(look), Say("Done."))
    assert f"lo: ours=unset home={stage.home.path}" in played.asked[1]
    assert "devices= lo:" in played.asked[1] or "devices=lo:" in played.asked[1]
