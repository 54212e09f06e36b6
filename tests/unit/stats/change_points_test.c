#include "support/test.h"

#include "base/random.h"
#include "stats/change_points.h"
#include "stats/shifts.h"

static double *noisy(size_t count, double noise) {
    Random random = {count};
    double *values = ARENA_ARRAY(test_arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = 100 * (1 + noise * random_normal(&random));
    return values;
}

static void scale(double *values, size_t from, size_t to, double factor) {
    for (size_t i = from; i < to; i++)
        values[i] *= factor;
}

static const char *points_of(const double *values, size_t count) {
    const Indexes points = stats_change_points(test_arena, values, count);
    Strings words = {0};
    VEC_EACH (point, &points)
        VEC_PUSH(test_arena, &words, text_format(test_arena, "%zu", *point));
    return text_join(test_arena, &words, " ");
}

TEST(finds_a_small_step_beside_a_large_one) {
    double *values = noisy(200, 0.005);
    scale(values, 50, 200, 3);
    scale(values, 120, 200, 1.05);
    scale(values, 160, 166, 0.8);
    assert_string_equal(points_of(values, 200), "50 120 160 166");
}

TEST(odd_values_are_no_change) {
    double *values = noisy(100, 0.01);
    scale(values, 0, 1, 2);
    scale(values, 40, 42, 1.5);
    scale(values, 99, 100, 3);
    assert_string_equal(points_of(values, 100), "");
    for (size_t count = 0; count < 12; count++)
        assert_string_equal(points_of(noisy(count, 0), count), "");
}

TEST(two_modes_are_no_change) {
    Random random = {1};
    double *values = noisy(300, 0.01);
    for (size_t i = 0; i < 300; i++)
        values[i] *= random_below(&random, 2) ? 40 : 1;
    assert_string_equal(points_of(values, 300), "");
}

TEST(a_steady_slope_has_none_but_a_step_on_it_does) {
    double *values = noisy(200, 0.005);
    for (size_t i = 0; i < 200; i++)
        values[i] *= 1 + 0.001 * (double)i;
    assert_string_equal(points_of(values, 200), "");
    scale(values, 70, 200, 1.06);
    assert_string_equal(points_of(values, 200), "70");
}

TEST(a_long_series_keeps_the_exact_place) {
    double *values = noisy(50000, 0.01);
    scale(values, 31337, 50000, 1.2);
    assert_string_equal(points_of(values, 50000), "31337");
}

TEST(tells_a_ramp_from_a_step) {
    double *values = noisy(120, 0.003);
    for (size_t i = 30; i < 40; i++)
        scale(values, i, 120, 1.02);
    scale(values, 90, 120, 0.8);
    const Shifts shifts = stats_shifts(test_arena, values, 120);
    require(shifts.count == 2, "%zu shifts", shifts.count);
    assert_true(shifts.items[0].first == 30 && shifts.items[0].last == 39);
    assert_near(shifts.items[0].after / shifts.items[0].before, pow(1.02, 10), 0.01);
    assert_true(shifts.items[1].first == 90 && shifts.items[1].last == 90);
}

RUN_TESTS(CASE(finds_a_small_step_beside_a_large_one), CASE(odd_values_are_no_change),
          CASE(two_modes_are_no_change), CASE(a_steady_slope_has_none_but_a_step_on_it_does),
          CASE(a_long_series_keeps_the_exact_place), CASE(tells_a_ramp_from_a_step))
