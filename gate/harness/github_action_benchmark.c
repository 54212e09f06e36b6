// github-action-benchmark's custom JSON: [{"name", "unit", "value"}]. The file does not say whether
// bigger is better, so the unit decides unless the policy does.
#include "harness/format.h"

#include <math.h>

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
        // Shell scripts often quote the number.
        const char *quoted = json_get_text(entry, "value");
        double value = json_get_number(entry, "value");
        if (quoted && !number_parse(quoted, MARK_POINT, &value))
            value = NAN;
        reading_set_main(reading, reading_add_row(reading, name), NULL, value,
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
