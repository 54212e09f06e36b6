#include "model/sample.h"

const char *const phase_names[] = {"measure", "warmup", "witness", NULL};
const char *const timing_names[] = {"wall", "cpu", NULL};

Row *rows_add(Arena *arena, Rows *rows, const char *name) {
    return VEC_PUSH(arena, rows, (Row){.name = name});
}

void row_add_figure(Arena *arena, Row *row, Figure figure) {
    VEC_PUSH(arena, &row->figures, figure);
}

const Figure *row_find_figure(const Row *row, const char *name) {
    VEC_EACH (figure, &row->figures)
        if (text_equal(figure->name, name))
            return figure;
    return NULL;
}

bool round_all_measured(const Round *round) {
    EACH_ARM (arm)
        if (round->samples[arm].end != SAMPLE_MEASURED)
            return false;
    return true;
}
