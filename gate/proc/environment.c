#include "proc/environment.h"

#include "base/secrets.h"

#include <string.h>
#include <unistd.h>

// A stale PWD or a hook's GIT_DIR would lead a program back into the user's checkout.
static bool tells_how_started(const char *name) {
    static const char *const names[] = {"PWD",
                                        "OLDPWD",
                                        "_",
                                        "MAKEFLAGS",
                                        "MFLAGS",
                                        "MAKELEVEL",
                                        "MAKEOVERRIDES",
                                        "GIT_DIR",
                                        "GIT_WORK_TREE",
                                        "GIT_INDEX_FILE",
                                        "GIT_PREFIX",
                                        "GIT_COMMON_DIR",
                                        "GIT_OBJECT_DIRECTORY"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

Strings environment_inherited(Arena *arena) {
    Strings environment = {0};
    for (char **variable = environ; *variable; variable++) {
        const char *name = text_slice(arena, *variable, strcspn(*variable, "="));
        if (!tells_how_started(name) && !secret_is_token_name(name))
            VEC_PUSH(arena, &environment, *variable);
    }
    return environment;
}

static const char **find(const Strings *environment, const char *name) {
    size_t length = strlen(name);
    VEC_EACH (variable, environment)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return variable;
    return NULL;
}

void environment_set(Arena *arena, Strings *environment, const char *name, const char *value) {
    const char *variable = text_format(arena, "%s=%s", name, value);
    const char **known = find(environment, name);
    if (known)
        *known = variable;
    else
        VEC_PUSH(arena, environment, variable);
}

const char *environment_get(const Strings *environment, const char *name) {
    const char **variable = find(environment, name);
    return variable ? *variable + strlen(name) + 1 : NULL;
}
