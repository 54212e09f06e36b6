#include "cli/finish.h"

#include "base/encoding.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "cli/output.h"
#include "model/result_file.h"
#include "report/format.h"
#include "report/text.h"

#include <string.h>

static void take_verdict_away(Cli *cli, RunRecord *record, const Error *error) {
    record_fail(cli->arena, record, error->kind, cli_error_message(cli->arena, error), error->hint);
    if (*error->detail)
        record->result.error->detail = encoding_valid_utf8(cli->arena, error->detail);
    result_conclude(cli->arena, &record->result);
}

void cli_void_earlier_run(Cli *cli, const char *out, const Error *error) {
    RunRecord record;
    Error trouble;
    Result earlier;
    if (!out || !result_load(cli->arena, out, &earlier, &trouble) ||
        earlier.verdict == VERDICT_NONE)
        return;
    record_begin(cli->arena, 0, &record);
    take_verdict_away(cli, &record, error);
    if (!record_set_aside(cli->arena, out, &trouble) ||
        !record_open_folder(cli->arena, NULL, out, &record, &trouble) ||
        !record_finish(cli->arena, &record, &trouble))
        event_note(&cli->events, "%s still holds another run's result: %s", out, trouble.message);
}

static const char *relative_to_here(Arena *arena, const char *path) {
    const char *here = path_join(arena, path_absolute(arena, "."), "");
    return text_starts_with(path, here) ? path + strlen(here) : path;
}

static void print_result(Cli *cli, const Result *result) {
    if (cli->json) {
        cli_print_json_text(cli, result_to_json(cli->arena, result));
        return;
    }
    Buffer out = {.arena = cli->arena};
    report_text(&out, result, cli_colour(), cli_width());
    cli_print(buffer_text(&out));
}

// Names and messages reach the result by many ways, such as a test's parameters. Every report is
// made from it.
static bool hide_secrets(Arena *arena, RunRecord *record, Error *error) {
    char *json = result_to_json(arena, &record->result);
    Bytes text = secrets_redact_data(arena, (Bytes){json, strlen(json)});
    Result clean = {0};
    if (text.data == json)
        return true;
    if (!result_from_json(arena, text, &clean, error))
        return false;
    record->result = clean;
    return !record->folder || result_save(record->folder, &clean, error);
}

bool cli_finish_run(Cli *cli, RunRecord *record, bool ok, Error *error) {
    const Result *result = &record->result;
    Error later;
    ok = ok && interrupt_check(error);
    if (!ok)
        take_verdict_away(cli, record, error);
    bool saved = record_finish(cli->arena, record, ok ? error : &later) &&
                 hide_secrets(cli->arena, record, ok ? error : &later);
    if (!saved && ok)
        take_verdict_away(cli, record, error);
    if (saved && record->folder && !reports_save(record->folder, result, &later))
        event_note(&cli->events, "the reports were not written: %s", later.message);
    if (saved && record->folder)
        event_note(&cli->events, "saved in %s", relative_to_here(cli->arena, record->folder));
    print_result(cli, result);
    cli->exit_status = result->verdict == VERDICT_RED ? EXIT_RED : EXIT_GREEN;
    if (!ok || !saved || !result->error)
        return ok && saved;
    error_set(error, ERROR_MEASUREMENT, "%s", result->error->message);
    return HINT(error, "%s", result->error->hint ? result->error->hint : "");
}

void cli_add_given_options(const Cli *cli, const char *const *left_out, Strings *words) {
    VEC_EACH (given, &cli->values) {
        const char *const *name = left_out;
        while (*name && !text_equal(*name, given->name))
            name++;
        if (*name)
            continue;
        VEC_PUSH(cli->arena, words, text_format(cli->arena, "--%s", given->name));
        if (*given->value)
            VEC_PUSH(cli->arena, words, text_shell_quote(cli->arena, given->value));
    }
}

const char *cli_repeat_plan(const Cli *cli, const char *command, const Plan *plan) {
    static const char *const left_out[] = {"base", "target", "candidate", "seed",          "out",
                                           "json", "update", "history",   "bisect-budget", NULL};
    Strings words = {0};
    VEC_PUSH(cli->arena, &words,
             text_format(cli->arena, "perfgate %s --base %.12s", command, plan->base.commit));
    if (!cli_flag(cli, "worktree"))
        VEC_PUSH(cli->arena, &words,
                 text_format(cli->arena, "--candidate %.12s", plan->candidate.commit));
    cli_add_given_options(cli, left_out, &words);
    return text_join(cli->arena, &words, " ");
}
