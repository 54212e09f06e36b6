.PHONY: bench-conform bench-conform-record

bench-conform: $(BUILD)/perfgate ## time sweeps of 2,500 and 25,000 cases beside xargs -P
	@tests/bench/conform $<

bench-conform-record: $(BUILD)/perfgate ## check that a record is the same under any schedule and load
	@tests/bench/conform-record $<
