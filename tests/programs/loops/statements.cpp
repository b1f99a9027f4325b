// Each loop's first line says "loop +LINES FUNCTION": it ends that many lines further on.
#include <numeric>
#include <vector>

#define APART __attribute__((noinline))
#define EACH(i, n) for (int i = 0; i < n; i++)

static inline void scale(double by, const double *from, double *to)
{
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        to[i] = -by * from[i];
}

// GCC gives neither the first line any code, nor the last. An exit seems to lie in scale().
APART void kernel(int n, double *a, double *out, const double *in, int mode)
{
#pragma omp parallel for
    for (int k = 0; k < n; k++) { // loop +11 kernel
        double f[8], x = a[k];
        x = (x + 1) / (x + 2);
        x = (x + 3) / (x + 4);
        a[k] = x;
        if (mode > 1) {
            scale(x, in, out + 8 * k);
        } else {
            scale(x, in, f);
            a[k] = f[0] + f[3] + f[7] + 1;
        }
    }
}

template <typename Body> APART void in_parallel(int n, Body body)
{
#pragma omp parallel for schedule(dynamic, 4096)
    for (int i = 0; i < n; i++) // loop +1 in_parallel
        body(i);
}

APART void by_macro(int n, volatile double *a)
{
    for (int pass = 0; pass < n / 1024; pass++) {
        EACH(i, n) // loop +1 by_macro
        a[i] = a[i] / 3 + 1;
    }
}

APART double total(const std::vector<double> &values)
{
    return std::accumulate(values.begin(), values.end(), 0.0);
}

int main(int argc, char **)
{
    const int n = 4096 * argc;
    std::vector<double> a(n, 1), out(8 * n), in(8, 1);
    double *data = a.data(), sum = 0;

    for (int step = 0; step < 1500; step++) {
        kernel(n, data, out.data(), in.data(), 2 * argc);
        in_parallel(n, [=](int i) { data[i] = 1 / (1 + 1 / (2 + data[i])); });
        by_macro(n, data);
        sum += total(out);
    }
    return sum == 1;
}
