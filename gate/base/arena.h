// Growable arenas. A function that takes an arena returns memory that lives as long as it does.
#pragma once

#include "base/attributes.h"

#include <stddef.h>

// `Arena arena = {0};` is an empty arena. Running out of memory ends the process with status 2.
typedef struct {
    struct ArenaBlock *blocks;
    struct ArenaCleanup *cleanups;
} Arena;

// Zeroed memory for `count` objects of `size` bytes.
NEVER_NULL void *arena_alloc(Arena *arena, size_t count, size_t size);
NEVER_NULL void *arena_copy(Arena *arena, const void *source, size_t size);

// Ties a library's object to the arena: `release(object)` runs in arena_free, newest first.
void arena_defer(Arena *arena, void (*release)(void *), void *object);

// Frees everything and leaves the arena empty and usable.
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
