# The vendor name tables, from the installed libpfm4 and from any event lists that are named:
#   PERFMON_DIR      a copy of Intel's perfmon repository
#   PERF_EVENTS_DIR  tools/perf/pmu-events/arch/x86 in Linux's source, for AMD's lists
# Both are remembered until they are set again (to nothing, to forget them) or `make clean`.

PERFMON_DIR ?= $(file <$(BUILD)/generated/PERFMON_DIR)
PERF_EVENTS_DIR ?= $(file <$(BUILD)/generated/PERF_EVENTS_DIR)

PMU_TABLES := $(BUILD)/generated/pmu_tables.c

# A variable's value as one word for the shell, with a leading ~ expanded.
folder_word = '$(subst ','\'',$(if $(filter ~/%,$(firstword $(1))),$(subst ~/,$(HOME)/,$(1)),$(1)))'
TABLE_LISTS := $(if $(PERFMON_DIR),--perfmon $(call folder_word,$(PERFMON_DIR))) \
	$(if $(PERF_EVENTS_DIR),--perf-events $(call folder_word,$(PERF_EVENTS_DIR)))

$(PMU_TABLES): $(wildcard scripts/event_tables/*.* scripts/event_tables/names/*) \
		$(BUILD)/generated/pmu_tables.inputs
	$(Q)PYTHONPATH=scripts $(PYTHON) -B -m event_tables $(TABLE_LISTS) $@
	@printf %s $(call folder_word,$(PERFMON_DIR)) >$(@D)/PERFMON_DIR
	@printf %s $(call folder_word,$(PERF_EVENTS_DIR)) >$(@D)/PERF_EVENTS_DIR

# Rewritten only when the inputs from outside the tree change, which is what rebuilds the tables.
$(BUILD)/generated/pmu_tables.inputs: check-table-inputs
	@mkdir -p $(@D)
	@{ stat -Lc '%n %s %Y' /usr/lib/*/libpfm.so.4 /usr/lib*/libpfm.so.4; \
	   set -- $(TABLE_LISTS); \
	   while [ $$# -gt 0 ]; do \
	       echo "$$1 $$2"; \
	       find -L "$$2" \( -name '*.json' -o -name mapfile.csv \) -printf '%p %s %T@\n' | sort; \
	       shift 2; \
	   done; } >$@.$$$$ 2>/dev/null; \
	 if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

.PHONY: check-table-inputs

.PHONY: tables
tables: ## fetch the vendors' events and metrics, so that `make install` and `make deb` include them
	@mkdir -p $(BUILD)
	$(Q)scripts/bareperf tables -o $(BUILD)/bareperf.tables
