// CMake and Meson. Their files are searched for the usual calls, never evaluated.
#include "base/buffer.h"
#include "init/native.h"

#include <ctype.h>
#include <string.h>

#define BUILD_FOLDER "perfgate-build"
#define CMAKE_BUILD "cmake --build " BUILD_FOLDER " -j\"$(nproc)\""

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

static void add_sources(const Draft *draft, const char *file, const Strings *arguments,
                        Program *program) {
    static const char *const endings[] = {"", ".cc", ".cpp"};
    VEC_EACH (argument, arguments) {
        const char *name =
            text_replace(draft->arena, *argument, "${CMAKE_CURRENT_SOURCE_DIR}/", "");
        name = beside(draft->arena, file, text_replace(draft->arena, name, "files(", ""));
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            const char *path = text_format(draft->arena, "%s%s", name, endings[i]);
            if (survey_has(draft->survey, path))
                VEC_PUSH(draft->arena, &program->sources, path);
        }
    }
}

static Program program_of(const Draft *draft, const char *file, const Strings *arguments) {
    Program program = {.name = arguments->items[0]};
    add_sources(draft, file, arguments, &program);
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
            bool negated = strcasestr(name, "no_") || strcasestr(name, "disable") ||
                           strcasestr(name, "skip") || strcasestr(name, "only");
            if (value && strcasestr(name, "bench") && !negated && is_plain_name(name))
                buffer_format(&options, " -D%s=%s", name, value);
        }
    }
    return buffer_text(&options);
}

// add_executable, and then the project's own functions and macros that call it.
static Strings program_makers(const Draft *draft) {
    static const char *const kinds[][2] = {{"function(", "endfunction"}, {"macro(", "endmacro"}};
    Arena *arena = draft->arena;
    Strings makers = {0}, files = survey_match(draft->survey, "CMakeLists.txt *.cmake");
    VEC_PUSH(arena, &makers, "add_executable");
    VEC_EACH (file, &files) {
        const char *text = text_replace(arena, survey_read(arena, draft->survey, *file), " (", "(");
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            for (const char *at = text, *end;
                 (at = strcasestr(at, kinds[i][0])) && (end = strcasestr(at, kinds[i][1]));
                 at = end + strlen(kinds[i][1])) {
                const char *start = at + strlen(kinds[i][0]),
                           *call = strcasestr(at, "add_executable");
                const char *name = text_slice(arena, start, strcspn(start, " \t\n)"));
                if (call && call < end && *name && !strings_contain(&makers, name))
                    VEC_PUSH(arena, &makers, name);
            }
        }
    }
    return makers;
}

// A benchmark may be built only with the tests or the tools. benchmark_options has the rest.
static const char *with_guards(const Draft *draft, const char *file, const char *program,
                               const char *build) {
    Arena *arena = draft->arena;
    Calls calls = calls_of(draft, "CMakeLists.txt", "option");
    Strings options = {0};
    VEC_EACH (call, &calls)
        if (!text_equal(*vec_last(call), "ON") && !strcasestr(call->items[0], "bench") &&
            is_plain_name(call->items[0]))
            VEC_PUSH(arena, &options, call->items[0]);
    Strings guards = options.count ? cmake_guards(draft, file, program, &options) : options;
    return guards.count ? text_format(arena, "cmake -B " BUILD_FOLDER " -D%s=ON && %s",
                                      text_join(arena, &guards, "=ON -D"), build)
                        : build;
}

static void add_cmake_programs(const Draft *draft, const char *file, const Strings *makers,
                               const char *project_name, Programs *programs) {
    Arena *arena = draft->arena;
    Calls additions = calls_of(draft, file, "target_sources");
    VEC_EACH (maker, makers) {
        Calls calls = calls_of(draft, file, *maker);
        VEC_EACH (call, &calls) {
            Program program = program_of(draft, file, call);
            VEC_EACH (addition, &additions)
                if (text_equal(addition->items[0], program.name))
                    add_sources(draft, file, addition, &program);
            program.is_guessed = maker != makers->items;
            if (program.is_guessed)
                program.name = file_stem(
                    arena, call->items[call->count > 1 && text_equal(program.name, "NAME")]);
            program.name = text_replace(arena, program.name, "${PROJECT_NAME}", project_name);
            program.build = program.is_guessed
                                ? CMAKE_BUILD
                                : text_format(arena, CMAKE_BUILD " --target %s", program.name);
            program.build = with_guards(draft, file, call->items[0], program.build);
            program.run = text_format(arena, BUILD_FOLDER "/bin/%s", program.name);
            if (is_plain_name(program.name))
                VEC_PUSH(arena, programs, program);
        }
    }
}

bool read_cmake(const Draft *draft, NativeProject *project) {
    if (!survey_has(draft->survey, "CMakeLists.txt"))
        return false;
    project->configure =
        text_format(draft->arena,
                    "cmake -B " BUILD_FOLDER " -DCMAKE_BUILD_TYPE=Release%s"
                    " -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=\"$PWD/" BUILD_FOLDER "/bin\"",
                    benchmark_options(draft, "/CMakeLists.txt", false));
    project->build = CMAKE_BUILD;
    project->clean_build = "cmake --build " BUILD_FOLDER " --clean-first";
    Calls names = calls_of(draft, "CMakeLists.txt", "project");
    Strings files = survey_match(draft->survey, "CMakeLists.txt"), makers = program_makers(draft);
    VEC_EACH (file, &files) {
        if (calls_of(draft, *file, "add_test").count ||
            calls_of(draft, *file, "gtest_discover_tests").count ||
            calls_of(draft, *file, "catch_discover_tests").count)
            project->test = "ctest --test-dir " BUILD_FOLDER " --no-tests=error";
        add_cmake_programs(draft, *file, &makers, names.count ? names.items[0].items[0] : "$",
                           &project->programs);
    }
    return true;
}

bool read_meson(const Draft *draft, NativeProject *project) {
    if (!survey_has(draft->survey, "meson.build"))
        return false;
    Arena *arena = draft->arena;
    project->configure =
        text_format(arena, "meson setup " BUILD_FOLDER " --buildtype=release%s",
                    benchmark_options(draft, "/meson.options /meson_options.txt", true));
    project->build = "meson compile -C " BUILD_FOLDER;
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
