# Error rates of profiles and change points, and the speed of the history.

TREND_SEED ?= 1
TREND_SERIES ?= 400
TCPD ?= ../shared/data/series/tcpd
TREND_BENCHES := $(BUILD)/tests/bench/trend_bench $(BUILD)/tests/bench/history_bench

.PHONY: bench-trend bench-history

bench-trend: $(BUILD)/tests/bench/trend_bench ## how often profiles and change points are right
	@$< $(TREND_SEED) $(TREND_SERIES) $(TCPD)

bench-history: $(BUILD)/tests/bench/history_bench $(BUILD)/perfgate ## the history's error rates and speed
	@$< $(TREND_SEED) $(TREND_SERIES) $(BUILD)/perfgate

$(TREND_BENCHES): $(BUILD)/%: %.c $(BUILD)/tests/unit/support.a $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $(SOURCE_FLAGS) -Itests/unit -Wall -o $@ $^ $(LIBRARY_LIBS)
