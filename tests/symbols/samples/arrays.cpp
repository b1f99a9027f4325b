// As arrays.c.
#include <algorithm>
#include <vector>

struct Base {
    long count;
    double values[100];
};

struct Field : Base {
    double *data;
    __attribute__((always_inline)) void spread(long size)
    {
        for (long i = 0; i < size; i++)
            data[i] = values[i] + values[i];
    }
};

extern "C" void members(Field &field, long size)
{
    field.spread(size);
}

extern "C" void library(double *to, const double *from, long size)
{
    auto *out = std::transform(from, from + size, to, [](double x) { return x + x; });
    *out = 0;
}

extern "C" void container(std::vector<double> &samples)
{
    samples[3] = 1;
}
