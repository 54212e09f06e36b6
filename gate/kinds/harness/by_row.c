#include "kinds/harness/by_row.h"

#include "base/files.h"
#include "base/map.h"
#include "base/secrets.h"
#include "kinds/harness/suite.h"
#include "kinds/pass.h"
#include "proc/environment.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// Of one row in one arm: enough for twenty turns, or for a profile.
#define ROW_SECONDS 0.02
#define PROFILE_SECONDS 0.3
// Arms that are this far apart get a count each, or the slower would take too long.
#define FAR_APART 3.0
// Reading CPU time is a system call of about this length, which may take this share of a run.
#define CPU_CLOCK_SECONDS 1e-6
#define CPU_CLOCK_SHARE 0.1
// A row whose time grows by this factor in lockstep is timing the other arms' turns too.
#define COUNTS_ALL_TURNS 2.2
// A tracer slows the first calls, from which a harness would take too small a count.
#define COVER_MARGIN 3
#define CROWDED_SHARE 0.9
#define NEARLY_ALWAYS 0.8
// A fast clock is tried at this many times its rate too, for at most so many seconds.
#define TRIAL_SPEED_UP 4
#define TRIAL_SECONDS 5.0

typedef struct {
    Groups groups;
    Map indexes; // of the group of each row
    VirtualClock clocks[MOST_JOBS][ARM_COUNT];
} RowState;

// One run of one group in the arms that have it.
typedef struct {
    Session *session;
    Arena *arena;
    Group *group;
    Trial trial;
    int rate; // 0 for the real clock
    Pass pass;
    Sample samples[ARM_COUNT];
} GroupRun;

static double work_factor(const Trial *trial) {
    return trial->purpose == PURPOSE_PROFILE ? PROFILE_SECONDS / ROW_SECONDS
                                             : fmax(trial->effort, 1);
}

static bool is_on_cpu(const GroupRun *run) {
    return run->trial.method.timing == TIMING_CPU ||
           (run->trial.phase == PHASE_WITNESS && run->group->crowded && !run->group->off_cpu);
}

static Work work_for(const GroupRun *run, Arm arm) {
    Purpose purpose = run->trial.purpose;
    double factor = work_factor(&run->trial);
    return (Work){.seconds = factor * ROW_SECONDS,
                  .iterations = ceil(factor * run->group->iterations[arm]),
                  .once = purpose == PURPOSE_GLANCE,
                  .dilated = run->rate > 1,
                  .on_cpu = is_on_cpu(run),
                  .file = results_path(run->session, run->arena, arm)};
}

static bool plan_arm(GroupRun *run, Arm arm, Error *error) {
    Session *session = run->session;
    const Unit *unit = &run->group->units[arm];
    Runner *runner = &run->pass.runners[arm];
    Work work = work_for(run, arm);
    // Writing over a file would make the program wait for the disk.
    folder_remove(work.file);
    if (!program_spec(session, run->arena, arm, unit->program,
                      unit->program->dialect->arguments(run->arena, unit, &work), &runner->spec,
                      error))
        return false;
    bool wrapped = trial_arm(&run->trial, arm)->wrapper.count > 0;
    if (wrapped && run->rate > 1)
        environment_set(run->arena, &runner->spec.environment, CLOCK_RATE_VARIABLE,
                        text_format(run->arena, "%d", run->rate));
    if (wrapped || !run->rate)
        return true;
    VirtualClock *clock = &((RowState *)session->state)->clocks[session->lane][arm];
    if (!clock->page && !virtual_clock_open(clock, error))
        return false;
    virtual_clock_reset(clock, work.on_cpu, run->rate);
    runner->clock = clock;
    runner->spec.clock_path = clock->path;
    return true;
}

static uint64_t clock_reads(const GroupRun *run, Arm arm) {
    const VirtualClock *clock = run->pass.runners[arm].clock;
    return clock ? clock->page->reads : 0;
}

static void undo_rate(Row *row, double rate) {
    VEC_EACH (reported, &row->values) {
        double factor = text_equal(reported->unit, UNIT_SECONDS) ? 1 / rate
                        : text_ends_with(reported->unit, "/s")   ? rate
                                                                 : 1;
        reported->value *= factor;
        reported->tick *= factor;
    }
}

static const Row *find_given(const Unit *unit, size_t index, const Rows *given) {
    VEC_EACH (row, given)
        if (text_equal(row->name, unit->rows.items[index]))
            return row;
    // Go spells a name in several ways, by the processors that it may use.
    return given->count == unit->rows.count ? &given->items[index] : NULL;
}

static const char *describe_lack(GroupRun *run, const ProcessOutcome *outcome, const Sample *end,
                                 const Rows *given) {
    VEC_EACH (row, given)
        if (row->error)
            return row->error;
    const char *last = text_trim(text_copy(run->arena, text_last_lines(outcome->tail, 3)));
    return text_format(run->arena, "its program %s%s%.300s",
                       end->reason ? end->reason : "did not give this row", *last ? ": " : "",
                       text_replace(run->arena, last, "\n", " "));
}

// A harness may leave out a figure of zero unless another row of the run has it.
static void add_zeros(Arena *arena, const Unit *unit, Row *row) {
    VEC_EACH (listed, &unit->listed)
        VEC_EACH (value, &listed->values)
            if (row->values.count && value->value == 0 && text_equal(listed->name, row->name) &&
                !row_find_value(row, value->name))
                row_add_value(arena, row, *value);
}

// A program that fails has failed its rows alone, unless it passed a limit.
static void read_arm(GroupRun *run, Arm arm) {
    Arena *arena = run->arena;
    const Unit *unit = &run->group->units[arm];
    const Dialect *dialect = unit->program->dialect;
    const Runner *runner = &run->pass.runners[arm];
    Work work = work_for(run, arm);
    Sample end = {0};
    sample_set_end(arena, run->session->benchmark, &runner->spec, &runner->outcome, &end);
    if (end.end == SAMPLE_STOPPED) {
        run->samples[arm] = end;
        run->samples[arm].reason = text_format(arena, "%s, in %s", end.reason, unit->rows.items[0]);
        return;
    }
    Bytes raw = runner->outcome.output;
    HarnessOutput output = {0};
    if ((dialect->writes_file &&
         !file_read(arena, work.file, HARNESS_OUTPUT_LIMIT, &raw, &(Error){0})) ||
        !raw.size ||
        !harness_read(arena, dialect->format, NULL, secrets_redact_data(arena, raw), &output,
                      &(Error){0}))
        output.rows = (Rows){0};
    bool accounted_for = end.end == SAMPLE_MEASURED;
    VEC_EACH (row, &output.rows)
        accounted_for |= row->error != NULL;
    for (size_t i = 0; i < unit->rows.count; i++) {
        const Row *given = accounted_for ? find_given(unit, i, &output.rows) : NULL;
        if (!given && !work.once && end.end == SAMPLE_MEASURED && dialect->skip_mark && raw.size &&
            strstr(raw.data, dialect->skip_mark))
            continue;
        Row *row = VEC_PUSH(arena, &run->samples[arm].rows, given ? *given : (Row){0});
        row->name = unit->rows.items[i];
        if (!given && !(work.once && end.end == SAMPLE_MEASURED))
            row->error = describe_lack(run, &runner->outcome, &end, &output.rows);
        add_zeros(arena, unit, row);
        undo_rate(row, clock_reads(run, arm) ? run->rate : 1);
    }
}

static bool run_group(GroupRun *run, Error *error) {
    Trial *trial = &run->trial;
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        if (run->group->units[trial->arms[i].arm].program)
            trial->arms[count++] = trial->arms[i];
    trial->count = count;
    if (!count)
        return true;
    if (!pass_plan(run->session, run->arena, &run->pass, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!plan_arm(run, trial->arms[i].arm, error))
            return false;
    if (!pass_run(run->session, run->arena, trial, 0, &run->pass, run->samples, error))
        return false;
    for (size_t i = 0; i < count && !run->pass.obstacle; i++)
        if (run->samples[trial->arms[i].arm].end == SAMPLE_MEASURED)
            read_arm(run, trial->arms[i].arm);
    return true;
}

// The first row's main value, or NaN.
static double main_value(const Sample *sample) {
    const Row *row = sample->rows.items;
    return sample->rows.count && row->values.count &&
                   text_equal(row->values.items->unit, UNIT_SECONDS)
               ? row->values.items->value
               : (double)NAN;
}

// The same count in all arms, from the seconds of an iteration in each.
static void set_iterations(Group *group, const double *seconds) {
    double slowest = 0, quickest = INFINITY;
    EACH_ARM (arm) {
        if (group->units[arm].program && !(seconds[arm] > 0))
            return;
        slowest = fmax(slowest, seconds[arm]);
        quickest = group->units[arm].program ? fmin(quickest, seconds[arm]) : quickest;
    }
    EACH_ARM (arm) {
        double own = arm == ARM_CONTROL ? seconds[ARM_BASE] : seconds[arm];
        double each = slowest > FAR_APART * quickest ? own : (slowest + quickest) / 2;
        group->iterations[arm] =
            group->units[arm].program ? fmin(ceil(ROW_SECONDS / each), 1e9 / 16) : 0;
    }
}

// A fast clock is of no use to a row that is timed by other means, and breaks one that waits for a
// deadline. Either shows as a value that depends on the rate.
static bool choose_rate(const GroupRun *model, int rate, Error *error) {
    GroupRun runs[2] = {*model, *model};
    model->group->rate = 1;
    for (int attempt = 0; rate > 1 && attempt < 2; attempt++) {
        for (int i = 0; i < 2; i++) {
            runs[i] = *model;
            runs[i].rate = i ? rate : rate * TRIAL_SPEED_UP;
            runs[i].trial = (Trial){{{ARM_BASE}, {ARM_CANDIDATE}},
                                    2,
                                    .method = SOLO_METHOD,
                                    .limits.wall = TRIAL_SECONDS};
            const Trial *in_hand = model->session->trial;
            model->session->trial = &runs[i].trial; // so that no wrapper applies
            bool ran = run_group(&runs[i], error);
            model->session->trial = in_hand;
            if (!ran || runs[i].samples[ARM_BASE].end || runs[i].samples[ARM_CANDIDATE].end)
                return ran;
        }
        bool holds = true;
        for (size_t i = 0; i < runs[0].trial.count; i++) {
            Arm arm = runs[0].trial.arms[i].arm;
            double ratio = main_value(&runs[0].samples[arm]) / main_value(&runs[1].samples[arm]);
            holds &= clock_reads(&runs[1], arm) && fabs(log(ratio)) < log(TRIAL_SPEED_UP) / 2;
        }
        model->group->rate = holds ? rate : 1;
        rate = holds ? 1 : rate;
    }
    return true;
}

static Obstacle find_obstacle(const GroupRun *run) {
    const Group *group = run->group;
    bool lockstep = run->trial.method.pairing == PAIRING_LOCKSTEP;
    if (run->pass.obstacle || run->trial.count < run->session->trial->count)
        return run->pass.obstacle ? run->pass.obstacle : OBSTACLE_ONE_SIDED;
    EACH_ARM (arm)
        if (group->units[arm].obstacle)
            return group->units[arm].obstacle;
    bool reads_often = false, counts_all = lockstep;
    for (size_t i = 0; i < run->trial.count; i++) {
        Arm arm = run->trial.arms[i].arm;
        if (!clock_reads(run, arm))
            return OBSTACLE_OTHER_CLOCK;
        const Dialect *dialect = group->units[arm].program->dialect;
        double reads =
            (double)clock_reads(run, arm) - dialect->row_reads * (double)group->rows.count;
        reads_often |= run->trial.method.timing == TIMING_CPU &&
                       reads * CPU_CLOCK_SECONDS > CPU_CLOCK_SHARE * run->pass.usage[arm].cpu +
                                                       dialect->clock_study / run->rate;
        // On the time of day, a row would seem to take longer than its whole program did.
        double claimed = main_value(&run->samples[arm]) * work_for(run, arm).iterations;
        counts_all &= main_value(&run->samples[arm]) > COUNTS_ALL_TURNS * group->alone[arm] &&
                      !(claimed > 0 && claimed < run->pass.usage[arm].time);
    }
    // Reading CPU time can itself make a row that much slower.
    return reads_often ? OBSTACLE_READS_CLOCK : counts_all ? OBSTACLE_OTHER_CLOCK : OBSTACLE_NONE;
}

// The share of an observed solo run that other programs did not take from it.
static double own_share(const RunUsage *usage) {
    return behaviour_time_alone(&usage->behaviour, usage->wall, usage->cpu) / usage->wall;
}

// Solo runs of a row that only needs a processor, and does not get one, tell nothing on any other
// clock than CPU time.
static bool is_crowded(const RunUsage *usage) {
    Behaviour all = {0};
    double least = 1;
    EACH_ARM (arm) {
        behaviour_merge(&all, &usage[arm].behaviour);
        least = fmin(least, own_share(&usage[arm]));
    }
    return least < CROWDED_SHARE && all.waiting <= 1 &&
           behaviour_parallel_share(&all) < NEARLY_ALWAYS;
}

// Noise stretches the row's own value, and start-up its CPU time.
static double iteration_seconds(const GroupRun *run, Arm arm) {
    const RunUsage *usage = &run->pass.usage[arm];
    double waited = behaviour_waiting_share(&usage->behaviour) * usage->wall;
    double value = main_value(&run->samples[arm]),
           most = (usage->cpu + waited) / work_for(run, arm).iterations;
    return most < value ? most : value;
}

static bool take_group(Session *session, Arena *scratch, Group *group, TrialResult *result,
                       Error *error) {
    const Trial *trial = session->trial;
    GroupRun run = {session, scratch, group, *trial};
    const Dialect *dialect =
        group->units[group->units[ARM_BASE].program ? ARM_BASE : ARM_CANDIDATE].program->dialect;
    if (trial->purpose != PURPOSE_GLANCE) {
        if (!group->rate && !choose_rate(&run, dialect->rate, error))
            return false;
        // A harness that chooses its own count does more work on a slower clock.
        run.rate = (int)fmax(1, group->rate / work_factor(trial) /
                                    (trial->purpose == PURPOSE_COVER ? COVER_MARGIN : 1));
        run.rate = run.rate > 1 || trial->purpose == PURPOSE_MEASURE ? run.rate : 0;
    }
    if (!run_group(&run, error))
        return false;
    result->obstacle = trial->purpose == PURPOSE_MEASURE ? find_obstacle(&run) : OBSTACLE_NONE;
    // The count is set after the first run, and again after the first that noise cannot stretch.
    bool first_on_cpu = trial->method.timing == TIMING_CPU && group->calibrations == 1;
    double seconds[ARM_COUNT];
    EACH_ARM (arm) {
        Sample *sample = &result->round.samples[arm];
        result->usage[arm] = run.pass.usage[arm];
        if (dialect->has_own_threads)
            result->usage[arm].behaviour.together = 0;
        result->usage[arm].cpu /= fmax(trial->effort, 1);
        seconds[arm] = group->units[arm].seconds > 0 ? iteration_seconds(&run, arm) : 0;
        if (trial->method.pairing == PAIRING_SOLO)
            group->alone[arm] = main_value(&run.samples[arm]);
        if (run.samples[arm].end != SAMPLE_MEASURED)
            *sample = run.samples[arm];
        VEC_EACH (row, &run.samples[arm].rows)
            VEC_PUSH(scratch, &sample->rows, *row);
    }
    if (trial->purpose == PURPOSE_MEASURE && !dialect->counts_samples &&
        (!group->calibrations || first_on_cpu)) {
        set_iterations(group, seconds);
        group->calibrations++;
    }
    if (trial->phase == PHASE_MEASURE)
        group->off_cpu = trial->method.timing != TIMING_CPU;
    if (trial->observed && trial->method.pairing == PAIRING_SOLO)
        group->crowded = is_crowded(run.pass.usage);
    return true;
}

static bool run(Session *session, Arena *scratch, TrialResult *result, Error *error) {
    RowState *state = session->state;
    const Strings *wanted = session->trial->rows.count ? &session->trial->rows : &session->rows;
    const Group *last = NULL;
    result->filtered = session->trial->rows.count > 0;
    VEC_EACH (row, wanted) {
        size_t index;
        if (!map_find(&state->indexes, *row, &index) || &state->groups.items[index] == last)
            continue;
        last = &state->groups.items[index];
        if (!take_group(session, scratch, &state->groups.items[index], result, error))
            return false;
    }
    return true;
}

static void stop(Session *session) {
    RowState *state = session->state;
    for (int lane = 0; lane < MOST_JOBS; lane++)
        EACH_ARM (arm)
            virtual_clock_close(&state->clocks[lane][arm]);
}

static const Driver by_row_driver = {
    .traits = {TIMED_ON_OUR_CLOCK, WARMS_IN_ONE, .has_rows = true, .foreign_rows = true,
               .foreign_metrics = true},
    .run = run,
    .stop = stop,
};

bool by_row_take_over(Session *session, Error *error) {
    Arena *arena = session->arena;
    const Benchmark *benchmark = session->benchmark;
    if (benchmark->pairing == PAIRING_SOLO || benchmark->same_output ||
        benchmark->environment.stdin_path)
        return true;
    RowState *state = ARENA_NEW(arena, RowState);
    const char *refusal;
    if (!suite_list(session, &state->groups, &refusal, error))
        return false;
    if (refusal)
        warnings_add(arena, &session->warnings,
                     (Warning){"measured_whole",
                               text_format(arena, "the suite is run whole in every round, since %s",
                                           refusal),
                               "row by row it would be quicker and sharper; the manual's page on "
                               "rows tells what that takes"});
    VEC_EACH (group, &state->groups) {
        double seconds[ARM_COUNT];
        EACH_ARM (arm)
            seconds[arm] = group->units[arm].seconds;
        set_iterations(group, seconds);
        VEC_PUSH(arena, &session->groups, group->rows);
        VEC_EACH (row, &group->rows) {
            map_put(arena, &state->indexes, *row, (size_t)(group - state->groups.items));
            VEC_PUSH(arena, &session->rows, *row);
        }
        session->driver = &by_row_driver;
        session->state = state;
    }
    return true;
}
