"""Shows Shoal at work on loopback. `./dev demo` runs it."""
