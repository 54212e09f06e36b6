#include "conform/difference.h"

#include "base/encoding.h"
#include "base/secrets.h"

#include <string.h>

enum { SHOWN_LINES = 3, SHOWN_WIDTH = 120, LEAD_IN = 40, LONGEST_SECRET = 4096 };

typedef struct {
    const char *at, *end;
    bool whole; // `end` is the end of the output, not of what was kept
} Cursor;

static Bytes next_line(Cursor *cursor) {
    size_t left = (size_t)(cursor->end - cursor->at);
    const char *line_end = left ? memchr(cursor->at, '\n', left) : NULL;
    Bytes line = {(char *)cursor->at, line_end ? (size_t)(line_end - cursor->at) + 1 : left};
    cursor->at += line.size;
    return line;
}

static size_t common_length(Bytes one, Bytes other) {
    size_t length = 0;
    while (length < one.size && length < other.size && one.data[length] == other.data[length])
        length++;
    return length;
}

// A NUL would end the text, and a backslash must not pass for the escape of a control character.
static const char *as_text(Arena *arena, const char *bytes, size_t size) {
    Buffer text = {.arena = arena};
    for (const char *at = bytes; at <= bytes + size;) {
        const char *piece = text_slice(arena, at, strnlen(at, (size_t)(bytes + size - at)));
        buffer_format(&text, "%s%s", at == bytes ? "" : "\\0",
                      text_replace(arena, secrets_redact(arena, piece), "\\", "\\\\"));
        at += strlen(piece) + 1;
    }
    return buffer_text(&text);
}

// The part of a line around `column`. Secrets are hidden before it is cut, as half of one would
// not be recognised.
static const char *excerpt(Arena *arena, Bytes line, size_t column) {
    size_t start = column > LONGEST_SECRET ? column - LONGEST_SECRET : 0;
    size_t end = line.size < column + LONGEST_SECRET ? line.size : column + LONGEST_SECRET;
    const char *text = as_text(arena, line.data + start, end - start);
    size_t length = strlen(text), focus = strlen(as_text(arena, line.data + start, column - start));
    focus = focus < length ? focus : length;
    size_t from = focus > SHOWN_WIDTH - LEAD_IN ? focus - LEAD_IN : 0;
    const char *part = text_format(arena, "%s%.*s%s", from ? "..." : "", SHOWN_WIDTH, text + from,
                                   length - from > SHOWN_WIDTH ? "..." : "");
    return encoding_safe_line(arena, part);
}

static void add_line(Buffer *out, const char *side, Bytes line, size_t column, bool whole) {
    bool ended = line.size && line.data[line.size - 1] == '\n';
    const char *remark = "";
    if (!ended)
        remark = !whole ? "..." : line.size ? " (no line end)" : "(end of output)";
    else if (line.size > 1 && line.data[line.size - 2] == ' ')
        remark = "(ends with a space)";
    line.size -= ended;
    buffer_format(out, "\n%s: %s%s", side, excerpt(out->arena, line, column), remark);
}

static Cursor cursor_over(const Answer *answer) {
    const char *data = answer->head.data ? answer->head.data : "";
    return (Cursor){data, data + answer->head.size, answer->head.size == answer->size};
}

void difference_describe(Buffer *out, const Answer *reference, const Answer *candidate) {
    Cursor expected = cursor_over(reference), got = cursor_over(candidate);
    size_t same = common_length(reference->head, candidate->head);
    if ((same == reference->head.size && !expected.whole) ||
        (same == candidate->head.size && !got.whole)) {
        buffer_format(out,
                      "the outputs differ somewhere after their first %zu bytes: the reference "
                      "printed %zu, and the candidate %zu",
                      same, reference->size, candidate->size);
        return;
    }
    for (size_t number = 1, shown = 0; shown < SHOWN_LINES; number++) {
        Bytes one = next_line(&expected), other = next_line(&got);
        size_t column = common_length(one, other);
        if (column == one.size && column == other.size) {
            if (shown || !column)
                return;
            continue;
        }
        buffer_format(out, "%sline %zu:", shown++ ? "\n" : "", number);
        add_line(out, "  reference", one, column, expected.whole);
        add_line(out, "  candidate", other, column, got.whole);
        if (!one.size || !other.size)
            return;
    }
}
