#include "repo/fixture.h"

#include "base/buffer.h"
#include "base/files.h"
#include "support/test.h"

#include <stdio.h>
#include <unistd.h>

static const char prelude[] =
    "set -e\n"
    "save() { git add -A; git commit -q --allow-empty -m \"$1\"; git tag \"$1\"; }\n";

static void go_back(void *folder) {
    if (chdir(folder) != 0)
        abort();
}

void fixture_start(void) {
    static const char *const settings[][2] = {
        {"GIT_CONFIG_NOSYSTEM", "1"},
        {"GIT_AUTHOR_NAME", "test"},
        {"GIT_AUTHOR_EMAIL", "test@example.invalid"},
        {"GIT_COMMITTER_NAME", "test"},
        {"GIT_COMMITTER_EMAIL", "test@example.invalid"},
        {"GIT_COMMITTER_DATE", "1700000000 +0000"},
        {"GIT_ALLOW_PROTOCOL", "file"},
    };
    static const char *const unwanted[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                           "GIT_CONFIG_COUNT"};
    const char *folder = test_folder();
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        unsetenv(unwanted[i]);
    setenv("HOME", folder, 1);
    setenv("GIT_CONFIG_GLOBAL", path_join(test_arena, folder, "gitconfig"), 1);
    arena_defer(test_arena, go_back, path_absolute(test_arena, "."));
    const char *work = path_join(test_arena, folder, "work");
    assert_ok(folder_make(work, test_error));
    assert_int_equal(chdir(work), 0);
    // Upkeep in the background would change a repository under the test.
    shell("git config --global maintenance.auto false; git init -q -b main --template= .");
}

const char *shell(const char *script) {
    FILE *pipe = popen(text_format(test_arena, "%s%s", prelude, script), "r");
    require(pipe, "cannot start a shell");
    Buffer output = {.arena = test_arena};
    for (int character = fgetc(pipe); character != EOF; character = fgetc(pipe))
        buffer_add_char(&output, (char)character);
    require(pclose(pipe) == 0, "this script failed: %s", script);
    return text_trim(buffer_text(&output));
}

static void close_repo(void *repo) {
    repo_close(repo);
}

Repo *fixture_open(const char *path) {
    Repo *repo = NULL;
    assert_ok(repo_open(path, &repo, test_error));
    arena_defer(test_arena, close_repo, repo);
    return repo;
}

const char *fixture_commit(Repo *repo, const char *name) {
    const char *commit = NULL;
    assert_ok(repo_resolve(test_arena, repo, name, &commit, test_error));
    return commit;
}
