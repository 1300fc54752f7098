"""`devgauge lint`: finds test code that names a device, and rewrites what is mechanical."""
