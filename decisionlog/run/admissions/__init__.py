"""What a row admits or takes back, read from its words."""
