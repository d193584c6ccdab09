"""What a Linux program in the image is told about the host's files and input."""
