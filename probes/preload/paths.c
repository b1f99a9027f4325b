#include "probes/preload/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct lp_files lp_files;

bool lp_start_paths(void)
{
    return lp_wipe_on_fork(&lp_files, sizeof lp_files);
}

void lp_forget_files(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < LP_KNOWN_FILES; fd++)
        if (lp_files.names[fd])
            lp_files.names[fd] = 0;
}

/* For a descriptor that is not open, or a name that found no room. */
static uint32_t unnamed(void)
{
    static const char name[] = "[no file]";
    return lp_intern(name, strlen(name));
}

/* The kernel calls what has no path "pipe:[7]", "socket:[8]" or "anon_inode:[eventfd]". */
static __attribute__((noinline)) uint32_t read_name(int fd)
{
    int saved = errno;
    char link[32], name[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, name + 1, sizeof name - 2);
    errno = saved;
    if (length <= 0)
        return 0;
    if (name[1] == '/')
        return lp_intern(name + 1, length);
    name[length + 1] = '\0';
    length = (ssize_t)strcspn(name + 1, ":");
    name[0] = '[';
    name[length + 1] = ']';
    return lp_intern(name, length + 2);
}

uint32_t lp_learn_file(int fd)
{
    if (!lp_own_ledger())
        return 0;

    uint32_t name = read_name(fd);
    if (fd < LP_KNOWN_FILES && !lp_is_in_vfork())
        lp_files.names[fd] = name;
    return name ? name : unnamed();
}

void lp_book_open(int fd, uint64_t began_ns, uint64_t caller)
{
    uint64_t time_ns = lp_probe_now_ns() - began_ns;
    lp_forget_files(fd, fd);
    lp_account *account = fd >= 0 ? lp_account_of_open_file(fd, caller)
                                  : lp_account_at(LP_PROBE_IO, caller, unnamed());
    if (account)
        lp_add(account, LP_TIME_VALUE, 2 * time_ns);
}
