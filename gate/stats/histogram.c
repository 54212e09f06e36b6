#include "stats/histogram.h"

#include <math.h>
#include <stddef.h>

#define BUCKET_COUNT ((size_t)HISTOGRAM_OCTAVES * HISTOGRAM_STEPS)
#define SMALLEST 0x1p-20 // seconds

static size_t bucket_of(double seconds) {
    if (seconds <= SMALLEST)
        return 0;
    if (seconds >= ldexp(SMALLEST, HISTOGRAM_OCTAVES))
        return BUCKET_COUNT - 1;
    int exponent;
    double mantissa = frexp(seconds / SMALLEST, &exponent);
    return (size_t)(exponent - 1) * HISTOGRAM_STEPS +
           (size_t)((2 * mantissa - 1) * HISTOGRAM_STEPS);
}

static double bucket_start(size_t bucket) {
    double step = (double)(bucket % HISTOGRAM_STEPS) / HISTOGRAM_STEPS;
    return ldexp(SMALLEST * (1 + step), (int)(bucket / HISTOGRAM_STEPS));
}

static void widen(Histogram *histogram, double least, double most) {
    if (histogram->count == 0 || least < histogram->least)
        histogram->least = least;
    if (most > histogram->most)
        histogram->most = most;
}

void histogram_add(Histogram *histogram, double seconds) {
    if (!(seconds > 0))
        seconds = 0;
    widen(histogram, seconds, seconds);
    histogram->buckets[bucket_of(seconds)]++;
    histogram->count++;
}

void histogram_merge(Histogram *into, const Histogram *from) {
    if (from->count == 0)
        return;
    widen(into, from->least, from->most);
    for (size_t bucket = bucket_of(from->least); bucket <= bucket_of(from->most); bucket++)
        into->buckets[bucket] += from->buckets[bucket];
    into->count += from->count;
}

// The value at a place in sorted order, taking those in a bucket to be evenly spread over it.
static double value_at(const Histogram *histogram, uint64_t rank) {
    if (rank == 0)
        return histogram->least;
    if (rank + 1 >= histogram->count)
        return histogram->most;
    size_t bucket = 0;
    for (; rank >= histogram->buckets[bucket]; bucket++)
        rank -= histogram->buckets[bucket];
    double start = bucket_start(bucket), width = bucket_start(bucket + 1) - start;
    double value = start + width * ((double)rank + 0.5) / (double)histogram->buckets[bucket];
    return fmin(fmax(value, histogram->least), histogram->most);
}

double histogram_quantile(const Histogram *histogram, double fraction) {
    if (histogram->count == 0)
        return NAN;
    double position = fmin(fmax(fraction, 0), 1) * (double)(histogram->count - 1);
    uint64_t rank = (uint64_t)position;
    double below = value_at(histogram, rank), above = value_at(histogram, rank + 1);
    return below + (above - below) * (position - (double)rank);
}
