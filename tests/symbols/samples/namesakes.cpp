// Each mark is in a different function, though many have the same bare name.
#include "marks.h"

namespace
{
struct cell {
    INLINED int size(int n) const
    {
        mark_a();
        return n + 1;
    }
    CALLED int step(int n)
    {
        mark_b();
        return n + 2;
    }
};

struct edge {
    INLINED int size(int n) const
    {
        mark_c();
        return n + 3;
    }
    CALLED int step(int n)
    {
        mark_d();
        return size(n);
    }
};
} // namespace

static INLINED int twice(int n)
{
    mark_e();
    return 2 * n;
}

static INLINED int twice(double x)
{
    mark_f();
    return x > 2;
}

CALLED int solve(int n)
{
    mark_g();
    return twice(n);
}

CALLED int solve(double x)
{
    mark_h();
    return twice(x);
}

int main(int argc, char **)
{
    auto first = [](int n) __attribute__((always_inline))
    {
        mark_i();
        return n + 4;
    };
    auto second = [](int n) __attribute__((always_inline))
    {
        mark_j();
        return n + 5;
    };
    auto third = [](int n) CALLED {
        mark_k();
        return n + 6;
    };
    return cell().size(argc) + cell().step(argc) + edge().step(argc) + solve(argc) +
           solve(argc * 0.5) + twice(argc) + first(argc) + second(argc) + third(argc);
}
