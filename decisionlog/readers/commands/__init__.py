"""What a command line runs, and what its output says of the tests."""
