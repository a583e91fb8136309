"""The optional embedding and entailment models."""
