#include "report/history.h"

#include "base/dates.h"
#include "report/html/chart.h"
#include "report/html/page.h"

#include <math.h>

// Series that have changed come first. Beyond this, a browser would struggle.
#define MOST_CARDS 250
#define MOST_RUNS 30
#define MACHINES_A_CHART 3

typedef struct {
    Buffer *out;
    const History *history;
    Axis runs;         // by date where the runs allow it, else by number
    double *positions; // of each run on that axis
} Page;

typedef struct {
    const HistorySeries *series;
    const HistoryChange *changes;
    size_t count;
} Card;

static void place_runs(Page *page) {
    const size_t count = page->history->runs.count;
    page->positions = ARENA_ARRAY(page->out->arena, double, count);
    bool dated = true;
    for (size_t i = 0; dated && i < count; i++)
        dated = date_parse(page->history->runs.items[i].started, &page->positions[i]) &&
                (i == 0 || page->positions[i] > page->positions[i - 1] + 600);
    page->runs =
        dated && count > 1 ? (Axis){.kind = AXIS_DATE} : (Axis){.kind = AXIS_COUNT, .title = "run"};
    for (size_t i = 0; page->runs.kind == AXIS_COUNT && i < count; i++)
        page->positions[i] = (double)i + 1;
}

static Tone change_tone(const HistoryChange *change) {
    if (change->move.kind == MOVE_UNCONFIRMED)
        return TONE_CAUTION;
    return change->worse ? TONE_RED : TONE_IMPROVED;
}

static void add_banner(const Page *page, const HistoryChanges *changes) {
    Buffer *out = page->out;
    size_t worse = 0, better = 0, unconfirmed = 0;
    VEC_EACH (change, changes) {
        worse += change_is_real(change) && change->worse;
        better += change_is_real(change) && !change->worse;
        unconfirmed += change->move.kind == MOVE_UNCONFIRMED;
    }
    const History *history = page->history;
    const char *sentence = text_format(
        out->arena, "%zu run%s of %zu metric%s, on %zu kind%s of machine.", history->runs.count,
        text_plural(history->runs.count), history->series.count, text_plural(history->series.count),
        history->machines.count, text_plural(history->machines.count));
    if (history->runs.count < 2)
        page_banner_begin(out, TONE_UNKNOWN, "Too few runs to tell", sentence);
    else if (worse)
        page_banner_begin(out, TONE_RED,
                          text_format(out->arena, "%zu lasting change%s for the worse", worse,
                                      text_plural(worse)),
                          sentence);
    else
        page_banner_begin(out, TONE_GREEN, "No lasting change for the worse", sentence);
    buffer_add(out, "<div class=\"tiles\">");
    page_tile(out, worse ? TONE_RED : TONE_SKIPPED, worse, "worse");
    page_tile(out, better ? TONE_IMPROVED : TONE_SKIPPED, better, "better");
    if (unconfirmed)
        page_tile(out, TONE_CAUTION, unconfirmed, "in the latest run only");
    buffer_add(out, "</div>");
    page_section_end(out);
}

static void add_commit_link(const Page *page, const char *id) {
    const HistoryCommit *commit = history_commit(page->history, id);
    const char *name = history_short_commit(page->out->arena, id);
    if (commit && commit->url &&
        (text_starts_with(commit->url, "https://") || text_starts_with(commit->url, "http://")))
        markup_format(page->out, "<a href=\"%s\"><code>%s</code></a>", commit->url, name);
    else
        markup_format(page->out, "<code>%s</code>", name);
}

// `subject` is the run's own record of it, for a commit that the history knows no more of.
static void add_commit(const Page *page, const char *id, const char *subject) {
    const HistoryCommit *commit = history_commit(page->history, id);
    add_commit_link(page, id);
    if (commit && commit->subject && commit->author)
        markup_format(page->out, " %s — %s", commit->subject, commit->author);
    else if (subject)
        markup_format(page->out, " %s", subject);
}

static void add_change_commits(const Page *page, const HistoryChange *change) {
    Buffer *out = page->out;
    const HistoryCommit *cause = change_cause(out->arena, page->history, change);
    if (cause) {
        add_commit(page, cause->id, NULL);
    } else if (change->from) {
        buffer_add(out, "After ");
        add_commit_link(page, change->from);
        buffer_add(out, ", up to ");
        add_commit(page, change->to, page->history->runs.items[change->last_run].subject);
    } else {
        markup_format(out, "%s", change_range(out->arena, change));
    }
}

static void add_runs_table(const Page *page) {
    static const char *const headings[] = {"Verdict", "Started", "Base", "Candidate", NULL};
    Buffer *out = page->out;
    const size_t count = page->history->runs.count;
    if (count == 0)
        return;
    page_section_begin(out, "Latest runs", NULL);
    page_table_begin(out, headings);
    for (size_t i = 0; i < count && i < MOST_RUNS; i++) {
        const HistoryRun *run = &page->history->runs.items[count - 1 - i];
        Verdict verdict = VERDICT_RED;
        while (verdict != VERDICT_NONE && !text_equal(run->verdict, verdict_names[verdict]))
            verdict--;
        buffer_add(out, "<tr><td>");
        if (verdict == VERDICT_GREEN && run->metrics == 0)
            page_badge(out, TONE_SKIPPED, "nothing measured");
        else
            page_badge(out, verdict_tone(verdict), verdict ? verdict_names[verdict] : "no verdict");
        markup_format(out, "</td><td>%s</td><td>",
                      run->started ? text_format(out->arena, "%.10s", run->started) : "");
        add_commit_link(page, run->base);
        buffer_add(out, "</td><td class=\"text\">");
        add_commit(page, run->candidate, run->subject);
        buffer_add(out, "</td></tr>\n");
    }
    page_table_end(out);
    page_section_end(out);
}

static void add_change_row(const Page *page, const HistoryChange *change) {
    Buffer *out = page->out;
    Arena *arena = out->arena;
    const HistorySeries *series = change->series;
    const char *started = page->history->runs.items[change->last_run].started;
    buffer_add(out, "<tr><td>");
    page_badge(out, change_tone(change), change->worse ? "worse" : "better");
    markup_format(out, "</td><td class=\"text\"><a href=\"#s%zu\">%s</a></td><td>%s</td>",
                  (size_t)(series - page->history->series.items), series->benchmark,
                  series->metric);
    markup_format(
        out, "<td class=\"n\">%s</td><td class=\"n\">%s → %s</td><td>%s</td>",
        change_size_text(arena, change), quantity_format(arena, change->before, series->unit),
        quantity_format(arena, change->after, series->unit), change_kind_text(arena, change));
    buffer_add(out, "<td class=\"text\">");
    add_change_commits(page, change);
    markup_format(out, "</td><td class=\"n\">%s</td></tr>\n",
                  started ? text_format(arena, "%.10s", started) : "");
}

static void add_changes_table(const Page *page, const HistoryChanges *changes) {
    static const char *const headings[] = {"",     "Benchmark", "Metric", ">Change", ">Value",
                                           "Kind", "Commits",   ">Seen",  NULL};
    bool begun = false;
    for (int worse = 1; worse >= 0; worse--) {
        VEC_EACH (change, changes) {
            if (change->worse != worse || change->move.kind == MOVE_MACHINE)
                continue;
            if (!begun) {
                page_section_begin(
                    page->out, "Changes",
                    "Steps, and creep that no single run showed. One bad night is neither.");
                page_table_begin(page->out, headings);
            }
            begun = true;
            add_change_row(page, change);
        }
    }
    if (begun) {
        page_table_end(page->out);
        page_section_end(page->out);
    }
}

static void mark_changes(const Page *page, const Card *card, bool of_machine, Chart *chart) {
    Arena *arena = page->out->arena;
    if (card->count == 0)
        return;
    // Labels that are closer than this would overlap; the table has their values.
    const double room = (page->positions[vec_last(&card->series->points)->run] -
                         page->positions[card->series->points.items[0].run]) /
                        5;
    double labelled = -INFINITY;
    for (const HistoryChange *change = card->changes; change < card->changes + card->count;
         change++) {
        if (!(change_is_real(change) || (of_machine && change->move.kind == MOVE_MACHINE)))
            continue;
        const double to = page->positions[change->last_run];
        const double from = page->positions[change->first_run ? change->first_run - 1 : 0];
        const char *label =
            change->move.kind == MOVE_MACHINE ? "machine" : change_size_text(arena, change);
        if (from < labelled + room)
            label = "";
        else
            labelled = from;
        if (change->move.kind == MOVE_CREEP)
            VEC_PUSH(arena, &chart->shades,
                     (Shade){from, to, *label ? text_format(arena, "creep %s", label) : ""});
        else
            VEC_PUSH(arena, &chart->guides, (Guide){(from + to) / 2, label, true});
    }
}

static void draw_chain(const Page *page, const Card *card) {
    Arena *arena = page->out->arena;
    const HistorySeries *series = card->series;
    const Chain chain = chain_of(arena, page->history, series);
    double *x = ARENA_ARRAY(arena, double, chain.count),
           *y = ARENA_ARRAY(arena, double, chain.count);
    for (size_t i = 0; i < chain.count; i++) {
        x[i] = page->positions[series->points.items[i].run];
        y[i] = chain_unscale(&chain, chain.links[i].level) - chain.logarithmic;
    }
    Chart chart = {.title = "Since the first base, by paired ratios", .x = page->runs};
    chart.y = chain.logarithmic ? (Axis){.kind = AXIS_CHANGE} : (Axis){.unit = series->unit};
    // Without this, a flat series' noise would fill the chart and look like an event.
    axis_include(&chart.y, chain.logarithmic ? series->threshold : 0);
    axis_include(&chart.y, chain.logarithmic ? -series->threshold : 0);
    VEC_PUSH(arena, &chart.traces,
             (Trace){NULL, INK_CANDIDATE, chain.count > 40 ? TRACE_LINE : TRACE_MARKED_LINE, x, y,
                     chain.count});
    mark_changes(page, card, false, &chart);
    chart_draw(page->out, &chart);
}

static void draw_values(const Page *page, const Card *card, size_t first_machine) {
    static const Ink inks[MACHINES_A_CHART] = {INK_BASE, INK_CONTROL, INK_CANDIDATE};
    Arena *arena = page->out->arena;
    const History *history = page->history;
    Chart chart = {.title = "As measured", .x = page->runs, .y = {.unit = card->series->unit}};
    for (size_t i = 0; i < MACHINES_A_CHART && first_machine + i < history->machines.count; i++) {
        Numbers x = {0}, y = {0};
        VEC_EACH (point, &card->series->points) {
            if (history->runs.items[point->run].machine != first_machine + i)
                continue;
            VEC_PUSH(arena, &x, page->positions[point->run]);
            VEC_PUSH(arena, &y, point->candidate);
        }
        if (x.count)
            VEC_PUSH(arena, &chart.traces,
                     (Trace){history->machines.items[first_machine + i], inks[i],
                             x.count > 40 ? TRACE_LINE : TRACE_MARKED_LINE, x.items, y.items,
                             x.count});
    }
    mark_changes(page, card, true, &chart);
    chart_draw(page->out, &chart);
}

static void add_card(const Page *page, const Card *card) {
    const HistorySeries *series = card->series;
    markup_format(
        page->out,
        "<div class=\"card\" id=\"s%zu\"><header><h3>%s · %s</h3></header><div class=\"charts\">",
        (size_t)(series - page->history->series.items), series->benchmark, series->metric);
    draw_chain(page, card);
    for (size_t machine = 0; machine < page->history->machines.count; machine += MACHINES_A_CHART)
        draw_values(page, card, machine);
    buffer_add(page->out, "</div></div>\n");
}

// Returns how many cards there is still room for.
static size_t add_cards(const Page *page, const HistoryChanges *changes, bool changed,
                        size_t room) {
    size_t next = 0, wanted = 0;
    VEC_EACH (series, &page->history->series) {
        Card card = {series, changes->count ? changes->items + next : NULL, 0};
        bool has_changed = false;
        for (; next < changes->count && changes->items[next].series == series; next++, card.count++)
            has_changed |= changes->items[next].move.kind != MOVE_MACHINE;
        if (has_changed != changed)
            continue;
        if (wanted++ == 0)
            page_section_begin(page->out, changed ? "Metrics that changed" : "Steady metrics",
                               "Paired ratios hold across machines, but their noise adds up. "
                               "Measured values compare only on one kind of machine.");
        if (wanted <= room)
            add_card(page, &card);
    }
    if (wanted > room)
        page_note(page->out, TONE_SKIPPED, NULL,
                  text_format(page->out->arena, "%zu more are not drawn.", wanted - room),
                  "Choose benchmarks with --only GLOB.");
    if (wanted)
        page_section_end(page->out);
    return wanted < room ? room - wanted : 0;
}

void report_history_html(Buffer *out, const History *history, const HistoryChanges *changes) {
    Page page = {.out = out, .history = history};
    place_runs(&page);
    const char *dateline = NULL;
    if (history->runs.count && history->runs.items[0].started && vec_last(&history->runs)->started)
        dateline = text_format(out->arena, "%.10s to %.10s", history->runs.items[0].started,
                               vec_last(&history->runs)->started);
    page_begin(out, "Performance history", "Performance history", dateline);
    add_banner(&page, changes);
    add_changes_table(&page, changes);
    add_cards(&page, changes, false, add_cards(&page, changes, true, MOST_CARDS));
    add_runs_table(&page);
    page_end(out);
}
