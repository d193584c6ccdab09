"""Bootable media: the USB stick, the CD and the EFI program."""
