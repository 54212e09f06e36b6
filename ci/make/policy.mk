# Files made from the table in gate/policy/keys.c. tests/e2e/check.bats fails when they are stale.

.PHONY: policy-files

policy-files: $(BUILD)/perfgate ## regenerate the policy's schema, reference and key tables
	$(BUILD)/perfgate check --schema >config/perfgate.schema.json
	$(BUILD)/perfgate check --reference >config/reference.yml
	$(BUILD)/perfgate check --keys >$(BUILD)/keys.md
	sed -i -e '/^<!-- keys:/,/^<!-- end of keys/{//!d}' -e '/^<!-- keys:/r $(BUILD)/keys.md' \
		gate/docs/policy.md
