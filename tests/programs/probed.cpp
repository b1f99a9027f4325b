// Allocates and writes through the C++ library, and waits at an OpenMP critical section.
#include <atomic>
#include <fstream>
#include <omp.h>
#include <unistd.h>
#include <vector>

static double *volatile kept;

int main()
{
    kept = new double[100000];          // line: new
    std::vector<char> bytes(500000, 1); // line: vector
    std::ofstream out("out.bin");
    out.write(bytes.data(), 500000); // line: write
    std::atomic<bool> is_inside{false};
#pragma omp parallel num_threads(2)
    {
        while (omp_get_thread_num() == 1 && !is_inside)
            usleep(100);
#pragma omp critical(tally) // line: critical
        if (!is_inside.exchange(true))
            usleep(400000);
    }
}
