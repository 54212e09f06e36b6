#include "stats/regression.h"

#include <float.h>
#include <math.h>

// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
static double beta_fraction(double a, double b, double x) {
    const double tiny = 1e-300;
    double value = 1, upper = 1, lower = 0;
    for (int term = 1; term < 10000; term++) {
        const double m = floor(term / 2.0);
        const double part = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                     : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 + part * lower;
        upper = 1 + part / upper;
        lower = 1 / (fabs(lower) < tiny ? tiny : lower);
        upper = fabs(upper) < tiny ? tiny : upper;
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 4 * DBL_EPSILON)
            break;
    }
    return 1 / value;
}

double stats_student_p(double t, double degrees) {
    if (degrees <= 0 || t * t == 0)
        return 1;
    const double a = degrees / 2, b = 0.5;
    const double x = degrees / (degrees + t * t), rest = 1 / (1 + degrees / (t * t));
    const double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(rest));
    if (x < (a + 1) / (a + b + 2))
        return front * beta_fraction(a, b, x) / a;
    return 1 - front * beta_fraction(b, a, rest) / b;
}

// Summed as offsets from the first value, so that the mean of a constant is that constant.
static long double precise_mean(const double *values, size_t count) {
    long double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (long double)values[i] - values[0];
    return values[0] + sum / (long double)count;
}

LineFit stats_fit_line(const double *x, const double *y, size_t count) {
    LineFit fit = {.p = 1};
    if (count == 0)
        return fit;
    const long double mean_x = precise_mean(x, count), mean_y = precise_mean(y, count);
    long double xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
        yy += (y[i] - mean_y) * (y[i] - mean_y);
    }
    fit.intercept = (double)mean_y;
    if (xx == 0 || yy == 0)
        return fit;

    const long double slope = xy / xx;
    fit.slope = (double)slope;
    fit.intercept = (double)(mean_y - slope * mean_x);
    fit.r = fmax(-1, fmin(1, (double)(xy / (sqrtl(xx) * sqrtl(yy)))));
    fit.r2 = fit.r * fit.r;
    if (count < 3 || fit.slope == 0) {
        fit.slope_stderr = count < 3 ? 0 : (double)sqrtl(yy / (long double)(count - 2) / xx);
        return fit;
    }

    long double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const long double residual = (y[i] - mean_y) - slope * (x[i] - mean_x);
        squares += residual * residual;
    }
    fit.slope_stderr = (double)sqrtl(squares / (long double)(count - 2) / xx);
    // A perfect line is known only as well as its numbers are, which keeps t finite.
    fit.t = copysign(fmin(fabs(fit.slope) / fit.slope_stderr, 1 / DBL_EPSILON), fit.slope);
    fit.p = stats_student_p(fit.t, (double)(count - 2));
    return fit;
}
