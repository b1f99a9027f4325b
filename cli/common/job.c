#include "cli/common/job.h"

#include "cli/common/options.h"

#include <unistd.h>

static gboolean add_range(hwloc_bitmap_t ranks, const char *range)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    guint64 first = 0, last = 0;
    return ends[0] &&
           g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, LP_MAX_RANKS, &first, NULL) &&
           g_ascii_string_to_unsigned(g_strstrip(ends[ends[1] != NULL]), 10, first, LP_MAX_RANKS,
                                      &last, NULL) &&
           hwloc_bitmap_set_range(ranks, first, (int)last) == 0;
}

static gboolean choose_ranks(lp_job *job, const char *list, GError **error)
{
    job->chosen = hwloc_bitmap_alloc();
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    for (char **range = ranges; *range; range++)
        if (!add_range(job->chosen, *range)) {
            LP_USAGE_ERROR(
                error, "--ranks takes numbers and rising ranges such as 0,16-31, not '%s'", list);
            return FALSE;
        }
    if (job->rank && job->rank->size > 0)
        hwloc_bitmap_clr_range(job->chosen, job->rank->size, -1);
    job->chosen_text = lp_cpuset_text(job->chosen);
    if (!job->rank && !job->launcher)
        LP_USAGE_ERROR(error, "--ranks needs a lastprof in each rank: put the launcher before "
                              "lastprof, or give it with --launcher");
    else if (hwloc_bitmap_iszero(job->chosen))
        LP_USAGE_ERROR(error, "--ranks %s names none of this job's ranks", list);
    else
        return TRUE;
    return FALSE;
}

static gboolean split_launcher(lp_job *job, const char *words, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (job->rank)
        LP_USAGE_ERROR(error, "this is rank %d of a running job already; leave out --launcher",
                       job->rank->rank);
    else if (!g_shell_parse_argv(words, NULL, &job->launcher, &cause))
        LP_USAGE_ERROR(error, "--launcher takes words as a shell does: %s", cause->message);
    return job->launcher != NULL;
}

static gboolean check_command(const lp_job *job, const lp_job_options *options, GError **error)
{
    if (options->follows || options->followed)
        return TRUE;

    lp_launcher_kind kind = lp_launcher_kind_of(options->command);
    g_autofree char *pin = g_strstrip(g_ascii_strdown(options->pin ? options->pin : "", -1));
    const char *problem = NULL;
    if (kind && job->launcher)
        problem = "is a launcher too";
    else if (kind == LP_REMOTE_LAUNCHER)
        problem = "has daemons start the ranks, where lastprof cannot follow";
    else if (kind && (g_str_equal(pin, "compact") || g_str_equal(pin, "spread")))
        problem = "would be pinned with all its ranks to one place";
    if (problem)
        LP_USAGE_ERROR(error, "%s %s; write --launcher \"%s OPTIONS\" -- PROGRAM",
                       options->command[0], problem, options->command[0]);
    return !problem;
}

char *lp_job_fresh_name(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autoptr(lp_batch) batch = lp_batch_detect(environ);
    if (batch && batch->id)
        return g_strdup_printf("%s.%s-%d", batch->id, date, getpid());
    return g_strdup_printf("%s-%d", date, getpid());
}

static void name_job(lp_job *job, const char *launched)
{
    const char *colon = launched ? strchr(launched, ':') : NULL;
    if (colon) {
        job->launched = TRUE;
        job->run = (unsigned)g_ascii_strtoull(launched, NULL, 10);
        job->name = g_strdup(colon + 1);
    } else if (job->rank) {
        job->name = lp_rank_job(environ, getppid());
    }
    if (!job->name && (!job->rank || job->rank->size == 1))
        job->name = lp_job_fresh_name();
    if (!job->name && job->rank)
        job->name = lp_rank_unnamed_job(environ, job->rank);
}

/* A rank goes by its variables alone, since launchers give a terminal to some ranks only. */
static gboolean is_unattended(const lp_job *job)
{
    if (!job->batch)
        return job->rank && lp_rank_may_lack_batch_variables(job->rank);
    if (job->batch->is_interactive)
        return FALSE;
    if (job->batch->is_scripted || job->rank || job->launched)
        return TRUE;
    return !isatty(STDIN_FILENO) && !isatty(STDERR_FILENO);
}

lp_job *lp_job_open(const lp_job_options *options, GError **error)
{
    g_autoptr(lp_job) job = g_new0(lp_job, 1);
    lp_rank rank;
    /* A single task may start a job of its own. */
    gboolean launches = !options->launched && (options->launcher || options->follows ||
                                               lp_launcher_kind_of(options->command));
    if (lp_rank_detect(environ, &rank) && !(launches && rank.size == 1))
        *(job->rank = g_new(lp_rank, 1)) = rank;
    job->batch = lp_batch_detect(environ);
    name_job(job, options->launched);
    job->is_batch = is_unattended(job);
    job->followed = options->followed ? options->followed->number : 0;
    return (!options->launcher || job->launched || split_launcher(job, options->launcher, error)) &&
                   check_command(job, options, error) &&
                   (!options->ranks || choose_ranks(job, options->ranks, error))
               ? g_steal_pointer(&job)
               : NULL;
}

void lp_job_close(lp_job *job)
{
    g_free(job->name);
    g_free(job->rank);
    g_strfreev(job->launcher);
    g_clear_pointer(&job->chosen, hwloc_bitmap_free);
    g_free(job->chosen_text);
    g_clear_pointer(&job->batch, lp_batch_free);
    g_free(job);
}

static gboolean is_chosen(const lp_job *job, int rank)
{
    return !job->chosen || hwloc_bitmap_isset(job->chosen, rank);
}

gboolean lp_job_is_chosen(const lp_job *job)
{
    return !job->rank || is_chosen(job, job->rank->rank);
}

gboolean lp_job_speaks(const lp_job *job)
{
    return !job->rank || job->rank->rank == (job->chosen ? hwloc_bitmap_first(job->chosen) : 0);
}

gboolean lp_job_is_large(const lp_job *job)
{
    return job->rank && (job->chosen ? hwloc_bitmap_weight(job->chosen) : job->rank->size) >
                            LP_MOST_RANKS_THAT_MEET;
}

gboolean lp_job_can_meet(const lp_job *job)
{
    return !job->rank || (job->rank->size > 0 && !lp_job_is_large(job));
}

uint64_t lp_job_part(const lp_job *job)
{
    return (job->run + job->followed) * 10 * LP_MAX_RANKS + (job->rank ? job->rank->rank : 0);
}

gboolean lp_job_is_last(const lp_job *job, const lp_folder *folder)
{
    if (!job->rank)
        return TRUE;
    for (int rank = 0; rank < job->rank->size; rank++)
        if (is_chosen(job, rank) && !lp_folder_part_is_finished(folder, rank))
            return FALSE;
    return lp_folder_claim(folder);
}

int lp_job_absent_rank(const lp_job *job, const lp_folder *folder)
{
    /* The rank that has reported may have removed the folder. */
    for (int rank = 0; rank < job->rank->size; rank++)
        if (is_chosen(job, rank) && !lp_folder_has_part(folder, rank))
            return lp_folder_has_part(folder, lp_job_part(job)) ? rank : -1;
    return -1;
}
