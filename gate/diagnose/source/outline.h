// The functions and named constants of a source file, each with a digest that is blind to
// comments, layout and position.
#pragma once

#include "diagnose/source/tokens.h"

#include <stdint.h>

typedef struct {
    const char *name;
    bool is_function;  // else a macro, or a variable outside any function
    size_t first, end; // its tokens
    int first_line, last_line, name_line;
    uint64_t digest;
} Definition;

typedef struct {
    Tokens tokens;
    VEC(Definition) definitions; // by their start; a function may hold others
    uint64_t loose_digest;       // of what lies outside all functions
    Strings classes;             // as the JVM would name them: "com/shop/Cart"
} Outline;

Outline outline_read(Arena *arena, Syntax syntax, const char *text);

// The function with this name that holds the line, else the innermost that does, else the first of
// the name. NULL when there is none. `name` may be NULL.
const Definition *outline_find(const Outline *outline, const char *name, int line);

// Whether the definition uses `name` for something that it does not itself introduce.
bool outline_mentions(const Outline *outline, const Definition *definition, const char *name);
