#include "cli/common/output.h"

#include "cli/common/earlier_output.h"
#include "cli/common/messages.h"
#include "recording/lock.h"
#include "symbols/elf/source_file.h"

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
    char *real_path;
    struct stat at_start; /* zeros if there was no file */
    gboolean is_made;     /* by opening it */
    gboolean is_shared;   /* with the program, as /dev/stdout is */
    gboolean force, is_written;
    gboolean is_named_for_task;
};

static gboolean same_file(int a, int b)
{
    struct stat left, right;
    return fstat(a, &left) == 0 && fstat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

lp_output *lp_output_new(const char *pattern, const lp_name_values *values, gboolean force)
{
    lp_output *output = g_new0(lp_output, 1);
    if (!pattern)
        return output;

    output->path = lp_name_from(pattern, values);
    output->job = g_strdup(values->job);
    output->batch = values->batch && values->batch->id ? values->batch : NULL;
    output->force = force;
    output->is_named_for_task = lp_name_uses(pattern, 'a');
    stat(output->path, &output->at_start);
    return output;
}

gboolean lp_output_open(lp_output *output, GError **error)
{
    if (!output->path || output->file)
        return TRUE;

    /* Held from now on, since a name such as /dev/stdout will mean something else by the end. */
    gboolean existed = g_file_test(output->path, G_FILE_TEST_EXISTS);
    if (!(output->file = fopen(output->path, "ae"))) {
        g_set_error(error, LP_PLOT_ERROR, 0, "cannot write %s: %s", output->path,
                    g_strerror(errno));
        return FALSE;
    }

    /* The path may be a link of the user's, which is to stay. */
    output->real_path = realpath(output->path, NULL);
    output->is_made = !existed;
    output->is_shared = same_file(fileno(output->file), STDOUT_FILENO) ||
                        same_file(fileno(output->file), STDERR_FILENO);
    return TRUE;
}

gboolean lp_output_check(const lp_output *output, GError **error)
{
    if (!output->path || output->is_shared || output->force ||
        lp_may_replace(output->path, LP_STAT_TABLE))
        return TRUE;

    lp_refuse_to_replace(output->path, LP_STAT_TABLE, error);
    return FALSE;
}

/* Another task, or the program, may have written it meanwhile. */
static gboolean is_empty(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

void lp_output_close(lp_output *output)
{
    if (output->is_made && output->real_path && is_empty(output->real_path))
        unlink(output->real_path);
    free(output->real_path);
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

static gboolean has_changed(const lp_output *output, const struct stat *now)
{
    const struct stat *then = &output->at_start;
    return now->st_ino != then->st_ino || now->st_size != then->st_size ||
           lp_mtime_ns(now) != lp_mtime_ns(then);
}

/* Why the open file must stay as it is, as a phrase; or NULL. */
static const char *reason_to_spare(const lp_output *output)
{
    struct stat status;
    if (fstat(fileno(output->file), &status) < 0 || status.st_size == 0)
        return NULL;

    g_autofree char *held = g_strdup_printf("/proc/self/fd/%d", fileno(output->file));
    gboolean is_table = lp_may_replace(held, LP_STAT_TABLE);
    gboolean may_be_other_jobs = output->batch && is_table;
    if (has_changed(output, &status) && !may_be_other_jobs)
        return "was written while the program ran";

    if (output->force)
        return NULL;
    if (!is_table)
        return "is no earlier table";
    if (output->batch && holds_siblings_table(output))
        return "may hold the table of another task or attempt of this job";
    return NULL;
}

static void move_beside(lp_output *output, const char *reason)
{
    g_autofree char *taken = output->path;
    output->path = lp_name_beside(taken, output->job);
    lp_say("%s %s, so this table goes to %s", taken, reason, output->path);

    fclose(output->file);
    output->file = fopen(output->path, "wxe");
}

/* Whether the file has been removed, renamed or replaced since it was opened. */
static gboolean has_lost_name(const lp_output *output, const struct stat *held)
{
    struct stat named;
    return output->real_path &&
           (stat(output->real_path, &named) < 0 || named.st_ino != held->st_ino);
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

    if (has_lost_name(output, &status) &&
        !(output->file = freopen(output->real_path, "ae", output->file)))
        return FALSE;

    /* Tasks that end at one instant must not both find the file free. */
    g_autofree char *dir = g_path_get_dirname(output->path);
    g_autofree char *lock_path = g_build_filename(dir, ".lastprof-lock", NULL);
    gboolean has_siblings = output->batch && shares_name_with_tasks(output);
    g_autoptr(lp_lock) lock = has_siblings ? lp_lock_take(lock_path, NULL, NULL) : NULL;
    const char *reason = reason_to_spare(output);
    if (reason) {
        g_clear_pointer(&lock, lp_lock_release);
        move_beside(output, reason);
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
