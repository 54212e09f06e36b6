#include "report/folded.h"

#include "base/encoding.h"

#include <math.h>

static void add_stacks(Buffer *out, const CallNode *node, const char *callers,
                       FoldedCounts counts) {
    Arena *arena = out->arena;
    const char *name = text_replace(
        arena, encoding_safe_line(arena, node->function ? node->function : "?"), ";", ":");
    const char *stack = *callers ? text_format(arena, "%s;%s", callers, name) : name;
    double base = node->base, candidate = node->candidate;
    VEC_EACH (child, &node->children) {
        base -= child->base;
        candidate -= child->candidate;
    }
    long long before = counts == FOLDED_CANDIDATE ? 0 : llround(fmax(base, 0) * 1e6);
    long long after = counts == FOLDED_BASE ? 0 : llround(fmax(candidate, 0) * 1e6);
    if (counts == FOLDED_BOTH && before + after > 0)
        buffer_format(out, "%s %lld %lld\n", stack, before, after);
    else if (before + after > 0)
        buffer_format(out, "%s %lld\n", stack, before + after);
    VEC_EACH (child, &node->children)
        add_stacks(out, child, stack, counts);
}

void report_folded(Buffer *out, const Explanation *explanation, FoldedCounts counts) {
    VEC_EACH (top, &explanation->tree.children)
        add_stacks(out, top, "", counts);
}
