"""The index of file names gives what trying every name would."""

import fnmatch

from hypothesis import given
from hypothesis import strategies as st

from decisionlog.run.evidence.paths import GlobIndex


@given(st.lists(st.text("ab/[", min_size=1, max_size=5), max_size=8), st.text("ab/[*?", min_size=1, max_size=5))
def test_it_agrees_with_fnmatch(names, pattern):
    assert list(GlobIndex(names).matching(pattern)) == fnmatch.filter(names, pattern.replace("[", "[[]"))
