#include "support/test.h"

#include "base/random.h"
#include "stats/histogram.h"
#include "stats/summary.h"

TEST(quantiles_match_those_of_the_sorted_values) {
    static const double fractions[] = {0, 0.01, 0.5, 0.95, 0.99, 1};
    Random random = {1};
    for (int trial = 0; trial < 60; trial++) {
        size_t count = 1 + random_below(&random, trial % 2 ? 8 : 2000);
        double centre = 1e-4 * pow(1e4, random_unit(&random));
        double *values = ARENA_ARRAY(test_arena, double, count);
        Histogram *halves = ARENA_ARRAY(test_arena, Histogram, 2);
        for (size_t i = 0; i < count; i++) {
            values[i] = centre * exp(random_normal(&random));
            histogram_add(&halves[i % 2], values[i]);
        }
        histogram_merge(&halves[1], &halves[0]);
        assert_int_equal(halves[1].count, count);
        for (size_t i = 0; i < COUNT_OF(fractions); i++) {
            double exact = stats_quantile(values, count, fractions[i]);
            assert_near(histogram_quantile(&halves[1], fractions[i]), exact, 0.004 * exact);
        }
    }
}

TEST(equal_values_come_back_exactly) {
    Histogram *histogram = ARENA_NEW(test_arena, Histogram);
    assert_true(isnan(histogram_quantile(histogram, 0.5)));
    for (int i = 0; i < 10; i++)
        histogram_add(histogram, 0.0123);
    assert_near(histogram_quantile(histogram, 0.95), 0.0123, 0);
}

TEST(values_out_of_range_are_counted_at_the_ends) {
    Histogram *histogram = ARENA_NEW(test_arena, Histogram);
    const double values[] = {-1, NAN, 0, 1e-12, 1e9};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        histogram_add(histogram, values[i]);
    assert_near(histogram_quantile(histogram, 0.5), 0, 1e-6);
    assert_near(histogram_quantile(histogram, 1), 1e9, 0);
}

RUN_TESTS(CASE(quantiles_match_those_of_the_sorted_values), CASE(equal_values_come_back_exactly),
          CASE(values_out_of_range_are_counted_at_the_ends))
