// A change can turn itself green by editing the policy, so a report says when it does.
#include "policy/loosening.h"

#include "base/glob.h"
#include "policy/acceptances.h"

#include <string.h>

#define SUBJECTS_SHOWN 3

void loosening_note(Comparison *comparison, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *change = text_vformat(comparison->arena, format, values);
    va_end(values);
    size_t position = comparison->found.count;
    if (!map_find(&comparison->index, change, &position)) {
        position = comparison->found.count;
        map_put(comparison->arena, &comparison->index, change, position);
        VEC_PUSH(comparison->arena, &comparison->found, (Loosening){.change = change});
    }
    Strings *subjects = &comparison->found.items[position].subjects;
    if (comparison->subject && (!subjects->count || *vec_last(subjects) != comparison->subject))
        VEC_PUSH(comparison->arena, subjects, comparison->subject);
}

static bool same_strings(const Strings *left, const Strings *right) {
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = text_equal(left->items[i], right->items[i]);
    return same;
}

static bool same_pairs(const Pairs *left, const Pairs *right) {
    size_t shared = 0;
    VEC_EACH (one, left) {
        VEC_EACH (other, right)
            shared += text_equal(one->name, other->name) && text_equal(one->value, other->value);
    }
    return shared == left->count && shared == right->count;
}

static bool has_all(const Integers *set, const Integers *wanted) {
    VEC_EACH (number, wanted) {
        bool found = false;
        VEC_EACH (member, set)
            found |= *member == *number;
        if (!found)
            return false;
    }
    return true;
}

// Takes the glob's own spelling for a path that it matches, at depth too if it floats.
static bool covers(Arena *arena, const Strings *globs, const char *glob) {
    const char *slash = strchr(glob, '/');
    const char *path =
        text_format(arena, "%s%s", glob + (*glob == '/'), text_ends_with(glob, "/") ? "*" : "");
    return glob_match_list(globs, path, false) &&
           ((slash && slash[1]) ||
            glob_match_list(globs, text_format(arena, "*/*/%s", path), false));
}

// A glob for files that `wide` matches and `narrow` does not, or NULL.
static const char *uncovered(Arena *arena, const Strings *wide, const Strings *narrow) {
    if (same_strings(wide, narrow))
        return NULL;
    VEC_EACH (glob, wide) {
        if (**glob != '!' && !strings_contain(narrow, *glob) && !covers(arena, narrow, *glob))
            return *glob;
    }
    VEC_EACH (glob, narrow) {
        if (**glob == '!' && wide->count > 0 && !strings_contain(wide, *glob))
            return *glob + 1;
    }
    return NULL;
}

static void compare_globs(Comparison *comparison, const char *change, const Strings *wide,
                          const Strings *narrow) {
    const char *glob = uncovered(comparison->arena, wide, narrow);
    if (glob)
        loosening_note(comparison, "%s %s", change, glob);
}

// With no `paths`, every change selects it.
static void compare_paths(Comparison *comparison, const Strings *base, const Strings *candidate) {
    if (candidate->count > 0 && base->count == 0)
        loosening_note(comparison, "paths now narrows what selects it");
    else if (candidate->count > 0)
        compare_globs(comparison, "paths no longer covers", base, candidate);
}

static void note_changed(Comparison *comparison, const char *key, bool same) {
    if (!same)
        loosening_note(comparison, "%s is changed, which may change what is measured", key);
}

static void compare_commands(Comparison *comparison, const char *key, const Command *base,
                             const Command *candidate) {
    note_changed(comparison, key,
                 text_equal(base->text, candidate->text) &&
                     same_strings(&base->words, &candidate->words));
}

static void note_amounts(Comparison *comparison, const char *key, const char *unit, double base,
                         double candidate) {
    loosening_note(comparison, "%s goes from %s to %s", key,
                   quantity_format(comparison->arena, base, unit),
                   quantity_format(comparison->arena, candidate, unit));
}

static void note_if_less(Comparison *comparison, const char *key, const char *unit, double base,
                         double candidate) {
    if (candidate < base)
        note_amounts(comparison, key, unit, base, candidate);
}

static void note_if_more(Comparison *comparison, const char *key, const char *unit, double base,
                         double candidate) {
    if (candidate > base)
        note_amounts(comparison, key, unit, base, candidate);
}

static void compare_surroundings(Comparison *comparison, const Surroundings *base,
                                 const Surroundings *candidate) {
    note_changed(comparison, "dir", text_equal(base->dir, candidate->dir));
    note_changed(comparison, "stdin", text_equal(base->stdin_path, candidate->stdin_path));
    note_changed(comparison, "env",
                 base->env_clear == candidate->env_clear &&
                     same_pairs(&base->env, &candidate->env));
    const Limits *before = &base->stop_at, *after = &candidate->stop_at;
    note_if_more(comparison, "stop_at.cpu", UNIT_SECONDS, before->cpu, after->cpu);
    note_if_more(comparison, "stop_at.memory", UNIT_BYTES, before->memory, after->memory);
    note_if_more(comparison, "stop_at.output", UNIT_BYTES, before->output, after->output);
    if (after->cpu <= before->cpu)
        note_if_more(comparison, "stop_at.wall", UNIT_SECONDS, before->wall, after->wall);
}

static bool same_request(const RequestSettings *base, const RequestSettings *candidate) {
    return text_equal(base->path, candidate->path) && text_equal(base->method, candidate->method) &&
           text_equal(base->body, candidate->body) &&
           text_equal(base->body_file, candidate->body_file) && base->weight == candidate->weight &&
           same_pairs(&base->headers, &candidate->headers) &&
           has_all(&base->expect_status, &candidate->expect_status) &&
           (candidate->expect_status.count > 0 || base->expect_status.count == 0);
}

static void compare_loads(Comparison *comparison, const LoadSettings *base,
                          const LoadSettings *candidate) {
    note_if_less(comparison, "load.rate", UNIT_RATE, base->rate, candidate->rate);
    note_if_less(comparison, "load.duration", UNIT_SECONDS, base->duration, candidate->duration);
    note_if_less(comparison, "load.connections", "", base->connections, candidate->connections);
    note_if_more(comparison, "load.timeout", UNIT_SECONDS, base->timeout, candidate->timeout);
    bool same = base->requests.count == candidate->requests.count;
    for (size_t i = 0; same && i < base->requests.count; i++)
        same = same_request(&base->requests.items[i], &candidate->requests.items[i]);
    note_changed(comparison, "load.requests", same);
}

static void compare_workloads(Comparison *comparison, const Benchmark *base,
                              const Benchmark *candidate) {
    compare_commands(comparison, "run", &base->run, &candidate->run);
    compare_commands(comparison, "serve", &base->serve, &candidate->serve);
    compare_commands(comparison, "its own build", &base->build, &candidate->build);
    compare_commands(comparison, "setup", &base->setup, &candidate->setup);
    compare_commands(comparison, "prepare", &base->prepare, &candidate->prepare);
    compare_commands(comparison, "teardown", &base->teardown, &candidate->teardown);
    note_changed(comparison, "tests.runner", base->tests.runner == candidate->tests.runner);
    note_changed(comparison, "tests.classpath",
                 same_strings(&base->tests.classpath, &candidate->tests.classpath));
    compare_commands(comparison, "tests.command", &base->tests.command, &candidate->tests.command);
    note_changed(comparison, "tests.match",
                 same_strings(&base->tests.match, &candidate->tests.match));
    note_changed(comparison, "harness", text_equal(base->harness, candidate->harness));
    note_changed(comparison, "unit", text_equal(base->unit, candidate->unit));
    compare_surroundings(comparison, &base->surroundings, &candidate->surroundings);
    compare_loads(comparison, &base->load, &candidate->load);
}

static void compare_benchmarks(Comparison *comparison, const Benchmark *base,
                               const Benchmark *candidate) {
    loosening_compare_rules(comparison, base, candidate);
    note_if_less(comparison, "rounds", "", base->rounds, candidate->rounds);
    note_if_less(comparison, "max_rounds", "", base->max_rounds, candidate->max_rounds);
    note_if_less(comparison, "time_budget", UNIT_SECONDS, base->time_budget,
                 candidate->time_budget);
    note_if_less(comparison, "soak", UNIT_SECONDS, base->soak, candidate->soak);
    if (base->inconclusive == COLOUR_RED && candidate->inconclusive == COLOUR_GREEN)
        loosening_note(comparison, "inconclusive goes from red to green");
    if (base->removed == COLOUR_RED && candidate->removed == COLOUR_GREEN)
        loosening_note(comparison, "removed goes from red to green");
    if (base->same_output && !candidate->same_output)
        loosening_note(comparison, "same_output is switched off");
    if (!has_all(&base->exit_codes, &candidate->exit_codes))
        loosening_note(comparison, "exit_codes allows more codes");
    if (base->select != candidate->select && candidate->select != SELECT_ALL)
        loosening_note(comparison, "select goes from %s to %s", select_mode_names[base->select],
                       select_mode_names[candidate->select]);
    if (candidate->select != SELECT_ALL)
        compare_paths(comparison, &base->paths, &candidate->paths);
    compare_workloads(comparison, base, candidate);
}

static void compare_all_benchmarks(Comparison *comparison, const Policy *base,
                                   const Policy *candidate) {
    Map positions = {0};
    for (size_t i = 0; i < candidate->benchmarks.count; i++)
        map_put(comparison->arena, &positions, candidate->benchmarks.items[i].name, i);
    VEC_EACH (benchmark, &base->benchmarks) {
        size_t position = 0;
        comparison->subject = benchmark->name;
        if (!benchmark->enabled)
            continue;
        if (!map_find(&positions, benchmark->name, &position))
            loosening_note(comparison, "the benchmark is removed");
        else if (!candidate->benchmarks.items[position].enabled)
            loosening_note(comparison, "the benchmark is disabled");
        else
            compare_benchmarks(comparison, benchmark, &candidate->benchmarks.items[position]);
    }
}

static void compare_suite(Comparison *comparison, const Suite *base, const Policy *policy) {
    const Suite *candidate = NULL;
    VEC_EACH (suite, &policy->suites) {
        if (text_equal(suite->name, base->name))
            candidate = suite;
    }
    if (!candidate || !candidate->enabled) {
        loosening_note(comparison, "the suite is %s", candidate ? "disabled" : "removed");
        return;
    }
    compare_paths(comparison, &base->paths, &candidate->paths);
    compare_globs(comparison, "cases no longer covers", &base->cases, &candidate->cases);
    compare_commands(comparison, "run", &base->run, &candidate->run);
    compare_commands(comparison, "its own build", &base->build, &candidate->build);
    compare_commands(comparison, "reference", &base->reference, &candidate->reference);
    note_changed(comparison, "record", text_equal(base->record, candidate->record));
    compare_surroundings(comparison, &base->surroundings, &candidate->surroundings);
}

static void compare_tops(Comparison *comparison, const Policy *base, const Policy *candidate) {
    Arena *arena = comparison->arena;
    // More confidence asks for more evidence before a red, and less gives a green sooner.
    if (candidate->confidence != base->confidence)
        loosening_note(comparison, "confidence goes from %s to %s, so %s",
                       percent_format(arena, base->confidence),
                       percent_format(arena, candidate->confidence),
                       candidate->confidence > base->confidence ? "red needs more evidence"
                                                                : "green needs less evidence");
    note_changed(comparison, "base", text_equal(base->base, candidate->base));
    compare_commands(comparison, "build", &base->build, &candidate->build);
    compare_globs(comparison, "ignore now covers", &candidate->ignore, &base->ignore);
    compare_globs(comparison, "always no longer covers", &base->always, &candidate->always);
    compare_globs(comparison, "overlay now gives the base the candidate's", &candidate->overlay,
                  &base->overlay);
    VEC_EACH (entry, &candidate->accept) {
        if (!policy_has_acceptance(base, entry))
            loosening_note(comparison, "a new accept entry allows %s to regress by %s",
                           entry->benchmark, percent_format(arena, entry->up_to));
    }
}

void policy_note_loosening(Arena *arena, const Policy *base, const Policy *candidate,
                           Warnings *warnings) {
    Arena scratch = {0};
    Comparison comparison = {.arena = &scratch};
    compare_tops(&comparison, base, candidate);
    compare_all_benchmarks(&comparison, base, candidate);
    VEC_EACH (suite, &base->suites) {
        comparison.subject = suite->name;
        if (suite->enabled)
            compare_suite(&comparison, suite, candidate);
    }
    VEC_EACH (found, &comparison.found) {
        const char *message = text_format(
            arena, "the candidate loosens the policy%s%s: %s", found->subjects.count ? " for " : "",
            text_join_first(&scratch, &found->subjects, SUBJECTS_SHOWN), found->change);
        VEC_PUSH(arena, warnings,
                 (Warning){"policy_loosened", message,
                           "Check that this is intended. --policy-from base judges a change by "
                           "the policy that it started from."});
    }
    arena_free(&scratch);
}
