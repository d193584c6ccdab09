# The parts of the manual that are made from the code. They are kept in the repository.

.PHONY: docs
docs: ## rewrite the manual's generated tables and its plot
	$(Q)PYTHONPATH=scripts $(PYTHON) mk/generate-docs
	$(Q)scripts/bareperf --on emulator --log $(BUILD)/chase.log \
	    stat -e cycles --sweep 'size=4K..64M*2' chase '{size}' >/dev/null
	$(Q)scripts/bareperf report $(BUILD)/chase.log --plot docs/images/chase.svg >/dev/null

.PHONY: docs-hypervisors
docs-hypervisors: ## rewrite the tables of real KVMs and QEMUs too, which takes minutes
	$(Q)PYTHONPATH=scripts $(PYTHON) mk/generate-docs --hypervisors
