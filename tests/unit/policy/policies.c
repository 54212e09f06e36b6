#include "policy/policies.h"

bool try_policy(const char *text, const char *profile, Policy *policy) {
    return policy_parse(test_arena, "p.yml", test_bytes(text), profile, policy, test_error);
}

Policy valid_policy(const char *text, const char *profile) {
    Policy policy = {0};
    require(try_policy(text, profile, &policy), "%s\nline %d: %s", text, test_error->line,
            test_error->message);
    return policy;
}
