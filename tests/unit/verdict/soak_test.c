#include "policy/policies.h"

#include "verdict/seeded_soak.h"
#include "verdict/soak.h"

#define MB 1e6

// A hundred points over ten minutes that climb from `level` by each arm's rise.
static SoakReadings climbing(const char *name, const char *unit, double level, double base,
                             double control, double candidate) {
    const double rises[] = {base, control, candidate};
    SoakReadings readings = {.together = true};
    Random random = {1};
    EACH_ARM (arm) {
        Series series = {name, unit, arm};
        for (int i = 0; i < 100; i++)
            series_add_point(test_arena, &series, 6.0 * i,
                             level * (1 + 1e-4 * random_normal(&random)) + rises[arm] * i / 100);
        VEC_PUSH(test_arena, &readings.series, series);
    }
    return readings;
}

static SoakReadings memory(double base, double control, double candidate) {
    return climbing("memory", UNIT_BYTES, 100 * MB, base, control, candidate);
}

static SoakJudgement ask(const char *keys, SoakReadings readings, SoakQuestion question) {
    Policy policy = valid_policy(text_format(test_arena, SERVICE "    %s\n", keys), NULL);
    question.benchmark = policy.benchmarks.items;
    question.readings = &readings;
    SoakJudgement judgement;
    assert_ok(soak_judge(test_arena, &question, &judgement, test_error));
    return judgement;
}

static SoakJudgement judged(const char *keys, SoakReadings readings) {
    return ask(keys, readings, (SoakQuestion){0});
}

static bool is_red(SoakJudgement judgement) {
    return soak_gated_finding(&judgement) != NULL;
}

static const char *message_of(SoakJudgement judgement) {
    return judgement.findings.count ? judgement.findings.items[0].message : NULL;
}

TEST(only_what_the_candidate_adds_is_red) {
    for (Fault fault = FAULT_LEAK; fault < FAULT_COUNT; fault++) {
        require(seeded_soak_is_red(fault, fault, 0, 1), "%s passed", fault_names[fault]);
        require(!seeded_soak_is_red(fault, fault, 1, 1), "shared %s is red", fault_names[fault]);
        require(!seeded_soak_is_red(fault, fault, 1, 0), "mended %s is red", fault_names[fault]);
    }
}

TEST(a_leak_has_its_size_and_its_time_to_the_limit) {
    SoakJudgement leak = judged("metrics: {memory: {limit: 170MB}}", memory(0, 0, 10 * MB));
    assert_true(is_red(leak) && leak.beyond_doubt);
    assert_contains(message_of(leak), "+57.2 MiB/h");
    assert_contains(message_of(leak), "reaches the limit of 162 MiB in 60 min");
    assert_near(leak.series.items[ARM_CANDIDATE].slope, 10 * MB / 600, 100);
}

TEST(a_series_has_the_rate_of_its_finding) {
    SoakReadings readings = memory(0, 0, 0);
    for (int i = 50; i < 100; i++)
        readings.series.items[ARM_CANDIDATE].values.items[i] += 10 * MB * (i - 50) / 100;
    SoakJudgement late = judged("", readings);
    const Series *series = &late.series.items[ARM_CANDIDATE];
    assert_near(series->slope, 10 * MB / 600, MB / 600); // a plain line has half of it
    assert_near(series->intercept + series->slope * 300, 100 * MB, 0.5 * MB);
    assert_contains(message_of(late),
                    quantity_format(test_arena, series->slope * 3600, UNIT_BYTES));
}

TEST(a_leak_that_the_base_has_too_is_told_and_not_gated) {
    SoakJudgement shared = judged("", memory(10 * MB, 10 * MB, 11 * MB));
    assert_false(is_red(shared));
    assert_contains(message_of(shared), "base and control have up to +57");
}

TEST(max_growth_counts_beyond_the_base) {
    assert_false(is_red(judged("max_growth: 70MB/h", memory(5 * MB, 5 * MB, 15 * MB))));
    assert_true(is_red(judged("max_growth: 50MB/h", memory(5 * MB, 5 * MB, 15 * MB))));
    assert_true(is_red(judged("max_growth: 1MB/h", memory(10 * MB, 10 * MB, 11 * MB))));
    assert_true(is_red(judged("max_growth: 0.5MB/h", memory(0, 0, 0.15 * MB))));
    assert_true(is_red(judged("max_growth: 1s/h", memory(0, 0, 10 * MB))));
    SoakReadings threads = climbing("threads", "", 8, 0, 0, 20);
    assert_true(is_red(judged("max_growth: 1GB/h", threads)));
    assert_false(is_red(judged("metrics: {threads: {max_growth: 200/h}}", threads)));
    assert_false(is_red(judged("metrics: {threads: {gate: false}}", threads)));
}

TEST(a_limit_holds_whatever_the_base_does) {
    SoakJudgement over = judged("limit: 105MB", memory(10 * MB, 10 * MB, 10 * MB));
    assert_contains(soak_gated_finding(&over)->message, "over its limit of 100 MiB");
}

TEST(a_control_that_disagrees_settles_nothing) {
    SoakJudgement judgement = judged("", memory(0, 10 * MB, 15 * MB));
    assert_false(is_red(judgement));
    assert_contains(judgement.unsettled, "the control disagreed");
}

TEST(a_finding_must_show_twice) {
    SoakJudgement first = judged("", memory(0, 0, 3 * MB)), clean = judged("", memory(0, 0, 0));
    soak_confirm(test_arena, &first, &first);
    assert_true(is_red(first));
    soak_confirm(test_arena, &first, &clean);
    assert_false(is_red(first));
    assert_contains(first.unsettled, "a second did not");
}

TEST(one_more_soak_decides_what_two_left_open) {
    const SoakJudgement leak = judged("", memory(0, 0, 3 * MB)),
                        clean = judged("", memory(0, 0, 0)),
                        split = judged("", memory(0, 10 * MB, 15 * MB)),
                        other = judged("", climbing("latency", UNIT_SECONDS, 0.01, 0, 0, 0.01)),
                        spoilt = {.unmeasured = "the load generator fell behind"};
    const struct {
        const SoakJudgement *last;
        bool red, open;
    } cases[] = {{&leak, true, false},
                 {&clean, false, false},
                 {&other, false, false},
                 {&split, false, true},
                 {&spoilt, false, true}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        SoakJudgement open = judged("", i % 2 ? memory(0, 10 * MB, 15 * MB) : memory(0, 0, 3 * MB));
        soak_confirm(test_arena, &open, &clean);
        soak_decide(test_arena, &open, cases[i / 2].last);
        assert_int_equal(is_red(open), cases[i / 2].red);
        assert_int_equal(open.unsettled != NULL, cases[i / 2].open);
    }
}

TEST(a_plain_leak_is_the_reason_and_not_what_came_with_it) {
    SoakReadings readings = climbing("latency", UNIT_SECONDS, 0.01, 0, 0, 0.01);
    const SoakReadings leak = memory(0, 0, 10 * MB);
    VEC_EACH (series, &leak.series)
        VEC_PUSH(test_arena, &readings.series, *series);
    SoakJudgement judgement = judged("", readings);
    assert_string_equal(soak_gated_finding(&judgement)->kind, "leak");
    assert_contains(message_of(judgement), "one soak showed it");
}

TEST(an_acceptance_covers_latency_and_never_a_leak) {
    SoakReadings slower = climbing("latency", UNIT_SECONDS, 0.01, 0, 0, 0.003);
    assert_true(ask("", slower, (SoakQuestion){.accepted = 0.4}).accepted);
    assert_true(is_red(ask("", slower, (SoakQuestion){.accepted = 0.2})));
    assert_false(is_red(judged("floor: 5ms", slower)));
    assert_true(is_red(ask("", memory(0, 0, 10 * MB), (SoakQuestion){.accepted = 0.4})));
}

TEST(a_new_benchmark_is_held_to_max_growth_alone) {
    SoakQuestion alone = {.candidate_only = true};
    assert_contains(message_of(ask("", memory(0, 0, 10 * MB), alone)), "it has no base");
    assert_false(is_red(ask("", memory(0, 0, 10 * MB), alone)));
    assert_true(is_red(ask("max_growth: 1MB/h", memory(0, 0, 10 * MB), alone)));
}

TEST(what_could_not_be_measured_is_said) {
    SoakReadings readings = climbing("latency", UNIT_SECONDS, 0.01, 0, 0, 0);
    assert_null(judged("", readings).unmeasured);
    readings.doubt = "the load generator fell behind";
    assert_contains(judged("", readings).unmeasured, "fell behind");
    readings.series.items[ARM_CONTROL].values.count = 3;
    assert_contains(judged("", readings).unmeasured, "3 points of latency");
    assert_non_null(judged("", (SoakReadings){0}).unmeasured);
}

TEST(a_growth_in_the_wrong_unit_is_refused) {
    Policy policy;
    assert_false(try_policy(COMMAND "    metrics: {memory: {max_growth: 5ms/h}}\n", NULL, &policy));
    assert_contains(test_error->hint, "1MiB/h");
}

RUN_TESTS(CASE(only_what_the_candidate_adds_is_red),
          CASE(a_leak_has_its_size_and_its_time_to_the_limit),
          CASE(a_series_has_the_rate_of_its_finding),
          CASE(a_leak_that_the_base_has_too_is_told_and_not_gated),
          CASE(max_growth_counts_beyond_the_base), CASE(a_limit_holds_whatever_the_base_does),
          CASE(a_control_that_disagrees_settles_nothing), CASE(a_finding_must_show_twice),
          CASE(one_more_soak_decides_what_two_left_open),
          CASE(a_plain_leak_is_the_reason_and_not_what_came_with_it),
          CASE(an_acceptance_covers_latency_and_never_a_leak),
          CASE(a_new_benchmark_is_held_to_max_growth_alone),
          CASE(what_could_not_be_measured_is_said), CASE(a_growth_in_the_wrong_unit_is_refused))
