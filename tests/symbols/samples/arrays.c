/* Each function has one loop, which loads floats from one place and stores them to another. */
#define CALLED __attribute__((noinline))

typedef const double *source;
struct grid {
    long size;
    double weight;
    double cells[1000];
};

void use(double *data);

CALLED void parameters(double *to, source from, long size)
{
    for (long i = 0; i < size; i++)
        to[i] = from[i] + from[i];
}

static inline __attribute__((always_inline)) void twice(double *row, const double *column,
                                                        long size)
{
    for (long i = 0; i < size; i++)
        row[i] = column[i] + column[i];
}

CALLED void inlined(double *outer_to, const double *outer_from, long size)
{
    twice(outer_to, outer_from, size);
}

CALLED void block(double **rows, const double *from, long size)
{
    if (size > 2) {
        double *picked = rows[size];
        for (long i = 0; i < size; i++)
            picked[i] = from[i] + from[i];
        use(picked);
    }
}

CALLED void member(double *to, const struct grid *grid, long size)
{
    for (long i = 0; i < size; i++)
        to[i] = grid->cells[i] + grid->cells[i];
}

CALLED void frame(long size)
{
    double before[200], after[200];

    use(before);
    for (long i = 1; i < size; i++)
        after[i] = before[i - 1] + before[i - 1];
    use(after);
}

/* The addresses are in integers. */
CALLED void integers(unsigned long to, unsigned long from, unsigned long end)
{
    for (; from < end; to += 8, from += 24)
        *(double *)to = *(double *)from + *(double *)from; // NOLINT(performance-no-int-to-ptr)
}
