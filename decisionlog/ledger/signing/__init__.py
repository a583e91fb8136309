"""Signatures on rulings, ok marks and sign-offs. All cryptography is `ssh-keygen`'s."""
