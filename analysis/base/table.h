/* What every analysis gives and every renderer takes: named columns, rows and notes. */
#pragma once

#include "analysis/base/column.h"
#include "analysis/base/note.h"

#include <math.h>
#include <stdint.h>

/* Empty is {NULL, NAN}. Text is interned, valid UTF-8 and free of control characters. */
typedef struct {
    const char *text;
    double number; /* beside text, its place in the order */
} lp_cell;

typedef struct {
    GArray *columns;     /* of lp_column */
    GHashTable *indexes; /* a column's name -> its index, from 1 */
    GPtrArray *rows;     /* of lp_cell[columns->len] */
    lp_notes *notes;
    gboolean is_list; /* its one row holds totals, which a terminal shows one below the other */
} lp_table;

lp_table *lp_table_new(void);
void lp_table_free(lp_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_table, lp_table_free)

/* Returns its index. Rows that exist get an empty cell, and move. */
unsigned lp_table_add_column(lp_table *table, lp_column column);

/* A row of empty cells. */
lp_cell *lp_table_add_row(lp_table *table);

static inline const lp_column *lp_table_column(const lp_table *table, unsigned index)
{
    return &g_array_index(table->columns, lp_column, index);
}

/* For a figure that a recording decides, where a cast would be undefined. NAN gives 0. */
static inline uint64_t lp_whole(double number)
{
    return number >= 0x1p64 ? UINT64_MAX : number > 0 ? (uint64_t)number : 0;
}

/* -1 if there is none. Letter case counts only between columns that differ in nothing else. */
int lp_table_find(const lp_table *table, const char *name);

/* The first column with a role, or -1. */
int lp_table_find_role(const lp_table *table, lp_role role);

/* Empty if there is no such column. */
lp_cell lp_table_get(const lp_table *table, unsigned row, const char *name);

/* Stable. Empty cells go last. */
void lp_table_sort(lp_table *table, unsigned column, gboolean descending);

void lp_table_keep_top(lp_table *table, unsigned rows);

/* Any bytes as a cell's text; NULL gives an empty cell. */
lp_cell lp_text(const char *bytes);

static inline lp_cell lp_number(double number)
{
    return (lp_cell){NULL, isfinite(number) ? number : NAN};
}

static inline gboolean lp_cell_is_empty(lp_cell cell)
{
    return !cell.text && isnan(cell.number);
}

/* Equal for equal cells, as the key of a hash table. */
GBytes *lp_cells_key(const lp_cell *cells, unsigned count);

/* Rounded to a whole number: "48,112". "-" if it is NAN. */
char *lp_count_text(double count);

/* Two, or as many more, up to five, as keep a small ratio from reading 0.00. */
static inline int lp_ratio_decimals(double ratio)
{
    return ratio > 0 ? (int)CLAMP(-floor(log10(ratio)), 2, 5) : 2;
}

/* The samples of the event with that column, in all rows; 0 if the table has none. */
double lp_table_samples(const lp_table *table, const char *event);
