"""What `declog run` tells its command in each round."""

from collections.abc import Sequence

_SETTING = """\
You are working unattended, and nobody can answer a question. Your trail is {trail}, and its run is already open,
so log no `start` row. Stay on this branch, and do not push or merge. If you cannot commit, leave your work on disk:
it is committed and verified when you end."""

_MISSING = """\
Earlier work on this task is already here, and was checked. Mend these, or log a row that says why you cannot:"""


def night_prompt(trail: str, brief: str, missing: Sequence[str], context: str, skill: str) -> str:
    """`skill` is the text of SKILL.md."""
    parts = [_SETTING.format(trail=f"`{trail}`")]
    if brief:
        parts += ["# The brief", brief]
    if missing:
        parts += ["# What is still missing", _MISSING, "\n".join(f"- {text}" for text in missing)]
    without_front_matter = skill.split("---\n", 2)[-1]
    parts += ["# The context", context, without_front_matter.replace("TRAIL", trail)]
    return "\n\n".join(part.strip() for part in parts) + "\n"
