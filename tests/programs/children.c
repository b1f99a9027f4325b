/* children MS COMMAND [LIBRARY FUNCTION]...: works for MS in a forked child, runs COMMAND through
 * system(), then loads each library, works for MS in its function, and unloads it, so that the
 * next one takes the same addresses. */
#include "work.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

APART void in_forked_child(long ms)
{
    BURN_MS(ms);
}

int main(int argc, char **argv)
{
    long ms = argument(argc, argv, 1);
    if (fork() == 0) {
        in_forked_child(ms);
        _exit(0);
    }
    if (wait(NULL) < 0 || argc < 3 || system(argv[2]) != 0)
        return 1;
    for (int i = 3; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*work)(long) = library ? (void (*)(long))dlsym(library, argv[i + 1]) : NULL;
        if (!work)
            return 1;
        work(ms);
        dlclose(library);
    }
    return 0;
}
