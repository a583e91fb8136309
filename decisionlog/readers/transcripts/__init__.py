"""An agent host's record of a session, as plain events. Nothing here knows trails, and nothing is run."""
