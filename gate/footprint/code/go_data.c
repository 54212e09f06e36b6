#include "footprint/code/go_data.h"

#include "footprint/code/digest.h"
#include "footprint/code/go_type.h"

#define WORD 8
#define FARTHEST_FIELD 65536
#define TYPE_HEAD_SIZE 48
#define DEPTH_LIMIT 4000

// A symbol, a type, or what lies between one address that is referred to and the next.
typedef struct GoObject {
    uint64_t address, size;
    const ElfSymbol *symbol;
    size_t visit, lowest; // as in Tarjan's search for circles; 0 before the first
    bool closed;
    uint64_t digest;
} GoObject;

static bool is_within(uint64_t address, uint64_t start, uint64_t end) {
    return address >= start && address < end;
}

static bool is_string(const ElfImage *image, uint64_t address) {
    return is_within(address, image->go.strings, image->go.closures);
}

static bool holds_data(const ElfSection *section) {
    return section && (section->role == SECTION_DATA || section->role == SECTION_LIST);
}

// A word is taken for a pointer by its value. Where a number is likelier, it must hit a symbol.
static bool is_pointer(const ElfImage *image, const ElfSection *holder, uint64_t address,
                       uint64_t value) {
    const ElfSection *section = elf_section_at(image, value);
    // An unnamed table of numbers lists no functions.
    if (section && section->role == SECTION_CODE && text_equal(holder->name, ".noptrdata") &&
        !elf_symbol_at(image, address))
        return false;
    const ElfSymbol *symbol = section ? elf_symbol_at(image, value) : NULL;
    if (!section || (symbol && symbol->address == value))
        return section != NULL;
    if (section->role == SECTION_CODE) // a jump table
        return text_equal(holder->name, ".rodata");
    return holds_data(section) && !text_equal(holder->name, ".noptrdata") &&
           (section->bytes || (!symbol || value - symbol->address < FARTHEST_FIELD));
}

static void cut_at(GoData *data, uint64_t address) {
    if (holds_data(elf_section_at(data->image, address)) && !elf_symbol_at(data->image, address))
        VEC_PUSH(data->arena, &data->objects, (GoObject){address});
}

static bool is_type(const ElfImage *image, uint64_t address) {
    return is_within(address, image->go.types, image->go.strings) && go_is_type(image, address);
}

void go_data_note(GoData *data, GoReference reference) {
    for (uint64_t back = reference.address % WORD; back < TYPE_HEAD_SIZE; back += WORD)
        if (is_type(data->image, reference.address - back))
            return;
    // Equal strings are shared, so one that is copied piece by piece must stay whole for others.
    if (!reference.width || !is_string(data->image, reference.address))
        cut_at(data, reference.address);
}

static void cut_at_pointers(GoData *data, const ElfSection *section) {
    const ElfImage *image = data->image;
    for (uint64_t at = -section->address % WORD; at + WORD <= section->size; at += WORD) {
        uint64_t address = section->address + at, value = go_number(image, address, WORD);
        if (is_type(image, address)) {
            cut_at(data, address);
            go_note_interface(data->arena, image, address, &data->interface_methods);
        }
        if (!is_within(address, image->go.types, image->go.masks) &&
            is_pointer(image, section, address, value))
            cut_at(data, value);
    }
}

void go_data_settle(GoData *data) {
    const ElfImage *image = data->image;
    cut_at(data, image->go.strings);
    cut_at(data, image->go.closures);
    VEC_EACH (section, &image->sections) {
        cut_at(data, section->address);
        if (holds_data(section) && section->bytes)
            cut_at_pointers(data, section);
    }
    VEC_EACH (symbol, &image->symbols) {
        if (holds_data(symbol->section))
            VEC_PUSH(data->arena, &data->objects, (GoObject){symbol->address, .symbol = symbol});
        cut_at(data, symbol->address + symbol->size);
    }
    elf_sort(&data->objects);
    size_t kept = 0;
    VEC_EACH (object, &data->objects) {
        GoObject *before = kept ? &data->objects.items[kept - 1] : NULL;
        if (before && before->address == object->address)
            continue;
        const ElfSection *section = elf_section_at(image, object->address);
        object->size = section->address + section->size - object->address;
        if (before && before->size > object->address - before->address)
            before->size = object->address - before->address;
        data->objects.items[kept++] = *object;
    }
    data->objects.count = kept;
}

// The linker's own records, and a test program's lists of tests, of which each is seen when it
// runs.
static bool is_bookkeeping(const ElfImage *image, const char *name) {
    static const char *const names[] = {"runtime.firstmoduledata", "runtime.modinfo"};
    static const char *const lists[] = {"main.tests", "main.benchmarks", "main.examples",
                                        "main.fuzzTargets"};
    return strings_contain(&(Strings){(const char **)names, COUNT_OF(names), 0}, name) ||
           (image->go.is_test &&
            strings_contain(&(Strings){(const char **)lists, COUNT_OF(lists), 0}, name));
}

static uint64_t follow(GoData *data, GoObject *from, GoReference reference);

static uint64_t digest_bytes(GoData *data, GoObject *object, const ElfSection *section) {
    const ElfImage *image = data->image;
    uint64_t digest = HASH_START, start = object->address, end = start + object->size;
    // A function's value has the linker's tables behind it.
    if (is_within(start, image->go.closures, image->go.masks))
        return follow(data, object, (GoReference){go_number(image, start, WORD)});
    for (uint64_t at = start + -start % WORD; at + WORD <= end && !is_string(image, at);
         at += WORD) {
        uint64_t value = go_number(image, at, WORD);
        if (!is_pointer(image, section, at, value))
            continue;
        GoReference pointer = {value, 0, at + WORD < end ? go_number(image, at + WORD, WORD) : 0};
        digest = hash_bytes(digest, elf_bytes_at(section, start), at - start);
        digest = digest_number(digest, follow(data, object, pointer));
        start = at + WORD;
    }
    while (end > start && *elf_bytes_at(section, end - 1) == 0)
        end--;
    return digest_content(digest, elf_bytes_at(section, start), end - start, data->own_folders);
}

static uint64_t digest_object(GoData *data, GoObject *object) {
    const ElfImage *image = data->image;
    const ElfSection *section = elf_section_at(image, object->address);
    uint64_t digest = HASH_START;
    if (object->symbol && is_bookkeeping(image, object->symbol->name))
        return digest_text(digest, object->symbol->name);
    if (object->symbol)
        digest = digest_number(digest_text(digest, object->symbol->name), object->size);
    if (!is_type(image, object->address))
        return section->bytes ? digest_number(digest, digest_bytes(data, object, section)) : digest;
    GoAddresses parts = {0};
    digest = go_digest_type(data->arena, image, object->address, &data->interface_methods, &parts);
    VEC_EACH (part, &parts)
        digest = digest_number(digest, follow(data, object, (GoReference){*part}));
    return digest;
}

// Objects that lead back to each other all take in the sum of their digests.
static void visit(GoData *data, GoObject *object) {
    size_t first = data->open.count;
    object->visit = object->lowest = ++data->visits;
    VEC_PUSH(data->arena, &data->open, object);
    data->too_deep |= ++data->depth > DEPTH_LIMIT;
    object->digest = data->too_deep ? 0 : digest_object(data, object);
    data->depth--;
    if (object->lowest < object->visit)
        return;
    uint64_t sum = 0;
    for (size_t i = first; i < data->open.count; i++)
        sum += data->open.items[i]->digest;
    while (data->open.count > first) {
        GoObject *member = data->open.items[--data->open.count];
        member->digest = digest_number(member->digest, sum);
        member->closed = true;
    }
}

// Whether `length` bytes are all that the reference can mean.
static bool spans_string(const ElfImage *image, const GoObject *object, GoReference reference,
                         uint64_t length) {
    // A string need not end at the next address in use. The linker sorts strings by length, so a
    // number below that of the one before is not its length.
    if (is_string(image, reference.address))
        return length <= image->go.closures - reference.address &&
               (reference.width || length >= object->size || length >= object[-1].size);
    // The linker keeps a letter in the place of a constant number with the same bits.
    return length == 1 && !object->symbol && object->address == reference.address &&
           object->size <= WORD && go_number(image, object->address, object->size) <= UINT8_MAX &&
           elf_section_at(image, object->address) == elf_section_at(image, image->go.types);
}

static uint64_t follow(GoData *data, GoObject *from, GoReference reference) {
    const ElfImage *image = data->image;
    uint64_t address = reference.address;
    const ElfSection *section = elf_section_at(image, address);
    const ElfSymbol *symbol = elf_symbol_at(image, address);
    if (!holds_data(section))
        return symbol
                   ? digest_number(digest_text(HASH_START, symbol->name), address - symbol->address)
                   : digest_text(HASH_START, section ? section->name : "");
    GoObject *object = &data->objects.items[elf_first_from(&data->objects, address + 1) - 1];
    uint64_t length = reference.width ? reference.width : reference.length;
    if (spans_string(image, object, reference, length))
        return digest_content(HASH_START, elf_bytes_at(section, address), length,
                              data->own_folders);
    if (!object->visit)
        visit(data, object);
    if (from && !object->closed && object->lowest < from->lowest)
        from->lowest = object->lowest;
    return digest_number(object->closed ? object->digest : 0, address - object->address);
}

uint64_t go_data_digest(GoData *data, GoReference reference) {
    return follow(data, NULL, reference);
}
