// Where the value of an arm64 register goes within a function.
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define ARM64_NOP 0xd503201f

typedef enum {
    ARM64_PLAIN,
    ARM64_CALL,
    ARM64_JUMP,
    ARM64_CONDITIONAL_JUMP,
    ARM64_LITERAL
} Arm64Role;

typedef struct {
    uint32_t word;
    Arm64Role role;     // an indirect call or jump is plain here; a literal is data
    size_t destination; // of a jump, as an index; past the end when it leaves the function
    bool is_destination;
    size_t walk;      // the last one that came here
    uint64_t holders; // of its value then, as bits
} Arm64Word;

typedef struct {
    Arena *arena;
    Arm64Word *words;
    size_t count, walks;
    Indexes orphans; // reached by no jump or instruction before: the cases of a jump table
    Indexes users;
    VEC(struct Arm64Step) steps;
} Arm64Flow;

static inline uint32_t arm64_field(uint32_t word, unsigned shift, unsigned bits) {
    return word >> shift & ((UINT32_C(1) << bits) - 1);
}

static inline uint64_t arm64_signed_field(uint32_t word, unsigned shift, unsigned bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (arm64_field(word, shift, bits) ^ sign) - sign;
}

static inline bool arm64_matches(uint32_t word, uint32_t mask, uint32_t value) {
    return (word & mask) == value;
}

static inline bool arm64_is_access(uint32_t word) {
    return arm64_matches(word, 0x0a000000, 0x08000000);
}

static inline bool arm64_is_vector_access(uint32_t word) {
    return arm64_field(word, 26, 1);
}

// Sets `users` to the instructions that may get the result of the one at `index` as their base or
// first operand, by way of copies and the stack. In doubt it loses sight of the value.
void arm64_find_users(Arm64Flow *flow, size_t index);
