# SPDX-License-Identifier: GPL-2.0-or-later
i386_system_ss.add(files(
  'amd.c',
  'caches.c',
  'core.c',
  'counters.c',
  'cpu.c',
  'cpuid.c',
  'defects.c',
  'events.c',
  'intel.c',
  'msr.c',
  'nmi_log.c',
  'predictor.c',
  'related.c',
  'sharing.c',
  'timeline.c',
))
