// The verdict on a soak. Pure: every arm's series in, findings out. Only what the candidate has
// beyond base and control is gated.
#pragma once

#include "model/result.h"
#include "model/soak.h"

typedef struct {
    const Benchmark *benchmark;
    const SoakReadings *readings;
    bool candidate_only;
    double accepted;  // the worsening that an `accept` entry allows; 0 for none
    bool known_worse; // the rounds have shown it to be slower, which need not be said again
} SoakQuestion;

typedef struct {
    SeriesList series; // with their lines and profiles
    Findings findings; // the candidate's
    bool beyond_doubt; // one that is gated is too plain to be one process's luck
    bool accepted;     // one is not gated only because it was accepted
    Strings doubted;   // the series that `unsettled` is about
    // Clauses, or NULL.
    const char *unsettled;  // the control disagreed with the base about a finding
    bool looks_regressed;   // by less than the candidate is beyond both
    const char *unmeasured; // the soak cannot support a green
} SoakJudgement;

MUST_CHECK bool soak_judge(Arena *arena, const SoakQuestion *question, SoakJudgement *judgement,
                           Error *error);

// The riskiest finding that is gated; NULL when none is.
const Finding *soak_gated_finding(const SoakJudgement *judgement);

// The verdict on a judgement that is unsettled.
Verdict soak_open_verdict(const SoakJudgement *judgement, Colour inconclusive);

// Leaves gated only the findings whose series is gated in `again` too.
void soak_confirm(Arena *arena, SoakJudgement *judgement, const SoakJudgement *again);

// Settles the doubted series by one more soak: a finding there is gated, and none clears them.
void soak_decide(Arena *arena, SoakJudgement *judgement, const SoakJudgement *last);

// The run's one sentence on its soaks; NULL when it has none.
const char *soak_health(Arena *arena, const BenchmarkResults *results);
