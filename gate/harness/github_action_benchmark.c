// github-action-benchmark's custom JSON: [{"name", "unit", "value"}]. The file does not say whether
// bigger is better, so the unit decides unless the policy does.
#include "harness/format.h"

static bool is_json(const cJSON *report) {
    return cJSON_IsArray(report) && json_get_text(report->child, "name") &&
           json_get(report->child, "value");
}

static bool read_json(Reading *reading, const cJSON *report, Error *error) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, report) {
        const char *name = json_get_text(entry, "name"), *unit = json_get_text(entry, "unit");
        if (!name)
            return FAIL(error, ERROR_INPUT, "an entry of the list has no \"name\"");
        reading_set_main(reading, reading_add_row(reading, name), NULL, json_figure(entry, "value"),
                         unit && *unit   ? unit
                         : reading->unit ? reading->unit
                                         : "");
    }
    return true;
}

const Format github_action_benchmark_format = {
    .name = "github-action-benchmark",
    .advice = "Print [{\"name\": \"NAME\", \"unit\": \"ms\", \"value\": 12.5}].",
    .is_json = is_json,
    .read_json = read_json,
};
