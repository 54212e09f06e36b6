// Rust's `Location` of a panic is a file's name, with its length, and then a line and a column. The
// line changes with every edit above it, and takes no time, so its text stands for its number.
#pragma once

#include "base/map.h"
#include "footprint/code/elf_image.h"

typedef struct {
    Map indexes; // by a file's name
    VEC(Strings) lines;
} RustSources;

// Digests a constant that has the form of a `Location` and points at a place in a file of the tree,
// which is the first of `own_folders`. Returns false for any other. `sources` starts zeroed.
bool rust_location_digest(Arena *arena, RustSources *sources, const ElfImage *image,
                          const Strings *own_folders, uint64_t address, uint64_t size,
                          uint64_t *digest);
