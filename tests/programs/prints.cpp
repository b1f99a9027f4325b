// prints TURNS: writes so many numbers to std::cout, which passes each piece on to stdio.
#include <cstdio>
#include <cstdlib>
#include <iostream>

__attribute__((noinline)) static void dump(long turns)
{
    for (long i = 0; i < turns; i++)
        std::cout << i << '\n'; // line: write
}

int main(int argc, char **argv)
{
    if (argc != 2 || !std::freopen("/dev/null", "w", stdout))
        return 2;
    dump(std::strtol(argv[1], nullptr, 10));
}
