#include "model/finding.h"

const char *const risk_names[] = {"low", "medium", "high", NULL};

static const JsonField warning_fields[] = {
    {JSON_FIELD(Warning, kind), JSON_TEXT, .required = true},
    {JSON_FIELD(Warning, message), JSON_TEXT, .required = true},
    {JSON_FIELD(Warning, remedy), JSON_TEXT},
};
const JsonShape warning_shape = JSON_SHAPE(Warning, warning_fields);

static const JsonField finding_fields[] = {
    {JSON_FIELD(Finding, kind), JSON_TEXT, .required = true},
    {JSON_FIELD(Finding, risk), JSON_ENUM, .names = risk_names},
    {JSON_FIELD(Finding, series), JSON_TEXT},
    {JSON_FIELD(Finding, message), JSON_TEXT, .required = true},
    {JSON_FIELD(Finding, advice), JSON_TEXT},
    {JSON_FIELD(Finding, gated), JSON_BOOL},
};
const JsonShape finding_shape = JSON_SHAPE(Finding, finding_fields);

void warnings_add(Arena *arena, Warnings *warnings, Warning warning) {
    VEC_EACH (known, warnings)
        if (text_equal(known->message, warning.message))
            return;
    VEC_PUSH(arena, warnings, warning);
}
