// The scheduler makes every decision about a benchmark's trials; drivers only report. A track is a
// set of rows that are run together: one row where the driver can run each alone, else all. Tracks
// take turns, so that each one's rounds are spread over the whole time. A track goes through these
// stages:
//
//   WARMING     Warm-up trials, which enter no verdict, until warmup.c is content. They also show
//               pairing.c how the arms behave.
//   MEASURING   Measured rounds of the rows that are still open. A row that settles is retired. In
//               lockstep, two solo validation rounds come among the required ones. It ends when no
//               row is open, or at `max_rounds`, the time budget or the deadline.
//   VALIDATING  More solo rounds while they look worse than lockstep did.
//   DONE
//
// Whenever the method changes, the rounds taken so far are set aside and the track goes back to
// MEASURING; only rows that are already red keep their result. A failure in lockstep changes the
// method to solo. A failure in a solo trial ends the benchmark, unless it is the base's and the
// candidate adds the benchmark: then the candidate is measured alone.
#include "schedule/schedule.h"

#include "schedule/order.h"
#include "verdict/failure.h"
#include "verdict/validation.h"

#include <math.h>

// In thresholds. A row's short solo runs are noisier than a command's, and a suite has many rows.
#define VALIDATION_MARGIN 0.6
#define ROW_VALIDATION_MARGIN 2.0
#define MOST_SERVICE_EFFORT 5
// Once a suite is red, its other rows get this many times their required rounds, and those that
// look red too twice that, as far as these seconds go.
#define ROUNDS_AFTER_A_RED 2
#define SECONDS_AFTER_A_RED 10.0

static void measure_alone(Schedule *schedule, const char *why) {
    schedule->candidate_only = true;
    schedule->why_new = why;
    VEC_EACH (track, &schedule->tracks) {
        track->tally = tally_emptied(&track->tally);
        if (track->pairing.method.pairing == PAIRING_LOCKSTEP)
            pairing_go_solo(&track->pairing, "only the candidate can run it");
    }
}

static void add_track(Schedule *schedule, Strings rows, size_t count) {
    const ScheduleTerms *terms = &schedule->terms;
    Tally tally = {.arena = schedule->arena,
                   .benchmark = terms->benchmark,
                   .acceptances = terms->acceptances,
                   .confidence = terms->confidence,
                   .policy_size = terms->policy_size * count,
                   .partial = terms->partial || schedule->by_group};
    VEC_PUSH(schedule->arena, &schedule->tracks,
             (Track){.rows = rows,
                     .open_rows = rows,
                     .pairing = pairing_begin(schedule->traits, terms->benchmark->pairing),
                     .warmup = warmup_begin(schedule->traits, terms->benchmark),
                     .tally = tally,
                     .with_doubted = tally});
}

void schedule_adopt(Schedule *schedule, const KindTraits *traits, const RowGroups *groups) {
    const Strings *asked = &schedule->terms.rows;
    Map wanted = {0};
    VEC_EACH (row, asked)
        map_put(schedule->arena, &wanted, *row, 0);
    RowGroups chosen = {0};
    VEC_EACH (group, groups) {
        bool is_wanted = !asked->count;
        VEC_EACH (row, group)
            is_wanted |= map_find(&wanted, *row, NULL);
        if (is_wanted)
            VEC_PUSH(schedule->arena, &chosen, *group);
    }
    schedule->traits = traits;
    schedule->tracks.count = 0;
    schedule->by_group = chosen.count > 0;
    VEC_EACH (group, &chosen)
        add_track(schedule, *group, chosen.count);
    if (!chosen.count)
        add_track(schedule, *asked, 1);
    if (schedule->candidate_only)
        measure_alone(schedule, schedule->why_new);
}
Schedule schedule_begin(Arena *arena, const ScheduleTerms *terms, const KindTraits *traits,
                        double now) {
    Schedule schedule = {.arena = arena,
                         .terms = *terms,
                         .began = now,
                         .candidate_only = terms->base_unbuilt,
                         .why_new = terms->base_unbuilt
                                        ? "the candidate adds it, and the base cannot build it"
                                        : NULL};
    schedule_adopt(&schedule, traits, &(RowGroups){0});
    return schedule;
}

void schedule_fail(Schedule *schedule, Failure failure, const Sample *candidate) {
    Arena *arena = schedule->arena;
    if (failure.status == STATUS_BASE_FAILED && schedule->terms.added && !schedule->has_measured &&
        !schedule->candidate_only) {
        measure_alone(schedule,
                      text_format(arena, "the candidate adds it, and %s", failure.reason));
        Round own = {.samples[ARM_CANDIDATE] = candidate ? *candidate : (Sample){0}};
        failure = round_failure(arena, schedule->terms.benchmark, &own, true);
        if (failure.happened)
            failure.reason = text_format(
                arena, "%s; the benchmark is new in the policy, and the base cannot run it either",
                failure.reason);
    }
    VEC_EACH (track, &schedule->tracks)
        track->tally.failure = failure;
}

bool schedule_has_failed(const Schedule *schedule) {
    return schedule->tracks.items->tally.failure.happened;
}

static void narrow_to_open_rows(Schedule *schedule, Track *track) {
    Strings open = tally_open_rows(schedule->arena, &track->tally);
    track->open_rows = open.count ? open : track->rows;
}

static bool is_same_method(Method one, Method other) {
    return one.pairing == other.pairing && one.timing == other.timing;
}

// Returns whether the method has changed. Rounds taken one way say nothing in another's units.
static bool follow_method(Schedule *schedule, Track *track) {
    Method method = track->pairing.method;
    if (is_same_method(method, track->method))
        return false;
    if (track->tally.rounds || method.pairing == PAIRING_SOLO) {
        tally_restart(&track->tally);
        narrow_to_open_rows(schedule, track);
    }
    track->method = method;
    track->doubted = 0;
    track->with_doubted = tally_emptied(&track->tally);
    track->stage = track->stage == STAGE_WARMING ? STAGE_WARMING : STAGE_MEASURING;
    return true;
}

// Doubt makes a change look smaller, so a regression that shows in spite of it stands. All rounds
// are judged, not a choice of them, so that noise cannot pick a side.
static void take_red_despite_doubt(Schedule *schedule, Track *track, bool ended) {
    Tally *all = &track->with_doubted;
    if (!track->doubted || !all->ruled || track->tally.failure.happened)
        return;
    tally_judge(all, false);
    if (!tally_has_regressed(all) || (all->rounds < tally_required_rounds(all) && !ended))
        return;
    warnings_add(
        schedule->arena, &schedule->warnings,
        (Warning){"late_load",
                  text_format(all->arena, "the regression shows although %s", track->doubt),
                  "its true size may be larger"});
    track->tally = *all;
    track->doubted = 0;
    track->doubt = track->cut_short = NULL;
}

static bool has_rows(const Round *round) {
    size_t count = 0;
    EACH_ARM (arm)
        count += round->samples[arm].rows.count;
    return count > 0;
}

// A metric that the policy names need only be in one of the tracks.
static bool note_first_round(Schedule *schedule, Error *error) {
    if (++schedule->tracks_begun < schedule->tracks.count || !schedule->by_group)
        return true;
    Tally whole = schedule_whole_tally(schedule);
    return tally_check_metric_names(&whole, error);
}

static bool add_round(Schedule *schedule, Track *track, const TrialResult *result, Error *error) {
    const Round *round = &result->round;
    bool is_first = !track->tally.ruled;
    if (is_first && schedule->by_group && !has_rows(round)) {
        track->stage = STAGE_DONE;
        track->skipped = true;
        return note_first_round(schedule, error);
    }
    schedule->has_measured |= round->phase == PHASE_MEASURE;
    if (schedule->traits->idles && !tally_add(&track->with_doubted, round, result->filtered, error))
        return false;
    if (round->doubt) {
        track->doubted++;
        track->doubt_may_pass = round->doubt_may_pass;
        track->doubt = text_copy(schedule->arena, round->doubt);
    } else if (!tally_add(&track->tally, round, result->filtered, error)) {
        return false;
    }
    take_red_despite_doubt(schedule, track, false);
    if (track->tally.ruled && track->stage == STAGE_MEASURING && !track->pairing.rechecking) {
        tally_judge(&track->tally, false);
        narrow_to_open_rows(schedule, track);
    }
    VEC_EACH (row, &track->tally.rows)
        schedule->has_red |= !schedule->terms.patient && row_is_beyond_doubt(row) &&
                             (!row->failure.happened || row->failure.status == STATUS_FAILED);
    return !is_first || note_first_round(schedule, error);
}

bool schedule_record(Schedule *schedule, const Trial *trial, const TrialResult *result,
                     Error *error) {
    Arena *arena = schedule->arena;
    Track *track = &schedule->tracks.items[trial->track];
    const Benchmark *benchmark = schedule->terms.benchmark;
    // A round that ran beside this one has changed the method.
    if (trial->phase == PHASE_MEASURE && track->self_contained &&
        !is_same_method(trial->method, track->method))
        return true;
    track->trial_seconds = result->seconds;
    track->self_contained |= result->self_contained;
    pairing_learn(arena, &track->pairing, trial, result);
    bool was_lockstep = trial->method.pairing == PAIRING_LOCKSTEP;
    Failure failure = round_failure(arena, benchmark, &result->round, schedule->candidate_only);
    if (failure.happened && !was_lockstep)
        schedule_fail(schedule, failure, &result->round.samples[ARM_CANDIDATE]);
    else if (failure.happened && track->pairing.method.pairing == PAIRING_LOCKSTEP)
        pairing_go_solo(&track->pairing, text_format(arena, "in lockstep %s", failure.reason));

    bool changed = follow_method(schedule, track);
    if (failure.happened || (changed && (was_lockstep || trial->phase == PHASE_MEASURE)))
        return true;
    if (trial->phase == PHASE_WARMUP)
        warmup_learn(&track->warmup, benchmark, &track->pairing, result);
    return trial->phase == PHASE_WARMUP || changed || add_round(schedule, track, result, error);
}

// Only so that it gets its verdict: once a row is red, the budget holds for the others.
bool track_outlasts_budget(const Schedule *schedule, const Track *track) {
    return !schedule->has_red && tally_needs_rounds(&track->tally);
}
static bool is_past_deadline(const Schedule *schedule, Track *track, double now) {
    if (schedule->terms.deadline > 0 && now >= schedule->terms.deadline)
        track->cut_short = "the deadline came";
    else if (schedule->terms.fail_fast && schedule->has_red)
        track->cut_short = "--fail-fast ended the run";
    return track->cut_short != NULL;
}

bool schedule_is_late(Schedule *schedule, double now) {
    bool late = false;
    VEC_EACH (track, &schedule->tracks)
        late = is_past_deadline(schedule, track, now);
    return late;
}

static bool must_end(const Schedule *schedule, Track *track, double now) {
    const ScheduleTerms *terms = &schedule->terms;
    const Tally *tally = &track->tally;
    size_t required = tally_required_rounds(tally), most = tally_most_rounds(tally);
    // A shared machine's bad spell can outlast the required rounds.
    bool waits = track->doubt_may_pass && now - schedule->began < terms->budget;
    if (track->doubt &&
        (track->doubted >= most || (!waits && track->doubted >= required + 3 * tally->rounds)))
        track->cut_short = text_format(schedule->arena, "%s, so measuring ended", track->doubt);
    if (!tally_is_open(tally) || is_past_deadline(schedule, track, now) || tally->rounds >= most)
        return true;
    size_t after_a_red = now - schedule->last_without_red >= SECONDS_AFTER_A_RED
                             ? required
                             : ROUNDS_AFTER_A_RED * required * (tally_looks_worse(tally) ? 2 : 1);
    if (schedule->has_red && tally->rounds >= after_a_red)
        return true;
    // A service's round takes seconds, and its tail could take hundreds of them to settle.
    if (schedule->traits->idles && tally->rounds >= required &&
        (schedule->has_red || !tally_may_turn(tally)))
        return true;
    return (terms->is_enough && terms->is_enough(terms->context, tally)) ||
           (tally->rounds >= required && now - schedule->began >= terms->budget &&
            !track_outlasts_budget(schedule, track));
}

// One validation round comes first, and one halfway through the required rounds.
static Phase measuring_phase(const Track *track) {
    const Tally *tally = &track->tally;
    bool due = tally->validation_rounds < PLANNED_VALIDATION_ROUNDS && !track->doubted &&
               2 * tally->rounds >= tally->validation_rounds * tally_required_rounds(tally);
    return pairing_needs_validation(&track->pairing) && (due || track->pairing.rechecking)
               ? PHASE_WITNESS
               : PHASE_MEASURE;
}

static void end_measuring(Schedule *schedule, Track *track) {
    if (tally_is_open(&track->tally))
        take_red_despite_doubt(schedule, track, true);
    if (track->tally.ruled)
        tally_judge(&track->tally, true);
    track->stage = STAGE_VALIDATING;
}

static bool has_row_in_doubt(const Tally *tally) {
    VEC_EACH (row, &tally->rows)
        if (!row_is_beyond_doubt(row))
            return !tally->failure.happened;
    return false;
}

// Returns whether another validation round is wanted. Otherwise the stage has changed.
static bool validate(Schedule *schedule, Track *track, double now) {
    PairingChoice *pairing = &track->pairing;
    const char *metric = "";
    bool checked = pairing_needs_validation(pairing) && has_row_in_doubt(&track->tally) &&
                   track->tally.rounds >= tally_required_rounds(&track->tally);
    double margin = schedule->traits->timekeeping == TIMED_ON_OUR_CLOCK ? ROW_VALIDATION_MARGIN
                                                                        : VALIDATION_MARGIN;
    Validation found =
        checked ? validation_outcome(&track->tally, margin, &metric) : VALIDATION_AGREES;
    if (checked && pairing->solo_must_confirm)
        pairing_go_solo(pairing, pairing->solo_must_confirm);
    else if (found == VALIDATION_UNSURE && !is_past_deadline(schedule, track, now))
        return true;
    else if (found != VALIDATION_AGREES)
        pairing_go_solo(pairing, text_format(schedule->arena,
                                             "solo validation rounds disagreed with lockstep on %s",
                                             metric));
    track->stage = STAGE_DONE;
    follow_method(schedule, track);
    return false;
}

// Moves the track on to the stage that has a trial for it, and gives that trial's phase.
static bool advance(Schedule *schedule, Track *track, double now, Phase *phase) {
    follow_method(schedule, track);
    while (track->stage != STAGE_DONE) {
        if (track->stage == STAGE_VALIDATING) {
            *phase = PHASE_WITNESS;
            if (validate(schedule, track, now))
                return true;
        } else if (must_end(schedule, track, now)) {
            end_measuring(schedule, track);
        } else {
            track->stage = track->warmup.done ? STAGE_MEASURING : STAGE_WARMING;
            *phase = track->warmup.done ? measuring_phase(track) : PHASE_WARMUP;
            return true;
        }
    }
    return false;
}

// A row should not end without a verdict while the time budget has room. What is chosen from past
// rounds alone leaves the decision's risks as they are.
static int measuring_effort(const Schedule *schedule, const Track *track, double now) {
    // A service's tail is resolved by longer rounds, and each round pays for starting servers.
    size_t multiples = track->tally.rounds / tally_required_rounds(&track->tally);
    size_t growth = tally_needs_rounds(&track->tally)                       ? 2
                    : schedule->terms.benchmark->inconclusive == COLOUR_RED ? 1
                                                                            : 0;
    if (schedule->traits->idles && growth && now - schedule->began < schedule->terms.budget)
        return (int)fmin((double)(1 + growth * multiples), MOST_SERVICE_EFFORT);
    size_t quarters = 4 * track->tally.rounds / tally_most_rounds(&track->tally);
    bool has_time = now - schedule->began < schedule->terms.budget / 2;
    return has_time && tally_needs_rounds(&track->tally) ? 1 + (int)quarters : 1;
}

static void add_arms(const Schedule *schedule, const Arm *order, Trial *trial) {
    for (size_t position = 0; position < ARM_COUNT; position++)
        if (!schedule->candidate_only || order[position] == ARM_CANDIDATE)
            trial->arms[trial->count++].arm = order[position];
}

Trial schedule_arms(const Schedule *schedule) {
    Trial trial = {.method = schedule->tracks.items->pairing.method, .seed = schedule->terms.seed};
    add_arms(schedule, (Arm[]){ARM_BASE, ARM_CONTROL, ARM_CANDIDATE}, &trial);
    return trial;
}

static Trial make_trial(Schedule *schedule, Track *track, Phase phase, double now) {
    // A validation round speaks for every row, the settled ones too.
    Trial trial = {.rows = phase == PHASE_WITNESS ? track->rows : track->open_rows,
                   .phase = phase,
                   .number = ++schedule->trials,
                   .seed = schedule->terms.seed,
                   .effort = phase == PHASE_WARMUP    ? track->warmup.effort
                             : phase == PHASE_MEASURE ? measuring_effort(schedule, track, now)
                                                      : 1,
                   .prefix = track->warmup.prefix,
                   .track = (size_t)(track - schedule->tracks.items)};
    Arm order[ARM_COUNT];
    round_order(schedule->terms.seed ^ (int)trial.track, phase, track->taken[phase]++, order);
    add_arms(schedule, order, &trial);
    pairing_shape_trial(&track->pairing, &trial);
    return trial;
}

// On CPU time and one processor, three arms are all slowed alike by what runs on the others.
static bool needs_one_processor(const Track *track, Phase phase) {
    return phase == PHASE_MEASURE && track->method.pairing == PAIRING_LOCKSTEP &&
           track->method.timing == TIMING_CPU;
}

// The rounds that come before a validation round or the last one, whatever they show.
static size_t rounds_in_sight(const Tally *tally) {
    size_t required = tally_required_rounds(tally);
    size_t end = tally->validation_rounds < PLANNED_VALIDATION_ROUNDS ? (required + 1) / 2
                 : tally->rounds < required                           ? required
                                                                      : tally_most_rounds(tally);
    return end > tally->rounds ? end - tally->rounds : 1;
}

size_t schedule_next(Schedule *schedule, double now, Trial *trials, size_t room) {
    if (!schedule->has_red)
        schedule->last_without_red = now;
    size_t count = 0, total = schedule->tracks.count, first = schedule->next_track;
    for (size_t i = 0; i < total && count < room; i++) {
        Track *track = &schedule->tracks.items[(first + i) % total];
        Phase phase;
        if (!advance(schedule, track, now, &phase))
            continue;
        bool shares = needs_one_processor(track, phase);
        if (count && !shares)
            break;
        // The first red is found soonest by staying with a track that looks like one.
        if (count || !schedule->terms.fail_fast || !tally_looks_worse(&track->tally))
            schedule->next_track = (first + i + 1) % total;
        trials[count++] = make_trial(schedule, track, phase, now);
        while (shares && track->self_contained && count < room &&
               count < rounds_in_sight(&track->tally))
            trials[count++] = make_trial(schedule, track, phase, now);
        room = shares && schedule->next_track == (first + i + 1) % total ? room : count;
    }
    return count;
}