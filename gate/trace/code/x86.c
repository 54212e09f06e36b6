// Lengths follow the opcode maps in volume 2, appendix A, of Intel's Software Developer's Manual.
#include "trace/code/x86.h"

#include "trace/code/cursor.h"

#include <string.h>

#define LONGEST_INSTRUCTION 15

// What follows each opcode:
//   .  nothing          m  a ModRM byte      x  not an instruction    p  it is a prefix
//   b  a byte           B  ModRM and a byte  j  a byte's branch       J  a four-byte branch
//   z  2 or 4 bytes     Z  ModRM and those   w  2 bytes               e  3 bytes
//   v  2, 4 or 8 bytes  o  an address        f, F  as B and Z for TEST, else as m
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbB...."
                                     "jjjjjjjjjjjjjjjj"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..bx."
                                     "mmmmxxx.mmmmmmmm"
                                     "jjjjbbbbJJxj...."
                                     "p.pp..fF......mm";

static const char two_byte_forms[] = "mmmmx.....x.xm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmxxmmmm"
                                     "JJJJJJJJJJJJJJJJ"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

enum { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };

typedef struct {
    uint64_t map, opcode;
    uint64_t selector; // the prefix that picks among vector instructions
    bool wide, short_operand, short_address;
    size_t vector_width;
} Opcode;

static uint64_t read_prefixes(Cursor *code, Opcode *opcode) {
    for (;;) {
        uint64_t byte = cursor_little(code, 1);
        if (one_byte_forms[byte] != 'p')
            return byte;
        opcode->wide = (byte & 0xf8) == 0x48;
        opcode->short_operand |= byte == 0x66;
        opcode->short_address |= byte == 0x67;
        if (byte == 0xf3 || byte == 0xf2)
            opcode->selector = byte == 0xf3 ? PREFIX_F3 : PREFIX_F2;
    }
}

static Opcode read_opcode(Cursor *code) {
    Opcode opcode = {.vector_width = 16};
    uint64_t byte = read_prefixes(code, &opcode);
    // AMD's XOP instructions start as POP does, and go on as no POP can.
    bool extended = byte == 0x8f && cursor_has_more(code) && code->bytes[code->at] & 0x18;
    if (byte == 0x0f) {
        byte = cursor_little(code, 1);
        opcode.map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        opcode.opcode = opcode.map == 1 ? byte : cursor_little(code, 1);
    } else if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || extended) {
        opcode.map = byte == 0xc5 ? 1 : cursor_little(code, 1) & (byte == 0x62 ? 0x07 : 0x1f);
        uint64_t details = cursor_little(code, 1);
        opcode.selector = details & 3;
        opcode.vector_width = byte == 0x62 ? 64 : details & 4 ? 32 : 16;
        cursor_take(code, byte == 0x62);
        opcode.opcode = cursor_little(code, 1);
        code->failed |= opcode.map == 0;
    } else {
        opcode.opcode = byte;
    }
    return opcode;
}

static char form_of(const Opcode *opcode) {
    if (opcode->map <= 1)
        return (opcode->map == 0 ? one_byte_forms : two_byte_forms)[opcode->opcode];
    static const char later_maps[] = "xxmBxmmxBmZx";
    return later_maps[opcode->map < 11 ? opcode->map : 11];
}

static size_t operand_width(const Opcode *opcode) {
    uint64_t code = opcode->opcode;
    if (opcode->map == 0)
        return code == 0x8d ? 0 : code >= 0xd8 && code <= 0xdf ? 10 : opcode->wide ? 8 : 4;
    bool scalar =
        opcode->map == 1 && (code == 0x10 || (code >= 0x51 && code <= 0x5f) || code == 0x2a ||
                             code == 0x2c || code == 0x2d || code == 0xc2);
    if (scalar && code != 0x5b && opcode->selector >= PREFIX_F3)
        return opcode->selector == PREFIX_F3 && code != 0x2a ? 4 : 8;
    if (opcode->map == 1 && (code == 0x2e || code == 0x2f || code == 0x6e || code == 0x7e))
        return 8;
    return opcode->vector_width;
}

static X86Field take_field(Cursor *code, size_t size) {
    X86Field field = {code->at, size};
    cursor_take(code, size);
    return field;
}

// Returns the ModRM byte's middle field.
static uint64_t read_operand(Cursor *code, const Opcode *opcode, X86Instruction *instruction) {
    uint64_t byte = cursor_little(code, 1), mode = byte >> 6, base = byte & 7;
    if (mode != 3) {
        instruction->relative_displacement = mode == 0 && base == 5;
        if (instruction->relative_displacement)
            instruction->width = operand_width(opcode);
        if (base == 4)
            base = cursor_little(code, 1) & 7;
        instruction->displacement = take_field(code, mode == 1                ? 1
                                                     : mode == 2 || base == 5 ? 4
                                                                              : 0);
    }
    return byte >> 3 & 7;
}

static size_t immediate_size(char form, const Opcode *opcode, uint64_t extension) {
    size_t word = opcode->short_operand && !opcode->wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return opcode->wide ? 8 : word;
    case 'o':
        return opcode->short_address ? 4 : 8;
    case 'f':
        return extension < 2 ? 1 : 0;
    case 'F':
        return extension < 2 ? word : 0;
    default:
        return 0;
    }
}

bool x86_decode(const uint8_t *bytes, size_t size, X86Instruction *instruction) {
    Cursor code = {.bytes = bytes, .size = size < LONGEST_INSTRUCTION ? size : LONGEST_INSTRUCTION};
    *instruction = (X86Instruction){0};
    Opcode opcode = read_opcode(&code);
    char form = form_of(&opcode);
    if (form == 'x')
        return false;
    uint64_t extension = strchr("mBZfF", form) ? read_operand(&code, &opcode, instruction) : 0;
    instruction->immediate = take_field(&code, immediate_size(form, &opcode, extension));
    instruction->branch = form == 'j' || form == 'J';
    instruction->padding = opcode.map == 0 ? opcode.opcode == 0x90 || opcode.opcode == 0xcc
                                           : opcode.map == 1 && opcode.opcode == 0x1f;
    instruction->size = code.at;
    return !code.failed;
}
