#include "stats/seeded_series.h"

#include <math.h>
#include <stdbool.h>

typedef enum { COLUMN_RESOURCE, COLUMN_MEMORY, COLUMN_SPEED, COLUMN_ANY } ColumnChoice;

static const struct {
    const char *label, *finding;
    ColumnChoice column;
} kinds[] = {
    [SEEDED_FLAT] = {"flat", NULL, COLUMN_ANY},
    [SEEDED_START_UP] = {"start-up growth", NULL, COLUMN_RESOURCE},
    [SEEDED_COLD_START] = {"cold start", NULL, COLUMN_SPEED},
    [SEEDED_SAWTOOTH] = {"sawtooth", NULL, COLUMN_MEMORY},
    [SEEDED_OUTLIERS] = {"odd outliers", NULL, COLUMN_SPEED},
    [SEEDED_LEAK] = {"leak", "leak", COLUMN_RESOURCE},
    [SEEDED_LEAK_AFTER_START_UP] = {"start-up, then leak", "leak", COLUMN_RESOURCE},
    [SEEDED_RISING_FLOOR] = {"rising floor", "leak", COLUMN_MEMORY},
    [SEEDED_DEGRADATION] = {"degradation", "degradation", COLUMN_SPEED},
    [SEEDED_SPIKES] = {"spikes", "spikes", COLUMN_SPEED},
    [SEEDED_SURGE] = {"surge", "surge", COLUMN_SPEED},
    [SEEDED_STEP] = {"step", "step", COLUMN_ANY},
};

// Memory, then other resources, then latencies, then rates.
static const char *const columns[] = {"rss_mb",  "Heap used (MiB)", "memoryBytes", "open_fds",
                                      "threads", "latency_ms",      "p99 [ms]",    "Response time",
                                      "value",   "throughput",      "requests/s",  "ops_per_sec"};
enum { MEMORY_END = 3, RESOURCE_END = 5, RATES_START = 9 };

double seeded_between(Random *random, double low, double high) {
    return low * pow(high / low, random_unit(random));
}

typedef struct {
    SeededKind kind;
    double effect, at, width, start_up, teeth, phase;
    bool smooth;
} Recipe;

static double start_up(const Recipe *recipe, double position) {
    return recipe->smooth ? exp(-3 * position / recipe->start_up)
                          : fmax(0, 1 - position / recipe->start_up);
}

static double bump(const Recipe *recipe, double position) {
    const double offset = fabs(position - recipe->at) / recipe->width;
    return recipe->smooth ? exp(-4 * offset * offset) : offset < 0.5;
}

// How much worse than its level the series is, at a position from 0 to 1.
static double signal(const Recipe *recipe, double position) {
    const double tooth = fmod(position * recipe->teeth + recipe->phase, 1);
    const double climb =
        recipe->smooth ? position : fmax(0, position - recipe->at / 2) / (1 - recipe->at / 2);
    switch (recipe->kind) {
    case SEEDED_START_UP:
        return -recipe->effect / (1 + recipe->effect) * start_up(recipe, position);
    case SEEDED_COLD_START:
        return recipe->effect * start_up(recipe, 2 * position);
    case SEEDED_SAWTOOTH:
        return recipe->effect * tooth;
    case SEEDED_RISING_FLOOR:
        return recipe->effect * (tooth + (0.5 + 6 * recipe->width) * position);
    case SEEDED_LEAK_AFTER_START_UP:
        return recipe->effect * position - 0.6 * start_up(recipe, 2 * position);
    case SEEDED_LEAK:
    case SEEDED_DEGRADATION:
        return recipe->effect * climb;
    case SEEDED_SURGE:
        return recipe->effect * bump(recipe, position);
    case SEEDED_STEP:
        return position >= recipe->at ? recipe->effect : 0;
    default:
        return 0;
    }
}

static size_t choose_column(Random *random, ColumnChoice choice) {
    const size_t from = choice == COLUMN_SPEED ? RESOURCE_END : 0;
    const size_t to = choice == COLUMN_MEMORY     ? MEMORY_END
                      : choice == COLUMN_RESOURCE ? RESOURCE_END
                                                  : sizeof columns / sizeof *columns;
    return from + random_below(random, to - from);
}

static void add_pulses(Random *random, const Recipe *recipe, double *worse, size_t count) {
    if (recipe->kind == SEEDED_OUTLIERS) {
        for (size_t left = 1 + random_below(random, 5); left > 0; left--)
            worse[random_below(random, count)] += recipe->effect * seeded_between(random, 0.5, 3);
    }
    if (recipe->kind != SEEDED_SPIKES)
        return;
    const double period = (double)count / recipe->teeth, jitter = recipe->smooth ? 0.1 : 0;
    const size_t width = 1 + random_below(random, 1 + (size_t)(period / 12));
    for (int pulse = 0; pulse < recipe->teeth; pulse++) {
        const double at = period * (pulse + recipe->phase + jitter * random_unit(random));
        const double height = recipe->effect * seeded_between(random, 0.8, 1.25);
        for (size_t i = (size_t)at; i < (size_t)at + width && i < count; i++)
            worse[i] += height;
    }
}

SeededSeries seeded_series(Arena *arena, Random *random, SeededKind kind) {
    const size_t count = (size_t)seeded_between(random, 60, 3000);
    const size_t column = choose_column(random, kinds[kind].column);
    SeededSeries series = {kinds[kind].label, kinds[kind].finding, columns[column]};
    // The noise forgets itself within a twentieth of the series, or it would be a trend.
    series.correlation = random_unit(random) * fmin(0.97, exp(-20.0 / (double)count));
    series.noise = seeded_between(random, 0.003, 0.08);
    const bool brief = kind == SEEDED_SPIKES || kind == SEEDED_SURGE || kind == SEEDED_OUTLIERS ||
                       kind == SEEDED_SAWTOOTH || kind == SEEDED_RISING_FLOOR;
    series.effect =
        fmax(series.noise * seeded_between(random, brief ? 8 : 5, 40), brief ? 0.3 : 0.08);
    Recipe recipe = {.kind = kind, .effect = series.effect};
    recipe.at = 0.25 + 0.5 * random_unit(random);
    recipe.width = seeded_between(random, 0.06, 0.25);
    recipe.start_up = seeded_between(random, 0.05, 0.55);
    recipe.teeth = seeded_between(random, 4.5, fmin(60, (double)count / 8));
    recipe.phase = random_unit(random);
    recipe.smooth = random_below(random, 2);

    double *worse = ARENA_ARRAY(arena, double, count);
    add_pulses(random, &recipe, worse, count);
    const double level = seeded_between(random, 20, 1e6), tick = seeded_between(random, 0.5, 60);
    const double skew = random_below(random, 3) == 0 ? 0.3 : 0;
    const double fresh = sqrt(1 - series.correlation * series.correlation);
    // A rate can only fall to zero, so it moves by the same effect at most two thirds of the way.
    const double shrink = column >= RATES_START ? -fmin(1, 0.67 / series.effect) : 1;
    double noise = random_normal(random);
    for (size_t i = 0; i < count; i++) {
        noise = series.correlation * noise + fresh * random_normal(random);
        const double tailed = skew ? expm1(skew * noise) / skew : noise;
        worse[i] += signal(&recipe, (double)i / (double)count) + series.noise * tailed;
        VEC_PUSH(arena, &series.times, (double)i * tick);
        VEC_PUSH(arena, &series.values, level * fmax(0, 1 + shrink * worse[i]));
    }
    return series;
}
