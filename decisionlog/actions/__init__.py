"""What a front end can ask for. All policy lives here, once."""
