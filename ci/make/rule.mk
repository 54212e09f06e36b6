# Error rates of the decision, on simulated suites.

RULE_SEED ?= 1
RULE_SUITES ?= 400
RULE_ONLY ?= *
JMH_FORKS ?= ../shared/data/series/jmh-forks/forks.csv

.PHONY: bench-rule

bench-rule: $(BUILD)/tests/bench/rule_bench ## how often the decision is wrong, by simulation
	@$< $(RULE_SEED) $(RULE_SUITES) $(JMH_FORKS) '$(RULE_ONLY)'

$(BUILD)/tests/bench/rule_bench: tests/bench/rule_bench.c $(BUILD)/tests/unit/support.a $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $(SOURCE_FLAGS) -Itests/unit -Wall -o $@ $^ $(LIBRARY_LIBS)
