# The emulator lives in the user's cache, and the host command knows whether it is up to date.

.PHONY: emulator lint-emulator
emulator: ## build QEMU with the PMU model, unless the cache has it
	$(Q)scripts/bareperf emulate -- -version >/dev/null

lint: lint-emulator
lint-emulator: $(BUILD)/lint/emulator.stamp

$(BUILD)/lint/emulator.stamp: $(wildcard emulator/model/*) emulator/tidy.py .clang-tidy
	@mkdir -p $(@D)
	$(Q)clang-format --dry-run --Werror emulator/model/*.inc
	$(Q)PYTHONPATH=scripts $(PYTHON) emulator/tidy.py
	$(Q)touch $@
