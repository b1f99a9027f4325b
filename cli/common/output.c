#include "cli/common/output.h"

#include "cli/common/messages.h"
#include "recording/lock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Tells which batch job wrote the file, as "ARRAY TASK RESTARTS". */
#define WRITER_ATTRIBUTE "user.lastprof.job"

struct lp_output {
    char *path, *job;
    const lp_batch *batch; /* NULL unless it has an ID */
    FILE *file;
    char *made_path;    /* if there was no file before */
    gboolean is_shared; /* with the program, as /dev/stdout is */
    gboolean force, is_written;
    gboolean is_named_for_task;
};

static gboolean same_file(int a, int b)
{
    struct stat left, right;
    return fstat(a, &left) == 0 && fstat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

lp_output *lp_output_open(const char *pattern, const lp_name_values *values, gboolean force,
                          GError **error)
{
    g_autoptr(lp_output) output = g_new0(lp_output, 1);
    if (!pattern)
        return g_steal_pointer(&output);

    output->path = lp_name_from(pattern, values);
    output->job = g_strdup(values->job);
    output->batch = values->batch && values->batch->id ? values->batch : NULL;
    output->force = force;
    output->is_named_for_task = lp_name_uses(pattern, 'a');

    /* Held from now on, since a name such as /dev/stdout will mean something else by the end. */
    gboolean existed = g_file_test(output->path, G_FILE_TEST_EXISTS);
    if (!(output->file = fopen(output->path, "ae"))) {
        g_set_error(error, LP_PLOT_ERROR, 0, "cannot write %s: %s", output->path,
                    g_strerror(errno));
        return NULL;
    }

    /* The path may be a link of the user's, which is to stay. */
    output->made_path = existed ? NULL : realpath(output->path, NULL);
    output->is_shared = same_file(fileno(output->file), STDOUT_FILENO) ||
                        same_file(fileno(output->file), STDERR_FILENO);
    return g_steal_pointer(&output);
}

/* Another task, or the program, may have written it meanwhile. */
static gboolean is_empty(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

void lp_output_close(lp_output *output)
{
    if (output->made_path && is_empty(output->made_path))
        unlink(output->made_path);
    free(output->made_path);
    if (output->file)
        fclose(output->file);
    g_free(output->path);
    g_free(output->job);
    g_free(output);
}

static char *writer_text(const lp_batch *batch)
{
    return g_strdup_printf("%s %s %u", batch->array_id,
                           batch->array_index ? batch->array_index : "-", batch->restarts);
}

static gboolean shares_name_with_tasks(const lp_output *output)
{
    return output->batch->array_index && !output->is_named_for_task;
}

static gboolean holds_siblings_table(const lp_output *output)
{
    const lp_batch *batch = output->batch;
    struct stat status;
    if (fstat(fileno(output->file), &status) < 0 || status.st_size == 0)
        return FALSE;

    char writer[256] = "";
    if (fgetxattr(fileno(output->file), WRITER_ATTRIBUTE, writer, sizeof writer - 1) < 0) {
        gboolean cannot_tell = errno != ENODATA;
        return cannot_tell && (shares_name_with_tasks(output) || batch->restarts > 0);
    }

    g_autofree char *own = writer_text(batch);
    g_autofree char *array = g_strconcat(batch->array_id, " ", NULL);
    return g_str_has_prefix(writer, array) && !g_str_equal(writer, own);
}

/* From counts.csv to counts-JOB.csv. */
static void move_beside(lp_output *output)
{
    g_autofree char *taken = output->path;
    g_autofree char *name = g_path_get_basename(taken);
    const char *dot = strrchr(name + 1, '.');
    const char *extension = dot ? dot : "";
    int stem_length = (int)(strlen(taken) - strlen(extension));

    output->path = g_strdup_printf("%.*s-%s%s", stem_length, taken, output->job, extension);
    lp_say("%s may hold the table of another task or attempt of this job, so this one goes to %s",
           taken, output->path);
    fclose(output->file);
    output->file = fopen(output->path, "wxe");
}

static gboolean put_table(lp_output *output, const lp_table *table, const lp_format *format)
{
    format->write(table, output->file);
    return fflush(output->file) == 0 && !ferror(output->file);
}

static gboolean write_file(lp_output *output, const lp_table *table, const lp_format *format)
{
    struct stat status;
    if (fstat(fileno(output->file), &status) < 0)
        return FALSE;
    if (output->is_shared || !S_ISREG(status.st_mode))
        return put_table(output, table, format);

    gboolean was_tidied_away = status.st_nlink == 0;
    if (was_tidied_away && !(output->file = freopen(output->path, "ae", output->file)))
        return FALSE;

    /* Tasks that end at one instant must not both find the file free. */
    g_autofree char *dir = g_path_get_dirname(output->path);
    g_autofree char *lock_path = g_build_filename(dir, ".lastprof-lock", NULL);
    gboolean has_siblings = output->batch && shares_name_with_tasks(output);
    g_autoptr(lp_lock) lock = has_siblings ? lp_lock_take(lock_path, NULL, NULL) : NULL;
    if (output->batch && !output->force && holds_siblings_table(output)) {
        g_clear_pointer(&lock, lp_lock_release);
        move_beside(output);
    }
    if (!output->file || ftruncate(fileno(output->file), 0) < 0)
        return FALSE;

    if (output->batch) {
        g_autofree char *writer = writer_text(output->batch);
        fsetxattr(fileno(output->file), WRITER_ATTRIBUTE, writer, strlen(writer), 0);
    }
    gboolean is_written = put_table(output, table, format);

    int cause = errno;
    g_clear_pointer(&lock, lp_lock_release);
    errno = cause;
    return is_written;
}

void lp_output_write(lp_output *output, const lp_table *table, const lp_format *format)
{
    output->is_written = output->path && write_file(output, table, format);
    if (output->is_written) {
        if (!format->holds_notes)
            lp_say_notes(table->notes);
        return;
    }

    if (output->path)
        lp_say("cannot write %s: %s; here is the table", output->path, g_strerror(errno));
    if (format->for_people)
        fputc('\n', stderr);
    format->write(table, stderr);
}

const char *lp_output_path(const lp_output *output)
{
    return output->is_written ? output->path : NULL;
}
