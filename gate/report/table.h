// Aligned columns of plain text.
#pragma once

#include "base/buffer.h"

typedef struct {
    const char *text;
    const char *style; // SGR parameters, such as "31"; NULL for none
} Cell;

// `Table table = {.arena = arena, .alignment = "lrr"};` has a letter a column, left or right.
typedef struct {
    Arena *arena;
    const char *alignment;
    VEC(Cell) cells;
} Table;

// Cells fill the rows in turn. Their text is made safe for a terminal.
void table_add(Table *table, const char *text);
void table_add_styled(Table *table, const char *text, const char *style);

void table_print(Buffer *out, const Table *table, const char *indent, bool colour);

// Adds text that is already safe, in a style when `colour` is set.
void add_styled(Buffer *out, const char *text, const char *style, bool colour);
