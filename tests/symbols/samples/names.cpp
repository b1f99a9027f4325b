#include "marks.h"

namespace grid
{
struct cell {
    CALLED cell()
    {
        mark_a(); // in grid::cell::cell()
        value = 1;
    }
    INLINED int get() const
    {
        mark_b(); // in grid::cell::get() const
        return value;
    }
    int value;
};

CALLED int step(int x)
{
    mark_c(); // in grid::step(int)
    return x + 1;
}

CALLED int step(double x)
{
    mark_d(); // in grid::step(double)
    return x > 1;
}

template <typename T> INLINED T twice(T x)
{
    mark_e(); // in grid::twice<int>(int)
    return x + x;
}

typedef unsigned long extent;

static INLINED int hidden(const cell &c, const char *text, const extent n)
{
    mark_f(); // in grid::hidden(grid::cell const&, char const*, unsigned long)
    return c.value + text[n];
}

static CALLED int hidden(int x)
{
    mark_g(); // in grid::hidden(int)
    return x + 2;
}
} // namespace grid

namespace
{
struct local {
    INLINED int size(long n) const
    {
        mark_h(); // in (anonymous namespace)::local::size(long) const
        return n;
    }
};
} // namespace

extern "C" CALLED int plain(int x)
{
    mark_i(); // in plain
    return x + 3;
}

CALLED int with_lambdas(int x)
{
    auto first = [x](int y) __attribute__((always_inline))
    {
        mark_j(); // in with_lambdas(int)::*::operator()(int) const
        return x + y;
    };
    auto second = [x](int y) CALLED {
        mark_k(); // in with_lambdas(int)::*::operator()(int) const
        return x * y;
    };
    return first(x) + second(x);
}

/* These have a copy of their own beside the inlined one. */
int (*volatile keep_twice)(int) = grid::twice<int>;
int (*volatile keep_hidden)(const grid::cell &, const char *, grid::extent) = grid::hidden;

int main(int argc, char **argv)
{
    grid::cell c;
    mark_l(); // in main
    return c.get() + grid::step(argc) + grid::step(argc * 0.5) + grid::twice(argc) +
           grid::hidden(c, argv[0], argc) + grid::hidden(argc) + local().size(argc) + plain(argc) +
           with_lambdas(argc) + keep_twice(argc) + keep_hidden(c, argv[0], 0);
}
