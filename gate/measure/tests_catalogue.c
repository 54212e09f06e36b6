#include "measure/tests_catalogue.h"

#include "base/glob.h"
#include "base/map.h"

#include <string.h>

#define SEPARATORS "./:$["

// An entry of `match` names a test, or what holds it: a package, a class, a folder or a file. It
// may leave out what stands before that, as "ParserTest" does its package.
static bool entry_matches(Arena *arena, const char *entry, const char *name) {
    char *spelt = text_replace(arena, text_starts_with(entry, "./") ? entry + 2 : entry, "#", ".");
    if (text_ends_with(spelt, "/"))
        spelt[strlen(spelt) - 1] = '\0';
    char *part = text_copy(arena, name);
    size_t parameters = strcspn(name, "[");
    for (size_t start = 0; start < parameters; start += strcspn(name + start, SEPARATORS) + 1) {
        for (size_t end = start; end < parameters;) {
            end += 1 + strcspn(name + end + 1, SEPARATORS);
            part[end] = '\0';
            bool matches = glob_match_name(spelt, part + start);
            part[end] = name[end];
            if (matches || glob_match_name(spelt, name + start))
                return true;
        }
    }
    return false;
}

// Where pytest was given whole files, all that it found is wanted, whatever root it names them
// from.
static bool is_wanted(const Benchmark *benchmark, bool paths_given, const TestEntry *test) {
    if (!rules_row_enabled(&benchmark->rules, test->name))
        return false;
    if (!benchmark->tests.match.count || benchmark->tests.runner == RUNNER_EXEC ||
        (paths_given && test->broken))
        return true;
    Arena arena = {0};
    bool wanted = false, whole_files = paths_given;
    VEC_EACH (entry, &benchmark->tests.match) {
        whole_files &= !strstr(*entry, "::");
        wanted = wanted || entry_matches(&arena, *entry, test->name);
    }
    arena_free(&arena);
    return wanted || whole_files;
}

typedef struct {
    Arena *arena;
    Tests tests;
    Map indexes;
} Catalogue;

static Test *find_or_add(Catalogue *catalogue, const char *name) {
    size_t index = catalogue->tests.count;
    if (!map_find(&catalogue->indexes, name, &index)) {
        Test test = {.name = text_copy(catalogue->arena, name)};
        VEC_PUSH(catalogue->arena, &catalogue->tests, test);
        map_put(catalogue->arena, &catalogue->indexes, test.name, index);
    }
    return &catalogue->tests.items[index];
}

// Overloaded methods share a name.
static void add_test(Catalogue *catalogue, Arm arm, const TestEntry *entry) {
    Test *test = find_or_add(catalogue, entry->name);
    for (int number = 2; test->keys[arm] && !text_equal(test->keys[arm], entry->key); number++)
        test = find_or_add(catalogue, text_format(catalogue->arena, "%s #%d", entry->name, number));
    test->keys[arm] = text_copy(catalogue->arena, entry->key);
}

// The tests that other arms have in a class or a file fail where it cannot be loaded.
static bool fail_tests_in(Catalogue *catalogue, Arm arm, const TestEntry *entry) {
    bool any = false;
    VEC_EACH (test, &catalogue->tests) {
        if (test->keys[arm] || !text_starts_with(test->name, entry->name) ||
            !strchr(".:/", test->name[strlen(entry->name)]))
            continue;
        test->broken[arm] = text_copy(catalogue->arena, entry->broken);
        any = true;
    }
    return any;
}

static bool is_shared(const Test *test) {
    return test->keys[ARM_BASE] && test->keys[ARM_CANDIDATE];
}

Tests tests_catalogue(Arena *arena, const Benchmark *benchmark, bool paths_given,
                      const TestEntries listed[ARM_COUNT]) {
    Catalogue catalogue = {.arena = arena};
    EACH_ARM (arm)
        VEC_EACH (entry, &listed[arm])
            if (!entry->broken && is_wanted(benchmark, paths_given, entry))
                add_test(&catalogue, arm, entry);
    EACH_ARM (arm)
        VEC_EACH (entry, &listed[arm])
            if (entry->broken && !fail_tests_in(&catalogue, arm, entry) &&
                is_wanted(benchmark, paths_given, entry))
                find_or_add(&catalogue, entry->name)->broken[arm] = text_copy(arena, entry->broken);
    Tests ordered = {0};
    for (int shared = 1; shared >= 0; shared--)
        VEC_EACH (test, &catalogue.tests)
            if (is_shared(test) == shared)
                VEC_PUSH(arena, &ordered, *test);
    return ordered;
}
