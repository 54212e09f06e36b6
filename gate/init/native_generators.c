// CMake and Meson. Their files are searched for the usual calls, never evaluated.
#include "base/buffer.h"
#include "init/native.h"

#include <ctype.h>
#include <string.h>

#define BUILD_FOLDER "perfgate-build"

typedef VEC(Strings) Calls;

// The arguments of each call of `function` in a file, up to the first closing parenthesis.
static Calls calls_of(const Draft *draft, const char *file, const char *function) {
    char *text = survey_read(draft->arena, draft->survey, file);
    for (char *comment = strchr(text, '#'); comment; comment = strchr(comment, '#'))
        memset(comment, ' ', strcspn(comment, "\n"));
    Calls calls = {0};
    for (const char *at = text; (at = strcasestr(at, function));) {
        bool starts_word = at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        at += strlen(function);
        at += strspn(at, " \t");
        if (!starts_word || *at != '(')
            continue;
        size_t length = strcspn(++at, ")");
        Strings words = build_file_words(draft->arena, text_slice(draft->arena, at, length));
        if (words.count)
            VEC_PUSH(draft->arena, &calls, words);
        at += length;
    }
    return calls;
}

static const char *beside(Arena *arena, const char *file, const char *name) {
    return path_in(arena, folder_of(arena, file), name);
}

static Program program_of(const Draft *draft, const char *file, const Strings *arguments) {
    Program program = {.name = arguments->items[0]};
    for (size_t i = 1; i < arguments->count; i++) {
        const char *name =
            text_replace(draft->arena, arguments->items[i], "${CMAKE_CURRENT_SOURCE_DIR}/", "");
        const char *path =
            beside(draft->arena, file, text_replace(draft->arena, name, "files(", ""));
        if (survey_has(draft->survey, path))
            VEC_PUSH(draft->arena, &program.sources, path);
    }
    return program;
}

static bool is_plain_name(const char *name) {
    return !strpbrk(name, "$:@(+;&|<>`\\");
}

// Benchmarks are often left out of a build unless an option asks for them.
static const char *benchmark_options(const Draft *draft, const char *files, bool is_meson) {
    Buffer options = {.arena = draft->arena};
    Strings matches = survey_match(draft->survey, files);
    VEC_EACH (file, &matches) {
        Calls calls = calls_of(draft, *file, "option");
        VEC_EACH (call, &calls) {
            const char *value = !is_meson                          ? "ON"
                                : strings_contain(call, "feature") ? "enabled"
                                : strings_contain(call, "boolean") ? "true"
                                                                   : NULL;
            const char *name = call->items[0];
            bool negated =
                strcasestr(name, "no_") || strcasestr(name, "disable") || strcasestr(name, "skip");
            if (value && strcasestr(name, "bench") && !negated && is_plain_name(name))
                buffer_format(&options, " -D%s=%s", name, value);
        }
    }
    return buffer_text(&options);
}

bool read_cmake(const Draft *draft, NativeProject *project) {
    if (!survey_has(draft->survey, "CMakeLists.txt"))
        return false;
    Arena *arena = draft->arena;
    project->build =
        text_format(arena,
                    "cmake -B " BUILD_FOLDER " -DCMAKE_BUILD_TYPE=Release%s"
                    " -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=\"$PWD/" BUILD_FOLDER "/bin\""
                    " && cmake --build " BUILD_FOLDER " -j\"$(nproc)\"",
                    benchmark_options(draft, "/CMakeLists.txt", false));
    project->clean_build = "cmake --build " BUILD_FOLDER " --clean-first";
    Calls names = calls_of(draft, "CMakeLists.txt", "project");
    Strings files = survey_match(draft->survey, "CMakeLists.txt");
    VEC_EACH (file, &files) {
        if (calls_of(draft, *file, "add_test").count ||
            calls_of(draft, *file, "gtest_discover_tests").count)
            project->test = "ctest --test-dir " BUILD_FOLDER " --no-tests=error";
        Calls calls = calls_of(draft, *file, "add_executable");
        VEC_EACH (call, &calls) {
            Program program = program_of(draft, *file, call);
            if (names.count)
                program.name =
                    text_replace(arena, program.name, "${PROJECT_NAME}", names.items[0].items[0]);
            program.build = project->build;
            program.run = text_format(arena, BUILD_FOLDER "/bin/%s", program.name);
            if (is_plain_name(program.name) && !strings_contain(call, "EXCLUDE_FROM_ALL"))
                VEC_PUSH(arena, &project->programs, program);
        }
    }
    return true;
}

bool read_meson(const Draft *draft, NativeProject *project) {
    if (!survey_has(draft->survey, "meson.build"))
        return false;
    Arena *arena = draft->arena;
    project->build = text_format(
        arena,
        "meson setup " BUILD_FOLDER " --buildtype=release%s && meson compile -C " BUILD_FOLDER,
        benchmark_options(draft, "/meson.options /meson_options.txt", true));
    project->clean_build =
        "meson compile -C " BUILD_FOLDER " --clean && meson compile -C " BUILD_FOLDER;
    Strings files = survey_match(draft->survey, "meson.build");
    VEC_EACH (file, &files) {
        if (calls_of(draft, *file, "test").count)
            project->test = "meson test -C " BUILD_FOLDER " --no-rebuild";
        const char *text = survey_read(arena, draft->survey, *file);
        Calls calls = calls_of(draft, *file, "executable");
        VEC_EACH (call, &calls) {
            Program program = program_of(draft, *file, call);
            program.build = project->build;
            program.run = text_shell_quote(
                arena, text_format(arena, BUILD_FOLDER "/%s", beside(arena, *file, program.name)));
            bool is_literal = strstr(text, text_format(arena, "'%s'", program.name));
            if (is_literal && is_plain_name(program.name) && !strings_contain(call, "+"))
                VEC_PUSH(arena, &project->programs, program);
        }
    }
    return true;
}
