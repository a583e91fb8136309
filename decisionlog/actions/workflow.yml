# Checks the trails that a pull request adds, and keeps the verdict in one comment.
name: Decision trail

on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: write

# Two runs at once could each post a comment.
concurrency:
  group: decision-trail-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  trail:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: "@ACTION@"
        with:
          fail-on: error
          # To run the gate here, install the project's dependencies in a step above, and add:
          # verify: true
          # base-tests: true
          # require: confirmed
