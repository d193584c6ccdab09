#!/bin/sh
# Stands in for QEMU in lab.yaml.
exec bareperf emulate -- "$@"
