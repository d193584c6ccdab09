"""The ELF files that a profile is of: finding them, unwinding by them, and their source lines."""
