"""The rules, and the review that every front end draws."""
