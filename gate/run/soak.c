#include "run/soak.h"

#include "base/clock.h"
#include "verdict/amend.h"
#include "verdict/failure.h"
#include "verdict/growth.h"

#include <math.h>
#include <string.h>

static bool has_time(const Soaking *soaking) {
    const Benchmark *benchmark = soaking->session->benchmark;
    Trial arms = schedule_arms(soaking->schedule);
    // A command's arms are followed side by side whatever its rounds do.
    bool in_turn = benchmark->pairing == PAIRING_SOLO ||
                   (!kind_traits(benchmark)->soaks_first && arms.method.pairing == PAIRING_SOLO);
    double deadline = soaking->schedule->terms.deadline;
    return deadline <= 0 ||
           clock_now() + benchmark->soak * (in_turn ? (double)arms.count : 1) <= deadline;
}

static bool take(Soaking *soaking, Error *error) {
    Session *session = soaking->session;
    Trial arms = schedule_arms(soaking->schedule);
    if (!session_soak(session, &arms, &soaking->readings, error))
        return false;
    SeriesList *list = &soaking->readings.series;
    size_t kept = 0;
    VEC_EACH (series, list)
        if (!soaking->follows_up || text_equal(series->name, "memory"))
            list->items[kept++] = *series;
    list->count = kept;
    Round round = {0};
    memcpy(round.samples, soaking->readings.samples, sizeof round.samples);
    soaking->taken = true;
    soaking->failure = round_failure(session->arena, session->benchmark, &round,
                                     soaking->schedule->candidate_only);
    if (soaking->failure.happened)
        soaking->failure.reason =
            text_format(session->arena, "in the soak, %s", soaking->failure.reason);
    return true;
}

bool soak_before_rounds(Soaking *soaking, Error *error) {
    if (!soaking->session || soaking->session->benchmark->soak <= 0 ||
        !kind_traits(soaking->session->benchmark)->soaks_first || !has_time(soaking))
        return true;
    Criteria time;
    MetricIdentity identity = {.name = "time", .unit = UNIT_SECONDS, .gated = true};
    if (!take(soaking, error) ||
        !rules_resolve(&soaking->session->benchmark->rules, &identity, &time, error))
        return false;
    // A policy that bounds the time expects the command to end.
    soaking->replaces_rounds = soaking->readings.endless && !soaking->failure.happened &&
                               !(time.gated && !isnan(time.limit));
    return true;
}

static bool could_run(const BenchmarkResult *result) {
    return result->status != STATUS_FAILED && result->status != STATUS_STOPPED &&
           result->status != STATUS_DIFFERENT && result->status != STATUS_BASE_FAILED;
}

static bool take_again(Soaking *soaking, const SoakQuestion *question, const char *why,
                       SoakJudgement *again, Error *error) {
    Session *session = soaking->session;
    event_note(session->events, "%s: soaking again, %s", session->benchmark->name, why);
    return take(soaking, error) &&
           (soaking->failure.happened || soak_judge(session->arena, question, again, error));
}

// One process for each arm is one sample, so a red that could be luck must show twice. A soak that
// the load generator spoilt gets a second try too.
static bool confirm(Soaking *soaking, const SoakQuestion *question, bool may_be_spoilt,
                    SoakJudgement *judgement, Error *error) {
    Session *session = soaking->session;
    const Finding *gated = soak_gated_finding(judgement);
    bool spoilt = may_be_spoilt && !gated && judgement->unmeasured && soaking->readings.doubt;
    if (question->known_worse || judgement->beyond_doubt || !(gated || spoilt) ||
        !has_time(soaking))
        return true;
    const char *why = gated
                          ? text_format(session->arena, "to confirm a finding in %s", gated->series)
                          : "since the load generator fell behind";
    SoakJudgement again;
    if (!take_again(soaking, question, why, &again, error))
        return false;
    if (soaking->failure.happened)
        return true;
    if (spoilt || again.beyond_doubt)
        *judgement = again;
    else
        soak_confirm(session->arena, judgement, &again);
    return !spoilt || confirm(soaking, question, false, judgement, error);
}

// A moment's noise in one soak must not be all that keeps a run from green.
static bool decide(Soaking *soaking, const SoakQuestion *question, SoakJudgement *judgement,
                   Error *error) {
    Session *session = soaking->session;
    if (soaking->failure.happened || question->known_worse || !judgement->unsettled ||
        judgement->unmeasured || soak_gated_finding(judgement) || !has_time(soaking) ||
        soak_open_verdict(judgement, session->benchmark->inconclusive) == VERDICT_GREEN)
        return true;
    SoakJudgement last;
    if (!take_again(soaking, question,
                    text_format(session->arena, "since %s", judgement->unsettled), &last, error))
        return false;
    if (!soaking->failure.happened)
        soak_decide(session->arena, judgement, &last);
    return true;
}

static bool soak_and_judge(Soaking *soaking, const Acceptance *acceptance, BenchmarkResult *result,
                           Error *error) {
    Session *session = soaking->session;
    if (!soaking->taken && !has_time(soaking)) {
        result_withhold(result, "the deadline left no time for its soak");
        return true;
    }
    if (!soaking->taken && !take(soaking, error))
        return false;
    SoakQuestion question = {.benchmark = session->benchmark,
                             .readings = &soaking->readings,
                             .candidate_only = soaking->schedule->candidate_only,
                             .accepted = acceptance ? acceptance->up_to : 0,
                             .known_worse = result->status == STATUS_REGRESSED};
    SoakJudgement judgement;
    if (!soaking->failure.happened && !(soak_judge(session->arena, &question, &judgement, error) &&
                                        confirm(soaking, &question, true, &judgement, error) &&
                                        decide(soaking, &question, &judgement, error)))
        return false;
    if (soaking->replaces_rounds)
        soak_stand_in_for_rounds(session->arena, question.candidate_only, result);
    if (soaking->failure.happened)
        soak_apply_failure(session->arena, &soaking->failure, result);
    else
        soak_apply_judgement(session->arena, &judgement, session->benchmark->inconclusive, result);
    return true;
}

static bool finish(Soaking *soaking, bool may_go_on, BenchmarkResult *result, Error *error) {
    result->soak = SOAK_INCOMPLETE;
    if (!could_run(result))
        return true;
    const Tally *tally = &soaking->schedule->tracks.items->tally;
    const Acceptance *acceptance = tally->rows.count ? tally->rows.items->acceptance : NULL;
    bool ok = !may_go_on || soak_and_judge(soaking, acceptance, result, error);
    if (!ok || !may_go_on)
        result_withhold(result, "the run ended before its soak did");
    return ok;
}

bool soak_after_rounds(Soaking *soaking, bool may_go_on, BenchmarkResults *results, Error *error) {
    Session *session = soaking->session;
    if (!session || !results->count)
        return true;
    const Benchmark *stated = session->benchmark;
    if (stated->soak > 0)
        return finish(soaking, may_go_on, results->items, error);
    Benchmark *soaked = arena_copy(session->arena, stated, sizeof *stated);
    soaked->soak = growth_follow_up(stated, results->items);
    if (soaked->soak <= 0 || !could_run(results->items))
        return true;
    event_note(session->events,
               "%s: the candidate alone gains memory under load, so a soak follows", stated->name);
    soaking->follows_up = true;
    session->benchmark = soaked;
    bool ok = finish(soaking, may_go_on, results->items, error);
    session->benchmark = stated;
    return ok;
}
