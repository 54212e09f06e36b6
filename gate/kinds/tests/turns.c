#include "kinds/tests/turns.h"

#include "stats/summary.h"
#include "stats/warmup.h"

#include <math.h>

// Long enough that the caches which the other arms emptied are soon full again, and short enough
// that most iterations pass undisturbed on a busy machine.
#define ITERATION_SECONDS 0.002
#define MOST_REPETITIONS 1000000
#define LEAST_ITERATIONS 3
#define LONGEST_WARMUP 4.0 // times the least
#define SLOW_TEST_SECONDS 1.0

static bool is_playing(const Player *player) {
    return player->end.kind == REPLY_GOES_ON;
}

static size_t iterations_taken(const Turns *turns) {
    size_t most = 0;
    for (size_t i = 0; i < turns->count; i++)
        most = turns->players[i].body.count > most ? turns->players[i].body.count : most;
    return most;
}

// Seconds for one repetition, when undisturbed. A compiler may cut it a hundredfold while it warms.
static double slowest_pace(const Turns *turns) {
    double slowest = 0;
    for (size_t i = 0; i < turns->count; i++) {
        const Numbers *whole = &turns->players[i].whole;
        size_t recent = whole->count < 3 ? whole->count : 3;
        if (is_playing(&turns->players[i]))
            slowest =
                fmax(slowest, stats_quantile(whole->items + whole->count - recent, recent, 0));
    }
    return slowest;
}

// One iteration in each arm. The first place rotates, and the direction turns every third time, so
// that each arm follows each other equally often. *seconds is 0 once no arm is left; it leaves out
// disturbances, so that a busy machine gets no fewer iterations.
static bool take_turn(Arena *arena, Turns *turns, double *seconds, Error *error) {
    size_t taken = iterations_taken(turns), count = turns->count;
    bool discount = true; // for all arms or none
    for (size_t i = 0; i < count; i++) {
        size_t place = taken / count % 2 ? count - 1 - i : i;
        Player *player = &turns->players[(taken + place) % count];
        if (is_playing(player) &&
            !conversation_run(player->conversation, turns->repetitions, &player->end, error))
            return false;
        discount &= !is_playing(player) || player->end.queued < player->end.body;
    }
    for (Player *player = turns->players; player < turns->players + count; player++) {
        double queued = discount ? player->end.queued : 0;
        if (!is_playing(player))
            continue;
        VEC_PUSH(arena, &player->body, player->end.body - queued);
        VEC_PUSH(arena, &player->whole, player->end.whole - queued);
    }
    *seconds = slowest_pace(turns) * turns->repetitions;
    return true;
}

static void choose_repetitions(Turns *turns) {
    double wanted = fmin(ITERATION_SECONDS / slowest_pace(turns), 4.0 * turns->repetitions);
    turns->repetitions = (int)fmax(1, fmin(round(wanted), MOST_REPETITIONS));
}

static bool is_steady(const Turns *turns) {
    for (size_t i = 0; i < turns->count; i++) {
        const Numbers *body = &turns->players[i].body;
        if (is_playing(&turns->players[i]) && !stats_warmup_cut(body->items, body->count, 5).steady)
            return false;
    }
    return true;
}

static bool warm_up(Arena *arena, const Effort *effort, Turns *turns, Error *error) {
    const Warmup *warmup = &effort->warmup;
    double spent = 0, seconds = 1;
    double wanted = warmup->kind == WARMUP_AUTO ? effort->least_warmup : warmup->amount;
    while (seconds > 0) {
        if ((warmup->kind == WARMUP_COUNT ? (double)turns->warmup : spent) >= wanted) {
            if (warmup->kind != WARMUP_AUTO || (turns->steady = is_steady(turns)) ||
                wanted >= effort->least_warmup * LONGEST_WARMUP)
                break;
            wanted *= 2;
        }
        if (!take_turn(arena, turns, &seconds, error))
            return false;
        // The first iteration loads and links, which says nothing of how warm the test is.
        spent += turns->warmup++ || seconds > SLOW_TEST_SECONDS ? seconds : 0;
        if (!effort->repetitions && seconds > 0)
            choose_repetitions(turns);
    }
    return true;
}

static bool measure(Arena *arena, const Effort *effort, Turns *turns, Error *error) {
    double spent = 0, seconds = 1;
    for (int taken = 0; seconds > 0; taken++) {
        bool enough = spent >= effort->seconds &&
                      (effort->untimed || taken >= LEAST_ITERATIONS || seconds > SLOW_TEST_SECONDS);
        if (effort->iterations ? taken == effort->iterations : enough)
            break;
        if (!take_turn(arena, turns, &seconds, error))
            return false;
        spent += seconds;
        if (!effort->repetitions && turns->warmup < LEAST_ITERATIONS && seconds > 0)
            choose_repetitions(turns);
    }
    return true;
}

bool turns_play(Arena *arena, const Effort *effort, Turns *turns, Error *error) {
    turns->repetitions = effort->repetitions ? effort->repetitions : 1;
    turns->steady = true;
    for (Player *player = turns->players; player < turns->players + turns->count; player++)
        if (!conversation_open(player->conversation, player->key, &player->end, error))
            return false;
    if (!warm_up(arena, effort, turns, error) || !measure(arena, effort, turns, error))
        return false;
    for (Player *player = turns->players; player < turns->players + turns->count; player++)
        if (is_playing(player) && !conversation_close(player->conversation, &player->end, error))
            return false;
    turns_summarise(arena, turns);
    return true;
}

// The machine's pace in each turn is what the arms share, and an arm's value is its median against
// that pace. Medians taken apart could fall on a fast spell in one arm and a slow one in another.
static void summarise(Arena *arena, const double *const *series, size_t arms, size_t count,
                      double *values) {
    double *pace = ARENA_ARRAY(arena, double, count), *ratios = ARENA_ARRAY(arena, double, count);
    for (size_t turn = 0; turn < count; turn++) {
        for (size_t arm = 0; arm < arms; arm++)
            pace[turn] += log(series[arm][turn]) / (double)arms;
        pace[turn] = exp(pace[turn]);
    }
    for (size_t arm = 0; arm < arms; arm++) {
        for (size_t turn = 0; turn < count; turn++)
            ratios[turn] = series[arm][turn] / pace[turn];
        values[arm] = stats_median(pace, count) * stats_median(ratios, count);
    }
}

void turns_summarise(Arena *arena, Turns *turns) {
    Player *measured[ARM_COUNT];
    const double *bodies[ARM_COUNT], *wholes[ARM_COUNT];
    size_t arms = 0;
    for (Player *player = turns->players; player < turns->players + turns->count; player++) {
        if (player->end.kind != REPLY_DONE)
            continue;
        bodies[arms] = player->body.items + turns->warmup;
        wholes[arms] = player->whole.items + turns->warmup;
        measured[arms++] = player;
    }
    if (!arms)
        return;
    size_t count = measured[0]->body.count - turns->warmup;
    double times[ARM_COUNT], with_fixtures[ARM_COUNT];
    summarise(arena, bodies, arms, count, times);
    summarise(arena, wholes, arms, count, with_fixtures);
    for (size_t i = 0; i < arms; i++) {
        const Numbers *body = &measured[i]->body;
        // A mean counts a pause that comes once in many iterations, as the harness would.
        bool is_median = turns->figure == FIGURE_MEDIAN;
        measured[i]->time = is_median ? times[i] : stats_mean(bodies[i], count);
        measured[i]->with_warmup =
            turns->warmup && is_median ? stats_median(body->items, body->count) : 0;
        measured[i]->with_fixtures = with_fixtures[i];
    }
}
