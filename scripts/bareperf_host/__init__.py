"""The host side of bareperf: prepares files, starts a machine and passes its output on."""
