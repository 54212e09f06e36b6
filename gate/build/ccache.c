#include "build/ccache.h"

#include "base/files.h"
#include "footprint/code/digest.h"
#include "proc/environment.h"
#include "workspace/absolute_paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each look at a file stops a traced build, and ccache looks at one for each line marker in
// preprocessed text. So GCC is told not to mark the uses of a system header's macros, nor to
// resolve the headers' links (Clang does neither, and refuses the options), and the markers of
// system headers are turned into text that is only hashed. The text is never compiled.
//
// With `sorts`, the script fails for a file that asks for its own path. ccache then compiles that
// as it was given, with no path rewritten, and does not keep it.
#define PREPROCESSOR "perfgate-preprocess"
static const char *preprocessor_script(Arena *arena, bool sorts) {
    static const char renames[] =
        "set -- \"$@\" -w -D__FILE__=perfgate_own_path -D__BASE_FILE__=perfgate_own_path\n";
    static const char refuses[] =
        "grep -qaF -e perfgate_own_path -e __builtin_FILE -e __builtin_source_location \"$named\"\n"
        "[ $? = 1 ] || exit\n";
    return text_format(
        arena,
        "#!/bin/sh\n"
        "text=$(mktemp) || exit; trap 'rm -f \"$text\"' EXIT; named=$text last=\n"
        "for word; do [ \"$last\" = -o ] && named=$word; last=$word; done\n"
        "%s"
        "\"$@\" -ftrack-macro-expansion=0 -fno-canonical-system-headers >\"$text\" ||\n"
        "  \"$@\" >\"$text\" || exit\n"
        "%s"
        "LC_ALL=C sed -i 's|^#\\( [0-9]* \"/usr/\\)|#perfgate\\1|' \"$named\" && cat \"$text\"\n",
        sorts ? renames : "", sorts ? refuses : "");
}

static bool holds(Bytes text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

// What C++ modules and the assembler bring in is not in the preprocessed text that ccache compares.
static bool has_unseen_input(Bytes text) {
    return holds(text, "export module ") || holds(text, ".include \"") ||
           holds(text, ".include \\\"");
}

void ccache_suit_sources(Ccache *ccache, const char *tree, const char *commands) {
    Arena arena = {0};
    FolderEntries entries;
    ccache->store = ccache->store && folder_walk(&arena, tree, &entries) ? ccache->store : NULL;
    bool asks_for_path = false;
    for (size_t i = 0; ccache->store && i < entries.count; i++) {
        Arena mapped = {0};
        Bytes text;
        if (S_ISREG(entries.items[i].mode) && map_file(&mapped, entries.items[i].path, &text)) {
            asks_for_path |= holds(text, "_FILE__") || holds(text, "source_location");
            ccache->store = has_unseen_input(text) ? NULL : ccache->store;
        }
        arena_free(&mapped);
    }
    arena_free(&arena);
    // CMake's paths are absolute, so the arms share nothing unless they are rewritten.
    ccache->sorts = asks_for_path && strstr(commands, "cmake");
    ccache->relative = !asks_for_path || ccache->sorts;
}

static const char *find_program(Arena *arena, const char *path, const char *name) {
    char *folders = text_copy(arena, path);
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *program = path_join(arena, folder, name);
        if (*folder == '/' && access(program, X_OK) == 0 && !path_is_folder(program))
            return program;
    }
    return NULL;
}

// A script may give the compiler flags that ccache cannot see.
static void add_link(Arena *arena, Ccache *ccache, const char *path, const char *program,
                     const char *name) {
    const char *compiler = name && !strchr(name, '/') ? find_program(arena, path, name) : NULL;
    char real[PATH_MAX];
    if (!compiler || !realpath(compiler, real) || !file_is_native_program(real) ||
        text_ends_with(real, "ccache"))
        return;
    const char *link = text_format(arena, "%s/compilers/%s", ccache->folder, name);
    unlink(link);
    if (folder_make(path_parent(arena, link), &(Error){0}) && symlink(program, link) == 0)
        VEC_PUSH(arena, &ccache->links, (Pair){link, compiler});
}

static bool is_set_up(const Strings *environment) {
    VEC_EACH (variable, environment)
        if (text_starts_with(*variable, "CCACHE_"))
            return true;
    return false;
}

void ccache_enter(Arena *arena, Ccache *ccache, Strings *environment) {
    const char *path = environment_get(environment, "PATH");
    const char *program = ccache->store && path ? find_program(arena, path, "ccache") : NULL;
    if (!program || is_set_up(environment))
        return;
    const char *names[] = {"cc",
                           "c++",
                           "gcc",
                           "g++",
                           "clang",
                           "clang++",
                           environment_get(environment, "CC"),
                           environment_get(environment, "CXX")};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_link(arena, ccache, path, program, names[i]);
    if (!ccache->links.count)
        return;
    const char *script = text_format(arena, "%s/compilers/" PREPROCESSOR, ccache->folder);
    const char *text = preprocessor_script(arena, ccache->sorts);
    bool has_script =
        file_write(script, text, strlen(text), &(Error){0}) && chmod(script, S_IRWXU) == 0;
    const char *assembler = find_program(arena, path, "as");
    const Pair settings[] = {
        {"PATH", text_format(arena, "%s/compilers:%s", ccache->folder, path)},
        {"CCACHE_DIR", ccache->store},
        {"CCACHE_TEMPDIR", path_join(arena, ccache->store, "tmp")},
        {"CCACHE_MAXSIZE", text_format(arena, "%.0fk", ccache->limit / 1000 + 1)},
        {"CCACHE_CONFIGPATH", "/dev/null"},
        // Direct mode overlooks a new header that hides another.
        {"CCACHE_NODIRECT", "1"},
        {"CCACHE_PREFIX_CPP", has_script ? PREPROCESSOR : ""},
        {"CCACHE_COMPILERCHECK", "content"},
        {"CCACHE_EXTRAFILES", assembler ? assembler : ""},
        // Debug information then names the arm that compiled a file first.
        {"CCACHE_NOHASHDIR", "1"},
        {"CCACHE_BASEDIR", ccache->relative && has_script ? ccache->folder : ""},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        environment_set(arena, environment, settings[i].name, settings[i].value);
}

void ccache_leave(Ccache *ccache) {
    VEC_EACH (link, &ccache->links)
        if (unlink(link->name) == 0 && symlink(link->value, link->name) != 0)
            break;
    ccache->links = (Pairs){0};
}
