#include "kinds/tests/suite.h"

#include "base/clock.h"
#include "kinds/tests/turns.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

// A process is replaced after this long, so that `stop_at` need not allow for a whole suite.
#define SHARE_OF_CPU_LIMIT 0.25
#define CURVE_POINTS 60

// One round's work.
typedef struct {
    Session *session;
    TestSuite *suite;
    Arena *arena;
    Round *round;
    Effort effort;
    Conversation conversations[ARM_COUNT];
    double started; // the conversations, on clock_now
} Work;

static bool is_alive(const Work *work, Arm arm) {
    return session_has_arm(work->session, arm) && work->round->samples[arm].end == SAMPLE_MEASURED;
}

static void stop_conversations(Work *work) {
    EACH_ARM (arm)
        conversation_quit(&work->conversations[arm]);
    EACH_ARM (arm)
        conversation_stop(&work->conversations[arm]);
}

// Makes sure of a running agent in each of the arms that have `test`, which is NULL for a listing.
// One that does not start fails its sample.
static bool start_conversations(Work *work, const Test *test, const Arm *arms, size_t count,
                                Error *error) {
    bool fresh[ARM_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        Conversation *conversation = &work->conversations[arms[i]];
        const char *key = test ? test->keys[arms[i]] : NULL;
        fresh[i] = is_alive(work, arms[i]) && !conversation->supervisor && (key || !test);
        if (fresh[i] && !conversation_start(work->arena, work->session, &work->suite->agent,
                                            arms[i], key, conversation, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        Conversation *conversation = &work->conversations[arms[i]];
        if (fresh[i] && !conversation_await(conversation, error))
            return false;
        if (fresh[i] && conversation->gone)
            work->round->samples[arms[i]] = conversation->end;
        work->started = fresh[i] ? clock_now() : work->started;
    }
    return true;
}

static bool fail_without_tests(const Session *session, const TestEntries *listed, Error *error) {
    const Benchmark *benchmark = session->benchmark;
    error_set(error, ERROR_MEASUREMENT, "%s: no test %s%s", benchmark->name,
              benchmark->tests.match.count ? "matches " : "was found",
              text_join(session->arena, &benchmark->tests.match, ", "));
    if (listed->count)
        return HINT(error, "%zu were found, such as %s. Check `tests.match` and `rows`.",
                    listed->count, listed->items[0].name);
    return HINT(
        error, "%s",
        benchmark->tests.runner == RUNNER_EXEC
            ? "`tests.match` names the executables that the `build` makes."
        : benchmark->tests.runner == RUNNER_PYTEST
            ? "Check `tests.match` and `dir`."
            : "`tests.classpath` must name the folder where the `build` puts the compiled tests.");
}

bool test_suite_adopt(Session *session, TestSuite *suite, const TestEntries listed[ARM_COUNT],
                      Error *error) {
    if (!tests_catalogue(session->arena, session->benchmark, suite->agent.paths_given, listed,
                         &suite->tests, error))
        return false;
    suite->histories = ARENA_ARRAY(session->arena, TestHistory, suite->tests.count);
    suite->indexes = (Map){0};
    for (size_t i = 0; i < suite->tests.count; i++)
        map_put(session->arena, &suite->indexes, suite->tests.items[i].name, i);
    return true;
}

static bool list_tests(Work *work, Error *error) {
    TestSuite *suite = work->suite;
    Session *session = work->session;
    TestEntries listed[ARM_COUNT] = {0};
    bool together = work->round->method.pairing != PAIRING_SOLO, all_listed = true;
    if (together && !start_conversations(work, NULL, work->round->order, ARM_COUNT, error))
        return false;
    EACH_ARM (arm) {
        Conversation *conversation = &work->conversations[arm];
        if (!start_conversations(work, NULL, &arm, 1, error) ||
            (is_alive(work, arm) && !conversation_list(conversation, &listed[arm], error)))
            return false;
        if (conversation->gone)
            work->round->samples[arm] = conversation->end;
        all_listed &= is_alive(work, arm) || !session_has_arm(session, arm);
        if (!together)
            stop_conversations(work);
    }
    suite->listed = all_listed;
    if (!test_suite_adopt(session, suite, listed, error))
        return false;
    return suite->tests.count || !all_listed ||
           fail_without_tests(session, &listed[ARM_CANDIDATE], error);
}

// The required rounds of all the tests should fit the time budget, within bounds.
static Effort choose_effort(const Benchmark *benchmark, Purpose purpose, size_t tests) {
    // Twice, as a second pass may take another way than the first.
    if (purpose == PURPOSE_COVER || purpose == PURPOSE_GLANCE)
        return (Effort){.iterations = 1, .repetitions = 1, .warmup = {WARMUP_COUNT, 1}};
    bool compiles =
        benchmark->tests.runner == RUNNER_JUNIT4 || benchmark->tests.runner == RUNNER_JUNIT5;
    double share = benchmark->time_budget / benchmark->rounds / ARM_COUNT / (double)tests / 2;
    double seconds = fmax(0.02, fmin(share, 0.15));
    return (Effort){
        .iterations = benchmark->tests.iterations,
        .repetitions = benchmark->tests.repetitions,
        .warmup = benchmark->warmup,
        .seconds = seconds,
        .least_warmup = compiles ? fmax(0.1, fmin(share, 0.25)) : seconds / 5,
    };
}

// A harness's rows are made to be repeated, and settle on less. Those that stay open get more.
static Effort choose_harness_effort(const TestAgent *agent, const Benchmark *benchmark,
                                    const Trial *trial, size_t rows) {
    double seconds = fmax(0.02, fmin(0.15 / (double)rows, 0.05));
    seconds = fmax(seconds, agent->least_warmup / 2) * fmax(trial->effort, 1);
    if (trial->purpose == PURPOSE_GLANCE)
        return choose_effort(benchmark, trial->purpose, rows);
    // A row may reach some of its code only once in many calls.
    if (trial->purpose == PURPOSE_COVER)
        return (Effort){
            .warmup = {WARMUP_COUNT, 1}, .seconds = seconds + agent->least_warmup, .untimed = true};
    if (trial->purpose == PURPOSE_PROFILE)
        seconds = fmax(seconds, 0.6 / (double)rows);
    // A count is of whole runs to the policy, and says nothing of iterations.
    return (Effort){.warmup = benchmark->warmup.kind == WARMUP_COUNT ? (Warmup){WARMUP_AUTO}
                                                                     : benchmark->warmup,
                    .seconds = seconds,
                    .least_warmup = fmax(agent->least_warmup, seconds / 5)};
}

static void remember_curve(Work *work, const Test *test, const Turns *turns) {
    TestHistory *history = &work->suite->histories[test - work->suite->tests.items];
    WarmupCurve *curve = &history->curve;
    history->rounds++;
    history->unsteady_rounds += !turns->steady;
    for (const Player *player = turns->players; player < turns->players + turns->count; player++) {
        Numbers *by_arm[] = {&curve->base, &curve->control, &curve->candidate};
        Numbers *points = by_arm[player->conversation->arm];
        size_t block = player->body.count / CURVE_POINTS + 1;
        if (player->end.kind != REPLY_DONE)
            continue;
        points->count = 0;
        for (size_t i = 0; i + block <= player->body.count; i += block)
            VEC_PUSH(work->session->arena, points, stats_median(player->body.items + i, block));
        curve->block_size = (int)block;
        curve->cut = (int)turns->warmup;
    }
}

static void record(Work *work, const Test *test, const Player *player) {
    Conversation *conversation = player->conversation;
    Sample *sample = &work->round->samples[conversation->arm];
    if (player->end.kind == REPLY_SKIPPED)
        return;
    if (conversation->gone && conversation->end.end == SAMPLE_STOPPED) {
        *sample = conversation->end;
        sample->reason = text_format(work->arena, "%s, in %s", sample->reason, test->name);
        return;
    }
    Row *row = rows_add(work->arena, &sample->rows, test->name);
    if (player->end.kind != REPLY_DONE) {
        row->error = conversation->gone
                         ? text_format(work->arena, "its process %s", conversation->end.reason)
                         : player->end.why;
        return;
    }
    MetricValue time = {"time",       player->time, UNIT_SECONDS,
                        BETTER_LOWER, true,         player->with_warmup};
    MetricValue rate = {"throughput", 1 / player->time, UNIT_RATE, BETTER_HIGHER, true};
    row_add_value(work->arena, row, test->figure == FIGURE_RATE ? rate : time);
    if (work->suite->agent.spec && !work->suite->agent.in_harness)
        row_add_value(work->arena, row,
                      (MetricValue){"with_fixtures", player->with_fixtures, UNIT_SECONDS,
                                    BETTER_LOWER, false, 0});
}

static bool play(Work *work, const Test *test, const Arm *arms, size_t count, const Effort *effort,
                 Turns *turns, Error *error) {
    *turns = (Turns){.figure = test->figure};
    if (!start_conversations(work, test, arms, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (is_alive(work, arms[i]) && test->keys[arms[i]])
            turns->players[turns->count++] =
                (Player){.conversation = &work->conversations[arms[i]], .key = test->keys[arms[i]]};
    return turns_play(work->arena, effort, turns, error);
}

// Arms may want the same port, lock or file. A test that failed beside the others is tried alone.
static bool passes_alone(Work *work, const Test *test, Arm arm, bool *passes, Error *error) {
    Effort twice = {.iterations = 2, .repetitions = 1, .warmup = {.kind = WARMUP_COUNT}};
    Turns turns;
    stop_conversations(work);
    if (!play(work, test, &arm, 1, &twice, &turns, error))
        return false;
    *passes = turns.count && turns.players[0].end.kind == REPLY_DONE;
    stop_conversations(work);
    return true;
}

static bool measure_test(Work *work, const Test *test, const Arm *arms, size_t count, bool *clashed,
                         Error *error) {
    Turns turns;
    double limit = work->session->benchmark->environment.stop_at.cpu;
    if (limit > 0 && clock_now() - work->started > limit * SHARE_OF_CPU_LIMIT * (double)count)
        stop_conversations(work);
    if (!play(work, test, arms, count, &work->effort, &turns, error))
        return false;
    remember_curve(work, test, &turns);
    const Player *failed = NULL;
    bool lost = false;
    for (const Player *player = turns.players; player < turns.players + turns.count; player++) {
        record(work, test, player);
        lost |= player->conversation->gone;
        if (player->end.kind == REPLY_FAILED && player->body.count == 0)
            failed = player;
    }
    // Executables never run at the same time.
    if (failed && turns.count > 1 && work->session->benchmark->pairing == PAIRING_AUTO &&
        work->suite->agent.spec)
        return passes_alone(work, test, failed->conversation->arm, clashed, error);
    if (lost || work->suite->agent.reach == REACH_BY_FORK)
        stop_conversations(work);
    return true;
}

static bool measure_tests(Work *work, const bool *wanted, const Arm *arms, size_t count,
                          bool *clashed, Error *error) {
    const Tests *tests = &work->suite->tests;
    for (size_t i = 0; i < tests->count && !*clashed; i++) {
        const Test *test = &tests->items[i];
        for (size_t j = 0; wanted[i] && j < count; j++)
            if (test->broken[arms[j]] && is_alive(work, arms[j]))
                rows_add(work->arena, &work->round->samples[arms[j]].rows, test->name)->error =
                    test->broken[arms[j]];
        if (wanted[i] && !measure_test(work, test, arms, count, clashed, error))
            return false;
    }
    stop_conversations(work);
    return true;
}

// Forks start past the user's command, so what that reads would be missing from a trace.
static bool list_again(Work *work, Error *error) {
    TestEntries ignored = {0};
    if (!start_conversations(work, NULL, work->round->order, ARM_COUNT, error))
        return false;
    EACH_ARM (arm)
        if (is_alive(work, arm) && !conversation_list(&work->conversations[arm], &ignored, error))
            return false;
    stop_conversations(work);
    return true;
}

static bool take_round(Work *work, TrialResult *result, Error *error) {
    const Trial *trial = work->session->trial;
    const Arm *order = work->round->order;
    if (!work->suite->listed && !list_tests(work, error))
        return false;
    if (trial->purpose == PURPOSE_COVER && !trial->start_is_known &&
        work->suite->agent.reach == REACH_BY_FORK && !list_again(work, error))
        return false;
    size_t count = work->suite->tests.count, index;
    bool *wanted = ARENA_ARRAY(work->arena, bool, count), clashed = false;
    result->filtered = trial->rows.count > 0;
    for (size_t i = 0; i < count; i++)
        wanted[i] = !result->filtered;
    VEC_EACH (name, &trial->rows)
        if (map_find(&work->suite->indexes, *name, &index))
            wanted[index] = true;
    const TestAgent *agent = &work->suite->agent;
    const Benchmark *benchmark = work->session->benchmark;
    size_t rows = result->filtered ? trial->rows.count : count;
    work->effort = agent->in_harness ? choose_harness_effort(agent, benchmark, trial, rows)
                                     : choose_effort(benchmark, trial->purpose, rows);
    size_t together = trial->method.pairing == PAIRING_SOLO ? 1 : trial->count;
    for (size_t i = 0; i < trial->count; i += together)
        if (!measure_tests(work, wanted, &order[i], together, &clashed, error))
            return false;
    result->obstacle = clashed ? OBSTACLE_CLASH : OBSTACLE_NONE;
    return true;
}

bool test_suite_run(Session *session, Arena *scratch, TrialResult *result, Error *error) {
    Work work = {.session = session,
                 .suite = session->state,
                 .arena = scratch,
                 .round = &result->round,
                 .started = clock_now()};
    bool taken = take_round(&work, result, error);
    stop_conversations(&work);
    Sample *candidate = &result->round.samples[ARM_CANDIDATE];
    if (taken && !result->filtered && !result->obstacle &&
        session_has_arm(session, ARM_CANDIDATE) && candidate->end == SAMPLE_MEASURED &&
        !candidate->rows.count)
        *candidate = (Sample){.end = SAMPLE_FAILED,
                              .reason = "has no test that runs: all are gone or skipped"};
    return taken;
}

void test_suite_describe(Session *session, BenchmarkResults *results) {
    TestSuite *suite = session->state;
    const char *prefix = text_format(session->arena, "%s/", session->benchmark->name);
    VEC_EACH (result, results) {
        size_t index;
        if (!text_starts_with(result->name, prefix) ||
            !map_find(&suite->indexes, result->name + strlen(prefix), &index))
            continue;
        TestHistory *history = &suite->histories[index];
        if (!history->curve.block_size)
            continue;
        result->warmup = &history->curve;
        history->curve.counted_in = "iterations";
        history->curve.unit = UNIT_SECONDS;
        history->curve.steady = history->unsteady_rounds * 2 <= history->rounds;
        if (!history->curve.steady)
            warnings_add(
                session->arena, &result->warnings,
                (Warning){"no_steady_state",
                          text_format(session->arena,
                                      "the test reached no steady state in %d of %d rounds",
                                      history->unsteady_rounds, history->rounds),
                          "Give it a longer `warmup`, such as 2s, or look for state that grows "
                          "with each repetition."});
    }
}
