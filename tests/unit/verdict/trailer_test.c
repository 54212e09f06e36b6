// The Perf-Accept line that is offered: it is read back, and clears the red in another run.
#include "support/test.h"

#include "base/glob.h"
#include "base/random.h"
#include "policy/policy.h"
#include "verdict/amend.h"
#include "verdict/conclude.h"
#include "verdict/trailer.h"

static Acceptances pasted(const char *line) {
    Acceptances acceptances = {0};
    policy_read_trailers(test_arena, "commit", line, &acceptances, &(Warnings){0});
    require(acceptances.count == 1, "%s accepts nothing", line);
    return acceptances;
}

static BenchmarkResult measure(Random *random, const char *unit, double ratio,
                               const Acceptances *acceptances) {
    Benchmark benchmark = benchmark_defaults(test_arena);
    benchmark.name = "bench";
    Tally tally = {test_arena, &benchmark, acceptances, 0.99, 1};
    for (int i = 0; i < 16; i++) {
        Round round = {.phase = PHASE_MEASURE};
        double drift = 1 + (double)random_below(random, 50) / 100;
        EACH_ARM (arm) {
            double value = drift * (1 + (double)random_below(random, 50) / 1000);
            row_add_value(test_arena, rows_add(test_arena, &round.samples[arm].rows, NULL),
                          (MetricValue){"speed", arm == ARM_CANDIDATE ? value * ratio : value, unit,
                                        .gated = true});
        }
        assert_ok(tally_add(&tally, &round, false, test_error));
        tally_judge(&tally, false);
    }
    return tally_conclude(&tally, NULL, false).items[0];
}

TEST(the_line_clears_the_red_when_it_is_measured_again) {
    Random random = {1};
    for (int trial = 0; trial < 40; trial++) {
        const char *unit = trial % 2 ? UNIT_RATE : UNIT_SECONDS;
        double ratio = pow(1.15 + trial * 0.05, trial % 2 ? -1 : 1);
        BenchmarkResult red = measure(&random, unit, ratio, NULL);
        const MetricResult *metric = red.metrics.items;
        assert_near(metric->candidate / metric->base - 1, metric->change, 1e-8);
        assert_non_null(red.trailer);
        Acceptances acceptances = pasted(red.trailer);
        assert_true(acceptances.items->up_to < 1.1 * fabs(ratio - 1) + 0.1);
        assert_int_equal(measure(&random, unit, ratio, &acceptances).status, STATUS_ACCEPTED);
    }
}

// A service whose total and first request are slower, and whose second is by `ratio`.
static BenchmarkResults measure_requests(double ratio, const Acceptances *acceptances) {
    const char *rows[] = {NULL, "read", "create"};
    const double ratios[] = {4, 8, ratio};
    Benchmark benchmark = benchmark_defaults(test_arena);
    benchmark.name = "shop";
    Tally tally = {test_arena, &benchmark, acceptances, 0.99, 1};
    for (int i = 0; i < 16; i++) {
        Round round = {.phase = PHASE_MEASURE};
        EACH_ARM (arm)
            for (size_t row = 0; row < COUNT_OF(rows); row++) {
                double value = (arm == ARM_CANDIDATE ? ratios[row] : 1) * (1 + (i + arm) % 5 / 1e3);
                row_add_value(test_arena, rows_add(test_arena, &round.samples[arm].rows, rows[row]),
                              (MetricValue){"p50", value, UNIT_SECONDS, .gated = true});
            }
        assert_ok(tally_add(&tally, &round, false, test_error));
        tally_judge(&tally, false);
    }
    return tally_conclude(&tally, NULL, false);
}

TEST(the_line_for_a_total_does_not_cover_a_row_that_was_green) {
    BenchmarkResults red = measure_requests(1, NULL);
    Acceptances acceptances = pasted(red.items[0].trailer);
    VEC_PUSH(test_arena, &acceptances, *pasted(red.items[1].trailer).items);
    BenchmarkResults later = measure_requests(2, &acceptances);
    assert_int_equal(later.items[0].status, STATUS_ACCEPTED);
    assert_int_equal(later.items[1].status, STATUS_ACCEPTED);
    assert_int_equal(later.items[2].status, STATUS_REGRESSED);
    acceptances = pasted("Perf-Accept: shop 800% all of it");
    assert_int_equal(measure_requests(2, &acceptances).items[2].status, STATUS_ACCEPTED);
}

TEST(any_name_is_read_back_as_a_glob_for_it) {
    static const char letters[] = "a /5%*?[]\\\"'`#\t\n";
    Random random = {2};
    for (int trial = 0; trial < 2000; trial++) {
        char name[9] = "";
        for (size_t i = 0, length = 1 + random_below(&random, 8); i < length; i++)
            name[i] = letters[random_below(&random, sizeof letters - 1)];
        const char *line = trailer_line(test_arena, name, 0.25);
        const Acceptance *read = pasted(line).items;
        require(glob_match_name(read->benchmark, name) && read->up_to == 0.25, "%s", line);
    }
    assert_false(glob_match_name(pasted(trailer_line(test_arena, "a*", 1)).items->benchmark, "ab"));
}

TEST(a_leak_joins_the_reason_of_a_red_row_and_withdraws_the_line) {
    BenchmarkResult red = measure(&(Random){3}, UNIT_SECONDS, 1.5, NULL);
    Finding leak = {"leak", RISK_HIGH, "memory", "memory grows", NULL, true};
    soak_apply_judgement(test_arena, &(SoakJudgement){.findings = {&leak, 1}}, COLOUR_AUTO, &red);
    assert_contains(red.reason, "beyond the 5% threshold; in the soak, memory grows");
    assert_null(red.trailer);
}

RUN_TESTS(CASE(the_line_clears_the_red_when_it_is_measured_again),
          CASE(the_line_for_a_total_does_not_cover_a_row_that_was_green),
          CASE(any_name_is_read_back_as_a_glob_for_it),
          CASE(a_leak_joins_the_reason_of_a_red_row_and_withdraws_the_line))
