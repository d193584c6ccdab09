"""Where the image runs: QEMU with or without KVM, KVM on the emulator, or a serial line."""
