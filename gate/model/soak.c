#include "model/soak.h"

const Series *soak_find_series(const SeriesList *list, const char *name, Arm arm) {
    VEC_EACH (series, list)
        if (series->arm == arm && text_equal(series->name, name))
            return series;
    return NULL;
}

void series_add_point(Arena *arena, Series *series, double time, double value) {
    VEC_PUSH(arena, &series->times, time);
    VEC_PUSH(arena, &series->values, value);
}

bool soak_alone_gives(const char *name) {
    return text_equal(name, "latency") || text_equal(name, "descriptors") ||
           text_equal(name, "threads");
}
