#include "measure/harness_pairing.h"

#include <math.h>
#include <string.h>

// Both stay well under the usual threshold, since CPU time could hide a change of their size.
#define UNSEEN_SHARE 0.02
#define CLOCKS_AGREE_WITHIN 0.03

static bool is_habit(size_t count, size_t looks) {
    return count > 2 && (double)count > UNSEEN_SHARE * (double)looks;
}

bool harness_escapes_cpu_time(const Behaviour *behaviour) {
    return behaviour->escaped || is_habit(behaviour->waiting, behaviour->looks) ||
           is_habit(behaviour->parallel, behaviour->looks);
}

static const Figure *cpu_time(const Row *row) {
    const Figure *cpu = row_find_figure(row, "cpu"), *main = row->figures.items;
    bool usable = row->name && cpu && cpu != main && text_equal(cpu->unit, UNIT_SECONDS) &&
                  text_equal(main->unit, UNIT_SECONDS) && cpu->value > 0 && main->value > 0;
    return usable ? cpu : NULL;
}

// On a busy machine a row's time exceeds its CPU time by what other programs took. The run as a
// whole shows how much that may be, and any one row may have had several times its share.
static double widest_gap(const ProcessOutcome *outcome) {
    double stretch = (outcome->ended - outcome->started) / (outcome->user + outcome->system);
    return 1 + CLOCKS_AGREE_WITHIN + 8 * fmax(stretch - 1, 0);
}

static const char *row_obstacle(const Row *row, double widest, bool forced) {
    const Figure *cpu = cpu_time(row);
    if (!cpu)
        return HARNESS_TIMES_ITSELF;
    if (forced)
        return NULL;
    if (strstr(row->name, "/manual_time") || strstr(row->name, "/real_time"))
        return "a row asks to be judged on real or manual time";
    double gap = row->figures.items[0].value / cpu->value;
    return gap > widest || gap < 0.9 ? "a row's CPU time is not all of its time" : NULL;
}

const char *harness_lockstep_obstacle(const Round *round, const Runner runners[ARM_COUNT],
                                      bool forced) {
    EACH_ARM (arm) {
        VEC_EACH (row, &round->samples[arm].rows) {
            const char *obstacle =
                row->error ? NULL : row_obstacle(row, widest_gap(&runners[arm].outcome), forced);
            if (obstacle)
                return obstacle;
        }
        if (forced ? runners[arm].behaviour.escaped
                   : harness_escapes_cpu_time(&runners[arm].behaviour))
            return "it waits or works in parallel, which its CPU time does not show";
    }
    return NULL;
}

bool harness_use_cpu_time(Rows *rows) {
    VEC_EACH (row, rows) {
        if (row->error)
            continue;
        const Figure *cpu = cpu_time(row);
        if (!cpu)
            return false;
        double scale = cpu->value / row->figures.items[0].value;
        VEC_EACH (figure, &row->figures)
            if (figure != cpu && text_equal(figure->unit, UNIT_SECONDS))
                figure->value *= scale;
    }
    return true;
}
