#include "report/html/chart.h"

#include "report/escape.h"

#include <math.h>
#include <stdint.h>

#define MOST_POINTS 600
// More marks than this run together, so a marked line goes without them.
#define MOST_MARKS 70

static const char *const ink_names[] = {"base", "control", "candidate"};

static double trace_x(const Trace *trace, size_t index) {
    return trace->x ? trace->x[index] : (double)index + 1;
}

static bool has_point(const Trace *trace, size_t index) {
    return isfinite(trace_x(trace, index)) && isfinite(trace->y[index]);
}

static bool has_marks(const Trace *trace) {
    return trace->style == TRACE_MARKED_LINE && trace->count <= MOST_MARKS;
}

static const char *line_class(const Trace *trace) {
    return trace->style == TRACE_FAINT ? "faint" : trace->style == TRACE_BOLD ? "bold" : "line";
}

static double down_percent(const Chart *chart, double value) {
    return 100 - axis_percent(&chart->y, value);
}

static void add_path_point(Buffer *out, const Chart *chart, const Trace *trace, size_t index,
                           bool *pen_down) {
    buffer_format(out, "%c%.0f %.0f", *pen_down ? 'L' : 'M',
                  20 * axis_percent(&chart->x, trace_x(trace, index)),
                  10 * down_percent(chart, trace->y[index]));
    *pen_down = true;
}

// Of each stretch of points only the lowest and the highest are drawn, so that no spike is lost.
static void add_line(Buffer *out, const Chart *chart, const Trace *trace) {
    size_t stretch = trace->count <= MOST_POINTS ? 1 : 2 * trace->count / MOST_POINTS + 1;
    bool pen_down = false;
    markup_format(out, "<path class=\"%s %s\" d=\"", ink_names[trace->ink], line_class(trace));
    for (size_t start = 0; start < trace->count; start += stretch) {
        size_t lowest = SIZE_MAX, highest = SIZE_MAX;
        for (size_t i = start; i < start + stretch && i < trace->count; i++) {
            if (!has_point(trace, i))
                continue;
            lowest = lowest == SIZE_MAX || trace->y[i] < trace->y[lowest] ? i : lowest;
            highest = highest == SIZE_MAX || trace->y[i] > trace->y[highest] ? i : highest;
        }
        if (lowest == SIZE_MAX) {
            pen_down = false;
            continue;
        }
        add_path_point(out, chart, trace, lowest < highest ? lowest : highest, &pen_down);
        if (lowest != highest)
            add_path_point(out, chart, trace, lowest < highest ? highest : lowest, &pen_down);
    }
    buffer_add(out, "\"/>");
}

static void add_marks(Buffer *out, const Chart *chart, const Trace *trace) {
    markup_format(out, "<g class=\"%s\">", ink_names[trace->ink]);
    for (size_t i = 0; i < trace->count; i++) {
        if (!has_point(trace, i))
            continue;
        markup_format(out, "<use href=\"#mark-%s\" x=\"%.1f%%\" y=\"%.1f%%\"/>",
                      ink_names[trace->ink], axis_percent(&chart->x, trace_x(trace, i)),
                      down_percent(chart, trace->y[i]));
    }
    buffer_add(out, "</g>");
}

static void add_legend(Buffer *out, const Chart *chart) {
    buffer_add(out, "<span class=\"legend\">");
    VEC_EACH (trace, &chart->traces) {
        if (!trace->label)
            continue;
        markup_format(out, "<span><svg class=\"%s\" aria-hidden=\"true\">", ink_names[trace->ink]);
        markup_format(out, "<path class=\"%s %s\" d=\"M1 6h22\"/>", ink_names[trace->ink],
                      line_class(trace));
        if (has_marks(trace))
            markup_format(out, "<use href=\"#mark-%s\" x=\"12\" y=\"6\"/>", ink_names[trace->ink]);
        markup_format(out, "</svg>%s</span>", trace->label);
    }
    buffer_add(out, "</span>");
}

static void add_axes(Buffer *out, const Chart *chart) {
    VEC_EACH (tick, &chart->y.ticks) {
        double y = down_percent(chart, tick->at);
        markup_format(out,
                      "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f%%\" y2=\"%.1f%%\"/>"
                      "<text class=\"y\" x=\"-7\" y=\"%.1f%%\">%s</text>",
                      y, y, y, tick->label);
    }
    buffer_add(out, "<line class=\"axis\" x2=\"100%\" y1=\"100%\" y2=\"100%\"/>");
    VEC_EACH (tick, &chart->x.ticks)
        if (tick->at >= chart->x.low && tick->at <= chart->x.high)
            markup_format(out, "<text class=\"x\" x=\"%.1f%%\" y=\"100%%\" dy=\"16\">%s</text>",
                          axis_percent(&chart->x, tick->at), tick->label);
    if (chart->x.title)
        markup_format(out, "<text class=\"x\" x=\"50%%\" y=\"100%%\" dy=\"32\">%s</text>",
                      chart->x.title);
}

// A label at the top, on whichever side of `x` has more room.
static void add_top_label(Buffer *out, double x, const char *label) {
    if (label)
        markup_format(out, "<text class=\"label%s\" x=\"%.1f%%\" dx=\"%d\" y=\"11\">%s</text>",
                      x > 60 ? " end" : "", x, x > 60 ? -5 : 5, label);
}

static void add_shade(Buffer *out, const Chart *chart, const Shade *shade) {
    double from = axis_percent(&chart->x, shade->from), to = axis_percent(&chart->x, shade->to);
    markup_format(out, "<rect class=\"shade\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"/>",
                  from, fmax(to - from, 0));
}

static void add_guide(Buffer *out, const Chart *chart, const Guide *guide) {
    if (!isfinite(guide->at))
        return;
    if (guide->vertical) {
        double x = axis_percent(&chart->x, guide->at);
        markup_format(out, "<line class=\"guide\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\"/>", x,
                      x);
        add_top_label(out, x, guide->label);
        return;
    }
    double y = down_percent(chart, guide->at);
    markup_format(out,
                  "<line class=\"guide\" x2=\"100%%\" y1=\"%.1f%%\" y2=\"%.1f%%\"/>"
                  "<text class=\"label end\" x=\"100%%\" y=\"%.1f%%\" dy=\"-5\">%s</text>",
                  y, y, y, guide->label);
}

static bool fit_axes(Arena *arena, Chart *chart) {
    size_t points = 0;
    VEC_EACH (trace, &chart->traces) {
        for (size_t i = 0; i < trace->count; i++) {
            if (has_point(trace, i)) {
                axis_include(&chart->x, trace_x(trace, i));
                axis_include(&chart->y, trace->y[i]);
                points++;
            }
        }
    }
    if (points == 0)
        return false;
    VEC_EACH (guide, &chart->guides)
        axis_include(guide->vertical ? &chart->x : &chart->y, guide->at);
    axis_settle(arena, &chart->x, 0.025);
    axis_settle(arena, &chart->y, 0.12);
    return true;
}

void chart_draw(Buffer *out, const Chart *chart) {
    Chart fitted = *chart;
    if (!fit_axes(out->arena, &fitted))
        return;
    markup_format(out, "<figure class=\"chart\"><figcaption><b>%s</b>", fitted.title);
    add_legend(out, &fitted);
    markup_format(out, "</figcaption><div class=\"plot\"><svg role=\"img\" aria-label=\"%s\">",
                  fitted.title);
    VEC_EACH (shade, &fitted.shades)
        add_shade(out, &fitted, shade);
    add_axes(out, &fitted);
    buffer_add(out, "<svg viewBox=\"0 0 2000 1000\" preserveAspectRatio=\"none\">");
    VEC_EACH (trace, &fitted.traces)
        add_line(out, &fitted, trace);
    buffer_add(out, "</svg>");
    VEC_EACH (trace, &fitted.traces)
        if (has_marks(trace))
            add_marks(out, &fitted, trace);
    VEC_EACH (guide, &fitted.guides)
        add_guide(out, &fitted, guide);
    VEC_EACH (shade, &fitted.shades)
        add_top_label(out, axis_percent(&fitted.x, shade->from), shade->label);
    buffer_add(out, "</svg></div>");
    if (fitted.caption)
        markup_format(out, "<p class=\"caption\">%s</p>", fitted.caption);
    buffer_add(out, "</figure>\n");
}
