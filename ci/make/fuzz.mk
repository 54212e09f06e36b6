# libFuzzer on every parser. The regular tests replay the inputs that are kept.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $$($(FUZZ_BUILD)/fuzzer)
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz fuzzer

fuzz: fuzzer ## fuzz each of FUZZ_TARGETS for FUZZ_SECONDS, under ASan and UBSan
	@printf '%s\n' $(FUZZ_TARGETS) | xargs -n 1 -P $(JOBS) tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS)

fuzzer:
	@ci/install-packages build test fuzz
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(FUZZ_BUILD) CC=$(CLANG) \
		CFLAGS='$(FUZZ_FLAGS)' $(FUZZ_BUILD)/fuzzer

CLANG ?= clang
FUZZ_FLAGS = $(SANITIZERS) -fsanitize=fuzzer-no-link

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/entry.o $(BUILD)/tests/fuzz/targets.o $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/tests/unit/support.a: $(BUILD)/tests/fuzz/targets.o

-include $(BUILD)/tests/fuzz/targets.d
