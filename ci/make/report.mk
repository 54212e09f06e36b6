# Reports and publishing.

$(BUILD)/gate/report/html/page.o: $(addprefix gate/report/html/,page.css page.js shapes.svg)
$(BUILD)/gate/publish/actions.o: ci/recipes/github/publish-forks.yml
$(BUILD)/gate/init/pipeline.o: ci/recipes/github/pull-request.yml $(wildcard ci/recipes/gitlab/*.yml)
$(BUILD)/gate/init/starters.o: $(wildcard config/starters/*.yml)

REPORT_SAMPLES := $(BUILD)/report-samples
REPORT_KINDS ?= red green soak none hostile 500

.PHONY: check-pages bench-reports

check-pages: $(BUILD)/perfgate ## open sample HTML reports in Chromium, and leave screenshots
	@rm -rf $(REPORT_SAMPLES)
	@fixtures/runs/simulate.py $(REPORT_SAMPLES) $(REPORT_KINDS)
	@for kind in $(REPORT_KINDS); do \
		$< report $(REPORT_SAMPLES)/$$kind --format html >$(REPORT_SAMPLES)/$$kind.html || exit 1; done
	@tests/bench/report_pages.py $(REPORT_SAMPLES)

bench-reports: $(BUILD)/perfgate ## time each report format on 500 and 5,000 rows
	@fixtures/runs/simulate.py $(REPORT_SAMPLES) 500 5000
	@hyperfine --shell=none --runs 3 --style none --export-markdown $(REPORT_SAMPLES)/times.md \
		-L rows 500,5000 -L format text,markdown,html,junit,csv,prometheus -n '{format}, {rows} rows' \
		'$< report $(REPORT_SAMPLES)/{rows} --format {format}'
	@cat $(REPORT_SAMPLES)/times.md
