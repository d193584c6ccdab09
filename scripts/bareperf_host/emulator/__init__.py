"""The host's side of the emulator: its build, its CPU models and its command line."""
