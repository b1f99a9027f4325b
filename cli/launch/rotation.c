#include "cli/launch/rotation.h"

#include "cli/common/messages.h"
#include "cli/common/output_names.h"
#include "plots/files/draft.h"
#include "plots/files/manifest.h"
#include "recording/writer.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without --keep, a period may take this part of --max-size. */
enum { LEAST_PERIODS = 8 };

/* One keeps pace and one catches up. More would slow the program, which makes yet more periods. */
enum { MOST_EXPORTERS = 2 };

typedef struct {
    uint64_t number, bytes;
    ino_t inode;
    struct timespec modified;
    GPid exporter;         /* or 0 */
    int from_exporter;     /* a pipe, while there is one */
    char *export_checksum; /* of its pprof file; or NULL */
    gboolean awaits_export;
} closed_period;

static void free_period(closed_period *period)
{
    g_free(period->export_checksum);
    g_free(period);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(closed_period, free_period)

struct lp_periods {
    lp_periods_options options;
    uint64_t number; /* of the open one */
    ino_t inode;
    closed_period previous;
    GQueue closed;
    uint64_t closed_bytes;
    gboolean has_warned, has_warned_of_export, has_told;
};

lp_periods *lp_periods_new(const lp_periods_options *options)
{
    lp_periods *periods = g_new0(lp_periods, 1);
    periods->options = *options;
    return periods;
}

uint64_t lp_periods_bytes_each(const lp_periods *periods)
{
    unsigned keep = periods->options.keep;
    return MAX(periods->options.max_bytes / (keep ? keep + 1 : LEAST_PERIODS), LP_LEAST_MAX_BYTES);
}

static char *path_of(const lp_periods *periods, uint64_t number)
{
    return lp_folder_numbered_path(periods->options.folder, periods->options.part, number);
}

static char *pprof_path(const lp_periods *periods, uint64_t number)
{
    return g_strdup_printf("%s/pprof/%" PRIu64 ".p%" PRIu64 ".pb.gz",
                           periods->options.folder->job_dir, periods->options.part, number);
}

int lp_periods_first(lp_periods *periods, GError **error)
{
    int fd = lp_folder_add_numbered(periods->options.folder, periods->options.part,
                                    periods->number + 1, error);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) < 0)
        return fd;
    periods->previous = (closed_period){.number = periods->number++, .inode = periods->inode};
    periods->inode = file.st_ino;
    return fd;
}

int lp_periods_open_next(void *data)
{
    lp_periods *periods = data;
    g_autoptr(GError) error = NULL;
    int fd = lp_periods_first(periods, &error);
    if (fd < 0 && !periods->has_warned)
        lp_say("warning: %s; the present period goes on", error->message);
    periods->has_warned |= fd < 0;
    return fd;
}

static void warn_of_export(lp_periods *periods, const closed_period *period, const char *why)
{
    if (!periods->has_warned_of_export)
        lp_say("warning: period %" PRIu64 " could not be written as pprof; %s", period->number,
               why);
    periods->has_warned_of_export = TRUE;
}

/* In a process of its own, so that the rings are not left waiting. */
static void start_export(lp_periods *periods, closed_period *period)
{
    g_autofree char *from = path_of(periods, period->number);
    g_autofree char *to = pprof_path(periods, period->number);
    struct stat taken;
    if (lstat(to, &taken) == 0) {
        g_autofree char *why = g_strdup_printf("%s is there already, and stays", to);
        warn_of_export(periods, period, why);
        return;
    }

    g_autofree char *folder = g_path_get_dirname(to);
    mkdir(folder, 0700);
    g_autofree char *out = lp_name_escape(to);
    char *command[] = {
        "/proc/self/exe", "export", "--format=pprof", "--checksum", "-o", out, "--", from, NULL};
    if (!g_spawn_async_with_pipes(
            NULL, command, NULL,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES, NULL,
            NULL, &period->exporter, NULL, &period->from_exporter, NULL, NULL))
        warn_of_export(periods, period, "no process could be started");
}

static void reap(lp_periods *periods, closed_period *period, int flags)
{
    int status = 0;
    if (!period->exporter || waitpid(period->exporter, &status, flags) == 0)
        return;
    period->exporter = 0;

    size_t digits = 2 * g_checksum_type_get_length(G_CHECKSUM_SHA256);
    period->export_checksum = g_malloc0(digits + 1);
    gboolean has_told = read(period->from_exporter, period->export_checksum, digits) > 0;
    close(period->from_exporter);
    if (status || !has_told)
        warn_of_export(periods, period, "'lastprof export' will say why");
}

static void advance_exports(lp_periods *periods)
{
    unsigned running = 0;
    for (const GList *at = periods->closed.head; at && running < MOST_EXPORTERS; at = at->next) {
        closed_period *period = at->data;
        reap(periods, period, WNOHANG);
        if (period->awaits_export)
            start_export(periods, period);
        period->awaits_export = FALSE;
        running += period->exporter != 0;
    }
}

static void drop_export(lp_periods *periods, closed_period *period)
{
    g_autofree char *path = pprof_path(periods, period->number);
    reap(periods, period, WNOHANG);
    if (period->exporter || period->awaits_export)
        warn_of_export(periods, period, "it was deleted first, so raise --rotate or --keep");
    if (period->exporter) {
        g_autofree char *folder = g_path_get_dirname(path);
        kill(period->exporter, SIGKILL);
        reap(periods, period, 0);
        lp_draft_sweep(folder);
    }

    g_autofree char *checksum = period->export_checksum ? lp_file_checksum(path) : NULL;
    if (checksum && g_str_equal(checksum, period->export_checksum))
        unlink(path);
}

static gboolean is_as_closed(const char *path, const closed_period *period)
{
    struct stat file;
    return lstat(path, &file) == 0 && file.st_ino == period->inode &&
           (uint64_t)file.st_size == period->bytes &&
           file.st_mtim.tv_sec == period->modified.tv_sec &&
           file.st_mtim.tv_nsec == period->modified.tv_nsec;
}

/* Only the files that are still as we wrote them. */
static void drop_oldest(lp_periods *periods)
{
    g_autoptr(closed_period) oldest = g_queue_pop_head(&periods->closed);
    drop_export(periods, oldest);

    g_autofree char *path = path_of(periods, oldest->number);
    if (is_as_closed(path, oldest))
        unlink(path);
    periods->closed_bytes -= oldest->bytes;
}

static void close_period(lp_periods *periods, closed_period period, uint64_t room_to_leave)
{
    g_autofree char *path = path_of(periods, period.number);
    struct stat file;
    if (stat(path, &file) == 0) {
        period.bytes = file.st_size;
        period.modified = file.st_mtim;
    }
    periods->closed_bytes += period.bytes;
    period.awaits_export = periods->options.pprof && period.bytes > 0;
    closed_period *kept = g_new(closed_period, 1);
    *kept = period;
    g_queue_push_tail(&periods->closed, kept);
    while (periods->options.keep && periods->closed.length > periods->options.keep)
        drop_oldest(periods);
    while (periods->closed.length > 1 &&
           periods->closed_bytes + room_to_leave > periods->options.max_bytes) {
        if (!periods->has_told)
            lp_say("the recording has reached --max-size, so its oldest periods are deleted from "
                   "now on");
        periods->has_told = TRUE;
        drop_oldest(periods);
    }
    advance_exports(periods);
}

void lp_periods_close_previous(void *data)
{
    lp_periods *periods = data;
    close_period(periods, periods->previous, lp_periods_bytes_each(periods));
}

void lp_periods_abandon(lp_periods *periods)
{
    g_autofree char *path = path_of(periods, periods->number);
    if (periods->number)
        unlink(path);
    periods->number = 0;
}

void lp_periods_free(lp_periods *periods)
{
    if (periods->number)
        close_period(periods, (closed_period){.number = periods->number, .inode = periods->inode},
                     0);
    for (closed_period *period; (period = g_queue_pop_head(&periods->closed));
         free_period(period)) {
        reap(periods, period, 0);
        advance_exports(periods);
    }
    if (periods->number)
        lp_folder_end_series(periods->options.folder, periods->options.part, periods->number);
    g_free(periods);
}
