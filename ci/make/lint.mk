# Linters. A file that passed clang-tidy is not checked again until it or a header changes.

LINTED_C := $(sort $(shell find $(wildcard gate tests fixtures) -name '*.c'))
LINTED_HEADERS := $(sort $(shell find $(wildcard gate tests fixtures) -name '*.h'))
SHELL_SCRIPTS = $(shell grep -rlE '^#!.*(/| )(sh|bash|bats)$$' .ci ci tests fixtures gate) \
	$(shell find tests -name '*.bash')
SHIPPED_PYTHON = $(shell find gate -name '*.py')
# The analyser's default depth takes minutes on this many files.
TIDY_FLAGS = $(SOURCE_FLAGS) -Itests/unit -Xclang -analyzer-config -Xclang max-nodes=20000

.PHONY: lint lint-format lint-shell lint-python lint-layers lint-docs lint-musl lint-tidy format

lint: ## formatting, clang-tidy, shellcheck, mypy, musl, the include layers and the docs
	@ci/install-packages build lint
	@$(MAKE) --no-print-directory -j$(JOBS) lint-format lint-layers lint-docs lint-shell lint-python lint-musl lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(LINTED_C) $(LINTED_HEADERS)

lint-layers:
	@ci/check-layers

lint-docs:
	@ci/check-docs

lint-shell:
	@shellcheck -x $(SHELL_SCRIPTS)

lint-python:
	@for file in $(SHIPPED_PYTHON); do \
		/usr/bin/mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $$file || exit 1; done

# The other libraries' headers are the machine's own, and come after musl's.
lint-musl: $(COMMAND_LIST)
	@musl-gcc $(subst -isystem,-idirafter,$(SOURCE_FLAGS)) -idirafter /usr/include \
		-idirafter /usr/include/$$($(CC) -print-multiarch) $(WARNINGS) -Werror -fsyntax-only \
		$(filter gate/%,$(LINTED_C))

lint-tidy: $(LINTED_C:%.c=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(COMMAND_LIST)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CC) $(filter-out -Xclang -analyzer-config max-nodes=%,$(TIDY_FLAGS)) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

format: ## apply the code style
	@clang-format -i $(LINTED_C) $(LINTED_HEADERS)

-include $(LINTED_C:%.c=$(BUILD)/tidy/%.ok.d)
