// Digests of an ELF file's data, with every address replaced by what lies there.
//
// Strings, floating-point constants and jump tables have no symbols. Each counts towards whoever
// refers to it, so that editing one function's message leaves the others' digests alone. Bytes that
// nobody is seen to refer to count for everybody.
#pragma once

#include "footprint/code/instructions.h"
#include "footprint/code/rust_location.h"

typedef struct {
    uint64_t address, size;
    uint64_t width; // of the widest direct read
    bool taken;     // its address is passed around, so it may be read to any length
    const ElfSymbol *user;
    enum { CONSTANT_OPAQUE, CONSTANT_TEXT, CONSTANT_JUMPS, CONSTANT_POINTERS } shape;
    enum { DIGEST_PENDING, DIGEST_OPEN, DIGEST_CIRCULAR, DIGEST_DONE } state;
    uint64_t digest;
} ElfConstant;

typedef struct {
    Arena *arena;
    const ElfImage *image;
    const Strings *own_folders;
    Decoder stubs;
    VEC(ElfConstant) constants;
    RustSources rust_sources;
    int depth;
    uint64_t circular; // the sum over constants that lead back to themselves
} ElfData;

// First note every address that code refers to, with a `width` of 0 when it is taken, then settle.
void elf_data_note(ElfData *data, uint64_t address, uint64_t width, const ElfSymbol *user);
void elf_data_settle(ElfData *data);

// Returns the digest of what lies at the address.
uint64_t elf_data_target(ElfData *data, uint64_t address);
uint64_t elf_data_range(ElfData *data, const ElfSection *section, uint64_t address, uint64_t size);
// Returns the digest of what belongs to no symbol and no constant. Call it last.
uint64_t elf_data_unclaimed(ElfData *data);

// Returns the imported function that a call to the address reaches, or NULL.
const char *elf_data_import(ElfData *data, uint64_t address);

bool elf_is_cold_part(const ElfSymbol *symbol);

// Adds each function's exception table to its digest. `digests` has one for each symbol.
MUST_CHECK bool elf_digest_handlers(ElfData *data, uint64_t *digests);
