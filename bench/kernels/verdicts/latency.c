/* Loads whose addresses no prefetcher can guess. Huge pages keep the TLB out of it, except in the
 * kernel that is about the TLB. */
#include "driver.h"

typedef struct cell {
    struct cell *next;
    double mass;
    double state[6];
} cell;

KERNEL double total_mass(const cell *first)
{
    double mass = 0;
    for (const cell *each = first; each; each = each->next) /* culprit: linked_cells */
        mass += each->mass;                                 /* culprit: linked_cells */
    return mass;
}

/* The twin's cells lie in the order of the list. */
void run_linked_cells(bool cured)
{
    enum { COUNT = 1 << 19 };
    cell *cells = allocate_huge_pages(COUNT, sizeof *cells);
    for (long i = 0; i < COUNT; i++) {
        long next = cured ? (i + 1) % COUNT : next_in_tour(i, COUNT);
        cells[i] = (cell){.next = next ? &cells[next] : NULL, .mass = i % 5};
    }

    declare((truth){.elements = COUNT, .flops = 1, .trip_count = COUNT});
    while (next_pass())
        keep(total_mass(cells));
}

typedef struct {
    int rows;
    int *row_start, *column;
    double *value;
} csr_matrix;

KERNEL void sparse_product(const csr_matrix *a, const double *x, double *y)
{
    for (int row = 0; row < a->rows; row++) {
        double sum = 0;
        for (int k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            sum += a->value[k] * x[a->column[k]]; /* culprit: sparse_product */
        y[row] = sum;
    }
}

/* The twin numbers the unknowns in the order of their use. */
void run_sparse_product(bool cured)
{
    enum { ROWS = 1 << 15, IN_ROW = 32, ENTRIES = ROWS * IN_ROW, UNKNOWNS = 1 << 24 };
    csr_matrix a = {ROWS, allocate(ROWS + 1, sizeof(int)), random_indices(ENTRIES, UNKNOWNS),
                    random_doubles(ENTRIES)};
    double *x = allocate_huge_pages(UNKNOWNS, sizeof *x), *y = random_doubles(ROWS);
    for (int row = 0; row <= ROWS; row++)
        a.row_start[row] = row * IN_ROW;
    for (int k = 0; cured && k < ENTRIES; k++)
        a.column[k] = k;
    for (int k = 0; k < IN_ROW; k++)
        x[a.column[k]] = k;

    declare((truth){.elements = ENTRIES, .flops = 2, .trip_count = IN_ROW});
    while (next_pass()) {
        sparse_product(&a, x, y);
        keep(y[0]);
    }
}

KERNEL long cycle_length(const int *successor, int start)
{
    long length = 0;
    int place = start;
    do {
        place = successor[place]; /* culprit: permutation_cycle scattered_pages */
        length++;
    } while (place != start);
    return length;
}

static void follow_cycle(int *successor, long count, long spacing, bool in_order)
{
    for (long i = 0; i < count; i++) {
        long next = in_order ? (i + 1) % count : next_in_tour(i, count);
        successor[i * spacing] = next * spacing;
    }

    declare((truth){.elements = count, .bytes = 4, .trip_count = count});
    while (next_pass())
        keep(cycle_length(successor, 0));
}

void run_permutation_cycle(bool cured)
{
    enum { COUNT = 1 << 19, SPACING = 8 };
    follow_cycle(allocate_huge_pages(COUNT * SPACING, sizeof(int)), COUNT, SPACING, cured);
}

/* One line of each page: the lines fit the second cache, but the pages are too many for the TLB.
 * The twin visits as many lines in the same order, packed into few pages. */
void run_scattered_pages(bool cured)
{
    enum { COUNT = 1 << 13, LINE = 64 / sizeof(int), PAGE = 4096 / sizeof(int) };
    long spacing = cured ? LINE : PAGE + LINE;
    follow_cycle(allocate(COUNT * spacing, sizeof(int)), COUNT, spacing, false);
}
