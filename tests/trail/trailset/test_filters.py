import pytest

from decisionlog.trail.filters import Filters
from decisionlog.trail.row import Row


@pytest.mark.parametrize("name", ["owner", "agent", "run"])
@pytest.mark.parametrize(
    ("stored", "wanted", "admitted"),
    [
        ("Smith, J", "Smith, J", True),
        ("Smith, J", "smith, j", True),
        ("Smith, J", "Smith, K", False),
        ("web, api", "api", True),
    ],
)
def test_a_value_with_a_comma_matches_whole_or_by_its_parts(name, stored, wanted, admitted):
    row = Row("0" * 12, "t.tsv", 2, {"decision": "Use Redis", "evidence": f"{{{name}: {stored}}}"})
    assert Filters(**{name: [wanted]}).admits(row) is admitted
