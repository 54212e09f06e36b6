# Error rates of profiles and change points, and the speed of the history.

TREND_SEED ?= 1
TREND_SERIES ?= 400
TCPD ?= ../shared/data/series/tcpd
TREND_BENCHES := $(patsubst %,$(BUILD)/tests/bench/%_bench,trend history soak)
SOAK_SECONDS ?= 6

.PHONY: bench-trend bench-history bench-soak bench-soak-live

bench-trend: $(BUILD)/tests/bench/trend_bench ## how often profiles and change points are right
	@$< $(TREND_SEED) $(TREND_SERIES) $(TCPD)

bench-history: $(BUILD)/tests/bench/history_bench $(BUILD)/perfgate ## the history's error rates and speed
	@$< $(TREND_SEED) $(TREND_SERIES) $(BUILD)/perfgate

bench-soak: $(BUILD)/tests/bench/soak_bench ## how often the verdict on a seeded soak is right
	@$< $(TREND_SEED) $(TREND_SERIES)

bench-soak-live: $(BUILD)/perfgate $(FAULTY) ## real soaks against each switch of the faulty service
	@tests/bench/soak $(BUILD) $(SOAK_SECONDS)

$(TREND_BENCHES): $(BUILD)/%: %.c $(BUILD)/tests/unit/support.a $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) $(SOURCE_FLAGS) -Itests/unit -Wall -o $@ $^ $(LIBRARY_LIBS)
