#include "diagnose/explain/growth.h"

#include "stats/regression.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_REFERENCE_SHARE 0.15
// Untouched code that moved this far from the rest is a symptom, and no yardstick.
#define REFERENCE_TOLERANCE 0.12
// The share of pairs left out at each end, for runs that something disturbed.
#define TRIMMED_SHARE 0.17
// No profile is more exact than this, however alike a few pairs look.
#define LEAST_RELATIVE_ERROR 0.002

// Seconds for each of `count` things in each pair.
typedef struct {
    size_t count, pairs;
    double *cpu[ARM_COUNT], *waiting[ARM_COUNT];
} Table;

static size_t cell(const Table *table, size_t thing, size_t pair) {
    return thing * table->pairs + pair;
}

// With no `groups`, each node is a thing of its own.
static Table tabulate(Arena *arena, const Evidence *evidence, const size_t *groups, size_t count) {
    Table table = {.count = count, .pairs = evidence->pairs.count};
    EACH_PROFILED_ARM(arm) {
        table.cpu[arm] = ARENA_ARRAY(arena, double, count *table.pairs);
        table.waiting[arm] = ARENA_ARRAY(arena, double, count *table.pairs);
        for (size_t i = 0; i < table.pairs; i++) {
            const RunPair *pair = &evidence->pairs.items[i];
            VEC_EACH (charge, &pair->arms[arm]) {
                size_t thing = groups ? groups[charge->node] : charge->node;
                if (thing == NO_GROUP)
                    continue;
                table.cpu[arm][cell(&table, thing, i)] += charge->cost.cpu / pair->runs;
                table.waiting[arm][cell(&table, thing, i)] += charge->cost.waiting / pair->runs;
            }
        }
    }
    return table;
}

typedef struct {
    size_t group;
    double ratio, weight;
} Yardstick;

static int compare_yardsticks(const void *left, const void *right) {
    const Yardstick *first = left, *second = right;
    return (first->ratio > second->ratio) - (first->ratio < second->ratio);
}

static double middle_ratio(Yardstick *yardsticks, size_t count) {
    double total = 0, below = 0;
    qsort(yardsticks, count, sizeof *yardsticks, compare_yardsticks);
    for (size_t i = 0; i < count; i++)
        total += yardsticks[i].weight;
    for (size_t i = 0; i < count; i++)
        if ((below += yardsticks[i].weight) >= total / 2)
            return yardsticks[i].ratio;
    return 1;
}

static double mean_cpu(const Evidence *evidence, Arm arm) {
    double total = 0;
    VEC_EACH (pair, &evidence->pairs)
        VEC_EACH (charge, &pair->arms[arm])
            total += charge->cost.cpu / pair->runs;
    return total / (double)evidence->pairs.count;
}

bool growth_find_speeds(GrowthTest *test, const size_t *groups, size_t count) {
    Table table = tabulate(test->arena, test->evidence, groups, count);
    Yardstick *yardsticks = ARENA_ARRAY(test->arena, Yardstick, count);
    for (size_t group = 0; group < count; group++) {
        double base = stats_mean(table.cpu[ARM_BASE] + cell(&table, group, 0), table.pairs);
        double candidate =
            stats_mean(table.cpu[ARM_CANDIDATE] + cell(&table, group, 0), table.pairs);
        yardsticks[group] =
            (Yardstick){group, base > 0 ? candidate / base : 0, fmin(base, candidate)};
    }
    double middle = middle_ratio(yardsticks, count), total = mean_cpu(test->evidence, ARM_BASE),
           kept = 0;
    double *base = ARENA_ARRAY(test->arena, double, table.pairs);
    double *speeds = ARENA_ARRAY(test->arena, double, table.pairs);
    for (size_t i = 0; i < count; i++) {
        // A small group's ratio is mostly noise, and it can do little harm.
        double excess = fabs(yardsticks[i].ratio / middle - 1);
        if (excess > REFERENCE_TOLERANCE && excess * yardsticks[i].weight > 0.02 * total)
            continue;
        kept += yardsticks[i].weight;
        for (size_t pair = 0; pair < table.pairs && yardsticks[i].weight > 0; pair++) {
            base[pair] += table.cpu[ARM_BASE][cell(&table, yardsticks[i].group, pair)];
            speeds[pair] += table.cpu[ARM_CANDIDATE][cell(&table, yardsticks[i].group, pair)];
        }
    }
    for (size_t pair = 0; pair < table.pairs; pair++)
        speeds[pair] = base[pair] > 0 && speeds[pair] > 0 ? speeds[pair] / base[pair] : 1;
    test->speeds = kept > LEAST_REFERENCE_SHARE * total ? speeds : NULL;
    return test->speeds != NULL;
}

// Yuen's test of a trimmed mean (Biometrika 61, 1974). Sorts `differences`.
static Growth test_differences(double *differences, size_t count, double base) {
    size_t cut = (size_t)(TRIMMED_SHARE * (double)count), kept = count - 2 * cut;
    stats_sort(differences, count);
    Growth growth = {.base = base, .mean = stats_mean(differences + cut, kept), .chance = 1};
    if (kept < 2) {
        growth.error = INFINITY;
        return growth;
    }
    for (size_t i = 0; i < cut; i++) {
        differences[i] = differences[cut];
        differences[count - 1 - i] = differences[count - 1 - cut];
    }
    double spread = stats_deviation(differences, count);
    growth.error = spread * sqrt((double)(count - 1) / (double)(kept * (kept - 1)));
    growth.error = fmax(growth.error, LEAST_RELATIVE_ERROR * (base + fabs(growth.mean)));
    if (growth.mean > 0)
        growth.chance = stats_student_p(growth.mean / growth.error, (double)(kept - 1)) / 2;
    return growth;
}

static Growth test_thing(const Table *table, size_t thing, const double *speeds,
                         double *differences) {
    double base = 0;
    for (size_t pair = 0; pair < table->pairs; pair++) {
        size_t at = cell(table, thing, pair);
        double before = table->cpu[ARM_BASE][at] + table->waiting[ARM_BASE][at];
        double after = table->cpu[ARM_CANDIDATE][at] / (speeds ? speeds[pair] : 1) +
                       table->waiting[ARM_CANDIDATE][at];
        differences[pair] = after - before;
        base += before / (double)table->pairs;
    }
    Growth growth = test_differences(differences, table->pairs, base);
    growth.levelled = speeds != NULL;
    return growth;
}

static Growth *test_table(const GrowthTest *test, const Table *table) {
    Growth *growths = ARENA_ARRAY(test->arena, Growth, table->count);
    double *differences = ARENA_ARRAY(test->arena, double, table->pairs);
    for (size_t thing = 0; thing < table->count; thing++) {
        Growth raw = growths[thing] = test_thing(table, thing, NULL, differences);
        if (!test->speeds)
            continue;
        Growth levelled = test_thing(table, thing, test->speeds, differences);
        // When the yardstick itself got faster, everything else only seems slower.
        bool is_contradicted = raw.mean + 3 * raw.error < levelled.mean / 2;
        bool is_sharper =
            levelled.chance < raw.chance || (raw.chance > 0.2 && levelled.error < raw.error);
        if (is_sharper && !is_contradicted)
            growths[thing] = levelled;
    }
    return growths;
}

Growth *growth_of_groups(const GrowthTest *test, const size_t *groups, size_t count) {
    Table table = tabulate(test->arena, test->evidence, groups, count);
    return test_table(test, &table);
}

Growth *growth_of_subtrees(const GrowthTest *test) {
    const Profile *tree = &test->evidence->tree;
    Table table = tabulate(test->arena, test->evidence, NULL, tree->nodes.count);
    EACH_PROFILED_ARM(arm) {
        for (size_t node = table.count; node-- > 1;) {
            size_t from = cell(&table, node, 0),
                   to = cell(&table, tree->nodes.items[node].parent, 0);
            for (size_t pair = 0; pair < table.pairs; pair++) {
                table.cpu[arm][to + pair] += table.cpu[arm][from + pair];
                table.waiting[arm][to + pair] += table.waiting[arm][from + pair];
            }
        }
    }
    return test_table(test, &table);
}

Cost *growth_of_nodes(const GrowthTest *test, bool levelled) {
    const Evidence *evidence = test->evidence;
    Cost *growths = ARENA_ARRAY(test->arena, Cost, evidence->tree.nodes.count);
    for (size_t i = 0; i < evidence->pairs.count; i++) {
        const RunPair *pair = &evidence->pairs.items[i];
        EACH_PROFILED_ARM(arm) {
            double weight =
                (arm == ARM_BASE ? -1.0 : 1.0) / (double)evidence->pairs.count / pair->runs;
            double speed = arm == ARM_CANDIDATE && levelled && test->speeds ? test->speeds[i] : 1;
            VEC_EACH (charge, &pair->arms[arm])
                cost_add(&growths[charge->node],
                         (Cost){charge->cost.cpu * weight / speed, charge->cost.waiting * weight,
                                charge->cost.calls * weight});
        }
    }
    return growths;
}
