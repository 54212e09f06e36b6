// The options of a CMake project without which a program is not built.
#include "init/native.h"

#include <string.h>
#include <strings.h>

typedef VEC(Strings) Conditions;

// The words of each `if` around the line that calls `function` with `argument` first. A branch
// other than the first has none.
static Conditions conditions_around(const Draft *draft, const char *file, const char *function,
                                    const char *argument) {
    Arena *arena = draft->arena;
    Conditions open = {0};
    char *rest = survey_read(arena, draft->survey, file);
    for (char *line; (line = text_next_line(&rest));) {
        line[strcspn(line, "#")] = '\0';
        Strings words = build_file_words(
            arena, text_replace(arena, text_replace(arena, line, "(", " "), ")", " "));
        const char *call = words.count ? words.items[0] : "";
        if (!strcasecmp(call, function) && words.count > 1 && text_equal(words.items[1], argument))
            return open;
        if (!strcasecmp(call, "if"))
            VEC_PUSH(arena, &open, words);
        else if (open.count && !strncasecmp(call, "else", strlen("else")))
            vec_last(&open)->count = 0;
        else if (open.count && !strcasecmp(call, "endif"))
            open.count--;
    }
    return (Conditions){0};
}

static void add_guards(const Draft *draft, const char *file, const char *function,
                       const char *argument, const Strings *options, Strings *guards) {
    Conditions conditions = conditions_around(draft, file, function, argument);
    VEC_EACH (words, &conditions)
        for (size_t i = 1; i < words->count; i++)
            if (strings_contain(options, words->items[i]) &&
                strcasecmp(words->items[i - 1], "NOT") != 0 &&
                strcasecmp(words->items[i - 1], "OR") != 0 &&
                !strings_contain(guards, words->items[i]))
                VEC_PUSH(draft->arena, guards, words->items[i]);
}

Strings cmake_guards(const Draft *draft, const char *file, const char *program,
                     const Strings *options) {
    Arena *arena = draft->arena;
    Strings guards = {0};
    add_guards(draft, file, "add_executable", program, options, &guards);
    const char *inner = folder_of(arena, file);
    for (const char *outer = inner; *outer;) {
        outer = folder_of(arena, outer);
        const char *parent = path_in(arena, outer, "CMakeLists.txt");
        if (!survey_has(draft->survey, parent))
            continue;
        add_guards(draft, parent, "add_subdirectory", path_inside(outer, inner), options, &guards);
        inner = outer;
    }
    return guards;
}
