// Line charts in SVG. Positions are percentages, so a chart takes any width and its text keeps its
// size. Charts go inside <div class="charts">, which sets them in columns.
#pragma once

#include "report/html/axis.h"

// Each ink has its own colour, mark and dashes. They are in the order of Arm.
typedef enum { INK_BASE, INK_CONTROL, INK_CANDIDATE } Ink;

typedef enum {
    TRACE_LINE,
    TRACE_MARKED_LINE,
    TRACE_FAINT, // raw values under a fitted line
    TRACE_BOLD,  // a fitted line or a level
} TraceStyle;

// A point that is not finite leaves a gap. A long trace is thinned, keeping its peaks.
typedef struct {
    const char *label; // for the legend; NULL for none
    Ink ink;
    TraceStyle style;
    const double *x; // rising; NULL for 1, 2, 3…
    const double *y;
    size_t count;
} Trace;

// A labelled line across the chart at a value of y, or down it at a value of x.
typedef struct {
    double at;
    const char *label;
    bool vertical;
} Guide;

// A shaded stretch of x.
typedef struct {
    double from, to;
    const char *label;
} Shade;

typedef struct {
    const char *title;
    const char *caption; // under the chart; may be NULL
    Axis x, y;
    VEC(Trace) traces; // the later over the earlier
    VEC(Guide) guides;
    VEC(Shade) shades;
} Chart;

// Draws nothing when no trace has a point.
void chart_draw(Buffer *out, const Chart *chart);
