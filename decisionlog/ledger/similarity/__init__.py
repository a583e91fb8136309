"""Compare decisions: repeats of a rejection, opposite conclusions, and the most similar past rows."""
