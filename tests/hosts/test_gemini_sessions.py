"""What the real Gemini CLI writes is what the reader expects."""

import pytest
from hosts.harness import only
from hosts.scripted_model import Say, Shell

from decisionlog.readers.transcripts.read import read_transcript

pytestmark = pytest.mark.hosts


@only("gemini")
def test_each_way_that_a_command_ends_is_read(stage):
    statuses = {
        "true": 0,
        "echo bad; exit 3": 3,
        "echo 'job 4'; echo 'Exit Code: 1'": 0,
        "seq 30000; exit 2": 2,
        "kill -9 $$": None,
    }
    stage.play(*map(Shell, statuses), Say("Done."))
    [file] = stage.home.path.glob(".gemini/tmp/*/chats/*.jsonl")
    transcript = read_transcript(file)
    assert {command.text: command.status for command in transcript.commands} == statuses
    assert [command.text for command in transcript.commands if command.output_cut] == ["seq 30000; exit 2"]
    assert (transcript.folder, transcript.final_message) == (str(stage.project.path), "Done.")
    assert (transcript.gaps, transcript.skipped) == ([], 0)
