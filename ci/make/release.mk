# Installing and packaging. The executable carries its drivers and tracers, so it needs no other file.

PREFIX ?= /usr/local
ROOT := $(DESTDIR)$(PREFIX)
ZSH_FOLDER ?= share/zsh/site-functions
RELEASE := perfgate-$(VERSION)
# These keep their places, so that the links between them hold.
DOCUMENTS := README.md CHANGELOG.md gate/README.md $(wildcard gate/docs/*) \
	$(shell find config ci/recipes -type f)
BASH_SCRIPT := share/bash-completion/completions/perfgate
ZSH_SCRIPT := $(ZSH_FOLDER)/_perfgate
FISH_SCRIPT := share/fish/vendor_completions.d/perfgate.fish
MANUAL_PAGE := share/man/man1/perfgate.1

$(BUILD)/gate/cli/cmd_completion.o: $(wildcard gate/cli/shells/*)
$(BUILD)/gate/cli/cmd_manual.o: gate/cli/manual.roff

.PHONY: install uninstall dist deb

$(BUILD)/perfgate.1: $(BUILD)/perfgate
	$< manual >$@

install: $(BUILD)/perfgate $(BUILD)/perfgate.1 ## install under PREFIX (/usr/local), staged in DESTDIR
	install -D -m 755 $(BUILD)/perfgate '$(ROOT)/bin/perfgate'
	@install -D -m 644 $(BUILD)/perfgate.1 '$(ROOT)/$(MANUAL_PAGE)'
	@install -D -m 644 gate/cli/shells/perfgate.bash '$(ROOT)/$(BASH_SCRIPT)'
	@install -D -m 644 gate/cli/shells/perfgate.zsh '$(ROOT)/$(ZSH_SCRIPT)'
	@install -D -m 644 gate/cli/shells/perfgate.fish '$(ROOT)/$(FISH_SCRIPT)'
	@for file in $(DOCUMENTS); do \
		if [ -x $$file ]; then mode=755; else mode=644; fi; \
		install -D -m $$mode $$file '$(ROOT)/share/doc/perfgate/'$$file || exit 1; done

uninstall: ## remove what `make install` put there
	rm -f $(foreach file,bin/perfgate $(MANUAL_PAGE) $(BASH_SCRIPT) $(ZSH_SCRIPT) $(FISH_SCRIPT),'$(ROOT)/$(file)')
	rm -rf '$(ROOT)/share/doc/perfgate'

dist: ## pack the committed source as build/perfgate-VERSION.tar.gz
	@mkdir -p $(BUILD)
	@git diff --quiet HEAD || echo "Uncommitted changes are left out." >&2
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

deb: ## make a Debian package in build/
	@ci/install-packages build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory -j$(JOBS) install PREFIX=/usr \
		DESTDIR='$(abspath $(BUILD))/deb/debian/perfgate' ZSH_FOLDER=share/zsh/vendor-completions
	@ci/pack-deb $(BUILD)/deb $(VERSION) $(BUILD)
