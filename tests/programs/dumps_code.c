/* dumps_code MS: runs generated code for three quarters of MS as `heavy`, and then, at the same
 * address, for one quarter as `light`. Like Julia, it describes them in a jitdump file if
 * ENABLE_JITPROFILING is 1, in the folder JITDUMPDIR or else here. Prints that folder and its mode.
 */
#include "work.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Counts its argument down to zero. */
#if defined(__x86_64__)
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

enum { CODE_LOAD = 0, DEBUG_INFO = 2, LLVMS_LINE_SHIFT = 0x40, PAGE_BYTES = 4096 };

typedef struct {
    uint32_t kind, size;
    uint64_t time_ns;
} record_header;

static FILE *open_dump(void)
{
    const char *wanted = getenv("ENABLE_JITPROFILING"), *folder = getenv("JITDUMPDIR");
    if (!wanted || strcmp(wanted, "1") != 0)
        return NULL;

    char *real = realpath(folder ? folder : ".", NULL), *path;
    struct stat status;
    if (!real || stat(real, &status) < 0 || asprintf(&path, "%s/jit-%d.dump", real, getpid()) < 0)
        exit(1);
    printf("%s %o\n", real, status.st_mode & 0777);

    FILE *dump = fopen(path, "w+");
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 0, 0, getpid()};
    if (!dump || fwrite(header, sizeof header, 1, dump) != 1 ||
        mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        exit(1);
    free(real);
    free(path);
    return dump;
}

static void describe(FILE *dump, const char *code, const char name[16], uint32_t line)
{
    static uint64_t index;
    uint64_t start = (uintptr_t)code;
    struct {
        record_header header;
        uint64_t start, count, address;
        uint32_t line, column;
        char file[16];
    } lines = {{DEBUG_INFO, sizeof lines, wall_ns()},
               start,
               1,
               start + LLVMS_LINE_SHIFT,
               line,
               0,
               "/none/shares.jl"};

    struct {
        record_header header;
        uint32_t pid, tid;
        uint64_t vma, start, size, index;
    } load = {{CODE_LOAD, sizeof load + 16 + sizeof loop, wall_ns()},
              getpid(),
              getpid(),
              0,
              start,
              sizeof loop,
              ++index};

    fwrite(&lines, sizeof lines, 1, dump);
    fwrite(&load, sizeof load, 1, dump);
    fwrite(name, 16, 1, dump);
    fwrite(code, sizeof loop, 1, dump);
    fflush(dump);
}

int main(int argc, char **argv)
{
    long ms = argument(argc, argv, 1);
    FILE *dump = open_dump();
    char *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + PAGE_BYTES);

    if (dump)
        describe(dump, code, "julia_heavy_101", 1);
    REPEAT_MS(3 * ms / 4, ((void (*)(long))code)(500000));

    if (dump)
        describe(dump, code, "julia_light_102", 2);
    REPEAT_MS(ms / 4, ((void (*)(long))code)(500000));
    return 0;
}
