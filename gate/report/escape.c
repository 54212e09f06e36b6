#include "report/escape.h"

#include "base/encoding.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
// Invisible, and enough to keep a forge from seeing a mention, a reference, an emoji or an address.
#define WORD_JOINER "&#8288;"

static const char *markup_entity(const char *at) {
    switch (*at) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    case '\t':
        return "&#9;";
    case '\r':
        return "";
    case '\n': // so that users' text never starts a line of a log
        return "&#10;";
    case '#': // "##[" is a workflow command anywhere in a line
        return at[1] == '#' ? "&#35;" : NULL;
    default:
        return (unsigned char)*at < ' ' || *at == '\x7f' ? REPLACEMENT_CHARACTER : NULL;
    }
}

// U+FFFE and U+FFFF are valid UTF-8 but end an XML parser.
static bool is_noncharacter(const char *at) {
    return at[0] == '\xef' && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf');
}

void escape_markup(Buffer *out, const char *text) {
    for (const char *at = encoding_valid_utf8(out->arena, text); *at; at++) {
        const char *entity = markup_entity(at);
        if (entity) {
            buffer_add(out, entity);
        } else if (is_noncharacter(at)) {
            buffer_add(out, REPLACEMENT_CHARACTER);
            at += 2;
        } else {
            buffer_add_char(out, *at);
        }
    }
}

const char *escape_within_line(Arena *arena, const char *text) {
    return encoding_safe_line(arena, text_format(arena, ">%s", text)) + 1;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character);
}

// Whether a forge would make a link or a picture of what starts at `at`, escaped or not.
static bool starts_reference(const char *text, const char *at) {
    if (*at == '.')
        return at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    if (*at == ':' && at[1] == '/')
        return true;
    if (*at == ':')
        return is_word_character(at[1]) &&
               at[1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_0123456789")] == ':';
    return *at == '@' || (strchr("#!", *at) && isdigit((unsigned char)at[1]));
}

static void add_inline_markdown(Buffer *out, const char *text, bool is_prose) {
    text = escape_within_line(out->arena, text);
    for (const char *at = text; *at; at++) {
        bool inside_word = at > text && is_word_character(at[-1]) && is_word_character(at[1]);
        if (strchr("&<>", *at)) {
            buffer_add(out, markup_entity(at));
        } else if (*at == '|') {
            buffer_add(out, "&#124;");
        } else {
            if (strchr("\\`*[]#~$", *at) || (*at == '_' && !inside_word))
                buffer_add_char(out, '\\');
            buffer_add_char(out, *at);
        }
        if (is_prose && starts_reference(text, at))
            buffer_add(out, WORD_JOINER);
    }
}

void escape_markdown(Buffer *out, const char *text) {
    // At the start of a line, "-" or "1." opens a list, "/" a quick action, "::" a command.
    bool starts_line = out->size == 0 || out->data[out->size - 1] == '\n';
    char marker = text[strspn(text, "0123456789")];
    if (starts_line && (*text == ' ' || ispunct((unsigned char)marker)))
        buffer_add(out, WORD_JOINER);
    add_inline_markdown(out, text, true);
}

void escape_markdown_code(Buffer *out, const char *text) {
    const char *line = escape_within_line(out->arena, text);
    if (*line && !strpbrk(line, "`|<>\\[$")) {
        buffer_format(out, "`%s`", line);
        return;
    }
    // Renderers disagree on a bar or a backslash in a code span in a table, but not on this.
    buffer_add(out, "<code>");
    add_inline_markdown(out, text, false);
    buffer_add(out, "</code>");
}

void escape_markdown_block(Buffer *out, const char *text) {
    size_t fence = 3;
    for (const char *at = strchr(text, '`'); at; at = strchr(at, '`')) {
        size_t run = strspn(at, "`");
        fence = run >= fence ? run + 1 : fence;
        at += run;
    }
    buffer_repeat(out, '`', fence);
    buffer_format(out, "text\n%s", encoding_safe_block(out->arena, text, " "));
    buffer_repeat(out, '`', fence);
    buffer_add_char(out, '\n');
}

static void add_template(Buffer *out, void (*escape)(Buffer *, const char *), const char *format,
                         va_list values) {
    for (const char *mark; (mark = strchr(format, '%'));) {
        buffer_add_bytes(out, format, (size_t)(mark - format));
        format = mark + 2;
        if (mark[1] == 's') {
            const char *text = va_arg(values, const char *);
            escape(out, text ? text : "");
        } else if (mark[1] == 'd') {
            buffer_format(out, "%d", va_arg(values, int));
        } else if (mark[1] == 'z') {
            buffer_format(out, "%zu", va_arg(values, size_t));
            format++;
        } else if (mark[1] == '.') {
            buffer_format(out, "%.*f", mark[2] - '0', va_arg(values, double));
            format += 2;
        } else {
            buffer_add_char(out, '%');
        }
    }
    buffer_add(out, format);
}

void markup_format(Buffer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_template(out, escape_markup, format, values);
    va_end(values);
}

void markdown_format(Buffer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_template(out, escape_markdown, format, values);
    va_end(values);
}

const char *text_shorten(Arena *arena, const char *text, size_t limit) {
    static const char ellipsis[] = "…";
    if (strnlen(text, limit + 1) <= limit)
        return text;
    if (limit < strlen(ellipsis))
        return "";
    size_t kept = limit - strlen(ellipsis);
    while (kept > 0 && ((unsigned char)text[kept] & 0xc0) == 0x80)
        kept--;
    return text_format(arena, "%.*s%s", (int)kept, text, ellipsis);
}

const char *number_exact(Arena *arena, double value) {
    if (!isfinite(value))
        return "";
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    return text_copy(arena, digits);
}
