// headers MODE: spends a fifth of a second in code that comes from elsewhere.
#include "own.hpp"

#include <atomic>
#include <cmath>
#include <cstring>
#include <ctime>
#include <each.hpp>

enum { TURNS = 100000 };

double value = 1.5, angles[1024];
std::atomic<long> counter;

__attribute__((noinline)) void lambda()
{
    each::index(TURNS, [](long) {
        value = each::quotient(3, value); // line: lambda
    });
}

__attribute__((noinline)) void atomic()
{
    for (long i = 0; i < TURNS; i++)
        counter.fetch_add(i); // line: atomic
}

__attribute__((noinline)) void own_header()
{
    for (long i = 0; i < TURNS; i++)
        value = own_quotient(3, value);
}

__attribute__((noinline)) void kept_apart()
{
    value = each::fold(value, TURNS);
}

__attribute__((noinline)) void math()
{
    for (long i = 0; i < TURNS; i++)
        angles[i % 1024] = std::sin(value + static_cast<double>(i)); // line: math
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } modes[] = {{"lambda", lambda},
                 {"atomic", atomic},
                 {"own_header", own_header},
                 {"math", math},
                 {"kept_apart", kept_apart}};

    for (const auto &mode : modes)
        while (argc > 1 && std::strcmp(argv[1], mode.name) == 0 && clock() < CLOCKS_PER_SEC / 5)
            mode.run();
}
