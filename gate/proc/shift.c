// The loader finds a program's base by comparing the address of its headers with the one that
// PT_PHDR states. So if all content moves within the segments, the headers too, the base moves with
// it and every relocation follows. arm64 code reaches its data by the page, and cannot move so.
#include "proc/shift.h"

#include "base/files.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#define PAGE 4096
#define LARGEST_PROGRAM (2 * GIB)

static bool has_usable_headers(Bytes program) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)program.data;
    return program.size > sizeof *header && !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_X86_64 &&
           header->e_type == ET_DYN && header->e_phoff == sizeof *header &&
           header->e_phentsize == sizeof(Elf64_Phdr) &&
           header->e_phnum <= (program.size - sizeof *header) / sizeof(Elf64_Phdr);
}

// Makes room for the shift at a segment's end. `next` is NULL for the last. lld pads one with zeros
// to a page's end, and that needs no room.
static bool grow(Elf64_Phdr *segment, const Elf64_Phdr *next, size_t bytes) {
    bool is_padded = next && (segment->p_vaddr + segment->p_memsz) % PAGE == 0 &&
                     segment->p_memsz >= segment->p_filesz + bytes;
    segment->p_filesz += segment->p_filesz ? bytes : 0;
    segment->p_memsz += is_padded ? 0 : bytes;
    return !next || segment->p_vaddr + segment->p_memsz <= next->p_vaddr / PAGE * PAGE;
}

// Returns how much of the file is loaded, or 0 when it cannot be shifted.
static size_t shift_segments(Elf64_Phdr *segments, size_t count, size_t file_size, size_t bytes) {
    const Elf64_Phdr *next = NULL;
    size_t loaded = 0;
    bool has_loader = false, has_base = false;
    for (Elf64_Phdr *segment = segments + count; segment-- > segments;) {
        has_loader |= segment->p_type == PT_INTERP;
        has_base |= segment->p_type == PT_PHDR;
        if (segment->p_type != PT_LOAD) {
            segment->p_offset += bytes;
            continue;
        }
        size_t end = segment->p_offset + segment->p_filesz;
        loaded = end > loaded ? end : loaded;
        if (end < segment->p_offset || end > file_size || !grow(segment, next, bytes))
            return 0;
        next = segment;
    }
    return has_loader && has_base ? loaded : 0;
}

bool program_write_shifted(const char *from, const char *to, size_t bytes, Error *error) {
    SCOPED Arena arena = {0};
    Bytes program;
    if (!file_read(&arena, from, LARGEST_PROGRAM, &program, error))
        return false;
    Elf64_Ehdr *header = (Elf64_Ehdr *)program.data;
    size_t loaded =
        has_usable_headers(program)
            ? shift_segments((Elf64_Phdr *)(header + 1), header->e_phnum, program.size, bytes)
            : 0;
    if (loaded < sizeof *header)
        return FAIL(error, ERROR_INPUT, "%s cannot be loaded at another offset", from);
    header->e_entry += bytes;
    header->e_phoff += bytes;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    char *copy = arena_alloc(&arena, loaded + bytes, 1);
    memcpy(copy + bytes, program.data, loaded);
    memcpy(copy, header, sizeof *header);
    return file_write(to, copy, loaded + bytes, error) &&
           (chmod(to, S_IRWXU) == 0 || FAIL_ERRNO(error, "cannot set the mode of %s", to));
}
