#include "model/suite_result.h"

const char *const case_class_names[] = {"MATCH", "DIFF", "CRASH", "STOPPED", NULL};

static const JsonField case_fields[] = {
    {JSON_FIELD(CaseResult, name), JSON_TEXT, .required = true},
    {JSON_FIELD(CaseResult, class), JSON_ENUM, .required = true, .names = case_class_names},
    {JSON_FIELD(CaseResult, stopped_by), JSON_ENUM, .names = stop_cause_names},
    {JSON_FIELD(CaseResult, change), JSON_TEXT},
    {JSON_FIELD(CaseResult, detail), JSON_TEXT},
};
static const JsonShape case_shape = JSON_SHAPE(CaseResult, case_fields);

static const JsonField suite_fields[] = {
    {JSON_FIELD(SuiteResult, name), JSON_TEXT, .required = true},
    {JSON_FIELD(SuiteResult, skipped), JSON_BOOL},
    {JSON_FIELD(SuiteResult, red), JSON_BOOL, .required = true},
    {JSON_FIELD(SuiteResult, reason), JSON_TEXT, .required = true},
    {JSON_FIELD(SuiteResult, cases), JSON_LIST, .shape = &case_shape},
};
const JsonShape suite_result_shape = JSON_SHAPE(SuiteResult, suite_fields);
