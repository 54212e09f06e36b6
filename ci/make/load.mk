# Services: the fixtures, the example and the benchmarks of the load generator.

FAULTY := $(BUILD)/fixtures/faulty/faulty
HTTP_CORE := fixtures/http/server.c fixtures/http/server.h

test-programs: $(FAULTY)

# Never sanitized: a sanitizer's own memory would hide the leaks that it is there to show.
$(FAULTY): $(wildcard fixtures/faulty/*.[ch]) $(HTTP_CORE)
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -g -o $@ $(filter %.c,$^) -lm -pthread

$(BUILD)/tests/bench/load_generator: $(BUILD)/tests/bench/load_generator.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS)

.PHONY: bench-load bench-loans example-loans

bench-load: $(BUILD)/tests/bench/load_generator $(FAULTY) ## the load generator beside hey and wrk
	@tests/bench/load $(BUILD)

bench-loans: $(BUILD)/perfgate ## 20 red and 20 green verdicts on the loan service (15 minutes)
	@tests/bench/loans $(BUILD) clear rest

example-loans: $(BUILD)/perfgate ## gate the loan service, whose last commit adds a query
	@fixtures/loans/example $< $(BUILD)/example-loans

-include $(BUILD)/tests/bench/load_generator.d
