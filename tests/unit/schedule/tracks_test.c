// A suite that is scheduled row by row.
#include "schedule/fake_driver.h"
#include "support/test.h"

#include <string.h>

static bool is_row(const Trial *trial, const char *row) {
    return text_equal(trial->rows.items[0], row);
}

static void expect_statuses(const FakeRun *run, const char *expected) {
    Strings found = {0};
    VEC_EACH (result, &run->results)
        VEC_PUSH(test_arena, &found,
                 text_format(test_arena, "%s %s", result->name, status_names[result->status]));
    assert_string_equal(text_join(test_arena, &found, ", "), expected);
}

static FakeRun *finish(FakeRun *run, void (*script)(const Trial *, TrialResult *)) {
    run->script = script;
    fake_finish(run);
    return run;
}

static size_t count_of(const char *log, char letter) {
    size_t count = 0;
    for (; *log; log++)
        count += *log == letter;
    return count;
}

static void each_in_its_way(const Trial *trial, TrialResult *result) {
    if (is_row(trial, "b"))
        result->usage[ARM_CANDIDATE].behaviour.waiting = 10;
    if (is_row(trial, "c"))
        result->obstacle = OBSTACLE_OTHER_CLOCK;
    if (is_row(trial, "d") && trial->method.timing == TIMING_CPU)
        result->obstacle = OBSTACLE_READS_CLOCK;
    EACH_ARM (arm)
        result->usage[arm].cpu *= is_row(trial, "e") ? 1.9 : 1;
}

TEST(each_row_has_its_own_pairing) {
    FakeRun *run = finish(fake_begin_rows("abcde"), each_in_its_way);
    expect_statuses(run, "bench/a ok, bench/b ok, bench/c ok, bench/d ok, bench/e ok");
    const char *last = "ctstt";
    for (size_t i = 0; i < 5; i++) {
        const char *log = fake_log_of(run, run->groups.items[i].items[0]);
        require(log[strlen(log) - 1] == last[i], "row %zu: %s", i, log);
    }
    assert_int_equal(count_of(fake_log_of(run, "d"), 'c'), 1);
}

static void one_slow_write(const Trial *trial, TrialResult *result) {
    result->usage[ARM_BASE].behaviour.waiting = trial->number == 2 ? 60 : 0;
    EACH_ARM (arm)
        result->usage[arm].behaviour.parallel = 50;
}

TEST(neither_one_wait_nor_a_collector_costs_a_row_its_cpu_time) {
    const char *plain = finish(fake_begin_rows("a"), NULL)->log;
    assert_string_equal(finish(fake_begin_rows("a"), one_slow_write)->log, plain);
    assert_int_equal(count_of(plain, 't') + count_of(plain, 's'), 0);
}

static void serial_on_a_busy_machine(const Trial *trial, TrialResult *result) {
    result->usage[ARM_BASE].behaviour.parallel = result->usage[ARM_CONTROL].behaviour.parallel = 50;
    if (trial->method.pairing == PAIRING_LOCKSTEP && trial->method.timing == TIMING_WALL)
        fake_set_time(result, ARM_CANDIDATE, 0.04);
}

static void serial_where_no_processor_is_free(const Trial *trial, TrialResult *result) {
    serial_on_a_busy_machine(trial, result);
    EACH_ARM (arm) {
        Behaviour *seen = &result->usage[arm].behaviour;
        seen->together = seen->parallel;
        seen->parallel = 0;
    }
}

TEST(a_row_that_loses_its_threads_is_not_judged_on_cpu_time) {
    expect_statuses(finish(fake_begin_rows("a"), serial_where_no_processor_is_free),
                    "bench/a regressed");
    expect_statuses(finish(fake_begin_rows("a"), serial_on_a_busy_machine), "bench/a regressed");
}

static void b_is_on_the_edge(const Trial *trial, TrialResult *result) {
    if (is_row(trial, "b"))
        fake_set_time(result, ARM_CANDIDATE, trial->number / 3 % 2 ? 0.02 : 0.0215);
}

TEST(rows_take_turns_and_only_an_open_one_goes_on) {
    FakeRun *run = finish(fake_begin_rows("abc"), b_is_on_the_edge);
    for (size_t i = 0; i < 9; i++)
        assert_int_equal(run->trials.items[i].track, i % 3);
    assert_string_equal(fake_log_of(run, "a"), fake_log_of(run, "c"));
    assert_true(strlen(fake_log_of(run, "b")) > 3 * strlen(fake_log_of(run, "a")));
}

static void a_slower_and_b_on_the_edge(const Trial *trial, TrialResult *result) {
    b_is_on_the_edge(trial, result);
    if (is_row(trial, "a"))
        fake_set_time(result, ARM_CANDIDATE, 0.03);
}

TEST(a_red_suite_does_not_wait_for_a_row_on_the_edge) {
    const BenchmarkResult *rows =
        finish(fake_begin_rows("ab"), a_slower_and_b_on_the_edge)->results.items;
    assert_int_equal(rows[0].status, STATUS_REGRESSED);
    assert_true(rows[1].rounds <= 4 * rows[0].rounds);
}

static void all_slower(const Trial *trial __attribute__((unused)), TrialResult *result) {
    fake_set_time(result, ARM_CANDIDATE, 0.03);
}

TEST(the_risk_of_a_false_red_is_shared_by_all_rows) {
    int alone = finish(fake_begin_rows("a"), all_slower)->results.items->rounds;
    FakeRun *run = fake_begin_rows("a");
    run->terms.policy_size = 26;
    int among_benchmarks = finish(run, all_slower)->results.items->rounds;
    run = finish(fake_begin_rows("abcdefghijklmnopqrstuvwxyz"), all_slower);
    assert_int_equal(run->results.items->rounds, among_benchmarks);
    assert_true(alone < among_benchmarks);
}

static void b_slower(const Trial *trial, TrialResult *result) {
    if (is_row(trial, "b"))
        all_slower(trial, result);
}

TEST(jobs_change_no_rows_trials) {
    FakeRun one = *finish(fake_begin_rows("abcde"), each_in_its_way),
            *run = fake_begin_rows("abcde");
    run->jobs = 4;
    finish(run, each_in_its_way);
    VEC_EACH (group, &run->groups)
        assert_string_equal(fake_log_of(run, group->items[0]), fake_log_of(&one, group->items[0]));
    run = fake_begin_rows("abcde");
    run->jobs = 4;
    expect_statuses(finish(run, b_slower),
                    "bench/a ok, bench/b regressed, bench/c ok, bench/d ok, bench/e ok");
    assert_int_equal(run->largest_batch, 4);
}

static void self_contained(const Trial *trial, TrialResult *result) {
    result->self_contained = trial->number == 2;
}

static void self_contained_until_it_waits(const Trial *trial, TrialResult *result) {
    self_contained(trial, result);
    result->obstacle = trial->number == 3 ? OBSTACLE_BLOCKED : OBSTACLE_NONE;
    if (trial->method.pairing == PAIRING_LOCKSTEP)
        fake_set_time(result, ARM_CANDIDATE, 1);
}

static FakeRun *with_many_jobs(void (*script)(const Trial *, TrialResult *)) {
    FakeRun *run = fake_begin(KIND_COMMAND);
    run->jobs = 8;
    return finish(run, script);
}

TEST(only_a_self_contained_command_has_rounds_side_by_side) {
    assert_int_equal(with_many_jobs(NULL)->largest_batch, 1);
    FakeRun *run = with_many_jobs(self_contained);
    assert_int_equal(run->largest_batch, 4);
    assert_string_equal(run->log, "wvccccvcccc");
}

TEST(rounds_beside_one_that_ends_lockstep_do_not_count) {
    FakeRun *run = with_many_jobs(self_contained_until_it_waits);
    assert_string_equal(run->log, "wvccccssssssss");
    assert_int_equal(run->results.items->status, STATUS_OK);
}

TEST(fail_fast_follows_the_first_row_that_looks_red_and_gives_no_green) {
    FakeRun *run = fake_begin_rows("abc");
    run->terms.fail_fast = true;
    expect_statuses(finish(run, b_slower),
                    "bench/a inconclusive, bench/b regressed, bench/c inconclusive");
    assert_true(count_of(fake_log_of(run, "c"), 'c') <= 1);
    assert_int_equal(run->results.items->verdict, VERDICT_NONE);
}

TEST(a_deadline_names_the_rows_that_it_left_out) {
    FakeRun *run = fake_begin_rows("abc");
    run->terms.deadline = 0.1;
    expect_statuses(finish(run, NULL),
                    "bench/a inconclusive, bench/b inconclusive, bench/c inconclusive");
    assert_contains(run->results.items[2].reason, "the deadline came");
}

TEST(only_the_rows_that_are_asked_for_run) {
    FakeRun *run = fake_begin_rows("abc");
    VEC_PUSH(test_arena, &run->terms.rows, "b");
    expect_statuses(finish(run, NULL), "bench/b ok");
    assert_string_equal(fake_log_of(run, "b"), run->log);
}

static const char *gone, *skipped;

static void lose_rows(const Trial *trial, TrialResult *result) {
    EACH_ARM (arm)
        if (strstr(skipped, trial->rows.items[0]) ||
            (arm == ARM_CANDIDATE && strstr(gone, trial->rows.items[0])))
            result->round.samples[arm].rows.count = 0;
}

TEST(a_row_may_go_or_skip_itself_but_not_all) {
    gone = "b", skipped = "c";
    FakeRun *run = finish(fake_begin_rows("abc"), lose_rows);
    expect_statuses(run, "bench/a ok, bench/b removed, bench/c skipped");
    assert_int_equal(run->results.items[1].verdict, VERDICT_GREEN);
    gone = "ab";
    assert_int_equal(finish(fake_begin_rows("abc"), lose_rows)->results.items->verdict,
                     VERDICT_NONE);
    skipped = "abc";
    assert_int_equal(finish(fake_begin_rows("abc"), lose_rows)->results.items->verdict,
                     VERDICT_NONE);
}

static void b_passes_a_limit(const Trial *trial, TrialResult *result) {
    if (is_row(trial, "b"))
        result->round.samples[ARM_CANDIDATE] = (Sample){SAMPLE_STOPPED, .reason = "ran too long"};
}

TEST(a_failure_of_the_benchmark_is_told_once) {
    expect_statuses(finish(fake_begin_rows("abc"), b_passes_a_limit), "bench stopped");
}

RUN_TESTS(CASE(a_red_suite_does_not_wait_for_a_row_on_the_edge), CASE(each_row_has_its_own_pairing),
          CASE(neither_one_wait_nor_a_collector_costs_a_row_its_cpu_time),
          CASE(a_row_that_loses_its_threads_is_not_judged_on_cpu_time),
          CASE(rows_take_turns_and_only_an_open_one_goes_on),
          CASE(the_risk_of_a_false_red_is_shared_by_all_rows), CASE(jobs_change_no_rows_trials),
          CASE(fail_fast_follows_the_first_row_that_looks_red_and_gives_no_green),
          CASE(only_a_self_contained_command_has_rounds_side_by_side),
          CASE(rounds_beside_one_that_ends_lockstep_do_not_count),
          CASE(a_deadline_names_the_rows_that_it_left_out),
          CASE(only_the_rows_that_are_asked_for_run), CASE(a_row_may_go_or_skip_itself_but_not_all),
          CASE(a_failure_of_the_benchmark_is_told_once))
