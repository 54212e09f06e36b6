#include "policy/syntax.h"

#include <ctype.h>
#include <string.h>

// Where libyaml gave up, and what it said.
typedef struct {
    Arena *arena;
    const char *text, *problem, *context;
    const char *at;         // the character that it could not take
    const char *context_at; // the start of what it was reading
    const char *line;       // the start of the line that holds `at`
} Fault;

// What to tell the user instead.
typedef struct {
    const char *at, *message, *hint;
} Advice;

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

// libyaml's marks count characters, not bytes.
static const char *find_mark(const char *text, yaml_mark_t mark) {
    for (size_t i = 0; i < mark.index && *text; i++) {
        do
            text++;
        while (continues_character(*text));
    }
    return text;
}

static const char *line_start(const char *text, const char *at) {
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

static bool said(const Fault *fault, const char *words) {
    return strstr(fault->problem, words) || strstr(fault->context, words);
}

static const char *quoting_hint(const Fault *fault, const char *value, const char *ends) {
    size_t length = strcspn(value, ends);
    char *shown = text_trim(text_slice(fault->arena, value, length < 200 ? length : 200));
    if (strpbrk(shown, "\"\\"))
        return text_format(fault->arena, "Put it in quotes: '%s'",
                           text_replace(fault->arena, shown, "'", "''"));
    return text_format(fault->arena, "Put it in quotes: \"%s\"", shown);
}

// The value in `key: value` or `- value`, or NULL.
static const char *line_value(const char *line) {
    const char *start = line + strspn(line, " ");
    const char *colon = start + strcspn(start, ":\n\"'{[");
    if (colon[0] == ':' && colon[1] == ' ')
        return colon + 1 + strspn(colon + 1, " ");
    return text_starts_with(start, "- ") ? start + 1 + strspn(start + 1, " ") : NULL;
}

static bool advise_on_conflict(const Fault *fault, Advice *advice) {
    const char *marker =
        text_starts_with(fault->text, "<<<<<<< ") ? fault->text : strstr(fault->text, "\n<<<<<<< ");
    if (!marker)
        return false;
    *advice = (Advice){marker + (*marker == '\n'), "the policy holds a merge conflict",
                       "Keep one side and delete the lines with <<<<<<<, ======= and >>>>>>>."};
    return true;
}

static bool advise_on_pasting(const Fault *fault, Advice *advice) {
    const char *no_break = strstr(fault->text, ":\xc2\xa0");
    if (text_starts_with(fault->line, "```"))
        *advice = (Advice){fault->line, "the policy holds a Markdown code fence",
                           "Delete the lines that start with ```."};
    else if (no_break && no_break <= fault->at)
        *advice = (Advice){no_break + 1, "this colon is followed by a no-break space",
                           "It comes from pasting. Replace it with an ordinary space."};
    return advice->at != NULL;
}

static bool advise_on_spacing(const Fault *fault, Advice *advice) {
    const char *indented = fault->line + strspn(fault->line, " ");
    if (*fault->at == '\t' || *indented == '\t')
        *advice = (Advice){*indented == '\t' ? indented : fault->at,
                           "YAML does not allow a tab here", "Replace the tab with spaces."};
    else if (text_starts_with(indented, "\xc2\xa0"))
        *advice = (Advice){indented, "this line is indented with no-break spaces",
                           "They come from pasting. Replace them with ordinary spaces."};
    return advice->at != NULL;
}

static bool advise_on_quotes(const Fault *fault, Advice *advice) {
    if (said(fault, "escape") || said(fault, "hexdecimal"))
        *advice = (Advice){fault->at, "inside double quotes, a backslash starts an escape",
                           "Use single quotes, or double the backslash."};
    else if (said(fault, "quoted scalar"))
        *advice = (Advice){fault->context_at, "this quote is never closed", "Close the quote."};
    return advice->at != NULL;
}

static bool advise_on_first_character(const Fault *fault, Advice *advice) {
    const char *start = fault->context_at;
    bool reserved = said(fault, "alias") || said(fault, "anchor") || said(fault, "a tag") ||
                    said(fault, "cannot start any token");
    if (!reserved || !ispunct((unsigned char)*start))
        return false;
    *advice = (Advice){
        start, text_format(fault->arena, "in YAML, a bare value cannot start with %c", *start),
        quoting_hint(fault, start, ",]}\n")};
    return true;
}

// `{port}`, `{env:NAME}` or `{n%5}`, as opposed to a map in braces.
static bool is_placeholder(const char *text) {
    if (*text != '{')
        return false;
    size_t length = strcspn(text + 1, "{}, \n\"'");
    return length > 0 && text[1 + length] == '}';
}

static bool advise_on_value(const Fault *fault, Advice *advice) {
    const char *value = line_value(fault->line);
    if (!value || value >= fault->at)
        return false;
    const char *message = NULL;
    if (is_placeholder(value))
        message = "YAML reads a value that starts with a {placeholder} as a map";
    else if (strchr("[\"'", *value) &&
             (said(fault, "block") || text_starts_with(fault->context_at, "&&")))
        message =
            text_format(fault->arena, "this value starts with %c, so YAML ends it early", *value);
    else if (said(fault, "mapping values") && *value != '{')
        message = "YAML reads a colon and a space inside a value as another key";
    if (message)
        *advice = (Advice){value, message, quoting_hint(fault, value, "\n")};
    return message != NULL;
}

static bool advise_on_brackets(const Fault *fault, Advice *advice) {
    if (!said(fault, "flow") && !said(fault, "plain scalar"))
        return false;
    bool open_here = *fault->context_at == '[' || *fault->context_at == '{';
    if (open_here && fault->context_at < fault->line)
        *advice = (Advice){fault->context_at,
                           text_format(fault->arena, "this %c is not closed, or a comma is missing",
                                       *fault->context_at),
                           "Close it, and put a comma between its items."};
    else
        *advice = (Advice){fault->at, "this cannot stand inside [ ] or { } as it is",
                           "Put commas between the items, and quotes around a value that holds a "
                           "{placeholder}, a bracket, a comma, a colon or a question mark."};
    return true;
}

static bool advise_on_layout(const Fault *fault, Advice *advice) {
    if (said(fault, "expected ':'"))
        *advice = (Advice){fault->context_at, "this line is not of the form `key: value`",
                           "Put a colon and a space after the key. A comment starts with #."};
    else if (said(fault, "mapping values"))
        *advice = (Advice){fault->line + strspn(fault->line, " "), "a key cannot start here",
                           "Indent it like the keys beside it, and check that the line above has "
                           "a colon and a space after its key. A comment starts with #."};
    else if (said(fault, "block"))
        *advice = (Advice){fault->at, "this does not line up with the lines above",
                           "Indent the keys of one map, and the dashes of one list, alike."};
    return advice->at != NULL;
}

static Advice advise(const Fault *fault) {
    static bool (*const advisers[])(const Fault *, Advice *) = {
        advise_on_conflict, advise_on_pasting,         advise_on_spacing,  advise_on_quotes,
        advise_on_value,    advise_on_first_character, advise_on_brackets, advise_on_layout,
    };
    for (size_t i = 0; i < COUNT_OF(advisers); i++) {
        Advice advice = {0};
        if (advisers[i](fault, &advice))
            return advice;
    }
    return (Advice){fault->at, text_format(fault->arena, "this is not YAML: %s", fault->problem),
                    "Check the indentation, and put quotes around values that hold punctuation."};
}

void syntax_explain(Arena *arena, const yaml_parser_t *parser, const char *text, Error *error) {
    Advice advice;
    if (parser->error == YAML_READER_ERROR) {
        advice = (Advice){text + strnlen(text, parser->problem_offset),
                          "the policy holds a control character", "Delete it."};
    } else {
        Fault fault = {arena, text, parser->problem ? parser->problem : "",
                       parser->context ? parser->context : "",
                       .at = find_mark(text, parser->problem_mark)};
        fault.context_at = parser->context ? find_mark(text, parser->context_mark) : fault.at;
        fault.line = line_start(text, fault.at);
        advice = advise(&fault);
    }
    error_set(error, ERROR_POLICY, "%s", advice.message);
    error_set_hint(error, "%s", advice.hint);
    error->line = error->column = 1;
    for (const char *cursor = text; cursor < advice.at; cursor++) {
        error->line += *cursor == '\n';
        error->column = *cursor == '\n' ? 1 : error->column + !continues_character(*cursor);
    }
}
