// The file to which watchers and agents append what they see, while the program waits. So the
// journal is complete however any of them ends.
//
// A record is its six fields with tabs between them and a NUL after them, written at once.
#pragma once

#include "footprint/footprint.h"

typedef enum {
    RECORD_PROBE,   // `path` was looked for
    RECORD_MEASURE, // and its size was asked
    RECORD_READ,    // it was opened, or listed, by a program of `tracer`'s runtime
    RECORD_LOAD,    // one such opening was only to load code, which `tracer` follows
    RECORD_KEEP,    // its content may be used in ways that nobody follows
    RECORD_WRITE,
    RECORD_RUN,
    RECORD_CALL,   // `thread` first called `name`; `digest` is set when only the agent knows it
    RECORD_START,  // process `thread` runs `tracer`'s runtime
    RECORD_READY,  // and its agent is at work
    RECORD_THREAD, // such a process started `thread`
    RECORD_UNPACK, // it read the entry `name` of an archive
    RECORD_UNSURE, // `tracer` may have missed calls, for the reason `name`
    RECORD_QUOTE,  // the source text `path` was turned into a string
    RECORD_BIND,   // to the address `path`
    RECORD_CONNECT,
    RECORD_DOUBT, // files may have been missed, for the reason `name`
    // Only without agents, when `thread` tells programs apart.
    RECORD_LINK, // the link `path` was followed
    RECORD_POLL, // the command could not be traced
} RecordKind;

// Without agents, the `digest` of a read by git, which only compares a file with its index.
enum { RECORD_BY_GIT = 1 };

typedef struct {
    RecordKind kind;
    const char *tracer; // text fields may be NULL when writing, and read as ""
    uint64_t thread, digest;
    const char *name, *path;
} Record;
typedef VEC(Record) Records;

NEVER_NULL char *journal_path(Arena *arena, const Recording *recording);
// Gives -1 when it cannot be opened.
int journal_open(const Recording *recording);
MUST_CHECK bool journal_write(int journal, Record record);
MUST_CHECK bool journal_read(Arena *arena, const Recording *recording, Records *records);

// The part of an absolute path that names it in any arm; NULL outside the arm's own folders.
const char *own_name(Arena *arena, const Recording *recording, const char *path);
bool is_own_path(const Recording *recording, const char *path);
NEVER_NULL const char *path_of_own_name(Arena *arena, const Recording *recording, const char *name);
