// Names, files and lines for addresses in native code. Each module is read once.
#pragma once

#include "trace/profile/profile.h"
#include "trace/profile/unwind.h"

typedef VEC(Frame) Frames;

// `Symbols symbols = {.arena = arena};` Freeing the arena closes the files.
typedef struct {
    Arena *arena;
    VEC(struct SymbolFile *) files;
    VEC(Frames) places;
    Map file_index, place_index;
} Symbols;

// The function at an address and then those inlined there, outermost first. Never empty: code
// without a symbol is named after its module.
Frames symbols_resolve(Symbols *symbols, CodeAddress address);

// The name that a programmer would know: demangled, without parameters or compiler's suffixes.
NEVER_NULL const char *symbol_readable_name(Arena *arena, const char *symbol);
