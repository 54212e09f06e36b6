#include "base/encoding.h"

#include "base/buffer.h"

#include <stdint.h>
#include <string.h>

enum { REPLACEMENT = 0xFFFD, ESCAPE = 0x1B };

// The length of the valid sequence at `at`, or 0. The text must end with a NUL.
static size_t utf8_sequence(const char *text, uint32_t *point) {
    const unsigned char *at = (const unsigned char *)text;
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = at[0];
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xF8   ? 0
                    : at[0] >= 0xF0 ? 4
                    : at[0] >= 0xE0 ? 3
                    : at[0] >= 0xC0 ? 2
                                    : 0;
    if (!length)
        return 0;
    uint32_t value = at[0] & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000))
        return 0;
    *point = value;
    return length;
}

static void add_point(Buffer *out, uint32_t point) {
    if (point > 0x10FFFF || (point >= 0xD800 && point < 0xE000))
        point = REPLACEMENT;
    static const unsigned lead[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    buffer_add_char(out, (char)(lead[following] | point >> (6 * following)));
    while (following--)
        buffer_add_char(out, (char)(0x80 | (point >> (6 * following) & 0x3F)));
}

typedef struct {
    size_t width; // bytes in a code unit
    bool big_endian;
} Layout;

// By the byte-order mark, or else by where the zero bytes of ASCII text fall.
static Layout detect_layout(Bytes raw) {
    const unsigned char *bytes = (const unsigned char *)raw.data;
    if (raw.size >= 4 && memcmp(bytes, "\xFF\xFE\0\0", 4) == 0)
        return (Layout){4, false};
    if (raw.size >= 4 && memcmp(bytes, "\0\0\xFE\xFF", 4) == 0)
        return (Layout){4, true};
    if (raw.size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0))
        return (Layout){2, bytes[0] == 0xFE};
    size_t zeros[2] = {0}, sampled = raw.size < 256 ? raw.size : 256;
    for (size_t i = 0; i < sampled; i++)
        zeros[i % 2] += bytes[i] == 0;
    for (size_t side = 0; side < 2; side++)
        if (zeros[side] > sampled / 4 && zeros[!side] == 0)
            return (Layout){2, side == 0};
    return (Layout){1, false};
}

static uint32_t unit_at(const char *at, Layout layout) {
    uint32_t unit = 0;
    for (size_t i = 0; i < layout.width; i++)
        unit = unit << 8 | (unsigned char)at[layout.big_endian ? i : layout.width - 1 - i];
    return unit;
}

static Bytes widen_to_utf8(Arena *arena, Bytes raw, Layout layout) {
    Buffer out = {.arena = arena};
    for (size_t at = 0; at + layout.width <= raw.size; at += layout.width) {
        uint32_t point = unit_at(raw.data + at, layout);
        if (layout.width == 2 && point >> 10 == 0x36 && at + 4 <= raw.size &&
            unit_at(raw.data + at + 2, layout) >> 10 == 0x37) {
            at += 2;
            point = 0x10000 + ((point & 0x3FF) << 10 | (unit_at(raw.data + at, layout) & 0x3FF));
        }
        add_point(&out, point);
    }
    return (Bytes){buffer_text(&out), out.size};
}

static uint32_t windows_1252(unsigned char byte) {
    static const uint16_t high[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? high[byte - 0x80] : byte;
}

static size_t valid_prefix(const char *text) {
    const char *at = text;
    for (;;) {
        while ((signed char)*at > 0)
            at++;
        uint32_t point;
        size_t length = *at ? utf8_sequence(at, &point) : 0;
        if (!length)
            return (size_t)(at - text);
        at += length;
    }
}

// NULL when the text is valid as it is.
static char *mend_utf8(Arena *arena, const char *text, bool as_windows_1252) {
    size_t valid = valid_prefix(text);
    if (!text[valid])
        return NULL;
    Buffer out = {.arena = arena};
    for (;; text += valid + 1, valid = valid_prefix(text)) {
        buffer_add_bytes(&out, text, valid);
        if (!text[valid])
            return buffer_text(&out);
        add_point(&out, as_windows_1252 ? windows_1252((unsigned char)text[valid]) : REPLACEMENT);
    }
}

// CR CR LF is what a second conversion to CRLF leaves.
static void unify_line_ends(char *text) {
    char *out = strchr(text, '\r');
    if (!out)
        return;
    for (const char *at = out; *at; at++) {
        if (*at != '\r')
            *out++ = *at;
        else if (at[1] != '\n' && !(at[1] == '\r' && at[2] == '\n'))
            *out++ = '\n';
    }
    *out = '\0';
}

bool encoding_decode(Arena *arena, Bytes raw, Bytes *text, Error *error) {
    Layout layout = detect_layout(raw);
    Bytes copy = layout.width > 1 ? widen_to_utf8(arena, raw, layout)
                                  : (Bytes){text_slice(arena, raw.data, raw.size), raw.size};
    // Some Windows tools pad a file with NULs or end it with Ctrl-Z.
    while (copy.size && (copy.data[copy.size - 1] == '\0' || copy.data[copy.size - 1] == 0x1A))
        copy.data[--copy.size] = '\0';
    if (strlen(copy.data) != copy.size) {
        bool zipped =
            text_starts_with(copy.data, "PK\3\4") || text_starts_with(copy.data, "\x1F\x8B");
        error_set(error, ERROR_INPUT, "this is %s, not text",
                  zipped ? "a compressed file or a spreadsheet" : "binary data");
        return HINT(error, "%s",
                    zipped ? "unpack it, or export it as text" : "save it as UTF-8 text");
    }
    char *start = copy.data;
    while (text_starts_with(start, "\xEF\xBB\xBF"))
        start += 3;
    unify_line_ends(start);
    char *mended = mend_utf8(arena, start, true);
    text->data = mended ? mended : start;
    text->size = strlen(text->data);
    return true;
}

const char *encoding_valid_utf8(Arena *arena, const char *text) {
    const char *mended = mend_utf8(arena, text, false);
    return mended ? mended : text;
}

// `at` points just past the ESC.
static const char *skip_escape(const char *at) {
    if (*at == ']') {
        at += strcspn(at, "\a\x1B\n");
        return *at == '\a' ? at + 1 : at;
    }
    char last_parameter = *at == '[' ? '?' : '/';
    at += *at == '[';
    while (*at >= ' ' && *at <= last_parameter)
        at++;
    return *at > ' ' ? at + 1 : at;
}

void encoding_strip_escapes(char *text) {
    char *out = strchr(text, ESCAPE);
    if (!out)
        return;
    for (const char *at = out; *at;) {
        if (*at == ESCAPE)
            at = skip_escape(at + 1);
        else
            *out++ = *at++;
    }
    *out = '\0';
}

static bool is_control(uint32_t point) {
    bool reorders_text =
        (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    return point < 0x20 || (point >= 0x7F && point < 0xA0) || reorders_text;
}

const char *encoding_safe_line(Arena *arena, const char *text) {
    Buffer out = {.arena = arena};
    // GitHub obeys "::" at the start of a line and "##[" anywhere; Azure "##vso[", TeamCity its
    // own.
    const char *first_word = text + strspn(text, " ");
    for (const char *at = text; *at;) {
        uint32_t point;
        size_t length = utf8_sequence(at, &point);
        bool marker =
            (at == first_word && text_starts_with(at, "::")) ||
            (*at == '#' && (text_starts_with(at, "##[") || text_starts_with(at, "##vso[") ||
                            text_starts_with(at, "##teamcity[")));
        if (marker)
            buffer_format(&out, "%c\\", *at);
        else if (*at == '\n' || *at == '\t' || *at == '\r')
            buffer_add(&out, *at == '\n' ? "\\n" : *at == '\t' ? "\\t" : "\\r");
        else if (!length || is_control(point))
            buffer_format(&out, point < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)point);
        else
            buffer_add_bytes(&out, at, length);
        at += length ? length : 1;
    }
    return buffer_text(&out);
}

const char *encoding_safe_block(Arena *arena, const char *text, const char *prefix) {
    Buffer out = {.arena = arena};
    char *cursor = text_replace(arena, text, "\t", "    ");
    encoding_strip_escapes(cursor);
    unify_line_ends(cursor);
    for (char *line; (line = text_next_line(&cursor));)
        buffer_format(&out, "%s%s\n", prefix, encoding_safe_line(arena, line));
    return buffer_text(&out);
}

static size_t point_width(uint32_t point) {
    static const uint32_t wide[][2] = {{0x1100, 0x115F},  {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},
                                       {0xF900, 0xFAFF},  {0xFF00, 0xFF60}, {0x1F300, 0x1FAFF},
                                       {0x20000, 0x3FFFD}};
    if ((point >= 0x300 && point < 0x370) || (point >= 0x200B && point <= 0x200F))
        return 0;
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (point >= wide[i][0] && point <= wide[i][1])
            return 2;
    return 1;
}

size_t encoding_width(const char *text) {
    size_t width = 0;
    while (*text) {
        uint32_t point;
        size_t length = utf8_sequence(text, &point);
        width += point_width(point);
        text += length ? length : 1;
    }
    return width;
}
