#include "support/test.h"

#include "base/files.h"

static Arena arena;
static Error error;
Arena *const test_arena = &arena;
Error *const test_error = &error;

int test_clean_up(void **state __attribute__((unused))) {
    arena_free(&arena);
    error = (Error){0};
    return 0;
}

bool test_contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

const char *test_or_null(const char *text) {
    return text ? text : "(null)";
}

Bytes test_bytes(const char *text) {
    return (Bytes){text_copy(&arena, text), strlen(text)};
}

static void remove_folder(void *path) {
    folder_remove(path);
}

const char *test_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *path = path_join(&arena, parent ? parent : "/tmp", "unit-test-XXXXXX");
    require(mkdtemp(path), "cannot make %s", path);
    arena_defer(&arena, remove_folder, path);
    return path;
}

const char *test_shared_file(const char *name) {
    const char *folder = getenv("PERFGATE_TEST_DATA");
    const char *path = path_join(&arena, folder ? folder : "../shared/data", name);
    if (!path_exists(path)) {
        print_message("%s is absent, so this check does not run\n", path);
        skip();
    }
    return path;
}
