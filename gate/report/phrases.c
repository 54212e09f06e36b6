#include "report/phrases.h"

#include "base/buffer.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define SHORT_COMMIT_LENGTH 10

const char *case_status(const CaseResult *test_case) {
    return mark_names[mark_of(test_case)];
}

const char *case_label(Arena *arena, const CaseResult *test_case) {
    Buffer label = {.arena = arena};
    buffer_add(&label, case_status(test_case));
    if (test_case->stopped_by != STOP_NONE)
        buffer_format(&label, " (%s)", stop_cause_names[test_case->stopped_by]);
    if (test_case->unjudged)
        buffer_add(&label, ", the reference could not finish");
    if (test_case->change)
        buffer_format(&label, ", %s", test_case->change);
    if (test_case->recorded)
        buffer_format(&label, ", was %s", test_case->recorded);
    return buffer_text(&label);
}

const char *metric_interval_text(Arena *arena, const MetricResult *metric) {
    if (!isfinite(metric->interval[0]) || !isfinite(metric->interval[1]))
        return "";
    return text_format(arena, "%s to %s", change_format(arena, metric->interval[0]),
                       change_format(arena, metric->interval[1]));
}

const char *metric_allowance_text(Arena *arena, const MetricResult *metric) {
    const struct {
        const char *name;
        double value;
    } settings[] = {{"floor", metric->floor},
                    {"max_regression", metric->max_regression},
                    {"limit", metric->limit}};
    Strings parts = {0};
    if (isfinite(metric->threshold))
        VEC_PUSH(arena, &parts, percent_format(arena, metric->threshold));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (isfinite(settings[i].value))
            VEC_PUSH(arena, &parts,
                     text_format(arena, "%s %s", settings[i].name,
                                 quantity_format(arena, settings[i].value, metric->unit)));
    return text_join(arena, &parts, ", ");
}

const char *metric_text(Arena *arena, const MetricResult *metric) {
    Buffer text = {.arena = arena};
    buffer_format(&text, "%s %s → %s", metric->name,
                  quantity_format(arena, metric->base, metric->unit),
                  quantity_format(arena, metric->candidate, metric->unit));
    if (isfinite(metric->change))
        buffer_format(&text, ", %s", change_format(arena, metric->change));
    const char *interval = metric_interval_text(arena, metric);
    if (*interval)
        buffer_format(&text, " (%s)", interval);
    return buffer_text(&text);
}

const char *slope_text(Arena *arena, const Series *series, RatePeriod period) {
    if (!series || !isfinite(series->slope))
        return "";
    return text_format(arena, "%s%s", series->slope < 0 ? "-" : "+",
                       quantity_format(arena, fabs(series->slope) * period.seconds, series->unit));
}

const char *commits_title(Arena *arena, const CommitRange *commits) {
    return text_format(arena, "%s%d commit%s since the base", commits->partial ? "At least " : "",
                       commits->count, text_plural((size_t)commits->count));
}

const char *source_place(Arena *arena, const char *file, int line) {
    if (!file)
        return "";
    return line > 0 ? text_format(arena, "%s:%d", file, line) : file;
}

const char *side_name(Arena *arena, const Side *side) {
    if (!side->commit)
        return side->command;
    return text_format(arena, "%.*s%s", SHORT_COMMIT_LENGTH, side->commit,
                       side->uncommitted ? " + uncommitted" : "");
}

const char *benchmark_text(Arena *arena, const BenchmarkResult *benchmark) {
    const MetricResult *metric = benchmark_deciding_metric(benchmark);
    if (!benchmark->reason && !metric)
        return benchmark_label(benchmark);
    return text_format(arena, "%s: %s", benchmark_label(benchmark),
                       benchmark->reason ? benchmark->reason : metric_text(arena, metric));
}

const char *finding_title(Arena *arena, const Finding *finding) {
    char *title = text_format(arena, "%s%s%s, %s risk", finding->kind ? finding->kind : "finding",
                              finding->series ? " in " : "", finding->series ? finding->series : "",
                              risk_names[finding->risk]);
    title[0] = (char)toupper((unsigned char)title[0]);
    return title;
}

size_t suite_count_mark(const SuiteResult *suite, Mark mark) {
    size_t count = 0;
    VEC_EACH (test_case, &suite->cases)
        count += mark_of(test_case) == mark;
    return count;
}

const char *suite_text(Arena *arena, const SuiteResult *suite) {
    Strings counts = {0};
    for (Mark mark = MARK_MATCH; mark <= MARK_UNJUDGED; mark++) {
        size_t count = suite_count_mark(suite, mark);
        if (count)
            VEC_PUSH(arena, &counts, text_format(arena, "%zu %s", count, mark_names[mark]));
    }
    const char *classes = text_join(arena, &counts, ", ");
    if (!suite->reason)
        return classes;
    return counts.count ? text_format(arena, "%s (%s)", suite->reason, classes) : suite->reason;
}

static const char *duration(Arena *arena, double seconds) {
    return quantity_format(arena, seconds, UNIT_SECONDS);
}

const char *suite_time_text(Arena *arena, const SuiteResult *suite) {
    const SweepCost *cost = suite->cost;
    return text_format(
        arena,
        "%s with %d job%s; the programs took %s user and %s system, and perfgate %s (%s a case)",
        duration(arena, cost->seconds), cost->jobs, text_plural((size_t)cost->jobs),
        duration(arena, cost->user), duration(arena, cost->system), duration(arena, cost->own),
        duration(arena, cost->own / (double)suite->cases.count));
}

const char *suite_slowest_text(Arena *arena, const SuiteResult *suite) {
    Strings slowest = {0};
    VEC_EACH (slow, &suite->cost->slowest)
        VEC_PUSH(arena, &slowest,
                 text_format(arena, "%s %s", slow->name, duration(arena, slow->seconds)));
    return text_join(arena, &slowest, ", ");
}

const char *sentences(Arena *arena, const char *first, const char *second) {
    const char *const clauses[] = {first, second};
    Buffer text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        const char *clause = clauses[i];
        if (!clause || !*clause)
            continue;
        if (text.size && text.data[text.size - 1] == '.' && !isupper((unsigned char)*clause))
            text.data[text.size - 1] = ';';
        if (text.size)
            buffer_add_char(&text, ' ');
        // No capital is added: a clause may start with a benchmark's name or a policy's key.
        buffer_add(&text, clause);
        if (!strchr(".!?", clause[strlen(clause) - 1]))
            buffer_add_char(&text, '.');
    }
    return buffer_text(&text);
}
