.PHONY: bench bench-scale

bench: ## selection, checkout and reports, at the usual size and ten times it
	@ci/install-packages build scorecard test
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(MAKE) --no-print-directory bench-scale bench-reports

bench-scale: $(BUILD)/perfgate
	@tests/bench/scale $< 50
	@tests/bench/scale $< 500
