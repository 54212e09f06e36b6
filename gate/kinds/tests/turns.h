// One test in one round. The arms' processes live side by side and take turns, an iteration each,
// so that all meet the same machine; an iteration is a few milliseconds of repetitions.
#pragma once

#include "kinds/tests/conversation.h"

typedef struct {
    int iterations, repetitions; // 0 to choose them
    Warmup warmup;
    double seconds;      // of measured iterations in each arm, when they are chosen
    double least_warmup; // seconds in each arm before an automatic warm-up may end
    bool untimed;        // one iteration will do, if it fills `seconds`
} Effort;

// One arm's part. The caller sets the first two members.
typedef struct {
    Conversation *conversation;
    const char *key;
    Reply end;           // REPLY_DONE when it was measured
    Numbers body, whole; // seconds per repetition, by iteration, warm-up included
    double time, with_fixtures, with_warmup;
} Player;

typedef struct {
    Player players[ARM_COUNT];
    size_t count;
    Figure figure;
    int repetitions;
    size_t warmup; // iterations
    bool steady;
} Turns;

MUST_CHECK bool turns_play(Arena *arena, const Effort *effort, Turns *turns, Error *error);

// Sets each measured player's values from the iterations after the warm-up.
void turns_summarise(Arena *arena, Turns *turns);
