// What a report says about its rows, gathered so that each thing is said once.
#pragma once

#include "base/map.h"
#include "report/overview.h"

typedef struct {
    const BenchmarkResult *row; // the first that it is about
    const char *label;          // a status, a pairing or a warning's kind
    const char *text;           // may be NULL
    const char *advice;         // NULL when an earlier remark gives the same
    bool is_rest;               // it only counts rows that say much the same as earlier remarks
    Strings names;              // all that it is about
    size_t rows;
    const Explanation *explanation; // of a status: what explanation_news leaves
} Remark;
typedef VEC(Remark) Remarks;

// Each of these keeps the order of `rows`.

// Returns why rows have their status, where a table does not tell. A row that has findings or an
// explanation has a remark to itself.
Remarks remarks_on_status(Arena *arena, const BenchmarkRefs *rows);
Remarks remarks_on_warnings(Arena *arena, const BenchmarkRefs *rows);
// These name the policy's benchmarks, and not their rows.
Remarks remarks_on_selection(Arena *arena, const BenchmarkRefs *rows);
Remarks remarks_on_pairing(Arena *arena, const BenchmarkRefs *rows);

// Returns how many of the remark's names to write out. The others are counted.
size_t remark_named(const Remark *remark);

// Returns whether a remark on a status says only what a table with the allowance shows.
bool remark_repeats_table(const Remark *remark);

// Returns the finding's message, or NULL when the row's reason holds it already.
const char *finding_news(const BenchmarkResult *row, const Finding *finding);

// Returns the row's explanation without the statements that one of its named rows among `rows`
// gives, or NULL when nothing is left.
const Explanation *explanation_news(Arena *arena, const BenchmarkResult *row,
                                    const BenchmarkRefs *rows);

typedef struct {
    const char *lead; // the sentence that introduces the lines
    Strings lines;
} Trailers;

// Returns the Perf-Accept lines that clear red rows. Each starts with that word, whatever a saved
// result holds. There are none without commits.
Trailers trailers_of(Arena *arena, const Overview *overview);
