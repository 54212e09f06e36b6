# `select: trace`: the agents that perfgate carries, and the mutation benchmark.

FOOTPRINT_OBJECTS := $(BUILD)/gate/trace/footprint
JVM_FOOTPRINT_AGENT := $(BUILD)/generated/footprint-jvm.so

# It runs inside the JVM, so CFLAGS, with any sanitizer in them, stay out.
$(JVM_FOOTPRINT_AGENT): gate/agents/footprint/jvm.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -shared -fPIC -s -o $@ $<

$(FOOTPRINT_OBJECTS)/jvm.o: $(JVM_FOOTPRINT_AGENT)
$(FOOTPRINT_OBJECTS)/jvm.o: SOURCE_FLAGS += -Wa,-I$(BUILD)/generated
$(FOOTPRINT_OBJECTS)/python.o: gate/agents/footprint/sitecustomize.py
$(FOOTPRINT_OBJECTS)/node.o: gate/agents/footprint/node.cjs

.PHONY: bench-mutation
bench-mutation: $(BUILD)/perfgate ## what `select: trace` misses and skips; PROJECTS= names folders
	/usr/bin/python3 -B tests/bench/mutation.py --perfgate $< $(PROJECTS)
