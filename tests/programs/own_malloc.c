/* A program with an allocator of its own. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) char arena[1 << 22];
static size_t used;

void *malloc(size_t size)
{
    used += (size + 15) / 16 * 16;
    return used > sizeof arena ? NULL : arena + sizeof arena - used;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return block && old ? memmove(block, old, size) : block;
}

void free(void *block __attribute__((unused)))
{
}

int main(void)
{
    return puts("hello") < 0;
}
