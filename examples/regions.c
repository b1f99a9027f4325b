/* Sums a matrix by rows and by columns, each in a region of its own.
 *
 *     cc -O2 -g regions.c $(pkg-config --cflags --libs lastprof) -o regions
 *     lastprof stat --by region -- ./regions
 */
#include <lastprof.h>
#include <stdio.h>

enum { SIZE = 2048, STEPS = 5 };

static double matrix[SIZE][SIZE];

int main(void)
{
    lastprof_pause();
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            matrix[i][j] = i - 0.5 * j;
    lastprof_resume();

    double sum = 0;
    for (int step = 0; step < STEPS; step++) {
        lastprof_region_begin("rows");
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < SIZE; j++)
                sum += matrix[i][j];
        lastprof_region_end("rows");

        lastprof_region_begin("columns");
        for (int j = 0; j < SIZE; j++)
            for (int i = 0; i < SIZE; i++)
                sum += matrix[i][j];
        lastprof_region_end("columns");
    }
    printf("%.0f\n", sum);
    return 0;
}
