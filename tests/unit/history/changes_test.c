#include "support/test.h"

#include "history/seeded_history.h"

static HistoryRecipe quiet_recipe(Bases bases) {
    return (HistoryRecipe){
        .bases = bases, .commits = 60, .noise = 0.002, .machine_noise = 0.01, .machines = 2};
}

static History *history_of(HistoryRecipe recipe) {
    Random random = {3};
    const History history = seeded_history(test_arena, &random, &recipe);
    return arena_copy(test_arena, &history, sizeof history);
}

// Each change as "KIND FROM..TO".
static const char *describe(const HistoryChanges *changes) {
    Strings words = {0};
    VEC_EACH (change, changes)
        VEC_PUSH(test_arena, &words,
                 text_format(test_arena, "%s %s", move_kind_names[change->move.kind],
                             change_range(test_arena, change)));
    return text_join(test_arena, &words, ", ");
}

static const char *real_changes_of(HistoryRecipe recipe) {
    const HistoryChanges changes = real_changes(test_arena, history_of(recipe));
    return describe(&changes);
}

TEST(a_step_counts_once_however_the_bases_lie) {
    for (Bases bases = 0; bases < BASES_COUNT; bases++) {
        HistoryRecipe recipe = quiet_recipe(bases);
        recipe.at = 33;
        recipe.steps = 1;
        recipe.size = 0.2;
        const HistoryChanges changes = real_changes(test_arena, history_of(recipe));
        assert_string_equal(describe(&changes), "step c32..c33");
        assert_near(changes.items[0].change, 0.2, 0.015);
        assert_true(changes.items[0].worse);
    }
}

TEST(ten_small_steps_are_one_creep) {
    for (Bases bases = 0; bases < BASES_COUNT; bases++) {
        for (size_t spacing = 1; spacing <= 3; spacing += 2) {
            HistoryRecipe recipe = quiet_recipe(bases);
            recipe.at = 16;
            recipe.steps = 10;
            recipe.spacing = spacing;
            recipe.size = 0.02;
            const HistoryChanges changes = real_changes(test_arena, history_of(recipe));
            require(changes.count == 1 && changes.items[0].move.kind == MOVE_CREEP, "%s",
                    describe(&changes));
            assert_near(changes.items[0].change, 0.219, 0.04);
        }
    }
    const HistoryRecipe nothing_else = {
        .commits = 10, .at = 1, .steps = 10, .spacing = 1, .size = 0.02};
    assert_string_equal(real_changes_of(nothing_else), "creep c0..c10");
}

TEST(one_bad_night_is_neither) {
    for (Bases bases = 0; bases < BASES_COUNT; bases++) {
        HistoryRecipe reverted = quiet_recipe(bases), mismeasured = quiet_recipe(bases);
        reverted.bad_commit = mismeasured.bad_run = 33;
        assert_string_equal(real_changes_of(reverted), "");
        assert_string_equal(real_changes_of(mismeasured), "");
    }
}

TEST(the_latest_run_waits_for_the_next) {
    HistoryRecipe recipe = {.commits = 30, .noise = 0.002, .at = 30, .steps = 1, .size = 0.2};
    const HistoryChanges waiting = history_changes(test_arena, history_of(recipe));
    assert_string_equal(describe(&waiting), "unconfirmed c29..c30");
    recipe.commits++;
    assert_string_equal(real_changes_of(recipe), "step c29..c30");
}

TEST(a_slower_machine_is_not_slower_code) {
    const HistoryRecipe recipe = {.commits = 60, .noise = 0.002, .slow_machine = 33};
    const HistoryChanges changes = history_changes(test_arena, history_of(recipe));
    assert_string_equal(describe(&changes), "machine c32..c33");
}

TEST(a_step_in_a_gap_shows_in_the_values) {
    const HistoryRecipe recipe = {
        .bases = BASES_GAPS, .commits = 60, .noise = 0.002, .at = 30, .steps = 1, .size = 0.2};
    const HistoryChanges changes = real_changes(test_arena, history_of(recipe));
    assert_string_equal(describe(&changes), "step c29..c31");
    assert_true(changes.items[0].move.unpaired);
}

TEST(a_skipped_run_is_no_gap) {
    History *history =
        history_of((HistoryRecipe){.commits = 60, .noise = 0.002, .slow_machine = 31});
    HistorySeries *series = &history->series.items[0];
    memmove(series->points.items + 29, series->points.items + 30, 30 * sizeof(HistoryPoint));
    series->points.count--;
    assert_int_equal(real_changes(test_arena, history).count, 1);
    map_put(test_arena, &history->runs.items[29].skipped, "parse", 0);
    assert_int_equal(real_changes(test_arena, history).count, 0);
}

TEST(follows_the_direction_the_floor_and_zero) {
    History *history =
        history_of((HistoryRecipe){.commits = 30, .at = 15, .steps = 1, .size = 0.2});
    HistorySeries *series = &history->series.items[0];
    series->better = BETTER_HIGHER;
    assert_false(real_changes(test_arena, history).items[0].worse);
    series->floor = 0.05;
    assert_int_equal(real_changes(test_arena, history).count, 0);
    series->floor = NAN;
    VEC_EACH (point, &series->points)
        *point = (HistoryPoint){point->run, point->base > 0.11, point->candidate > 0.11, NAN, NAN};
    const HistoryChanges changes = real_changes(test_arena, history);
    assert_string_equal(describe(&changes), "step c14..c15");
    assert_true(changes.items[0].before == 0 && changes.items[0].after == 1);
}

TEST(a_step_that_partly_lasts_goes_between_levels_that_were_measured) {
    History *history = history_of((HistoryRecipe){.commits = 30});
    double base = 18;
    VEC_EACH (point, &history->series.items[0].points) {
        double value = point->run < 15 ? 18 : point->run < 17 ? 3.5 : 9;
        *point = (HistoryPoint){point->run, base, value, value / base - 1, 0.01};
        base = value;
    }
    const HistoryChanges changes = real_changes(test_arena, history);
    assert_int_equal(changes.count, 1);
    assert_near(changes.items[0].before, 18, 1e-6);
    assert_near(changes.items[0].after, 9, 1e-6);
}

TEST(runs_find_their_order_without_dates) {
    History history = {0};
    static const char *const pairs[][2] = {
        {"c", "d"}, {"a", "b"}, {"x", "y"}, {"y", "x"}, {"b", "c"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        VEC_PUSH(test_arena, &history.runs,
                 (HistoryRun){.base = pairs[i][0], .candidate = pairs[i][1]});
    history_order_runs(&history);
    Strings order = {0};
    VEC_EACH (run, &history.runs)
        VEC_PUSH(test_arena, &order, run->candidate);
    assert_string_equal(text_join(test_arena, &order, ""), "bcdxy");
}

TEST(short_histories_are_safe) {
    for (size_t commits = 1; commits < 9; commits++) {
        for (Bases bases = 0; bases < BASES_COUNT; bases++)
            assert_string_equal(real_changes_of((HistoryRecipe){
                                    .bases = bases, .commits = commits, .noise = 0.002}),
                                "");
    }
    assert_string_equal(
        real_changes_of((HistoryRecipe){.commits = 3, .at = 2, .steps = 1, .size = 0.3}),
        "step c1..c2");
}

RUN_TESTS(CASE(a_step_counts_once_however_the_bases_lie), CASE(ten_small_steps_are_one_creep),
          CASE(one_bad_night_is_neither), CASE(the_latest_run_waits_for_the_next),
          CASE(a_slower_machine_is_not_slower_code), CASE(a_step_in_a_gap_shows_in_the_values),
          CASE(a_skipped_run_is_no_gap), CASE(follows_the_direction_the_floor_and_zero),
          CASE(a_step_that_partly_lasts_goes_between_levels_that_were_measured),
          CASE(runs_find_their_order_without_dates), CASE(short_histories_are_safe))
