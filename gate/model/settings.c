#include "model/settings.h"

#include "base/files.h"
#include "model/arm.h"

#include <string.h>

const char *const arm_names[] = {"base", "control", "candidate", NULL};
const char *const pairing_names[] = {"auto", "solo", "lockstep", NULL};
const char *const select_mode_names[] = {"paths", "trace", "all", NULL};
const char *const colour_names[] = {"green", "red", NULL};
const char *const inconclusive_names[] = {"green", "red", "auto", NULL};
const char *const test_runner_names[] = {"pytest", "junit4", "junit5", "exec", NULL};
const char *const benchmark_kind_names[] = {"command", "harness", "tests", "service", NULL};
const char *const arrivals_names[] = {"even", "random", NULL};
const char *const protocol_names[] = {"http1", "https", "h2", "h2c", NULL};

static Environment environment_defaults(void) {
    const double cpu = 300;
    return (Environment){.stop_at = {.cpu = cpu,
                                     .wall = cpu * WALL_PER_CPU,
                                     .memory = (double)(4 * GIB),
                                     .output = (double)(256 * MIB)}};
}

Policy policy_defaults(void) {
    return (Policy){
        .confidence = 0.99, .environment = environment_defaults(), .explain_budget = 15};
}

Benchmark benchmark_defaults(Arena *arena) {
    Benchmark benchmark = {
        .enabled = true,
        .environment = environment_defaults(),
        .ready_timeout = 60,
        .load = {.duration = 2,
                 .timeout = 5,
                 .connections = 256,
                 .keep_alive = true,
                 .arrivals = ARRIVALS_RANDOM},
        .rounds = 8,
        .max_rounds = 64,
        .time_budget = 120,
        .inconclusive = COLOUR_AUTO,
    };
    VEC_PUSH(arena, &benchmark.exit_codes, 0);
    return benchmark;
}

RequestSettings request_defaults(void) {
    return (RequestSettings){.method = "GET", .weight = 1};
}

const Benchmark *benchmark_with_standby_rows(Arena *arena, const Benchmark *benchmark) {
    const Rules *rules = rules_with_standby_rows(arena, &benchmark->rules);
    if (!rules)
        return benchmark;
    Benchmark *copy = arena_copy(arena, benchmark, sizeof *benchmark);
    copy->rules = *rules;
    return copy;
}

const Suite *policy_find_suite(const Policy *policy, const char *name) {
    VEC_EACH (suite, &policy->suites)
        if (text_equal(suite->name, name))
            return suite;
    return NULL;
}

Requests load_all_requests(Arena *arena, const LoadSettings *load) {
    Requests all = {0};
    VEC_EACH (request, &load->login)
        VEC_PUSH(arena, &all, *request);
    VEC_EACH (request, &load->requests)
        VEC_PUSH(arena, &all, *request);
    VEC_EACH (scenario, &load->scenarios)
        VEC_EACH (step, &scenario->steps)
            VEC_PUSH(arena, &all, *step);
    return all;
}

bool benchmark_writes_results(const Benchmark *benchmark, const Command *run) {
    VEC_EACH (variable, &benchmark->environment.env)
        if (strstr(variable->value, "{results}"))
            return true;
    return command_mentions(run, "{results}") ||
           command_mentions(&benchmark->load.command, "{results}");
}

const char *acceptance_own_row(Arena *arena, const char *benchmark) {
    return text_format(arena, "%s/.", benchmark);
}

bool acceptances_name(const Acceptances *acceptances, const char *name) {
    VEC_EACH (entry, acceptances)
        if (text_equal(entry->benchmark, name))
            return true;
    return false;
}
