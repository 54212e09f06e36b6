// What an ELF file puts into memory: its sections, symbols and pointers, each by address.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

typedef enum {
    SECTION_CODE,
    SECTION_DATA,    // variables and constants, which code finds by their own addresses
    SECTION_LIST,    // walked from end to end, as constructors are, or of unknown use
    SECTION_STUBS,   // the procedure linkage table
    SECTION_SLOTS,   // the global offset table
    SECTION_DERIVED, // follows from the rest, or is covered in another way
} SectionRole;

// Each of these three starts with its address, for elf_first_from.
typedef struct {
    uint64_t address, size, file_offset, alignment;
    const char *name;
    SectionRole role;
    const uint8_t *bytes; // NULL when it starts out as zeros
} ElfSection;

// Symbols do not overlap, and each lies within one section.
typedef struct {
    uint64_t address, size;
    const char *name; // unique; one that is local to a source file is `name (file.c)`
    const ElfSection *section;
    bool function;
} ElfSymbol;

// A word that the loader fills: with `symbol` + `target`, or with the address `target`.
typedef struct {
    uint64_t address, target;
    const char *symbol;
    uint64_t type;
} ElfPointer;

// Where a Go program's read-only data of each kind starts. Each reaches to the next.
typedef struct {
    uint64_t types, strings, closures, masks;
    bool is_test;
} GoLayout;

typedef struct {
    Bytes content;
    unsigned machine; // EM_X86_64 or EM_AARCH64
    GoLayout
        go; // zero in any other program. Go's has no pointers here, and its runtime no functions
    bool fixed; // not position-independent, so any number may be an address
    uint64_t thread_local_size;
    VEC(ElfSection) sections;
    VEC(ElfSymbol) symbols;
    VEC(ElfPointer) pointers;
    Strings loader_settings; // libraries needed, search paths, flags
    Strings exported;        // the names of variables that other files can see
} ElfImage;

// Fails, with a clause such as "has no symbols", when the file's functions cannot be told apart.
MUST_CHECK bool elf_image_read(Arena *arena, const char *path, ElfImage *image, Error *error);

// Digests any 64-bit ELF file's loaded bytes, less its build id. Returns false for other content.
bool elf_digest_loaded(Bytes content, const Strings *own_folders, uint64_t *digest);

// The index of the first item at or after `address`, in a VEC sorted by address.
#define elf_first_from(vec, address)                                                               \
    elf_search((vec)->items, (vec)->count, sizeof *(vec)->items, address)
size_t elf_search(const void *items, size_t count, size_t item_size, uint64_t address);
#define elf_sort(vec) elf_sort_items((vec)->items, (vec)->count, sizeof *(vec)->items)
void elf_sort_items(void *items, size_t count, size_t item_size);

// Each gives NULL when there is none.
const ElfSection *elf_section_at(const ElfImage *image, uint64_t address);
const ElfSection *elf_section_named(const ElfImage *image, const char *name);
const ElfSymbol *elf_symbol_at(const ElfImage *image, uint64_t address);
const ElfSymbol *elf_symbol_up_to(const ElfImage *image, uint64_t address);
const ElfPointer *elf_pointer_at(const ElfImage *image, uint64_t address);

// Returns the bytes at an address that lies in the section.
const uint8_t *elf_bytes_at(const ElfSection *section, uint64_t address);
