"""What English wording says, without a model."""
