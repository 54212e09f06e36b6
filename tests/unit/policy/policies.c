#include "policy/policies.h"

Abilities every_ability(void) {
    static bool landed[FEATURE_COUNT];
    static const char *harnesses[] = {"plain", "go", "google-benchmark", "auto"};
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        landed[i] = true;
    return (Abilities){landed, {harnesses, COUNT_OF(harnesses), COUNT_OF(harnesses)}};
}

bool try_policy(const char *text, const char *profile, Policy *policy) {
    Abilities abilities = every_ability();
    return policy_parse_with(test_arena, &abilities, "p.yml", test_bytes(text), profile, policy,
                             test_error);
}

Policy valid_policy(const char *text, const char *profile) {
    Policy policy = {0};
    require(try_policy(text, profile, &policy), "%s\nline %d: %s", text, test_error->line,
            test_error->message);
    return policy;
}
