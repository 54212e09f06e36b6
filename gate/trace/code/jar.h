// Jar files, which are ZIP archives as PKWARE's APPNOTE describes them.
#pragma once

#include "base/text.h"
#include "trace/code/cursor.h"

typedef struct {
    const char *name;
    uint64_t method, checksum, size;
    Cursor packed;
} JarEntry;
typedef VEC(JarEntry) JarEntries;

// False when it is no archive, or needs the 64-bit extensions. The entries point into `file`.
MUST_CHECK bool jar_list(Arena *arena, Bytes file, JarEntries *entries);
MUST_CHECK bool jar_unpack(Arena *arena, const JarEntry *entry, Bytes *content);
