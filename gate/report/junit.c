// JUnit XML as Jenkins, GitLab and Azure read it. Red is a failure, what has no verdict is an
// error, and what is green only by policy is skipped, since it was not shown to pass.
#include "report/escape.h"
#include "report/format.h"
#include "report/phrases.h"

#include <math.h>

typedef struct {
    size_t tests, failures, errors, skipped;
} Counts;

// The cases of a test suite, gathered before its counts can be written.
typedef struct {
    const char *name;
    Buffer cases;
    Counts counts;
} TestSuite;

typedef struct {
    const char *name;
    Tone tone;
    const char *type, *message;
    const char *detail;
    double seconds;
} TestCase;

static double known_seconds(double seconds) {
    return isfinite(seconds) && seconds > 0 ? seconds : 0;
}

static void add_case(TestSuite *suite, TestCase test) {
    Buffer *out = &suite->cases;
    suite->counts.tests++;
    markup_format(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">", suite->name,
                  test.name, known_seconds(test.seconds));
    if (test.tone == TONE_RED || test.tone == TONE_UNKNOWN) {
        const char *element = test.tone == TONE_RED ? "failure" : "error";
        ++*(test.tone == TONE_RED ? &suite->counts.failures : &suite->counts.errors);
        markup_format(out, "<%s type=\"%s\" message=\"%s\">%s</%s>", element, test.type,
                      test.message, test.detail, element);
    } else {
        if (test.tone == TONE_SKIPPED || test.tone == TONE_CAUTION) {
            suite->counts.skipped++;
            markup_format(out, "<skipped message=\"%s\"/>", test.message);
        }
        if (test.detail && *test.detail)
            markup_format(out, "<system-out>%s</system-out>", test.detail);
    }
    buffer_add(out, "</testcase>\n");
}

static void add_counts(Buffer *out, const Counts *counts) {
    buffer_format(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
                  counts->tests, counts->failures, counts->errors, counts->skipped);
}

static void end_suite(Buffer *out, TestSuite *suite, Counts *total) {
    markup_format(out, "  <testsuite name=\"%s\"", suite->name);
    add_counts(out, &suite->counts);
    buffer_format(out, ">\n%s  </testsuite>\n", buffer_text(&suite->cases));
    total->tests += suite->counts.tests;
    total->failures += suite->counts.failures;
    total->errors += suite->counts.errors;
    total->skipped += suite->counts.skipped;
}

static const char *benchmark_detail(Arena *arena, const BenchmarkResult *benchmark) {
    Buffer detail = {.arena = arena};
    VEC_EACH (metric, &benchmark->metrics)
        buffer_format(&detail, "%s: %s\n", metric_text(arena, metric),
                      metric_label(benchmark, metric));
    VEC_EACH (finding, &benchmark->findings)
        buffer_format(&detail, "%s: %s\n", finding_title(arena, finding),
                      sentences(arena, finding->message, finding->advice));
    if (benchmark->explanation && benchmark->explanation->summary)
        buffer_format(&detail, "%s\n", benchmark->explanation->summary);
    VEC_EACH (warning, &benchmark->warnings)
        buffer_format(&detail, "warning: %s\n",
                      sentences(arena, warning->message, warning->remedy));
    if (benchmark->log)
        buffer_add(&detail, benchmark->log);
    return buffer_text(&detail);
}

static void add_benchmark(TestSuite *suite, const BenchmarkResult *benchmark) {
    Arena *arena = suite->cases.arena;
    Tone tone = benchmark_tone(benchmark);
    bool passed = benchmark->status == STATUS_ACCEPTED || benchmark->status == STATUS_OK ||
                  benchmark->status == STATUS_IMPROVED;
    add_case(suite, (TestCase){
                        .name = benchmark->name,
                        .tone = passed && tone == TONE_CAUTION ? TONE_GREEN : tone,
                        .type = status_names[benchmark->status],
                        .message = benchmark_text(arena, benchmark),
                        .detail = benchmark_detail(arena, benchmark),
                        .seconds = benchmark->seconds,
                    });
}

static void add_conformance(Buffer *out, const SuiteResult *result, Counts *total) {
    Arena *arena = out->arena;
    TestSuite suite = {
        text_format(arena, "perfgate.conformance.%s", result->name), {.arena = arena}, {0}};
    const Tone *tone = suite_case_tones(arena, result);
    VEC_EACH (test_case, &result->cases)
        add_case(&suite, (TestCase){test_case->name, *tone++, case_class_names[test_case->class],
                                    case_label(arena, test_case), test_case->detail, 0});
    VEC_EACH (name, &result->removed)
        add_case(&suite, (TestCase){*name, TONE_CAUTION, "removed",
                                    "removed: only the record has it", NULL, 0});
    if (result->cases.count == 0 || result->unsettled ||
        (result->red && suite.counts.failures == 0))
        add_case(&suite, (TestCase){result->name, suite_tone(result), suite_label(result),
                                    result->reason, NULL, 0});
    end_suite(out, &suite, total);
}

// The run itself is a case when no other says what it came to. CI systems refuse an empty report.
static void add_run_case(TestSuite *suite, const Overview *overview, const Counts *others) {
    size_t failures = others->failures + suite->counts.failures;
    const ResultError *error = overview->result->error;
    bool unsaid =
        overview->verdict == VERDICT_NONE || (overview->verdict == VERDICT_RED && failures == 0);
    const char *detail = error ? error->hint : NULL;
    if (error && error->detail)
        detail = text_format(suite->cases.arena, "%s\n%s", error->detail, text_or_empty(detail));
    if (unsaid || others->tests + suite->counts.tests == 0)
        add_case(suite, (TestCase){"verdict", verdict_tone(overview->verdict),
                                   error ? error->kind : verdict_names[overview->verdict],
                                   overview->sentence, detail, 0});
}

void report_junit(Buffer *out, const Result *result) {
    Overview overview = overview_of(out->arena, result);
    Buffer conformance = {.arena = out->arena}, benchmarks = {.arena = out->arena};
    Counts total = {0};
    VEC_EACH (suite, &result->suites)
        add_conformance(&conformance, suite, &total);

    TestSuite suite = {"perfgate", {.arena = out->arena}, {0}};
    VEC_EACH (benchmark, &result->benchmarks)
        add_benchmark(&suite, benchmark);
    add_run_case(&suite, &overview, &total);
    if (suite.counts.tests)
        end_suite(&benchmarks, &suite, &total);

    buffer_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"perfgate\"");
    add_counts(out, &total);
    buffer_format(out, " time=\"%.3f\">\n%s%s</testsuites>\n", known_seconds(result->seconds),
                  buffer_text(&benchmarks), buffer_text(&conformance));
}
