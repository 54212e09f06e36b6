// Compilers align functions to 16 bytes and processors fetch 64, so four shifts of a program put
// each function at every offset. Go's programs cannot be shifted, and are linked again in a random
// order.
#include "run/layouts.h"

#include "base/clock.h"
#include "base/files.h"
#include "footprint/code/digest.h"
#include "proc/shift.h"
#include "verdict/layouts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GO_LAYOUTS = 11, ROUNDS_TO_LOOK_WORSE = 3 };

// The two that are most unlike the first come first.
static const size_t shifts[] = {32, 16, 48};

// Go runs each tool through it. Unlike -ldflags, it leaves the project's own flags in force.
static const char go_tool_script[] = "tool=$1; shift\n"
                                     "case $tool in */link) set -- -randlayout=%zu \"$@\";; esac\n"
                                     "exec \"$tool\" \"$@\"\n";

typedef struct {
    const MovedCode *moved;
    const RoundsRequest *request;
    Arena *arena;
    double deadline;
    bool is_go;
    double build_seconds; // that each layout is likely to take before it can be measured
} Search;

static const Strings *programs_of(const MovedCode *moved) {
    return &moved->arms->items[moved->item - moved->plan->items.items].programs;
}

static bool is_enough(const void *context, const Tally *tally) {
    (void)context;
    VEC_EACH (row, &tally->rows)
        VEC_EACH (metric, &row->metrics)
            if (metric_may_stall(metric))
                return false;
    return tally->rounds >= ROUNDS_TO_LOOK_WORSE &&
           (tally_looks_worse(tally) ||
            (tally->rounds >= tally_required_rounds(tally) && !tally_needs_rounds(tally)));
}

static bool measure(const Search *search, const Benchmark *benchmark, Workspace *workspaces,
                    Strings rows, BenchmarkResults *results, Error *error) {
    RoundsRequest request = {search->request->terms, workspaces, .jobs = search->request->jobs};
    ScheduleTerms *terms = &request.terms;
    terms->benchmark = benchmark;
    terms->rows = rows;
    terms->partial = rows.count > 0;
    terms->deadline = search->deadline;
    terms->patient = true;
    terms->is_enough = is_enough;
    return rounds_run(search->arena, &request, results, error);
}

static bool measure_shifted(const Search *search, size_t bytes, Strings rows,
                            BenchmarkResults *results, Error *error) {
    Arena *arena = search->arena;
    Arms *arms = search->moved->arms;
    const Benchmark *benchmark = search->request->terms.benchmark;
    Pairs aside = {0};
    bool shifted = true;
    EACH_ARM (arm) {
        VEC_EACH (name, programs_of(search->moved)) {
            const Workspace *workspace = &arms->workspaces[arm];
            const char *path = footprint_path(arena, workspace->tree, workspace->tmp, *name);
            const char *kept = text_format(arena, "%s.perfgate-unshifted", path);
            shifted = shifted && rename(path, kept) == 0;
            if (shifted)
                VEC_PUSH(arena, &aside, (Pair){path, kept});
            shifted = shifted && program_write_shifted(kept, path, bytes, &(Error){0});
        }
    }
    bool ok = !shifted || !aside.count ||
              measure(search, benchmark, arms->workspaces, rows, results, error);
    VEC_EACH (program, &aside)
        if (rename(program->value, program->name) != 0)
            return FAIL_ERRNO(error, "cannot put %s back", program->name);
    return ok;
}

static void add_go_flag(Arena *arena, Environment *environment, const char *flag) {
    const char *before = environment->env_clear ? NULL : getenv("GOFLAGS");
    Pairs variables = {0};
    VEC_EACH (variable, &environment->env) {
        before = text_equal(variable->name, "GOFLAGS") ? variable->value : before;
        VEC_PUSH(arena, &variables, *variable);
    }
    VEC_PUSH(arena, &variables,
             (Pair){"GOFLAGS", text_format(arena, "%s %s", before ? before : "", flag)});
    environment->env = variables;
}

// Before Go 1.23 the build fails, as its linker has no such option.
static bool measure_relinked(const Search *search, size_t seed, Strings rows,
                             BenchmarkResults *results, Error *error) {
    Arena *arena = search->arena;
    const char *folder = path_join(arena, search->moved->arms->scratch.path, "layout");
    const char *script = path_join(arena, folder, "go-tool"),
               *text = text_format(arena, go_tool_script, seed);
    const char *flag = text_format(arena, "\"-toolexec=/bin/sh '%s'\"", script);
    Benchmark *benchmark = arena_copy(arena, search->request->terms.benchmark, sizeof *benchmark);
    PlanItem item = *search->moved->item;
    Plan plan = *search->moved->plan;
    item.benchmark = benchmark;
    plan.items.items = &item;
    plan.items.count = 1;
    plan.cache.folder = NULL;
    add_go_flag(arena, &plan.policy.environment, flag);
    add_go_flag(arena, &benchmark->environment, flag);
    if (!folder_make(folder, error) || !file_write(script, text, strlen(text), error))
        return false;
    Arms arms;
    bool ok = arms_build(arena, &plan, ARMS_ALL, folder, NULL, &arms, error) &&
              measure(search, benchmark, arms.workspaces, rows, results, error);
    arms_close(&arms);
    return ok;
}

// Adds each suspect's result in one more layout, or a blank one.
static bool add_layout(const Search *search, Suspects suspects, size_t number,
                       LayoutResults *layouts, Error *error) {
    Arena *arena = search->arena;
    Strings rows = suspects_rows(arena, suspects);
    BenchmarkResults results = {0};
    event_progress(
        search->request->events,
        text_format(arena, "%s: layout %zu of the code", search->moved->item->name, number + 2), 0,
        0, NAN);
    if (!(search->is_go ? measure_relinked(search, number + 1, rows, &results, error)
                        : measure_shifted(search, shifts[number], rows, &results, error)) &&
        (error->kind == ERROR_INTERRUPTED || error->kind == ERROR_SYSTEM))
        return false;
    for (size_t i = 0; i < suspects.count; i++) {
        BenchmarkResult *own = VEC_PUSH(arena, &layouts[i], (BenchmarkResult){0});
        VEC_EACH (result, &results)
            *own = text_equal(result->name, suspects.items[i]->name) ? *result : *own;
    }
    return true;
}

static bool clear_together(const Search *search, Suspects suspects, Error *error) {
    LayoutResults *layouts = ARENA_ARRAY(search->arena, LayoutResults, suspects.count + 1);
    for (size_t i = 0; i < suspects.count; i++)
        VEC_PUSH(search->arena, &layouts[i], *suspects.items[i]);
    size_t most = search->is_go ? MOST_GO_LAYOUTS : COUNT_OF(shifts);
    for (size_t number = 0;
         suspects.count && number < most && clock_now() + search->build_seconds < search->deadline;
         number++) {
        if (!add_layout(search, suspects, number, layouts, error))
            return false;
        size_t open = 0;
        for (size_t i = 0; i < suspects.count; i++) {
            if (layouts_confirm_slowdown(&layouts[i]) ||
                ((search->is_go || number + 1 == most) &&
                 layouts_excuse(search->arena, &layouts[i], search->is_go, suspects.items[i])))
                continue;
            layouts[open] = layouts[i];
            suspects.items[open++] = suspects.items[i];
        }
        suspects.count = open;
    }
    return true;
}

static double size_of(const BenchmarkResult *result) {
    return fabs(log1p(benchmark_deciding_metric(result)->change));
}

static int reds_first_by_size(const void *left, const void *right) {
    const BenchmarkResult *first = *(BenchmarkResult *const *)left,
                          *second = *(BenchmarkResult *const *)right;
    if (first->verdict != second->verdict)
        return first->verdict == VERDICT_RED ? -1 : 1;
    return (size_of(first) < size_of(second)) - (size_of(first) > size_of(second));
}

static bool runs_go(const MovedCode *moved) {
    static const char mark[] = "\xff Go buildinf:";
    const Workspace *workspace = &moved->arms->workspaces[ARM_CANDIDATE];
    VEC_EACH (name, programs_of(moved)) {
        SCOPED Arena arena = {0};
        Bytes program;
        if (map_file(&arena, footprint_path(&arena, workspace->tree, workspace->tmp, *name),
                     &program) &&
            program.size && memmem(program.data, program.size, mark, sizeof mark - 1))
            return true;
    }
    return false;
}

bool layouts_clear(const MovedCode *moved, const RoundsRequest *request, Error *error) {
    Suspects suspects = moved_code_suspects(moved);
    if (!suspects.count || !programs_of(moved)->count)
        return true;
    Search search = {moved, request, moved->arena, moved_code_deadline(moved), runs_go(moved)};
    VEC_EACH (build, &moved->arms->builds.made)
        search.build_seconds += search.is_go ? (*build)->seconds : 0;
    qsort(suspects.items, suspects.count, sizeof(BenchmarkResult *), reds_first_by_size);
    const BenchmarkResult *worst = suspects.items[0];
    return clear_together(&search, (Suspects){suspects.items, 1, 0}, error) &&
           (worst->verdict == VERDICT_RED ||
            clear_together(&search, (Suspects){suspects.items + 1, suspects.count - 1, 0}, error));
}
