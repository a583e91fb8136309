"""Look for text in a commit's files."""

from collections.abc import Collection

from decisionlog.git.repo import Repo


def texts_in_commit(repo: Repo, commit: str, texts: Collection[str], skipped_folder: str) -> set[str]:
    """Which of these texts some file of the commit holds. They go by standard input, since they may be secret."""
    if not texts:
        return set()
    options = ("-F", "-I", "-h", "-o", "--no-color", "--no-line-number", "--no-column", "-f", "-")
    pathspecs = [".", ":(exclude)*.tsv"]
    if not skipped_folder.startswith("/"):
        pathspecs.append(f":(exclude,literal){skipped_folder}")
    found = repo.ask("grep", *options, commit, "--", *pathspecs, lines=(f"{text}\n" for text in texts))
    return set(found.split("\n")).intersection(texts)
