// An address comes in two halves: ADRP puts its page into a register, and a later ADD, load or
// store supplies the rest. So each page is followed through the function to those instructions.
// They all mean one object, and to miss some only makes the digest depend on where that lies.
#include "footprint/code/arm64.h"

#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"

#define WORD 4
#define PAGE UINT64_C(4096)
#define NOP 0xd503201f
#define LOW_HALF 0x003ffc00 // the field that completes an address
#define FIRST_CALLEE_SAVED 19
#define FRAME_POINTER 29
#define STACK_POINTER 31
#define ON_STACK 32 // a holder of a page, beside the registers

typedef enum { CALL, JUMP, CONDITIONAL_JUMP, LITERAL_LOAD } RelativeKind;

// An instruction with a signed distance in words.
typedef struct {
    uint32_t mask, value;
    unsigned shift, bits;
    RelativeKind kind;
} RelativeForm;

typedef struct {
    uint32_t word;
    const RelativeForm *form;
    size_t destination; // of a jump, as an index; past the end when it leaves the function
    bool is_destination, is_literal;
    size_t walk;      // one more than the index of the last page that was followed here
    uint64_t holders; // in which that page came, as bits
} Word;

typedef struct {
    size_t index;
    unsigned holder;
    uint64_t slot; // the base and offset of ON_STACK
} Step;

typedef struct {
    unsigned count, registers[2];
    uint64_t slot; // of the first
    bool loads;
} StackAccess;

typedef struct {
    Decoder *decoder;
    Arena *scratch;
    Word *words;
    size_t count;
    Indexes orphans; // reached by no jump or instruction before: the cases of a jump table
    VEC(Step) steps;
} Function;

static uint32_t field(uint32_t word, unsigned shift, unsigned bits) {
    return word >> shift & ((UINT32_C(1) << bits) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned shift, unsigned bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (field(word, shift, bits) ^ sign) - sign;
}

static bool matches(uint32_t word, uint32_t mask, uint32_t value) {
    return (word & mask) == value;
}

static uint64_t digest_without(uint32_t word, uint32_t mask) {
    return digest_number(HASH_START, word & ~mask);
}

static const RelativeForm *relative_form(uint32_t word) {
    static const RelativeForm forms[] = {
        {0xfc000000, 0x94000000, 0, 26, CALL},             // BL
        {0xfc000000, 0x14000000, 0, 26, JUMP},             // B
        {0xff000000, 0x54000000, 5, 19, CONDITIONAL_JUMP}, // B.cond
        {0x7e000000, 0x34000000, 5, 19, CONDITIONAL_JUMP}, // CBZ, CBNZ
        {0x7e000000, 0x36000000, 5, 14, CONDITIONAL_JUMP}, // TBZ, TBNZ
        {0x3b000000, 0x18000000, 5, 19, LITERAL_LOAD},
    };
    for (const RelativeForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if (matches(word, form->mask, form->value))
            return form;
    return NULL;
}

static bool is_adr_or_adrp(uint32_t word) {
    return matches(word, 0x1f000000, 0x10000000);
}

// Gives ADR's address or ADRP's page, and says whether it is a page. To avoid erratum 843419, the
// linker writes ADR for an ADRP in the last two words of a page.
static bool forms_page(uint32_t word, uint64_t address, uint64_t *target) {
    uint64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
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
    return matches(word, 0xfc000000, 0x14000000) ? address + signed_field(word, 0, 26) * WORD : 0;
}

// For the same erratum, it moves a load or store to a veneer, and jumps there and back.
static bool is_veneer(const ElfImage *image, uint64_t address) {
    return jump_from(image, address + WORD) && !elf_symbol_at(image, address) &&
           matches(word_at(image, address), 0x0a000000, 0x08000000);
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
        else if (word_at(image, at) != NOP && word_at(image, at) != 0)
            return false;
    }
    return true;
}

static bool is_vector_access(uint32_t word) {
    return field(word, 26, 1);
}

// ADD of an immediate, or a load or store with an unsigned offset.
static bool completes_address(uint32_t word, uint64_t page, AddressUse *use) {
    if (matches(word, 0xffc00000, 0x91000000)) {
        *use = (AddressUse){page + field(word, 10, 12)};
        return true;
    }
    uint64_t width = is_vector_access(word) && field(word, 23, 1) ? 16 : 1U << (word >> 30);
    *use = (AddressUse){page + field(word, 10, 12) * width, width};
    return matches(word, 0x3b000000, 0x39000000);
}

// It errs towards yes.
static bool overwrites(uint32_t word, unsigned number) {
    bool is_first = field(word, 0, 5) == number;
    if (matches(word, 0x0a000000, 0x08000000)) { // a load or store
        bool is_pair = !field(word, 28, 1);
        bool is_store = !field(word, 22, 2) && matches(word, 0x3b000000, 0x39000000);
        return !is_vector_access(word) && !is_store &&
               (is_first || (is_pair && field(word, 10, 5) == number));
    }
    if (matches(word, 0x0e000000, 0x0e000000)) // only conversions and moves leave the vector unit
        return is_first &&
               (matches(word, 0xbfe0ec00, 0x0e002c00) ||
                ((matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000)) &&
                 0x73 >> field(word, 16, 3) & 1));
    return is_first && !matches(word, 0x1fe00000, 0x1a400000); // CCMP has flags there
}

// BR, BLR, RET and their kin.
static bool is_indirect(uint32_t word) {
    return matches(word, 0xfe000000, 0xd6000000);
}

static bool is_call(const Word *each) {
    return each->form ? each->form->kind == CALL
                      : is_indirect(each->word) && field(each->word, 21, 3) == 1;
}

static bool ends_block(const Word *each) {
    return each->form ? each->form->kind == JUMP : is_indirect(each->word) && !is_call(each);
}

static void go_to(Function *function, size_t walk, Step step) {
    if (step.index >= function->count)
        return;
    Word *next = &function->words[step.index];
    if (next->walk != walk)
        next->holders = 0;
    next->walk = walk;
    if (!next->is_literal && step.holder != STACK_POINTER && !(next->holders >> step.holder & 1))
        VEC_PUSH(function->scratch, &function->steps, step);
    next->holders |= UINT64_C(1) << step.holder;
}

// Whole registers that are stored to the stack or loaded from it, one or a pair.
static StackAccess stack_access(uint32_t word) {
    uint64_t base = field(word, 5, 5);
    bool is_pair = matches(word, 0xff800000, 0xa9000000);
    if ((base != STACK_POINTER && base != FRAME_POINTER) ||
        (!is_pair && !matches(word, 0xff800000, 0xf9000000)))
        return (StackAccess){0};
    return (StackAccess){1 + is_pair,
                         {field(word, 0, 5), field(word, 10, 5)},
                         (base << 32) + (is_pair ? signed_field(word, 15, 7) : field(word, 10, 12)),
                         field(word, 22, 1)};
}

// Follows a copy of the page, and says whether the step's own holder keeps it.
static bool pass_on(Function *function, size_t walk, Step step) {
    const Word *each = &function->words[step.index];
    uint32_t word = each->word;
    StackAccess access = stack_access(word);
    for (unsigned i = 0; i < access.count; i++) {
        if (step.holder == ON_STACK && step.slot == access.slot + i) {
            if (!access.loads)
                return false;
            go_to(function, walk, (Step){step.index + 1, access.registers[i]});
        } else if (!access.loads && access.registers[i] == step.holder) {
            go_to(function, walk, (Step){step.index + 1, ON_STACK, access.slot + i});
        }
    }
    if (step.holder == ON_STACK || (access.count && !access.loads))
        return true;
    if (matches(word, 0xffe0ffe0, 0xaa0003e0) && field(word, 16, 5) == step.holder) // MOV
        go_to(function, walk, (Step){step.index + 1, field(word, 0, 5)});
    if (is_call(each))
        return step.holder >= FIRST_CALLEE_SAVED;
    return (each->form && each->form->kind != LITERAL_LOAD) || is_indirect(word) ||
           !overwrites(word, step.holder);
}

static void add_use(Function *function, size_t index, AddressUse use) {
    Instruction *user = &function->decoder->instructions.items[index];
    if (!user->use_count) {
        *user = (Instruction){digest_without(function->words[index].word, LOW_HALF), {use}, 1};
    } else if (user->uses[0].target != use.target) {
        user->digest = function->decoder->whole_file;
    }
}

// Says whether any instruction completes the address.
static bool follow_page(Function *function, size_t start, uint64_t page) {
    bool is_used = false;
    size_t walk = start + 1;
    go_to(function, walk, (Step){start + 1, field(function->words[start].word, 0, 5)});
    while (function->steps.count) {
        Step step = function->steps.items[--function->steps.count];
        const Word *each = &function->words[step.index];
        AddressUse use;
        if (field(each->word, 5, 5) == step.holder && completes_address(each->word, page, &use)) {
            add_use(function, step.index, use);
            is_used = true;
        }
        if (!pass_on(function, walk, step))
            continue;
        if (!ends_block(each))
            go_to(function, walk, (Step){step.index + 1, step.holder, step.slot});
        if (each->form && each->form->kind != CALL && each->form->kind != LITERAL_LOAD)
            go_to(function, walk, (Step){each->destination, step.holder, step.slot});
        if (matches(each->word, 0xfffffc1f, 0xd61f0000)) // BR
            VEC_EACH (orphan, &function->orphans)
                go_to(function, walk, (Step){*orphan, step.holder, step.slot});
    }
    return is_used;
}

static Instruction read_relative(Function *function, size_t index, uint64_t address) {
    Word *each = &function->words[index];
    const RelativeForm *form = each->form;
    uint64_t distance = signed_field(each->word, form->shift, form->bits), width = 0;
    if (form->kind == LITERAL_LOAD)
        width = is_vector_access(each->word) ? 4U << (each->word >> 30)
                                             : 4U << field(each->word, 30, 1);
    each->destination = index + distance;
    if (each->destination < function->count)
        function->words[each->destination].is_destination = true;
    for (size_t i = each->destination; i < function->count && i - each->destination < width / WORD;
         i++)
        function->words[i].is_literal = true;
    return (Instruction){
        digest_without(each->word, ((UINT32_C(1) << form->bits) - 1) << form->shift),
        {{address + distance * WORD, width}},
        1,
        .branch = form->kind != LITERAL_LOAD};
}

// ORR of a run of ones with the zero register, which is Go's way to load 3, 8 or 12.
static bool loads_run_of_ones(uint32_t word, uint64_t *number) {
    unsigned size = field(word, 22, 1) ? 64 : 32, ones = field(word, 10, 6) + 1;
    if (!matches(word, 0x7f8003e0, 0x320003e0) || ones >= size)
        return false;
    *number = ((UINT64_C(1) << ones) - 1) << (size - field(word, 16, 6) % size) % size;
    return true;
}

static Instruction read_word(Function *function, size_t index, uint64_t address) {
    Word *each = &function->words[index];
    uint32_t word = each->word;
    Instruction plain = {digest_without(word, 0)};
    if (each->is_literal)
        return plain;
    if ((each->form = relative_form(word)))
        return read_relative(function, index, address);
    uint64_t target;
    if (is_adr_or_adrp(word)) {
        size_t uses = !forms_page(word, address, &target);
        return (Instruction){digest_without(word, 0xe0ffffe0), {{target}}, uses};
    }
    if (matches(word, 0x7f800000, 0x52800000)) // MOVZ
        return (Instruction){digest_without(word, 0x001fffe0),
                             .number = (uint64_t)field(word, 5, 16) << 16 * field(word, 21, 2),
                             .loads_number = true, .third_argument = field(word, 0, 5) == 2};
    plain.loads_number = loads_run_of_ones(word, &plain.number);
    plain.padding = word == NOP || word == 0;
    return plain;
}

static void find_orphans(Function *function) {
    bool is_reached = true;
    for (size_t i = 0; i < function->count; i++) {
        const Word *each = &function->words[i];
        if (!is_reached && !each->is_destination && each->word != NOP)
            VEC_PUSH(function->scratch, &function->orphans, i);
        if (each->word != NOP || each->is_destination)
            is_reached = !ends_block(each);
    }
}

uint64_t arm64_read(Decoder *decoder, const Stretch *code) {
    SCOPED Arena scratch = {0};
    uint64_t start = code->start - (code->start - code->section->address) % WORD;
    if (!code->symbol && holds_only_veneers(decoder->image, start, code->end))
        return code->end;
    Function function = {decoder, &scratch, .count = (code->end - start) / WORD};
    function.words = ARENA_ARRAY(&scratch, Word, function.count);
    for (size_t i = 0; i < function.count; i++) {
        function.words[i].word = word_without_veneer(decoder->image, start + i * WORD);
        VEC_PUSH(decoder->arena, &decoder->instructions, read_word(&function, i, start + i * WORD));
    }
    find_orphans(&function);
    for (size_t i = 0; i < function.count; i++) {
        const Word *each = &function.words[i];
        uint64_t page;
        if (!each->is_literal && is_adr_or_adrp(each->word) &&
            forms_page(each->word, start + i * WORD, &page) && !follow_page(&function, i, page))
            decoder->instructions.items[i].digest = decoder->whole_file;
    }
    return start + function.count * WORD;
}
