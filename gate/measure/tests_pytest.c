// Finding the project's pytest, and starting it with the driver as a plugin.
#include "measure/tests_driver.h"

#include "base/embed.h"
#include "base/files.h"
#include "proc/environment.h"

#include <string.h>

EMBED(pytest_plugin, "gate/agents/tests/perfgate_pytest.py");

static bool find_pytest(Bench *bench, TestDriver *driver, Error *error) {
    static const char *const usual[] = {".venv/bin/python", "venv/bin/python", "python3",
                                        "python",           "pytest",          "pytest-3"};
    const Command *given = &bench->benchmark->tests.command;
    ProcessOutcome outcome = {0};
    for (size_t i = 0; i < (command_is_set(given) ? 1 : COUNT_OF(usual)); i++) {
        Command command = command_is_set(given) ? *given : (Command){.text = usual[i]};
        const char *shown = command_describe(bench->arena, &command);
        const char *last = strrchr(shown, '/');
        // A folder on the way to the interpreter may well have "pytest" in its name.
        bool is_pytest = strstr(shown, " pytest") || strstr(last ? last : shown, "pytest") ||
                         strstr(shown, "/pytest ") || strstr(shown, "py.test");
        driver->start =
            is_pytest ? command : test_command_with(bench->arena, &command, &WORDS("-m", "pytest"));
        if (!test_command_run(bench, test_reference_arm(bench), &driver->start, &WORDS("--version"),
                              &outcome, error))
            return false;
        bool missing = outcome.end == PROCESS_NOT_STARTED || outcome.code == 127 ||
                       strstr(outcome.tail, "No module named pytest");
        if (!missing)
            return true;
    }
    if (command_is_set(given)) {
        error_set(error, ERROR_MEASUREMENT,
                  outcome.end == PROCESS_NOT_STARTED ? "%s: `%s` cannot be started"
                                                     : "%s: `%s` does not have pytest",
                  bench->benchmark->name, command_describe(bench->arena, given));
        error_set_detail(error, outcome.tail);
    } else {
        error_set(error, ERROR_MEASUREMENT, "%s: found no Python that has pytest",
                  bench->benchmark->name);
    }
    return HINT(error, "Install pytest, or set `tests.command` to the project's Python, such as "
                       "{root}/.venv/bin/python.");
}

// Whether each entry of `match` is a file, a folder or a node id in some arm.
static bool are_paths(const Bench *bench) {
    VEC_EACH (entry, &bench->benchmark->tests.match) {
        const char *path = text_slice(bench->arena, *entry, strcspn(*entry, ":"));
        bool exists = false;
        EACH_ARM (arm)
            exists |= bench_has_arm(bench, arm) &&
                      test_paths_matching(bench->arena, bench, arm, path).count;
        if (!exists || strpbrk(*entry + strlen(path), "*?") || *path == '*' || strstr(path, "**"))
            return false;
    }
    return true;
}

bool pytest_install(Bench *bench, TestDriver *driver, Error *error) {
    EACH_ARM (arm)
        if (bench_has_arm(bench, arm) &&
            !test_driver_write(bench->arena, test_driver_folder(bench->arena, bench, arm),
                               "perfgate_pytest.py", pytest_plugin, error))
            return false;
    driver->paths_given = are_paths(bench);
    return find_pytest(bench, driver, error);
}

// pytest refuses a node id that an arm lacks, so it gets only files; the catalogue picks the tests.
bool pytest_spec(Arena *arena, Bench *bench, const TestDriver *driver, Arm arm, ProcessSpec *spec,
                 Error *error) {
    const char *folder = test_driver_folder(arena, bench, arm);
    Strings arguments = {0};
    VEC_PUSH(arena, &arguments, "-p");
    VEC_PUSH(arena, &arguments, "perfgate_pytest");
    VEC_EACH (entry, &bench->benchmark->tests.match) {
        Strings paths =
            test_paths_matching(arena, bench, arm, text_slice(arena, *entry, strcspn(*entry, ":")));
        for (size_t i = 0; driver->paths_given && i < paths.count; i++)
            if (!strings_contain(&arguments, paths.items[i]))
                VEC_PUSH(arena, &arguments, paths.items[i]);
    }
    if (driver->paths_given && bench->benchmark->tests.match.count && arguments.count == 2)
        VEC_PUSH(arena, &arguments, "--ignore-glob=*");
    if (!test_command_spec(arena, bench, arm, &driver->start, &arguments, spec, error))
        return false;
    const char *path = environment_get(&spec->environment, "PYTHONPATH");
    environment_set(arena, &spec->environment, "PYTHONPATH",
                    path && *path ? text_format(arena, "%s:%s", path, folder) : folder);
    environment_set(arena, &spec->environment, "PERFGATE_PIPES", folder);
    environment_set(arena, &spec->environment, "PERFGATE_TEST_TREE", bench->sites[arm].tree);
    environment_set(arena, &spec->environment, "PERFGATE_TEST_CHECKOUT", bench->sites[arm].root);
    return true;
}
