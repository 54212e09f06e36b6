# The demo, and the programs of known cost that tests and benchmarks measure.

WORKLOAD := $(BUILD)/fixtures/workloads/workload

.PHONY: demo

demo: ## install what is missing, build, and gate a harmless commit and a slow one
	@ci/install-packages build
	@echo "Building perfgate"
	@$(MAKE) --no-print-directory -j$(JOBS) all >/dev/null
	@fixtures/demo/show $(BUILD)/perfgate $(BUILD)/demo

test-programs: $(WORKLOAD)

# Never sanitized: its cost is what is being measured.
$(WORKLOAD): fixtures/workloads/workload.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -g -Wall -pthread -o $@ $<
