"""One file for each rule, or for each family of rules that share their logic."""
