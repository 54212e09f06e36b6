#include "report/text.h"

#include "base/encoding.h"
#include "model/soak.h"
#include "report/call_tree.h"
#include "report/phrases.h"
#include "report/remarks.h"
#include "report/suites.h"
#include "report/table.h"
#include "report/terminal.h"
#include "stats/summary.h"
#include "verdict/findings.h"

#include <math.h>

static const char *style_of(Status status, Verdict verdict) {
    if (verdict == VERDICT_RED)
        return RED;
    if (verdict == VERDICT_NONE || status == STATUS_INCONCLUSIVE || status == STATUS_ACCEPTED ||
        status == STATUS_REMOVED || status == STATUS_WORSE)
        return YELLOW;
    return status == STATUS_SKIPPED ? DIM : GREEN;
}

static void add_values(Table *table, const MetricResult *metric) {
    Arena *arena = table->arena;
    bool bounded = metric && !isnan(metric->interval[0]) && !isnan(metric->interval[1]);
    table_add(table, metric ? metric->name : "");
    table_add(table, metric ? quantity_format(arena, metric->base, metric->unit) : "");
    table_add(table, metric ? quantity_format(arena, metric->candidate, metric->unit) : "");
    table_add(table, metric ? change_format(arena, metric->change) : "");
    table_add(table, bounded
                         ? text_format(arena, "[%s, %s]", change_format(arena, metric->interval[0]),
                                       change_format(arena, metric->interval[1]))
                         : "");
    table_add(table, metric ? change_format(arena, metric->control_change) : "");
}

static void add_benchmark(Table *table, const BenchmarkResult *benchmark) {
    const MetricResult *first = benchmark_deciding_metric(benchmark);
    table_add(table, benchmark->name);
    add_values(table, first);
    table_add(table, benchmark->rounds ? text_format(table->arena, "%d", benchmark->rounds) : "");
    table_add_styled(table, benchmark_label(benchmark),
                     style_of(benchmark->status, benchmark->verdict));
    VEC_EACH (metric, &benchmark->metrics) {
        if (!metric_adds_to(metric, first))
            continue;
        table_add(table, "");
        add_values(table, metric);
        table_add(table, "");
        Verdict verdict = tone_verdict(metric_tone(benchmark, metric));
        table_add_styled(table, metric_label(benchmark, metric),
                         metric->gated ? style_of(metric->status, verdict) : DIM);
    }
}

static void add_folded(const Terminal *page, const BenchmarkRefs *folded) {
    double low = NAN, high = NAN;
    VEC_EACH (row, folded) {
        const MetricResult *metric = benchmark_deciding_metric(*row);
        low = metric ? fmin(low, metric->change) : low;
        high = metric ? fmax(high, metric->change) : high;
    }
    const char *range = text_format(page->arena, ", from %s to %s", change_format(page->arena, low),
                                    change_format(page->arena, high));
    terminal_line(page, GREEN, "%zu ok%s, listed in report.md", folded->count,
                  isnan(low) ? "" : range);
}

static void add_table(const Terminal *page, const Overview *overview) {
    Table table = {
        .arena = page->arena, .alignment = "llrrrlrrl", .width = page->width, .spare = "765"};
    TABLE_ADD(&table, BOLD, "benchmark", "metric", "base", "candidate", "change", "interval",
              "control", "rounds", "status");
    BenchmarkRefs folded = {0};
    VEC_EACH (benchmark, &overview->result->benchmarks) {
        if (overview->selected.count > FEW_ROWS && benchmark->status == STATUS_OK &&
            benchmark_tone(benchmark) == TONE_GREEN)
            VEC_PUSH(page->arena, &folded, benchmark);
        else if (benchmark_tone(benchmark) != TONE_SKIPPED)
            add_benchmark(&table, benchmark);
    }
    if (overview->selected.count > folded.count)
        table_print(page->out, &table, "", page->colour);
    if (folded.count)
        add_folded(page, &folded);
    buffer_add(page->out, overview->selected.count ? "\n" : "");
}

static void add_series(Table *table, const BenchmarkResult *benchmark, const Series *series) {
    Findings own = {0};
    VEC_EACH (finding, &benchmark->findings)
        if (text_equal(finding->series, series->name))
            VEC_PUSH(table->arena, &own, *finding);
    const Finding *worst = findings_worst(&own);
    table_add(table, series->name);
    table_add(table, quantity_format(table->arena,
                                     stats_median(series->values.items, series->values.count),
                                     series->unit));
    EACH_ARM (arm)
        table_add(table,
                  slope_text(table->arena, soak_find_series(&benchmark->series, series->name, arm),
                             series_period(&benchmark->series)));
    table_add(table, quantity_format(table->arena, round(series->r2 * 100) / 100, ""));
    table_add_styled(table, worst ? worst->kind : "normal",
                     !worst         ? GREEN
                     : worst->gated ? RED
                                    : YELLOW);
}

static void add_soak(const Terminal *page, const BenchmarkResult *benchmark) {
    if (!benchmark->series.count)
        return;
    Arena *arena = page->arena;
    Table table = {.arena = arena, .alignment = "lrrrrrl", .width = page->width, .spare = "53"};
    TABLE_ADD(&table, BOLD, text_format(arena, "soak of %s", benchmark->name), "median");
    EACH_ARM (arm)
        TABLE_ADD(
            &table, BOLD,
            text_format(arena, "%s/%s", arm_names[arm], series_period(&benchmark->series).symbol));
    TABLE_ADD(&table, BOLD, "R²", "profile");
    VEC_EACH (series, &benchmark->series)
        if (series->arm == ARM_CANDIDATE)
            add_series(&table, benchmark, series);
    table_print(page->out, &table, "", page->colour);
    buffer_add_char(page->out, '\n');
}

static const char *names_in(const Terminal *page, const Remark *remark) {
    return text_join_first(page->arena, &remark->names, remark_named(remark));
}

static void add_hint(const Terminal *page, const char *hint) {
    if (hint)
        terminal_line(page, NULL, "  hint: %s", hint);
}

static void add_method(const Terminal *page, Remarks remarks) {
    VEC_EACH (remark, &remarks) {
        const char *rows =
            remark->row->parent
                ? text_format(page->arena, " (%zu row%s)", remark->rows, text_plural(remark->rows))
                : "";
        terminal_line(page, DIM, "%s: %s: %s%s", names_in(page, remark), remark->label,
                      remark->is_rest ? "for other reasons, which --json gives" : remark->text,
                      rows);
    }
}

static void add_status(const Terminal *page, const Remark *remark) {
    const BenchmarkResult *row = remark->row;
    if (remark->text || remark->is_rest)
        terminal_line(page, row->status == STATUS_SKIPPED ? DIM : NULL, "%s: %s: %s",
                      names_in(page, remark), remark->label,
                      remark->is_rest ? "see the table" : remark->text);
    add_hint(page, remark->advice);
    if (row->log)
        buffer_add(page->out, encoding_safe_block(page->arena, row->log, "  | "));
    if (remark->explanation)
        report_explanation_briefly(page->out, row->name, remark->explanation, page->colour);
    VEC_EACH (finding, &row->findings) {
        const char *news = remark->text ? finding_news(row, finding) : finding->message;
        terminal_line(page, finding->gated ? RED : YELLOW, "%s: %s (%s risk)%s%s", row->name,
                      finding->kind, risk_names[finding->risk], news ? ": " : "", news ? news : "");
        add_hint(page, finding->advice);
    }
}

static void add_warnings(const Terminal *page, const Result *result, const BenchmarkRefs *rows) {
    Remarks remarks = remarks_on_warnings(page->arena, rows);
    VEC_EACH (remark, &remarks) {
        terminal_line(page, YELLOW, "warning: %s: %s%s", names_in(page, remark),
                      remark->is_rest ? remark->label : remark->text,
                      remark->is_rest ? " too, as --json tells" : "");
        add_hint(page, remark->advice);
    }
    VEC_EACH (warning, &result->warnings) {
        terminal_line(page, YELLOW, "warning: %s", warning->message);
        add_hint(page, warning->remedy);
    }
}

// The lines are not indented, as a trailer must start its line.
static void add_trailers(const Terminal *page, const Overview *overview) {
    Trailers trailers = trailers_of(page->arena, overview);
    if (!trailers.lines.count)
        return;
    buffer_format(page->out, "\n%s\n", trailers.lead);
    VEC_EACH (line, &trailers.lines)
        terminal_line(page, NULL, "%s", *line);
}

void report_text(Buffer *out, const Result *result, bool colour, size_t width) {
    SCOPED Arena arena = {0};
    Terminal page = {out, &arena, colour, width};
    Overview overview = overview_of(&arena, result);
    BenchmarkRefs rows = {0};
    add_table(&page, &overview);
    VEC_EACH (benchmark, &result->benchmarks) {
        VEC_PUSH(&arena, &rows, benchmark);
        add_soak(&page, benchmark);
    }
    size_t before = out->size;
    add_method(&page, remarks_on_selection(&arena, &rows));
    add_method(&page, remarks_on_pairing(&arena, &rows));
    VEC_EACH (benchmark, &result->benchmarks)
        if (benchmark->load)
            terminal_line(&page, DIM, "%s: load: %s", benchmark->name, benchmark->load);
    Remarks statuses = remarks_on_status(&arena, &rows);
    VEC_EACH (remark, &statuses)
        add_status(&page, remark);
    VEC_EACH (suite, &result->suites)
        report_suite(&page, suite);
    if (result->health)
        terminal_line(&page, NULL, "%s", result->health);
    add_warnings(&page, result, &rows);
    add_trailers(&page, &overview);
    buffer_add(out, out->size > before ? "\n" : "");
    const char *style =
        result->verdict == VERDICT_GREEN ? "1;" GREEN : style_of(STATUS_OK, result->verdict);
    terminal_line(&page, style, "%s", result->summary);
    if (result->repeat)
        terminal_line(&page, NULL, "Repeat with: %s", result->repeat);
}
