# Plain `make` only builds. `make help` lists the other targets.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := libgit2 libcurl yaml-0.1 libcjson sqlite3 expat libdw zlib

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wno-missing-field-initializers \
	$(if $(STRICT),-Werror)
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm -pthread
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DPERFGATE_VERSION='"$(VERSION)"' -Igate \
	-I$(BUILD)/generated $(LIBRARY_FLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,-z,now

SOURCES := $(filter-out gate/agents/%,$(sort $(wildcard gate/*/*.c gate/*/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/gate/cli/main.o
ARCHIVE := $(BUILD)/libperfgate.a
COMMANDS := $(patsubst gate/cli/cmd_%.c,%,$(filter gate/cli/cmd_%.c,$(SOURCES)))
COMMAND_LIST := $(BUILD)/generated/commands.inc

.PHONY: all clean help FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/perfgate ## build build/perfgate

# From the objects, since an archive would hide two functions of one name.
$(BUILD)/perfgate: $(OBJECTS)
	@echo "  LD $@"
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS)

$(ARCHIVE): $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(COMMAND_LIST)
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c -o $@ $<

# Each gate/cli/cmd_NAME.c is a command. The list is rewritten only when it changes.
$(COMMAND_LIST): FORCE
	@pkg-config --exists $(LIBRARIES) || { \
		echo "Libraries are missing: ci/install-packages build installs or lists them." >&2; exit 1; }
	@mkdir -p $(@D)
	@for name in $(COMMANDS); do echo "COMMAND($$name)"; done >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile ci/make/*.mk | expand -t 26

include $(sort $(wildcard ci/make/*.mk))
-include $(OBJECTS:.o=.d)
