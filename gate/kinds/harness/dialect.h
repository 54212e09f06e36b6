// How to find, list and start the rows of each harness whose program can be started for one row.
#pragma once

#include "formats/harness.h"
#include "kinds/session.h"

// A benchmark executable, as its build tool or the policy starts it.
typedef struct {
    Strings arguments; // the first is the executable
    const char *dir;
    Strings environment; // NAME=VALUE, where the build tool changes it
    const struct Dialect *dialect;
} Program;
typedef VEC(Program) Programs;

// Rows that one run of a program gives, and that cannot be had apart.
typedef struct {
    const Program *program;
    const char *selector; // in the dialect's terms
    Strings rows;
    double seconds;    // of one iteration, roughly; 0 unless the dialect can set their number
    double batch;      // iterations that the program does for each that it is asked for, if not 0
    Obstacle obstacle; // to lockstep, where the listing shows one
    Rows listed;       // as a run of the whole program gave them, if the listing was one
} Unit;
typedef VEC(Unit) Units;

// How much a run is to do.
typedef struct {
    double seconds;    // of measuring, on the clock that the program is given
    double iterations; // in place of `seconds`, unless 0
    bool once;         // as little as the harness allows; no values are needed
    bool dilated;      // its clock runs fast, so the harness's least settings will do
    bool on_cpu;       // its clock reads CPU time, which is slow to read
    const char *file;  // where a harness that can is to write its results
} Work;

// One arm, while its rows are listed.
typedef struct {
    Session *session;
    Arm arm;
    Arena *arena;
    Units units;
    const char *refusal; // a clause on why its rows cannot be run one by one
} Lister;

typedef struct Dialect {
    const char *format;
    bool writes_file;      // its results are in Work.file, not on standard output
    const char *home;      // the variable that says where it keeps files from run to run
    const char *skip_mark; // in the results of a row that skipped itself
    bool has_own_threads;  // its runtime has, so threads that are ready together prove nothing
    bool counts_samples;   // an iteration is a sample, of a length that the harness chooses
    int rate;              // how many times too fast its clock should run to keep a run short
    double clock_study;    // seconds, on that clock, that it may spend on reading it before any row
    double row_reads;      // readings of the clock with which it warms up for each row
    // Makes a command that starts an interpreter start it directly, or sets the refusal. NULL for
    // a harness that is compiled into its program.
    bool (*interpret)(Lister *lister, Program *program, Error *error);
    // Appends the program's units, or sets the refusal.
    bool (*list)(Lister *lister, const Program *program, Error *error);
    Strings (*arguments)(Arena *arena, const Unit *unit, const Work *work);
} Dialect;

extern const Dialect go_dialect, criterion_dialect, libtest_dialect, divan_dialect, google_dialect,
    catch2_dialect, nanobench_dialect, pyperf_dialect, asv_dialect;

// Returns NULL for a format that has none.
const Dialect *dialect_named(const char *format);

// Finds the programs that the benchmark's `run` starts in the arm, or sets the refusal. It finds
// none, and refuses nothing, for a harness that has no dialect.
MUST_CHECK bool programs_find(Lister *lister, Programs *programs, Error *error);

// Where a program keeps its results. No other arm, and no trial beside this one, uses the path.
const char *results_path(const Session *session, Arena *arena, Arm arm);

// How to start a program with these arguments in an arm.
MUST_CHECK bool program_spec(Session *session, Arena *arena, Arm arm, const Program *program,
                             Strings arguments, ProcessSpec *spec, Error *error);

// Runs `prepare` and a program. If either fails, it sets the refusal and leaves *output empty.
MUST_CHECK bool lister_run(Lister *lister, const Program *program, Strings arguments, Bytes *output,
                           Error *error);

// The same on the dialect's fast clock, if the program ends soon on that. *rate is by how many
// times the times that it gives are too long.
MUST_CHECK bool lister_run_hastened(Lister *lister, const Program *program, Strings arguments,
                                    Bytes *output, double *rate, Error *error);

// Reads a listing's output in the program's format, or sets the refusal and gives no rows.
Rows lister_read(Lister *lister, const Program *program, Bytes output);

// Returns a copy of `first` with `second` at its end.
Strings words_followed_by(Arena *arena, const Strings *first, Strings second);

// Returns a list of the words before the NULL.
Strings words_of(Arena *arena, const char *first, ...) __attribute__((sentinel));
