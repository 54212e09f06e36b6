// What to say about a key or a value that is not what its place takes.
#include "policy/reader.h"

#include <ctype.h>
#include <string.h>

#define CHOICES_SHOWN 45

// What other tools call things, where no spelling distance would find the key.
static const Pair synonyms[] = {
    {"command", "run"},
    {"cmd", "run"},
    {"script", "run"},
    {"exec", "run"},
    {"runs", "rounds"},
    {"iterations", "rounds"},
    {"samples", "rounds"},
    {"min_rounds", "rounds"},
    {"tolerance", "threshold"},
    {"timeout", "stop_at"},
    {"limits", "stop_at"},
    {"environment", "env"},
    {"variables", "env"},
    {"cwd", "dir"},
    {"workdir", "dir"},
    {"directory", "dir"},
    {"working_directory", "dir"},
    {"exclude", "ignore"},
    {"paths_ignore", "ignore"},
    {"include", "paths"},
    {"files", "paths"},
    {"cleanup", "teardown"},
    {"before", "setup"},
    {"after", "teardown"},
    {"format", "harness"},
    {"skip", "enabled"},
    {"disabled", "enabled"},
    {"url", "path"},
    {"rps", "rate"},
    {"concurrency", "connections"},
    {"status", "expect_status"},
    {"expires", "until"},
    {"name", "benchmark"},
    {"threshold", "up_to"},
    {"jobs", "benchmarks"},
    {"benches", "benchmarks"},
    {"input", "stdin"},
    {"framework", "runner"},
};

const char *hint_choices(Arena *arena, const char *word, const Strings *choices, const char *what) {
    const char *nearest = text_nearest(word, choices->items, choices->count);
    if (nearest)
        return text_format(arena, "Did you mean `%s`?", nearest);
    Strings shown = *choices;
    shown.count = shown.count < CHOICES_SHOWN ? shown.count : CHOICES_SHOWN;
    return text_format(arena, "The %s are: %s%s.", what, text_join(arena, &shown, ", "),
                       shown.count < choices->count ? " and more" : "");
}

// "maxRounds", "Max-Rounds" and "MAX ROUNDS" all give "max_rounds".
static const char *in_snake_case(Arena *arena, const char *name) {
    char *result = arena_alloc(arena, strlen(name) + 1, 2), *end = result;
    for (const char *letter = name; *letter; letter++) {
        if (letter > name && isupper((unsigned char)*letter) && islower((unsigned char)letter[-1]))
            *end++ = '_';
        *end++ = (char)(strchr("- ", *letter) ? '_' : tolower((unsigned char)*letter));
    }
    return result;
}

static const char *synonym_of(const char *name, unsigned places) {
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (text_equal(name, synonyms[i].name) && key_find(synonyms[i].value, places))
            return synonyms[i].value;
    }
    return NULL;
}

static const char *hint_for_key(Arena *arena, const char *typed, unsigned places) {
    const char *name = in_snake_case(arena, typed);
    const char *meant = key_find(name, places) ? name : synonym_of(name, places);
    if (meant)
        return text_format(arena, "Did you mean `%s`?", meant);
    if (strstr(typed, "\xc2\xa0"))
        return "It holds no-break spaces, which come from pasting. Use ordinary spaces.";
    if (strpbrk(typed, ":="))
        return "Put a colon and a space between a key and its value.";
    if (text_starts_with(name, "x_"))
        return "A key that starts with `x-` is passed over at the top level only.";
    Strings here = {0};
    unsigned elsewhere = 0;
    for (const Key *key = policy_keys; key->name; key++) {
        if (key->places & places)
            VEC_PUSH(arena, &here, key->name);
        else if (text_equal(key->name, name))
            elsewhere |= key->places;
    }
    if (places & IN_BENCHMARK && text_equal(name, "name"))
        return "A benchmark's name is its key in `benchmarks`.";
    if (key_find("metrics", places) &&
        strstr(" time cpu memory p50 p95 p99 errors throughput ", text_format(arena, " %s ", name)))
        return text_format(arena, "A metric's settings belong under `metrics`%s.",
                           elsewhere ? ", and a limit on a run under `stop_at`" : "");
    if (!elsewhere)
        return hint_choices(arena, name, &here, "keys here");
    const char *nearest = text_nearest(name, here.items, here.count);
    return text_format(arena, "%s`%s` belongs %s.",
                       nearest ? text_format(arena, "Did you mean `%s`? ", nearest) : "", name,
                       places_describe(arena, elsewhere));
}

bool refuse_unknown_key(const Reader *reader, Entry entry, unsigned places) {
    const Node *key = entry.key;
    if (places == IN_TOP && key_find(key->text, IN_FILE))
        return REFUSE(reader->error, key, "It belongs at the top level.",
                      "a profile cannot set `%s`", key->text);
    const char *hint = hint_for_key(reader->arena, key->text, places);
    if (node_entry(entry.value, "run") || node_entry(entry.value, "serve"))
        hint = "If it is a benchmark, its name belongs directly under `benchmarks`: check the "
               "indentation.";
    else if (places & IN_FILE && entry.value->anchored)
        hint = text_format(reader->arena, "A key that only holds an anchor starts with `x-`. %s",
                           hint);
    return REFUSE(reader->error, key, hint, "unknown key `%s`", key->text);
}

bool refuse_value(const Field *field, const char *expected) {
    const Reader *reader = field->reader;
    const Node *node = field->node;
    const char *name = field->key->name;
    const Entry *first = node->entries.items;
    if (node->type == NODE_MAP && node->entries.count == 1 && first->value->type == NODE_NULL &&
        first->key->line == node->line && first->key->column > node->column)
        return REFUSE(reader->error, node,
                      text_format(reader->arena, "Put it in quotes: \"{%s}\"", first->key->text),
                      "YAML reads a bare {placeholder} as a map");
    const char *hint =
        text_format(reader->arena, "For example, `%s: %s`.", name, field->key->example);
    if (node->type == NODE_NULL || (node->type == NODE_TEXT && !*node->text))
        return REFUSE(reader->error, node, hint, "`%s` has no value", name);
    if (node->type == NODE_TEXT)
        return REFUSE(reader->error, node, hint, "`%s` takes %s, not `%.200s`", name, expected,
                      node->text);
    if (node->type == NODE_MAP && field->key->type != VALUE_THRESHOLD)
        hint = text_format(reader->arena, "%s Text that starts with { or holds `: ` needs quotes.",
                           hint);
    return REFUSE(reader->error, node, hint, "`%s` takes %s, not a %s", name, expected,
                  node->type == NODE_LIST ? "list" : "map");
}
