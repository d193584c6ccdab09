# Three emulated boards for `bareperf --on labgrid:lab.yaml`. Put bareperf.elf beside this file.
targets:
  intel:
    drivers:
      QEMUDriver: {qemu_bin: emulator, machine: q35, cpu: skylake, memory: 256M, extra_args: '',
                   kernel: bareperf, boot_args: shell}
  amd:
    drivers:
      QEMUDriver: {qemu_bin: emulator, machine: q35, cpu: zen4, memory: 256M, extra_args: '',
                   kernel: bareperf, boot_args: shell}
  dead:
    options:
      bareperf_boot_seconds: 5
    drivers:
      QEMUDriver: {qemu_bin: emulator, machine: q35, cpu: zen4, memory: 256M, extra_args: ''}

tools:
  emulator: ./emulator.sh
images:
  bareperf: bareperf.elf
