#include "base/encoding.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/output.h"
#include "diagnose/culprit.h"
#include "history/reported.h"
#include "history/store.h"
#include "model/result_file.h"
#include "report/format.h"
#include "report/history.h"

#include <math.h>

#define DEFAULT_PATH ".perfgate/history.db"

static const CliOption options[] = {
    {"db", "FILE", "the history; by default " DEFAULT_PATH, false},
    {"only", "GLOB", "only the benchmarks that match (changes, report)", true},
    {"gated", NULL, "only the metrics that the policy gates (changes, report)", false},
    {"threshold", "PERCENT",
     "the size that matters; by default each metric's own (changes, report)", false},
    {"dry-run", NULL, "do not remember what was reported (changes)", false},
    {"out", "FILE", "write there, not to standard output (report)", false},
    {0},
};

static const char *history_path(const Cli *cli) {
    const char *path = cli_text(cli, "db");
    return path ? path : DEFAULT_PATH;
}

static bool open_history(const Cli *cli, Arena *arena, DatabaseAccess access, Database *database,
                         Error *error) {
    return database_open(arena, history_path(cli), access, database, error);
}

// Appends the run's commits to `named`.
static bool add_run(Database *database, const char *folder, Addition *addition, Strings *named,
                    Error *error) {
    SCOPED Arena scratch = {0};
    Result result;
    bool fine = interrupt_check(error) && result_load(&scratch, folder, &result, error);
    if (fine && !store_add(database, &result, addition, error)) {
        error_prefix(error, "%s: ", folder);
        fine = false;
    }
    if (fine && result.base.commit && result.candidate.commit) {
        VEC_PUSH(database->arena, named, text_copy(database->arena, result.base.commit));
        VEC_PUSH(database->arena, named, text_copy(database->arena, result.candidate.commit));
    }
    return fine;
}

static bool add(Cli *cli, Arena *arena, Error *error) {
    Database database;
    if (cli->operands.count < 2)
        return FAIL(error, ERROR_USAGE, "history add needs the folder of a saved run");
    const bool begins = !path_exists(history_path(cli));
    if (!open_history(cli, arena, DATABASE_CREATE, &database, error))
        return false;
    size_t counts[NOT_ADDED_EMPTY + 1] = {0};
    Strings runs = {0}, named = {0};
    for (size_t i = 1; i < cli->operands.count; i++)
        if (!result_list_runs(arena, cli->operands.items[i], &runs, error))
            return false;
    VEC_EACH (run, &runs) {
        Addition addition;
        if (!add_run(&database, *run, &addition, &named, error))
            return false;
        if (addition == NOT_ADDED_EMPTY)
            event_note(&cli->events, "%s was left out: it has no figures", *run);
        counts[addition]++;
    }
    const HistoryCommits commits = commits_describe(arena, &named);
    if (!store_add_commits(&database, &commits, error) || !database_commit(&database, error))
        return false;
    if (begins)
        event_note(&cli->events, "a new history begins, as there was no %s", database.path);
    if (cli->json) {
        cJSON *document = json_new_object(arena);
        json_add_number(document, "added", (double)counts[ADDED]);
        json_add_number(document, "known", (double)counts[ADDED_BEFORE]);
        json_add_number(document, "empty", (double)counts[NOT_ADDED_EMPTY]);
        cli_print_json(cli, document);
        return true;
    }
    cli_print(text_format(arena, "Added %zu run%s to %s%s.\n", counts[ADDED],
                          text_plural(counts[ADDED]), encoding_safe_line(arena, database.path),
                          counts[ADDED_BEFORE]
                              ? text_format(arena, "; it had %zu already", counts[ADDED_BEFORE])
                              : ""));
    return true;
}

static bool list(Cli *cli, Arena *arena, Error *error) {
    Database database;
    History history;
    if (!open_history(cli, arena, DATABASE_READ, &database, error) ||
        !store_load_runs(arena, &database, &history, error) || !database_commit(&database, error))
        return false;
    Buffer out = {.arena = arena};
    if (cli->json) {
        cli_print_json(cli, report_runs_json(arena, &history));
    } else {
        report_runs_text(&out, &history);
        cli_print(buffer_text(&out));
    }
    return true;
}

static bool find_changes(const Cli *cli, Database *database, History *history,
                         HistoryChanges *changes, Error *error) {
    Arena *arena = database->arena;
    const SeriesFilter filter = {cli_texts(cli, "only"), cli_flag(cli, "gated")};
    double threshold = NAN;
    if (!cli_percent(cli, "threshold", &threshold, error) ||
        !store_load_runs(arena, database, history, error) ||
        !store_load_series(arena, database, &filter, history, error) ||
        !store_load_commits(arena, database, history, error))
        return false;
    if (filter.globs.count && history->series.count == 0) {
        error_set(error, ERROR_USAGE, "--only %s matches no benchmark in the history",
                  text_join(arena, &filter.globs, ", "));
        return HINT(error, "without --only, `history report` shows them all");
    }
    VEC_EACH (series, &history->series)
        series->threshold = isnan(threshold) ? series->threshold : threshold;
    *changes = history_changes(arena, history);
    return interrupt_check(error) && reported_mark_new(database, history, changes, error);
}

static bool changes(Cli *cli, Arena *arena, Error *error) {
    const bool remember = !cli_flag(cli, "dry-run");
    Database database;
    History history;
    HistoryChanges found;
    if (!open_history(cli, arena, remember ? DATABASE_WRITE : DATABASE_READ, &database, error) ||
        !find_changes(cli, &database, &history, &found, error) ||
        (remember && !reported_record(&database, &history, &found, error)))
        return false;
    Buffer out = {.arena = arena};
    if (cli->json) {
        cli_print_json(cli, report_changes_json(arena, &history, &found));
    } else {
        report_changes_text(&out, &history, &found);
        cli_print(buffer_text(&out));
    }
    if (changes_count_new_worsenings(&found))
        cli->exit_status = EXIT_RED;
    // A change counts as reported only once the report has arrived.
    return cli_output_arrived(error) && database_commit(&database, error);
}

static bool report(Cli *cli, Arena *arena, Error *error) {
    Database database;
    History history;
    HistoryChanges found;
    if (!open_history(cli, arena, DATABASE_READ, &database, error) ||
        !find_changes(cli, &database, &history, &found, error) ||
        !database_commit(&database, error))
        return false;
    const char *path = cli_text(cli, "out");
    Buffer out = {.arena = arena};
    if (path || !cli->json)
        report_history_html(&out, &history, &found);
    if (path && !report_write(path, database.path, &out, error))
        return false;
    if (cli->json)
        cli_print_json(cli, report_changes_json(arena, &history, &found));
    else if (!path)
        cli_print(buffer_text(&out));
    return true;
}

static const struct {
    const char *name;
    bool (*run)(Cli *cli, Arena *arena, Error *error);
    const char *options[6];
} actions[] = {
    {"add", add, {"db"}},
    {"list", list, {"db"}},
    {"changes", changes, {"db", "only", "gated", "threshold", "dry-run"}},
    {"report", report, {"db", "only", "gated", "threshold", "out"}},
};

static bool check_usage(const Cli *cli, size_t action, Error *error) {
    if (actions[action].run != add && cli->operands.count > 1) {
        error_set(error, ERROR_USAGE, "history %s takes no operand, but got \"%s\"",
                  actions[action].name, cli->operands.items[1]);
        return HINT(error, "name the history with --db FILE");
    }
    for (const CliOption *option = options; option->name; option++) {
        bool allowed = !cli_flag(cli, option->name);
        for (const char *const *name = actions[action].options; *name; name++)
            allowed |= text_equal(*name, option->name);
        if (!allowed)
            return FAIL(error, ERROR_USAGE, "history %s does not take --%s", actions[action].name,
                        option->name);
    }
    return true;
}

static bool run(Cli *cli, Error *error) {
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (!text_equal(cli->operands.items[0], actions[i].name))
            continue;
        SCOPED Arena arena = {0}; // freeing it closes the database
        return check_usage(cli, i, error) && actions[i].run(cli, &arena, error);
    }
    error_set(error, ERROR_USAGE, "history has no action \"%s\"", cli->operands.items[0]);
    return HINT(error, "the actions are add, list, changes and report");
}

const CliCommand history_command = {
    .name = "history",
    .group = GROUP_RESULTS,
    .summary = "keep past runs, and find the steps and the slow creep in them",
    .operands = "add DIR... | list | changes | report",
    .description =
        "`add` stores saved runs, all or none, and each once. `list` shows them. `changes` finds\n"
        "steps and creep with their commit ranges, and exits 1 on a worsening that it has not\n"
        "reported before. `report` draws it all as one HTML file.\n"
        "\n"
        "  perfgate history add nightly-run --db history.db\n"
        "  perfgate history changes --db history.db\n"
        "  perfgate history report --db history.db > history.html\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options},
    .run = run,
};
