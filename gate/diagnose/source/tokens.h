// Source text as words and signs, without comments and layout. It knows just enough of Python and
// of the languages with braces to tell where functions lie; it is no parser and refuses nothing.
#pragma once

#include "base/text.h"

typedef enum {
    SYNTAX_NONE,
    SYNTAX_C,       // and C++ and Java
    SYNTAX_SCRIPT,  // JavaScript and TypeScript
    SYNTAX_KEYWORD, // a function starts with `func`, `fn`, `fun` or `def`
    SYNTAX_PYTHON,
} Syntax;

typedef struct {
    const char *start;
    unsigned length;
    int line, column;
    unsigned partner; // of an opening bracket, the index of the closing one, or of the last token
    bool starts_line; // in Python, starts a statement
    bool is_word, is_string, in_directive;
} Token;
typedef VEC(Token) Tokens;

// By the file's extension.
Syntax syntax_of_file(const char *path);

// The tokens point into `text`.
Tokens tokens_read(Arena *arena, Syntax syntax, const char *text);

bool token_is(const Token *token, const char *text);
// `words` has a space before and after each.
bool token_is_one_of(const Token *token, const char *words);
bool token_opens(const Token *token);
