#include "tracing/moved_code.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "tracing/comparison.h"
#include "verdict/moved_code.h"

#include <math.h>
#include <string.h>

#define LARGEST_SOURCE (64 * MIB)

// Only to spare other projects the traced runs.
static bool changes_compiled_source(const Plan *plan) {
    static const char *const suffixes[] = {".c",  ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp",
                                           ".go", ".rs", ".zig", ".s",   ".S", ".inl"};
    VEC_EACH (path, &plan->changed_paths)
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (text_ends_with(*path, suffixes[i]))
                return true;
    return false;
}

static uint64_t digest_alignments(const char *tree, const Strings *paths) {
    uint64_t digest = 0;
    VEC_EACH (path, paths) {
        SCOPED Arena arena = {0};
        char *rest = text_ends_with(*path, ".md")
                         ? NULL
                         : file_read_source(&arena, path_join(&arena, tree, *path), LARGEST_SOURCE);
        for (char *line; rest && (line = text_next_line(&rest));)
            digest += strcasestr(line, "align") ? hash_text(HASH_START, text_trim(line)) : 0;
    }
    return digest;
}

// Whoever edits an `alignas` or a -falign option chooses the layout, and answers for it.
static bool changes_alignment(const MovedCode *moved) {
    const Workspace *workspaces = moved->arms->workspaces;
    return digest_alignments(workspaces[ARM_BASE].tree, &moved->plan->changed_paths) !=
           digest_alignments(workspaces[ARM_CANDIDATE].tree, &moved->plan->changed_paths);
}

Suspects moved_code_suspects(const MovedCode *moved) {
    Suspects suspects = {0};
    VEC_EACH (result, &moved->results)
        if (result_may_be_moved_code(result))
            VEC_PUSH(moved->arena, &suspects, result);
    if (!suspects.count || kind_traits(moved->item->benchmark)->timekeeping == TIMED_IN_TURNS ||
        !changes_compiled_source(moved->plan) || changes_alignment(moved))
        return (Suspects){0};
    return suspects;
}

Strings suspects_rows(Arena *arena, Suspects suspects) {
    Strings rows = {0};
    VEC_EACH (suspect, &suspects) {
        if (!(*suspect)->parent)
            return (Strings){0};
        VEC_PUSH(arena, &rows, (*suspect)->name + strlen((*suspect)->parent) + 1);
    }
    return rows;
}

double moved_code_deadline(const MovedCode *moved) {
    return fmin(moved->deadline > 0 ? moved->deadline : INFINITY,
                clock_now() + moved->item->benchmark->time_budget);
}

// Traces the suspects together.
static bool clear(Tracing *tracing, Suspects suspects, Error *error) {
    Strings rows = suspects_rows(&tracing->own, suspects);
    Outcome outcome;
    if (!tracing_compare(tracing, &rows, &outcome, error))
        return false;
    VEC_EACH (suspect, &suspects)
        if (outcome.moved_code)
            result_excuse_moved_code(tracing->arena, *suspect,
                                     "nothing that it runs or reads changed");
    return true;
}

static bool clear_each(Tracing *tracing, Suspects suspects, double deadline, Error *error) {
    if (!tracing_listed_rows(tracing, SIDE_CANDIDATE)->count)
        return clear(tracing, suspects, error);
    VEC_EACH (suspect, &suspects)
        if (clock_now() < deadline && !clear(tracing, (Suspects){suspect, 1, 0}, error))
            return false;
    return true;
}

bool trace_moved_code(const MovedCode *moved, Error *error) {
    const PlanItem *item = moved->item;
    // What a trace selected has been seen to run the change.
    if (item->to_trace && (item->tests.count || !kind_traits(item->benchmark)->has_rows))
        return true;
    Suspects suspects = moved_code_suspects(moved);
    double deadline = moved_code_deadline(moved);
    if (!suspects.count || clock_now() >= deadline)
        return true;
    Tracing tracing = {moved->arena, moved->arms};
    tracing.programs = &moved->arms->items[item - moved->plan->items.items].programs;
    bool ok = tracing_open(&tracing, &moved->plan->changed_paths, false, error) &&
              tracing_take(&tracing, item->benchmark, error) &&
              clear_each(&tracing, suspects, deadline, error);
    ok = tracing_release(&tracing, error) && ok;
    tracing_close(&tracing);
    return ok;
}
