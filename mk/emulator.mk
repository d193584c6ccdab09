# The emulator lives in the user's cache, and the host command knows whether it is up to date.

.PHONY: emulator
emulator: ## build QEMU with the PMU model, unless the cache has it
	$(Q)scripts/setup emulator
	$(Q)scripts/bareperf emulate -- -version >/dev/null
