/* Writes 1 byte before a pause, 20 in it and 300 after it. Its only leak is in the pause. */
#include <lastprof.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile block;

int main(void)
{
    static const char zeros[300];
    long bytes = write(STDOUT_FILENO, zeros, 1);
    lastprof_pause();
    bytes += write(STDOUT_FILENO, zeros, 20);
    block = malloc(100000); /* line: leak */
    lastprof_resume();
    bytes += write(STDOUT_FILENO, zeros, 300);
    return bytes != 321;
}
