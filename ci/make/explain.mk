# The profiling agents, which the executable carries, and the benchmarks of explain and bisect.

PROFILE_AGENTS := gate/agents/profile
PROFILE_OBJECTS := $(BUILD)/gate/trace/profile

# They are loaded into the user's programs, so they never take CFLAGS's sanitizers.
$(BUILD)/$(PROFILE_AGENTS)/%.so: $(PROFILE_AGENTS)/%.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -s -shared -fPIC -o $@ $< -pthread -ldl

SOURCE_FLAGS += -DAGENT_BUILD_FOLDER='"$(BUILD)/$(PROFILE_AGENTS)"'
$(PROFILE_OBJECTS)/native.o: $(BUILD)/$(PROFILE_AGENTS)/call_timer.so
$(PROFILE_OBJECTS)/recorder.o: $(BUILD)/$(PROFILE_AGENTS)/keep_agents.so
$(PROFILE_OBJECTS)/python.o: $(PROFILE_AGENTS)/sitecustomize.py
$(PROFILE_OBJECTS)/node.o: $(PROFILE_AGENTS)/node_sampler.cjs
$(PROFILE_OBJECTS)/jvm.o: $(wildcard $(PROFILE_AGENTS)/*.java $(PROFILE_AGENTS)/*.jfc)

.PHONY: bench-explain bench-bisect

bench-explain: $(BUILD)/perfgate ## how often explain ranks a planted slowdown first, in each runtime and mode
	@tests/bench/explain $<

bench-bisect: $(BUILD)/perfgate ## how often bisect finds the slow commit among 64
	@tests/bench/bisect $<
