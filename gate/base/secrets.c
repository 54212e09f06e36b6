#include "base/secrets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Hiding a shorter value, such as "1", would shred every message that holds it.
enum { SHORTEST_SECRET = 6 };

static Arena secret_arena;
static Strings withdrawn; // NAME=VALUE
static Strings secrets;

bool secret_is_token_name(const char *name) {
    static const char *const exact[] = {
        "SYSTEM_ACCESSTOKEN", "PRIVATE_TOKEN", "CI_JOB_JWT", "CI_JOB_JWT_V1",
        "CI_JOB_JWT_V2",      "GITHUB_PAT",    "GH_PAT",     "SLACK_WEBHOOK_URL"};
    static const char *const owners[] = {
        "GITHUB_", "GH_",        "GITLAB_", "GL_",       "GLAB_",  "CI_",        "ACTIONS_",
        "INPUT_",  "BUILDKITE_", "CIRCLE_", "PERFGATE_", "GITEA_", "BITBUCKET_", "FORGEJO_"};
    static const char *const kinds[] = {"TOKEN", "PASSWORD", "SECRET", "WEBHOOK"};
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        if (text_equal(name, exact[i]))
            return true;
    bool owned = strstr(name, "_GITHUB_") || strstr(name, "_GITLAB_");
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        owned = owned || text_starts_with(name, owners[i]);
    for (size_t i = 0; owned && i < COUNT_OF(kinds); i++)
        if (strstr(name, kinds[i]))
            return true;
    return false;
}

void secrets_remember(const char *value) {
    if (strlen(value) >= SHORTEST_SECRET && !strings_contain(&secrets, value))
        VEC_PUSH(&secret_arena, &secrets, text_copy(&secret_arena, value));
}

static bool holds_secret(const char *text) {
    VEC_EACH (secret, &secrets)
        if (strstr(text, *secret))
            return true;
    return false;
}

static bool names_token(const char *variable) {
    return secret_is_token_name(text_slice(&secret_arena, variable, strcspn(variable, "=")));
}

static char *value_of(char *variable) {
    char *equals = strchrnul(variable, '=');
    return equals + (*equals != '\0');
}

void secrets_withdraw(void) {
    for (char **variable = environ; *variable; variable++)
        if (names_token(*variable))
            secrets_remember(value_of(*variable));
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        char *value = value_of(*variable);
        if (names_token(*variable) || holds_secret(value)) {
            VEC_PUSH(&secret_arena, &withdrawn, text_copy(&secret_arena, *variable));
            memset(value, 0, strlen(value)); // these bytes are what /proc/PID/environ shows
        } else {
            *kept++ = *variable;
        }
    }
    *kept = NULL;
}

const char *secret_getenv(const char *name) {
    size_t length = strlen(name);
    VEC_EACH (variable, &withdrawn)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    return getenv(name);
}

const char *secrets_redact(Arena *arena, const char *text) {
    VEC_EACH (secret, &secrets)
        if (strstr(text, *secret))
            text = text_replace(arena, text, *secret, "***");
    return text;
}

bool secrets_withdrawn(void) {
    return withdrawn.count > 0;
}
