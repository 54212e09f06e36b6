# Benchmarks of the gate's own accuracy and cost. They are not tests: run them on an idle machine.

BENCH_PYTHON := BUILD=$(BUILD) /usr/bin/python3

.PHONY: scorecard scorecard-short bench-traps bench-gate bench-rig

scorecard: bench-rig ## wrong verdicts against the peers: 256 trials, about two hours
	$(BENCH_PYTHON) tests/bench/scorecard.py $(SCORECARD)

scorecard-short: bench-rig ## as many of those trials as fit in ten minutes
	$(BENCH_PYTHON) tests/bench/scorecard.py --seconds 450 $(SCORECARD)

bench-traps: bench-rig ## programs that fool plain lockstep, under pairing: auto
	$(BENCH_PYTHON) tests/bench/traps.py $(TRAPS)

bench-gate: bench-rig ## lockstep's noise against solo's, and perfgate's own cost
	$(BENCH_PYTHON) tests/bench/gate_cost.py

bench-rig:
	@ci/install-packages build scorecard
	@$(MAKE) --no-print-directory -j$(JOBS) all $(WORKLOAD) $(BUILD)/tests/bench/rotate \
		$(BUILD)/fixtures/workloads/Words.class

$(BUILD)/tests/bench/rotate: tests/bench/rotate.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -o $@ $<

$(BUILD)/fixtures/workloads/Words.class: fixtures/workloads/Words.java
	javac -d $(@D) $<
