// Works for 100 ms in each of two functions whose names need quoting in every format.
#include "work.h"

namespace solver
{
template <typename First, typename Second> struct pair_of {
};

template <typename Cell, int size> struct grid {
    static APART void relax_all(long ms, const char *)
    {
        BURN_MS(ms);
    }
};
} // namespace solver

APART int operator""_ms(unsigned long long ms)
{
    BURN_MS(static_cast<long>(ms));
    return 0;
}

int main()
{
    solver::grid<solver::pair_of<int, solver::pair_of<char, double>>, 3>::relax_all(100, "");
    return 100_ms;
}
