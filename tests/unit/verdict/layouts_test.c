#include "support/test.h"

#include "base/random.h"
#include "verdict/layouts.h"

#include <math.h>

// Eight rounds of a row that is `factor` times slower, with 3% of noise in each run.
static BenchmarkResult measured(Random *random, double factor, Better better) {
    MetricResult metric =
        metric_result_blank("speed", better == BETTER_LOWER ? UNIT_SECONDS : UNIT_RATE);
    double power = better == BETTER_LOWER ? 1 : -1;
    for (int round = 0; round < 8; round++) {
        VEC_PUSH(test_arena, &metric.base_rounds, exp(0.03 * random_normal(random)));
        VEC_PUSH(test_arena, &metric.control_rounds, exp(0.03 * random_normal(random)));
        VEC_PUSH(test_arena, &metric.candidate_rounds,
                 pow(factor, power) * exp(0.03 * random_normal(random)));
    }
    metric.better = better;
    metric.gated = true;
    metric.threshold = 0.05;
    metric.change = pow(factor, power) - 1;
    metric.status = factor > 1.06 ? STATUS_REGRESSED : STATUS_OK;
    BenchmarkResult result = {.status = metric.status, .verdict = VERDICT_RED};
    VEC_PUSH(test_arena, &result.metrics, metric);
    return result;
}

// Of 300 rows that read over 6% slower as built, where a layout moves each arm by about 5%.
static int count_excused(double truth, Better better) {
    Random random = {7};
    int excused = 0;
    for (int row = 0; row < 300; row++) {
        LayoutResults layouts = {0};
        for (bool open = true; open && layouts.count < 12;) {
            double factor = truth * exp(0.07 * random_normal(&random));
            if (!layouts.count && factor <= 1.06)
                continue;
            VEC_PUSH(test_arena, &layouts, measured(&random, factor, better));
            if (layouts.count == 1)
                continue;
            if (layouts_confirm_slowdown(&layouts))
                break;
            open = !layouts_excuse(test_arena, &layouts, true, layouts.items);
            excused += !open;
        }
    }
    return excused;
}

TEST(random_layouts_clear_most_accidents_and_next_to_no_slowdown) {
    for (Better better = BETTER_LOWER; better <= BETTER_HIGHER; better++) {
        assert_in_range(count_excused(1.00, better), 150, 300);
        assert_in_range(count_excused(1.10, better), 0, 3);
    }
}

TEST(a_layout_that_failed_or_stalls_clears_nothing) {
    Random random = {1};
    LayoutResults layouts = {0};
    const double factors[] = {1.2, 1 / 1.2, 1, 1};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        VEC_PUSH(test_arena, &layouts, measured(&random, factors[i], BETTER_LOWER));
    BenchmarkResult good = layouts.items[3];
    layouts.items[3] = (BenchmarkResult){0};
    assert_true(layouts_confirm_slowdown(&layouts));
    assert_false(layouts_excuse(test_arena, &layouts, false, layouts.items));
    layouts.items[3] = good;
    layouts.items[3].has_other_doubt = true;
    assert_false(layouts_excuse(test_arena, &layouts, false, layouts.items));
    layouts.items[3] = good;
    assert_true(layouts_excuse(test_arena, &layouts, false, layouts.items));
    assert_int_equal(layouts.items->verdict, VERDICT_GREEN);
}

RUN_TESTS(CASE(random_layouts_clear_most_accidents_and_next_to_no_slowdown),
          CASE(a_layout_that_failed_or_stalls_clears_nothing))
