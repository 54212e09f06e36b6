#include "support/test.h"

#include "base/random.h"
#include "diagnose/bisect/search.h"

enum { COUNT = 65 };

typedef struct {
    Probe probes[COUNT];
    bool broken[COUNT];
    size_t culprit;
} History;

static History history_with(size_t culprit) {
    History history = {.culprit = culprit};
    for (size_t i = 0; i < COUNT; i++)
        history.probes[i].reaches = true;
    history.probes[0].state = PROBE_FAST;
    history.probes[COUNT - 1].state = PROBE_SLOW;
    return history;
}

// Returns how many commits were measured.
static int search(History *history) {
    int steps = 0;
    for (size_t next = 0; search_next(history->probes, COUNT, &next); steps++) {
        assert_int_equal(history->probes[next].state, PROBE_UNTESTED);
        history->probes[next].state = history->broken[next]      ? PROBE_BROKEN
                                      : next >= history->culprit ? PROBE_SLOW
                                                                 : PROBE_FAST;
    }
    return steps;
}

TEST(sixty_four_commits_take_six_steps) {
    for (size_t culprit = 1; culprit < COUNT; culprit++) {
        History history = history_with(culprit);
        assert_int_equal(search(&history), 6);
        assert_int_equal(search_bounds(history.probes, COUNT).slow, culprit);
        assert_int_equal(search_bounds(history.probes, COUNT).fast, culprit - 1);
    }
}

TEST(commits_that_cannot_reach_the_benchmark_are_not_measured) {
    History history = history_with(40);
    for (size_t i = 0; i < COUNT; i++)
        history.probes[i].reaches = i % 20 == 0;
    assert_true(search(&history) <= 3);
    assert_int_equal(search_bounds(history.probes, COUNT).slow, 40);
}

TEST(the_bounds_hold_the_culprit_whatever_is_broken_or_said_not_to_reach) {
    Random random = {7};
    for (int trial = 0; trial < 2000; trial++) {
        History history = history_with(1 + random_below(&random, COUNT - 1));
        double brokenness = random_unit(&random);
        for (size_t i = 1; i < COUNT; i++) {
            history.broken[i] = i < COUNT - 1 && random_unit(&random) < brokenness;
            history.probes[i].reaches = random_below(&random, 3) > 0;
        }
        search(&history);
        Bounds bounds = search_bounds(history.probes, COUNT);
        assert_true(bounds.fast < history.culprit && history.culprit <= bounds.slow);
        for (size_t i = bounds.fast + 1; i < bounds.slow; i++)
            assert_true(history.broken[i]);
    }
}

RUN_TESTS(CASE(sixty_four_commits_take_six_steps),
          CASE(commits_that_cannot_reach_the_benchmark_are_not_measured),
          CASE(the_bounds_hold_the_culprit_whatever_is_broken_or_said_not_to_reach))
