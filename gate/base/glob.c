// Both matchers keep one place to go back to, the last star, which is enough for globs and keeps
// them free of exponential cases.
#include "base/glob.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} Span;

// Matches "[:digit:]" and its like at *at, and moves past it.
static bool read_named_class(const char **at, unsigned char character, bool *matches) {
    static const struct {
        const char *name;
        int (*test)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha},  {"[:digit:]", isdigit},
                   {"[:lower:]", islower}, {"[:upper:]", isupper},  {"[:space:]", isspace},
                   {"[:punct:]", ispunct}, {"[:xdigit:]", isxdigit}};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (text_starts_with(*at, classes[i].name)) {
            *matches |= classes[i].test(character) != 0;
            *at += strlen(classes[i].name);
            return true;
        }
    }
    return false;
}

static unsigned char read_literal(const char **at, const char *end) {
    *at += **at == '\\' && *at + 1 < end;
    return (unsigned char)*(*at)++;
}

// The end of the bracket expression at the start of `pattern`, or NULL when it is not closed.
static const char *read_class(Span pattern, unsigned char character, bool *matches) {
    const char *at = pattern.at + 1;
    bool negated = at < pattern.end && (*at == '!' || *at == '^');
    const char *first = at += negated;
    *matches = false;
    while (at < pattern.end && (*at != ']' || at == first)) {
        if (read_named_class(&at, character, matches))
            continue;
        unsigned char low = read_literal(&at, pattern.end), high = low;
        if (at + 1 < pattern.end && *at == '-' && at[1] != ']') {
            at++;
            high = read_literal(&at, pattern.end);
        }
        *matches |= character >= low && character <= high;
    }
    *matches ^= negated;
    return at < pattern.end ? at + 1 : NULL;
}

static bool match_one(Span *pattern, unsigned char character) {
    if (*pattern->at == '?') {
        pattern->at++;
        return true;
    }
    bool matches;
    const char *after = *pattern->at == '[' ? read_class(*pattern, character, &matches) : NULL;
    if (!after)
        return read_literal(&pattern->at, pattern->end) == character;
    pattern->at = after;
    return matches;
}

static bool match_span(Span pattern, Span text) {
    const char *after_star = NULL, *retry = NULL;
    while (text.at < text.end) {
        if (pattern.at < pattern.end && *pattern.at == '*') {
            after_star = ++pattern.at;
            retry = text.at;
        } else if (pattern.at < pattern.end && match_one(&pattern, (unsigned char)*text.at)) {
            text.at++;
        } else if (after_star) {
            pattern.at = after_star;
            text.at = ++retry;
        } else {
            return false;
        }
    }
    while (pattern.at < pattern.end && *pattern.at == '*')
        pattern.at++;
    return pattern.at == pattern.end;
}

bool glob_match_name(const char *pattern, const char *name) {
    return strcmp(pattern, name) == 0 ||
           match_span((Span){pattern, strchr(pattern, '\0')}, (Span){name, strchr(name, '\0')});
}

static Span segment(const char *at) {
    return (Span){at, strchrnul(at, '/')};
}

static const char *next_segment(Span span) {
    return *span.end ? span.end + 1 : span.end;
}

static bool is_double_star(Span span) {
    return span.end - span.at == 2 && span.at[0] == '*' && span.at[1] == '*';
}

bool glob_match_path(const char *pattern, const char *path, bool is_folder) {
    if (!*pattern)
        return false;
    const char *slash = strchr(pattern, '/');
    bool anchored = slash && slash[1];
    bool folders_only = text_ends_with(pattern, "/") || text_ends_with(pattern, "/**");
    pattern += text_starts_with(pattern, "./") ? 2 : *pattern == '/';
    const char *after_star = anchored ? NULL : pattern, *retry = path;
    for (;;) {
        Span wanted = segment(pattern), found = segment(path);
        bool pattern_done = !*pattern || (is_double_star(wanted) && !*next_segment(wanted));
        if (pattern_done && (*path || is_folder || !folders_only))
            return true;
        if (!pattern_done && is_double_star(wanted)) {
            after_star = pattern = next_segment(wanted);
            retry = path;
        } else if (!pattern_done && *path && match_span(wanted, found)) {
            pattern = next_segment(wanted);
            path = next_segment(found);
        } else if (after_star && *retry) {
            pattern = after_star;
            path = retry = next_segment(segment(retry));
        } else {
            return false;
        }
    }
}

const char *glob_match_list(const Strings *patterns, const char *path, bool is_folder) {
    for (size_t i = patterns->count; i--;) {
        const char *pattern = patterns->items[i];
        bool excludes = *pattern == '!';
        if (glob_match_path(pattern + excludes, path, is_folder))
            return excludes ? NULL : pattern;
    }
    return NULL;
}
