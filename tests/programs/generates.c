/* Runs one loop at two addresses of its own making, in a ratio of 3 to 1, and only then writes a
 * perf map, with three malformed lines. Prints the map's path. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Counts its argument down to zero. */
#if defined(__x86_64__)
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

int main(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    memcpy(code + 256, loop, sizeof loop);
    __builtin___clear_cache(code, code + 4096);
    /* Rounds of one length could fall in step with the sampling period. */
    for (long turns = 2000000; turns < 4000000; turns += 20000) {
        ((void (*)(long))code)(3 * turns);
        ((void (*)(long))(code + 256))(turns);
    }
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%p 100 stale\nnonsense\n%p 10 three, \"quarters\"\r\n10 zz bad\n", (void *)code,
            (void *)code);
    fprintf(map, "ffffffffffffffff 2 wraps\n%lX 10 one quarter", (unsigned long)code + 256);
    return fclose(map) || puts(path) < 0;
}
