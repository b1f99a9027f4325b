/* remaps WAY MS LIBRARY: spends MS in code that has come to its place in an unusual way.
 *
 * In `own_work`, after its own code has been copied onto anonymous memory (`anonymous`) or into a
 * temporary file (`file`), as for huge pages, or after such a copy has been moved there
 * (`swapped`).
 *
 * In `spin` of LIBRARY, which is libraries/spin.c: `copied` in the same way, made executable only
 * `later`, `moved`, loaded from a `memfd`, or `deleted` or `renamed` once it is loaded; or from a
 * memfd that is then `closed`.
 *
 * In a loop of its own making, which lies where that library's code was (`unloaded`). */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

typedef void spinner(long turns);

enum { CODE = PROT_READ | PROT_EXEC, DATA = PROT_READ | PROT_WRITE };
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, TURNS = 500000 };

/* The pages of the segment that holds `inside`. */
typedef struct {
    char *inside, *start;
    size_t size;
} segment;

static void check(int holds)
{
    if (holds)
        return;
    perror("remaps");
    exit(1);
}

static int find_segment(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    segment *found = data;
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type != PT_LOAD || (uintptr_t)found->inside - start >= header->p_memsz)
            continue;

        found->start = found->inside - ((uintptr_t)found->inside - start / page * page);
        found->size = (end + page - 1) / page * page - start / page * page;
    }
    return 0;
}

static segment segment_of(void *function)
{
    segment found = {.inside = function};
    dl_iterate_phdr(find_segment, &found);
    check(found.size > 0);
    return found;
}

static char *copy_of(segment code, int protection)
{
    char *copy = mmap(NULL, code.size, DATA, ANONYMOUS, -1, 0);
    check(copy != MAP_FAILED);
    memcpy(copy, code.start, code.size);
    __builtin___clear_cache(copy, copy + code.size);
    check(mprotect(copy, code.size, protection) == 0);
    return copy;
}

static void move(char *from, size_t size, char *to)
{
    check(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

static void remap_own_code(const char *way, segment code)
{
    if (strcmp(way, "file") == 0) {
        int fd = open("hugetlbfs.tmp", O_RDWR | O_CREAT | O_EXCL, 0600);
        check(unlink("hugetlbfs.tmp") == 0 && write(fd, code.start, code.size) > 0);
        check(mmap(code.start, code.size, CODE, MAP_PRIVATE | MAP_FIXED, fd, 0) == code.start);
        close(fd);
        return;
    }

    move(copy_of(code, CODE), code.size, code.start);

    /* Only a change of the protection makes the kernel report the new memory. */
    if (strcmp(way, "anonymous") == 0)
        check(mprotect(code.start, code.size, CODE | PROT_WRITE) == 0);
}

static void fill_anew(segment code, const char *from)
{
    check(mmap(code.start, code.size, DATA, ANONYMOUS | MAP_FIXED, -1, 0) == code.start);
    memcpy(code.start, from, code.size);
    __builtin___clear_cache(code.start, code.start + code.size);
    check(mprotect(code.start, code.size, CODE) == 0);
}

static void *load(const char *way, const char *library)
{
    int closes = strcmp(way, "closed") == 0;
    if (strcmp(way, "memfd") != 0 && !closes)
        return dlopen(library, RTLD_NOW);

    char path[64];
    int fd = memfd_create("library", 0);
    check(sendfile(fd, open(library, O_RDONLY), NULL, 1 << 24) > 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *handle = dlopen(path, RTLD_NOW);
    if (closes)
        close(fd);
    return handle;
}

/* It counts down too, but with other instructions than the library's. */
static spinner *generate_in_place_of(void *handle, segment code)
{
#if defined(__x86_64__)
    static const uint8_t loop[] = {0x48, 0x83, 0xef, 0x01, 0x75, 0xfa, 0xc3};
#else
    static const uint32_t loop[] = {0xd503201f, 0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
    char *generated = calloc(1, code.size);
    memcpy(generated + (code.inside - code.start), loop, sizeof loop);
    dlclose(handle);
    fill_anew(code, generated);
    free(generated);
    return (spinner *)code.inside;
}

static spinner *map_without_loader(const char *library, size_t offset)
{
    size_t size = offset + 64;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, open(library, O_RDONLY), 0);
    check(file != MAP_FAILED && mprotect(file, size, CODE) == 0);
    return (spinner *)(file + offset);
}

static spinner *place_library(const char *way, const char *library)
{
    void *handle = load(way, library);
    check(handle != NULL);
    segment code = segment_of(dlsym(handle, "spin"));

    if (strcmp(way, "unloaded") == 0)
        return generate_in_place_of(handle, code);

    if (strcmp(way, "later") == 0) {
        Dl_info info;
        check(dladdr(code.inside, &info));
        return map_without_loader(library, code.inside - (char *)info.dli_fbase);
    }

    if (strcmp(way, "moved") == 0) {
        char *room = mmap(NULL, code.size, PROT_NONE, ANONYMOUS, -1, 0);
        move(code.start, code.size, room);
        return (spinner *)(room + (code.inside - code.start));
    }

    if (strcmp(way, "copied") == 0)
        fill_anew(code, copy_of(code, PROT_READ));
    else if (strcmp(way, "deleted") == 0)
        check(open(library, O_RDONLY) >= 0 && unlink(library) == 0);
    else if (strcmp(way, "renamed") == 0)
        check(rename(library, "renamed.so") == 0);
    return (spinner *)code.inside;
}

APART void own_work(long turns)
{
    COUNT_DOWN(turns);
}

int main(int argc, char **argv)
{
    long ms = argument(argc, argv, 2);
    spinner *work = own_work;
    if (argc > 3)
        work = place_library(argv[1], argv[3]);
    else
        remap_own_code(argv[1], segment_of((void *)own_work));

    REPEAT_MS(ms, work(TURNS));

    /* It stays until it has been looked at, as a real job would. */
    puts("done");
    fflush(stdout);
    getchar();

    /* A library whose code has moved cannot run its destructors. */
    _exit(0);
}
