// Much that makes a compiler's lines and columns differ from what the text seems to say.
#include <algorithm>
#include <cassert>
#include <cstdarg>
#include <vector>

#define DEFINE_STEP(n, previous)                                                                   \
    int step_##n(int value)                                                                        \
    {                                                                                              \
        return previous(value) + n;                                                                \
    }
#define renamed other_name
#define for_each(i, n) for (int i = 0; i < n; i++)

static int step_0(int value)
{
    return value;
}

DEFINE_STEP(1, step_0)
DEFINE_STEP(2, step_1)
DEFINE_STEP(3, step_2)

struct base {
    base() = default;
    explicit base(int start) : total(start)
    {
    }
    virtual ~base() = default;
    std::vector<int> values;
    int total = 1'000;
};

struct derived : base {
    using base::base;
    const char *text = R"x(/* " is no comment
)x";
};

template <typename... T> int add_all(T... terms)
{
    return (terms + ...);
}

int renamed(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    int total = /* größe */ va_arg(rest, int);
    va_end(rest);
    for_each(i, count) total += i;
    assert(total != '"');
    return total;
}

int work(int count)
{
    derived one(count);
    base two;
    std::sort(one.values.begin(), one.values.end(), [&](int a, int b) { return a + count < b; });
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += step_3(i);
    return add_all(sum, two.total, renamed(1, 2));
}
