// `go test` and `cargo bench` take far longer than a row. Each can be told to start its programs
// through another, so they are run once with a script that only notes what it was to start.
#include "kinds/harness/dialect.h"

#include "base/files.h"
#include "base/secrets.h"
#include "formats/filter.h"
#include "proc/environment.h"
#include "proc/virtual_clock.h"
#include "workspace/absolute_paths.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// On a fast clock, a program that waits for a deadline may never end.
#define HASTENED_SECONDS 5.0

// Go deletes its program afterwards, so that is copied, to a place that tracing can match by name.
static const char note_script[] =
    "#!/bin/sh\n"
    "set -e; note=$(mktemp -d \"${0%/*}/programs/XXXXXX\"); program=$1\n"
    "case $1 in *.test) program=${0%/*}/go${PWD#\"$PERFGATE_ROWS_TREE\"}/${1##*/}\n"
    "mkdir -p \"${program%/*}\"; cp -f \"$1\" \"$program\";; esac\n"
    "shift; printf '%s\\0' \"$PWD\" \"$program\" \"$@\" >\"$note/words\"\n"
    "cat /proc/$$/environ >\"$note/environment\"\n";

Strings words_of(Arena *arena, const char *first, ...) {
    Strings words = {0};
    va_list rest;
    va_start(rest, first);
    for (const char *word = first; word; word = va_arg(rest, const char *))
        VEC_PUSH(arena, &words, word);
    va_end(rest);
    return words;
}

Strings words_followed_by(Arena *arena, const Strings *first, Strings second) {
    Strings words = {0};
    VEC_EACH (word, first)
        VEC_PUSH(arena, &words, *word);
    VEC_EACH (word, &second)
        VEC_PUSH(arena, &words, *word);
    return words;
}

const char *results_path(const Session *session, Arena *arena, Arm arm) {
    return text_format(arena, "%s/.perfgate-results-%d", session->workspaces[arm].tmp,
                       session->lane);
}

bool program_spec(Session *session, Arena *arena, Arm arm, const Program *program,
                  Strings arguments, ProcessSpec *spec, Error *error) {
    // The arguments hold no placeholders any more, so they take the place of a one-word command.
    if (!session_spec(session, arena, arm, &(Command){.words = words_of(arena, "-", NULL)}, spec,
                      error))
        return false;
    spec->arguments.count--;
    VEC_EACH (word, &arguments)
        VEC_PUSH(arena, &spec->arguments, *word);
    VEC_EACH (variable, &program->environment) {
        const char *equals = strchr(*variable, '=');
        environment_set(arena, &spec->environment,
                        text_slice(arena, *variable, (size_t)(equals - *variable)), equals + 1);
    }
    if (program->dialect && program->dialect->home)
        environment_set(arena, &spec->environment, program->dialect->home,
                        results_path(session, arena, arm));
    spec->dir = program->dir;
    spec->keep_stdout = true;
    return true;
}

// `clock` may be NULL. *output stays empty unless the program succeeds.
static bool try_program(Lister *lister, const Program *program, Strings arguments,
                        const VirtualClock *clock, Bytes *output, bool *succeeded, Error *error) {
    Arena *arena = lister->arena;
    ProcessSpec spec;
    ProcessOutcome outcome = {0};
    Sample sample = {0};
    *output = (Bytes){text_copy(arena, "")};
    if (!session_prepare(lister->session, arena, lister->arm, NULL, &sample, error) ||
        !program_spec(lister->session, arena, lister->arm, program, arguments, &spec, error))
        return false;
    if (clock) {
        virtual_clock_reset(clock, false, program->dialect->rate);
        spec.clock_path = clock->path;
        spec.limits.wall = fmin(spec.limits.wall, HASTENED_SECONDS);
    }
    if (sample.end == SAMPLE_MEASURED && !process_run(arena, &spec, &outcome, error))
        return false;
    *succeeded = sample.end == SAMPLE_MEASURED && process_succeeded(&outcome);
    *output = *succeeded && outcome.output.size ? outcome.output : *output;
    return true;
}

bool lister_run(Lister *lister, const Program *program, Strings arguments, Bytes *output,
                Error *error) {
    bool succeeded;
    if (!try_program(lister, program, arguments, NULL, output, &succeeded, error))
        return false;
    if (!succeeded)
        lister->refusal =
            text_format(lister->arena, "the %s could not list its rows", arm_names[lister->arm]);
    return true;
}

bool lister_run_hastened(Lister *lister, const Program *program, Strings arguments, Bytes *output,
                         double *rate, Error *error) {
    VirtualClock clock;
    bool succeeded = false;
    if (!virtual_clock_open(&clock, error))
        return false;
    bool ok = try_program(lister, program, arguments, &clock, output, &succeeded, error);
    *rate = succeeded && clock.page->reads ? program->dialect->rate : 1;
    virtual_clock_close(&clock);
    return ok && (succeeded || lister_run(lister, program, arguments, output, error));
}

Rows lister_read(Lister *lister, const Program *program, Bytes output) {
    Arena *arena = lister->arena;
    HarnessOutput read = {0};
    if (!lister->refusal && !harness_read(arena, program->dialect->format, NULL,
                                          secrets_redact_data(arena, output), &read, &(Error){0}))
        lister->refusal = "its rows cannot be told from what it prints";
    VEC_EACH (row, &read.rows)
        if (text_ends_with(row->name, " #2"))
            lister->refusal = "several rows have one name";
    return lister->refusal ? (Rows){0} : read.rows;
}

// Rust's harnesses are told apart by their options, since any other program might take
// --list for a call to run.
static const Dialect *rust_dialect_of(const char *executable) {
    static const struct {
        const char *sign;
        const Dialect *dialect;
    } signs[] = {{"DIVAN_SAMPLE_COUNT", &divan_dialect},
                 {"warm-up-time", &criterion_dialect},
                 {"exclude-should-panic", &libtest_dialect}};
    Arena arena = {0};
    Bytes bytes = {0};
    const Dialect *found = NULL;
    bool known = file_read(&arena, executable, 2 * GIB, &bytes, &(Error){0});
    for (size_t i = 0; known && !found && i < COUNT_OF(signs); i++)
        if (memmem(bytes.data, bytes.size, signs[i].sign, strlen(signs[i].sign)))
            found = signs[i].dialect;
    arena_free(&arena);
    return found;
}

static Strings read_words(Arena *arena, const char *path) {
    Strings words = {0};
    Bytes bytes = {0};
    bool known = file_read(arena, path, 16 * MIB, &bytes, &(Error){0});
    for (size_t at = 0; known && at < bytes.size; at += strlen(bytes.data + at) + 1)
        VEC_PUSH(arena, &words, bytes.data + at);
    unlink(path); // an environment may hold secrets
    return words;
}

static int compare_programs(const void *left, const void *right) {
    const Program *first = left, *second = right;
    int order = strcmp(first->dir, second->dir);
    return order ? order
                 : strcmp(path_base_name(first->arguments.items[0]),
                          path_base_name(second->arguments.items[0]));
}

static bool read_notes(Arena *arena, const char *folder, const Strings *given, Programs *programs,
                       Error *error) {
    Strings notes = {0};
    if (!folder_list(arena, folder, &notes, error))
        return false;
    VEC_EACH (name, &notes) {
        const char *note = path_join(arena, folder, *name);
        Strings words = read_words(arena, path_join(arena, note, "words"));
        Strings environment = read_words(arena, path_join(arena, note, "environment"));
        if (words.count < 2)
            continue;
        Program *program = VEC_PUSH(arena, programs,
                                    (Program){{words.items + 1, words.count - 1}, words.items[0]});
        program->arguments.items[0] = path_join(arena, program->dir, program->arguments.items[0]);
        VEC_EACH (variable, &environment)
            if (!strings_contain(given, *variable) &&
                !text_starts_with(*variable, "PERFGATE_ROWS_TREE=") && strchr(*variable, '='))
                VEC_PUSH(arena, &program->environment, *variable);
    }
    if (programs->count)
        qsort(programs->items, programs->count, sizeof *programs->items, compare_programs);
    return true;
}

static bool ask_build_tool(Lister *lister, const ProcessSpec *spec, Strings words, bool is_go,
                           Programs *programs, Error *error) {
    Arena *arena = lister->arena;
    const char *folder =
        path_join(arena, lister->session->workspaces[lister->arm].tmp, ".perfgate-rows");
    const char *script = path_join(arena, folder, "note"),
               *notes = path_join(arena, folder, "programs");
    folder_remove(notes);
    if (!folder_make(notes, error) || !file_write(script, note_script, strlen(note_script), error))
        return false;
    Strings asked = words_of(arena, words.items[0], NULL);
    for (size_t i = 1; i < words.count; i++) {
        VEC_PUSH(arena, &asked, words.items[i]);
        if (!text_equal(words.items[i], is_go ? "test" : "bench") || asked.count != i + 1)
            continue;
        // Symbols name a cause. An -ldflags of the policy's comes later, and wins.
        if (is_go)
            VEC_PUSH(arena, &asked, "-ldflags=-s=false -w=false");
        VEC_PUSH(arena, &asked, is_go ? "-exec" : "--config");
        VEC_PUSH(arena, &asked,
                 text_format(arena,
                             is_go ? "/bin/sh '%s'" : "target.'cfg(all())'.runner=['/bin/sh','%s']",
                             script));
    }
    Bytes ignored;
    const char *tree = lister->session->workspaces[lister->arm].tree;
    Program tool = {.dir = spec->dir,
                    words_of(arena, text_format(arena, "PERFGATE_ROWS_TREE=%s", tree), NULL)};
    if (!lister_run(lister, &tool, asked, &ignored, error) ||
        !read_notes(arena, notes, &spec->environment, programs, error))
        return false;
    const Workspace *workspace = &lister->session->workspaces[lister->arm];
    Strings folders = words_of(arena, workspace->tmp, tree, NULL);
    lister->session->launch_digests[lister->arm] = 0;
    VEC_EACH (program, programs) {
        lister->session->launch_digests[lister->arm] +=
            output_digest(text_join(arena, &program->environment, "\n"), &folders).whole;
        program->dialect = is_go ? &go_dialect : rust_dialect_of(program->arguments.items[0]);
        if (!program->dialect)
            lister->refusal = "a target of `cargo bench` has a harness of another kind";
    }
    if (!programs->count && !lister->refusal)
        lister->refusal = "the build tool did not tell which programs it starts";
    return true;
}

const Dialect *dialect_named(const char *format) {
    static const Dialect *const dialects[] = {
        &go_dialect,     &criterion_dialect, &libtest_dialect, &divan_dialect, &google_dialect,
        &catch2_dialect, &nanobench_dialect, &pyperf_dialect,  &asv_dialect};
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(format, dialects[i]->format))
            return dialects[i];
    return NULL;
}

bool programs_find(Lister *lister, Programs *programs, Error *error) {
    Arena *arena = lister->arena;
    const char *format = lister->session->benchmark->harness;
    ProcessSpec spec;
    if (!session_run_spec(lister->session, arena, lister->arm, &spec, error))
        return false;
    const Dialect *dialect = dialect_named(format);
    bool any = text_equal(format, "auto"), rust = dialect == &criterion_dialect ||
                                                  dialect == &libtest_dialect ||
                                                  dialect == &divan_dialect;
    Strings words = filter_plain_words(arena, &spec.arguments);
    if (words.count && (any || dialect == &go_dialect) && filter_program_is(&words, "go") &&
        filter_find_option(&words, "test") && !filter_find_option(&words, "-exec"))
        return ask_build_tool(lister, &spec, words, true, programs, error);
    if (words.count && (any || rust) && filter_program_is(&words, "cargo") &&
        filter_find_option(&words, "bench"))
        return ask_build_tool(lister, &spec, words, false, programs, error);
    if (!dialect)
        return true;

    const char *executable = words.count && strchr(words.items[0], '/')
                                 ? path_join(arena, spec.dir, words.items[0])
                                 : NULL;
    bool is_direct =
        dialect->interpret ? words.count > 1 : executable && file_is_native_program(executable);
    if (!is_direct || (rust && !(dialect = rust_dialect_of(executable)))) {
        lister->refusal = "`run` is not one plain command that starts the harness";
        return true;
    }
    Program *program = VEC_PUSH(arena, programs, (Program){words, spec.dir, .dialect = dialect});
    return !dialect->interpret || dialect->interpret(lister, program, error);
}
