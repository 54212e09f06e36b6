#include "init/draft.h"
#include "init/starters.h"

#include <string.h>

#define TEST_FILES "test_*.py *_test.py"
// More files than this are named by their top folders.
#define MOST_FILES 8

Pairs python_own_sources(const Draft *draft) {
    bool has_src = survey_match(draft->survey, "/src/**/*.py").count > 0;
    Pairs env = {0};
    VEC_PUSH(draft->arena, &env, (Pair){"PYTHONPATH", has_src ? "{tree}/src:{tree}" : "{tree}"});
    return env;
}

static Strings few_paths(Arena *arena, const Strings *files) {
    if (files->count <= MOST_FILES)
        return *files;
    Strings tops = {0};
    VEC_EACH (file, files) {
        const char *top = text_slice(arena, *file, strcspn(*file, "/"));
        if (!strings_contain(&tops, top))
            VEC_PUSH(arena, &tops, top);
    }
    return tops;
}

static bool uses_benchmark_fixture(const Draft *draft, const char *file) {
    Arena scratch = {0};
    const char *source = survey_read(&scratch, draft->survey, file);
    bool uses = strstr(source, "def test") &&
                (strstr(source, " benchmark(") || strstr(source, "\tbenchmark(") ||
                 strstr(source, "benchmark.pedantic(") || strstr(source, "@benchmark\n"));
    arena_free(&scratch);
    return uses;
}

static void find_benchmarks(Draft *draft) {
    Arena *arena = draft->arena;
    Strings candidates = survey_match(draft->survey, TEST_FILES " bench*.py *_bench*.py"),
            files = {0};
    VEC_EACH (file, &candidates)
        if (uses_benchmark_fixture(draft, *file))
            VEC_PUSH(arena, &files, text_shell_quote(arena, *file));
    if (files.count == 0)
        return;
    draft_step(draft, "The Python benchmarks count CPU time. Drop --benchmark-timer if the code "
                      "waits or uses threads.");
    draft_propose(draft, (Proposal){.name = "python",
                                    .about = "the tests that use pytest-benchmark",
                                    .run = text_format(arena, "python3 -m pytest %s %s",
                                                       text_join(arena, &files, " "),
                                                       starter_options(arena, "pytest-benchmark")),
                                    .harness = "pytest-benchmark",
                                    .env = python_own_sources(draft)});
}

static void find_tests(Draft *draft) {
    Strings files = survey_grep(draft->survey, TEST_FILES, "def test");
    if (files.count)
        draft_propose(draft, (Proposal){.name = "pytest",
                                        .about = "each of pytest's tests",
                                        .runner = "pytest",
                                        .match = few_paths(draft->arena, &files),
                                        .env = python_own_sources(draft)});
}

const Ecosystem python_ecosystem = {find_benchmarks, find_tests};
