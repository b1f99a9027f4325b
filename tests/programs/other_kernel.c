/* Preloaded into lastprof, it makes perf_event_open behave as on another kernel. OTHER_KERNEL is
 * the version, such as 418 for 4.18, "silent" for one whose ended threads report no counts, or "no
 * registers" for one whose samples cannot have them. Each call that it changes adds a line to the
 * file `changed`. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* The name of something that the version rejects, or NULL. */
static const char *too_new(const struct perf_event_attr *attr, long version)
{
    uint64_t flags;
    memcpy(&flags, &attr->read_format + 1, sizeof flags);
    if (version < 600 && attr->read_format >> 4)
        return "read_format";
    if (version < 512 && flags >> 29)
        return "flags";
    if (version < 512 && attr->sample_type >> 20)
        return "sample_type";
    for (size_t at = PERF_ATTR_SIZE_VER5; version < 512 && at < attr->size; at++)
        if (((const char *)attr)[at])
            return "size";
    return NULL;
}

static void tell(const char *what)
{
    FILE *file = fopen("changed", "ae");
    fprintf(file, "%s\n", what);
    fclose(file);
}

long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long a[6];
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(list, long);
    va_end(list);
    const char *kernel = getenv("OTHER_KERNEL");
    struct perf_event_attr *attr = kernel && number == SYS_perf_event_open ? (void *)a[0] : NULL;
    long version = attr ? strtol(kernel, NULL, 10) : 0;
    if (version && too_new(attr, version)) {
        tell(too_new(attr, version));
        errno = EINVAL;
        return -1;
    }
    if (attr && strcmp(kernel, "no registers") == 0 && attr->sample_regs_user) {
        tell("sample_regs_user");
        errno = EOPNOTSUPP;
        return -1;
    }
    if (attr && !version && attr->inherit_stat) {
        tell("inherit_stat");
        attr->inherit_stat = 0;
    }
    long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
