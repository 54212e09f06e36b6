// Markdown as GitHub and GitLab render it: what needs attention in the open, the rest folded away.
#include "report/escape.h"
#include "report/format.h"
#include "report/phrases.h"
#include "report/remarks.h"

#include <math.h>
#include <stdint.h>

#define LOG_LINES 15
#define SHOWN_CAUSES 3
#define DETAILED_CASES 10

typedef struct {
    Buffer *out;
    Overview overview;
    size_t most_items; // in any one list
    size_t most_bytes; // of any one text
} Writer;

static const char *mark(Tone tone) {
    static const char *const marks[] = {
        [TONE_RED] = "❌",      [TONE_UNKNOWN] = "❓", [TONE_CAUTION] = "⚠️",
        [TONE_IMPROVED] = "⭐", [TONE_GREEN] = "✅",   [TONE_SKIPPED] = "➖"};
    return marks[tone];
}

static const char *brief(const Writer *writer, const char *text) {
    return text ? text_shorten(writer->out->arena, text, writer->most_bytes) : "";
}

static void add_code(const Writer *writer, const char *text) {
    escape_markdown_code(writer->out, brief(writer, text));
}

static void add_log(const Writer *writer, const char *log) {
    if (!log || !*log)
        return;
    escape_markdown_block(writer->out, brief(writer, text_last_lines(log, LOG_LINES)));
    buffer_add(writer->out, "\n");
}

// How many of `count` items there is room for.
static size_t room_for(const Writer *writer, size_t count) {
    return count < writer->most_items ? count : writer->most_items;
}

static void end_list(const Writer *writer, size_t count) {
    if (count > writer->most_items)
        buffer_format(writer->out, "\n_%zu more in the full report, report.html._\n",
                      count - writer->most_items);
    buffer_add(writer->out, "\n");
}

// Returns NULL when the rows and suites below give the reasons for the verdict.
static const char *opening_sentence(const Overview *overview) {
    const ResultError *error = overview->result->error;
    if (overview->verdict == VERDICT_NONE && error)
        return error->from_rows ? NULL : error->message;
    bool has_red = overview->tallies.count && overview->tallies.items->tone == TONE_RED;
    return has_red ? NULL : overview->sentence;
}

static bool has_findings(const Result *result) {
    VEC_EACH (benchmark, &result->benchmarks)
        if (benchmark->findings.count)
            return true;
    return false;
}

static void add_heading(const Writer *writer) {
    Buffer *out = writer->out;
    const Overview *overview = &writer->overview;
    const Result *result = overview->result;
    const char *opening = opening_sentence(overview);
    markdown_format(out, "## %s perfgate: %s\n\n", mark(verdict_tone(overview->verdict)),
                    overview->title);
    if (opening)
        markdown_format(out, "%s\n\n", brief(writer, sentences(out->arena, opening, NULL)));
    if (result->error)
        add_log(writer, result->error->detail);
    // A green run's sentence has the counts.
    if (overview->verdict != VERDICT_GREEN && overview->tallies.count)
        markdown_format(out, "%s.\n\n", overview_tally_text(out->arena, overview));
    if (result->error && result->error->hint)
        markdown_format(out, "**What to do:** %s\n\n", brief(writer, result->error->hint));
    if (overview->scope)
        markdown_format(out, "**%s**\n\n", overview->scope);
    if (result->health && !has_findings(result))
        markdown_format(out, "%s\n\n", brief(writer, result->health));
    const char *base = side_name(out->arena, &result->base);
    const char *candidate = side_name(out->arena, &result->candidate);
    if (!base || !candidate)
        return;
    buffer_add(out, "Base ");
    add_code(writer, base);
    if (result->base.reason)
        markdown_format(out, " (%s)", brief(writer, result->base.reason));
    buffer_add(out, " → candidate ");
    add_code(writer, candidate);
    buffer_add(out, "\n\n");
}

static void add_row(const Writer *writer, const BenchmarkResult *benchmark,
                    const MetricResult *metric) {
    Buffer *out = writer->out;
    Arena *arena = out->arena;
    bool decides = metric == benchmark_deciding_metric(benchmark);
    Tone tone = decides ? benchmark_tone(benchmark) : metric_tone(benchmark, metric);
    markdown_format(out, "| %s&nbsp;%s | ", mark(tone),
                    decides ? benchmark_label(benchmark) : metric_label(benchmark, metric));
    if (decides)
        add_code(writer, benchmark->name);
    if (!metric) {
        buffer_add(out, " | | | | | | |\n");
        return;
    }
    markdown_format(out,
                    tone == TONE_RED ? " | %s | %s | %s | **%s** | %s | %s |\n"
                                     : " | %s | %s | %s | %s | %s | %s |\n",
                    brief(writer, metric->name),
                    brief(writer, quantity_format(arena, metric->base, metric->unit)),
                    brief(writer, quantity_format(arena, metric->candidate, metric->unit)),
                    change_format(arena, metric->change), metric_interval_text(arena, metric),
                    brief(writer, metric_allowance_text(arena, metric)));
}

static void add_table(const Writer *writer, const BenchmarkResult **benchmarks, size_t count) {
    buffer_add(writer->out, "| Status | Benchmark | Metric | Base | Candidate | Change | Interval "
                            "| Allowed |\n|:--|:--|:--|--:|--:|--:|--:|--:|\n");
    for (size_t i = 0; i < room_for(writer, count); i++) {
        const MetricResult *deciding = benchmark_deciding_metric(benchmarks[i]);
        add_row(writer, benchmarks[i], deciding);
        VEC_EACH (metric, &benchmarks[i]->metrics)
            if (metric_adds_to(metric, deciding))
                add_row(writer, benchmarks[i], metric);
    }
    end_list(writer, count);
}

static void add_warnings(const Writer *writer, const Warnings *warnings) {
    for (size_t i = 0; i < room_for(writer, warnings->count); i++)
        markdown_format(writer->out, "- **Warning:** %s\n",
                        brief(writer, sentences(writer->out->arena, warnings->items[i].message,
                                                warnings->items[i].remedy)));
}

static void add_causes(const Writer *writer, const Explanation *explanation) {
    Buffer *out = writer->out;
    VEC_EACH (cause, &explanation->statements) {
        buffer_add(out, "- **Cause:** ");
        add_code(writer, statement_brief(out->arena, cause));
        markdown_format(out, ": %s", statement_growth(out->arena, cause));
        VEC_EACH (file, &cause->changed_files) {
            buffer_add(out, file == cause->changed_files.items ? "; " : ", ");
            add_code(writer, *file);
        }
        buffer_add(out, cause->changed_files.count ? " changed\n" : "\n");
    }
    if (explanation_profile_summary(explanation))
        markdown_format(out, "- **Cause:** %s\n", brief(writer, explanation->summary));
    // The summary is about the first cause.
    for (size_t i = explanation->summary != NULL; i < explanation->causes.count && i < SHOWN_CAUSES;
         i++) {
        const Cause *cause = &explanation->causes.items[i];
        buffer_add(out, explanation->summary ? "  - " : "- ");
        add_code(writer, cause->function);
        if (cause->file) {
            buffer_add(out, " at ");
            add_code(writer, source_place(out->arena, cause->file, cause->line));
        }
        if (isfinite(cause->share))
            markdown_format(out, ": %.0f%% of the slowdown", 100 * cause->share);
        buffer_add(out, cause->source_changed ? ", source changed\n" : "\n");
    }
}

static void add_names(const Writer *writer, const Remark *remark) {
    size_t named = remark_named(remark);
    for (size_t i = 0; i < named; i++) {
        buffer_add(writer->out, i ? ", " : "");
        add_code(writer, remark->names.items[i]);
    }
    if (named < remark->names.count)
        buffer_format(writer->out, " and %zu more", remark->names.count - named);
}

static void add_status(const Writer *writer, const Remark *remark) {
    Buffer *out = writer->out;
    const BenchmarkResult *row = remark->row;
    bool has_more = remark->explanation || row->findings.count || row->log;
    const char *text = remark_repeats_table(remark) ? NULL : remark->text;
    if (remark->is_rest || (!has_more && !text && !remark->advice) ||
        (!has_more && text_equal(remark->text, opening_sentence(&writer->overview))))
        return;
    markdown_format(out, "%s ", mark(benchmark_tone(row)));
    add_names(writer, remark);
    markdown_format(out, "%s%s\n\n", text ? ": " : "", brief(writer, text));
    size_t before = out->size;
    if (remark->advice)
        markdown_format(out, "- **What to do:** %s\n", brief(writer, remark->advice));
    if (remark->explanation)
        add_causes(writer, remark->explanation);
    for (size_t i = 0; i < room_for(writer, row->findings.count); i++) {
        const Finding *finding = &row->findings.items[i];
        const char *news = remark->text ? finding_news(row, finding) : finding->message;
        markdown_format(out, "- **%s:** %s\n", brief(writer, finding_title(out->arena, finding)),
                        brief(writer, sentences(out->arena, news, finding->advice)));
    }
    if (out->size > before)
        buffer_add(out, "\n");
    add_log(writer, row->log);
}

static void add_trailers(const Writer *writer) {
    Buffer *out = writer->out;
    Trailers trailers = trailers_of(out->arena, &writer->overview);
    size_t count = trailers.lines.count;
    if (!room_for(writer, count))
        return;
    // escape_markdown_block indents, and a trailer must start its line.
    markdown_format(out, "%s\n\n```text\n", trailers.lead);
    for (size_t i = 0; i < room_for(writer, count); i++)
        buffer_format(out, "%s\n",
                      escape_within_line(out->arena, brief(writer, trailers.lines.items[i])));
    buffer_add(out, "```\n");
    end_list(writer, count);
}

static void add_row_warnings(const Writer *writer) {
    Buffer *out = writer->out;
    Remarks remarks = remarks_on_warnings(out->arena, &writer->overview.selected);
    for (size_t i = 0; i < room_for(writer, remarks.count); i++) {
        const Remark *remark = &remarks.items[i];
        buffer_add(out, "- **Warning** on ");
        add_names(writer, remark);
        if (remark->is_rest)
            markdown_format(out, ": %s too, as report.html tells.\n", brief(writer, remark->label));
        else
            markdown_format(out, ": %s\n",
                            brief(writer, sentences(out->arena, remark->text, remark->advice)));
    }
    if (remarks.count)
        end_list(writer, remarks.count);
}

static void add_benchmarks(const Writer *writer) {
    const BenchmarkRefs *selected = &writer->overview.selected;
    size_t unfolded = selected->count <= FEW_ROWS ? selected->count : 0;
    while (unfolded < selected->count && benchmark_tone(selected->items[unfolded]) != TONE_GREEN)
        unfolded++;
    if (unfolded)
        add_table(writer, selected->items, unfolded);
    Remarks remarks = remarks_on_status(writer->out->arena, selected);
    for (size_t i = 0; i < room_for(writer, remarks.count); i++)
        add_status(writer, &remarks.items[i]);
    add_trailers(writer);
    add_row_warnings(writer);
    if (unfolded == selected->count)
        return;
    buffer_format(writer->out, "<details><summary>%zu ok or new</summary>\n\n",
                  selected->count - unfolded);
    add_table(writer, selected->items + unfolded, selected->count - unfolded);
    buffer_add(writer->out, "</details>\n\n");
}

static void add_loads(const Writer *writer) {
    size_t count = 0;
    VEC_EACH (row, &writer->overview.selected) {
        if (!(*row)->load || count++ >= writer->most_items)
            continue;
        buffer_add(writer->out, "Load on ");
        add_code(writer, (*row)->name);
        markdown_format(writer->out, ": %s\n\n", brief(writer, (*row)->load));
    }
}

static void add_commits(const Writer *writer) {
    Buffer *out = writer->out;
    const CommitRange *commits = writer->overview.result->commits;
    if (!commits)
        return;
    size_t shown = room_for(writer, commits->newest.count);
    markdown_format(out, "<details><summary>%s</summary>\n\n", commits_title(out->arena, commits));
    for (size_t i = 0; i < shown; i++) {
        const ListedCommit *commit = &commits->newest.items[i];
        buffer_add(out, "- ");
        add_code(writer, side_name(out->arena, &(Side){commit->commit}));
        markdown_format(out, " %s (%s)\n", brief(writer, commit->subject),
                        brief(writer, commit->author));
    }
    if (commits->count > (int)shown)
        buffer_format(out, "- and %d older\n", commits->count - (int)shown);
    buffer_add(out, "\n</details>\n\n");
}

static void add_case(const Writer *writer, const ListedCase *listed, bool detailed) {
    Buffer *out = writer->out;
    const CaseResult *result = listed->result;
    markdown_format(out, "- %s ", mark(listed->tone));
    add_code(writer, listed->name);
    markdown_format(out, " %s\n",
                    result ? brief(writer, case_label(out->arena, result)) : "removed");
    if (detailed && result && result->detail) {
        buffer_add(out, "\n");
        escape_markdown_block(out, brief(writer, result->detail));
        buffer_add(out, "\n");
    }
}

static void add_suite(const Writer *writer, const SuiteResult *suite) {
    Buffer *out = writer->out;
    markdown_format(out, "%s Conformance suite ", mark(suite_tone(suite)));
    add_code(writer, suite->name);
    markdown_format(out, " **%s**: %s\n\n", suite_label(suite),
                    brief(writer, suite_text(out->arena, suite)));
    ListedCases cases = suite_listed_cases(out->arena, suite);
    for (size_t i = 0; i < room_for(writer, cases.count); i++)
        add_case(writer, &cases.items[i], cases.items[i].is_news && i < DETAILED_CASES);
    if (cases.count)
        end_list(writer, cases.count);
}

static void add_skipped(const Writer *writer) {
    const BenchmarkRefs *skipped = &writer->overview.skipped;
    if (skipped->count == 0)
        return;
    buffer_format(writer->out, "<details><summary>%zu skipped</summary>\n\n", skipped->count);
    for (size_t i = 0; i < room_for(writer, skipped->count); i++) {
        buffer_add(writer->out, "- ");
        add_code(writer, skipped->items[i]->name);
        markdown_format(writer->out, " %s\n", brief(writer, skipped->items[i]->reason));
    }
    end_list(writer, skipped->count);
    buffer_add(writer->out, "</details>\n\n");
}

static void write_report(const Writer *writer) {
    const Result *result = writer->overview.result;
    add_heading(writer);
    add_benchmarks(writer);
    for (size_t i = 0; i < room_for(writer, result->suites.count); i++)
        add_suite(writer, &result->suites.items[i]);
    add_warnings(writer, &result->warnings);
    if (result->warnings.count)
        end_list(writer, result->warnings.count);
    add_loads(writer);
    add_skipped(writer);
    add_commits(writer);
    if (result->repeat) {
        buffer_add(writer->out, "Repeat with ");
        add_code(writer, result->repeat);
        buffer_add(writer->out, "\n");
    }
}

void report_markdown(Buffer *out, const Result *result) {
    write_report(&(Writer){out, overview_of(out->arena, result), SIZE_MAX, SIZE_MAX - 1});
}

const char *report_markdown_within(Arena *arena, const Result *result, size_t limit) {
    // No row is shorter than this, so no more than limit / SHORTEST_ROW can fit.
    enum { SHORTEST_ROW = 20, LONGEST_TEXT = 1500 };
    Writer writer = {NULL, overview_of(arena, result), limit / SHORTEST_ROW, LONGEST_TEXT};
    for (;; writer.most_items = writer.most_items * 2 / 3) {
        SCOPED Arena scratch = {0};
        Buffer out = {.arena = &scratch};
        writer.out = &out;
        write_report(&writer);
        if (out.size <= limit || writer.most_items == 0)
            return text_copy(arena, text_shorten(&scratch, buffer_text(&out), limit));
    }
}
