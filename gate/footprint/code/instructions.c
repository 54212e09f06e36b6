#include "footprint/code/instructions.h"

#include "footprint/code/arm64.h"
#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"
#include "footprint/code/x86.h"

#include <elf.h>

#define MOV_EDX 0xba

bool decoder_open(Arena *arena, const ElfImage *image, const Strings *own_folders, Decoder *decoder,
                  Error *error) {
    *decoder = (Decoder){arena, image};
    if (image->machine == EM_X86_64)
        return x86_load(error);
    return elf_digest_loaded(image->content, own_folders, &decoder->whole_file) ||
           FAIL(error, ERROR_INPUT, "has damaged section headers");
}

static bool is_mov_of_number(const uint8_t *bytes) {
    bytes += (*bytes & 0xf0) == 0x40;
    return (*bytes & 0xf8) == 0xb8 || *bytes == 0xc7;
}

// Go's compiler reaches every address from the instruction pointer, so its numbers are only that.
static bool may_be_address(const ElfImage *image, X86Field field, uint64_t value) {
    return image->fixed && !image->go.types && field.size >= 4 &&
           (elf_section_at(image, value) || elf_section_at(image, value - 1));
}

static Instruction from_x86(const ElfImage *image, const uint8_t *bytes, uint64_t address,
                            const X86Instruction *x86) {
    Instruction result = {
        hash_bytes(HASH_START, bytes, x86->size - x86->displacement.size - x86->immediate.size),
        .branch = x86->branch && x86->immediate.size, .padding = x86->padding};
    for (int is_immediate = 0; is_immediate <= 1; is_immediate++) {
        X86Field field = is_immediate ? x86->immediate : x86->displacement;
        if (!field.size)
            continue;
        Cursor cursor = {.bytes = bytes + field.at, .size = field.size};
        uint64_t value = sign_extend(cursor_little(&cursor, field.size), field.size);
        if (is_immediate ? x86->branch : x86->relative_displacement) {
            result.uses[result.use_count++] =
                (AddressUse){address + x86->size + value, is_immediate ? 0 : x86->width};
        } else if (may_be_address(image, field, value)) {
            result.uses[result.use_count++] = (AddressUse){value};
        } else if (is_immediate && !result.use_count && is_mov_of_number(bytes)) {
            result.number = value;
            result.loads_number = true;
            result.third_argument = *bytes == MOV_EDX;
        } else {
            result.digest = digest_number(result.digest, value);
        }
    }
    return result;
}

// Returns the address at which it stops.
static uint64_t read_x86(Decoder *decoder, const Stretch *code) {
    uint64_t at = code->start;
    for (X86Instruction x86; at < code->end; at += x86.size) {
        const uint8_t *bytes = elf_bytes_at(code->section, at);
        if (!x86_decode(bytes, code->end - at, &x86))
            break;
        VEC_PUSH(decoder->arena, &decoder->instructions, from_x86(decoder->image, bytes, at, &x86));
    }
    return at;
}

bool decoder_read(Decoder *decoder, const Stretch *code) {
    decoder->instructions.count = 0;
    uint64_t stop =
        decoder->image->machine == EM_X86_64 ? read_x86(decoder, code) : arm64_read(decoder, code);
    if (stop < code->end)
        VEC_PUSH(decoder->arena, &decoder->instructions,
                 (Instruction){
                     hash_bytes(HASH_START, elf_bytes_at(code->section, stop), code->end - stop)});
    return stop >= code->end;
}
