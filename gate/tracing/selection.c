#include "tracing/selection.h"

#include "base/clock.h"
#include "base/files.h"
#include "tracing/comparison.h"

#include <math.h>
#include <stdlib.h>

// Until then, a search among a harness's rows goes on whatever it costs.
#define CAREFREE_SECONDS 5.0

// Of the time budget, for a first trace of each row that stands by, if others are to be measured.
#define STANDBY_SHARE 0.2

// A search for the tests that the change reaches.
typedef struct {
    PlanItem *item;
    double deadline;
    double frugal_from;   // the time from which it weighs its cost; 0 for never
    double standby_until; // not 0 among the rows that stand by, which are traced until then
    size_t untraced;      // of those
    Map covered;          // the changes that the selected rows reach
} Search;

static bool is_needed(const Plan *plan) {
    VEC_EACH (item, &plan->items)
        if (item->selected && item->to_trace)
            return true;
    return false;
}

static void settle_tests(Tracing *tracing, Search *search, const Strings *tests,
                         const Outcome *outcome) {
    PlanItem *item = search->item;
    VEC_EACH (change, &outcome->changes)
        map_put(&tracing->own, &search->covered, *change, 0);
    VEC_EACH (test, tests)
        VEC_PUSH(tracing->arena, &item->tests,
                 (PlanTest){*test, outcome->kind != OUTCOME_SAME, outcome->reason});
}

static bool is_covered(const Search *search, const Outcome *outcome) {
    bool covered = outcome->changes.count > 0;
    VEC_EACH (change, &outcome->changes)
        covered &= map_find(&search->covered, *change, NULL);
    return covered;
}

// Every traced run pays for starting the harness. Where that is most of its time, the rows are
// sooner measured than told apart.
static bool is_worth_halving(const Search *search, const Outcome *whole, const Outcome halves[2],
                             size_t half) {
    double start = halves[0].seconds + halves[1].seconds - whole->seconds;
    return !search->frugal_from || clock_now() < search->frugal_from ||
           halves[half].seconds > 2 * start;
}

// Halves a group of tests that the change reaches until each test in it stands alone, so that a
// change that reaches few of many tests takes few runs.
static bool search_tests(Tracing *tracing, Search *search, Strings tests, const Outcome *outcome,
                         Error *error) {
    static const Outcome spared = {OUTCOME_SAME,
                                   "it stands by, and no changed function is its alone"};
    if (search->standby_until && is_covered(search, outcome))
        outcome = &spared;
    if (outcome->kind != OUTCOME_DIFFERS || tests.count == 1) {
        settle_tests(tracing, search, &tests, outcome);
        return true;
    }
    size_t half = tests.count / 2, first = search->item->tests.count;
    const Strings halves[] = {{tests.items, half, 0}, {tests.items + half, tests.count - half, 0}};
    Outcome parts[] = {{.kind = OUTCOME_UNKNOWN}, {.kind = OUTCOME_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        if (clock_now() > search->deadline)
            parts[i].reason = text_format(tracing->arena, "no time was left to trace it alone; %s",
                                          outcome->reason);
        else if (!tracing_compare(tracing, &halves[i], &parts[i], error))
            return false;
    }
    // A file that both halves load is most likely loaded for every test.
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        if (!search->standby_until && ((parts[0].at_load && parts[1].at_load) ||
                                       !is_worth_halving(search, outcome, parts, i)))
            settle_tests(tracing, search, &halves[i], &parts[i]);
        else if (!search_tests(tracing, search, halves[i], &parts[i], error))
            return false;
    }
    for (size_t i = first; i < search->item->tests.count; i++)
        if (search->item->tests.items[i].selected)
            return true;
    // The change reaches them together but neither half, so one prepares the way for another.
    search->item->tests.count = first;
    settle_tests(tracing, search, &tests, outcome);
    return true;
}

static void fall_back(Tracing *tracing, PlanItem *item, const char *doubt) {
    Arena *arena = tracing->arena;
    item->selected = item->in_paths;
    item->reason =
        text_format(arena, "%s; it goes by `paths`, not by a trace, as %s", item->reason, doubt);
    warnings_add(arena, &tracing->arms->builds.warnings,
                 (Warning){"not_traced",
                           text_format(arena, "%s cannot be traced, as %s", item->name, doubt),
                           "give it `select: paths` to spare the attempt"});
}

static Map settled_names(Tracing *tracing, const PlanItem *item) {
    Map names = {0};
    VEC_EACH (row, &item->tests)
        map_put(&tracing->own, &names, row->name, 0);
    return names;
}

// The enabled rows that both sides list and that are not settled yet. Those of one side only are
// selected.
static Strings rows_of_both(Tracing *tracing, PlanItem *item) {
    Arena *arena = tracing->arena;
    Map listed[SIDE_COUNT] = {0};
    Map settled = settled_names(tracing, item);
    Strings both = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        VEC_EACH (row, tracing_listed_rows(tracing, side))
            map_put(&tracing->own, &listed[side], *row, 0);
    for (int side = SIDE_COUNT; side-- > 0;) {
        VEC_EACH (row, tracing_listed_rows(tracing, side)) {
            if (!rules_row_enabled(&item->benchmark->rules, *row) || map_find(&settled, *row, NULL))
                continue;
            if (!map_find(&listed[!side], *row, NULL))
                VEC_PUSH(arena, &item->tests,
                         (PlanTest){text_copy(arena, *row), true,
                                    side == SIDE_BASE ? "only the base has it"
                                                      : "only the candidate has it"});
            else if (side == SIDE_CANDIDATE)
                VEC_PUSH(arena, &both, text_copy(arena, *row));
        }
    }
    return both;
}

static void sum_up_rows(PlanItem *item) {
    const PlanTest *shown = item->tests.items;
    VEC_EACH (row, &item->tests)
        shown = row->selected && !shown->selected ? row : shown;
    item->selected = !shown || shown->selected;
    item->reason = shown ? shown->reason : item->reason;
}

// A harness that runs all its rows in one process is dear to start, so its rows go in groups. In
// any other, each row is a run of its own, and a group would save nothing.
static bool select_rows(Tracing *tracing, Search *search, Error *error) {
    PlanItem *item = search->item;
    Strings rows = rows_of_both(tracing, item);
    const Session *session = &tracing->subjects[SIDE_CANDIDATE].session;
    // Forks that stand by are too dear to be all traced in their time, and must not be passed over.
    bool together =
        session->rows_share_start ||
        (search->standby_until && session->driver->traits.timekeeping == TIMED_IN_TURNS);
    size_t step = together ? rows.count : 1;
    for (size_t i = 0; i < rows.count; i += step) {
        Strings group = {rows.items + i, step, 0};
        Outcome outcome = {search->standby_until ? OUTCOME_SAME : OUTCOME_UNKNOWN,
                           "no time was left to trace it"};
        if (i && clock_now() >= (search->standby_until ? search->standby_until : search->deadline))
            search->untraced += search->standby_until ? step : 0;
        else if (!tracing_compare(tracing, &group, &outcome, error))
            return false;
        if (i == 0 && outcome.kind == OUTCOME_UNKNOWN && !search->standby_until) {
            item->tests.count = 0;
            fall_back(tracing, item, outcome.reason);
            return true;
        }
        if (!search_tests(tracing, search, group, &outcome, error))
            return false;
    }
    sum_up_rows(item);
    return true;
}

static bool lists_rows(const Tracing *tracing) {
    return tracing_listed_rows(tracing, SIDE_BASE)->count &&
           tracing_listed_rows(tracing, SIDE_CANDIDATE)->count;
}

// Tests are known only once they have run, so those that stand by are traced with the others first.
static bool select_standby_tests(Tracing *tracing, Search *search, Error *error) {
    PlanItem *item = search->item;
    Outcome outcome;
    if (!tracing_compare(tracing, &(Strings){0}, &outcome, error))
        return false;
    Map settled = settled_names(tracing, item);
    Strings tests = {0};
    VEC_EACH (test, &outcome.rows)
        if (!map_find(&settled, *test, NULL))
            VEC_PUSH(tracing->arena, &tests, *test);
    if (!tests.count)
        return true;
    if (!search_tests(tracing, search, tests, &outcome, error))
        return false;
    sum_up_rows(item);
    return true;
}

// Rows that were left out for their time may be the only ones that run what changed.
static bool select_standby_rows(Tracing *tracing, Search *search, Error *error) {
    PlanItem *item = search->item;
    const Benchmark *wider = benchmark_with_standby_rows(tracing->arena, item->benchmark);
    if (wider == item->benchmark || !item->tests.count)
        return true;
    bool was_listed = lists_rows(tracing);
    if (!tracing_release(tracing, error) || !tracing_take(tracing, wider, error))
        return false;
    if (was_listed && !lists_rows(tracing))
        return true;
    item->benchmark = wider;
    search->standby_until = clock_now() + (item->selected ? STANDBY_SHARE : 1) * wider->time_budget;
    if (!(was_listed ? select_rows : select_standby_tests)(tracing, search, error))
        return false;
    if (!search->untraced)
        return true;
    const char *rest =
        text_format(tracing->arena, "no time was left to trace %zu of the rows that stand by",
                    search->untraced);
    item->reason = text_format(tracing->arena, "%s; %s", item->reason, rest);
    warnings_add(tracing->arena, &tracing->arms->builds.warnings,
                 (Warning){"not_traced", text_format(tracing->arena, "%s: %s", item->name, rest),
                           "raise its `time_budget`, or run a profile that enables them"});
    return true;
}

static bool select_item(Tracing *tracing, PlanItem *item, Error *error) {
    Search search = {item, clock_now() + item->benchmark->time_budget};
    if (lists_rows(tracing)) {
        if (kind_traits(item->benchmark)->foreign_rows)
            search.frugal_from = clock_now() + CAREFREE_SECONDS;
        return select_rows(tracing, &search, error) && select_standby_rows(tracing, &search, error);
    }
    Outcome outcome;
    if (!tracing_compare(tracing, &(Strings){0}, &outcome, error))
        return false;
    if (outcome.kind == OUTCOME_UNKNOWN) {
        fall_back(tracing, item, outcome.reason);
        return true;
    }
    item->selected = outcome.kind == OUTCOME_DIFFERS;
    item->reason = outcome.reason;
    if (outcome.rows.count == 0)
        return true;
    search.deadline = clock_now() + item->benchmark->time_budget;
    if (!search_tests(tracing, &search, outcome.rows, &outcome, error) ||
        !select_standby_rows(tracing, &search, error))
        return false;
    if (!item->selected)
        item->tests.count = 0;
    return true;
}

// The trace only adds rows that stand by to those that are enabled.
static bool select_beside_all(Tracing *tracing, PlanItem *item, Error *error) {
    PlanItem given = *item;
    if (!select_item(tracing, item, error))
        return false;
    bool has_more = false;
    VEC_EACH (row, &item->tests) {
        if (rules_row_enabled(&given.benchmark->rules, row->name))
            *row = (PlanTest){row->name, true, given.reason};
        else
            has_more |= row->selected;
    }
    if (has_more)
        item->selected = true;
    else
        *item = given;
    item->to_trace = false; // what is measured has not all been seen to run the change
    return true;
}

bool trace_select(Arena *arena, Plan *plan, Arms *arms, const EventSink *events, Error *error) {
    if (!is_needed(plan))
        return true;
    Tracing tracing = {.arena = arena, .arms = arms};
    double started = clock_now();
    size_t traced = 0;
    bool done = tracing_open(&tracing, &plan->changed_paths, true, error);
    for (size_t i = 0; done && i < plan->items.count; i++) {
        PlanItem *item = &plan->items.items[i];
        if (!item->selected || !item->to_trace)
            continue;
        event_progress(events, text_format(&tracing.own, "tracing %s", item->name), 0, 0, NAN);
        tracing.programs = &arms->items[i].programs;
        done = tracing_take(&tracing, item->benchmark, error) &&
               (item->keeps_rows ? select_beside_all : select_item)(&tracing, item, error);
        done = tracing_release(&tracing, error) && done;
        traced++;
    }
    if (done)
        event_note(events, "traced %zu benchmark%s in %s", traced, text_plural(traced),
                   quantity_format(&tracing.own, clock_now() - started, UNIT_SECONDS));
    tracing_close(&tracing);
    return done;
}

bool trace_build_and_select(Arena *arena, Plan *plan, const EventSink *events, Error *error) {
    if (!is_needed(plan))
        return true;
    const char *temporary = getenv("TMPDIR");
    char *logs =
        path_join(arena, temporary && *temporary ? temporary : "/tmp", "perfgate-logs-XXXXXX");
    if (!mkdtemp(logs))
        return FAIL_ERRNO(error, "cannot make a folder for build logs, %s", logs);
    Arms arms;
    bool done = arms_build(arena, plan, ARMS_TO_TRACE, logs, events, &arms, error) &&
                trace_select(arena, plan, &arms, events, error);
    VEC_EACH (warning, &arms.builds.warnings)
        warnings_add(arena, &plan->warnings, *warning);
    arms_close(&arms);
    if (done || error->kind != ERROR_BUILD) // whose message names its log
        folder_remove(logs);
    return done;
}

void trace_report_tests(Arena *arena, const PlanItem *item, size_t first,
                        BenchmarkResults *results) {
    Map measured = {0};
    for (size_t i = first; item->tests.count > 0 && i < results->count; i++)
        map_put(arena, &measured, results->items[i].name, i);
    VEC_EACH (test, &item->tests) {
        const char *name = text_format(arena, "%s/%s", item->name, test->name);
        size_t index;
        if (map_find(&measured, name, &index))
            results->items[index].selected_because = test->reason;
        else if (!test->selected)
            VEC_PUSH(arena, results,
                     (BenchmarkResult){.name = name,
                                       .parent = item->name,
                                       .status = STATUS_SKIPPED,
                                       .verdict = VERDICT_GREEN,
                                       .reason = test->reason,
                                       .seconds = NAN});
    }
}
