// An ELF file's parts. A function's digest is that of its instructions, with each address in them
// replaced by what it refers to.
#include "footprint/code.h"
#include "footprint/code/digest.h"
#include "footprint/code/elf_data.h"
#include "footprint/code/go_code.h"
#include "footprint/code/symbol_name.h"

#include <string.h>

#define THREAD_LOCAL_STEP 4096
#define RELOCATION_STEP 2048
#define CACHE_LINE 64
// How near the call to __assert_fail its line number is loaded.
#define ARGUMENT_INSTRUCTIONS 6

typedef struct {
    ElfData data;
    Decoder decoder;
    bool settled; // false during the first pass, which only notes references
    uint64_t *digests;
    // For each symbol, the code that it can run without passing a function's first instruction.
    Indexes *partners;
} Analysis;

static size_t index_of(const Analysis *analysis, const ElfSymbol *symbol) {
    return (size_t)(symbol - analysis->data.image->symbols.items);
}

static void add_partner(Analysis *analysis, const ElfSymbol *symbol, const ElfSymbol *partner) {
    Indexes *partners = &analysis->partners[index_of(analysis, symbol)];
    VEC_PUSH(analysis->data.arena, partners, index_of(analysis, partner));
}

static uint64_t digest_reference(Analysis *analysis, const Stretch *code, uint64_t target,
                                 size_t width) {
    if (target >= code->start && target < code->end)
        return target - code->start;
    if (analysis->settled)
        return elf_data_target(&analysis->data, target);
    elf_data_note(&analysis->data, target, width, code->symbol);
    const ElfSymbol *other = elf_symbol_at(analysis->data.image, target);
    if (!code->symbol || !other || !other->function)
        return 0;
    if (other->address != target || width > 0 || elf_is_cold_part(other))
        add_partner(analysis, code->symbol, other);
    // The way into a cold part may be a jump table, but the way back shows whose it is.
    if (other->address != target && elf_is_cold_part(code->symbol))
        add_partner(analysis, other, code->symbol);
    return 0;
}

// An assertion passes its line number, which any comment above it changes.
static bool loads_assertion_line(Analysis *analysis, const Instruction *load) {
    const Instruction *last = vec_last(&analysis->decoder.instructions);
    for (const Instruction *next = load;
         load->third_argument && next <= last && next - load < ARGUMENT_INSTRUCTIONS; next++)
        if (next->branch)
            return text_equal(elf_data_import(&analysis->data, next->uses[0].target),
                              "__assert_fail");
    return false;
}

// False when it meets bytes that are no instruction; the rest is then taken as it is.
static bool digest_code(Analysis *analysis, const Stretch *code, uint64_t *digest) {
    uint64_t running = *digest = HASH_START;
    bool decoded = decoder_read(&analysis->decoder, code);
    VEC_EACH (instruction, &analysis->decoder.instructions) {
        running = digest_number(running, instruction->digest);
        for (size_t i = 0; i < instruction->use_count; i++)
            running =
                digest_number(running, digest_reference(analysis, code, instruction->uses[i].target,
                                                        instruction->uses[i].width));
        if (instruction->loads_number && !loads_assertion_line(analysis, instruction))
            running = digest_number(running, instruction->number);
        // Padding at the end depends on what follows, and never runs.
        if (!instruction->padding)
            *digest = running;
    }
    return decoded;
}

static uint64_t digest_between_symbols(Analysis *analysis, const ElfSection *section,
                                       uint64_t start, uint64_t end) {
    while (start < end && *elf_bytes_at(section, start) == 0)
        start++;
    if (start == end)
        return 0;
    uint64_t digest;
    digest_code(analysis, &(Stretch){section, NULL, start, end}, &digest);
    return digest == HASH_START ? 0 : digest;
}

// The compiler's start-up code, which refers to wherever the variables happen to end.
static bool registers_clones(const ElfSymbol *symbol) {
    return text_starts_with(symbol->name, "register_tm_clones") ||
           text_starts_with(symbol->name, "deregister_tm_clones");
}

// Fills the digests of the section's symbols, and adds to *unnamed the code that has none.
static bool digest_section(Analysis *analysis, const ElfSection *section, uint64_t *unnamed,
                           Error *error) {
    const ElfImage *image = analysis->data.image;
    uint64_t at = section->address;
    for (size_t i = elf_first_from(&image->symbols, at);
         i < image->symbols.count && image->symbols.items[i].section == section; i++) {
        const ElfSymbol *symbol = &image->symbols.items[i];
        *unnamed += digest_between_symbols(analysis, section, at, symbol->address);
        at = symbol->address + symbol->size;
        if (registers_clones(symbol))
            continue;
        uint64_t *digest = &analysis->digests[i];
        bool decoded =
            digest_code(analysis, &(Stretch){section, symbol, symbol->address, at}, digest);
        if (!decoded && symbol->function && !analysis->settled)
            return FAIL(error, ERROR_INPUT, "has instructions in %s that perfgate cannot read",
                        symbol->name);
        if (!symbol->function)
            *digest = digest_number(
                *digest, elf_data_range(&analysis->data, section, symbol->address, symbol->size));
    }
    *unnamed += digest_between_symbols(analysis, section, at, section->address + section->size);
    return true;
}

static bool digest_all_code(Analysis *analysis, uint64_t *unnamed, Error *error) {
    *unnamed = 0;
    VEC_EACH (section, &analysis->data.image->sections)
        if (section->role == SECTION_CODE && !digest_section(analysis, section, unnamed, error))
            return false;
    return true;
}

// Adds to a function's digest those of its partners, and of theirs. `visits` holds, for each
// symbol, one more than the last function that reached it.
static uint64_t digest_with_partners(Analysis *analysis, size_t function, size_t *visits,
                                     Indexes *waiting) {
    uint64_t digest = HASH_START;
    visits[function] = function + 1;
    VEC_PUSH(analysis->data.arena, waiting, function);
    while (waiting->count > 0) {
        size_t next = waiting->items[--waiting->count];
        digest = digest_number(digest, analysis->digests[next]);
        VEC_EACH (partner, &analysis->partners[next]) {
            if (visits[*partner] != function + 1)
                VEC_PUSH(analysis->data.arena, waiting, *partner);
            visits[*partner] = function + 1;
        }
    }
    return digest;
}

static void add_symbol_parts(Analysis *analysis, CodeParts *parts) {
    ElfData *data = &analysis->data;
    size_t *visits = ARENA_ARRAY(data->arena, size_t, data->image->symbols.count);
    Indexes waiting = {0};
    VEC_EACH (symbol, &data->image->symbols) {
        CodePart part = {symbol->name, symbol->function ? PART_FUNCTION : PART_DATA, 0,
                         symbol->address};
        if (symbol->section->role == SECTION_CODE)
            part.digest =
                digest_with_partners(analysis, index_of(analysis, symbol), visits, &waiting);
        else
            part.digest = elf_data_range(data, symbol->section, symbol->address, symbol->size);
        VEC_PUSH(data->arena, parts, part);
    }
}

static void add_frame_parts(ElfData *data, uint64_t unnamed_code, CodeParts *parts) {
    uint64_t linkage = digest_number(HASH_START, data->image->fixed);
    VEC_EACH (setting, &data->image->loader_settings)
        linkage = digest_content(linkage, *setting, strlen(*setting) + 1, data->own_folders);
    VEC_EACH (section, &data->image->sections) {
        // A variable that loses its own cache line may change in nothing else. Less alignment
        // than that follows from the types of any new variables.
        bool has_variables =
            text_equal(section->name, ".data") || text_equal(section->name, ".bss");
        if (section->role == SECTION_CODE || (has_variables && section->alignment >= CACHE_LINE))
            linkage = digest_number(linkage, section->alignment);
        if (section->role == SECTION_LIST)
            VEC_PUSH(data->arena, parts,
                     (CodePart){text_format(data->arena, "the section %s", section->name),
                                PART_FRAME,
                                elf_data_range(data, section, section->address, section->size), 0});
    }
    VEC_EACH (name, &data->image->exported)
        VEC_PUSH(data->arena, parts,
                 (CodePart){text_format(data->arena, "the export of %s", *name), PART_FRAME, 0, 0});
    VEC_PUSH(data->arena, parts, (CodePart){"the linkage or alignment", PART_FRAME, linkage, 0});
    // Every thread and every start pays for these, whoever uses them. A few more cost nothing.
    VEC_PUSH(data->arena, parts,
             (CodePart){"the size of thread-local data", PART_FRAME,
                        data->image->thread_local_size / THREAD_LOCAL_STEP, 0});
    VEC_PUSH(data->arena, parts,
             (CodePart){"the number of relocations", PART_FRAME,
                        data->image->fixed ? 0 : data->image->pointers.count / RELOCATION_STEP, 0});
    VEC_PUSH(data->arena, parts, (CodePart){"unnamed code", PART_FRAME, unnamed_code, 0});
    VEC_PUSH(data->arena, parts,
             (CodePart){"unnamed data", PART_FRAME, elf_data_unclaimed(data), 0});
}

bool code_of_elf(Arena *arena, const char *path, const Strings *own_folders, CodeParts *parts,
                 Error *error) {
    ElfImage image;
    Decoder decoder;
    if (!elf_image_read(arena, path, &image, error) ||
        !decoder_open(arena, &image, own_folders, &decoder, error))
        return false;
    if (image.go.types)
        return code_of_go(&decoder, own_folders, parts, error);
    Analysis analysis = {
        .data = {.arena = arena, .image = &image, .own_folders = own_folders, .stubs = decoder},
        .decoder = decoder,
        .digests = ARENA_ARRAY(arena, uint64_t, image.symbols.count),
        .partners = ARENA_ARRAY(arena, Indexes, image.symbols.count),
    };
    uint64_t unnamed_code;
    if (!digest_all_code(&analysis, &unnamed_code, error))
        return false;
    elf_data_settle(&analysis.data);
    analysis.settled = true;
    if (!digest_all_code(&analysis, &unnamed_code, error))
        return false;
    if (!elf_digest_handlers(&analysis.data, analysis.digests))
        return FAIL(error, ERROR_INPUT, "has exception tables that perfgate cannot read");
    add_symbol_parts(&analysis, parts);
    add_frame_parts(&analysis.data, unnamed_code, parts);
    return true;
}

const char *code_readable_name(Arena *arena, const char *name) {
    if (!symbol_is_mangled(name))
        return name;
    size_t length = strcspn(name, " "); // its source file may follow
    const char *symbol = text_slice(arena, name, length);
    return text_format(arena, "%s%s%s", symbol_readable_name(arena, symbol),
                       text_ends_with(symbol, ".cold") ? ".cold" : "", name + length);
}
