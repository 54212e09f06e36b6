#include "base/random.h"
#include "stats/warmup.h"
#include "support/test.h"

enum { COUNT = 200, BATCH = 5 };

static double *level_series(Random *random, double noise) {
    double *values = ARENA_ARRAY(test_arena, double, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = exp(noise * random_normal(random));
    return values;
}

TEST(a_slow_start_is_cut_in_spite_of_a_later_pause) {
    Random random = {1};
    for (int trial = 0; trial < 50; trial++) {
        double *values = level_series(&random, 0.02);
        for (size_t i = 0; i < 30; i++)
            values[i] *= 3;
        values[150] *= 1000;
        WarmupCut found = stats_warmup_cut(values, COUNT, BATCH);
        assert_in_range(found.cut, 30, COUNT / 2);
        assert_true(found.steady);
    }
}

TEST(without_noise_the_cut_is_exact) {
    double *values = level_series(&(Random){1}, 0);
    assert_int_equal(stats_warmup_cut(values, COUNT, BATCH).cut, 0);
    for (size_t i = 0; i < 20; i++)
        values[i] = 2;
    assert_int_equal(stats_warmup_cut(values, COUNT, BATCH).cut, 20);
}

TEST(a_series_that_keeps_falling_is_not_steady) {
    double *values = level_series(&(Random){1}, 0.01);
    for (size_t i = 0; i < COUNT; i++)
        values[i] *= exp(-0.005 * (double)i);
    WarmupCut found = stats_warmup_cut(values, COUNT, BATCH);
    assert_false(found.steady);
    assert_int_equal(found.cut, COUNT / 2);
}

TEST(short_series_and_zeros_are_left_whole) {
    assert_int_equal(stats_warmup_cut((double[]){9, 1}, 2, 1).cut, 0);
    assert_int_equal(stats_warmup_cut(NULL, 0, BATCH).cut, 0);
    WarmupCut found = stats_warmup_cut((double[COUNT]){0}, COUNT, BATCH);
    assert_true(found.cut == 0 && found.steady);
}

RUN_TESTS(CASE(a_slow_start_is_cut_in_spite_of_a_later_pause), CASE(without_noise_the_cut_is_exact),
          CASE(a_series_that_keeps_falling_is_not_steady),
          CASE(short_series_and_zeros_are_left_whole))
