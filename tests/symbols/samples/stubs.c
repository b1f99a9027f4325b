#include <stdio.h>
#include <stdlib.h>

static int chosen(void)
{
    return 1;
}

__attribute__((used)) static int (*choose(void))(void)
{
    return chosen;
}

int picked(void) __attribute__((ifunc("choose")));

/* A function whose address is taken as well is called through .plt.got. */
int (*volatile taken)(const char *);

int main(int argc, char **argv)
{
    taken = puts;
    return puts(argv[0]) + picked() + !getenv(argv[argc - 1]);
}
