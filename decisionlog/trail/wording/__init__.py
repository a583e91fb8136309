"""The English of a `result` cell. `trail/outcome.py` weighs what is found here."""
