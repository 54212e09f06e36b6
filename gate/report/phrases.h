// Parts of a result in words, as plain text that each format escapes in its own way.
#pragma once

#include "report/overview.h"

// The class, or "UNJUDGED" when that tells only of the reference.
NEVER_NULL const char *case_status(const CaseResult *test_case);
// "STOPPED (cpu), worse, was MATCH"
NEVER_NULL const char *case_label(Arena *arena, const CaseResult *test_case);

// "+11.0% to +13.0%"; "" when there is no interval.
NEVER_NULL const char *metric_interval_text(Arena *arena, const MetricResult *metric);
// "5%, floor 50.0 µs, limit 2.00 s"
NEVER_NULL const char *metric_allowance_text(Arena *arena, const MetricResult *metric);
// "time 100 ms → 112 ms, +12.0% (+11.0% to +13.0%)"
NEVER_NULL const char *metric_text(Arena *arena, const MetricResult *metric);
// "regressed: " and the reason, or for want of one the deciding metric.
NEVER_NULL const char *benchmark_text(Arena *arena, const BenchmarkResult *benchmark);
// "Leak in memory, high risk"
NEVER_NULL const char *finding_title(Arena *arena, const Finding *finding);
// All that case_status gives, and then NULL.
extern const char *const case_statuses[];
size_t suite_count_status(const SuiteResult *suite, const char *status);
// "2.10 s with 2 jobs; the programs took ..."; the suite must have a cost and cases.
NEVER_NULL const char *suite_time_text(Arena *arena, const SuiteResult *suite);
// "spec/a.rb 1.20 s, spec/b.rb 800 ms"
NEVER_NULL const char *suite_slowest_text(Arena *arena, const SuiteResult *suite);
// The reason, and "(40 MATCH, 2 DIFF)".
NEVER_NULL const char *suite_text(Arena *arena, const SuiteResult *suite);
// Each clause that is not NULL, with a full stop.
NEVER_NULL const char *sentences(Arena *arena, const char *first, const char *second);
// "src/parse.c:41"; "" when the file is unknown.
NEVER_NULL const char *source_place(Arena *arena, const char *file, int line);

// A short commit id, or for `compare` the command; NULL when the run never got that far.
const char *side_name(Arena *arena, const Side *side);
