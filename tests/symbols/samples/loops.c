/* Each loop's first line says "loop DEPTH +LINES FUNCTION": it ends that many lines further on. */
#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

volatile long sink;

APART void multiply(long n, double *restrict c, const double *restrict a, const double *restrict b)
{
    for (long i = 0; i < n; i++)         /* loop 1 +3 multiply */
        for (long k = 0; k < n; k++)     /* loop 2 +2 multiply */
            for (long j = 0; j < n; j++) /* loop 3 +1 multiply */
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

APART void siblings(long n)
{
    for (long i = 0; i < n; i++) {   /* loop 1 +5 siblings */
        for (long j = 0; j < n; j++) /* loop 2 +1 siblings */
            sink = j;
        for (long j = 0; j < n; j++) /* loop 2 +1 siblings */
            sink += i;
        sink = i;
    }
}

INLINE double square(double x)
{
    return x * x;
}

INLINE double norm(long n, const volatile double *row)
{
    double sum = 0;
    for (long j = 0; j < n; j++) /* loop 2 +1 norm */
        sum += square(row[j]);
    return sum;
}

APART void norms(long n, const double *a, volatile double *out)
{
    for (long i = 0; i < n; i++) /* loop 1 +1 norms */
        out[i] = norm(n, a + i * n);
}

#define CASES                                                                                      \
    case 0:                                                                                        \
        sink = 11;                                                                                 \
        break;                                                                                     \
    case 1:                                                                                        \
        sink += 5;                                                                                 \
        break;                                                                                     \
    case 2:                                                                                        \
        sink *= 7;                                                                                 \
        break;                                                                                     \
    case 3:                                                                                        \
        sink ^= 9;                                                                                 \
        break;                                                                                     \
    case 4:                                                                                        \
        sink <<= 1;                                                                                \
        break;                                                                                     \
    case 5:                                                                                        \
        sink |= 64;                                                                                \
        break;                                                                                     \
    case 6:                                                                                        \
        sink /= 3;                                                                                 \
        break;                                                                                     \
    case 7:                                                                                        \
        sink &= 77;                                                                                \
        break;                                                                                     \
    case 8:                                                                                        \
        sink %= 5;                                                                                 \
        break;                                                                                     \
    case 9:                                                                                        \
        sink >>= 2;                                                                                \
        break;                                                                                     \
    case 10:                                                                                       \
        sink = -sink;                                                                              \
        break;                                                                                     \
    case 11:                                                                                       \
        sink = ~sink;                                                                              \
        break;

APART void dispatch(long n)
{
    for (long i = 0; i < n; i++) { /* loop 1 +4 dispatch */
        switch (sink) {
            CASES
        }
        sink += i;
    }
}

APART void switches(void)
{
    switch (sink) {
        CASES
    }
    switch (sink) {
        CASES
    }
}

__attribute__((cold, noinline)) void complain(void)
{
    sink = 0;
}

APART void rarely(long n)
{
    for (long i = 0; i < n; i++) { /* loop 1 +3 rarely */
        if (sink == 5)
            complain();
        sink += i;
    }
}
