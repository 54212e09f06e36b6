#include "base/random.h"
#include "stats/summary.h"
#include "support/test.h"

TEST(sorts_lists_of_every_length) {
    Random random = {1};
    for (size_t count = 0; count < 300; count++) {
        double values[300];
        int left[40] = {0};
        for (size_t i = 0; i < count; i++) {
            values[i] = (double)random_below(&random, COUNT_OF(left));
            left[(int)values[i]]++;
        }
        double median = stats_median(values, count);
        stats_sort(values, count);
        for (size_t i = 0; i < count; i++)
            assert_true(left[(int)values[i]]-- > 0 && (!i || values[i - 1] <= values[i]));
        if (count)
            assert_near(median, (values[(count - 1) / 2] + values[count / 2]) / 2, 0);
    }
}

TEST(summaries_match_those_worked_by_hand) {
    double values[] = {9, 2, 4, 5, 4, 7, 4, 5};
    assert_near(stats_mean(values, 8), 5, 0);
    assert_near(stats_deviation(values, 8), sqrt(32.0 / 7), 1e-12);
    assert_near(stats_quantile(values, 8, 0.75), 5.5, 1e-12);
    assert_near(stats_quantile(values, 8, 2), 9, 0);
    assert_near(stats_robust_deviation(values, 8), 1.4826 * 0.5, 1e-12);
    assert_near(values[0], 9, 0);
}

TEST(empty_and_infinite_lists) {
    assert_true(isnan(stats_median(NULL, 0)) && isnan(stats_mean(NULL, 0)));
    assert_true(isnan(stats_deviation(NULL, 0)) && isnan(stats_robust_deviation(NULL, 0)));
    assert_true(stats_median((double[]){INFINITY, INFINITY}, 2) == INFINITY);
    assert_near(stats_median((double[]){INFINITY, 1, 2}, 3), 2, 0);
}

RUN_TESTS(CASE(sorts_lists_of_every_length), CASE(summaries_match_those_worked_by_hand),
          CASE(empty_and_infinite_lists))
