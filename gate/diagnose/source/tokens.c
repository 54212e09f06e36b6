#include "diagnose/source/tokens.h"

#include <ctype.h>
#include <string.h>

Syntax syntax_of_file(const char *path) {
    static const char *const extensions[] = {
        [SYNTAX_C] = " c h cc cpp cxx c++ C hh hpp hxx inc inl ipp java groovy m mm ",
        [SYNTAX_SCRIPT] = " js cjs mjs jsx ts cts mts tsx ",
        [SYNTAX_KEYWORD] = " go rs kt scala swift zig ",
        [SYNTAX_PYTHON] = " py pyw pyx ",
    };
    const char *dot = strrchr(path, '.');
    Token extension = {.start = dot ? dot + 1 : "", .length = dot ? (unsigned)strlen(dot + 1) : 0};
    for (Syntax syntax = SYNTAX_C; syntax <= SYNTAX_PYTHON; syntax++)
        if (token_is_one_of(&extension, extensions[syntax]))
            return syntax;
    return SYNTAX_NONE;
}

bool token_is(const Token *token, const char *text) {
    return strncmp(token->start, text, token->length) == 0 && text[token->length] == '\0';
}

bool token_is_one_of(const Token *token, const char *words) {
    for (const char *word = words + 1; *word; word += strcspn(word, " ") + 1)
        if (strncmp(word, token->start, token->length) == 0 && word[token->length] == ' ')
            return true;
    return false;
}

bool token_opens(const Token *token) {
    return token->length == 1 && !token->in_directive && strchr("([{", token->start[0]);
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character >= 0x80;
}

static size_t comment_length(Syntax syntax, const char *at) {
    if (syntax == SYNTAX_PYTHON)
        return *at == '#' ? strcspn(at, "\n") : 0;
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return 0;
    const char *end = strstr(at + 2, "*/");
    return end ? (size_t)(end + 2 - at) : strlen(at);
}

// Up to and including `close`; 0 when the line ends first and may not.
static size_t quoted_length(const char *at, const char *close, bool spans_lines) {
    size_t mark = strlen(close);
    const char *cursor = at + mark;
    for (; *cursor && strncmp(cursor, close, mark) != 0; cursor++) {
        if (*cursor == '\n' && !spans_lines)
            return 0;
        cursor += *cursor == '\\' && cursor[1];
    }
    return (size_t)(cursor - at) + (*cursor ? mark : 0);
}

static size_t string_length(Syntax syntax, const char *at, const Token *previous) {
    char quote[2] = {*at, '\0'};
    if (text_starts_with(at, "\"\"\"") || (syntax == SYNTAX_PYTHON && text_starts_with(at, "'''")))
        return quoted_length(at, *at == '"' ? "\"\"\"" : "'''", true);
    // Rust's lifetimes open a quote that never closes.
    if (*at == '\'' && syntax == SYNTAX_KEYWORD && at[1] && at[1] != '\\' && at[2] != '\'')
        return 0;
    bool is_pattern = *at == '/' && syntax == SYNTAX_SCRIPT && previous &&
                      token_is_one_of(previous, " ( , = : [ ! & | ? { ; => return ");
    if (*at == '"' || *at == '\'' || *at == '`' || is_pattern)
        return quoted_length(at, quote, *at == '`');
    return 0;
}

static Token cut_token(Syntax syntax, const char *at, const Token *previous) {
    Token token = {.start = at, .length = (unsigned)string_length(syntax, at, previous)};
    token.is_string = token.length > 0;
    if (token.is_string)
        return token;
    while (is_word_character(at[token.length]))
        token.length++;
    token.is_word = token.length > 0 && !isdigit((unsigned char)*at);
    if (!token.length) {
        bool is_pair = (at[1] == '=' && strchr("=!<>+-*/%&|^", *at)) ||
                       text_starts_with(at, "=>") || text_starts_with(at, "->") ||
                       text_starts_with(at, "::");
        token.length = is_pair ? 2 : 1;
    }
    return token;
}

typedef struct {
    const char *at, *line_start;
    int line;
} Cursor;

static void advance(Cursor *cursor, size_t length) {
    for (; length > 0; length--) {
        if (*cursor->at++ == '\n') {
            cursor->line++;
            cursor->line_start = cursor->at;
        }
    }
}

Tokens tokens_read(Arena *arena, Syntax syntax, const char *text) {
    Tokens tokens = {0};
    VEC(size_t) open = {0};
    Cursor cursor = {text, text, 1};
    bool at_line_start = true, in_directive = false;
    while (*cursor.at) {
        size_t blank = text_starts_with(cursor.at, "\\\n") ? 2 : comment_length(syntax, cursor.at);
        if (blank || isspace((unsigned char)*cursor.at)) {
            at_line_start |= *cursor.at == '\n' && (syntax != SYNTAX_PYTHON || !open.count);
            advance(&cursor, blank ? blank : 1);
            continue;
        }
        Token token = cut_token(syntax, cursor.at, tokens.count ? vec_last(&tokens) : NULL);
        if (at_line_start)
            in_directive = syntax == SYNTAX_C && *cursor.at == '#';
        token.line = cursor.line;
        token.column = (int)(cursor.at - cursor.line_start);
        token.starts_line = at_line_start;
        token.in_directive = in_directive;
        at_line_start = false;
        if (token_opens(&token))
            VEC_PUSH(arena, &open, tokens.count);
        else if (open.count && !in_directive && token_is_one_of(&token, " ) ] } "))
            tokens.items[open.items[--open.count]].partner = (unsigned)tokens.count;
        VEC_PUSH(arena, &tokens, token);
        advance(&cursor, token.length);
    }
    VEC_EACH (index, &open)
        tokens.items[*index].partner = (unsigned)tokens.count - 1;
    return tokens;
}
