// Walks down the columns of a matrix, with its loads and stores inlined from <complex>.
#include <complex>
#include <cstdlib>
#include <vector>

__attribute__((noinline)) void add_columns(std::vector<std::complex<double>> &cells, long n)
{
    for (long j = 0; j < n; j++)
        for (long i = 0; i < n; i++)
            cells[i * n + j] += 1.0; // line: walk
}

int main(int, char **argv)
{
    long n = std::atol(argv[1]);
    std::vector<std::complex<double>> cells(n * n);
    for (int step = 0; step < 10; step++)
        add_columns(cells, n);
    return cells[1] == 0.0;
}
