// What a benchmark uses in the base and in the candidate, found by running it untimed.
//
// A recording is made by putting its wrapper before every command. Each footprint is read while
// the arm is as the run left it; the two are paired once both arms are as they were before.
#pragma once

#include "base/map.h"
#include "footprint/code.h"

// The first argument with which perfgate acts as the wrapper.
#define FOOTPRINT_WRAPPER_OPTION "--record-footprint"

typedef struct {
    // The folder that footprint_install_agents filled. With NULL only files and sockets are
    // followed, through /proc if need be, and the recording gives accesses but no footprint.
    const char *agents;
    const char *folder;  // for this recording alone
    Strings own_folders; // the arm's tree, then its {tmp}; both without links
    bool polled;         // without agents: use /proc even where ptrace is allowed
    bool self_timed;     // the program runs for a time and reports it, so its calls vary
    bool probes;         // without agents: also note what is only looked for, and new links
    unsigned seconds;    // after which a command gets SIGALRM; 0 for never
} Recording;

// The stronger use stands for the weaker.
typedef enum { USE_NONE, USE_PROBED, USE_MEASURED, USE_READ, USE_EXECUTED } Use;

typedef enum { SIDE_BASE, SIDE_CANDIDATE } FootprintSide;
#define SIDE_COUNT 2

typedef struct {
    bool exists;
    uint64_t digest; // of what the use could see
    CodeParts parts; // when sharp: the functions called, in order, and all else that matters
} FileState;

// A file or folder that either side used.
typedef struct {
    const char *name; // from the tree's root, or from {tmp}; absolute outside them
    Use use;
    bool folder;
    bool sharp;        // the digests differ, but the parts decide
    bool native;       // it is sharp, and its parts are functions of machine code
    bool ordered;      // one thread made all first calls, so their order means something
    const char *blunt; // why code is compared whole, as a clause; or NULL
    FileState sides[SIDE_COUNT];
} PairedFile;
typedef VEC(PairedFile) PairedFiles;

typedef struct Footprint Footprint;

// Keeps the parts of built files from one pairing to the next. Zero all but the arena.
typedef struct {
    Arena *arena;
    Map paths;
    VEC(CodeParts) parts;
} CodeCache;

MUST_CHECK bool footprint_install_agents(Arena *arena, const char *folder, Error *error);

// Makes the recording's folder, and gives the words to put before each command.
MUST_CHECK bool footprint_begin(Arena *arena, const Recording *recording, Strings *wrapper,
                                Error *error);

// Counts a path that perfgate itself opens for the program, such as its standard input.
void footprint_add_input(const Recording *recording, const char *path, Use use);

// Whether the commands so far have written files that a later one could find.
bool footprint_leaves_files(const Recording *recording);

NEVER_NULL Footprint *footprint_read(Arena *arena, const Recording *recording);

// Why the footprint may lack something, as a clause; NULL when it is complete.
const char *footprint_doubt(const Footprint *footprint);

PairedFiles footprint_pair(Arena *arena, CodeCache *cache, Footprint *const sides[SIDE_COUNT]);

// Returns the path that the name of a PairedFile has in an arm with these folders.
const char *footprint_path(Arena *arena, const char *tree, const char *tmp, const char *name);

// The wrapper, given the arguments after FOOTPRINT_WRAPPER_OPTION. Returns only when it fails.
int footprint_wrapper_main(int count, char **arguments);
