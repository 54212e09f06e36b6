#include "support/test.h"

#include "measure/pairing.h"
#include "proc/turn_time.h"
#include "run/order.h"

static Portrait arms[ARM_COUNT];

// Three arms with one thread always at work.
static void portray(double seconds) {
    EACH_ARM (arm)
        arms[arm] = (Portrait){
            .alone = {seconds, seconds, 8e6, seconds, 500, {.looks = 100, .at_work = 100}},
            .least_alone = seconds,
            .in_lockstep = {.looks = 100}};
}

static Method picked(void) {
    return pairing_pick(arms, PAIRING_AUTO, 3 * arms[ARM_BASE].least_alone).method;
}

TEST(a_busy_thread_is_judged_on_cpu_time) {
    portray(0.1);
    assert_true(picked().pairing == PAIRING_LOCKSTEP && picked().timing == TIMING_CPU);
    assert_null(pairing_footprint_doubt(arms));
}

TEST(waiting_or_parallel_work_in_any_arm_is_judged_on_wall_time) {
    EACH_ARM (arm) {
        portray(0.1);
        arms[arm].alone.behaviour.waiting = 6;
        assert_int_equal(picked().timing, TIMING_WALL);
        portray(0.1);
        arms[arm].alone.behaviour.parallel = 6;
        assert_int_equal(picked().timing, TIMING_WALL);
    }
}

TEST(a_short_command_takes_every_position_equally_often) {
    portray(0.003);
    assert_int_equal(picked().pairing, PAIRING_SOLO);
    assert_true(picked().repeats > 3 && picked().repeats % 3 == 0);
}

TEST(a_child_that_leaves_the_group_overrules_the_policy) {
    portray(0.1);
    arms[ARM_CANDIDATE].alone.behaviour.escaped = true;
    Pick pick = pairing_pick(arms, PAIRING_LOCKSTEP, 0.3);
    assert_int_equal(pick.method.pairing, PAIRING_SOLO);
    assert_contains(pick.reason, "process group");
}

TEST(slices_grow_while_the_arms_evict_each_other) {
    portray(0.1);
    Method method = picked();
    Reading readings[ARM_COUNT] = {arms[0].alone, arms[1].alone, arms[2].alone};
    assert_true(pairing_next_slice(arms, readings, &method) == method.slice);
    readings[ARM_BASE].cpu *= 1.5;
    assert_true(pairing_next_slice(arms, readings, &method) > method.slice);
}

TEST(a_wait_or_work_that_vanishes_in_lockstep_is_a_distortion) {
    portray(0.1);
    Reading readings[ARM_COUNT] = {arms[0].alone, arms[1].alone, arms[2].alone};
    assert_null(pairing_distortion(arms, readings));
    arms[ARM_CANDIDATE].alone.behaviour.waiting = 10;
    assert_contains(pairing_distortion(arms, readings), "waits for something");
    portray(0.1);
    readings[ARM_BASE].cpu = readings[ARM_CONTROL].cpu = 0.035;
    assert_contains(pairing_distortion(arms, readings), "less work");
}

TEST(more_memory_needs_solo_rounds) {
    portray(0.1);
    arms[ARM_CANDIDATE].alone.memory *= 1.2;
    assert_contains(pairing_footprint_doubt(arms), "more memory");
}

TEST(a_slow_spell_and_an_outlier_leave_a_rounds_ratio_alone) {
    Pass passes[9] = {0};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        EACH_ARM (arm)
            passes[i].readings[arm].time =
                (i < 4 ? 0.003 : 0.005) * (arm == ARM_CANDIDATE ? 1.08 : 1);
    passes[2].readings[ARM_BASE].time *= 20;
    Reading readings[ARM_COUNT];
    passes_combine(passes, COUNT_OF(passes), readings);
    assert_near(readings[ARM_CANDIDATE].time / readings[ARM_BASE].time, 1.08, 1e-9);
}

TEST(a_turn_is_charged_what_it_would_take_alone) {
    assert_near(turn_time_alone(10, 6, 10, 2), 6, 1e-9);   // a neighbour took four
    assert_near(turn_time_alone(10, 2, 2, 2), 10, 1e-9);   // it slept
    assert_near(turn_time_alone(10, 12, 20, 2), 6, 1e-9);  // two threads beside a neighbour
    assert_near(turn_time_alone(10, 10, 20, 1), 10, 1e-9); // two threads on one processor
}

TEST(in_each_block_every_arm_takes_every_position) {
    for (int seed = 0; seed < 50; seed++)
        for (size_t block = 0; block < 10; block++) {
            unsigned seen[ARM_COUNT] = {0};
            for (size_t round = 0; round < 3; round++) {
                Arm order[ARM_COUNT];
                round_order(seed, PHASE_MEASURE, 3 * block + round, order);
                EACH_ARM (position)
                    seen[order[position]] |= 1U << position;
            }
            assert_int_equal(seen[0] & seen[1] & seen[2], 7);
        }
}

RUN_TESTS(CASE(a_busy_thread_is_judged_on_cpu_time),
          CASE(waiting_or_parallel_work_in_any_arm_is_judged_on_wall_time),
          CASE(a_short_command_takes_every_position_equally_often),
          CASE(a_child_that_leaves_the_group_overrules_the_policy),
          CASE(slices_grow_while_the_arms_evict_each_other),
          CASE(a_wait_or_work_that_vanishes_in_lockstep_is_a_distortion),
          CASE(more_memory_needs_solo_rounds),
          CASE(a_slow_spell_and_an_outlier_leave_a_rounds_ratio_alone),
          CASE(a_turn_is_charged_what_it_would_take_alone),
          CASE(in_each_block_every_arm_takes_every_position))
