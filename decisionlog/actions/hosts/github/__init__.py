"""The pull request comment, and GitHub Actions."""
