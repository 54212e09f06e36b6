#include "history/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Under a threshold of zero, every ripple would be a change.
#define LEAST_THRESHOLD 0.002

const char *const move_kind_names[] = {"step", "creep", "unconfirmed", "machine", NULL};

static int compare_moves(const void *left, const void *right) {
    const Move *first = left, *second = right;
    if (first->first != second->first)
        return first->first < second->first ? -1 : 1;
    if (first->last != second->last)
        return first->last > second->last ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

static int compare_sizes(const void *left, const void *right) {
    const Move *first = left, *second = right;
    if (first->unpaired != second->unpaired)
        return first->unpaired ? 1 : -1;
    return (fabs(first->size) < fabs(second->size)) - (fabs(first->size) > fabs(second->size));
}

// Of several views of one creep the fullest stands, and the small steps in it are its parts.
static void settle_proposals(MoveSearch *search) {
    if (search->creeps.count)
        qsort(search->creeps.items, search->creeps.count, sizeof(Move), compare_sizes);
    VEC_EACH (creep, &search->creeps) {
        if (!moves_cover(search, MOVE_CREEP, creep))
            VEC_PUSH(search->arena, &search->found, *creep);
    }
    VEC_EACH (step, &search->small_steps) {
        if (fabs(step->size) >= search->threshold / 2 && !moves_cover(search, MOVE_CREEP, step) &&
            !moves_cover(search, MOVE_STEP, step))
            VEC_PUSH(search->arena, &search->found, *step);
    }
}

static HistoryChange change_of(const Chain *chain, const Move *move) {
    const HistorySeries *series = chain->series;
    const HistoryRun *first = chain_run(chain, move->first);
    // A run's own base is the closer bound, unless the change may lie before that.
    const bool own_base =
        move->first == 0 || (chain_follows(chain, move->first) && !move->unpaired);
    const char *from = own_base ? first->base : chain_run(chain, move->first - 1)->candidate;
    const char *to = chain_run(chain, move->last)->candidate;
    const double reached = chain->links[move->last].value - move->overshoot;
    HistoryChange change = {.series = series,
                            .move = *move,
                            .first_run = series->points.items[move->first].run,
                            .last_run = series->points.items[move->last].run,
                            .from = to ? from : NULL,
                            .to = to,
                            .before = chain_unscale(chain, reached - move->size),
                            .after = move->overshoot != 0
                                         ? chain_unscale(chain, reached)
                                         : series->points.items[move->last].candidate,
                            .worse = (move->size > 0) == (series->better != BETTER_HIGHER)};
    if (!chain->logarithmic && fabs(change.before) < 1e-9 * chain->largest)
        change.before = 0;
    change.change = change.before > 0 ? change.after / change.before - 1 : NAN;
    return change;
}

static void add_changes(Arena *arena, const History *history, const HistorySeries *series,
                        HistoryChanges *changes) {
    SCOPED Arena scratch = {0};
    const Chain chain = chain_of(&scratch, history, series);
    MoveSearch search = {.arena = &scratch,
                         .chain = &chain,
                         .threshold = log1p(fmax(series->threshold, LEAST_THRESHOLD)),
                         .rivals = (double)history->series.count};
    moves_find_paired_steps(&search);
    moves_find_shifts(&search);
    moves_find_paired_creep(&search);
    settle_proposals(&search);
    if (search.found.count)
        qsort(search.found.items, search.found.count, sizeof(Move), compare_moves);
    VEC_EACH (move, &search.found) {
        const HistoryChange change = change_of(&chain, move);
        const bool explained = move->kind == MOVE_MACHINE && moves_cover(&search, MOVE_CREEP, move);
        if (!explained && !(fabs(change.after - change.before) < series->floor))
            VEC_PUSH(arena, changes, change);
    }
}

HistoryChanges history_changes(Arena *arena, const History *history) {
    HistoryChanges changes = {0};
    VEC_EACH (series, &history->series)
        add_changes(arena, history, series, &changes);
    return changes;
}

bool change_is_real(const HistoryChange *change) {
    return change->move.kind == MOVE_STEP || change->move.kind == MOVE_CREEP;
}

const HistoryCommit *change_cause(Arena *arena, const History *history,
                                  const HistoryChange *change) {
    return change->worse && change->move.kind != MOVE_CREEP
               ? history_cause(arena, history, change->to, change->series)
               : NULL;
}

const char *history_short_commit(Arena *arena, const char *commit) {
    if (!commit)
        return "-";
    const size_t length = strlen(commit);
    return length >= 40 && strspn(commit, "0123456789abcdef") == length
               ? text_slice(arena, commit, 10)
               : commit;
}

const char *change_range(Arena *arena, const HistoryChange *change) {
    if (change->from && change->to)
        return text_format(arena, "%s..%s", history_short_commit(arena, change->from),
                           history_short_commit(arena, change->to));
    if (change->first_run == change->last_run)
        return text_format(arena, "run %zu", change->last_run + 1);
    return text_format(arena, "runs %zu to %zu", change->first_run + 1, change->last_run + 1);
}
