#include "marks.h"

namespace solver
{
struct mesh {
    void relax(int count);
};

CALLED void mesh::relax(int count)
{
    auto limit = [count] { return count * 2; };
#pragma omp parallel for
    for (int i = 0; i < limit(); i++)
        mark_a(); // in solver::mesh::relax(int)
}

static CALLED void hidden(long count)
{
#pragma omp parallel for
    for (long i = 0; i < count; i++)
        mark_b(); // in solver::hidden(long)
}
} // namespace solver

int main(int argc, char **)
{
    solver::mesh().relax(argc);
    solver::hidden(argc);
}
