#include "verdict/validity.h"

#include <math.h>

// A response that loses fewer bytes than this has not shrunk, unless it is now empty.
#define LEAST_SHRINKAGE 8.0

// Numbers in the output count only when two runs of the base agree on them.
static bool output_differs(const Sample *samples) {
    const OutputDigest *base = &samples[ARM_BASE].output, *control = &samples[ARM_CONTROL].output,
                       *candidate = &samples[ARM_CANDIDATE].output;
    if (base->whole == control->whole)
        return candidate->whole != base->whole;
    return base->words == control->words && candidate->words != base->words;
}

static void add_response(Arena *arena, Validity *validity, const Sample *samples, size_t index) {
    const ResponseSize *size = &samples[ARM_CANDIDATE].responses.items[index];
    if (index == validity->responses.count)
        VEC_PUSH(arena, &validity->responses,
                 (ResponseTally){text_copy(arena, size->request),
                                 size->row ? text_copy(arena, size->row) : NULL});
    double base = samples[ARM_BASE].responses.items[index].bytes;
    double control = samples[ARM_CONTROL].responses.items[index].bytes;
    if (isnan(base + control + size->bytes))
        return;
    ResponseTally *response = &validity->responses.items[index];
    response->base = fmin(base, control);
    response->candidate = size->bytes;
    response->rounds++;
    response->shrunk += response->base > SUSPICIOUS_GAIN * size->bytes &&
                        (size->bytes == 0 || response->base - size->bytes >= LEAST_SHRINKAGE);
}

void validity_add(Arena *arena, Validity *validity, const Round *round) {
    const Sample *samples = round->samples;
    validity->rounds++;
    validity->output_differs += output_differs(samples);
    EACH_ARM (arm) {
        validity->left_behind[arm] += samples[arm].background != BACKGROUND_NONE;
        validity->left_working[arm] += samples[arm].background == BACKGROUND_WORKING;
    }
    for (size_t i = 0; i < samples[ARM_BASE].responses.count; i++)
        add_response(arena, validity, samples, i);
}

bool is_suspicious_gain(const MetricResult *metric) {
    double gain = metric->better == BETTER_HIGHER ? 1 + metric->change : 1 / (1 + metric->change);
    return metric->gated && metric->status == STATUS_IMPROVED && gain >= SUSPICIOUS_GAIN;
}

static bool is_usual(size_t count, size_t rounds) {
    return 2 * count > rounds;
}

static Objection background_objection(const Validity *validity) {
    static const char remedy[] = "make the command `wait` for what it starts, or start a server "
                                 "in `setup`";
    const size_t *behind = validity->left_behind, *working = validity->left_working;
    if (is_usual(behind[ARM_CANDIDATE], validity->rounds) &&
        !is_usual(behind[ARM_BASE] + behind[ARM_CONTROL], validity->rounds))
        return (Objection){STATUS_FAILED, VERDICT_RED,
                           "the candidate ends while processes that it started still run, and the "
                           "base does not, so their work is not timed",
                           remedy};
    if (is_usual(working[ARM_CANDIDATE], validity->rounds))
        return (Objection){STATUS_INCONCLUSIVE, VERDICT_NONE,
                           "it ends while processes that it started are still at work, so that "
                           "work is not timed",
                           remedy};
    return (Objection){0};
}

const ResponseTally *validity_find_shrunk(const Validity *validity, const char *row) {
    VEC_EACH (response, &validity->responses)
        if (text_equal(response->row, row) && is_usual(response->shrunk, response->rounds))
            return response;
    return NULL;
}

Objection validity_objection(Arena *arena, const Validity *validity, const char *row,
                             const BenchmarkResult *result) {
    const ResponseTally *response = validity_find_shrunk(validity, row);
    if (response)
        return (Objection){STATUS_DIFFERENT, VERDICT_RED,
                           text_format(arena, "the response to %s shrank from %s to %s",
                                       response->request,
                                       quantity_format(arena, response->base, UNIT_BYTES),
                                       quantity_format(arena, response->candidate, UNIT_BYTES)),
                           "check that the candidate still gives the whole response"};
    Objection objection = background_objection(validity);
    if (objection.reason || result->status == STATUS_NEW)
        return result->status == STATUS_NEW ? (Objection){0} : objection;
    VEC_EACH (metric, &result->metrics)
        if (is_suspicious_gain(metric) && is_usual(validity->output_differs, validity->rounds))
            return (Objection){STATUS_DIFFERENT, VERDICT_RED,
                               text_format(arena,
                                           "%s %s, and the candidate prints something else than "
                                           "the base, so it may no longer do the work",
                                           metric->name, change_format(arena, metric->change)),
                               "check what the candidate prints"};
    return (Objection){0};
}
