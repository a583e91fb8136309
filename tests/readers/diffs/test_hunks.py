from hypothesis import given
from hypothesis import strategies as st

from decisionlog.readers.diff import FileChange, Observation, count_lines, diff_lines, hunks, hunks_at

texts = st.lists(st.sampled_from("abcd"), max_size=12).map(lambda lines: "".join(f"{line}\n" for line in lines))


@given(texts, texts)
def test_a_diff_holds_both_versions(before, after):
    change = FileChange.of_texts("f", before, after)
    lines = diff_lines(change)
    assert [line.text for line in lines if line.sign != "+"] == before.split()
    assert [line.text for line in lines if line.sign != "-"] == after.split()
    added, removed = count_lines(change)
    assert added - removed == len(after.split()) - len(before.split())


def test_only_the_hunk_of_an_observation_is_shown():
    before = "".join(f"line {number}\n" for number in range(1, 31))
    change = FileChange.of_texts("f", before, before.replace("line 2\n", "two\n").replace("line 28\n", ""))
    assert len(hunks(change)) == 2
    [hunk] = hunks_at(change, [Observation("f", "deleted", 28, "before")])
    assert hunk.text == "@@ -25,6 +25,5 @@\n line 25\n line 26\n line 27\n-line 28\n line 29\n line 30"
