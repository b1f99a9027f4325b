#include "cli/output.h"

#include "cli/messages.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct lp_output {
    char *path;
    FILE *file;
    gboolean is_new, is_shared; /* with the program, as /dev/stdout is */
};

static gboolean same_file(int a, int b)
{
    struct stat left, right;
    return fstat(a, &left) == 0 && fstat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

lp_output *lp_output_open(const char *path, GError **error)
{
    g_autoptr(lp_output) output = g_new0(lp_output, 1);
    if (!path)
        return g_steal_pointer(&output);
    gboolean existed = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!(output->file = fopen(path, "ae"))) {
        g_set_error(error, LP_PLOT_ERROR, 0, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    output->path = g_strdup(path);
    output->is_new = !existed;
    output->is_shared = same_file(fileno(output->file), STDOUT_FILENO) ||
                        same_file(fileno(output->file), STDERR_FILENO);
    return g_steal_pointer(&output);
}

void lp_output_close(lp_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->is_new)
        unlink(output->path);
    g_free(output->path);
    g_free(output);
}

void lp_output_write(lp_output *output, const lp_table *table, const lp_format *format)
{
    gboolean written = FALSE;
    output->is_new = FALSE;
    struct stat status;
    if (output->file && fstat(fileno(output->file), &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_nlink == 0 && !output->is_shared) /* the job has tidied it away */
        output->file = freopen(output->path, "ae", output->file);
    if (output->path) {
        /* EINVAL: it is a pipe or a device. */
        if (output->file &&
            (output->is_shared || ftruncate(fileno(output->file), 0) == 0 || errno == EINVAL)) {
            format->write(table, output->file);
            written = fflush(output->file) == 0 && !ferror(output->file);
        }
        if (!written)
            lp_say("cannot write %s: %s; here is the table", output->path, g_strerror(errno));
    }
    if (!written && format->for_people)
        fputc('\n', stderr);
    if (!written)
        format->write(table, stderr);
    if (written && !format->holds_notes)
        lp_say_all(table->notes);
}
