#include "footprint/code/arm64_flow.h"

#define FIRST_CALLEE_SAVED 19
#define FRAME_POINTER 29
#define STACK_POINTER 31
#define ON_STACK 32 // a holder of the value, beside the registers

typedef struct Arm64Step {
    size_t index;
    unsigned holder;
    uint64_t slot; // the base and offset of ON_STACK
} Step;

typedef struct {
    unsigned count, registers[2];
    uint64_t slot; // of the first
    bool loads;
} StackAccess;

// It errs towards yes.
static bool overwrites(uint32_t word, unsigned number) {
    bool is_first = arm64_field(word, 0, 5) == number;
    if (arm64_is_access(word)) { // a load or store
        bool is_pair = !arm64_field(word, 28, 1);
        bool is_store = !arm64_field(word, 22, 2) && arm64_matches(word, 0x3b000000, 0x39000000);
        return !arm64_is_vector_access(word) && !is_store &&
               (is_first || (is_pair && arm64_field(word, 10, 5) == number));
    }
    if (arm64_matches(word, 0x0e000000,
                      0x0e000000)) // only conversions and moves leave the vector unit
        return is_first && (arm64_matches(word, 0xbfe0ec00, 0x0e002c00) ||
                            ((arm64_matches(word, 0x5f20fc00, 0x1e200000) ||
                              arm64_matches(word, 0x5f200000, 0x1e000000)) &&
                             0x73 >> arm64_field(word, 16, 3) & 1));
    return is_first && !arm64_matches(word, 0x1fe00000, 0x1a400000); // CCMP has flags there
}

// BR, BLR, RET and their kin.
static bool is_indirect(uint32_t word) {
    return arm64_matches(word, 0xfe000000, 0xd6000000);
}

static bool is_call(const Arm64Word *each) {
    return each->role == ARM64_CALL ||
           (is_indirect(each->word) && arm64_field(each->word, 21, 3) == 1);
}

static bool has_destination(const Arm64Word *each) {
    return each->role == ARM64_JUMP || each->role == ARM64_CONDITIONAL_JUMP;
}

static bool ends_block(const Arm64Word *each) {
    return each->role == ARM64_JUMP || (is_indirect(each->word) && !is_call(each));
}

static void go_to(Arm64Flow *flow, Step step) {
    if (step.index >= flow->count)
        return;
    Arm64Word *next = &flow->words[step.index];
    if (next->walk != flow->walks)
        next->holders = 0;
    next->walk = flow->walks;
    if (next->role != ARM64_LITERAL && step.holder != STACK_POINTER &&
        !(next->holders >> step.holder & 1))
        VEC_PUSH(flow->arena, &flow->steps, step);
    next->holders |= UINT64_C(1) << step.holder;
}

// Whole registers that are stored to the stack or loaded from it, one or a pair.
static StackAccess stack_access(uint32_t word) {
    uint64_t base = arm64_field(word, 5, 5);
    bool is_pair = arm64_matches(word, 0xff800000, 0xa9000000);
    if ((base != STACK_POINTER && base != FRAME_POINTER) ||
        (!is_pair && !arm64_matches(word, 0xff800000, 0xf9000000)))
        return (StackAccess){0};
    return (StackAccess){
        1 + is_pair,
        {arm64_field(word, 0, 5), arm64_field(word, 10, 5)},
        (base << 32) + (is_pair ? arm64_signed_field(word, 15, 7) : arm64_field(word, 10, 12)),
        arm64_field(word, 22, 1)};
}

// Follows a copy of the value, and says whether the step's own holder keeps it.
static bool pass_on(Arm64Flow *flow, Step step) {
    const Arm64Word *each = &flow->words[step.index];
    uint32_t word = each->word;
    StackAccess access = stack_access(word);
    for (unsigned i = 0; i < access.count; i++) {
        if (step.holder == ON_STACK && step.slot == access.slot + i) {
            if (!access.loads)
                return false;
            go_to(flow, (Step){step.index + 1, access.registers[i]});
        } else if (!access.loads && access.registers[i] == step.holder) {
            go_to(flow, (Step){step.index + 1, ON_STACK, access.slot + i});
        }
    }
    if (step.holder == ON_STACK || (access.count && !access.loads))
        return true;
    if (arm64_matches(word, 0xffe0ffe0, 0xaa0003e0) &&
        arm64_field(word, 16, 5) == step.holder) // MOV
        go_to(flow, (Step){step.index + 1, arm64_field(word, 0, 5)});
    if (is_call(each))
        return step.holder >= FIRST_CALLEE_SAVED;
    return has_destination(each) || is_indirect(word) || !overwrites(word, step.holder);
}

static void find_orphans(Arm64Flow *flow) {
    bool is_reached = true;
    for (size_t i = 0; i < flow->count; i++) {
        const Arm64Word *each = &flow->words[i];
        if (!is_reached && !each->is_destination && each->word != ARM64_NOP)
            VEC_PUSH(flow->arena, &flow->orphans, i);
        if (each->word != ARM64_NOP || each->is_destination)
            is_reached = !ends_block(each);
    }
}

void arm64_find_users(Arm64Flow *flow, size_t index) {
    if (!flow->walks++)
        find_orphans(flow);
    flow->users.count = 0;
    go_to(flow, (Step){index + 1, arm64_field(flow->words[index].word, 0, 5)});
    while (flow->steps.count) {
        Step step = flow->steps.items[--flow->steps.count];
        const Arm64Word *each = &flow->words[step.index];
        if (arm64_field(each->word, 5, 5) == step.holder)
            VEC_PUSH(flow->arena, &flow->users, step.index);
        if (!pass_on(flow, step))
            continue;
        if (!ends_block(each))
            go_to(flow, (Step){step.index + 1, step.holder, step.slot});
        if (has_destination(each))
            go_to(flow, (Step){each->destination, step.holder, step.slot});
        if (arm64_matches(each->word, 0xfffffc1f, 0xd61f0000)) // BR
            VEC_EACH (orphan, &flow->orphans)
                go_to(flow, (Step){*orphan, step.holder, step.slot});
    }
}
