#include "conform/handover.h"

#include <string.h>

#define BLANKS " \t\n"

bool handover_needs_shell(const Command *command) {
    Arena arena = {0};
    Strings words;
    Error empty;
    bool needs =
        command->text &&
        command_arguments(&arena, command, COMMAND_DIRECT_IF_PLAIN, NULL, &words, &empty) &&
        words.count == 3 && text_equal(words.items[2], command->text);
    arena_free(&arena);
    return needs;
}

// `names` has a space before and after each.
static bool starts_with_one_of(const char *command, const char *names) {
    Arena arena = {0};
    int length = (int)strcspn(command, BLANKS ";&<>");
    bool found = strstr(names, text_format(&arena, " %.*s ", length, command));
    arena_free(&arena);
    return found;
}

// The length of the first command in `script`, or 0 when the script is more than a list of simple
// commands.
static size_t simple_command_length(const char *script) {
    const char *at = script;
    for (char quote = 0; *at; at++) {
        bool redirects = *at == '&' && at > script && strchr("<>", at[-1]);
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? 0 : *at);
        else if (quote == '\'' || redirects)
            continue;
        else if (*at == '\\' && at[1])
            at++;
        else if (!quote && (strchr(";\n", *at) || text_starts_with(at, "&&")))
            break;
        else if (strchr(quote ? "`(" : "`()|&#", *at) || text_starts_with(at, "<<"))
            return 0;
    }
    return (size_t)(at - script);
}

// Where the name of the script's one program stands, after nothing that could set a trap or define
// a function; NULL when there is no such place.
static const char *find_program(const char *script) {
    size_t length;
    while ((length = simple_command_length(script)) && script[length]) {
        if (!starts_with_one_of(script, " cd export ulimit umask unset "))
            return NULL;
        script += length + strspn(script + length, BLANKS ";&");
    }
    if (!length)
        return NULL;
    for (size_t word; word = strcspn(script, BLANKS), memchr(script, '=', word);) {
        if (strcspn(script, "'\"\\") < word)
            return NULL;
        script += word + strspn(script + word, BLANKS);
    }
    bool is_program =
        !strchr("<>", script[strspn(script, "0123456789")]) &&
        !starts_with_one_of(script, " ! . : [ { alias cd command echo eval exec exit export false "
                                    "getopts hash kill printf pwd read readonly set shift source "
                                    "test time times trap true type ulimit umask unset wait ");
    return is_program ? script : NULL;
}

Command handover_through_shell(Arena *arena, const Command *command) {
    if (!command->text) {
        static const char *const shell[] = {"/bin/sh", "-c", "exec \"$@\"", "/bin/sh"};
        Command wrapped = {0};
        for (size_t i = 0; i < COUNT_OF(shell); i++)
            VEC_PUSH(arena, &wrapped.words, shell[i]);
        VEC_EACH (word, &command->words)
            VEC_PUSH(arena, &wrapped.words, *word);
        return wrapped;
    }
    const char *script = text_trim(text_copy(arena, command->text));
    const char *program = handover_needs_shell(command) ? find_program(script) : script;
    return program ? (Command){.text = text_format(arena, "%.*sexec %s", (int)(program - script),
                                                   script, program)}
                   : *command;
}
