// Code cut into named parts, each with a digest that is blind to comments, line numbers, addresses
// and the arm's folder. Two builds agree on a part's digest when it would do the same work.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

typedef enum {
    PART_FUNCTION, // matters to whoever calls it
    PART_DATA,     // a table or a declaration: matters to all, unless only one side has it
    PART_FRAME,    // whatever has no name of its own: always matters
} PartKind;

typedef struct {
    const char *name; // unique within its file
    PartKind kind;
    uint64_t digest;
    uint64_t address; // of a native function, as its symbol gives it
    bool at_load;     // a function that runs whenever its file is loaded
} CodePart;
typedef VEC(CodePart) CodeParts;

// An x86-64 or arm64 executable or shared library with a symbol table. A function's digest covers
// what was inlined into it, its cold part, and the unnamed constants that it uses. `own_folders`
// are paths that differ between arms for no better reason than where they were built.
MUST_CHECK bool code_of_elf(Arena *arena, const char *path, const Strings *own_folders,
                            CodeParts *parts, Error *error);

// A part's name for a person to read, with C++ and Rust symbols demangled. It may not be unique.
NEVER_NULL const char *code_readable_name(Arena *arena, const char *name);

// Appends the parts of a JVM class file. A method is named as in `org.x.Parser.next(I)V`.
MUST_CHECK bool code_of_class(Arena *arena, Bytes file, const char **class_name, CodeParts *parts,
                              Error *error);
