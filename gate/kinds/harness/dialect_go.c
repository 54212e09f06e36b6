// Go's test programs. Sub-benchmarks are known only once their function has run.
#include "kinds/harness/dialect.h"

#include "base/secrets.h"
#include "formats/filter.h"

#include <math.h>
#include <string.h>

#define LISTING_SECONDS 0.002
// A sub-benchmark that is this many times quicker alone needed what its siblings left behind.
#define HOLLOW 4.0

// The value of "-test.NAME=VALUE" or "-test.NAME VALUE"; the last one counts.
static const char *option_value(const Strings *arguments, const char *option) {
    const char *value = NULL;
    for (size_t i = 1; i < arguments->count; i++) {
        const char *word =
            arguments->items[i] + (text_starts_with(arguments->items[i], "--") ? 1 : 0);
        if (text_starts_with(word, option) && word[strlen(option)] == '=')
            value = word + strlen(option) + 1;
        else if (text_equal(word, option) && i + 1 < arguments->count)
            value = arguments->items[i + 1];
    }
    return value;
}

// Later options win, but none after the first word that is no option.
static Strings with_options(Arena *arena, const Program *program, Strings options) {
    Strings words = words_of(arena, program->arguments.items[0], NULL);
    size_t i = 1;
    for (bool has_value = true; i < program->arguments.count; i++) {
        const char *word = program->arguments.items[i];
        if (text_equal(word, "--") || (*word != '-' && has_value))
            break;
        has_value = *word != '-' || strchr(word, '=');
        VEC_PUSH(arena, &words, word);
    }
    VEC_EACH (option, &options)
        VEC_PUSH(arena, &words, *option);
    for (; i < program->arguments.count; i++)
        VEC_PUSH(arena, &words, program->arguments.items[i]);
    return words;
}

// A count that the policy gives is the benchmark's own business.
static Strings arguments(Arena *arena, const Unit *unit, const Work *work) {
    const char *time = option_value(&unit->program->arguments, "-test.benchtime");
    if (work->once || !time || !text_ends_with(time, "x"))
        time = work->once             ? "2x"
               : work->iterations > 0 ? text_format(arena, "%.0fx", work->iterations)
                                      : text_format(arena, "%.0fus", work->seconds * 1e6);
    return with_options(arena, unit->program,
                        words_of(arena, "-test.run=^$", "-test.count=1", "-test.v=true",
                                 text_format(arena, "-test.bench=%s", unit->selector),
                                 text_format(arena, "-test.benchtime=%s", time), NULL));
}

static const char *pattern_for(Arena *arena, const char *name) {
    Strings levels = {0};
    for (char *rest = text_copy(arena, name), *level; (level = strsep(&rest, "/"));) {
        const char *pattern = filter_pattern(arena, &(Strings){(const char **)&level, 1});
        VEC_PUSH(arena, &levels, pattern ? pattern : ".");
    }
    return text_join(arena, &levels, "/");
}

typedef struct {
    Strings names; // as -test.v prints them, without the package and the count of processors
    Rows rows;
} Results;

// Has no rows when all were skipped.
static bool run_briefly(Lister *lister, const Unit *unit, const char **package, Results *results,
                        Error *error) {
    Arena *arena = lister->arena;
    Bytes text;
    HarnessOutput output = {0};
    *results = (Results){0};
    if (!lister_run(lister, unit->program, arguments(arena, unit, &(Work){LISTING_SECONDS}), &text,
                    error))
        return false;
    text = secrets_redact_data(arena, text);
    if (harness_read(arena, "go", NULL, text, &output, &(Error){0}))
        results->rows = output.rows;
    const char *running = NULL;
    for (char *cursor = text_copy(arena, text.data), *line; (line = text_next_line(&cursor));) {
        if (text_starts_with(line, "Benchmark") && !strpbrk(line, " \t")) {
            running = line;
        } else if (running && text_starts_with(line, running) && strchr(line, '\t')) {
            VEC_PUSH(arena, &results->names, running);
            running = NULL;
        }
    }
    if (!lister->refusal && results->names.count != results->rows.count)
        lister->refusal = "its rows cannot be told from what it prints";
    const char *first = results->rows.count ? results->rows.items->name : NULL;
    if (first && strstr(first, "Benchmark"))
        *package = text_slice(arena, first,
                              text_starts_with(first, "Benchmark")
                                  ? 0
                                  : (size_t)(strstr(first, ".Benchmark") + 1 - first));
    return true;
}

static double seconds_of(const Row *row) {
    const MetricValue *time = row_find_value(row, "time");
    return time ? time->value : 0;
}

// Whether each sub-benchmark but the first does the same work when it runs alone.
static bool check_apart(Lister *lister, const Units *units, bool *apart, Error *error) {
    *apart = true;
    for (size_t i = 1; *apart && i < units->count; i++) {
        const Unit *unit = &units->items[i];
        Results alone;
        const char *package;
        if (!rules_row_enabled(&lister->session->benchmark->rules, unit->rows.items[0]))
            continue;
        if (!run_briefly(lister, unit, &package, &alone, error))
            return false;
        *apart = !lister->refusal && alone.rows.count == 1 &&
                 HOLLOW * seconds_of(alone.rows.items) >= unit->seconds;
        lister->refusal = NULL;
    }
    return true;
}

static bool list_function(Lister *lister, Unit whole, const char **package, Error *error) {
    Arena *arena = lister->arena;
    Results results;
    if (!run_briefly(lister, &whole, package, &results, error))
        return false;
    if (lister->refusal)
        return true;
    Units units = {0};
    for (size_t i = 0; i < results.rows.count; i++) {
        const char *name = text_format(arena, "%s%s", *package, results.names.items[i]);
        VEC_PUSH(arena, &whole.rows, name);
        VEC_PUSH(arena, &units,
                 (Unit){whole.program, pattern_for(arena, results.names.items[i]),
                        words_of(arena, name, NULL), seconds_of(&results.rows.items[i])});
    }
    bool apart = true;
    if (lister->arm != ARM_CONTROL && !check_apart(lister, &units, &apart, error))
        return false;
    if (!apart)
        VEC_PUSH(arena, &lister->units, whole);
    for (size_t i = 0; apart && i < units.count; i++)
        VEC_PUSH(arena, &lister->units, units.items[i]);
    return true;
}

// Whether the policy switches off all that the function can give.
static bool is_switched_off(Lister *lister, const char *package, const char *function) {
    const Rules *rules = &lister->session->benchmark->rules;
    VEC_EACH (rule, &rules->rows)
        if (rule->enabled == CHOICE_YES && strstr(rule->glob, function))
            return false;
    return !rules_row_enabled(rules, text_format(lister->arena, "%s%s", package, function));
}

static bool list(Lister *lister, const Program *program, Error *error) {
    Arena *arena = lister->arena;
    const char *wanted = option_value(&program->arguments, "-test.bench");
    const char *deeper = wanted ? strchr(wanted, '/') : NULL, *package = "";
    if (!wanted || option_value(&program->arguments, "-test.cpu") ||
        (deeper && strpbrk(wanted, "|[(\\"))) {
        lister->refusal = "its -bench or -cpu option cannot be narrowed to one row";
        return true;
    }
    const char *top = deeper ? text_slice(arena, wanted, (size_t)(deeper - wanted)) : wanted;
    Bytes text;
    if (!lister_run(
            lister, program,
            with_options(
                arena, program,
                words_of(arena, text_format(arena, "-test.list=%s", *top ? top : "."), NULL)),
            &text, error))
        return false;
    // Rows are named after the package, which only a run tells. So a function that the policy's
    // `rows` may mean waits until another has run.
    Strings functions = {0}, later = {0};
    for (char *cursor = text.data, *line; (line = text_next_line(&cursor));) {
        bool named = false;
        VEC_EACH (rule, &lister->session->benchmark->rules.rows)
            named |= rule->enabled == CHOICE_NO && strstr(rule->glob, line);
        Strings *queue = named || is_switched_off(lister, "", line) ? &later : &functions;
        if (text_starts_with(line, "Benchmark") && !strchr(line, ' '))
            VEC_PUSH(arena, queue, line);
    }
    VEC_EACH (function, &later)
        VEC_PUSH(arena, &functions, *function);
    bool known = false;
    for (size_t i = 0; i < functions.count && !lister->refusal; i++) {
        size_t before = lister->units.count;
        Unit whole = {program,
                      text_format(arena, "^%s$%s", functions.items[i], deeper ? deeper : "")};
        if (!(known && is_switched_off(lister, package, functions.items[i])) &&
            !list_function(lister, whole, &package, error))
            return false;
        known |= lister->units.count > before;
    }
    return true;
}

const Dialect go_dialect = {
    .format = "go", .has_own_threads = true, .rate = 1, .list = list, .arguments = arguments};
