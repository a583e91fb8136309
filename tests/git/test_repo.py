from decisionlog.git import patches
from decisionlog.git.log import last_commit_of, non_merge_commits
from decisionlog.git.repo import open_repo


def test_walking_history(project):
    first = project.git("rev-parse", "HEAD")
    project.write("src/b.py", "b\n")
    second = project.commit("second")
    with open_repo(project.path) as repo:
        assert (repo.first_parent(second), repo.first_parent(first)) == (first, None)
        assert repo.merge_base(first, second) == first
        assert repo.ids_between(first, second) == repo.recent_tips() == [second]
        assert repo.changed_since(first) == {"src/b.py"}
        assert repo.commit(repo.short_id(second)) == second
        assert [commit.subject for commit in non_merge_commits(repo)] == ["first", "second"]
        assert [commit.subject for commit in non_merge_commits(repo, after=first)] == ["second"]
        assert last_commit_of(repo, "src/a.py").sha == first
        assert last_commit_of(repo, "src/*.py") is None


def test_files_links_and_folders_are_told_apart(project):
    project.write("src/deep/b.py", "b\n")
    (project.path / "src/link").symlink_to("a.py")
    head = project.commit()
    with open_repo(project.path) as repo:
        assert repo.folder_names(repo.at(head, "src"), 1000) == ["a.py", "deep/", "link"]
        regular = [path for path in ("src/a.py", "src/deep", "src/link", "none") if repo.is_regular_file(head, path)]
        assert regular == ["src/a.py"]


def test_staging_takes_names_literally_even_if_ignored(project):
    project.write(".gitignore", "*.tsv\n")
    project.write("a.tsv", "a\n")
    starred = project.write("*.tsv", "b\n")
    with open_repo(project.path) as repo:
        repo.stage(["*.tsv"])
        repo.move(starred, project.path / "src/moved.tsv")
    assert project.git("diff", "--cached", "--name-only") == "src/moved.tsv"


def test_a_patch_is_cut_at_its_limit(project):
    with open_repo(project.path) as repo:
        assert b"one = 1" in patches.commit_patch(repo, repo.head, 1000)
        assert patches.commit_patch(repo, repo.head, 5) == b"first"


def test_objects_that_are_read_in_bulk_are_whole(project):
    texts = [f"{number} blob 3\n\n" * number for number in range(1, 500)]
    for number, text in enumerate(texts):
        project.write(f"many/{number:03}", text)
    project.commit()
    shas = project.git("ls-tree", "HEAD:many").split()[2::4]
    with open_repo(project.path) as repo:
        repo.prefetch_objects(["f" * len(shas[0]), *shas])
        assert [repo.read(repo.blob(sha), 10_000).decode() for sha in shas] == texts
        assert repo.read(repo.blob(shas[5]), 4) == b"6 bl"
