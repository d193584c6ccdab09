"""The command line, its help, the man page and the completion."""
