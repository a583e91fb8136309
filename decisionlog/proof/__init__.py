"""Running a project's tests on other versions of its code, away from the user's tree."""
