#include "base/map.h"

#include "base/hash.h"

#include <string.h>

struct MapEntry {
    const char *key;
    uint64_t hash;
    size_t value;
};

static struct MapEntry *slot_for(const Map *map, const char *key, uint64_t hash) {
    for (size_t at = (size_t)(hash ^ hash >> 32);; at++) {
        struct MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && strcmp(entry->key, key) == 0))
            return entry;
    }
}

bool map_find(const Map *map, const char *key, size_t *value) {
    if (!map->count)
        return false;
    const struct MapEntry *entry = slot_for(map, key, hash_text(HASH_START, key));
    if (entry->key && value)
        *value = entry->value;
    return entry->key != NULL;
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->entries = ARENA_ARRAY(arena, struct MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *slot_for(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

void map_put(Arena *arena, Map *map, const char *key, size_t value) {
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    uint64_t hash = hash_text(HASH_START, key);
    struct MapEntry *entry = slot_for(map, key, hash);
    map->count += !entry->key;
    *entry = (struct MapEntry){key, hash, value};
}
