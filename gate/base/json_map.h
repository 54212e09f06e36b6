// One table per struct drives both its JSON writer and its reader, so the two cannot drift apart.
// A key that is missing reads as NULL, NaN, zero or empty, and unknown keys are passed over: that
// is how a document of one release opens in another.
#pragma once

#include "base/json.h"

typedef enum {
    JSON_TEXT,    // const char *; left out when NULL
    JSON_NUMBER,  // double; null when not finite
    JSON_INT,     // int
    JSON_BOOL,    // bool
    JSON_ENUM,    // an enum, written as names[value]; left out when that is ""
    JSON_RANGE,   // double[2]
    JSON_TEXTS,   // Strings
    JSON_NUMBERS, // Numbers
    JSON_STRUCT,  // a struct held by value
    JSON_POINTER, // a pointer to a struct; left out when NULL
    JSON_LIST,    // a VEC of structs
} JsonType;

typedef struct JsonShape JsonShape;

typedef struct {
    const char *key;
    size_t offset;
    JsonType type;
    bool required;            // reading fails without it
    bool sparse;              // left out when 0 (an int), false, NaN or empty
    const JsonShape *shape;   // of a struct, pointer or list
    const char *const *names; // of an enum, ended by NULL
} JsonField;

struct JsonShape {
    size_t size;
    const JsonField *fields;
    size_t count;
};

// {JSON_FIELD(Metric, unit), JSON_TEXT}: the key is the member's name.
#define JSON_FIELD(Type, member) .key = #member, .offset = offsetof(Type, member)
#define JSON_SHAPE(Type, fields)                                                                   \
    { sizeof(Type), fields, COUNT_OF(fields) }

// Adds the struct's fields to `object`.
void json_map_write(cJSON *object, const JsonShape *shape, const void *source);
// Fills the struct from `object`. Text is copied into the arena.
MUST_CHECK bool json_map_read(Arena *arena, const cJSON *object, const JsonShape *shape,
                              void *target, Error *error);
