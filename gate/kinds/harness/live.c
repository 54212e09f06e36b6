#include "kinds/harness/live.h"

#include "kinds/harness/live_agents.h"
#include "kinds/tests/suite.h"

#include <string.h>

static const Driver live_driver = {
    .traits = {TIMED_IN_TURNS, WARMS_ITSELF, "the arms take turns inside the harness, row by row",
               .has_rows = true, .foreign_rows = true, .foreign_metrics = true},
    .run = test_suite_run,
    .describe = test_suite_describe,
};

// The top level's metrics are for all benchmarks, so only `among` counts there.
static const char *other_metric(Arena *arena, const RuleLayer *layer, const char *among) {
    VEC_EACH (metric, &layer->metrics)
        if (among ? strstr(among, text_format(arena, " %s ", metric->name)) != NULL
                  : !strings_contain(&WORDS("time", "throughput"), metric->name))
            return metric->name;
    return NULL;
}

static const char *policy_obstacle(Arena *arena, const Benchmark *benchmark,
                                   const LiveHarness *harness) {
    if (benchmark->pairing == PAIRING_SOLO)
        return "the policy says `pairing: solo`";
    if (benchmark->same_output)
        return "`same_output` needs all that it prints";
    const char *metric = NULL;
    for (const Rules *rules = &benchmark->rules; rules; rules = rules->base) {
        metric = metric ? metric : other_metric(arena, &rules->top, harness->extras);
        metric = metric ? metric : other_metric(arena, &rules->benchmark, NULL);
        VEC_EACH (row, &rules->rows)
            metric = metric ? metric : other_metric(arena, &row->layer, NULL);
    }
    if (metric)
        return text_format(arena, "only the harness's own report has the metric %s", metric);
    if (!live_find_program(arena, benchmark, harness->launchers))
        return "its command does not plainly start the harness";
    return NULL;
}

// Leaves the conversations ended. A second `ready` is from a second harness in one command.
static bool list_rows(Session *session, Arena *arena, const TestAgent *agent,
                      Conversation *conversations, TestEntries *listed, const char **obstacle,
                      Error *error) {
    EACH_ARM (arm)
        if (session_has_arm(session, arm) &&
            !conversation_start(arena, session, agent, arm, NULL, &conversations[arm], error))
            return false;
    EACH_ARM (arm) {
        Conversation *conversation = &conversations[arm];
        if (!session_has_arm(session, arm))
            continue;
        if (!conversation_await(conversation, error) ||
            (!conversation->gone && !conversation_list(conversation, &listed[arm], error)))
            return false;
        conversation_quit(conversation);
        if (!conversation_await(conversation, error))
            return false;
        if (!listed[arm].count)
            *obstacle =
                text_format(arena, "perfgate's agent found no rows in the %s", arm_names[arm]);
        else if (!conversation->gone)
            *obstacle = "its command starts the harness more than once";
        conversation_quit(conversation);
    }
    return true;
}

static const char *row_obstacle(Arena *arena, const Benchmark *benchmark, TestEntries *listed) {
    EACH_ARM (arm)
        VEC_EACH (entry, &listed[arm])
            if (entry->broken &&
                (!*entry->name || rules_row_enabled(&benchmark->rules, entry->name)))
                return text_format(arena, "%s%s%s", entry->name, *entry->name ? ": " : "",
                                   entry->broken);
    return NULL;
}

static bool survey(Session *session, Arena *arena, const LiveHarness *harness, TestSuite *suite,
                   const char **obstacle, Error *error) {
    Conversation conversations[ARM_COUNT] = {0};
    TestEntries listed[ARM_COUNT] = {0};
    *obstacle = policy_obstacle(arena, session->benchmark, harness);
    bool ok = (*obstacle || harness->install(session, &suite->agent, obstacle, error)) &&
              (*obstacle ||
               list_rows(session, arena, &suite->agent, conversations, listed, obstacle, error)) &&
              (*obstacle || !harness->name ||
               harness->name(session, arena, conversations, listed, obstacle, error));
    EACH_ARM (arm)
        conversation_stop(&conversations[arm]);
    if (!ok || *obstacle || (*obstacle = row_obstacle(arena, session->benchmark, listed)))
        return ok;
    if (!test_suite_adopt(session, suite, listed, error))
        return false;
    suite->listed = true;
    *obstacle = suite->tests.count ? NULL : "none of its rows is enabled";
    return true;
}

bool live_take_over(Session *session, bool *taken, Error *error) {
    const LiveHarness *harness = live_harness(session->benchmark, session->arena);
    *taken = false;
    if (!harness)
        return true;
    Arena scratch = {0};
    TestSuite *suite = ARENA_ARRAY(session->arena, TestSuite, 1);
    const char *obstacle = NULL;
    bool ok = survey(session, &scratch, harness, suite, &obstacle, error);
    if (ok && obstacle) {
        warnings_add(
            session->arena, &session->warnings,
            (Warning){"measured_whole",
                      text_format(session->arena,
                                  "the suite was measured whole, one run after another: %s",
                                  obstacle),
                      "Row by row is quicker and steadier, where that cause can be removed."});
    } else if (ok) {
        *taken = true;
        session->driver = &live_driver;
        session->state = suite;
        session->rows_share_start = suite->agent.reach != REACH_BY_FORK;
        session->rows = (Strings){0};
        VEC_EACH (test, &suite->tests)
            VEC_PUSH(session->arena, &session->rows, test->name);
    }
    arena_free(&scratch);
    return ok;
}
