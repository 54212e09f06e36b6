#include "init/native.h"

#include "init/starters.h"

#include <string.h>

static bool read_project(const Draft *draft, NativeProject *project) {
    *project = (NativeProject){0};
    return read_cmake(draft, project) || read_meson(draft, project) || read_make(draft, project);
}

Strings build_file_words(Arena *arena, const char *text) {
    static const char separators[] = " \t\n,'\"[]";
    Strings words = {0};
    for (const char *at = text + strspn(text, separators); *at; at += strspn(at, separators)) {
        VEC_PUSH(arena, &words, text_slice(arena, at, strcspn(at, separators)));
        at += strcspn(at, separators);
    }
    return words;
}

static const char *harness_in(const char *source) {
    if (strstr(source, "benchmark/benchmark.h"))
        return "google-benchmark";
    return strcasestr(source, "catch") && strstr(source, "BENCHMARK(") ? "catch2" : NULL;
}

static bool is_named_as_benchmark(const char *name) {
    return strcasestr(name, "bench") || text_equal(name, "perf") || strstr(name, "perf_") ||
           strstr(name, "_perf");
}

static void propose_program(Draft *draft, const Program *program) {
    Arena *arena = draft->arena;
    const char *harness = NULL;
    bool named_so = is_named_as_benchmark(program->name);
    VEC_EACH (source, &program->sources) {
        Arena scratch = {0};
        harness = harness ? harness : harness_in(survey_read(&scratch, draft->survey, *source));
        named_so = named_so || text_starts_with(*source, "bench");
        arena_free(&scratch);
    }
    if (!harness && !named_so)
        return;
    // Sources that the build file names through a variable are not known.
    if (!harness && !program->sources.count &&
        survey_grep(draft->survey, "*.cc *.cpp *.cxx", "benchmark/benchmark.h").count)
        harness = "google-benchmark";
    Proposal proposal = {
        .name = file_stem(arena, program->name), .run = program->run, .harness = harness};
    proposal.about = harness ? text_format(arena, "the %s program %s", harness, program->name)
                             : text_format(arena, "%s, timed whole", program->run);
    if (harness && !program->through_make)
        proposal.run = text_format(arena, "%s %s", program->run, starter_options(arena, harness));
    if (!harness)
        draft_caution_fixed_time(draft);
    draft_build(draft, NULL, program->build);
    draft_propose(draft, proposal);
}

static void find_benchmarks(Draft *draft) {
    NativeProject project;
    if (read_project(draft, &project))
        VEC_EACH (program, &project.programs)
            propose_program(draft, program);
}

static void find_tests(Draft *draft) {
    NativeProject project;
    // Other languages' projects have a Makefile too, and their own runner measures tests better.
    bool is_native = survey_match(draft->survey, "*.c *.cc *.cpp *.cxx").count > 0;
    if (!is_native || !read_project(draft, &project) || !project.test)
        return;
    draft_build(draft, NULL, project.build);
    draft_propose(
        draft,
        (Proposal){.name = "tests", .about = "the test suite, timed whole", .run = project.test});
}

const char *native_build_command(const Draft *draft) {
    NativeProject project;
    return read_project(draft, &project) ? project.build : NULL;
}

bool native_propose_build(Draft *draft) {
    NativeProject project;
    if (!read_project(draft, &project))
        return false;
    draft_build(draft, NULL, project.build);
    draft_propose(draft,
                  (Proposal){.name = "build",
                             .about = "the time of a full build, not of the program that it makes",
                             .run = project.clean_build});
    return true;
}

const Ecosystem native_ecosystem = {find_benchmarks, find_tests};
