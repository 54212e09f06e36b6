#include "base/json_map.h"

#include <limits.h>
#include <math.h>
#include <string.h>

// The layout that every VEC shares. Members are copied in and out, never aliased.
typedef struct {
    char *items;
    size_t count, capacity;
} AnyVec;

static AnyVec vec_at(const void *member) {
    AnyVec vec;
    memcpy(&vec, member, sizeof vec);
    return vec;
}

static const void *pointer_at(const void *member) {
    const void *pointer;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

static bool is_left_out(const JsonField *field, const void *member) {
    switch (field->type) {
    case JSON_TEXT:
    case JSON_POINTER:
        return !pointer_at(member);
    case JSON_ENUM:
        return !*field->names[*(const int *)member];
    case JSON_NUMBER:
        return field->sparse && !isfinite(*(const double *)member);
    case JSON_INT:
        return field->sparse && !*(const int *)member;
    case JSON_BOOL:
        return field->sparse && !*(const bool *)member;
    case JSON_TEXTS:
    case JSON_NUMBERS:
    case JSON_LIST:
        return field->sparse && !vec_at(member).count;
    default:
        return false;
    }
}

static void write_array(cJSON *array, const JsonField *field, const void *member) {
    AnyVec vec = field->type == JSON_RANGE ? (AnyVec){(char *)member, 2, 2} : vec_at(member);
    for (size_t i = 0; i < vec.count; i++) {
        if (field->type == JSON_LIST)
            json_map_write(json_add_object(array, NULL), field->shape,
                           vec.items + i * field->shape->size);
        else if (field->type == JSON_TEXTS)
            json_add_text(array, NULL, ((const char **)vec.items)[i]);
        else
            json_add_number(array, NULL, ((const double *)vec.items)[i]);
    }
}

static void write_field(cJSON *object, const JsonField *field, const void *member) {
    const char *key = field->key;
    switch (field->type) {
    case JSON_TEXT:
        json_add_text(object, key, pointer_at(member));
        break;
    case JSON_NUMBER:
        json_add_number(object, key, *(const double *)member);
        break;
    case JSON_INT:
        json_add_number(object, key, *(const int *)member);
        break;
    case JSON_BOOL:
        json_add_bool(object, key, *(const bool *)member);
        break;
    case JSON_ENUM:
        json_add_text(object, key, field->names[*(const int *)member]);
        break;
    case JSON_STRUCT:
    case JSON_POINTER:
        json_map_write(json_add_object(object, key), field->shape,
                       field->type == JSON_POINTER ? pointer_at(member) : member);
        break;
    default:
        write_array(json_add_array(object, key), field, member);
    }
}

void json_map_write(cJSON *object, const JsonShape *shape, const void *source) {
    for (size_t i = 0; i < shape->count; i++) {
        const JsonField *field = &shape->fields[i];
        const void *member = (const char *)source + field->offset;
        if (!is_left_out(field, member))
            write_field(object, field, member);
    }
}

static bool fail_type(const JsonField *field, const char *expected, Error *error) {
    return FAIL(error, ERROR_INPUT, "\"%s\" should be %s", field->key, expected);
}

static bool read_number(const cJSON *item, const JsonField *field, double *value, Error *error) {
    bool unknown = !item || cJSON_IsNull(item);
    *value = unknown ? (double)NAN : item->valuedouble;
    return unknown || (cJSON_IsNumber(item) && isfinite(*value)) ||
           fail_type(field, "a number", error);
}

static bool read_text(Arena *arena, const cJSON *item, const JsonField *field, const char **text,
                      Error *error) {
    if (!cJSON_IsString(item))
        return fail_type(field, "a string", error);
    *text = text_copy(arena, item->valuestring);
    return true;
}

static bool read_enum(const cJSON *item, const JsonField *field, int *value, Error *error) {
    if (!cJSON_IsString(item))
        return fail_type(field, "a string", error);
    for (*value = 0; field->names[*value]; ++*value)
        if (text_equal(field->names[*value], item->valuestring))
            return true;
    *value = 0;
    return FAIL(error, ERROR_INPUT, "\"%s\" has the unknown value \"%s\"", field->key,
                item->valuestring);
}

static bool read_array(Arena *arena, const cJSON *array, const JsonField *field, void *member,
                       Error *error) {
    if (!cJSON_IsArray(array))
        return fail_type(field, "a list", error);
    size_t size = field->type == JSON_LIST    ? field->shape->size
                  : field->type == JSON_TEXTS ? sizeof(char *)
                                              : sizeof(double);
    AnyVec vec = {.capacity = (size_t)cJSON_GetArraySize(array)};
    vec.items = arena_alloc(arena, vec.capacity, size);
    for (const cJSON *item = array->child; item; item = item->next) {
        void *target = vec.items + size * vec.count++;
        bool ok = field->type == JSON_LIST ? json_map_read(arena, item, field->shape, target, error)
                  : field->type == JSON_TEXTS ? read_text(arena, item, field, target, error)
                                              : read_number(item, field, target, error);
        if (!ok)
            return false;
    }
    memcpy(member, &vec, sizeof vec);
    return true;
}

static bool read_range(const cJSON *item, const JsonField *field, double *range, Error *error) {
    if (item && (!cJSON_IsArray(item) || cJSON_GetArraySize(item) != 2))
        return fail_type(field, "two numbers", error);
    return read_number(cJSON_GetArrayItem(item, 0), field, &range[0], error) &&
           read_number(cJSON_GetArrayItem(item, 1), field, &range[1], error);
}

static bool read_present(Arena *arena, const cJSON *item, const JsonField *field, void *member,
                         Error *error) {
    switch (field->type) {
    case JSON_TEXT:
        return read_text(arena, item, field, member, error);
    case JSON_INT:
        if (!cJSON_IsNumber(item) || !(fabs(item->valuedouble) <= INT_MAX))
            return fail_type(field, "a whole number", error);
        *(int *)member = (int)item->valuedouble;
        return true;
    case JSON_BOOL:
        *(bool *)member = cJSON_IsTrue(item);
        return cJSON_IsBool(item) || fail_type(field, "true or false", error);
    case JSON_ENUM:
        return read_enum(item, field, member, error);
    case JSON_POINTER: {
        void *target = arena_alloc(arena, 1, field->shape->size);
        memcpy(member, &target, sizeof target);
        return json_map_read(arena, item, field->shape, target, error);
    }
    default:
        return read_array(arena, item, field, member, error);
    }
}

static bool read_field(Arena *arena, const cJSON *item, const JsonField *field, void *member,
                       Error *error) {
    item = cJSON_IsNull(item) ? NULL : item;
    if (!item && field->required)
        return FAIL(error, ERROR_INPUT, "\"%s\" is missing", field->key);
    if (field->type == JSON_NUMBER)
        return read_number(item, field, member, error);
    if (field->type == JSON_RANGE)
        return read_range(item, field, member, error);
    if (field->type == JSON_STRUCT)
        return json_map_read(arena, item, field->shape, member, error);
    return !item || read_present(arena, item, field, member, error);
}

bool json_map_read(Arena *arena, const cJSON *object, const JsonShape *shape, void *target,
                   Error *error) {
    if (object && !cJSON_IsObject(object))
        return FAIL(error, ERROR_INPUT, "\"%s\" should be an object",
                    object->string ? object->string : "an entry");
    memset(target, 0, shape->size);
    for (size_t i = 0; i < shape->count; i++) {
        const JsonField *field = &shape->fields[i];
        if (!read_field(arena, json_get(object, field->key), field, (char *)target + field->offset,
                        error))
            return false;
    }
    return true;
}
