/* Recurses over a binary tree of the given depth, so that no two nodes have the same stack. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *out;
static void *volatile block;

static __attribute__((noinline)) void visit(int depth)
{
    if (depth == 0)
        return;

    visit(depth - 1);
    visit(depth - 1);
    fprintf(out, "%2d\n", depth); /* line: print */
    block = malloc(24);           /* line: allocate */
    free(block);
    block = strndup("seven of them", 7 + (block == out)); /* line: duplicate */
    free(block);
}

int main(int argc, char **argv)
{
    out = fopen("/dev/null", "w");
    visit(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
    fprintf(out, "%d nodes deep\n", argc); /* line: last */
    return fclose(out);
}
