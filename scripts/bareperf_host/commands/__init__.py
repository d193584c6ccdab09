"""A module for each command that runs on the host, and `live` for all of the image's."""
