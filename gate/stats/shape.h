// The simplest curve that explains a series: a level, plus at most one term of each family.
//
// Noise over time wanders, and a wander looks like a trend, a step or a bump. So every candidate
// curve is fitted together with first-order autoregressive noise, and a term stays only if it
// raises the likelihood by more than its price.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SHAPE_MAX_POINTS 128

typedef enum { FAMILY_START_UP, FAMILY_TREND, FAMILY_STEP, FAMILY_BUMP, FAMILY_COUNT } Family;

typedef enum {
    TERM_NONE,
    TERM_DECAY,   // start-up that fades exponentially, 95% gone at `to`
    TERM_TAIL,    // start-up that fades as 1/t
    TERM_RAMP,    // start-up that ends at `to` in a straight line
    TERM_PLATEAU, // start-up that ends at `to` at once
    TERM_LINE,
    TERM_HINGE, // a line that starts at `from`
    TERM_STEP,  // a new level from `from` on
    TERM_BOX,   // another level in [from, to)
    TERM_HUMP,  // the same with soft edges
} TermKind;

typedef struct {
    TermKind kind;
    int from, to;
    double size; // what it adds where it is largest
} Term;

typedef struct {
    const double *times, *values; // in time order; higher is worse
    int count;                    // at most SHAPE_MAX_POINTS
    double resolution;            // differences below this are not evidence; above zero
    double longest_growth;        // the share of the series that start-up may spend getting worse
} ShapeInput;

typedef struct {
    double level;
    Term terms[FAMILY_COUNT];
    double noise;       // the robust deviation of what is left
    double correlation; // between neighbours, in what is left
    double cost;
} Shape;

Shape stats_fit_shape(const ShapeInput *input);
