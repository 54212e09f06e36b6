#include "model/suite_result.h"

const char *const case_class_names[] = {"MATCH", "DIFF", "CRASH", "STOPPED", NULL};

static const JsonField case_fields[] = {
    {JSON_FIELD(CaseResult, name), JSON_TEXT, .required = true},
    {JSON_FIELD(CaseResult, class), JSON_ENUM, .required = true, .names = case_class_names},
    {JSON_FIELD(CaseResult, stopped_by), JSON_ENUM, .names = stop_cause_names},
    {JSON_FIELD(CaseResult, unjudged), JSON_BOOL, .sparse = true},
    {JSON_FIELD(CaseResult, red), JSON_BOOL, .sparse = true},
    {JSON_FIELD(CaseResult, change), JSON_TEXT},
    {JSON_FIELD(CaseResult, recorded), JSON_TEXT},
    {JSON_FIELD(CaseResult, detail), JSON_TEXT},
};
static const JsonShape case_shape = JSON_SHAPE(CaseResult, case_fields);

static const JsonField slow_case_fields[] = {
    {JSON_FIELD(SlowCase, name), JSON_TEXT, .required = true},
    {JSON_FIELD(SlowCase, seconds), JSON_NUMBER},
    {JSON_FIELD(SlowCase, cpu), JSON_NUMBER},
};
static const JsonShape slow_case_shape = JSON_SHAPE(SlowCase, slow_case_fields);

static const JsonField cost_fields[] = {
    {JSON_FIELD(SweepCost, jobs), JSON_INT},
    {JSON_FIELD(SweepCost, seconds), JSON_NUMBER},
    {JSON_FIELD(SweepCost, user), JSON_NUMBER},
    {JSON_FIELD(SweepCost, system), JSON_NUMBER},
    {JSON_FIELD(SweepCost, own), JSON_NUMBER},
    {JSON_FIELD(SweepCost, slowest), JSON_LIST, .shape = &slow_case_shape},
};
static const JsonShape cost_shape = JSON_SHAPE(SweepCost, cost_fields);

static const JsonField suite_fields[] = {
    {JSON_FIELD(SuiteResult, name), JSON_TEXT, .required = true},
    {JSON_FIELD(SuiteResult, skipped), JSON_BOOL},
    {JSON_FIELD(SuiteResult, red), JSON_BOOL, .required = true},
    {JSON_FIELD(SuiteResult, unsettled), JSON_BOOL},
    {JSON_FIELD(SuiteResult, reason), JSON_TEXT, .required = true},
    {JSON_FIELD(SuiteResult, cases), JSON_LIST, .shape = &case_shape},
    {JSON_FIELD(SuiteResult, removed), JSON_TEXTS, .sparse = true},
    {JSON_FIELD(SuiteResult, cost), JSON_POINTER, .shape = &cost_shape},
};
const JsonShape suite_result_shape = JSON_SHAPE(SuiteResult, suite_fields);

const char *suite_verdict_name(const SuiteResult *suite) {
    if (suite->red)
        return "red";
    if (suite->unsettled)
        return "none";
    return suite->skipped ? "skipped" : "green";
}
