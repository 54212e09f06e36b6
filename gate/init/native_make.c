// A Makefile's explicit rules. It is searched, never evaluated: that would run the project's code.
#include "init/native.h"

#include <string.h>

#define MAKE "make -j\"$(nproc)\""

typedef struct {
    const char *target;
    Strings needs, recipe;
} MakeRule;
typedef VEC(MakeRule) MakeRules;

static MakeRules read_rules(Arena *arena, const char *text) {
    MakeRules rules = {0};
    size_t current = 0; // the first of the rules that a recipe line belongs to
    char *cursor = text_replace(arena, text, "\\\n", " ");
    for (char *line; (line = text_next_line(&cursor));) {
        if (*line == '\t') {
            const char *command = text_trim(line + strspn(line, "\t @"));
            for (size_t i = current; i < rules.count && *command; i++)
                VEC_PUSH(arena, &rules.items[i].recipe, command);
            continue;
        }
        line[strcspn(line, "#")] = '\0';
        char *colon = strchr(line, ':');
        current = *text_trim(line) ? rules.count : current;
        if (!colon || strchr(line, '='))
            continue;
        *colon = '\0';
        char *inline_recipe = strchr(colon + 1, ';');
        if (inline_recipe)
            *inline_recipe = '\0';
        Strings targets = build_file_words(arena, line);
        VEC_EACH (target, &targets) {
            MakeRule rule = {*target, build_file_words(arena, colon + 1), {0}};
            if (inline_recipe)
                VEC_PUSH(arena, &rule.recipe, text_trim(inline_recipe + 1));
            if (**target != '.' && !strpbrk(*target, "$%()") && !text_ends_with(*target, ".o"))
                VEC_PUSH(arena, &rules, rule);
        }
    }
    return rules;
}

// The sources among a rule's prerequisites, an object standing for the file that it is made from.
static Strings sources_of(const Draft *draft, const char *dir, const MakeRule *rule) {
    static const char *const extensions[] = {".c", ".cc", ".cpp", ".cxx"};
    Strings sources = {0};
    VEC_EACH (need, &rule->needs) {
        const char *dot = strrchr(*need, '.');
        int length = dot ? (int)(dot - *need) : (int)strlen(*need);
        for (size_t i = 0; i < COUNT_OF(extensions); i++) {
            const char *path =
                path_in(draft->arena, dir,
                        text_format(draft->arena, "%.*s%s", length, *need, extensions[i]));
            if (survey_has(draft->survey, path))
                VEC_PUSH(draft->arena, &sources, path);
        }
    }
    return sources;
}

static bool links_its_target(const Draft *draft, const MakeRule *rule) {
    VEC_EACH (command, &rule->recipe) {
        Strings words = build_file_words(draft->arena, *command);
        for (size_t i = 0; i + 1 < words.count; i++)
            if (text_equal(words.items[i], "-o") && (text_starts_with(words.items[i + 1], "$@") ||
                                                     text_equal(words.items[i + 1], rule->target)))
                return true;
    }
    // make's own rule links NAME from NAME.c or NAME.o.
    return !rule->recipe.count && rule->needs.count && strchr(rule->needs.items[0], '.') &&
           text_equal(file_stem(draft->arena, rule->needs.items[0]), rule->target);
}

// A target that runs a benchmark. Its one plain command is taken as it is, without make around it.
static Program running_target(Arena *arena, const MakeRule *rule) {
    const char *needs = text_join(arena, &rule->needs, " ");
    const char *command = rule->recipe.count == 1 ? rule->recipe.items[0] : "$";
    if (!strpbrk(command, "$|;&>") && *command != '-' && !strpbrk(needs, "$|"))
        return (Program){.build = *needs ? text_format(arena, MAKE " %s", needs) : MAKE,
                         .run = command};
    return (Program){
        .build = MAKE, .run = text_format(arena, "make -s %s", rule->target), .through_make = true};
}

static bool runs_benchmarks(const MakeRule *rule) {
    static const char *const names[] = {"bench", "benchmark", "benchmarks",
                                        "perf",  "run-bench", "run_bench"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(rule->target, names[i]))
            return rule->recipe.count > 0;
    return false;
}

static Programs programs_of(const Draft *draft, const char *dir, const MakeRules *rules) {
    Arena *arena = draft->arena;
    // In a project with its own way to run benchmarks, such a target only wraps that.
    bool is_wrapper =
        survey_match(draft->survey, "/go.mod /Cargo.toml /package.json /pom.xml /build.gradle*")
            .count ||
        survey_grep(draft->survey, "test_*.py *_test.py", "benchmark").count;
    Programs linked = {0}, runners = {0};
    VEC_EACH (rule, rules) {
        Program *program = NULL;
        if (links_its_target(draft, rule))
            program = VEC_PUSH(arena, &linked,
                               (Program){.build = text_format(arena, MAKE " %s", rule->target),
                                         .run = text_format(arena, "./%s", rule->target)});
        else if (runs_benchmarks(rule) && !is_wrapper)
            program = VEC_PUSH(arena, &runners, running_target(arena, rule));
        else
            continue;
        program->name = rule->target;
        program->dir = dir;
        program->sources = sources_of(draft, dir, rule);
    }
    return runners.count ? runners : linked; // runners know the arguments that the programs need
}

bool read_make(const Draft *draft, NativeProject *project) {
    Arena *arena = draft->arena;
    Strings files = survey_match(draft->survey, "/GNUmakefile /Makefile /makefile");
    if (files.count == 0)
        return false;
    MakeRules rules = read_rules(arena, survey_read(arena, draft->survey, files.items[0]));
    *project = (NativeProject){
        .build = MAKE, .clean_build = "make -s -B", .programs = programs_of(draft, "", &rules)};
    VEC_EACH (rule, &rules)
        if (text_equal(rule->target, "test") || text_equal(rule->target, "check"))
            project->test = text_format(arena, "make -s %s", rule->target);
    Strings inner = survey_match(draft->survey, "/bench*/Makefile /perf*/Makefile /test*/Makefile");
    VEC_EACH (file, &inner) {
        rules = read_rules(arena, survey_read(arena, draft->survey, *file));
        Programs programs = programs_of(draft, folder_of(arena, *file), &rules);
        VEC_EACH (program, &programs)
            VEC_PUSH(arena, &project->inner_programs, *program);
    }
    return true;
}
