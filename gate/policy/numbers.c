// Values that are one number, with or without a unit.
#include "policy/reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_LIMIT 1000000000
#define ROUNDS_LIMIT 10000
// Ten years: sums of such durations still fit the system's clocks.
#define DURATION_LIMIT 3.2e8

// A kind of value with a fixed base unit.
typedef struct {
    const char *unit, *described, *suggested, *units;
} Dimension;

static const Dimension duration = {UNIT_SECONDS, "a duration", "s", "ns, us, ms, s, m and h"},
                       size = {UNIT_BYTES, "a size", "MiB", "B, kB, MB, GB, KiB, MiB and GiB"},
                       rate = {UNIT_RATE, "a rate", "/s", "/s, /m and /h"};

bool parse_integer(const char *text, int least, int most, int *value) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        return false;
    *value = (int)number;
    return true;
}

static bool has_decimal_comma(const char *text) {
    const char *after_digits = text + strspn(text, "0123456789");
    return after_digits > text && *after_digits == ',';
}

static bool read_quantity(const Field *field, const char *expected, Quantity *quantity) {
    const char *text = field->node->text;
    if (has_decimal_comma(text)) {
        refuse_value(field, expected);
        return HINT(field->reader->error, "Write numbers with a decimal point and no commas.");
    }
    if (!quantity_parse(field->reader->arena, text, quantity) || !isfinite(quantity->value)) {
        refuse_value(field, expected);
        return false;
    }
    return true;
}

static bool refuse_range(const Field *field, const char *range) {
    return REFUSE(field->reader->error, field->node,
                  text_format(field->reader->arena, "For example, `%s: %s`.", field->key->name,
                              field->key->example),
                  "`%s` must be %s, not `%s`", field->key->name, range, field->node->text);
}

static bool read_dimension(const Field *field, const Dimension *dimension, double *value) {
    const Reader *reader = field->reader;
    Quantity quantity;
    if (!read_quantity(field, dimension->described, &quantity))
        return false;
    if (!*quantity.unit)
        return REFUSE(reader->error, field->node,
                      text_format(reader->arena, "Write `%s%s`, or use another unit: there are %s.",
                                  field->node->text, dimension->suggested, dimension->units),
                      "`%s` needs a unit", field->key->name);
    if (!text_equal(quantity.unit, dimension->unit)) {
        refuse_value(field, dimension->described);
        return HINT(reader->error, "The units are %s.", dimension->units);
    }
    if (dimension == &duration && quantity.value > DURATION_LIMIT)
        return refuse_range(field, "under ten years");
    bool may_be_zero = field->key->type == VALUE_PERIOD || field->key->type == VALUE_WARMUP;
    if (quantity.value < 0 || (quantity.value == 0 && !may_be_zero))
        return refuse_range(field, "above zero");
    *value = quantity.value;
    return true;
}

static bool read_percent(const Field *field, double *fraction) {
    const Reader *reader = field->reader;
    const char *text = field->node->text;
    if (!has_decimal_comma(text) && percent_parse(text, fraction))
        return *fraction >= 0 || refuse_range(field, "0% or more");
    Quantity quantity;
    if (!read_quantity(field, "a percentage", &quantity))
        return false;
    if (quantity.value < 0)
        return refuse_range(field, "0% or more");
    if (*quantity.unit) {
        refuse_value(field, "a percentage");
        return field->key->type == VALUE_THRESHOLD &&
               HINT(reader->error, "Write it like `5%%`. For an absolute amount, use `floor` or "
                                   "`max_regression`.");
    }
    const char *hint = quantity.value > 0 && quantity.value < 1
                           ? text_format(reader->arena, "Write `%g%%`, or `%s%%` if you mean that.",
                                         quantity.value * 100, text)
                           : text_format(reader->arena, "Write `%s%%`.", text);
    return REFUSE(reader->error, field->node, hint, "`%s` needs a percent sign", field->key->name);
}

static bool read_confidence(const Field *field, double *fraction) {
    return read_percent(field, fraction) && ((*fraction >= 0.5 && *fraction < 1) ||
                                             refuse_range(field, "at least 50% and below 100%"));
}

// Whether the unit suits the metrics that it reaches is checked once they are known.
static bool read_amount(const Field *field, Quantity *amount) {
    if (text_equal(field->node->text, "none")) {
        *amount = (Quantity){0};
        return true;
    }
    if (!read_quantity(field, "a number with a unit", amount))
        return false;
    if (amount->value < 0 && !text_equal(field->key->name, "limit"))
        return refuse_range(field, "zero or more");
    bool per_time = text_ends_with(amount->unit, "/s");
    return field->key->type != VALUE_GROWTH || per_time ||
           refuse_value(field, "an amount per unit of time");
}

// `true` keeps the default, where there is one.
static bool read_period(const Field *field, double *seconds) {
    const char *text = field->node->text;
    bool wanted = false;
    if (!parse_bool(text, &wanted) && !text_equal(text, "none") && !text_equal(text, "0"))
        return read_dimension(field, &duration, seconds);
    if (!wanted)
        *seconds = 0;
    return !wanted || *seconds > 0 || refuse_value(field, "a duration or false");
}

static bool read_warmup(const Field *field, Warmup *warmup) {
    const char *text = field->node->text;
    int count = 0;
    if (text_equal(text, "auto")) {
        *warmup = (Warmup){WARMUP_AUTO, 0};
        return true;
    }
    if (parse_integer(text, 0, COUNT_LIMIT, &count)) {
        *warmup = (Warmup){WARMUP_COUNT, count};
        return true;
    }
    if (!isdigit((unsigned char)*text) && *text != '.') {
        refuse_value(field, "`auto`, a count or a duration");
        return HINT(field->reader->error, "For example `auto`, `3`, `500ms`, or `0` for none.");
    }
    warmup->kind = WARMUP_DURATION;
    return read_dimension(field, &duration, &warmup->amount);
}

static bool read_count(const Field *field) {
    int most = text_ends_with(field->key->name, "rounds") ? ROUNDS_LIMIT : COUNT_LIMIT;
    return parse_integer(field->node->text, 1, most, field->target) ||
           refuse_value(field,
                        text_format(field->reader->arena, "a whole number from 1 to %d", most));
}

static bool read_weight(const Field *field, double *weight) {
    Quantity quantity;
    if (!read_quantity(field, "a number", &quantity))
        return false;
    if (*quantity.unit || quantity.value <= 0 || quantity.value > COUNT_LIMIT)
        return refuse_value(field, "a plain number above zero");
    *weight = quantity.value;
    return true;
}

static bool read_version(const Field *field) {
    if (text_equal(field->node->text, "1") || text_equal(field->node->text, "1.0"))
        return true;
    return REFUSE(field->reader->error, field->node,
                  "Write `version: 1`. A policy of a later version needs a later perfgate.",
                  "perfgate " PERFGATE_VERSION " cannot read a policy of version `%s`",
                  field->node->text);
}

bool read_number(const Field *field) {
    switch (field->key->type) {
    case VALUE_VERSION:
        return read_version(field);
    case VALUE_COUNT:
        return read_count(field);
    case VALUE_WEIGHT:
        return read_weight(field, field->target);
    case VALUE_PERCENT:
        return read_percent(field, field->target);
    case VALUE_CONFIDENCE:
        return read_confidence(field, field->target);
    case VALUE_THRESHOLD:
        ((Quantity *)field->target)->unit = "%";
        return read_percent(field, &((Quantity *)field->target)->value);
    case VALUE_AMOUNT:
    case VALUE_GROWTH:
        return read_amount(field, field->target);
    case VALUE_PERIOD:
        return read_period(field, field->target);
    case VALUE_SIZE:
        return read_dimension(field, &size, field->target);
    case VALUE_RATE:
        return read_dimension(field, &rate, field->target);
    case VALUE_WARMUP:
        return read_warmup(field, field->target);
    default:
        return read_dimension(field, &duration, field->target);
    }
}
