#include "measure/harness_samples.h"

#include "base/files.h"
#include "base/map.h"
#include "harness/harness.h"

#include <string.h>

typedef struct {
    Bench *bench;
    Arena *arena;
    const char *format;
    Strings expected; // the rows that the base gave
    Map base_indexes;
    Rows base_rows;
    bool base_closed;
} Reader;

static bool writes_results(const Benchmark *benchmark, Arm arm) {
    bool own = arm == ARM_CANDIDATE && command_is_set(&benchmark->candidate_run);
    return benchmark_writes_results(benchmark, own ? &benchmark->candidate_run : &benchmark->run);
}

static bool read_output(const Reader *reader, Arm arm, const ProcessOutcome *outcome,
                        HarnessOutput *output, Error *why) {
    const Benchmark *benchmark = reader->bench->benchmark;
    const char *file = reader->bench->sites[arm].results;
    Bytes raw = outcome->output;
    if (writes_results(benchmark, arm)) {
        if (!path_exists(file))
            return FAIL(why, ERROR_INPUT, "it did not write {results}");
        if (!file_read(reader->arena, file, HARNESS_OUTPUT_LIMIT, &raw, why))
            return false;
    }
    if (!harness_read(reader->arena, reader->format, benchmark->unit, raw, output, why))
        return false;
    harness_add_failures(reader->arena, outcome->output, &reader->expected, output);
    return output->closed || !reader->base_closed ||
           FAIL(why, ERROR_INPUT,
                "the output is cut short: it lacks the closing line that the base's has");
}

static void restore_placeholder(Arena *arena, Pair placeholder, Rows *rows) {
    VEC_EACH (row, rows)
        if (row->name && strlen(placeholder.value) > 1 && strstr(row->name, placeholder.value))
            row->name = text_replace(arena, row->name, placeholder.value, placeholder.name);
}

// A row may be named after a command, which holds the arm's own folders and perhaps a secret.
static void restore_placeholders(const Reader *reader, Arm arm, Rows *rows) {
    const Site *site = &reader->bench->sites[arm];
    restore_placeholder(reader->arena, (Pair){"{tmp}", site->tmp}, rows);
    restore_placeholder(reader->arena, (Pair){"{tree}", site->tree}, rows);
    VEC_EACH (variable, &site->hidden)
        restore_placeholder(reader->arena, *variable, rows);
}

// A main figure is often named after its unit. Under one name, a change of unit is seen as such,
// and not as one metric removed and another added.
static void align_main_figures(const Reader *reader, Rows *rows) {
    VEC_EACH (row, rows) {
        size_t index;
        if (!row->name || row->error || !reader->base_rows.items ||
            !map_find(&reader->base_indexes, row->name, &index))
            continue;
        const Row *base = &reader->base_rows.items[index];
        if (!base->error && !row_find_figure(row, base->figures.items[0].name))
            row->figures.items[0].name = base->figures.items[0].name;
    }
}

static void remember_base(Reader *reader, const Rows *rows, bool closed) {
    reader->base_rows = *rows;
    reader->base_closed = closed;
    for (size_t i = 0; i < rows->count && rows->items[i].name; i++) {
        VEC_PUSH(reader->arena, &reader->expected, rows->items[i].name);
        map_put(reader->arena, &reader->base_indexes, rows->items[i].name, i);
    }
}

static bool has_failed_row(const Rows *rows) {
    VEC_EACH (row, rows)
        if (row->error)
            return true;
    return false;
}

// A harness that ended badly may not have reached them, so they cannot count as removed.
static void fail_missing_rows(const Reader *reader, const char *reason, Rows *rows) {
    Map given = {0};
    VEC_EACH (row, rows)
        map_put(reader->arena, &given, row->name, 0);
    VEC_EACH (name, &reader->expected)
        if (!map_find(&given, *name, NULL))
            rows_add(reader->arena, rows, *name)->error =
                text_format(reader->arena, "the harness %s without giving this row", reason);
}

static void fail_unreadable(const Reader *reader, const ProcessOutcome *outcome, const Error *why,
                            Sample *sample) {
    const char *line = why->line ? text_format(reader->arena, ", at line %d", why->line) : "";
    const char *message =
        text_starts_with(why->message, "no figures")
            ? text_format(reader->arena, "gave %s", why->message)
            : text_format(reader->arena, "gave no figures: %s%s", why->message, line);
    sample->end = SAMPLE_FAILED;
    sample->reason = message;
    sample->log = text_format(reader->arena, "%s%s%s", *why->detail ? why->detail : outcome->tail,
                              why->hint, *why->hint ? "\n" : "");
}

static bool check_unit(const Benchmark *benchmark, const HarnessOutput *output, Error *error) {
    if (!output->lacks_unit || benchmark->rules.benchmark.rule.better)
        return true;
    error_set(error, ERROR_POLICY, "%s: %s names no unit, so it is not known which way is worse",
              benchmark->name, output->format);
    return HINT(error,
                "Give the benchmark a `unit`: 1/s for a throughput, ms for a response time.");
}

static bool read_sample(Reader *reader, Arm arm, const Runner *runner, Sample *sample,
                        Error *error) {
    const Benchmark *benchmark = reader->bench->benchmark;
    const ProcessOutcome *outcome = &runner->outcome;
    HarnessOutput output;
    Error why = {0};
    sample_set_end(reader->arena, benchmark, &runner->spec, outcome, sample);
    bool ended_well = sample->end == SAMPLE_MEASURED;
    if (outcome->end != PROCESS_EXITED)
        return true;
    if (!read_output(reader, arm, outcome, &output, &why)) {
        if (ended_well)
            fail_unreadable(reader, outcome, &why, sample);
        return true;
    }
    // A failed row accounts for a bad exit status, and the other rows still count.
    if (!ended_well && !has_failed_row(&output.rows))
        return true;
    restore_placeholders(reader, arm, &output.rows);
    if (!ended_well) {
        fail_missing_rows(reader, sample->reason, &output.rows);
        *sample = (Sample){.exit_code = benchmark->exit_codes.items[0],
                           .output_hash = sample->output_hash};
    }
    sample->rows = output.rows;
    reader->format = output.format;
    align_main_figures(reader, &sample->rows);
    if (arm == ARM_BASE)
        remember_base(reader, &sample->rows, output.closed);
    return check_unit(benchmark, &output, error);
}

bool harness_read_samples(Bench *bench, Arena *arena, const Runner runners[ARM_COUNT],
                          const char **format, Sample samples[ARM_COUNT], Error *error) {
    Reader reader = {.bench = bench, .arena = arena, .format = *format};
    EACH_ARM (arm)
        if (bench_has_arm(bench, arm) && samples[arm].end == SAMPLE_MEASURED &&
            !read_sample(&reader, arm, &runners[arm], &samples[arm], error))
            return false;
    *format = reader.format;
    return true;
}
