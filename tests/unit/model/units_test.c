#include "support/test.h"

#include "base/random.h"
#include "model/rule.h"

static Quantity parsed(const char *text) {
    Quantity quantity;
    require(quantity_parse(test_arena, text, &quantity), "%s was refused", text);
    return quantity;
}

TEST(values_are_brought_to_base_units) {
    static const struct {
        const char *text;
        Quantity expected;
    } cases[] = {
        {"50us", {50e-6, "s"}},  {"50 \xC2\xB5s", {50e-6, "s"}},    {"12 MS", {0.012, "s"}},
        {"1m30s", {90, "s"}},    {"8 ns/op", {8e-9, "s"}},          {"1.5 MiB", {1572864, "B"}},
        {"2kB", {2000, "B"}},    {"500/s", {500, "1/s"}},           {"3 ops/ms", {3000, "1/s"}},
        {"3600B/h", {1, "B/s"}}, {"2 allocs/op", {2, "allocs/op"}}, {"3", {3, ""}},
        {"5 M", {5, "M"}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Quantity found = parsed(cases[i].text);
        assert_string_equal(found.unit, cases[i].expected.unit);
        assert_near(found.value, cases[i].expected.value, 1e-12 * found.value);
    }
}

TEST(only_finite_decimals_are_numbers) {
    const char *texts[] = {"", "ms", "nan s", "inf", "0x10 s", "1e999 s", "1e308 TiB"};
    Quantity quantity;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        require(!quantity_parse(test_arena, texts[i], &quantity), "%s was taken", texts[i]);
    double fraction;
    assert_false(percent_parse("5", &fraction) || percent_parse("5%%", &fraction));
    assert_true(percent_parse("2.5 %", &fraction) && fraction == 0.025);
}

TEST(what_is_printed_reads_back_to_three_digits) {
    Random random = {3};
    const char *units[] = {UNIT_SECONDS, UNIT_BYTES, UNIT_BYTE_RATE};
    for (size_t i = 0; i < 3000; i++) {
        double value = pow(10, 20 * random_unit(&random) - 9);
        Quantity back = parsed(quantity_format(test_arena, value, units[i % 3]));
        assert_string_equal(back.unit, units[i % 3]);
        assert_near(back.value, value, 0.006 * value);
    }
}

TEST(rates_are_better_when_higher) {
    assert_int_equal(unit_better(UNIT_RATE), BETTER_HIGHER);
    assert_int_equal(unit_better("widgets/s"), BETTER_HIGHER);
    assert_int_equal(unit_better("allocs/op"), BETTER_LOWER);
}

static Criteria resolved(const Rules *rules, MetricIdentity metric) {
    Criteria criteria;
    assert_ok(rules_resolve(rules, &metric, &criteria, test_error));
    return criteria;
}

TEST(the_nearest_setting_wins) {
    Rules rules = {0};
    MetricIdentity time = {.row = "tiny", .name = "time", .unit = "s", .gated = true};
    assert_true(resolved(&rules, time).threshold == DEFAULT_THRESHOLD);
    RowRule *row = VEC_PUSH(test_arena, &rules.rows, (RowRule){.glob = "t*"});
    MetricRule *metric =
        VEC_PUSH(test_arena, &rules.benchmark.metrics, (MetricRule){.name = "time"});
    Rule *layers[] = {&rules.top.rule, &rules.benchmark.rule, &row->layer.rule, &metric->rule,
                      &rules.command_line};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        layers[i]->threshold = (Quantity){(double)i + 1, "%"};
        assert_true(resolved(&rules, time).threshold == (double)i + 1);
    }
}

TEST(absolute_settings_reach_their_own_kind_of_unit) {
    Rules rules = {.top.rule = {.floor = parsed("50us"), .limit = parsed("2s")}};
    MetricIdentity time = {.name = "time", .unit = "s"}, memory = {.name = "memory", .unit = "B"};
    MetricIdentity row = {.row = "a", .third_party = true, .name = "time", .unit = "s"};
    assert_true(resolved(&rules, time).floor == 50e-6);
    assert_true(isnan(resolved(&rules, memory).limit));
    assert_true(isnan(resolved(&rules, row).floor) && resolved(&rules, row).limit == 2);

    VEC_PUSH(test_arena, &rules.benchmark.metrics, (MetricRule){"memory", {.limit = parsed("2s")}});
    Criteria criteria;
    assert_false(rules_resolve(&rules, &memory, &criteria, test_error));
}

RUN_TESTS(CASE(values_are_brought_to_base_units), CASE(only_finite_decimals_are_numbers),
          CASE(what_is_printed_reads_back_to_three_digits), CASE(rates_are_better_when_higher),
          CASE(the_nearest_setting_wins), CASE(absolute_settings_reach_their_own_kind_of_unit))
