#include "sampling/process.h"

#include <glib.h>
#include <time.h>
#include <unistd.h>

static char *read_file(uint32_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The last number of a line of `status`, which for NSpid is that of the innermost namespace. */
static uint64_t last_number(const char *status, const char *name, uint64_t otherwise)
{
    const char *line = status ? strstr(status, name) : NULL;
    const char *tab = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;
    return tab ? g_ascii_strtoull(tab, NULL, 10) : otherwise;
}

static time_t age_s(uint32_t pid)
{
    enum { START_AFTER_NAME = 20 };
    g_autofree char *text = read_file(pid, "stat");
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", -1);
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    return g_strv_length(fields) > START_AFTER_NAME
               ? up.tv_sec + 1 -
                     g_ascii_strtoll(fields[START_AFTER_NAME], NULL, 10) / sysconf(_SC_CLK_TCK)
               : 0;
}

lp_process_facts lp_process_facts_of(uint32_t pid)
{
    g_autofree char *status = read_file(pid, "status");
    return (lp_process_facts){last_number(status, "\nUid:", geteuid()),
                              last_number(status, "\nNSpid:", pid), time(NULL) - age_s(pid)};
}
