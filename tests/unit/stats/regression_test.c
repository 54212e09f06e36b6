#include "support/test.h"

#include "base/csv.h"
#include "base/files.h"
#include "stats/regression.h"

TEST(fits_a_line_worked_by_hand) {
    const double x[] = {1, 2, 3, 4, 5}, y[] = {2, 4, 5, 4, 5};
    const LineFit fit = stats_fit_line(x, y, 5);
    assert_near(fit.slope, 0.6, 1e-15);
    assert_near(fit.intercept, 2.2, 1e-15);
    assert_near(fit.slope_stderr, sqrt(0.08), 1e-15);
    assert_near(fit.t, 0.6 / sqrt(0.08), 1e-14);
    assert_near(fit.r2, 0.6, 1e-15);
}

TEST(keeps_its_digits_far_from_zero) {
    double x[100], y[100];
    for (int i = 0; i < 100; i++) {
        x[i] = 1.7e12 + i;
        y[i] = 4e9 + 0.25 * i;
    }
    assert_near(stats_fit_line(x, y, 100).slope, 0.25, 1e-15);
}

TEST(what_shows_nothing_is_still_finite) {
    const double x[] = {0, 1, 2}, constant[] = {0.1, 0.1, 0.1}, straight[] = {1, 2, 3};
    for (size_t count = 0; count <= 3; count++) {
        const LineFit fit = stats_fit_line(x, constant, count);
        assert_true(fit.slope == 0 && fit.slope_stderr == 0 && fit.t == 0 && fit.p == 1 &&
                    fit.r == 0);
    }
    assert_true(stats_fit_line(constant, straight, 3).p == 1);
    assert_true(stats_fit_line(x, straight, 2).p == 1);
    const LineFit perfect = stats_fit_line(x, straight, 3);
    assert_true(isfinite(perfect.t) && perfect.p < 1e-10);
}

// With one and with two degrees of freedom, the distribution has a closed form.
TEST(student_matches_its_closed_forms) {
    for (int power = -6; power < 12; power++) {
        const double t = pow(2, power);
        assert_near(stats_student_p(t, 1) / (2 * atan(1 / t) / M_PI), 1, 1e-11);
        assert_near(stats_student_p(-t, 2), 1 - t / sqrt(2 + t * t), 1e-13);
    }
    assert_near(stats_student_p(1.959963985, 1e6), 0.05, 1e-6);
}

TEST(gives_the_certified_values_of_norris) {
    Bytes text;
    assert_ok(file_read_text(test_arena, test_shared_file("series/regression/norris.csv"), MIB,
                             &text, test_error));
    Numbers x = {0}, y = {0};
    CsvReader reader = csv_open(test_arena, text);
    for (csv_next(&reader); csv_next(&reader);) {
        VEC_PUSH(test_arena, &x, strtod(csv_cell(&reader, 0), NULL));
        VEC_PUSH(test_arena, &y, strtod(csv_cell(&reader, 1), NULL));
    }
    const LineFit fit = stats_fit_line(x.items, y.items, x.count);
    assert_near(fit.slope / 1.00211681802045, 1, 1e-12);
    assert_near(fit.intercept / -0.262323073774029, 1, 1e-12);
    assert_near(fit.slope_stderr / 0.429796848199937e-3, 1, 1e-12);
    assert_near(fit.r2, 0.999993745883712, 1e-12);
}

RUN_TESTS(CASE(fits_a_line_worked_by_hand), CASE(keeps_its_digits_far_from_zero),
          CASE(what_shows_nothing_is_still_finite), CASE(student_matches_its_closed_forms),
          CASE(gives_the_certified_values_of_norris))
