#include "report/remarks.h"

#include <string.h>

// Of remarks that differ only in their numbers, and of the names in one remark.
#define MOST_ALIKE 3

typedef struct {
    Arena *arena;
    Remarks remarks;
    Map places; // of remarks, by what they say
    Map alike;  // by label, how many remarks of the kind that is cut short
    Map advised;
} Gathering;

// Remarks with the same label and `key` become one. With `may_be_cut`, all after the first few of
// a label do too.
static void gather(Gathering *all, const char *name, Remark remark, const char *key,
                   bool may_be_cut) {
    Arena *arena = all->arena;
    size_t place = all->remarks.count, alike = 0;
    key = text_format(arena, "%s:%s", remark.label, key);
    if (may_be_cut && !map_find(&all->places, key, NULL)) {
        map_find(&all->alike, remark.label, &alike);
        map_put(arena, &all->alike, remark.label, alike + 1);
    }
    if (alike >= MOST_ALIKE) {
        key = remark.label;
        remark = (Remark){remark.row, remark.label, .is_rest = true};
    }
    if (!all->remarks.items || !map_find(&all->places, key, &place)) {
        if (remark.advice && map_find(&all->advised, remark.advice, NULL))
            remark.advice = NULL;
        if (remark.advice)
            map_put(arena, &all->advised, remark.advice, 0);
        map_put(arena, &all->places, key, place);
        VEC_PUSH(arena, &all->remarks, remark);
    }
    Remark *kept = &all->remarks.items[place];
    kept->rows++;
    if (!kept->names.count || !text_equal(*vec_last(&kept->names), name))
        VEC_PUSH(arena, &kept->names, name);
}

// Whether the row's line in a table gives the gist of its reason, as it does not for stalls.
static bool values_tell(const BenchmarkResult *row) {
    const MetricResult *metric = benchmark_deciding_metric(row);
    return metric && text_equal(metric->reason, row->reason) &&
           (row->status != STATUS_REGRESSED ||
            metric_worsening(metric, metric->change) > metric->threshold);
}

bool remark_repeats_table(const Remark *remark) {
    const BenchmarkResult *row = remark->row;
    return row->status == STATUS_REGRESSED && values_tell(row) &&
           text_ends_with(text_or_empty(remark->text), "% threshold");
}

static bool named_row_gives(const BenchmarkRefs *rows, const char *parent, const char *statement) {
    VEC_EACH (row, rows) {
        if (!(*row)->explanation || benchmark_tone(*row) != TONE_RED ||
            !text_equal((*row)->parent, parent))
            continue;
        VEC_EACH (cause, &(*row)->explanation->statements)
            if (text_equal(cause->statement, statement))
                return true;
    }
    return false;
}

const Explanation *explanation_news(Arena *arena, const BenchmarkResult *row,
                                    const BenchmarkRefs *rows) {
    if (row->parent || !row->explanation || !row->explanation->statements.count)
        return row->explanation;
    Explanation *news = ARENA_NEW(arena, Explanation);
    *news = *row->explanation;
    news->statements = (StatementCauses){0};
    VEC_EACH (cause, &row->explanation->statements)
        if (!named_row_gives(rows, row->name, cause->statement))
            VEC_PUSH(arena, &news->statements, *cause);
    return news->statements.count || news->causes.count ? news : NULL;
}

static void gather_status(Gathering *all, const BenchmarkResult *row, const BenchmarkRefs *rows) {
    bool is_fine = row->status == STATUS_OK || row->status == STATUS_IMPROVED;
    bool has_own = row->findings.count || row->explanation;
    Remark remark = {row, benchmark_label(row), is_fine ? NULL : row->reason,
                     row->verdict == VERDICT_RED ? row->remedy : NULL,
                     .explanation = explanation_news(all->arena, row, rows)};
    if (!remark.text && !has_own && !row->log)
        return;
    const char *key = text_format(all->arena, "%s\n%s\n%s", has_own ? row->name : "",
                                  text_or_empty(remark.text), text_or_empty(row->log));
    gather(all, row->name, remark, key, !has_own && !row->log && values_tell(row));
}

Remarks remarks_on_status(Arena *arena, const BenchmarkRefs *rows) {
    Gathering all = {arena};
    VEC_EACH (row, rows)
        gather_status(&all, *row, rows);
    return all.remarks;
}

static const char *family_of(const BenchmarkResult *row) {
    return row->parent ? row->parent : row->name;
}

Remarks remarks_on_warnings(Arena *arena, const BenchmarkRefs *rows) {
    Gathering all = {arena};
    VEC_EACH (row, rows)
        VEC_EACH (warning, &(*row)->warnings)
            gather(&all,
                   text_equal(warning->kind, "measured_whole") ? family_of(*row) : (*row)->name,
                   (Remark){*row, text_or_empty(warning->kind), warning->message, warning->remedy},
                   text_or_empty(warning->message), true);
    return all.remarks;
}

Remarks remarks_on_selection(Arena *arena, const BenchmarkRefs *rows) {
    Gathering all = {arena};
    VEC_EACH (row, rows)
        if ((*row)->selected_because)
            gather(&all, family_of(*row), (Remark){*row, "selected", (*row)->selected_because},
                   (*row)->selected_because, (*row)->parent != NULL);
    return all.remarks;
}

Remarks remarks_on_pairing(Arena *arena, const BenchmarkRefs *rows) {
    Gathering all = {arena};
    VEC_EACH (row, rows)
        if ((*row)->pairing_reason && (*row)->rounds)
            gather(&all, family_of(*row),
                   (Remark){*row, pairing_names[(*row)->pairing], (*row)->pairing_reason},
                   (*row)->pairing_reason, (*row)->parent != NULL);
    return all.remarks;
}

size_t remark_named(const Remark *remark) {
    return remark->names.count <= MOST_ALIKE && !remark->is_rest ? remark->names.count : 1;
}

const char *finding_news(const BenchmarkResult *row, const Finding *finding) {
    return strstr(text_or_empty(row->reason), text_or_empty(finding->message)) ? NULL
                                                                               : finding->message;
}

Trailers trailers_of(Arena *arena, const Overview *overview) {
    Trailers trailers = {0};
    size_t red = 0;
    VEC_EACH (tally, &overview->tallies)
        red += tally->tone == TONE_RED ? tally->count : 0;
    VEC_EACH (row, &overview->selected)
        if (text_starts_with(text_or_empty((*row)->trailer), "Perf-Accept: ") &&
            (*row)->verdict == VERDICT_RED && overview->result->candidate.commit)
            VEC_PUSH(arena, &trailers.lines, (*row)->trailer);
    size_t left = red - trailers.lines.count;
    trailers.lead = text_format(
        arena, "If this is intended, add to a commit message, with your reason%s:",
        left ? text_format(arena, " (%zu other%s will stay red)", left, text_plural(left)) : "");
    return trailers;
}
