// git's safe.directory setting, in all its forms: a path, `*`, a folder ending in `/*`, and an
// empty value that cancels those before it. A repository's own settings have no say.
#include "repo/internal.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SETTING "safe.directory"

typedef struct {
    Arena arena;
    const char *root;
    bool safe;
} Judgement;

static void weigh(Judgement *judgement, const char *value) {
    const char *home = getenv("HOME");
    if (!value || !*value) {
        judgement->safe = false;
        return;
    }
    if (home && text_starts_with(value, "~/"))
        value = path_join(&judgement->arena, home, value + 2);
    char *real = value[0] == '/' ? realpath(value, NULL) : NULL;
    judgement->safe |=
        text_equal(value, "*") || text_equal(real, judgement->root) ||
        (text_ends_with(value, "/*") && strncmp(judgement->root, value, strlen(value) - 1) == 0);
    free(real);
}

static int weigh_entry(const git_config_entry *entry, void *judgement) {
    weigh(judgement, entry->value);
    return 0;
}

static void weigh_file(Judgement *judgement, const char *path) {
    git_config *config = NULL;
    if (git_config_open_ondisk(&config, path) == 0)
        git_config_get_multivar_foreach(config, SETTING, NULL, weigh_entry, judgement);
    git_config_free(config);
}

static void weigh_found_file(Judgement *judgement, int (*find)(git_buf *)) {
    git_buf path = {0};
    if (find(&path) == 0)
        weigh_file(judgement, path.ptr);
    git_buf_dispose(&path);
}

static void weigh_variables(Judgement *judgement) {
    const char *count_text = getenv("GIT_CONFIG_COUNT");
    long count = count_text ? strtol(count_text, NULL, 10) : 0;
    for (long i = 0; i < count; i++) {
        const char *key = getenv(text_format(&judgement->arena, "GIT_CONFIG_KEY_%ld", i));
        if (!key)
            return;
        if (strcasecmp(key, SETTING) == 0)
            weigh(judgement, getenv(text_format(&judgement->arena, "GIT_CONFIG_VALUE_%ld", i)));
    }
}

bool folder_is_declared_safe(const char *root) {
    Judgement judgement = {.root = root};
    const char *system = getenv("GIT_CONFIG_SYSTEM");
    const char *global = getenv("GIT_CONFIG_GLOBAL");
    if (!getenv("GIT_CONFIG_NOSYSTEM")) {
        if (system)
            weigh_file(&judgement, system);
        else
            weigh_found_file(&judgement, git_config_find_system);
    }
    if (global) {
        weigh_file(&judgement, global);
    } else {
        weigh_found_file(&judgement, git_config_find_xdg);
        weigh_found_file(&judgement, git_config_find_global);
    }
    weigh_variables(&judgement);
    arena_free(&judgement.arena);
    return judgement.safe;
}
