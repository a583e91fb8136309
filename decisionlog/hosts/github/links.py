"""The shapes of GitHub's web addresses."""


def urls_for(repo_url: str) -> str:
    return repo_url
