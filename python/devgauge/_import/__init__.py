"""`devgauge import`: converts vendors' skip lists into rules, and never executes one."""
