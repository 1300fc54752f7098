"""`devgauge compare`: intercepts a running program's calls, for tools/live/ to judge."""
