#include "report/html/sections.h"

#include <math.h>

static void add_notes(Buffer *out, const BenchmarkResult *benchmark) {
    Arena *arena = out->arena;
    if (benchmark->findings.count + benchmark->warnings.count == 0)
        return;
    buffer_add(out, "<div class=\"notes\">");
    VEC_EACH (finding, &benchmark->findings)
        page_note(out, finding_tone(benchmark, finding),
                  text_format(arena, "%s:", finding_title(arena, finding)), finding->message,
                  finding->advice);
    html_warnings(out, &benchmark->warnings);
    buffer_add(out, "</div>");
}

static const char *const metric_headings[] = {"Metric",   ">Base",     ">Candidate",
                                              ">Change",  ">Interval", ">Control",
                                              ">Allowed", "Status",    NULL};

static void add_metric(Buffer *out, const BenchmarkResult *benchmark, const MetricResult *metric) {
    Arena *arena = out->arena;
    markup_format(out, "<tr><td>%s</td>", metric->name);
    const char *const cells[] = {
        quantity_format(arena, metric->base, metric->unit),
        quantity_format(arena, metric->candidate, metric->unit),
        change_format(arena, metric->change),
        metric_interval_text(arena, metric),
        change_format(arena, metric->control_change),
        metric->gated ? metric_allowance_text(arena, metric) : "",
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        markup_format(out, "<td class=\"n\" data-label=\"%s\">%s</td>", metric_headings[i + 1] + 1,
                      cells[i]);
    buffer_add(out, "<td>");
    page_badge(out, metric_tone(benchmark, metric), metric_label(benchmark, metric));
    if (metric->reason && metric != benchmark_deciding_metric(benchmark))
        markup_format(out, " <small>%s</small>", metric->reason);
    buffer_add(out, "</td></tr>");
}

static void add_metrics(Buffer *out, const BenchmarkResult *benchmark) {
    if (benchmark->metrics.count == 0)
        return;
    buffer_add(out, "<div class=\"stacked metrics\">");
    page_table_begin(out, metric_headings);
    VEC_EACH (metric, &benchmark->metrics)
        add_metric(out, benchmark, metric);
    page_table_end(out);
    buffer_add(out, "</div>");
}

static void add_method(Buffer *out, const BenchmarkResult *benchmark) {
    buffer_add(out, "<p class=\"caption\">");
    if (benchmark->rounds > 0) {
        markup_format(out, "%d round%s, %s", benchmark->rounds,
                      text_plural((size_t)benchmark->rounds), pairing_names[benchmark->pairing]);
        if (benchmark->pairing_reason)
            markup_format(out, " (%s)", benchmark->pairing_reason);
        if (isfinite(benchmark->seconds) && benchmark->seconds > 0)
            markup_format(out, ", in %s",
                          quantity_format(out->arena, benchmark->seconds, UNIT_SECONDS));
        buffer_add(out, ". ");
    }
    if (benchmark->stopped_by != STOP_NONE)
        markup_format(out, "Stopped at its %s limit. ", stop_cause_names[benchmark->stopped_by]);
    if (benchmark->selected_because)
        markup_format(out, "Selected: %s",
                      sentences(out->arena, benchmark->selected_because, NULL));
    buffer_add(out, "</p>");
}

void html_benchmark_body(Buffer *out, const BenchmarkResult *benchmark, bool with_charts) {
    add_notes(out, benchmark);
    if (benchmark->log && *benchmark->log)
        markup_format(out, "<h4>The end of its output</h4><pre>%s</pre>", benchmark->log);
    add_metrics(out, benchmark);
    if (with_charts || benchmark->series.count)
        html_benchmark_charts(out, benchmark);
    if (benchmark->explanation)
        html_explanation(out, benchmark->explanation);
    add_method(out, benchmark);
}
