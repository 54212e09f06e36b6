#include "report/history.h"

#include "base/encoding.h"

#include <math.h>

static const char *or_dash(const char *text) {
    return text ? text : "-";
}

void report_runs_text(Buffer *out, const History *history) {
    Arena *arena = out->arena;
    if (history->runs.count)
        buffer_format(out, "%5s  %-20s  %-7s  %-10s  %-10s  %7s  %s\n", "run", "started", "verdict",
                      "base", "candidate", "metrics", "machine");
    for (size_t i = 0; i < history->runs.count; i++) {
        const HistoryRun *run = &history->runs.items[i];
        const char *line = text_format(arena, "%5zu  %-20s  %-7s  %-10s  %-10s  %7zu  %s", i + 1,
                                       or_dash(run->started), or_dash(run->verdict),
                                       history_short_commit(arena, run->base),
                                       history_short_commit(arena, run->candidate), run->metrics,
                                       history->machines.items[run->machine]);
        buffer_format(out, "%s\n", encoding_safe_line(arena, line));
    }
    buffer_format(out, "%zu run%s.\n", history->runs.count, text_plural(history->runs.count));
}

cJSON *report_runs_json(Arena *arena, const History *history) {
    cJSON *document = json_new_object(arena), *runs = json_add_array(document, "runs");
    VEC_EACH (run, &history->runs) {
        cJSON *object = json_add_object(runs, NULL);
        json_add_text(object, "id", run->id);
        json_add_text(object, "started", run->started);
        json_add_text(object, "verdict", run->verdict);
        json_add_text(object, "base", run->base);
        json_add_text(object, "candidate", run->candidate);
        json_add_text(object, "subject", run->subject);
        json_add_text(object, "machine", history->machines.items[run->machine]);
        json_add_number(object, "metrics", (double)run->metrics);
    }
    return document;
}

size_t changes_count_new_worsenings(const HistoryChanges *changes) {
    size_t count = 0;
    VEC_EACH (change, changes)
        count += change->is_new && change->worse;
    return count;
}

const char *change_size_text(Arena *arena, const HistoryChange *change) {
    return isnan(change->change) ? "from 0" : change_format(arena, change->change);
}

const char *change_kind_text(Arena *arena, const HistoryChange *change) {
    const Move *move = &change->move;
    const char *kind = move->kind == MOVE_CREEP
                           ? text_format(arena, "creep over %zu runs", move->last - move->first + 1)
                       : move->kind == MOVE_UNCONFIRMED ? "latest run only"
                                                        : move_kind_names[move->kind];
    return move->unpaired ? text_format(arena, "%s, unpaired", kind) : kind;
}

static void add_change_text(Buffer *out, const History *history, const HistoryChange *change) {
    Arena *arena = out->arena;
    const HistorySeries *series = change->series;
    const char *subject = history->runs.items[change->last_run].subject;
    const HistoryCommit *cause = change_cause(arena, history, change);
    const char *line = text_format(
        arena, "%-4s%-7s%s %s: %s (%s to %s), %s, in %s%s", change->is_new ? "new" : "",
        change->worse ? "worse" : "better", series->benchmark, series->metric,
        change_size_text(arena, change), quantity_format(arena, change->before, series->unit),
        quantity_format(arena, change->after, series->unit), change_kind_text(arena, change),
        change_range(arena, change),
        cause ? text_format(arena, " (%s \"%s\" by %s)", history_short_commit(arena, cause->id),
                            text_or_empty(cause->subject), text_or_empty(cause->author))
        : subject && change->first_run == change->last_run
            ? text_format(arena, " (up to \"%s\")", subject)
            : "");
    buffer_format(out, "%s\n", encoding_safe_line(arena, line));
}

void report_changes_text(Buffer *out, const History *history, const HistoryChanges *changes) {
    size_t real = 0, unconfirmed = 0, machine = 0;
    VEC_EACH (change, changes) {
        real += change_is_real(change);
        machine += change->move.kind == MOVE_MACHINE;
        if (change_is_real(change))
            add_change_text(out, history, change);
    }
    VEC_EACH (change, changes) {
        if (change->move.kind != MOVE_UNCONFIRMED)
            continue;
        if (unconfirmed++ == 0)
            buffer_format(out, "%sThe next run will tell whether these last:\n", real ? "\n" : "");
        add_change_text(out, history, change);
    }
    if (real + unconfirmed)
        buffer_add_char(out, '\n');
    if (machine)
        buffer_format(
            out, "Left out: %zu shift%s that base and candidate shared, and so the machine made.\n",
            machine, text_plural(machine));
    const size_t fresh = changes_count_new_worsenings(changes);
    buffer_format(out, "%zu change%s in %zu run%s of %zu metric%s; ", real, text_plural(real),
                  history->runs.count, text_plural(history->runs.count), history->series.count,
                  text_plural(history->series.count));
    if (fresh)
        buffer_format(out, "%zu new worsening%s.\n", fresh, text_plural(fresh));
    else
        buffer_add(out, "no new worsening.\n");
}

static void add_change_json(cJSON *list, const HistoryChange *change) {
    cJSON *object = json_add_object(list, NULL);
    json_add_text(object, "benchmark", change->series->benchmark);
    json_add_text(object, "metric", change->series->metric);
    json_add_text(object, "unit", change->series->unit);
    json_add_text(object, "kind", move_kind_names[change->move.kind]);
    json_add_text(object, "direction", change->worse ? "worse" : "better");
    json_add_number(object, "change", change->change);
    json_add_number(object, "before", change->before);
    json_add_number(object, "after", change->after);
    json_add_text(object, "from", change->from);
    json_add_text(object, "to", change->to);
    json_add_number(object, "first_run", (double)change->first_run);
    json_add_number(object, "last_run", (double)change->last_run);
    json_add_bool(object, "paired", !change->move.unpaired && change->move.kind != MOVE_MACHINE);
    json_add_bool(object, "new", change->is_new);
}

cJSON *report_changes_json(Arena *arena, const History *history, const HistoryChanges *changes) {
    cJSON *document = json_new_object(arena);
    json_add_number(document, "runs", (double)history->runs.count);
    json_add_number(document, "metrics", (double)history->series.count);
    json_add_number(document, "new_worsenings", (double)changes_count_new_worsenings(changes));
    cJSON *real = json_add_array(document, "changes");
    cJSON *unconfirmed = json_add_array(document, "unconfirmed");
    cJSON *machine = json_add_array(document, "machine_shifts");
    VEC_EACH (change, changes)
        add_change_json(change_is_real(change)              ? real
                        : change->move.kind == MOVE_MACHINE ? machine
                                                            : unconfirmed,
                        change);
    return document;
}
