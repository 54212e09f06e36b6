#include "history/moves.h"

#include "stats/smooth.h"
#include "stats/summary.h"

#include <math.h>

#define HELD_RUNS 5 // on either side of a step, most of which must bear it out
#define NEARBY 2    // runs by which two searches may differ over one change

double moves_steps_within(const MoveSearch *search, size_t first, size_t last) {
    double sum = 0;
    VEC_EACH (move, &search->found) {
        if (move->kind == MOVE_STEP && move->last >= first && move->last <= last)
            sum += move->size;
    }
    return sum;
}

bool moves_cover(const MoveSearch *search, MoveKind kind, const Move *move) {
    VEC_EACH (known, &search->found) {
        if (known->kind == kind && (known->size > 0) == (move->size > 0) &&
            known->first <= move->last + NEARBY && move->first <= known->last + NEARBY)
            return true;
    }
    return false;
}

// The deviations that noise passes about once in a hundred histories, given so many chances.
static double deviations_needed(const MoveSearch *search, double chances_a_run) {
    return sqrt(2 * log(20 * chances_a_run * (double)search->chain->count * search->rivals));
}

double moves_jump_at(const Chain *chain, size_t point) {
    const Link *link = &chain->links[point];
    if (chain_follows(chain, point))
        return link->ratio;
    const double moved = link->level - link[-1].level, seen = link->ratio - link[-1].ratio;
    // Where runs overlap, the ratio also moves when an old change falls out of their span.
    return moved * seen > 0 && fabs(moved) > fabs(seen) / 2 ? seen : 0;
}

static bool stands_out(const MoveSearch *search, size_t point, double jump) {
    const Chain *chain = search->chain;
    const HistoryPoint *measured = &chain->series->points.items[point];
    // A run knows when it was noisier than the others.
    const double own = chain->logarithmic ? measured->margin / (1 + measured->change) / 4 : 0;
    const double noise = fmax(chain->noise, own) * (chain_follows(chain, point) ? 1 : M_SQRT2);
    return fabs(jump) >= search->threshold / 2 && fabs(jump) > deviations_needed(search, 1) * noise;
}

// The level that most of the runs in [from, to) reach, in the given direction.
static double level_held(const Chain *chain, size_t from, size_t to, double direction) {
    double levels[HELD_RUNS];
    for (size_t point = from; point < to; point++)
        levels[point - from] = direction * chain->links[point].level;
    return to > from ? direction * stats_select(levels, to - from, (to - from - 1) / 2) : 0;
}

// The part of the jump at `point` that was not there before, and has stayed.
static Move lasting_part(const Chain *chain, size_t point, double jump) {
    const double direction = jump > 0 ? 1 : -1;
    const size_t from = point > HELD_RUNS ? point - HELD_RUNS : 0;
    const size_t to = point + HELD_RUNS < chain->count ? point + HELD_RUNS : chain->count;
    // The first base is a level too, and the only one before a second run's.
    const double before = point == 1 ? direction * fmax(0, direction * chain->links[0].level)
                                     : level_held(chain, from, point, -direction);
    const double share = fmin((level_held(chain, point, to, direction) - before) / jump,
                              (chain->links[point].level - before) / jump);
    Move step = {point + 1 == chain->count ? MOVE_UNCONFIRMED : MOVE_STEP, point, point, jump};
    if (share <= 0.7) {
        step.size = share > 0.3 ? share * jump : 0;
        step.overshoot = chain->links[point].level - before - step.size;
    }
    return step;
}

void moves_find_paired_steps(MoveSearch *search) {
    const Chain *chain = search->chain;
    Moves steps = {0};
    Numbers passing = {0};
    for (size_t point = 0; point < chain->count; point++) {
        const double jump = moves_jump_at(chain, point);
        if (!stands_out(search, point, jump))
            continue;
        const Move step = lasting_part(chain, point, jump);
        if (step.size == jump || stands_out(search, point, step.size / M_SQRT2))
            VEC_PUSH(search->arena, &steps, step);
        else
            VEC_PUSH(search->arena, &passing, fabs(jump));
    }
    // Where jumps keep coming and going, a few runs on one side prove nothing.
    const bool restless = passing.count > 4 + chain->count / 20;
    const double ordinary = restless ? 1.5 * stats_quantile(passing.items, passing.count, 0.75) : 0;
    VEC_EACH (step, &steps) {
        if (fabs(step->size) < ordinary)
            continue;
        if (fabs(step->size) >= search->threshold)
            VEC_PUSH(search->arena, &search->found, *step);
        else if (step->kind == MOVE_STEP)
            VEC_PUSH(search->arena, &search->small_steps, *step);
    }
}

// The runs that lead to the latest one, each from the base of the next.
typedef struct {
    size_t *points;
    double *sums; // of their ratios, less the steps in them
    size_t count;
} Spine;

static Spine spine_of(const MoveSearch *search) {
    const Chain *chain = search->chain;
    Spine spine = {ARENA_ARRAY(search->arena, size_t, chain->count),
                   ARENA_ARRAY(search->arena, double, chain->count + 1), 0};
    for (size_t point = chain->count - 1; point != NO_INDEX; point = chain->links[point].parent)
        spine.count++;
    for (size_t point = chain->count - 1, left = spine.count; left > 0;
         point = chain->links[point].parent)
        spine.points[--left] = point;
    for (size_t i = 0; i < spine.count; i++) {
        const size_t point = spine.points[i];
        spine.sums[i + 1] = chain->links[point].level - moves_steps_within(search, 0, point);
    }
    // Bad nights go, and so does one that is last and may yet be undone.
    const double latest = spine.sums[spine.count], before = spine.sums[spine.count - 1];
    const bool in_doubt = fabs(latest - before) > fmax(search->threshold, 3 * chain->noise);
    spine.sums = stats_running_median(search->arena, spine.sums, spine.count + 1, 2);
    if (spine.count > 4) {
        spine.sums[0] = 0;
        spine.sums[spine.count] = in_doubt ? spine.sums[spine.count] : latest;
    }
    return spine;
}

typedef struct {
    size_t from, to;
    double score;
} Window;

static void try_window(const Spine *spine, double threshold, size_t from, size_t to, Window *best) {
    const double sum = spine->sums[to] - spine->sums[from];
    if (to >= from + 3 && fabs(sum) >= threshold && sum * sum > best->score * (double)(to - from))
        *best = (Window){from, to, sum * sum / (double)(to - from)};
}

static Window best_window(const Spine *spine, double threshold, size_t from, size_t to) {
    Window best = {0};
    for (size_t width = 3; width <= to - from; width += 1 + width / 6) {
        for (size_t start = from; start + width <= to; start++)
            try_window(spine, threshold, start, start + width, &best);
    }
    for (int pass = 0; pass < 2 && best.score > 0; pass++) {
        for (size_t edge = from; edge <= to; edge++)
            try_window(spine, threshold, edge, best.to, &best);
        for (size_t edge = from; edge <= to; edge++)
            try_window(spine, threshold, best.from, edge, &best);
    }
    return best;
}

static bool rests_on_one_run(const Spine *spine, const Window *window) {
    const double sum = spine->sums[window->to] - spine->sums[window->from];
    for (size_t i = window->from; i < window->to; i++) {
        if ((spine->sums[i + 1] - spine->sums[i]) / sum > 0.6)
            return true;
    }
    return false;
}

void moves_find_paired_creep(MoveSearch *search) {
    if (search->chain->count < 3)
        return;
    const Spine spine = spine_of(search);
    const double needed = deviations_needed(search, 3) * search->chain->noise;
    VEC(Window) open = {0};
    VEC_PUSH(search->arena, &open, (Window){0, spine.count, 0});
    while (open.count > 0) {
        const Window part = open.items[--open.count];
        const Window best = best_window(&spine, search->threshold, part.from, part.to);
        if (best.score <= needed * needed)
            continue;
        const Move creep = {MOVE_CREEP, best.from ? spine.points[best.from - 1] + 1 : 0,
                            spine.points[best.to - 1], spine.sums[best.to] - spine.sums[best.from],
                            false};
        if (!rests_on_one_run(&spine, &best))
            VEC_PUSH(search->arena, &search->creeps, creep);
        VEC_PUSH(search->arena, &open, (Window){part.from, best.from, 0});
        VEC_PUSH(search->arena, &open, (Window){best.to, part.to, 0});
    }
}
