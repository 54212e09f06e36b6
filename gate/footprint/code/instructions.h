// Machine code of any known processor, as instructions with their addresses set apart.
#pragma once

#include "footprint/code/elf_image.h"

typedef struct {
    uint64_t target;
    uint64_t width; // at least the bytes read there; 0 when the address is taken or jumped to
} AddressUse;

typedef struct {
    uint64_t digest; // without its addresses and `number`
    AddressUse uses[2];
    size_t use_count;
    uint64_t number;
    bool loads_number;   // it only puts `number` into a register or into memory
    bool third_argument; // and that is the register of a call's third argument
    bool branch;         // to `uses[0]`, which need not be counted if it is within the function
    bool padding;        // a no-op or a trap, as put between functions
} Instruction;
typedef VEC(Instruction) Instructions;

typedef struct {
    const ElfSection *section;
    const ElfSymbol *symbol; // NULL for code between symbols
    uint64_t start, end;
} Stretch;

typedef struct {
    Arena *arena;
    const ElfImage *image;
    uint64_t whole_file; // the digest of an instruction whose address cannot be worked out
    Instructions instructions;
} Decoder;

MUST_CHECK bool decoder_open(Arena *arena, const ElfImage *image, const Strings *own_folders,
                             Decoder *decoder, Error *error);

// Replaces the decoder's instructions. Returns false when it meets bytes that are no instruction:
// the last item then stands for all the rest.
bool decoder_read(Decoder *decoder, const Stretch *code);
