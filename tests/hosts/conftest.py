import tempfile
from pathlib import Path

import pytest
from hosts.harness import HOSTS, Stage


def pytest_generate_tests(metafunc):
    """A test that uses `stage` runs with every host, unless `only` names some."""
    is_limited = any(mark.args[0] == "stage" for mark in metafunc.definition.iter_markers("parametrize"))
    if "stage" in metafunc.fixturenames and not is_limited:
        metafunc.parametrize("stage", HOSTS, indirect=True, ids=lambda host: host.name)


@pytest.fixture
def stage(request):
    # Not in /tmp, all of which Codex's sandbox may write.
    with tempfile.TemporaryDirectory(prefix="declog-host-", dir="/var/tmp") as folder:
        yield Stage(request.param, Path(folder))
