// The page of one run: the verdict first, then the evidence, then where it was measured.
#include "report/format.h"
#include "report/html/sections.h"
#include "report/remarks.h"

#include <math.h>
#include <string.h>

// A longer list of what was skipped starts folded.
#define FEW_SKIPPED 12
#define FEW_COMMITS 30
#define MOST_FAULTS 5 // named under the headline

static void add_side(Buffer *out, const char *role, const Side *side) {
    markup_format(out,
                  "<div><div class=\"eyebrow\">%s</div><code>%s</code> %s<small>%s</small></div>",
                  role, side_name(out->arena, side), side->subject, side->reason);
}

static const char *headline(Arena *arena, const Overview *overview) {
    size_t measured = 0, red = 0, regressed = 0, cautions = 0;
    VEC_EACH (tally, &overview->tallies) {
        measured += tally->tone == TONE_SKIPPED ? 0 : tally->count;
        red += tally->tone == TONE_RED ? tally->count : 0;
        cautions += tally->tone == TONE_CAUTION ? tally->count : 0;
    }
    VEC_EACH (benchmark, &overview->result->benchmarks)
        regressed += benchmark->status == STATUS_REGRESSED && !benchmark_is_unmeasured(benchmark);
    if (overview->verdict == VERDICT_GREEN)
        return measured == 0    ? "Green: nothing was measured"
               : overview->open ? overview->title
               : cautions       ? text_format(arena, "Green, with %zu to look at", cautions)
                                : "Green: no regressions";
    if (overview->verdict != VERDICT_RED || red == 0)
        return overview->title;
    const char *noun = overview->result->suites.count ? "check" : "benchmark";
    const char *outcome = red == regressed ? "regressed" : "did not pass";
    return measured == 1
               ? text_format(arena, "Red: the %s %s", noun, outcome)
               : text_format(arena, "Red: %zu of %zu %ss %s", red, measured, noun, outcome);
}

// What made the run red, a line each and the worst first; "" when no benchmark or suite did.
static const char *fault_items(Arena *arena, const Overview *overview) {
    Buffer items = {.arena = arena};
    size_t count = 0;
    VEC_EACH (suite, &overview->result->suites)
        if (suite->red && count++ < MOST_FAULTS)
            markup_format(&items, "<li><b>%s</b>: %s</li>", suite->name, suite_text(arena, suite));
    for (size_t i = 0; i < overview->selected.count; i++) {
        const BenchmarkResult *benchmark = overview->selected.items[i];
        if (benchmark_tone(benchmark) == TONE_RED && count++ < MOST_FAULTS)
            markup_format(&items, "<li><a href=\"#benchmark-%zu\">%s</a> %s</li>", i + 1,
                          benchmark->name,
                          text_shorten(arena, benchmark_text(arena, benchmark), 500));
    }
    if (count > MOST_FAULTS)
        markup_format(&items, "<li>and %zu more</li>", count - MOST_FAULTS);
    return buffer_text(&items);
}

static void add_verdict(Buffer *out, const Overview *overview) {
    Arena *arena = out->arena;
    const char *faults = overview->verdict == VERDICT_RED ? fault_items(arena, overview) : "";
    Tone tone = verdict_tone(overview->verdict);
    if (*faults)
        page_banner_begin_with_list(out, tone, headline(arena, overview), faults);
    else
        page_banner_begin(out, tone, headline(arena, overview),
                          sentences(arena, overview->sentence, NULL));
}

// The leading cause of each of the worst benchmarks that was explained.
static void add_likely_causes(Buffer *out, const BenchmarkRefs *benchmarks) {
    BenchmarkRefs worst = *benchmarks;
    worst.count = worst.count < MOST_FAULTS ? worst.count : MOST_FAULTS;
    for (size_t i = 0; i < worst.count; i++) {
        const BenchmarkResult *benchmark = worst.items[i];
        const Explanation *explanation = explanation_news(out->arena, benchmark, &worst);
        if (benchmark_tone(benchmark) != TONE_RED || !explanation)
            continue;
        if (explanation->statements.count)
            markup_format(out,
                          "<p class=\"blame\"><span class=\"eyebrow\">Likely cause</span> "
                          "<a href=\"#benchmark-%zu\">%s</a> <code><b>%s</b></code>: %s</p>\n",
                          i + 1, benchmark->name,
                          statement_brief(out->arena, explanation->statements.items),
                          statement_growth(out->arena, explanation->statements.items));
        if (!explanation->causes.count)
            continue;
        const Cause *cause = explanation->causes.items;
        markup_format(out,
                      "<p class=\"blame\"><span class=\"eyebrow\">Likely cause</span> "
                      "<a href=\"#benchmark-%zu\">%s</a> lost most time in <code><b>%s</b></code> "
                      "<small>%s</small></p>\n",
                      i + 1, benchmark->name, cause->function,
                      source_place(out->arena, cause->file, cause->line));
    }
}

static void add_trailers(Buffer *out, const Overview *overview) {
    Trailers trailers = trailers_of(out->arena, overview);
    if (trailers.lines.count)
        markup_format(out,
                      "<details class=\"accept\"><summary>%s</summary><pre>%s</pre></details>\n",
                      trailers.lead, text_join(out->arena, &trailers.lines, "\n"));
}

static void add_banner(Buffer *out, const Overview *overview) {
    const Result *result = overview->result;
    add_verdict(out, overview);
    add_likely_causes(out, &overview->selected);
    add_trailers(out, overview);
    if (result->benchmarks.count + result->suites.count > 1) {
        buffer_add(out, "<div class=\"tiles\">");
        VEC_EACH (tally, &overview->tallies)
            page_tile(out, tally->tone, tally->count, tally->label);
        buffer_add(out, "</div>\n");
    }
    if (side_name(out->arena, &result->base) && side_name(out->arena, &result->candidate)) {
        buffer_add(out, "<div class=\"sides\">");
        add_side(out, "Base", &result->base);
        add_side(out, "Candidate", &result->candidate);
        buffer_add(out, "</div>\n");
    }
    page_section_end(out);
}

void html_warnings(Buffer *out, const Warnings *warnings) {
    VEC_EACH (warning, warnings)
        page_note(out, TONE_CAUTION, NULL, warning->message, warning->remedy);
}

static Tone health_tone(const Result *result) {
    Tone worst = TONE_GREEN;
    VEC_EACH (benchmark, &result->benchmarks) {
        if (benchmark_tone(benchmark) == TONE_UNKNOWN && worst > TONE_UNKNOWN)
            worst = TONE_UNKNOWN;
        VEC_EACH (finding, &benchmark->findings) {
            Tone tone = finding_tone(benchmark, finding);
            worst = tone < worst ? tone : worst;
        }
    }
    return worst;
}

static void add_run_notes(Buffer *out, const Overview *overview) {
    const Result *result = overview->result;
    buffer_add(out, "<div class=\"notes\">");
    if (result->error) {
        // Without a verdict, the banner's sentence already gives the message.
        if (overview->verdict != VERDICT_NONE)
            page_note(out, TONE_UNKNOWN, NULL, result->error->message, result->error->hint);
        else if (result->error->hint)
            page_note(out, TONE_UNKNOWN, "What to do:", result->error->hint, NULL);
        if (result->error->detail)
            markup_format(out, "<pre>%s</pre>", result->error->detail);
    }
    if (overview->scope)
        page_note(out, TONE_CAUTION, NULL, overview->scope, NULL);
    if (result->health)
        page_note(out, health_tone(result), "Health:", result->health, NULL);
    html_warnings(out, &result->warnings);
    buffer_add(out, "</div>\n");
}

static void add_case(Buffer *out, const ListedCase *listed) {
    const CaseResult *result = listed->result;
    buffer_add(out, "<tr><td>");
    page_badge(out, listed->tone, result ? case_status(result) : "removed");
    markup_format(out, "</td><td class=\"text\"><code>%s</code>", listed->name);
    // The badge has the label's first word.
    if (result)
        markup_format(out, "%s", case_label(out->arena, result) + strlen(case_status(result)));
    if (result && result->detail && *result->detail)
        markup_format(out, "<pre>%s</pre>", result->detail);
    buffer_add(out, "</td></tr>\n");
}

static void add_suite(Buffer *out, const SuiteResult *suite) {
    static const char *const headings[] = {"Class", "Case", NULL};
    markup_format(out, "<div class=\"card\"><header><h3>%s</h3>", suite->name);
    page_badge(out, suite_tone(suite), suite_label(suite));
    markup_format(out, "<p>%s</p>", suite_text(out->arena, suite));
    if (suite->cost && suite->cases.count)
        markup_format(out, "<p>Time: %s. Slowest: %s.</p>", suite_time_text(out->arena, suite),
                      suite_slowest_text(out->arena, suite));
    buffer_add(out, "</header>\n");
    ListedCases cases = suite_listed_cases(out->arena, suite);
    if (cases.count) {
        page_table_begin(out, headings);
        VEC_EACH (listed, &cases)
            add_case(out, listed);
        page_table_end(out);
    }
    buffer_add(out, "</div>\n");
}

static void add_suites(Buffer *out, const SuiteResults *suites) {
    if (suites->count == 0)
        return;
    page_section_begin(out, "Conformance", "Cases that match, and did before, are only counted.");
    VEC_EACH (suite, suites)
        add_suite(out, suite);
    page_section_end(out);
}

static void add_skipped(Buffer *out, const BenchmarkRefs *skipped) {
    static const char *const headings[] = {"Benchmark", "Why", NULL};
    if (skipped->count == 0)
        return;
    bool folded = skipped->count > FEW_SKIPPED;
    page_section_begin(out, "Skipped", "These were not measured, for the reason given.");
    buffer_add(out, "<div class=\"card\">");
    if (folded)
        markup_format(out, "<details><summary>%zu benchmarks</summary>", skipped->count);
    page_table_begin(out, headings);
    VEC_EACH (benchmark, skipped)
        markup_format(out, "<tr><td class=\"text\">%s</td><td class=\"text soft\">%s</td></tr>\n",
                      (*benchmark)->name, (*benchmark)->reason);
    page_table_end(out);
    buffer_add(out, folded ? "</details></div>" : "</div>");
    page_section_end(out);
}

static void add_loads(Buffer *out, const BenchmarkRefs *benchmarks) {
    static const char *const headings[] = {"Service", "Load", NULL};
    Buffer rows = {.arena = out->arena};
    VEC_EACH (benchmark, benchmarks)
        if ((*benchmark)->load)
            markup_format(&rows, "<tr><td class=\"text\">%s</td><td class=\"text\">%s</td></tr>\n",
                          (*benchmark)->name, (*benchmark)->load);
    if (!rows.size)
        return;
    page_section_begin(out, "Load", NULL);
    buffer_add(out, "<div class=\"card\">");
    page_table_begin(out, headings);
    buffer_add(out, buffer_text(&rows));
    page_table_end(out);
    buffer_add(out, "</div>");
    page_section_end(out);
}

static void add_commits(Buffer *out, const CommitRange *commits) {
    static const char *const headings[] = {"Commit", "Subject", "Author", NULL};
    if (!commits)
        return;
    page_section_begin(out, "Commits", NULL);
    markup_format(out, "<div class=\"card\"><details%s><summary>%s</summary>",
                  commits->count <= FEW_COMMITS ? " open" : "", commits_title(out->arena, commits));
    page_table_begin(out, headings);
    VEC_EACH (commit, &commits->newest)
        markup_format(out,
                      "<tr><td><code>%s</code></td><td class=\"text\">%s</td>"
                      "<td class=\"soft\">%s</td></tr>\n",
                      side_name(out->arena, &(Side){commit->commit}), commit->subject,
                      commit->author);
    page_table_end(out);
    if (commits->count > (int)commits->newest.count)
        markup_format(out, "<p class=\"caption\">The newest %zu are listed.</p>",
                      commits->newest.count);
    buffer_add(out, "</details></div>");
    page_section_end(out);
}

static const char *known_quantity(Arena *arena, double value, const char *unit) {
    return isfinite(value) && value > 0 ? quantity_format(arena, value, unit) : NULL;
}

static void add_run_facts(Buffer *out, const Result *result) {
    Arena *arena = out->arena;
    const Machine *machine = &result->machine;
    page_section_begin(out, "Machine and run", NULL);
    buffer_add(out, "<div class=\"card\"><dl class=\"facts\">");
    page_fact(out, "Processor", machine->cpu);
    page_fact(out, "Cores", machine->cores ? text_format(arena, "%d", machine->cores) : NULL);
    page_fact(out, "Memory", known_quantity(arena, machine->memory, UNIT_BYTES));
    page_fact(out, "Kernel", machine->kernel);
    page_fact(out, "Architecture", machine->architecture);
    page_fact(out, "Duration", known_quantity(arena, result->seconds, UNIT_SECONDS));
    page_fact(out, "Policy", result->policy);
    page_fact(out, "Profile", result->profile);
    page_fact(out, "Seed", text_format(arena, "%d", result->seed));
    page_fact(out, "Run", result->id);
    page_fact(out, "perfgate", result->version);
    buffer_add(out, "</dl>");
    if (result->repeat)
        markup_format(out, "<h4>To repeat it</h4><pre>%s</pre>", result->repeat);
    buffer_add(out, "</div>");
    page_section_end(out);
}

static const char *dateline(Arena *arena, const char *started) {
    if (!started || strlen(started) != strlen("2026-01-31T09:30:00Z"))
        return started;
    return text_format(arena, "%.10s %.5s UTC", started, started + strlen("2026-01-31T"));
}

void report_html(Buffer *out, const Result *result) {
    Arena *arena = out->arena;
    Overview overview = overview_of(arena, result);
    const char *title = text_format(arena, "%s: %s · perfgate", overview.title,
                                    overview_tally_text(arena, &overview));
    page_begin(out, title, "performance report", dateline(arena, result->started));
    add_banner(out, &overview);
    add_run_notes(out, &overview);
    html_changes(out, &overview);
    add_suites(out, &result->suites);
    add_loads(out, &overview.selected);
    add_commits(out, result->commits);
    add_skipped(out, &overview.skipped);
    add_run_facts(out, result);
    page_end(out);
}
