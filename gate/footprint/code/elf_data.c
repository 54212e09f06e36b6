#include "footprint/code/elf_data.h"

#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"

#include <string.h>

// How far a constant is followed through those that start inside it.
#define OVERLAP_LIMIT 4096
#define NESTING_LIMIT 200
#define SHORT_TEXT 3

static uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

bool elf_is_cold_part(const ElfSymbol *symbol) {
    return symbol->function && strstr(symbol->name, ".cold");
}

void elf_data_note(ElfData *data, uint64_t address, uint64_t width, const ElfSymbol *user) {
    const ElfSection *section = elf_section_at(data->image, address);
    if (section && section->role == SECTION_DATA && section->bytes &&
        !elf_symbol_at(data->image, address))
        VEC_PUSH(data->arena, &data->constants,
                 (ElfConstant){.address = address, .width = width, .taken = !width, .user = user});
}

static void merge_constants(ElfData *data) {
    elf_sort(&data->constants);
    size_t kept = 0;
    VEC_EACH (constant, &data->constants) {
        ElfConstant *before = kept ? &data->constants.items[kept - 1] : NULL;
        if (!before || before->address != constant->address) {
            data->constants.items[kept++] = *constant;
            continue;
        }
        before->taken |= constant->taken;
        before->width = constant->width > before->width ? constant->width : before->width;
        before->user = before->user == constant->user ? before->user : NULL;
    }
    data->constants.count = kept;
}

// Narrows a range to its first and last byte that is neither padding nor part of a pointer.
static void trim_padding(const ElfData *data, const ElfSection *section, uint64_t *start,
                         uint64_t *end) {
    size_t first = elf_first_from(&data->image->pointers, *start);
    size_t last = elf_first_from(&data->image->pointers, *end);
    uint64_t head = first < last ? data->image->pointers.items[first].address : *end;
    while (*start < head && *elf_bytes_at(section, *start) == 0)
        ++*start;
    uint64_t tail = first < last ? data->image->pointers.items[last - 1].address + 8 : *start;
    while (*end > tail && *elf_bytes_at(section, *end - 1) == 0)
        --*end;
}

static uint64_t jump_target(const ElfSection *section, uint64_t table, uint64_t offset) {
    Cursor entry = {.bytes = elf_bytes_at(section, table + offset), .size = 4};
    return table + sign_extend(cursor_little(&entry, 4), 4);
}

static uint64_t jump_table_size(const ElfData *data, const ElfSection *section,
                                const ElfConstant *table, uint64_t room) {
    uint64_t size = 0;
    for (; table->user && size + 4 <= room; size += 4) {
        // A case that cannot happen points just past the function.
        uint64_t target = jump_target(section, table->address, size);
        const ElfSymbol *symbol = elf_symbol_at(data->image, target);
        if (target - table->user->address > table->user->size &&
            !(symbol && elf_is_cold_part(symbol)))
            break;
    }
    return size >= 8 ? size : 0;
}

static bool is_blank(const uint8_t *bytes, uint64_t start, uint64_t end) {
    while (start < end && bytes[start] == 0)
        start++;
    return start >= end;
}

// With its NUL; 0 when the bytes are not text. A table of small numbers starts like a very short
// string, but has more before the next constant, which `room` reaches.
static uint64_t text_size(const uint8_t *bytes, uint64_t room, uint64_t reach) {
    for (uint64_t i = 0; i < smaller(reach, room + OVERLAP_LIMIT); i++) {
        if (bytes[i] == 0)
            return i >= SHORT_TEXT || is_blank(bytes, i, room) ? i + 1 : 0;
        if (bytes[i] < ' ' && !strchr("\t\n\r\033", bytes[i]))
            break;
    }
    return 0;
}

// `room` reaches to the next constant, `reach` to the next symbol, and `stretch` to the next
// constant that is plainly not part of this one.
static void measure_constant(const ElfData *data, const ElfSection *section, ElfConstant *constant,
                             uint64_t room, uint64_t reach, uint64_t stretch) {
    uint64_t start = constant->address, size;
    if (elf_pointer_at(data->image, start)) {
        constant->shape = CONSTANT_POINTERS;
        size = room;
    } else if ((size = jump_table_size(data, section, constant, room))) {
        constant->shape = CONSTANT_JUMPS;
    } else if ((size = text_size(elf_bytes_at(section, start), room, reach))) {
        constant->shape = CONSTANT_TEXT;
    } else {
        size = smaller(stretch, room + OVERLAP_LIMIT);
    }
    uint64_t end = start + size;
    if (constant->shape == CONSTANT_POINTERS || constant->shape == CONSTANT_OPAQUE)
        trim_padding(data, section, &start, &end);
    constant->size = end - constant->address;
}

void elf_data_settle(ElfData *data) {
    const ElfImage *image = data->image;
    VEC_EACH (pointer, &image->pointers)
        if (!pointer->symbol)
            elf_data_note(data, pointer->target, 0, NULL);
    merge_constants(data);
    uint64_t next = UINT64_MAX, next_distinct = UINT64_MAX;
    for (size_t i = data->constants.count; i-- > 0;) {
        ElfConstant *constant = &data->constants.items[i];
        uint64_t start = constant->address;
        const ElfSection *section = elf_section_at(image, start);
        uint64_t end = section->address + section->size;
        size_t symbol = elf_first_from(&image->symbols, start);
        if (symbol < image->symbols.count)
            end = smaller(end, image->symbols.items[symbol].address);
        if (constant->taken)
            measure_constant(data, section, constant, smaller(end, next) - start, end - start,
                             smaller(end, next_distinct) - start);
        if (constant->width > constant->size)
            constant->size = smaller(constant->width, end - start);
        next = start;
        // Small numbers look like very short strings.
        if (constant->shape != CONSTANT_OPAQUE && constant->size > SHORT_TEXT)
            next_distinct = start;
    }
}

static uint64_t digest_pointer(ElfData *data, const ElfPointer *pointer) {
    uint64_t digest = digest_number(HASH_START, pointer->type);
    if (pointer->symbol)
        return digest_number(digest_text(digest, pointer->symbol), pointer->target);
    return digest_number(digest, elf_data_target(data, pointer->target));
}

uint64_t elf_data_range(ElfData *data, const ElfSection *section, uint64_t address, uint64_t size) {
    uint64_t digest = digest_number(HASH_START, size), end = address + size;
    if (!section->bytes)
        return digest;
    const ElfImage *image = data->image;
    for (size_t i = elf_first_from(&image->pointers, address);
         i < image->pointers.count && image->pointers.items[i].address < end; i++) {
        const ElfPointer *pointer = &image->pointers.items[i];
        if (pointer->address > address)
            digest = digest_content(digest, elf_bytes_at(section, address),
                                    pointer->address - address, data->own_folders);
        digest = digest_number(digest, digest_pointer(data, pointer));
        address = smaller(pointer->address + 8, end);
    }
    return digest_content(digest, elf_bytes_at(section, address), end - address, data->own_folders);
}

static uint64_t digest_constant(ElfData *data, const ElfSection *section, ElfConstant *constant) {
    if (constant->state == DIGEST_DONE)
        return constant->digest;
    if (constant->state != DIGEST_PENDING) {
        constant->state = DIGEST_CIRCULAR;
        return 0;
    }
    constant->state = DIGEST_OPEN;
    uint64_t digest = HASH_START;
    if (constant->shape == CONSTANT_JUMPS) {
        for (uint64_t at = 0; at + 4 <= constant->size; at += 4)
            digest = digest_number(
                digest, elf_data_target(data, jump_target(section, constant->address, at)));
    } else if (!rust_location_digest(data->arena, &data->rust_sources, data->image,
                                     data->own_folders, constant->address, constant->size,
                                     &digest)) {
        digest = elf_data_range(data, section, constant->address, constant->size);
    }
    // The other members of its circle were digested without it.
    if (constant->state == DIGEST_CIRCULAR)
        data->circular += digest;
    constant->state = DIGEST_DONE;
    return constant->digest = digest;
}

static const ElfPointer *slot_of_stub(ElfData *data, const ElfSection *section, uint64_t address) {
    uint64_t end = smaller(address + 16, section->address + section->size);
    decoder_read(&data->stubs, &(Stretch){section, NULL, address, end});
    VEC_EACH (instruction, &data->stubs.instructions)
        if (instruction->use_count && instruction->uses[0].width)
            return elf_pointer_at(data->image, instruction->uses[0].target);
    return NULL;
}

static const ElfPointer *slot_at(ElfData *data, uint64_t address) {
    const ElfSection *section = elf_section_at(data->image, address);
    if (section && section->role == SECTION_STUBS && section->bytes)
        return slot_of_stub(data, section, address);
    return section && section->role == SECTION_SLOTS ? elf_pointer_at(data->image, address) : NULL;
}

const char *elf_data_import(ElfData *data, uint64_t address) {
    const ElfPointer *slot = slot_at(data, address);
    return slot ? slot->symbol : NULL;
}

static uint64_t digest_place(const char *name, uint64_t offset) {
    return digest_number(digest_text(HASH_START, name), offset);
}

static uint64_t digest_target(ElfData *data, uint64_t address) {
    const ElfImage *image = data->image;
    const ElfSection *section = elf_section_at(image, address);
    if (!section) {
        section = elf_section_at(image, address - 1);
        return section ? digest_text(HASH_START, section->name) : digest_place("", address);
    }
    const ElfPointer *slot = slot_at(data, address);
    if (slot)
        return digest_pointer(data, slot);
    size_t index = elf_first_from(&data->constants, address);
    if (index < data->constants.count && data->constants.items[index].address == address)
        return digest_constant(data, section, &data->constants.items[index]);
    const ElfSymbol *symbol = elf_symbol_up_to(image, address);
    if (symbol && symbol->section == section)
        return digest_place(symbol->name, address - symbol->address);
    uint64_t offset = address - section->address;
    if (section->role == SECTION_SLOTS)
        return elf_data_range(data, section, address, smaller(8, section->size - offset));
    return digest_place(section->name, offset);
}

uint64_t elf_data_target(ElfData *data, uint64_t address) {
    // What is nested deeper stays pending, and so ends up among the unclaimed.
    if (data->depth >= NESTING_LIMIT)
        return 0;
    data->depth++;
    uint64_t digest = digest_target(data, address);
    data->depth--;
    return digest;
}

static uint64_t digest_gap(ElfData *data, const ElfSection *section, uint64_t start, uint64_t end) {
    if (start >= end)
        return 0;
    trim_padding(data, section, &start, &end);
    return start < end ? digest_number(elf_data_range(data, section, start, end - start), 0) : 0;
}

static uint64_t unclaimed_in(ElfData *data, const ElfSection *section) {
    const ElfImage *image = data->image;
    uint64_t at = section->address, end = at + section->size, sum = 0;
    size_t symbol = elf_first_from(&image->symbols, at);
    size_t constant = elf_first_from(&data->constants, at);
    for (;;) {
        uint64_t named = symbol < image->symbols.count ? image->symbols.items[symbol].address : end;
        uint64_t unnamed =
            constant < data->constants.count ? data->constants.items[constant].address : end;
        uint64_t start = smaller(smaller(named, unnamed), end);
        sum += digest_gap(data, section, at, start);
        if (start == end)
            return sum;
        uint64_t size = named < unnamed ? image->symbols.items[symbol++].size
                                        : data->constants.items[constant++].size;
        at = start + size > at ? start + size : at;
    }
}

uint64_t elf_data_unclaimed(ElfData *data) {
    uint64_t sum = 0;
    VEC_EACH (section, &data->image->sections)
        if (section->role == SECTION_DATA && section->bytes)
            sum += unclaimed_in(data, section);
    VEC_EACH (constant, &data->constants)
        if (constant->state == DIGEST_PENDING)
            sum += elf_data_target(data, constant->address);
    return sum + data->circular;
}
