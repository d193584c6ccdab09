"""Reading the serial log: its records, checksums and profiles, and showing it."""
