// The outcome of a conformance suite.
#pragma once

#include "base/json_map.h"
#include "base/limits.h"

typedef enum { CASE_MATCH, CASE_DIFF, CASE_CRASH, CASE_STOPPED } CaseClass;
extern const char *const case_class_names[];

typedef struct {
    const char *name;
    CaseClass class;
    StopCause stopped_by;
    const char *change; // against the record: "worse", "better", "added", "removed" or NULL
    const char *detail; // such as the first lines that differ
} CaseResult;

typedef struct {
    const char *name;
    bool skipped, red;
    const char *reason; // one clause: why it is red, green or skipped
    VEC(CaseResult) cases;
} SuiteResult;
typedef VEC(SuiteResult) SuiteResults;

extern const JsonShape suite_result_shape;
