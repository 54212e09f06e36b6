#include "footprint/code/go_code.h"

#include "footprint/code/digest.h"
#include "footprint/code/go_data.h"

// How many instructions after a string's address its length is loaded, at most.
#define LENGTH_DISTANCE 2

typedef struct {
    const ElfSymbol *symbol;
    uint64_t digest; // without its references
    VEC(GoReference) references;
} Function;

static Function read_function(Decoder *decoder, GoData *data, const ElfSymbol *symbol) {
    Function function = {symbol, HASH_START};
    Stretch code = {symbol->section, symbol, symbol->address, symbol->address + symbol->size};
    if (!decoder_read(decoder, &code)) {
        decoder->instructions.count--;
        // No other arm shares this digest. The runtime is the same in all.
        if (symbol->function)
            function.digest = digest_text(function.digest, data->own_folders->items[0]);
    }
    int awaits_length = 0;
    VEC_EACH (instruction, &decoder->instructions) {
        function.digest =
            digest_number(digest_number(function.digest, instruction->digest), instruction->number);
        AddressUse use = instruction->uses[0];
        if (instruction->use_count && use.target - symbol->address >= symbol->size) {
            go_data_note(data, *VEC_PUSH(data->arena, &function.references,
                                         (GoReference){use.target, use.width}));
            awaits_length = instruction->branch ? 0 : LENGTH_DISTANCE;
            continue;
        }
        if (instruction->use_count)
            function.digest = digest_number(function.digest, use.target - symbol->address);
        if (awaits_length-- > 0 && instruction->loads_number) {
            vec_last(&function.references)->length = instruction->number;
            awaits_length = 0;
        }
    }
    return function;
}

bool code_of_go(Decoder *decoder, const Strings *own_folders, CodeParts *parts, Error *error) {
    Arena *arena = decoder->arena;
    const ElfImage *image = decoder->image;
    GoData data = {arena, image, own_folders};
    VEC(Function) functions = {0};
    VEC_EACH (symbol, &image->symbols)
        if (symbol->section->role == SECTION_CODE)
            VEC_PUSH(arena, &functions, read_function(decoder, &data, symbol));
    go_data_settle(&data);
    VEC_EACH (function, &functions) {
        const ElfSymbol *symbol = function->symbol;
        CodePart part = {symbol->name, symbol->function ? PART_FUNCTION : PART_DATA,
                         function->digest, symbol->address};
        VEC_EACH (reference, &function->references)
            part.digest = digest_number(part.digest, go_data_digest(&data, *reference));
        VEC_PUSH(arena, parts, part);
    }
    return !data.too_deep || FAIL(error, ERROR_INPUT, "has data that is nested too deeply");
}
