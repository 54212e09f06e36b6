#include "tracing/comparison.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/overlap.h"
#include "base/secrets.h"
#include "tracing/reach.h"

static const Arm traced_arms[SIDE_COUNT] = {ARM_BASE, ARM_CANDIDATE};

bool tracing_open(Tracing *tracing, const Strings *changed_paths, bool restores, Error *error) {
    Arena *arena = &tracing->own;
    tracing->origins = origins_of(arena, changed_paths, tracing->arms);
    tracing->cache.arena = arena;
    tracing->folder = path_join(arena, tracing->arms->scratch.path, "trace");
    tracing->agents = path_join(arena, tracing->folder, "agents");
    if (!footprint_install_agents(arena, tracing->agents, error))
        return false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        Arm arm = traced_arms[side];
        const Workspace *workspace = &tracing->arms->workspaces[arm];
        tracing->snapshots[side] = (Snapshot){workspace};
        if (restores &&
            !snapshot_take(arena, workspace, path_join(arena, tracing->folder, arm_names[arm]),
                           &tracing->snapshots[side], error))
            return false;
    }
    return true;
}

void tracing_close(Tracing *tracing) {
    folder_remove(tracing->folder);
    arena_free(&tracing->own);
}

// One task for each side.
typedef struct {
    Tracing *tracing;
    Arena *arena;
    const Strings *rows;
    TracedRun *runs;
} Sides;

static bool on_both_sides(Sides sides, OverlapTask *task, Error *error) {
    if (sides.tracing->overlaps)
        return overlap_each(SIDE_COUNT, task, &sides, error);
    return task(&sides, SIDE_BASE, error) && task(&sides, SIDE_CANDIDATE, error);
}

static bool open_side(void *context, size_t side, Error *error) {
    const Sides *sides = context;
    return trace_subject_open(sides->arena, &sides->tracing->subjects[side], error);
}

static bool run_side(void *context, size_t side, Error *error) {
    const Sides *sides = context;
    return trace_subject_run(sides->arena, &sides->tracing->subjects[side], sides->rows,
                             &sides->runs[side], error);
}

bool tracing_take(Tracing *tracing, const Benchmark *benchmark, Error *error) {
    Arena *arena = &tracing->of_subjects;
    for (int side = 0; side < SIDE_COUNT; side++)
        tracing->subjects[side] =
            (TraceSubject){.benchmark = benchmark,
                           .snapshot = &tracing->snapshots[side],
                           .agents = tracing->agents,
                           .folder = text_format(arena, "%s/%d", tracing->folder, side)};
    // A harness's arms run at once in its rounds too. Hooks may use what the arms share.
    tracing->overlaps = kind_traits(benchmark)->foreign_rows &&
                        benchmark->pairing != PAIRING_SOLO && !command_is_set(&benchmark->setup) &&
                        !command_is_set(&benchmark->prepare) &&
                        !command_is_set(&benchmark->teardown);
    if (!on_both_sides((Sides){tracing, arena}, open_side, error))
        return false;
    tracing->overlaps &= tracing_listed_rows(tracing, SIDE_BASE)->count > 0;
    return true;
}

bool tracing_release(Tracing *tracing, Error *error) {
    bool done = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        TraceSubject *subject = &tracing->subjects[side];
        bool was_started = subject->session.driver != NULL;
        // Another benchmark's driver or `setup` may build other programs under the same names.
        if (subject->session.rows.count ||
            (subject->benchmark && command_is_set(&subject->benchmark->setup)))
            tracing->cache = (CodeCache){&tracing->own};
        trace_subject_close(subject);
        done = done && (!was_started || snapshot_restore(&tracing->snapshots[side], error));
        *subject = (TraceSubject){0};
    }
    arena_free(&tracing->of_subjects);
    return done;
}

const Strings *tracing_listed_rows(const Tracing *tracing, FootprintSide side) {
    static const Strings none;
    const Session *session = &tracing->subjects[side].session;
    return session->started ? &session->rows : &none;
}

static Strings tests_of_either(Arena *arena, const TracedRun runs[SIDE_COUNT]) {
    Strings tests = {0};
    Map seen = {0};
    if (runs[SIDE_BASE].cut_short || runs[SIDE_CANDIDATE].cut_short)
        return tests;
    for (int side = SIDE_COUNT; side-- > 0;) {
        VEC_EACH (test, &runs[side].tests) {
            if (!map_find(&seen, *test, NULL))
                map_put(arena, &seen, *VEC_PUSH(arena, &tests, text_copy(arena, *test)), 0);
        }
    }
    return tests;
}

static Outcome judge_runs(Tracing *tracing, Arena *scratch, const TracedRun runs[SIDE_COUNT]) {
    Footprint *sides[SIDE_COUNT] = {runs[SIDE_BASE].footprint, runs[SIDE_CANDIDATE].footprint};
    const char *doubt = footprint_doubt(sides[SIDE_CANDIDATE]);
    doubt = doubt ? doubt : footprint_doubt(sides[SIDE_BASE]);
    PairedFiles files = footprint_pair(scratch, &tracing->cache, sides);
    VEC_EACH (file, &files)
        if (file->use == USE_EXECUTED && file->native &&
            !strings_contain(tracing->programs, file->name))
            VEC_PUSH(tracing->arena, tracing->programs, text_copy(tracing->arena, file->name));
    FootprintVerdict verdict = select_by_footprint(scratch, &files);
    if (verdict.reached)
        return (Outcome){
            .kind = OUTCOME_DIFFERS, verdict.reason, .at_load = verdict.at_load, verdict.changes};
    if (tracing->subjects[SIDE_BASE].session.launch_digests[ARM_BASE] !=
        tracing->subjects[SIDE_CANDIDATE].session.launch_digests[ARM_CANDIDATE])
        return (Outcome){.kind = OUTCOME_DIFFERS, "its build tool starts it with other variables"};
    // What all arms take from one place looks the same in both, whatever the change did to it.
    MixUp mix_up =
        provenance_of_runs(&tracing->origins, scratch,
                           (Accesses[]){runs[SIDE_BASE].accesses, runs[SIDE_CANDIDATE].accesses});
    if (mix_up.fault)
        return (Outcome){.kind = OUTCOME_DIFFERS, mix_up.fault};
    if (doubt && !(runs[SIDE_CANDIDATE].failure && !runs[SIDE_BASE].failure))
        return (Outcome){.kind = OUTCOME_UNKNOWN, doubt};
    for (int side = SIDE_COUNT; side-- > 0;)
        if (runs[side].failure)
            return (Outcome){.kind = OUTCOME_DIFFERS,
                             text_format(scratch, "its trace is incomplete: in the %s, %s",
                                         arm_names[traced_arms[side]], runs[side].failure)};
    if (runs[SIDE_BASE].exit_code != runs[SIDE_CANDIDATE].exit_code ||
        runs[SIDE_BASE].tests.count != runs[SIDE_CANDIDATE].tests.count)
        return (Outcome){.kind = OUTCOME_DIFFERS, "its traced runs ended differently"};
    return (Outcome){.kind = OUTCOME_SAME, verdict.reason, .moved_code = verdict.moved_code};
}

bool tracing_compare(Tracing *tracing, const Strings *rows, Outcome *outcome, Error *error) {
    Arena scratch = {0};
    TracedRun runs[SIDE_COUNT];
    Sides sides = {tracing, &scratch, rows, runs};
    double began = clock_now();
    bool traced = on_both_sides(sides, run_side, error);
    // The sides may have wanted the same port or lock.
    if (traced && tracing->overlaps && (runs[SIDE_BASE].failure || runs[SIDE_CANDIDATE].failure)) {
        tracing->overlaps = false;
        traced = on_both_sides(sides, run_side, error);
    }
    if (traced) {
        *outcome = judge_runs(tracing, &scratch, runs);
        for (int side = 0; side < SIDE_COUNT; side++)
            tracing->subjects[side].start_is_known |= outcome->kind == OUTCOME_SAME;
        outcome->reason = text_copy(tracing->arena, secrets_redact(&scratch, outcome->reason));
        Strings changes = outcome->changes;
        outcome->changes = (Strings){0};
        VEC_EACH (change, &changes)
            VEC_PUSH(tracing->arena, &outcome->changes, text_copy(tracing->arena, *change));
        outcome->seconds = clock_now() - began;
        outcome->rows = tests_of_either(tracing->arena, runs);
    }
    arena_free(&scratch);
    return traced;
}
