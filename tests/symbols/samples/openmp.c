#include "marks.h"

static CALLED void loop(int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        mark_a(); // in loop
}

CALLED void tasks(void)
{
#pragma omp parallel
    {
        mark_b(); // in tasks
#pragma omp task
        mark_c(); // in tasks
    }
}

int main(int argc, char **argv)
{
    loop(argc);
    tasks();
#pragma omp parallel
    mark_d(); // in main
    return !argv;
}
