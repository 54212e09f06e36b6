// Each round compares the candidate with the base and with the control, and the decision counts
// how many comparisons are within the allowance. Counting needs no assumption about the noise,
// and an outlier weighs no more than any other round. gate/docs/method.md has the figures.
#include "verdict/judge.h"

#include "stats/summary.h"

#include <math.h>

// 105 / 100 - 1 is a little more than 0.05 in floating point.
#define ROUNDING 1e-9
#define CONTROL_RISK 0.01
// A control that disagrees with the base holds back a red, unless that is this many times larger.
#define DWARFS_CONTROL 3.0

typedef enum { OPEN, WITHIN, BEYOND } Answer;

Rulebook rulebook_make(Arena *arena, RulebookTerms terms) {
    double risk = 1 - terms.confidence, red_risk = risk / (double)(terms.tests ? terms.tests : 1);
    size_t most = (size_t)terms.max_rounds;
    size_t required = boundary_first_reachable(red_risk, 2, (size_t)terms.rounds, most);
    size_t for_limit = terms.has_limit ? boundary_first_reachable(red_risk, 1, required, most) : 0;
    most = most > required ? most : required;
    most = most > for_limit ? most : for_limit;
    // Or a time budget could end the rounds before any value, however far under a limit, is ok.
    if (terms.has_limit)
        required = boundary_first_reachable(risk, 1, required, most);
    return (Rulebook){required,
                      most,
                      {arena, red_risk, 2, required, most},
                      {arena, risk, 2, required, most},
                      {arena, red_risk, 1, required, most},
                      {arena, risk, 1, required, most}};
}

static double direction(const Criteria *criteria) {
    return criteria->better == BETTER_HIGHER ? -1 : 1;
}

static double relative_change(double from, double to) {
    if (from == 0)
        return to == 0 ? 0 : copysign(INFINITY, to);
    return (to - from) / fabs(from);
}

static bool is_beyond(const Question *question, double reference, double value, double factor) {
    const Criteria *criteria = question->criteria;
    double size = fabs(reference) * question->scale;
    double worsening = direction(criteria) * (value - reference) * question->scale;
    double allowance = fmin(criteria->threshold * size, criteria->max_regression);
    return worsening > factor * allowance + ROUNDING * size &&
           !(worsening < factor * criteria->floor - ROUNDING * size);
}

static size_t rounds_of(const Question *question) {
    return question->paired->values[ARM_CANDIDATE].count;
}

size_t judge_count_within(const Question *question, double factor) {
    const Numbers *values = question->paired->values;
    size_t within = 0;
    for (size_t i = 0; i < values[ARM_BASE].count; i++)
        for (Arm arm = ARM_BASE; arm <= ARM_CONTROL; arm++)
            within +=
                !is_beyond(question, values[arm].items[i], values[ARM_CANDIDATE].items[i], factor);
    return within;
}

size_t judge_count_under_limit(const Question *question) {
    const Criteria *criteria = question->criteria;
    size_t under = 0;
    VEC_EACH (value, &question->paired->values[ARM_CANDIDATE])
        under += !(direction(criteria) * (*value * question->scale - criteria->limit) >
                   ROUNDING * fabs(criteria->limit));
    return under;
}

static Answer answer(Boundary *red, Boundary *ok, size_t rounds, size_t within) {
    if ((int)within <= boundary_allowed(red, rounds))
        return BEYOND;
    return (int)(rounds * (size_t)ok->width - within) <= boundary_allowed(ok, rounds) ? WITHIN
                                                                                      : OPEN;
}

static Answer compare(Rulebook *rulebook, const Question *question) {
    size_t rounds = rounds_of(question);
    Answer found = answer(&rulebook->red, &rulebook->ok, rounds, judge_count_within(question, 1));
    // Surely worse, and estimated beyond twice the allowance: too much to call inconclusive.
    if (found == OPEN && question->last && judge_count_within(question, 2) < rounds &&
        (int)judge_count_within(question, 0) <= boundary_allowed(&rulebook->red, rounds))
        return BEYOND;
    return found;
}

static Question with_threshold(const Question *question, Criteria *storage, double threshold) {
    *storage = *question->criteria;
    storage->threshold = threshold;
    storage->max_regression = NAN;
    Question changed = *question;
    changed.criteria = storage;
    return changed;
}

static bool control_disagrees(const Question *question) {
    const Numbers *values = question->paired->values;
    size_t rounds = rounds_of(question), worse = 0, better = 0;
    for (size_t i = 0; i < rounds; i++) {
        worse += is_beyond(question, values[ARM_BASE].items[i], values[ARM_CONTROL].items[i], 1);
        better += is_beyond(question, values[ARM_CONTROL].items[i], values[ARM_BASE].items[i], 1);
    }
    size_t most = worse > better ? worse : better;
    return 2 * most > rounds && comparison_tail(1, rounds, rounds - most) <= CONTROL_RISK;
}

static void estimate(Rulebook *rulebook, const Question *question, Judgement *judgement) {
    const Numbers *values = question->paired->values;
    size_t rounds = values[ARM_BASE].count;
    Arena arena = {0};
    double *changes = ARENA_ARRAY(&arena, double, 2 * rounds);
    double *control = ARENA_ARRAY(&arena, double, rounds);
    for (size_t i = 0; i < rounds; i++) {
        for (Arm arm = ARM_BASE; arm <= ARM_CONTROL; arm++)
            changes[2 * i + arm] =
                relative_change(values[arm].items[i], values[ARM_CANDIDATE].items[i]);
        control[i] = relative_change(values[ARM_BASE].items[i], values[ARM_CONTROL].items[i]);
    }
    stats_sort(changes, 2 * rounds);
    judgement->change = stats_sorted_quantile(changes, 2 * rounds, 0.5);
    judgement->control_change = stats_median(control, rounds);
    judgement->base = stats_median(values[ARM_BASE].items, rounds) * question->scale;
    judgement->candidate =
        stats_median(values[ARM_CANDIDATE].items, rounds_of(question)) * question->scale;
    // Each end drops as many ratios as the decision that it serves would forgive.
    bool lower = question->criteria->better != BETTER_HIGHER;
    int from_low = boundary_allowed(lower ? &rulebook->red : &rulebook->ok, rounds);
    int from_high = boundary_allowed(lower ? &rulebook->ok : &rulebook->red, rounds);
    bool bounded = from_low >= 0 && from_high >= 0;
    judgement->interval[0] = bounded ? changes[from_low] : (double)NAN;
    judgement->interval[1] = bounded ? changes[2 * rounds - 1 - (size_t)from_high] : (double)NAN;
    arena_free(&arena);
}

static Status status_beyond(Rulebook *rulebook, const Question *question, bool *settled) {
    if (isnan(question->accepted))
        return STATUS_REGRESSED;
    Criteria storage;
    Question accepted = with_threshold(question, &storage, question->accepted);
    Answer found = compare(rulebook, &accepted);
    *settled = found != OPEN;
    bool within =
        found == OPEN ? judge_count_within(&accepted, 1) >= rounds_of(question) : found == WITHIN;
    return within ? STATUS_ACCEPTED : STATUS_REGRESSED;
}

static void judge_change(Rulebook *rulebook, const Question *question, Judgement *judgement) {
    const Criteria *criteria = question->criteria;
    double sign = direction(criteria), worsening = sign * judgement->change;
    double least_worsening = sign * judgement->interval[sign < 0];
    double most_worsening = sign * judgement->interval[sign > 0];
    Answer found = compare(rulebook, question);
    judgement->looks_regressed = judge_count_within(question, 1) < judgement->rounds;
    if (control_disagrees(question) &&
        !(found == BEYOND && least_worsening > DWARFS_CONTROL * fabs(judgement->control_change))) {
        judgement->ground = GROUND_CONTROL;
    } else if (found == BEYOND) {
        judgement->settled = true;
        judgement->status = status_beyond(rulebook, question, &judgement->settled);
        judgement->ground = worsening > criteria->threshold || isnan(criteria->max_regression)
                                ? GROUND_THRESHOLD
                                : GROUND_MAX_REGRESSION;
    } else if (found == WITHIN) {
        Criteria floorless = *criteria;
        floorless.floor = NAN;
        Question without_floor = *question;
        without_floor.criteria = &floorless;
        bool gained =
            most_worsening < 0 && -worsening > fmax(fmin(criteria->threshold, 0.05), 0.01);
        judgement->settled = true;
        judgement->status = gained ? STATUS_IMPROVED : STATUS_OK;
        if (judge_count_within(&without_floor, 1) < judgement->rounds)
            judgement->ground = GROUND_FLOOR;
    }
}

static void judge_limit(Rulebook *rulebook, const Question *question, Judgement *judgement) {
    size_t under = judge_count_under_limit(question);
    Answer found = answer(&rulebook->limit_red, &rulebook->limit_ok, judgement->rounds, under);
    bool red_already = judgement->status == STATUS_REGRESSED && judgement->settled;
    judgement->looks_regressed |= 2 * under < judgement->rounds;
    if (found == WITHIN || (found == OPEN && red_already))
        return;
    judgement->settled = found == BEYOND;
    if (found == OPEN && judgement->status == STATUS_REGRESSED)
        return;
    judgement->status = found == BEYOND ? STATUS_REGRESSED : STATUS_INCONCLUSIVE;
    judgement->ground = GROUND_LIMIT;
}

Judgement judge(Rulebook *rulebook, const Question *question) {
    Judgement judgement = {.status = STATUS_INCONCLUSIVE, .rounds = rounds_of(question)};
    estimate(rulebook, question, &judgement);
    if (judgement.rounds < rulebook->required)
        return judgement;
    if (question->paired->values[ARM_BASE].count) {
        judge_change(rulebook, question, &judgement);
    } else {
        judgement.status = STATUS_NEW;
        judgement.settled = true;
    }
    if (!isnan(question->criteria->limit))
        judge_limit(rulebook, question, &judgement);
    return judgement;
}
