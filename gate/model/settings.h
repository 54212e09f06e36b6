// A policy as plain data. By the time anything outside policy/ sees it, the profile is merged in,
// defaults are filled, and each benchmark holds what it inherits from the top level.
#pragma once

#include "base/limits.h"
#include "model/command.h"
#include "model/rule.h"

#include <stdint.h>

typedef enum { PAIRING_AUTO, PAIRING_SOLO, PAIRING_LOCKSTEP } Pairing;
typedef enum { SELECT_PATHS, SELECT_TRACE, SELECT_ALL } SelectMode;
// Only `inconclusive` can be auto, which is stricter than green and milder than red.
typedef enum { COLOUR_GREEN, COLOUR_RED, COLOUR_AUTO } Colour;
typedef enum { RUNNER_PYTEST, RUNNER_JUNIT4, RUNNER_JUNIT5, RUNNER_EXEC } TestRunner;
typedef enum { KIND_COMMAND, KIND_HARNESS, KIND_TESTS, KIND_SERVICE } BenchmarkKind;
typedef enum { ARRIVALS_EVEN, ARRIVALS_RANDOM } Arrivals;
typedef enum { PROTOCOL_HTTP1, PROTOCOL_HTTPS, PROTOCOL_H2, PROTOCOL_H2C } Protocol;

// Each is indexed by its enum and ended by NULL.
extern const char *const pairing_names[], *const select_mode_names[], *const colour_names[];
extern const char *const inconclusive_names[], *const test_runner_names[];
extern const char *const benchmark_kind_names[], *const arrivals_names[], *const protocol_names[];

typedef struct {
    enum { WARMUP_AUTO, WARMUP_COUNT, WARMUP_DURATION } kind;
    double amount; // runs, requests or iterations; or seconds
} Warmup;

typedef struct {
    const char *name, *value;
} Pair;
typedef VEC(Pair) Pairs;

// The world that a program runs in.
typedef struct {
    const char *dir; // inside the arm's tree; NULL for its root
    Pairs env;
    bool env_clear;
    const char *stdin_path; // relative to `dir`; NULL for /dev/null
    Limits stop_at;         // all set
} Environment;

typedef VEC(int) Integers;

typedef struct {
    const char *path, *name, *method, *body, *body_file;
    Pairs headers;
    double weight;
    Integers expect_status;  // empty for any 2xx
    const char *expect_body; // text that the response holds, or NULL
    Pairs capture;           // a variable's name, and where in the response its value is
    bool recorded;           // it comes from `load.from`, so braces in it are not placeholders
} RequestSettings;
typedef VEC(RequestSettings) Requests;

typedef struct {
    const char *name;
    double weight;
    Requests steps;
} LoadScenario;

typedef struct {
    double rate, duration; // per arm and round
    double timeout;        // of one request
    int connections;       // most open at once, per arm
    bool keep_alive;
    Warmup warmup;
    const char *counters; // a path on the server, or NULL
    Arrivals arrivals;
    Protocol protocol;
    Pairs headers; // of every request but the login's
    Requests requests, login;
    VEC(LoadScenario) scenarios;
    const char *data, *from; // files, or NULL
    bool holds_routes;       // those that the change takes out of `from` are still sent
    bool capacity;
    Command command; // a generator that takes the place of all the above
} LoadSettings;

typedef struct {
    TestRunner runner;
    Strings match;
    Command command;
    Strings classpath;
    int iterations, repetitions; // 0: perfgate chooses
} TestSettings;

typedef struct Benchmark {
    const char *name;
    // As the base's policy defines it, when the change makes it run something else; or NULL.
    const struct Benchmark *former;
    BenchmarkKind kind;
    bool enabled;
    SelectMode select;
    Strings paths;

    Command run, serve;
    Command candidate_run; // for `compare`: takes the place of `run` in that arm
    Command build;         // this benchmark's own, after the policy's
    Command setup, prepare, teardown;
    Environment environment;
    Integers exit_codes;
    bool same_output;

    const char *harness; // a format's name or "auto"; NULL for a command timed whole
    const char *unit;    // of a harness's values that name none
    TestSettings tests;
    const char *ready; // a path on the server; NULL to wait for the port
    double ready_timeout;
    LoadSettings load;
    double soak; // seconds; 0 for none

    Rules rules;
    int rounds, max_rounds;
    double time_budget;
    Pairing pairing;
    Warmup warmup;
    Colour inconclusive, removed;
} Benchmark;

typedef struct {
    const char *name;
    bool enabled;
    Strings paths, cases;
    Strings base_cases; // the base policy's `cases`, whose files are swept as well
    Command run, reference, build;
    const char *record;
    Environment environment;
} Suite;

typedef struct {
    const char *benchmark; // a name or a glob, of benchmarks or of NAME/ROW
    double up_to;          // a fraction
    const char *reason;
    const char *until;  // YYYY-MM-DD, the last day that it holds; or NULL
    const char *origin; // "the policy", or the commit whose trailer it is
} Acceptance;
typedef VEC(Acceptance) Acceptances;

// Returns whether one has exactly that name. Only such a one lets a change loosen a benchmark.
bool acceptances_name(const Acceptances *acceptances, const char *name);

// Returns what names a benchmark's own row in an acceptance. Its plain name covers all its rows.
NEVER_NULL const char *acceptance_own_row(Arena *arena, const char *benchmark);

typedef struct {
    const char *base; // a revision, or NULL
    double confidence;
    Command build;
    Environment environment; // the top level's, for the build
    Strings ignore, always, overlay;
    double explain_budget; // seconds that a red run may spend on naming causes; 0 for none
    Acceptances accept;
    VEC(Benchmark) benchmarks; // in the policy's order, disabled ones too
    VEC(Suite) suites;
    Strings profiles; // the names that the document defines
} Policy;

// The defaults: what a policy, a benchmark and a request hold before any key is read.
Policy policy_defaults(void);
Benchmark benchmark_defaults(Arena *arena);
RequestSettings request_defaults(void);

// Returns a copy in which the rows that stand by are enabled, or `benchmark` when none does.
const Benchmark *benchmark_with_standby_rows(Arena *arena, const Benchmark *benchmark);
const Suite *policy_find_suite(const Policy *policy, const char *name);

// Returns every request that the policy writes out: the login's, the plain ones, then the steps.
Requests load_all_requests(Arena *arena, const LoadSettings *load);

// Whether `run`, or the benchmark's variables, name {results}.
bool benchmark_writes_results(const Benchmark *benchmark, const Command *run);
