"""Public bug reports, planted in sim. docs/reported-bugs.md gives the method."""
