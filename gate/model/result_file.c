#include "model/result_file.h"

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/files.h"

#include <string.h>
#include <unistd.h>

#define RESULT_SIZE_LIMIT (256 * MIB)
// At some 25 bytes each, these take well under half of that limit.
#define MOST_ROUND_VALUES 4000000

static const JsonField metric_fields[] = {
    {JSON_FIELD(MetricResult, name), JSON_TEXT, .required = true},
    {JSON_FIELD(MetricResult, unit), JSON_TEXT, .required = true},
    {JSON_FIELD(MetricResult, better), JSON_ENUM, .names = better_names},
    {JSON_FIELD(MetricResult, gated), JSON_BOOL},
    {JSON_FIELD(MetricResult, status), JSON_ENUM, .required = true, .names = status_names},
    {JSON_FIELD(MetricResult, reason), JSON_TEXT},
    {JSON_FIELD(MetricResult, base), JSON_NUMBER},
    {JSON_FIELD(MetricResult, candidate), JSON_NUMBER},
    {JSON_FIELD(MetricResult, change), JSON_NUMBER},
    {JSON_FIELD(MetricResult, interval), JSON_RANGE},
    {JSON_FIELD(MetricResult, control_change), JSON_NUMBER},
    {JSON_FIELD(MetricResult, threshold), JSON_NUMBER, .sparse = true},
    {JSON_FIELD(MetricResult, floor), JSON_NUMBER, .sparse = true},
    {JSON_FIELD(MetricResult, max_regression), JSON_NUMBER, .sparse = true},
    {JSON_FIELD(MetricResult, limit), JSON_NUMBER, .sparse = true},
    {JSON_FIELD(MetricResult, base_rounds), JSON_NUMBERS, .sparse = true},
    {JSON_FIELD(MetricResult, control_rounds), JSON_NUMBERS, .sparse = true},
    {JSON_FIELD(MetricResult, candidate_rounds), JSON_NUMBERS, .sparse = true},
};
static const JsonShape metric_shape = JSON_SHAPE(MetricResult, metric_fields);

// A benchmark that never ran has no pairing.
static const char *const used_pairing_names[] = {"", "solo", "lockstep", NULL};

#define FIELD(member) JSON_FIELD(BenchmarkResult, member)
static const JsonField benchmark_fields[] = {
    {FIELD(name), JSON_TEXT, .required = true},
    {FIELD(parent), JSON_TEXT},
    {FIELD(status), JSON_ENUM, .required = true, .names = status_names},
    {FIELD(verdict), JSON_ENUM, .names = verdict_names},
    {FIELD(reason), JSON_TEXT},
    {FIELD(remedy), JSON_TEXT},
    {FIELD(trailer), JSON_TEXT},
    {FIELD(selected_because), JSON_TEXT},
    {FIELD(load), JSON_TEXT},
    {FIELD(stopped_by), JSON_ENUM, .names = stop_cause_names},
    {FIELD(log), JSON_TEXT},
    {FIELD(rounds), JSON_INT},
    {FIELD(pairing), JSON_ENUM, .names = used_pairing_names},
    {FIELD(pairing_reason), JSON_TEXT},
    {FIELD(seconds), JSON_NUMBER, .sparse = true},
    {FIELD(metrics), JSON_LIST, .shape = &metric_shape},
    {FIELD(findings), JSON_LIST, .shape = &finding_shape},
    {FIELD(warnings), JSON_LIST, .shape = &warning_shape},
    {FIELD(warmup), JSON_POINTER, .shape = &warmup_curve_shape},
    {FIELD(distributions), JSON_LIST, .sparse = true, .shape = &distribution_shape},
    {FIELD(load_curves), JSON_LIST, .sparse = true, .shape = &load_curve_shape},
    {FIELD(soak), JSON_ENUM, .names = soak_end_names},
    {FIELD(series), JSON_LIST, .sparse = true, .shape = &series_shape},
    {FIELD(explanation), JSON_POINTER, .shape = &explanation_shape},
};
#undef FIELD
static const JsonShape benchmark_shape = JSON_SHAPE(BenchmarkResult, benchmark_fields);

static const JsonField side_fields[] = {
    {JSON_FIELD(Side, commit), JSON_TEXT},
    {JSON_FIELD(Side, subject), JSON_TEXT},
    {JSON_FIELD(Side, date), JSON_TEXT},
    {JSON_FIELD(Side, reason), JSON_TEXT},
    {JSON_FIELD(Side, uncommitted), JSON_BOOL, .sparse = true},
    {JSON_FIELD(Side, command), JSON_TEXT},
};
static const JsonShape side_shape = JSON_SHAPE(Side, side_fields);

static const JsonField commit_fields[] = {
    {JSON_FIELD(ListedCommit, commit), JSON_TEXT, .required = true},
    {JSON_FIELD(ListedCommit, subject), JSON_TEXT},
    {JSON_FIELD(ListedCommit, author), JSON_TEXT},
};
static const JsonShape commit_shape = JSON_SHAPE(ListedCommit, commit_fields);

static const JsonField range_fields[] = {
    {JSON_FIELD(CommitRange, count), JSON_INT},
    {JSON_FIELD(CommitRange, partial), JSON_BOOL, .sparse = true},
    {JSON_FIELD(CommitRange, newest), JSON_LIST, .shape = &commit_shape},
};
static const JsonShape range_shape = JSON_SHAPE(CommitRange, range_fields);

static const JsonField machine_fields[] = {
    {JSON_FIELD(Machine, cpu), JSON_TEXT},      {JSON_FIELD(Machine, cores), JSON_INT},
    {JSON_FIELD(Machine, memory), JSON_NUMBER}, {JSON_FIELD(Machine, architecture), JSON_TEXT},
    {JSON_FIELD(Machine, kernel), JSON_TEXT},
};
const JsonShape machine_shape = JSON_SHAPE(Machine, machine_fields);

static const JsonField shard_fields[] = {
    {JSON_FIELD(Shard, index), JSON_INT, .required = true},
    {JSON_FIELD(Shard, count), JSON_INT, .required = true},
    {JSON_FIELD(Shard, everything), JSON_TEXTS},
};
static const JsonShape shard_shape = JSON_SHAPE(Shard, shard_fields);

static const JsonField error_fields[] = {
    {JSON_FIELD(ResultError, kind), JSON_TEXT, .required = true},
    {JSON_FIELD(ResultError, message), JSON_TEXT, .required = true},
    {JSON_FIELD(ResultError, hint), JSON_TEXT},
    {JSON_FIELD(ResultError, detail), JSON_TEXT, .sparse = true},
    {JSON_FIELD(ResultError, from_rows), JSON_BOOL, .sparse = true},
};
static const JsonShape error_shape = JSON_SHAPE(ResultError, error_fields);

static const JsonField build_fields[] = {
    {JSON_FIELD(BuildResult, arm), JSON_ENUM, .required = true, .names = arm_names},
    {JSON_FIELD(BuildResult, seconds), JSON_NUMBER},
    {JSON_FIELD(BuildResult, cached), JSON_BOOL},
};
static const JsonShape build_shape = JSON_SHAPE(BuildResult, build_fields);

static const JsonField result_fields[] = {
    {JSON_FIELD(Result, schema_version), JSON_INT, .required = true},
    {JSON_FIELD(Result, verdict), JSON_ENUM, .required = true, .names = verdict_names},
    {JSON_FIELD(Result, summary), JSON_TEXT},
    {JSON_FIELD(Result, error), JSON_POINTER, .shape = &error_shape},
    {JSON_FIELD(Result, id), JSON_TEXT},
    {JSON_FIELD(Result, version), JSON_TEXT},
    {JSON_FIELD(Result, started), JSON_TEXT},
    {JSON_FIELD(Result, seconds), JSON_NUMBER},
    {JSON_FIELD(Result, seed), JSON_INT},
    {JSON_FIELD(Result, base), JSON_STRUCT, .shape = &side_shape},
    {JSON_FIELD(Result, candidate), JSON_STRUCT, .shape = &side_shape},
    {JSON_FIELD(Result, commits), JSON_POINTER, .shape = &range_shape},
    {JSON_FIELD(Result, policy), JSON_TEXT},
    {JSON_FIELD(Result, policy_digest), JSON_TEXT},
    {JSON_FIELD(Result, profile), JSON_TEXT},
    {JSON_FIELD(Result, repeat), JSON_TEXT},
    {JSON_FIELD(Result, shard), JSON_POINTER, .shape = &shard_shape},
    {JSON_FIELD(Result, machine), JSON_STRUCT, .shape = &machine_shape},
    {JSON_FIELD(Result, builds), JSON_LIST, .sparse = true, .shape = &build_shape},
    {JSON_FIELD(Result, benchmarks), JSON_LIST, .required = true, .shape = &benchmark_shape},
    {JSON_FIELD(Result, suites), JSON_LIST, .sparse = true, .shape = &suite_result_shape},
    {JSON_FIELD(Result, health), JSON_TEXT},
    {JSON_FIELD(Result, warnings), JSON_LIST, .shape = &warning_shape},
};
static const JsonShape result_shape = JSON_SHAPE(Result, result_fields);

static void keep_rounds(Result *result, bool of_green, size_t *room) {
    VEC_EACH (benchmark, &result->benchmarks) {
        if ((benchmark->verdict == VERDICT_GREEN) != of_green)
            continue;
        VEC_EACH (metric, &benchmark->metrics) {
            size_t count = metric->base_rounds.count + metric->control_rounds.count +
                           metric->candidate_rounds.count;
            if (count <= *room)
                *room -= count;
            else
                metric->base_rounds = metric->control_rounds = metric->candidate_rounds =
                    (Numbers){0};
        }
    }
}

void result_limit_size(Result *result) {
    size_t room = MOST_ROUND_VALUES;
    keep_rounds(result, false, &room);
    keep_rounds(result, true, &room);
}

char *result_to_json(Arena *arena, const Result *result) {
    Arena scratch = {0};
    cJSON *document = json_new_object(&scratch);
    json_map_write(document, &result_shape, result);
    char *text = json_print(arena, document, true);
    arena_free(&scratch);
    return text;
}

// What follows from the statuses is derived when a document lacks it.
static void fill_gaps(Arena *arena, const cJSON *document, Result *result) {
    const cJSON *list = json_get(document, "benchmarks");
    const cJSON *entry = list ? list->child : NULL;
    VEC_EACH (benchmark, &result->benchmarks) {
        if (!json_get(entry, "verdict"))
            benchmark->verdict = status_verdict(benchmark->status, COLOUR_GREEN, COLOUR_GREEN);
        entry = entry ? entry->next : NULL;
    }
    if (!result->summary) {
        Result concluded = *result;
        result_conclude(arena, &concluded);
        result->summary = concluded.verdict == result->verdict
                              ? concluded.summary
                              : text_format(arena, "Verdict: %s.", verdict_names[result->verdict]);
    }
}

bool result_from_json(Arena *arena, Bytes text, Result *result, Error *error) {
    Arena scratch = {0};
    cJSON *document;
    bool ok = json_parse(&scratch, text, &document, error);
    double version = json_get_number(document, "schema_version");
    if (ok && version > RESULT_SCHEMA_VERSION) {
        error_set(error, ERROR_INPUT, "this result has format %g, and this perfgate reads up to %d",
                  version, RESULT_SCHEMA_VERSION);
        ok = HINT(error, "open it with a newer perfgate");
    } else if (!ok || !json_map_read(arena, document, &result_shape, result, error)) {
        error_prefix(error, "damaged, or not a perfgate result: ");
        ok = HINT(error, "give the folder that `perfgate run` wrote, or run again");
    } else {
        fill_gaps(arena, document, result);
    }
    arena_free(&scratch);
    return ok;
}

static void add_record_line(Arena *arena, Strings *lines, const char *kind, const char *name,
                            const char *status, StopCause stopped_by) {
    VEC_PUSH(arena, lines,
             text_format(arena, "%s\t%s\t%s%s%s\n", kind, encoding_safe_line(arena, name), status,
                         stopped_by ? " " : "", stop_cause_names[stopped_by]));
}

char *result_to_record(Arena *arena, const Result *result) {
    Strings lines = {0};
    VEC_EACH (benchmark, &result->benchmarks)
        add_record_line(arena, &lines, "benchmark", benchmark->name,
                        status_names[benchmark->status], benchmark->stopped_by);
    VEC_EACH (suite, &result->suites)
        add_record_line(arena, &lines, "suite", suite->name, suite_verdict_name(suite), STOP_NONE);
    strings_sort(&lines);
    return text_format(arena, "verdict\t%s\n%s", verdict_names[result->verdict],
                       text_join(arena, &lines, ""));
}

bool result_save(const char *folder, const Result *result, Error *error) {
    static const char *const reports[] = {HTML_REPORT_FILE, MARKDOWN_REPORT_FILE,
                                          JUNIT_REPORT_FILE};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        unlink(path_join(&arena, folder, reports[i]));
    const char *json = result_to_json(&arena, result), *record = result_to_record(&arena, result);
    bool ok =
        file_replace(path_join(&arena, folder, RESULT_FILE_NAME), json, strlen(json), error) &&
        file_replace(path_join(&arena, folder, "record.txt"), record, strlen(record), error);
    arena_free(&arena);
    return ok;
}

bool result_load(Arena *arena, const char *path, Result *result, Error *error) {
    Arena scratch = {0};
    const char *file = path_is_folder(path) ? path_join(&scratch, path, RESULT_FILE_NAME) : path;
    Bytes text;
    bool ok = file_read_text(&scratch, file, RESULT_SIZE_LIMIT, &text, error);
    if (!ok && !path_exists(file))
        error_set_hint(error, "give the folder of a finished run, such as .perfgate/runs/ID");
    if (ok && !result_from_json(arena, text, result, error)) {
        error_locate(error, file, error->line, error->column);
        ok = false;
    }
    arena_free(&scratch);
    return ok;
}

bool result_is_in(Arena *arena, const char *folder) {
    return path_exists(path_join(arena, folder, RESULT_FILE_NAME));
}

// A CI system downloads a matrix's artifacts into one folder, each under its own name.
bool result_list_runs(Arena *arena, const char *path, Strings *runs, Error *error) {
    Strings names = {0};
    if (path_is_folder(path) && !result_is_in(arena, path) &&
        !folder_list(arena, path, &names, error))
        return false;
    size_t before = runs->count;
    VEC_EACH (name, &names)
        if (result_is_in(arena, path_join(arena, path, *name)))
            VEC_PUSH(arena, runs, path_join(arena, path, *name));
    if (runs->count == before)
        VEC_PUSH(arena, runs, path);
    return true;
}
