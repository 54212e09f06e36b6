#include "verdict/soak.h"

#include "stats/smooth.h"
#include "stats/summary.h"
#include "verdict/excess.h"
#include "verdict/findings.h"
#include "verdict/soak_rules.h"

#include <math.h>

// The candidate must stand this many times as far from base and control as they from each other.
#define TIMES_DISAGREEMENT 2
// A leak of this many times both the allowance and the noise needs no second look.
#define PLAIN_LEAK 8
// What is not gated is worth telling from this many times the resolution.
#define WORTH_TELLING 4
// One process for each arm cannot show a smaller difference in level; the rounds can.
#define LEAST_LEVEL_SHARE 0.25

// One quantity in all arms.
typedef struct {
    Arena *arena;
    const SoakQuestion *question;
    SoakJudgement *judgement;
    SoakRules rules;
    Trend trends[ARM_COUNT];
    double seconds, level;
    bool told; // it has a finding that is beyond base and control
} Case;

static Trend analyse(const Case *each, Subject subject, const Series *series) {
    // A `max_growth` may ask about less than a profile usually looks for.
    const double share = each->rules.max_growth * each->seconds / each->level;
    return trend_analyse(each->arena, subject, series->times.items, series->values.items,
                         series->values.count, share < 0.02 ? fmax(share, 1e-5) : 0);
}

static void keep_series(Case *each, Series series, const Trend *trend) {
    const size_t warmup = trend->profile.warmup;
    const LineFit line =
        stats_fit_line(trend->times + warmup, trend->values + warmup, trend->count - warmup);
    series.slope = line.slope;
    series.intercept = line.intercept;
    series.slope_stderr = line.slope_stderr;
    series.t = line.t;
    series.p = line.p;
    series.r = line.r;
    series.r2 = line.r2;
    series.warmup = (int)warmup;
    // Growth is judged without start-up, steps, spikes and teeth, which all tilt a plain line.
    const Symptom *growth = &trend->profile.worse[PATTERN_GROWTH];
    if (growth->found) {
        series.slope = growth->rate;
        series.intercept = growth->level - growth->rate * trend->times[growth->first];
    }
    VEC_PUSH(each->arena, &each->judgement->series, series);
}

static const char *amount(const Case *each, Pattern pattern, const Symptom *symptom, double size) {
    const Trend *trend = &each->trends[ARM_CANDIDATE];
    if (pattern != PATTERN_GROWTH)
        return subject_amount(each->arena, &trend->subject, size);
    return subject_rate(each->arena, &trend->subject, size * symptom->rate / fabs(symptom->size),
                        each->seconds);
}

static void add_finding(Case *each, Finding finding, const char *remark) {
    if (remark)
        finding.message = text_format(each->arena, "%s; %s", finding.message, remark);
    VEC_PUSH(each->arena, &each->judgement->findings, finding);
}

static bool is_leak(const Case *each, Pattern pattern) {
    return pattern == PATTERN_GROWTH && subject_accumulates(&each->trends[ARM_CANDIDATE].subject);
}

// Adds a finding that is past its allowance, and gates it unless something speaks against that.
static void add_beyond(Case *each, Finding finding, Excess excess, bool acceptable,
                       const char *remark) {
    const char *but = NULL;
    if (!each->rules.gated) {
        but = "it is not gated";
    } else if (acceptable && excess.excess <= each->question->accepted * each->level) {
        but = "it is within what was accepted";
        each->judgement->accepted = true;
    } else if (excess.excess < TIMES_DISAGREEMENT * excess.disagreement) {
        but = "they differ too much from each other to tell";
        each->judgement->looks_regressed |= excess.excess > excess.disagreement;
        VEC_PUSH(each->arena, &each->judgement->doubted, finding.series);
        each->judgement->unsettled = text_format(
            each->arena, "in the soak, the control disagreed with the base on %s", finding.series);
    }
    finding.gated = !but;
    each->told = true;
    add_finding(each, finding, but ? text_format(each->arena, "%s, but %s", remark, but) : remark);
}

static void weigh(Case *each, Pattern pattern, const Symptom *symptom, bool its_own) {
    Arena *arena = each->arena;
    const Trend *trend = &each->trends[ARM_CANDIDATE];
    const bool alone = each->question->candidate_only, leak = is_leak(each, pattern);
    const double size = fabs(symptom->size), resolution = soak_resolution(&each->rules, pattern);
    const Excess excess =
        alone ? (Excess){.excess = size} : excess_of(each->trends, pattern, symptom);
    const double allowance =
        soak_allowance(&each->rules, pattern, each->level, excess.reference, each->seconds);
    const bool stated = pattern == PATTERN_GROWTH && !isnan(each->rules.max_growth);
    const Finding finding = finding_of(arena, trend, pattern, symptom);
    const char *others = alone ? "it has no base"
                         : !its_own && pattern == PATTERN_GROWTH
                             ? "that is what it adds to base and control"
                         : excess.reference < size / 20
                             ? "base and control do not"
                             : text_format(arena, "base and control have up to %s",
                                           amount(each, pattern, symptom, excess.reference));
    const char *allowed =
        stated ? subject_rate(arena, &trend->subject, each->rules.max_growth, each->seconds) : "";
    if (excess.excess > allowance && (!alone || stated)) {
        add_beyond(each, finding, excess, !leak,
                   stated ? text_format(arena, "%s, and max_growth is %s", others, allowed + 1)
                          : others);
        each->judgement->beyond_doubt |=
            leak && its_own && vec_last(&each->judgement->findings)->gated &&
            excess.excess > PLAIN_LEAK * fmax(fmax(resolution, trend->profile.noise),
                                              fmax(excess.disagreement, excess.reference));
    } else if (its_own && size > (leak ? 1 : WORTH_TELLING) * resolution) {
        add_finding(each, finding,
                    alone || excess.reference >= size / 2 ? others
                    : stated ? text_format(arena, "that is within max_growth of %s", allowed + 1)
                             : "beyond base and control, that is within its allowance");
    }
}

// What the arms share, such as the machine's moods or a long start-up, can bury what the candidate
// adds. Their difference is free of it.
static void weigh_difference(Case *each) {
    const Trend *trends = each->trends, *own = &trends[ARM_CANDIDATE];
    EACH_ARM (arm)
        if (trends[arm].count != own->count || trends[arm].profile.sawtooth)
            return;
    Series difference = {0};
    for (size_t i = 0; i < own->count; i++)
        series_add_point(each->arena, &difference, own->times[i],
                         each->level + own->values[i] -
                             (trends[ARM_BASE].values[i] + trends[ARM_CONTROL].values[i]) / 2);
    const Trend trend = analyse(each, own->subject, &difference);
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const Symptom *symptom = &trend.profile.worse[pattern];
        // A candidate that only catches up with the others has merely started more slowly.
        const bool catches_up = (pattern == PATTERN_GROWTH || pattern == PATTERN_STEP) &&
                                excess_of_level(trends).excess <= 0;
        if (symptom->found && !own->profile.worse[pattern].found && !catches_up)
            weigh(each, pattern, symptom, false);
    }
}

// A worsening that sets in after a round's length, but early in the soak, looks like start-up.
static void weigh_level(Case *each) {
    const Excess excess = excess_of_level(each->trends);
    const double allowance = soak_allowance(&each->rules, PATTERN_STEP, excess.reference, 0, 0);
    if (excess.excess <= fmax(allowance, LEAST_LEVEL_SHARE * fabs(excess.reference)))
        return;
    const Trend *trend = &each->trends[ARM_CANDIDATE];
    const Symptom step = {.level = excess.reference, .size = excess.excess};
    Finding finding = finding_of(each->arena, trend, PATTERN_STEP, &step);
    finding.message = text_format(each->arena, "%s settles at %s", finding.series,
                                  amount(each, PATTERN_STEP, &step, step.level + step.size));
    add_beyond(each, finding, excess, true,
               text_format(each->arena, "base and control stay within %s",
                           amount(each, PATTERN_STEP, &step, step.level)));
}

static void check_limit(Case *each) {
    const Trend *trend = &each->trends[ARM_CANDIDATE];
    const double *steady = stats_running_median(each->arena, trend->values, trend->count, 2);
    const double top = stats_quantile(steady, trend->count, 1);
    if (!(top > each->rules.limit))
        return;
    const Symptom step = {.level = each->rules.limit, .size = top - each->rules.limit};
    Finding finding = finding_of(each->arena, trend, PATTERN_STEP, &step);
    finding.risk = RISK_HIGH;
    finding.gated = each->rules.gated;
    finding.message = text_format(each->arena, "%s reaches %s, over its limit of %s",
                                  finding.series, amount(each, PATTERN_STEP, &step, top),
                                  amount(each, PATTERN_STEP, &step, step.level));
    add_finding(each, finding, NULL);
}

static void find_faults(Case *each) {
    const Trend *trend = &each->trends[ARM_CANDIDATE];
    const SoakQuestion *question = each->question;
    const bool stock = subject_accumulates(&trend->subject);
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (trend->profile.worse[pattern].found)
            weigh(each, pattern, &trend->profile.worse[pattern], true);
    if (!question->candidate_only && !each->told && (stock || question->readings->together))
        weigh_difference(each);
    if (!question->candidate_only && !each->told && !question->known_worse &&
        (each->rules.nature == NATURE_LATENCY || each->rules.nature == NATURE_ERRORS))
        weigh_level(each);
    if (stock)
        check_limit(each);
    if (each->rules.nature == NATURE_LATENCY && each->rules.gated && question->readings->doubt)
        each->judgement->unmeasured =
            text_format(each->arena, "in the soak, %s", question->readings->doubt);
}

static bool judge_series(Case *each, const Series *own, Error *error) {
    const SoakQuestion *question = each->question;
    Subject subject = subject_of(own->name, own->unit);
    if (!soak_rules_for(question->benchmark, &subject, &each->rules, error))
        return false;
    if (subject_accumulates(&subject))
        subject.limit = each->rules.limit;
    const Series *series[ARM_COUNT];
    EACH_ARM (arm) {
        series[arm] = question->candidate_only
                          ? own
                          : soak_find_series(&question->readings->series, own->name, arm);
        const size_t count = series[arm] ? series[arm]->values.count : 0;
        if (count < PROFILE_LEAST_POINTS) {
            each->judgement->unmeasured = text_format(
                each->arena, "the soak gave %zu point%s of %s where a trend needs %d: lengthen it",
                count, text_plural(count), own->name, PROFILE_LEAST_POINTS);
            return true;
        }
    }
    each->seconds = *vec_last(&own->times) - own->times.items[0];
    each->level = stats_median(series[ARM_BASE]->values.items, series[ARM_BASE]->values.count);
    EACH_ARM (arm) {
        each->trends[arm] = analyse(each, subject, series[arm]);
        if (series[arm]->arm == arm)
            keep_series(each, *series[arm], &each->trends[arm]);
    }
    if (!each->rules.echoes_latency)
        find_faults(each);
    return true;
}

// With no second soak to come, the leaks alone carry the verdict.
static void rest_on_leaks(Arena *arena, SoakJudgement *judgement) {
    VEC_EACH (finding, &judgement->findings) {
        if (!finding->gated || text_equal(finding->kind, "leak"))
            continue;
        finding->gated = false;
        finding->message = text_format(
            arena, "%s; one soak showed it, and the leak needed no second", finding->message);
    }
}

bool soak_judge(Arena *arena, const SoakQuestion *question, SoakJudgement *judgement,
                Error *error) {
    *judgement = (SoakJudgement){0};
    VEC_EACH (series, &question->readings->series)
        if (series->arm == ARM_CANDIDATE &&
            !judge_series(&(Case){arena, question, judgement}, series, error))
            return false;
    if (judgement->beyond_doubt)
        rest_on_leaks(arena, judgement);
    if (!judgement->series.count && !judgement->unmeasured)
        judgement->unmeasured = "the soak ended before one arm's first run did: lengthen it";
    return true;
}

const Finding *soak_gated_finding(const SoakJudgement *judgement) {
    const Finding *worst = findings_worst(&judgement->findings);
    return worst && worst->gated ? worst : NULL;
}

Verdict soak_open_verdict(const SoakJudgement *judgement, Colour inconclusive) {
    bool harmless = inconclusive == COLOUR_AUTO && !judgement->looks_regressed;
    return harmless ? VERDICT_GREEN
                    : status_verdict(STATUS_INCONCLUSIVE, inconclusive, COLOUR_GREEN);
}

void soak_confirm(Arena *arena, SoakJudgement *judgement, const SoakJudgement *again) {
    VEC_EACH (finding, &judgement->findings) {
        bool repeated = false;
        VEC_EACH (other, &again->findings)
            repeated |= other->gated && text_equal(other->series, finding->series);
        if (!finding->gated || repeated)
            continue;
        finding->gated = false;
        finding->message =
            text_format(arena, "%s; a second soak did not show it", finding->message);
        VEC_PUSH(arena, &judgement->doubted, finding->series);
        judgement->unsettled = text_format(
            arena, "one soak showed a fault in %s and a second did not", finding->series);
        if (again->unmeasured)
            judgement->unmeasured = again->unmeasured;
    }
}

void soak_decide(Arena *arena, SoakJudgement *judgement, const SoakJudgement *last) {
    Findings repeated = {0};
    VEC_EACH (finding, &last->findings)
        if (finding->gated &&
            (last->beyond_doubt || strings_contain(&judgement->doubted, finding->series)))
            VEC_PUSH(arena, &repeated, *finding);
    if (repeated.count) {
        *judgement = (SoakJudgement){last->series, repeated};
        return;
    }
    bool is_open = last->unmeasured;
    VEC_EACH (series, &last->doubted)
        is_open |= strings_contain(&judgement->doubted, *series);
    if (is_open)
        return;
    judgement->unsettled = NULL;
    VEC_EACH (finding, &judgement->findings)
        if (strings_contain(&judgement->doubted, finding->series))
            finding->message = text_format(arena, "%s; one more soak cleared it", finding->message);
}
