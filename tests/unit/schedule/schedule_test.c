// The decisions of the scheduler, as the trials that it asks a fake driver for.
#include "base/buffer.h"
#include "schedule/fake_driver.h"
#include "schedule/order.h"
#include "support/test.h"

static Obstacle obstacle;
static int count;

static bool in_lockstep(const Trial *trial) {
    return trial->method.pairing == PAIRING_LOCKSTEP;
}

static FakeRun *run;

static const BenchmarkResult *finish(BenchmarkKind kind,
                                     void (*script)(const Trial *, TrialResult *)) {
    run = run ? run : fake_begin(kind);
    run->script = script;
    return fake_finish(run);
}

// The run that the next expect() finishes, for a test that changes its settings.
static FakeRun *next(BenchmarkKind kind) {
    return run = fake_begin(kind);
}

static FakeRun *done;

static void expect(BenchmarkKind kind, void (*script)(const Trial *, TrialResult *),
                   const char *log, Status status, const char *reason) {
    count = 0;
    const BenchmarkResult *result = finish(kind, script);
    done = run;
    run = NULL;
    assert_string_equal(done->log, log);
    assert_string_equal(status_names[result->status], status_names[status]);
    assert_contains(result->pairing_reason ? result->pairing_reason : "", reason);
}

static const char *times(const char *start, char letter, size_t repeats) {
    Buffer text = {.arena = test_arena};
    buffer_add(&text, start);
    buffer_repeat(&text, letter, repeats);
    return buffer_text(&text);
}

TEST(a_busy_thread_takes_turns_on_cpu_time_between_two_validation_rounds) {
    expect(KIND_COMMAND, NULL, "wvccccvcccc", STATUS_OK, "CPU time");
    assert_near(done->trials.items[2].method.slice, 0.005, 1e-9);
}

static void cold(const Trial *trial, TrialResult *result) {
    result->usage[ARM_BASE].behaviour.waiting = trial->number == 1 ? 50 : 0;
    fake_set_time(result, ARM_BASE, trial->number < 3 ? 0.9 / trial->number / trial->number : 0.1);
}

TEST(warm_up_goes_on_while_runs_get_quicker_or_as_the_policy_says) {
    expect(KIND_COMMAND, cold, "wwwwvccccvcccc", STATUS_OK, "CPU time");
    next(KIND_COMMAND)->benchmark.warmup = (Warmup){WARMUP_COUNT, 3};
    expect(KIND_COMMAND, NULL, "wwwvccccvcccc", STATUS_OK, "CPU time");
    next(KIND_COMMAND)->benchmark.warmup = (Warmup){WARMUP_DURATION, 0.15};
    expect(KIND_COMMAND, NULL, "wwvccccvcccc", STATUS_OK, "CPU time");
    next(KIND_COMMAND)->benchmark.warmup = (Warmup){WARMUP_COUNT, 0};
    expect(KIND_COMMAND, NULL, "svccccvcccc", STATUS_OK, "CPU time");
}

TEST(a_short_command_runs_solo_and_takes_every_position_equally_often) {
    next(KIND_COMMAND)->seconds = 0.01;
    expect(KIND_COMMAND, NULL, "wwwwwssssssss", STATUS_OK, "too short");
    assert_int_equal(vec_last(&done->trials)->method.repeats, 9);
    next(KIND_COMMAND)->seconds = 0.01;
    run->benchmark.pairing = PAIRING_LOCKSTEP;
    expect(KIND_COMMAND, NULL, "wwwwwvccccvcccc", STATUS_OK, "CPU time");
    next(KIND_COMMAND)->benchmark.pairing = PAIRING_SOLO;
    expect(KIND_COMMAND, NULL, "wssssssss", STATUS_OK, "asked for");
    assert_false(done->trials.items[0].observed);
}

static void parallel(const Trial *trial __attribute__((unused)), TrialResult *result) {
    result->usage[ARM_CONTROL].behaviour.parallel = 6;
}

static void starts_to_wait(const Trial *trial, TrialResult *result) {
    result->usage[ARM_CANDIDATE].behaviour.waiting = trial->number >= 4 ? 30 : 0;
}

TEST(waiting_or_parallel_work_in_any_arm_is_judged_on_the_time_of_turns) {
    expect(KIND_COMMAND, parallel, "wvttttvtttt", STATUS_OK, "in parallel");
    expect(KIND_COMMAND, starts_to_wait, "wvccvttttvtttt", STATUS_OK, "it waits");
}

static void escapes(const Trial *trial __attribute__((unused)), TrialResult *result) {
    result->usage[ARM_CANDIDATE].behaviour.escaped = true;
}

static void obstructed(const Trial *trial, TrialResult *result) {
    result->obstacle = in_lockstep(trial) ? obstacle : OBSTACLE_NONE;
}

static void fails_in_lockstep(const Trial *trial, TrialResult *result) {
    if (in_lockstep(trial))
        result->round.samples[ARM_CANDIDATE] = (Sample){SAMPLE_FAILED, .reason = "lost its port"};
}

TEST(what_breaks_lockstep_sends_it_solo_whatever_the_policy) {
    next(KIND_COMMAND)->benchmark.pairing = PAIRING_LOCKSTEP;
    expect(KIND_COMMAND, escapes, "wssssssss", STATUS_OK, "process group");
    obstacle = OBSTACLE_BLOCKED;
    expect(KIND_COMMAND, obstructed, "wvcssssssss", STATUS_OK, "shared lock");
    expect(KIND_COMMAND, fails_in_lockstep, "wvcssssssss", STATUS_OK, "candidate lost its port");
    obstacle = OBSTACLE_CLASH;
    expect(KIND_TESTS, obstructed, "tssssssss", STATUS_OK, "passed alone");
}

static void watches_the_clock(const Trial *trial, TrialResult *result) {
    EACH_ARM (arm)
        fake_set_time(result, arm, in_lockstep(trial) ? 0.035 : 0.1);
}

static void once_looked_slow(const Trial *trial, TrialResult *result) {
    EACH_ARM (arm)
        fake_set_time(result, arm, trial->number < 3 ? 0.3 : 0.1);
}

TEST(a_distortion_ends_lockstep_once_solo_runs_bear_it_out) {
    expect(KIND_COMMAND, watches_the_clock, "wvccvvvssssssss", STATUS_OK, "less work");
    expect(KIND_COMMAND, once_looked_slow, "wvccvcccccc", STATUS_OK, "CPU time");
}

static void evicts(const Trial *trial, TrialResult *result) {
    result->usage[ARM_BASE].cpu *= in_lockstep(trial) ? 1.5 : 1;
}

TEST(turns_grow_while_the_arms_evict_each_other) {
    expect(KIND_COMMAND, evicts, "wvccccvcccc", STATUS_OK, "CPU time");
    assert_near(vec_last(&done->trials)->method.slice, 0.1 / 6, 1e-9);
}

static void slower_alone(const Trial *trial, TrialResult *result) {
    fake_set_time(result, ARM_CANDIDATE, in_lockstep(trial) ? 0.1 : 0.115);
}

static void larger(const Trial *trial __attribute__((unused)), TrialResult *result) {
    result->usage[ARM_CANDIDATE].memory *= 1.2;
}

static void larger_and_slower(const Trial *trial, TrialResult *result) {
    larger(trial, result);
    fake_set_time(result, ARM_CANDIDATE, 0.12);
}

TEST(solo_rounds_settle_a_green_that_lockstep_may_have_hidden_but_no_red) {
    expect(KIND_COMMAND, slower_alone, "wvccccvccccvvvssssssss", STATUS_REGRESSED, "disagreed");
    expect(KIND_COMMAND, larger, "wvccccvccccssssssss", STATUS_OK, "more memory");
    expect(KIND_COMMAND, larger_and_slower, "wvccccvcccc", STATUS_REGRESSED, "CPU time");
}

static void nearly_slow(const Trial *trial, TrialResult *result) {
    fake_set_time(result, ARM_CANDIDATE, trial->number % 2 || trial->number < 3 ? 0.103 : 0.107);
}

static void barely_slow(const Trial *trial, TrialResult *result) {
    fake_set_time(result, ARM_CANDIDATE, trial->number % 2 || trial->number < 3 ? 0.107 : 0.103);
}

static FakeRun *solo_without_warm_up(void) {
    next(KIND_TESTS)->benchmark.pairing = PAIRING_SOLO;
    return run;
}

TEST(the_budget_ends_only_what_has_a_verdict) {
    solo_without_warm_up();
    expect(KIND_TESTS, nearly_slow, times("", 's', 64), STATUS_INCONCLUSIVE, "");
    assert_int_equal(done->results.items->verdict, VERDICT_GREEN);
    solo_without_warm_up()->terms.budget = 5;
    expect(KIND_TESTS, nearly_slow, times("", 's', 17), STATUS_INCONCLUSIVE, "");
    solo_without_warm_up()->terms.budget = 1;
    expect(KIND_TESTS, barely_slow, times("", 's', 64), STATUS_INCONCLUSIVE, "");
    assert_int_equal(done->results.items->verdict, VERDICT_NONE);
    assert_int_equal(vec_last(&done->trials)->effort, 1);
    solo_without_warm_up();
    expect(KIND_TESTS, barely_slow, times("", 's', 64), STATUS_INCONCLUSIVE, "");
    assert_int_equal(vec_last(&done->trials)->effort, 4);
}

TEST(a_deadline_ends_everything_and_leaves_no_green_by_default) {
    next(KIND_COMMAND)->terms.deadline = 1.4;
    expect(KIND_COMMAND, NULL, "wvccc", STATUS_INCONCLUSIVE, "");
    assert_contains(done->results.items->reason, "the deadline came after 3 of 8");
    solo_without_warm_up()->terms.deadline = 3.5;
    expect(KIND_TESTS, barely_slow, times("", 's', 12), STATUS_INCONCLUSIVE, "");
    assert_int_equal(done->results.items->verdict, VERDICT_NONE);
    assert_contains(done->results.items->remedy, "allow more time");
    next(KIND_COMMAND)->terms.deadline = 3.2;
    expect(KIND_COMMAND, slower_alone, "wvccccvcccc", STATUS_INCONCLUSIVE, "disagreed");
}

static void three_rows(const Trial *trial, TrialResult *result) {
    fake_add_row(trial, result, "same", 1);
    fake_add_row(trial, result, "slow", 2);
    fake_add_row(trial, result, "open", trial->number == 4 || trial->number == 5 ? 1.07 : 1);
}

TEST(a_settled_row_is_retired) {
    expect(KIND_TESTS, three_rows, times("", 't', 13), STATUS_OK, "iteration by iteration");
    assert_int_equal(done->trials.items[7].rows.count, 0);
    assert_string_equal(text_join(test_arena, &done->trials.items[8].rows, " "), "open");
    assert_int_equal(done->results.items[1].status, STATUS_REGRESSED);
    assert_int_equal(done->results.items[1].rounds, 8);
}

static void base_fails(const Trial *trial, TrialResult *result) {
    if (trial_arm(trial, ARM_BASE))
        result->round.samples[ARM_BASE] = (Sample){SAMPLE_FAILED, .reason = "exited with status 3"};
}

TEST(a_base_that_fails_ends_the_benchmark_unless_the_candidate_adds_it) {
    expect(KIND_COMMAND, base_fails, "w", STATUS_BASE_FAILED, "");
    next(KIND_COMMAND)->terms.added = true;
    expect(KIND_COMMAND, base_fails, "wwssssssss", STATUS_NEW, "only the candidate");
    assert_int_equal(vec_last(&done->trials)->count, 1);
    next(KIND_SERVICE)->terms.base_unbuilt = true;
    expect(KIND_SERVICE, NULL, "wssssssss", STATUS_NEW, "only the candidate");
}

static void obstructed_alone(const Trial *trial, TrialResult *result) {
    result->obstacle = !in_lockstep(trial) && trial->number <= count ? obstacle : OBSTACLE_NONE;
}

static void obstructed_once(const Trial *trial, TrialResult *result) {
    count = 1;
    obstructed_alone(trial, result);
}

static void obstructed_always(const Trial *trial, TrialResult *result) {
    count = 1000;
    obstructed_alone(trial, result);
}

TEST(a_harness_gets_lockstep_only_on_its_own_cpu_time) {
    expect(KIND_HARNESS, NULL, "wvccccvcccc", STATUS_OK, "CPU time that it reports");
    expect(KIND_HARNESS, parallel, "wwssssssss", STATUS_OK, "in parallel");
    expect(KIND_HARNESS, starts_to_wait, "wvccssssssss", STATUS_OK, "it waits");
    obstacle = OBSTACLE_NO_CPU_TIME;
    expect(KIND_HARNESS, obstructed_always, "wssssssss", STATUS_OK, "times itself");
    obstacle = OBSTACLE_CLOCKS_DISAGREE;
    expect(KIND_HARNESS, obstructed_once, "wwvccccvcccc", STATUS_OK, "that it reports");
    expect(KIND_HARNESS, obstructed_always, "wwssssssss", STATUS_OK, "not all of its time");
    next(KIND_HARNESS)->benchmark.pairing = PAIRING_LOCKSTEP;
    expect(KIND_HARNESS, obstructed_always, "wvccccvcccc", STATUS_OK, "that it reports");
}

static void settles_late(const Trial *trial, TrialResult *result) {
    result->steady = trial->effort >= 4;
    result->prefix = 100 * trial->effort;
}

static void overloaded(const Trial *trial, TrialResult *result) {
    result->obstacle = in_lockstep(trial) && trial->observed ? OBSTACLE_OVERLOAD : OBSTACLE_NONE;
    result->cores_needed = 1.8;
    result->cores = 2;
}

static void late_together(const Trial *trial, TrialResult *result) {
    result->obstacle = in_lockstep(trial) ? OBSTACLE_LATE_LOAD : OBSTACLE_NONE;
    result->round.doubt = in_lockstep(trial) ? "the generator fell behind" : NULL;
}

TEST(a_service_learns_its_warm_up_and_goes_solo_when_the_arms_do_not_fit) {
    expect(KIND_SERVICE, settles_late, "wwwtttttttt", STATUS_OK, "dealt");
    assert_near(vec_last(&done->trials)->prefix, 400, 0);
    expect(KIND_SERVICE, overloaded, "wwssssssss", STATUS_OK, "need 1.8 of 2 cores");
    expect(KIND_SERVICE, late_together, "wttssssssss", STATUS_OK, "on time");
}

static double shift;

static void scattered(const Trial *trial, TrialResult *result) {
    fake_set_time(result, ARM_CANDIDATE, 0.1 * (shift + (trial->number % 3 ? 1 : 1.07)));
}

TEST(a_service_stops_when_more_rounds_could_only_confirm_a_green) {
    shift = 0;
    expect(KIND_SERVICE, scattered, "wtttttttt", STATUS_INCONCLUSIVE, "");
    assert_int_equal(done->results.items->verdict, VERDICT_GREEN);
    next(KIND_SERVICE)->benchmark.inconclusive = COLOUR_RED;
    assert_true(finish(KIND_SERVICE, scattered)->rounds > 8);
    assert_true(vec_last(&done->trials)->effort > 1);
    next(KIND_SERVICE);
    shift = 0.04;
    assert_true(finish(KIND_SERVICE, scattered)->rounds > 8);
    run = NULL;
}

static void always_late(const Trial *trial __attribute__((unused)), TrialResult *result) {
    result->round.doubt = "the generator fell behind";
}

static void late_and_slow(const Trial *trial, TrialResult *result) {
    always_late(trial, result);
    fake_set_time(result, ARM_CANDIDATE, 0.2);
}

TEST(rounds_in_doubt_give_no_green_but_can_give_red) {
    expect(KIND_SERVICE, always_late, "wtttttttt", STATUS_INCONCLUSIVE, "");
    assert_contains(done->results.items->remedy, "lighten the load");
    expect(KIND_SERVICE, late_and_slow, "wtttttttt", STATUS_REGRESSED, "");
}

static void late_for_a_spell(const Trial *trial, TrialResult *result) {
    result->round.doubt = trial->number <= 20 ? "the generator fell behind" : NULL;
    result->round.doubt_may_pass = true;
}

TEST(a_spell_of_stalls_is_waited_out_within_the_time_budget) {
    expect(KIND_SERVICE, late_for_a_spell, times("w", 't', 27), STATUS_OK, "");
    next(KIND_SERVICE)->terms.budget = 0;
    expect(KIND_SERVICE, late_for_a_spell, "wtttttttt", STATUS_INCONCLUSIVE, "");
}

static void scattered_and_empty(const Trial *trial, TrialResult *result) {
    static ResponseSize sizes[ARM_COUNT];
    scattered(trial, result);
    result->round.doubt = trial->number % 2 ? "the generator fell behind" : NULL;
    EACH_ARM (arm) {
        sizes[arm] = (ResponseSize){"GET /", NULL, arm == ARM_CANDIDATE ? 0 : 100};
        result->round.samples[arm].responses.items = &sizes[arm];
        result->round.samples[arm].responses.count = 1;
    }
}

TEST(an_emptied_response_is_red_without_waiting_for_latency_to_settle) {
    shift = 0.04;
    expect(KIND_SERVICE, scattered_and_empty, "wtttttttt", STATUS_DIFFERENT, "");
}

TEST(in_each_block_every_arm_takes_every_position) {
    for (int seed = 0; seed < 50; seed++)
        for (size_t block = 0; block < 10; block++) {
            unsigned seen[ARM_COUNT] = {0};
            for (size_t round = 0; round < 3; round++) {
                Arm order[ARM_COUNT];
                round_order(seed, PHASE_MEASURE, 3 * block + round, order);
                EACH_ARM (position)
                    seen[order[position]] |= 1U << position;
            }
            assert_int_equal(seen[0] & seen[1] & seen[2], 7);
        }
}

RUN_TESTS(CASE(a_busy_thread_takes_turns_on_cpu_time_between_two_validation_rounds),
          CASE(warm_up_goes_on_while_runs_get_quicker_or_as_the_policy_says),
          CASE(a_short_command_runs_solo_and_takes_every_position_equally_often),
          CASE(waiting_or_parallel_work_in_any_arm_is_judged_on_the_time_of_turns),
          CASE(what_breaks_lockstep_sends_it_solo_whatever_the_policy),
          CASE(a_distortion_ends_lockstep_once_solo_runs_bear_it_out),
          CASE(turns_grow_while_the_arms_evict_each_other),
          CASE(solo_rounds_settle_a_green_that_lockstep_may_have_hidden_but_no_red),
          CASE(the_budget_ends_only_what_has_a_verdict),
          CASE(a_deadline_ends_everything_and_leaves_no_green_by_default),
          CASE(a_settled_row_is_retired),
          CASE(a_base_that_fails_ends_the_benchmark_unless_the_candidate_adds_it),
          CASE(a_harness_gets_lockstep_only_on_its_own_cpu_time),
          CASE(a_service_stops_when_more_rounds_could_only_confirm_a_green),
          CASE(a_service_learns_its_warm_up_and_goes_solo_when_the_arms_do_not_fit),
          CASE(a_spell_of_stalls_is_waited_out_within_the_time_budget),
          CASE(rounds_in_doubt_give_no_green_but_can_give_red),
          CASE(an_emptied_response_is_red_without_waiting_for_latency_to_settle),
          CASE(in_each_block_every_arm_takes_every_position))
