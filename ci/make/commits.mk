.PHONY: bench-select

bench-select: $(BUILD)/perfgate ## time `select` on 50,000 files and 500 benchmarks
	@tests/bench/select $<
