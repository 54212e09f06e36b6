#include "model/command.h"

#include "base/buffer.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Placeholders *placeholders;
    Error *error;
} Expansion;

bool command_is_set(const Command *command) {
    return command->text || command->words.count;
}

const char *command_describe(Arena *arena, const Command *command) {
    if (command->text)
        return command->text;
    Strings quoted = {0};
    VEC_EACH (word, &command->words)
        VEC_PUSH(arena, &quoted, text_shell_quote(arena, *word));
    return text_join(arena, &quoted, " ");
}

bool command_mentions(const Command *command, const char *text) {
    VEC_EACH (word, &command->words)
        if (strstr(*word, text))
            return true;
    return command->text && strstr(command->text, text);
}

// When a known placeholder stands at *at, sets *value and moves past it. The caller has dealt
// with a `$` in front.
static bool read_placeholder(const Expansion *expansion, const char **at, const char **value) {
    *value = NULL;
    if (**at != '{' || !expansion->placeholders)
        return true;
    size_t length = strcspn(*at + 1, "{} \t\n'\"");
    if (!length || (*at)[length + 1] != '}')
        return true;
    char *name = text_slice(expansion->arena, *at + 1, length);
    char *argument = strchr(name, ':');
    if (argument)
        *argument++ = '\0';
    const Placeholders *placeholders = expansion->placeholders;
    if (!placeholders->resolve(placeholders->context, expansion->arena, name, argument, value,
                               expansion->error))
        return false;
    *at += *value ? length + 2 : 0;
    return true;
}

bool placeholders_expand(Arena *arena, const char *text, const Placeholders *placeholders,
                         const char **expanded, Error *error) {
    Expansion expansion = {arena, placeholders, error};
    Buffer out = {.arena = arena};
    for (const char *at = text; *at;) {
        const char *value = NULL;
        if ((at == text || at[-1] != '$') && !read_placeholder(&expansion, &at, &value))
            return false;
        if (value)
            buffer_add(&out, value);
        else
            buffer_add_char(&out, *at++);
    }
    *expanded = buffer_text(&out);
    return true;
}

static bool needs_shell_as_first_word(const char *word) {
    static const char *const builtins[] = {
        "!",    ".",      ":",      "{",     "alias", "case", "cd",   "command", "eval",
        "exec", "exit",   "export", "for",   "if",    "read", "set",  "source",  "trap",
        "type", "ulimit", "umask",  "unset", "until", "wait", "while"};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (text_equal(word, builtins[i]))
            return true;
    size_t name = 0;
    while (isalnum((unsigned char)word[name]) || word[name] == '_')
        name++;
    return name && word[name] == '=';
}

// Reads one word as the shell would. False when that takes more than removing quotes.
static bool read_plain_word(const char **at, Buffer *word) {
    if (**at == '#' || **at == '~')
        return false;
    char quote = 0;
    for (; **at && (quote || !strchr(" \t", **at)); ++*at) {
        char character = **at;
        if (quote ? character == quote : character == '\'' || character == '"')
            quote = (char)(quote ? 0 : character);
        else if (quote != '\'' && strchr(quote ? "$`\\" : "$`\\|&;<>()*?[\n", character))
            return false;
        else
            buffer_add_char(word, character);
    }
    return !quote;
}

static bool split_plain(Arena *arena, const char *text, Strings *words) {
    const char *at = text_trim(text_copy(arena, text));
    while (*at) {
        Buffer word = {.arena = arena};
        if (!read_plain_word(&at, &word))
            return false;
        VEC_PUSH(arena, words, buffer_text(&word));
        at += strspn(at, " \t");
    }
    return words->count && !needs_shell_as_first_word(words->items[0]);
}

// Where the shell's reader stands: the open quotes and substitutions, innermost last.
typedef struct {
    char open[64];
    size_t depth;
} ShellState;

static char innermost(const ShellState *state) {
    return (char)(state->depth ? state->open[state->depth - 1] : 0);
}

// Takes in the syntax at `at` and returns how many characters that is.
static size_t shell_advance(ShellState *state, const char *text, const char *at) {
    char inside = innermost(state);
    bool quoted = inside == '"';
    if (inside && *at == (inside == '(' ? ')' : inside)) {
        state->depth--;
        return 1;
    }
    if (inside == '\'')
        return 1;
    if (!quoted && *at == '#' && (at == text || isspace((unsigned char)at[-1])))
        return strcspn(at, "\n");
    if ((*at == '\\' && at[1]) || text_starts_with(at, "${"))
        return 2;
    size_t length = text_starts_with(at, "$(") ? 2 : 1;
    if ((length == 2 || *at == '`' || (!quoted && strchr("'\"(", *at))) &&
        state->depth < sizeof state->open)
        state->open[state->depth++] = at[length - 1];
    return length;
}

static const char *with_backslashes(Arena *arena, const char *text, const char *before) {
    Buffer out = {.arena = arena};
    for (; *text; text++)
        buffer_format(&out, "%s%c", strchr(before, *text) ? "\\" : "", *text);
    return buffer_text(&out);
}

// Inside quotes, they are closed around the value and opened again. The shell takes one layer of
// backslashes off what stands in backquotes before it looks at any quotes.
static void add_shell_value(Buffer *out, const ShellState *state, const char *value) {
    const char *word = text_shell_quote(out->arena, value);
    char inside = innermost(state);
    if ((inside == '\'' || inside == '"') && word != value)
        word = text_format(out->arena, "%c%s%c", inside, word, inside);
    for (size_t level = state->depth; level--;)
        if (state->open[level] == '`')
            word = with_backslashes(out->arena, word,
                                    level && state->open[level - 1] == '"' ? "\\`$\"" : "\\`$");
    buffer_add(out, word);
}

static bool expand_for_shell(const Expansion *expansion, const char *text, const char **script) {
    Buffer out = {.arena = expansion->arena};
    ShellState state = {0};
    for (const char *at = text; *at;) {
        const char *value = NULL;
        if ((at == text || at[-1] != '$') && !read_placeholder(expansion, &at, &value))
            return false;
        if (value) {
            add_shell_value(&out, &state, value);
            continue;
        }
        size_t length = shell_advance(&state, text, at);
        buffer_add_bytes(&out, at, length);
        at += length;
    }
    *script = buffer_text(&out);
    return true;
}

bool command_arguments(Arena *arena, const Command *command, CommandStyle style,
                       const Placeholders *placeholders, Strings *arguments, Error *error) {
    *arguments = (Strings){0};
    Strings words = command->text ? (Strings){0} : command->words;
    const char *expanded;
    if (command->text && (style == COMMAND_SHELL || !split_plain(arena, command->text, &words))) {
        Expansion expansion = {arena, placeholders, error};
        if (!expand_for_shell(&expansion, command->text, &expanded))
            return false;
        VEC_PUSH(arena, arguments, "/bin/sh");
        VEC_PUSH(arena, arguments, "-c");
        VEC_PUSH(arena, arguments, expanded);
        return true;
    }
    VEC_EACH (word, &words) {
        if (!placeholders_expand(arena, *word, placeholders, &expanded, error))
            return false;
        VEC_PUSH(arena, arguments, expanded);
    }
    return arguments->count || FAIL(error, ERROR_POLICY, "a command is empty");
}
