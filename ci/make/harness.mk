# The unit-test drivers that the executable carries, and the benchmarks of harnesses and tests.

$(BUILD)/gate/measure/tests_pytest.o: gate/agents/tests/perfgate_pytest.py
$(BUILD)/gate/measure/tests_junit.o: $(wildcard gate/agents/tests/*.java)

.PHONY: bench-harness-read bench-harness-live

bench-harness-read: $(BUILD)/perfgate ## time `read` on 50 MB of each format
	tests/bench/harness-read $(BUILD)/perfgate

bench-harness-live: $(BUILD)/perfgate ## gate real harnesses and unit tests, one row 20% slower
	tests/bench/harness-live $(BUILD)/perfgate
