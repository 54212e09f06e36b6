#include "stats/shape_terms.h"

#include <math.h>

// The more positions a term can take, the better it fits noise, and the more it has to cost. The
// prices are set on seeded noise: see tests/bench/trend_bench.c.
static const TermTraits traits[] = {
    [TERM_NONE] = {FAMILY_COUNT, 0, false},       [TERM_DECAY] = {FAMILY_START_UP, 10, false},
    [TERM_TAIL] = {FAMILY_START_UP, 13, false},   [TERM_RAMP] = {FAMILY_START_UP, 11, false},
    [TERM_PLATEAU] = {FAMILY_START_UP, 17, true}, [TERM_LINE] = {FAMILY_TREND, 8.5, false},
    [TERM_HINGE] = {FAMILY_TREND, 16, false},     [TERM_STEP] = {FAMILY_STEP, 18, true},
    [TERM_BOX] = {FAMILY_BUMP, 27, true},         [TERM_HUMP] = {FAMILY_BUMP, 24, false},
};

TermTraits term_traits(TermKind kind) {
    return traits[kind];
}

bool term_is_placed_well(const ShapeInput *input, const Term *term) {
    const int count = input->count, from = term->from, to = term->to;
    switch (term->kind) {
    case TERM_DECAY:
        return to >= 1 && to <= 0.9 * count;
    case TERM_TAIL:
        return to >= 1 && to <= 0.5 * count;
    case TERM_RAMP:
        return to >= 1 && to <= 0.7 * count;
    case TERM_PLATEAU:
        return to >= 1 && to <= count / 3;
    case TERM_HINGE:
        return from >= 1 && from <= 0.85 * count && from < count - 4;
    case TERM_STEP:
        return from >= 3 && from > count / 12 && from <= count - 3;
    case TERM_BOX:
        return from >= 2 && to - from >= 2 && to - from <= count / 2 && to <= count - 2;
    case TERM_HUMP:
        return from >= 1 && to - from >= 5 && to - from <= 0.7 * count && to <= count - 1;
    default:
        return true;
    }
}

bool term_allows_size(const ShapeInput *input, const Term *term, double size) {
    // A start-up term below zero is a series that starts well and gets worse.
    if (traits[term->kind].family != FAMILY_START_UP || size >= 0)
        return true;
    if (term->kind == TERM_PLATEAU)
        return term->to <= 2 || term->to <= input->count / 12;
    return term->to <= input->longest_growth * input->count;
}

static void draw_line(const ShapeInput *input, int from, double *curve) {
    const double start = input->times[from], span = input->times[input->count - 1] - start;
    for (int i = from; i < input->count && span > 0; i++)
        curve[i] = (input->times[i] - start) / span;
}

void term_draw(const ShapeInput *input, const Term *term, double *curve) {
    const int count = input->count, from = term->from, to = term->to;
    for (int i = 0; i < count; i++)
        curve[i] = 0;
    switch (term->kind) {
    case TERM_DECAY: {
        const double ratio = exp(-3.0 / to);
        curve[0] = 1;
        for (int i = 1; i < count && curve[i - 1] > 1e-12; i++)
            curve[i] = curve[i - 1] * ratio;
        break;
    }
    case TERM_TAIL:
        for (int i = 0; i < count; i++)
            curve[i] = to / (to + 9.0 * i);
        break;
    case TERM_RAMP:
        for (int i = 0; i < to; i++)
            curve[i] = 1 - (double)i / to;
        break;
    case TERM_LINE:
    case TERM_HINGE:
        draw_line(input, from, curve);
        break;
    case TERM_PLATEAU:
    case TERM_STEP:
    case TERM_BOX:
        for (int i = from; i < (term->kind == TERM_STEP ? count : to); i++)
            curve[i] = 1;
        break;
    case TERM_HUMP:
        for (int i = from; i < to; i++) {
            const double offset = (2.0 * (i - from) + 1) / (to - from) - 1;
            curve[i] = (1 - offset * offset) * (1 - offset * offset);
        }
        break;
    case TERM_NONE:
        break;
    }
}
