#include "footprint/code/elf_image.h"

#include "base/map.h"
#include "footprint/code/cursor.h"
#include "footprint/code/digest.h"

#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Packed relative relocations, which older headers do not name.
#define PACKED_RELOCATIONS 19
// R_AARCH64_IRELATIVE, which musl does not name.
#define ARM64_RESOLVED 1032

// The kinds of relocation that name no symbol.
typedef struct {
    uint64_t copy, relative, resolved;
} RelocationTypes;

typedef struct {
    Arena *arena;
    Elf *elf;
    ElfImage *image;
    RelocationTypes types;
    bool is_go;
    Elf_Scn *symbol_table, *exports;
    VEC(uint64_t) copies; // addresses of variables that libraries define
} Reader;

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && !text_equal(name, *names))
        names++;
    return *names != NULL;
}

static SectionRole role_of(const char *name, const GElf_Shdr *header) {
    static const char *const data[] = {".rodata",    ".data",     ".bss",  ".data.rel.ro",
                                       ".lrodata",   ".ldata",    ".lbss", ".bss.rel.ro",
                                       ".noptrdata", ".noptrbss", NULL};
    static const char *const derived[] = {
        ".eh_frame",  ".eh_frame_hdr", ".gcc_except_table", ".sframe",    ".relro_padding",
        ".gopclntab", ".typelink",     ".itablink",         ".go.module", ".go.fipsinfo",
        NULL};
    if (text_starts_with(name, ".plt") || text_equal(name, ".iplt"))
        return SECTION_STUBS;
    if (header->sh_flags & SHF_EXECINSTR && header->sh_type == SHT_PROGBITS)
        return SECTION_CODE;
    if (text_starts_with(name, ".got"))
        return SECTION_SLOTS;
    if (is_one_of(name, data))
        return SECTION_DATA;
    GElf_Word type = header->sh_type;
    bool content = type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_INIT_ARRAY ||
                   type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
    return content && !is_one_of(name, derived) ? SECTION_LIST : SECTION_DERIVED;
}

static bool read_sections(Reader *reader) {
    size_t names;
    if (elf_getshdrstrndx(reader->elf, &names) != 0)
        return false;
    for (Elf_Scn *entry = NULL; (entry = elf_nextscn(reader->elf, entry));) {
        GElf_Shdr header;
        if (!gelf_getshdr(entry, &header))
            return false;
        if (header.sh_type == SHT_SYMTAB)
            reader->symbol_table = entry;
        if (header.sh_type == SHT_DYNSYM)
            reader->exports = entry;
        const char *name = elf_strptr(reader->elf, names, header.sh_name);
        bool blank = header.sh_type == SHT_NOBITS;
        if (header.sh_flags & SHF_TLS)
            reader->image->thread_local_size += header.sh_size;
        // Blank thread-local data shares its addresses with the section after it.
        if (!name || !(header.sh_flags & SHF_ALLOC) || header.sh_size == 0 ||
            (blank && header.sh_flags & SHF_TLS))
            continue;
        Cursor file = {(const uint8_t *)reader->image->content.data, reader->image->content.size,
                       header.sh_offset, false};
        const uint8_t *bytes = blank ? NULL : cursor_take(&file, header.sh_size).bytes;
        if (file.failed || header.sh_addr + header.sh_size < header.sh_addr)
            return false;
        VEC_PUSH(reader->arena, &reader->image->sections,
                 (ElfSection){header.sh_addr, header.sh_size, header.sh_offset, header.sh_addralign,
                              text_copy(reader->arena, name), role_of(name, &header), bytes});
    }
    elf_sort(&reader->image->sections);
    for (size_t i = 1; i < reader->image->sections.count; i++) {
        const ElfSection *before = &reader->image->sections.items[i - 1];
        if (before->address + before->size > before[1].address)
            return false;
    }
    return true;
}

// Compilers number a file's local names, as in `table.3`, so one edit can renumber them all.
static const char *steady_name(Arena *arena, const char *name, const char *source) {
    const char *link_time = strstr(name, ".llvm."), *dot = strrchr(name, '.');
    size_t length = strlen(name);
    if (link_time)
        length = (size_t)(link_time - name);
    else if (dot && dot != name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        length = (size_t)(dot - name);
    if (!source || !*source)
        return text_slice(arena, name, length);
    const char *slash = strrchr(source, '/');
    return text_format(arena, "%.*s (%s)", (int)length, name, slash ? slash + 1 : source);
}

static int compare_symbols(const void *left, const void *right) {
    const ElfSymbol *first = left, *second = right;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    if (first->function != second->function)
        return first->function ? -1 : 1;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return strcmp(first->name, second->name);
}

// Leaves one symbol for each address. Code that names no size reaches to the next symbol.
static void separate_symbols(ElfImage *image) {
    qsort(image->symbols.items, image->symbols.count, sizeof(ElfSymbol), compare_symbols);
    size_t kept = 0;
    VEC_EACH (symbol, &image->symbols) {
        ElfSymbol *before = kept ? &image->symbols.items[kept - 1] : NULL;
        if (before && (symbol->address == before->address ||
                       (!symbol->function && symbol->address - before->address < before->size)))
            continue;
        image->symbols.items[kept++] = *symbol;
    }
    image->symbols.count = kept;
    for (size_t i = 0; i < kept; i++) {
        ElfSymbol *symbol = &image->symbols.items[i];
        uint64_t end = symbol->section->address + symbol->section->size;
        if (i + 1 < kept && symbol[1].address < end)
            end = symbol[1].address;
        if (symbol->size == 0 || symbol->size > end - symbol->address)
            symbol->size = end - symbol->address;
    }
}

static void number_duplicate_names(Arena *arena, ElfImage *image) {
    Map seen = {0};
    VEC_EACH (symbol, &image->symbols) {
        size_t earlier = 0;
        bool repeated = map_find(&seen, symbol->name, &earlier);
        map_put(arena, &seen, symbol->name, earlier + 1);
        if (repeated)
            symbol->name = text_format(arena, "%s #%zu", symbol->name, earlier + 1);
    }
}

// Go 1.20 put a colon for the first dot in the linker's own names.
static bool note_go_landmark(GoLayout *go, const char *name, uint64_t address) {
    const struct {
        const char *name;
        uint64_t *address;
    } landmarks[] = {{"type.*", &go->types},         {"type:*", &go->types},
                     {"go.string.*", &go->strings},  {"go:string.*", &go->strings},
                     {"go.func.*", &go->closures},   {"go:func.*", &go->closures},
                     {"go:funcdesc", &go->closures}, {"runtime.gcbits.*", &go->masks}};
    go->is_test |= text_equal(name, "testing.(*M).Run");
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        if (!text_equal(name, landmarks[i].name))
            continue;
        if (!*landmarks[i].address || address < *landmarks[i].address)
            *landmarks[i].address = address;
        return true;
    }
    return false;
}

static bool finish_go(ElfImage *image, Error *error) {
    const GoLayout *go = &image->go;
    const ElfSection *constants = elf_section_at(image, go->types);
    if (!image->fixed || elf_section_named(image, ".init_array"))
        return FAIL(error, ERROR_INPUT, "is a Go program that is position-independent or holds C");
    if (!constants || !constants->bytes || constants != elf_section_at(image, go->masks) ||
        go->types >= go->strings || go->strings >= go->closures || go->closures >= go->masks)
        return FAIL(error, ERROR_INPUT, "is a Go program of a layout that perfgate does not know");
    // Which of these run depends on the collector and the scheduler, so all count as run.
    VEC_EACH (symbol, &image->symbols)
        symbol->function &= !text_starts_with(symbol->name, "runtime.");
    return true;
}

// Where code or data starts, or a veneer, which counts as the instruction that it replaces.
static bool is_arm64_mark(const char *name, int type) {
    return (type == STT_NOTYPE && *name == '$') || text_starts_with(name, "e843419@") ||
           text_starts_with(name, "__CortexA53843419_");
}

static void read_symbols(Reader *reader) {
    GElf_Shdr header;
    Elf_Data *table = elf_getdata(reader->symbol_table, NULL);
    if (!table || !gelf_getshdr(reader->symbol_table, &header))
        return;
    const char *source = NULL;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(reader->elf, header.sh_link, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FILE)
            source = name;
        const ElfSection *section = elf_section_at(reader->image, entry.st_value);
        if (!name || !*name || !section || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS)
            continue;
        if (reader->is_go && note_go_landmark(&reader->image->go, name, entry.st_value))
            continue;
        if (is_arm64_mark(name, type))
            continue;
        bool code = section->role == SECTION_CODE;
        bool function = code && (type == STT_FUNC || type == STT_GNU_IFUNC);
        // Data without a size is a mere landmark, such as the end of a section.
        bool object = (type == STT_OBJECT || type == STT_NOTYPE) &&
                      (code || (section->role == SECTION_DATA && entry.st_size > 0));
        if (!function && !object)
            continue;
        bool local = !reader->is_go && GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        VEC_PUSH(reader->arena, &reader->image->symbols,
                 (ElfSymbol){entry.st_value, entry.st_size,
                             steady_name(reader->arena, name, local ? source : NULL), section,
                             function});
    }
}

static void read_relocations(Reader *reader, Elf_Scn *section, const GElf_Shdr *header) {
    Elf_Scn *symbol_section = elf_getscn(reader->elf, header->sh_link);
    GElf_Shdr symbol_header = {0};
    Elf_Data *symbols = symbol_section && gelf_getshdr(symbol_section, &symbol_header)
                            ? elf_getdata(symbol_section, NULL)
                            : NULL;
    Elf_Data *table = elf_getdata(section, NULL);
    GElf_Rela entry;
    for (int i = 0; table && gelf_getrela(table, i, &entry); i++) {
        ElfPointer pointer = {entry.r_offset, (uint64_t)entry.r_addend, NULL,
                              GELF_R_TYPE(entry.r_info)};
        if (pointer.type == reader->types.copy)
            VEC_PUSH(reader->arena, &reader->copies, pointer.address);
        if (!pointer.type || pointer.type == reader->types.copy)
            continue;
        if (pointer.type != reader->types.relative && pointer.type != reader->types.resolved) {
            GElf_Sym symbol;
            const char *name = NULL;
            if (symbols && gelf_getsym(symbols, (int)(GELF_R_SYM(entry.r_info) & INT_MAX), &symbol))
                name = elf_strptr(reader->elf, symbol_header.sh_link, symbol.st_name);
            pointer.symbol = text_copy(reader->arena, name ? name : "");
        }
        VEC_PUSH(reader->arena, &reader->image->pointers, pointer);
    }
}

static uint64_t word_at(const ElfImage *image, uint64_t address) {
    const ElfSection *section = elf_section_at(image, address);
    if (!section || !section->bytes)
        return 0;
    Cursor words = {section->bytes, section->size, address - section->address, false};
    return cursor_little(&words, 8);
}

static void add_stored_pointer(Reader *reader, uint64_t address) {
    VEC_PUSH(reader->arena, &reader->image->pointers,
             (ElfPointer){address, word_at(reader->image, address), NULL, reader->types.relative});
}

// An even entry is an address, and an odd one a bitmap of the 63 words that follow.
static void read_packed_relocations(Reader *reader, const GElf_Shdr *header) {
    Cursor file = {(const uint8_t *)reader->image->content.data, reader->image->content.size,
                   header->sh_offset, false};
    Cursor entries = cursor_take(&file, header->sh_size);
    for (uint64_t next = 0; cursor_has_more(&entries);) {
        uint64_t entry = cursor_little(&entries, 8);
        if (entry % 2 == 0) {
            add_stored_pointer(reader, entry);
            next = entry + 8;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next += 8)
            if (entry >> bit & 1)
                add_stored_pointer(reader, next);
    }
}

static void read_loader_settings(Reader *reader, Elf_Scn *section, const GElf_Shdr *header) {
    Elf_Data *table = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; table && gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++) {
        int64_t tag = entry.d_tag;
        const char *value = NULL;
        if (tag == DT_NEEDED || tag == DT_RPATH || tag == DT_RUNPATH || tag == DT_SONAME)
            value = elf_strptr(reader->elf, header->sh_link, entry.d_un.d_val);
        else if (tag == DT_FLAGS || tag == DT_FLAGS_1 || tag == DT_SYMBOLIC || tag == DT_BIND_NOW)
            value = text_format(reader->arena, "%" PRIx64, entry.d_un.d_val);
        if (value)
            VEC_PUSH(reader->arena, &reader->image->loader_settings,
                     text_format(reader->arena, "%" PRId64 " %s", tag, value));
    }
}

// Another file may find one by its name, in place of its own, though no code here refers to it.
static void read_exported_variables(Reader *reader) {
    GElf_Shdr header;
    Elf_Data *table = reader->exports ? elf_getdata(reader->exports, NULL) : NULL;
    if (!table || !gelf_getshdr(reader->exports, &header))
        return;
    elf_sort(&reader->copies);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(reader->elf, header.sh_link, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        size_t copy = elf_first_from(&reader->copies, entry.st_value);
        if (name && entry.st_shndx != SHN_UNDEF && (type == STT_OBJECT || type == STT_TLS) &&
            !(copy < reader->copies.count && reader->copies.items[copy] == entry.st_value))
            VEC_PUSH(reader->arena, &reader->image->exported, text_copy(reader->arena, name));
    }
}

// A file that loads at a fixed address has no relocations for pointers to itself.
static void guess_pointers(Reader *reader) {
    ElfImage relocated = *reader->image;
    VEC_EACH (section, &reader->image->sections) {
        if (!section->bytes || (section->role != SECTION_DATA && section->role != SECTION_LIST &&
                                section->role != SECTION_SLOTS))
            continue;
        for (uint64_t at = -section->address % 8; at + 8 <= section->size; at += 8) {
            uint64_t address = section->address + at;
            if (elf_section_at(reader->image, word_at(reader->image, address)) &&
                !elf_pointer_at(&relocated, address))
                add_stored_pointer(reader, address);
        }
    }
}

static void read_linkage(Reader *reader) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (header.sh_type == SHT_RELA)
            read_relocations(reader, section, &header);
        else if (header.sh_type == PACKED_RELOCATIONS)
            read_packed_relocations(reader, &header);
        else if (header.sh_type == SHT_DYNAMIC)
            read_loader_settings(reader, section, &header);
    }
    elf_sort(&reader->image->pointers);
    if (reader->image->fixed) {
        guess_pointers(reader);
        elf_sort(&reader->image->pointers);
    }
}

static bool read_image(Reader *reader, Error *error) {
    GElf_Ehdr header;
    ElfImage *image = reader->image;
    if (!reader->elf || !gelf_getehdr(reader->elf, &header))
        return FAIL(error, ERROR_INPUT, "is not an ELF file");
    image->machine = header.e_machine;
    if ((image->machine != EM_X86_64 && image->machine != EM_AARCH64) ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error, ERROR_INPUT, "is not x86-64 or arm64 code");
    reader->types = image->machine == EM_X86_64
                        ? (RelocationTypes){R_X86_64_COPY, R_X86_64_RELATIVE, R_X86_64_IRELATIVE}
                        : (RelocationTypes){R_AARCH64_COPY, R_AARCH64_RELATIVE, ARM64_RESOLVED};
    image->fixed = header.e_type == ET_EXEC;
    if (!read_sections(reader))
        return FAIL(error, ERROR_INPUT, "has damaged section headers");
    reader->is_go = elf_section_named(image, ".go.buildinfo");
    if (reader->symbol_table)
        read_symbols(reader);
    if (image->symbols.count == 0)
        return FAIL(error, ERROR_INPUT, "has no symbols");
    separate_symbols(image);
    number_duplicate_names(reader->arena, image);
    if (reader->is_go)
        return finish_go(image, error);
    read_linkage(reader);
    read_exported_variables(reader);
    VEC_EACH (pointer, &image->pointers) {
        const ElfSection *section = elf_section_at(image, pointer->address);
        if (section && section->role == SECTION_CODE)
            return FAIL(error, ERROR_INPUT, "has code that the loader rewrites");
    }
    return true;
}

bool elf_image_read(Arena *arena, const char *path, ElfImage *image, Error *error) {
    *image = (ElfImage){0};
    Reader reader = {.arena = arena, .image = image};
    if (!map_file(arena, path, &image->content))
        return FAIL(error, ERROR_INPUT, "cannot be read");
    elf_version(EV_CURRENT);
    reader.elf = elf_memory(image->content.data, image->content.size);
    bool read = read_image(&reader, error);
    elf_end(reader.elf);
    return read;
}
