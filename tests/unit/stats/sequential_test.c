#include "stats/sequential.h"
#include "support/test.h"

// Walks every sequence of rounds, without the convolution.
static double chance_of_crossing(Boundary *boundary, size_t rounds, int count) {
    if (count <= boundary_allowed(boundary, rounds))
        return 1;
    double chance = 0;
    for (int step = 0; rounds < boundary->last_look && step <= boundary->width; step++)
        chance += chance_of_crossing(boundary, rounds + 1, count + step) / (boundary->width + 1);
    return chance;
}

TEST(all_looks_together_spend_most_of_the_risk_and_no_more) {
    static const double risks[] = {0.05, 0.01, 0.001};
    for (int width = 1; width <= 2; width++) {
        for (size_t i = 0; i < COUNT_OF(risks); i++) {
            Boundary boundary = {test_arena, risks[i], width, 4, width == 1 ? 16 : 11};
            double chance = chance_of_crossing(&boundary, 0, 0);
            assert_near(chance, boundary.spent, 1e-12);
            require(chance <= risks[i] && chance > risks[i] / 3, "%g of %g", chance, risks[i]);
        }
    }
}

TEST(nothing_is_decided_before_the_first_look_or_by_a_minority) {
    Boundary boundary = {test_arena, 0.9, 2, 8, 64};
    for (size_t rounds = 0; rounds < 8; rounds++)
        assert_int_equal(boundary_allowed(&boundary, rounds), -1);
    for (size_t rounds = 8; rounds <= 64; rounds++)
        assert_in_range(boundary_allowed(&boundary, rounds), 0, rounds - 1);
}

TEST(the_first_reachable_round_is_where_the_boundary_opens) {
    for (int width = 1; width <= 2; width++) {
        for (int tests = 1; tests < 100000; tests *= 7) {
            Boundary boundary = {test_arena, 0.01 / tests, width, 1, 64};
            size_t first = boundary_first_reachable(boundary.alpha, width, 1, 64);
            assert_int_equal(boundary_allowed(&boundary, first - 1), -1);
            assert_int_equal(boundary_allowed(&boundary, first), 0);
        }
    }
}

TEST(tails_match_those_worked_by_hand) {
    assert_near(comparison_tail(1, 10, 2), (1 + 10 + 45) / 1024.0, 1e-15);
    assert_near(comparison_tail(2, 3, 2), (1 + 3 + 6) / 27.0, 1e-15);
    assert_near(comparison_tail(2, 3, 99), 1, 1e-15);
    assert_near(comparison_tail(2, 0, 0), 1, 0);
}

RUN_TESTS(CASE(all_looks_together_spend_most_of_the_risk_and_no_more),
          CASE(nothing_is_decided_before_the_first_look_or_by_a_minority),
          CASE(the_first_reachable_round_is_where_the_boundary_opens),
          CASE(tails_match_those_worked_by_hand))
