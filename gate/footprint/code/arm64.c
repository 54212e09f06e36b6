// An address comes in two halves: ADRP puts its page into a register, and a later ADD, load or
// store supplies the rest. So each page is followed through the function to those instructions.
// They all mean one object, and to miss some only makes the digest depend on where that lies.
#include "footprint/code/arm64.h"

#include "footprint/code/arm64_flow.h"
#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"

#define WORD 4
#define MOST_ALIGNING 3
#define PAGE UINT64_C(4096)
#define LOW_HALF 0x003ffc00 // the field that completes an address

// An instruction with a signed distance in words.
typedef struct {
    uint32_t mask, value;
    unsigned shift, bits;
    Arm64Role role;
} RelativeForm;

static uint64_t digest_without(uint32_t word, uint32_t mask) {
    return digest_number(HASH_START, word & ~mask);
}

static const RelativeForm *relative_form(uint32_t word) {
    static const RelativeForm forms[] = {
        {0xfc000000, 0x94000000, 0, 26, ARM64_CALL},             // BL
        {0xfc000000, 0x14000000, 0, 26, ARM64_JUMP},             // B
        {0xff000000, 0x54000000, 5, 19, ARM64_CONDITIONAL_JUMP}, // B.cond
        {0x7e000000, 0x34000000, 5, 19, ARM64_CONDITIONAL_JUMP}, // CBZ, CBNZ
        {0x7e000000, 0x36000000, 5, 14, ARM64_CONDITIONAL_JUMP}, // TBZ, TBNZ
        {0x3b000000, 0x18000000, 5, 19, ARM64_PLAIN},            // LDR of a literal
    };
    for (const RelativeForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if (arm64_matches(word, form->mask, form->value))
            return form;
    return NULL;
}

static bool is_adr_or_adrp(uint32_t word) {
    return arm64_matches(word, 0x1f000000, 0x10000000);
}

// Gives ADR's address or ADRP's page, and says whether it is a page. To avoid erratum 843419, the
// linker writes ADR for an ADRP in the last two words of a page.
static bool forms_page(uint32_t word, uint64_t address, uint64_t *target) {
    uint64_t distance = arm64_signed_field(word, 5, 19) * 4 + arm64_field(word, 29, 2);
    *target = word >> 31 ? address / PAGE * PAGE + distance * PAGE : address + distance;
    return word >> 31 || (*target % PAGE == 0 && address % PAGE >= PAGE - 2 * WORD);
}

static uint32_t word_at(const ElfImage *image, uint64_t address) {
    const ElfSection *section = elf_section_at(image, address);
    if (!section || !section->bytes)
        return 0;
    return (uint32_t)cursor_little(
        &(Cursor){section->bytes, section->size, address - section->address}, WORD);
}

// Gives 0 when it is no B.
static uint64_t jump_from(const ElfImage *image, uint64_t address) {
    uint32_t word = word_at(image, address);
    return arm64_matches(word, 0xfc000000, 0x14000000)
               ? address + arm64_signed_field(word, 0, 26) * WORD
               : 0;
}

// For the same erratum, it moves a load or store to a veneer, and jumps there and back.
static bool is_veneer(const ElfImage *image, uint64_t address) {
    return jump_from(image, address + WORD) && !elf_symbol_at(image, address) &&
           arm64_is_access(word_at(image, address));
}

static uint32_t word_without_veneer(const ElfImage *image, uint64_t address) {
    uint64_t jump = jump_from(image, address);
    bool is_moved =
        jump && is_veneer(image, jump) && jump_from(image, jump + WORD) == address + WORD;
    return word_at(image, is_moved ? jump : address);
}

// Veneers lie between functions, behind a jump over them.
static bool holds_only_veneers(const ElfImage *image, uint64_t start, uint64_t end) {
    bool is_skipped = false;
    for (uint64_t at = start; at < end; at += WORD) {
        uint64_t jump = jump_from(image, at);
        if (is_skipped && is_veneer(image, at))
            at += WORD;
        else if (jump > at && jump <= end)
            is_skipped = true;
        else if (word_at(image, at) != ARM64_NOP && word_at(image, at) != 0)
            return false;
    }
    return true;
}

static uint64_t width_of_single(uint32_t word) {
    return arm64_is_vector_access(word) && arm64_field(word, 23, 1) ? 16 : 1U << (word >> 30);
}

// ADD of an immediate, or a load or store with an unsigned offset.
static bool completes_address(uint32_t word, uint64_t base, AddressUse *use) {
    bool adds = arm64_matches(word, 0xffc00000, 0x91000000);
    uint64_t width = adds ? 0 : width_of_single(word);
    *use = (AddressUse){base + arm64_field(word, 10, 12) * (adds ? 1 : width), width};
    return adds || arm64_matches(word, 0x3b000000, 0x39000000);
}

// Those, and the other forms with a constant offset: SUB, an unscaled offset, a pair.
static bool has_offset(uint32_t word, uint64_t base, AddressUse *use) {
    uint64_t half = arm64_is_vector_access(word) ? 4U << (word >> 30) : 4U << (word >> 31);
    if (arm64_matches(word, 0xffc00000, 0xd1000000))
        *use = (AddressUse){base - arm64_field(word, 10, 12)};
    else if (arm64_matches(word, 0x3b200400, 0x38000000) ||
             arm64_matches(word, 0x3b200c00, 0x38000c00))
        *use = (AddressUse){base + arm64_signed_field(word, 12, 9), width_of_single(word)};
    else if (arm64_matches(word, 0x3b000000, 0x29000000))
        *use = (AddressUse){base + arm64_signed_field(word, 15, 7) * half, 2 * half};
    else
        return completes_address(word, base, use);
    return true;
}

// Says whether any instruction completes the address.
static bool follow_page(Decoder *decoder, Arm64Flow *flow, size_t index, uint64_t page) {
    bool is_used = false;
    arm64_find_users(flow, index);
    VEC_EACH (place, &flow->users) {
        Instruction *user = &decoder->instructions.items[*place];
        uint32_t word = flow->words[*place].word;
        AddressUse use;
        if (!completes_address(word, page, &use))
            continue;
        is_used = true;
        if (!user->use_count)
            *user = (Instruction){digest_without(word, LOW_HALF), {use}, 1};
        else if (user->uses[0].target != use.target)
            user->digest = decoder->whole_file;
    }
    return is_used;
}

static void name_variables(const ElfImage *image, AddressUse use, Instruction *user) {
    const ElfSymbol *first = elf_symbol_at(image, use.target);
    for (size_t i = elf_first_from(&image->symbols, first ? first->address : use.target);
         i < image->symbols.count &&
         image->symbols.items[i].address < use.target + use.width + !use.width;
         i++)
        if (image->symbols.items[i].section->role == SECTION_DATA)
            user->digest = digest_text(user->digest, image->symbols.items[i].name);
}

// C compilers reach a file's variables by offsets from one of them. Another variable at the same
// offset would leave the instruction as it is.
static void follow_anchor(Decoder *decoder, Arm64Flow *flow, size_t index) {
    Instruction *instructions = decoder->instructions.items;
    AddressUse anchor = instructions[index].uses[0], use;
    name_variables(decoder->image, anchor, &instructions[index]);
    if (anchor.width)
        return;
    arm64_find_users(flow, index);
    VEC_EACH (place, &flow->users)
        if (has_offset(flow->words[*place].word, anchor.target, &use))
            name_variables(decoder->image, use, &instructions[*place]);
}

static Instruction read_relative(Arm64Flow *flow, size_t index, uint64_t address,
                                 const RelativeForm *form) {
    Arm64Word *each = &flow->words[index];
    uint32_t word = each->word;
    uint64_t distance = arm64_signed_field(word, form->shift, form->bits), width = 0;
    if (form->role == ARM64_PLAIN)
        width = 4U << (arm64_is_vector_access(word) ? word >> 30 : arm64_field(word, 30, 1));
    each->role = form->role;
    each->destination = index + distance;
    if (each->destination < flow->count)
        flow->words[each->destination].is_destination = true;
    for (size_t i = each->destination; i < flow->count && i - each->destination < width / WORD; i++)
        flow->words[i].role = ARM64_LITERAL;
    return (Instruction){digest_without(word, ((UINT32_C(1) << form->bits) - 1) << form->shift),
                         {{address + distance * WORD, width}},
                         1,
                         .branch = !width};
}

// ORR of a run of ones with the zero register, which is Go's way to load 3, 8 or 12.
static bool loads_run_of_ones(uint32_t word, uint64_t *number) {
    unsigned size = arm64_field(word, 22, 1) ? 64 : 32, ones = arm64_field(word, 10, 6) + 1;
    if (!arm64_matches(word, 0x7f8003e0, 0x320003e0) || ones >= size)
        return false;
    *number = ((UINT64_C(1) << ones) - 1) << (size - arm64_field(word, 16, 6) % size) % size;
    return true;
}

static Instruction read_word(Arm64Flow *flow, size_t index, uint64_t address) {
    uint32_t word = flow->words[index].word;
    Instruction plain = {digest_without(word, 0)};
    if (flow->words[index].role == ARM64_LITERAL)
        return plain;
    const RelativeForm *form = relative_form(word);
    if (form)
        return read_relative(flow, index, address, form);
    uint64_t target;
    if (is_adr_or_adrp(word)) {
        size_t uses = !forms_page(word, address, &target);
        return (Instruction){digest_without(word, 0xe0ffffe0), {{target}}, uses};
    }
    if (arm64_matches(word, 0x7f800000, 0x52800000)) // MOVZ
        return (Instruction){digest_without(word, 0x001fffe0),
                             .number = (uint64_t)arm64_field(word, 5, 16)
                                       << 16 * arm64_field(word, 21, 2),
                             .loads_number = true, .third_argument = arm64_field(word, 0, 5) == 2};
    plain.loads_number = loads_run_of_ones(word, &plain.number);
    plain.padding = word == ARM64_NOP || word == 0;
    return plain;
}

static bool aligns_label(const Arm64Flow *flow, size_t index) {
    size_t label = index;
    while (label < flow->count && label - index < MOST_ALIGNING &&
           flow->words[label].word == ARM64_NOP)
        label++;
    return label > index && label < flow->count && flow->words[label].is_destination;
}

// How many no-ops align a label depends on where the function starts. So they are left out, and a
// jump within the function counts the other instructions.
static void drop_alignment(Instructions *instructions, const Arm64Flow *flow) {
    size_t *places = ARENA_ARRAY(flow->arena, size_t, flow->count + 1);
    for (size_t i = 0; i < flow->count; i++)
        places[i + 1] = places[i] + !aligns_label(flow, i);
    for (size_t i = 0; i < flow->count; i++) {
        Instruction instruction = instructions->items[i];
        if (instruction.branch && flow->words[i].destination < flow->count) {
            instruction.digest =
                digest_number(instruction.digest, places[flow->words[i].destination]);
            instruction.use_count = 0;
        }
        instructions->items[places[i]] = instruction;
    }
    instructions->count = places[flow->count];
}

uint64_t arm64_read(Decoder *decoder, const Stretch *code) {
    const ElfImage *image = decoder->image;
    uint64_t start = code->start - (code->start - code->section->address) % WORD;
    if (!code->symbol && holds_only_veneers(image, start, code->end))
        return code->end;
    SCOPED Arena scratch = {0};
    Arm64Flow flow = {&scratch, .count = (code->end - start) / WORD};
    flow.words = ARENA_ARRAY(&scratch, Arm64Word, flow.count);
    for (size_t i = 0; i < flow.count; i++) {
        flow.words[i].word = word_without_veneer(image, start + i * WORD);
        VEC_PUSH(decoder->arena, &decoder->instructions, read_word(&flow, i, start + i * WORD));
    }
    Instruction *instructions = decoder->instructions.items;
    for (size_t i = 0; i < flow.count; i++) {
        const Arm64Word *each = &flow.words[i];
        uint64_t page;
        if (each->role != ARM64_LITERAL && is_adr_or_adrp(each->word) &&
            forms_page(each->word, start + i * WORD, &page) &&
            !follow_page(decoder, &flow, i, page))
            instructions[i].digest = decoder->whole_file;
    }
    for (size_t i = 0; i < flow.count && !image->go.types; i++)
        if (instructions[i].use_count && !instructions[i].branch)
            follow_anchor(decoder, &flow, i);
    drop_alignment(&decoder->instructions, &flow);
    return start + flow.count * WORD;
}
