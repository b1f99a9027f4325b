#include "sampling/base/descriptors.h"

#include <stdlib.h>
#include <unistd.h>

void lp_close_descriptors(gboolean (*keep)(int fd, const void *data), const void *data)
{
    g_autoptr(GArray) open_fds = g_array_new(FALSE, FALSE, sizeof(int));
    GDir *dir = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_array_append_vals(open_fds, &(int){(int)strtol(name, NULL, 10)}, 1);
    g_clear_pointer(&dir, g_dir_close);
    for (unsigned i = 0; i < open_fds->len; i++)
        if (!keep(g_array_index(open_fds, int, i), data))
            close(g_array_index(open_fds, int, i));
}
