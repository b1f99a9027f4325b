#include "cli/launch/folder_choice.h"

#include "cli/common/messages.h"
#include "recording/lock.h"

#include <errno.h>

#define DEFAULT_PREFIX "lastprof-"

enum { MOST_LAUNCHES = 1000000000 };

static char *dir_for(const lp_folder_choice *choice, const char *job)
{
    lp_name_values values = lp_launch_name_values(choice->launch);
    values.job = job;
    if (choice->pattern)
        return lp_name_from(choice->pattern, &values);

    g_autofree char *program = g_path_get_basename(values.program);
    g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.+", '_');
    return g_strdup_printf(DEFAULT_PREFIX "%.64s-%s", program, job);
}

/* Nothing can be added to a name such as `.`, so there the new folder is within. */
static char *dir_beside(const char *dir, const char *job)
{
    g_autofree char *last = g_path_get_basename(dir);
    if (g_str_equal(last, ".") || g_str_equal(last, "..") || g_str_equal(last, "/")) {
        g_autofree char *name = g_strconcat(DEFAULT_PREFIX, job, NULL);
        return g_build_filename(dir, name, NULL);
    }

    size_t length = strlen(dir);
    while (dir[length - 1] == '/')
        length--;
    return g_strdup_printf("%.*s-%s", (int)length, dir, job);
}

static lp_folder *existing(const char *dir, const char *job)
{
    g_autoptr(lp_folder) folder = lp_folder_at(dir, job);
    return lp_folder_exists(folder) ? g_steal_pointer(&folder) : NULL;
}

/* The ranks of `mpirun a : b` would name the default folder differently, so the first one does. */
static gboolean is_named_by_first_rank(const lp_folder_choice *choice)
{
    const lp_rank *rank = choice->launch->job->rank;
    return !choice->pattern && rank && rank->size != 1;
}

static lp_folder *find_of_other_program(const char *job)
{
    g_autofree char *ending = g_strconcat("-", job, NULL);
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
    lp_folder *folder = NULL;
    for (const char *name; !folder && entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, DEFAULT_PREFIX) && g_str_has_suffix(name, ending))
            folder = existing(name, job);
    return folder;
}

/* The folder that another rank has made for a job of this name; or NULL. */
static lp_folder *find(const lp_folder_choice *choice, const char *job)
{
    g_autofree char *dir = dir_for(choice, job);
    g_autofree char *beside = dir_beside(dir, job);

    lp_folder *folder = existing(dir, job);
    if (!folder)
        folder = existing(beside, job);
    if (!folder && is_named_by_first_rank(choice))
        folder = find_of_other_program(job);
    return folder;
}

static gboolean is_made(const void *data)
{
    const lp_folder_choice *choice = data;
    g_autoptr(lp_folder) folder = find(choice, choice->launch->job->name);
    return folder != NULL;
}

lp_folder *lp_chosen_folder_name(const lp_folder_choice *choice)
{
    const char *job = choice->launch->job->name;
    g_autofree char *dir = dir_for(choice, job);
    return lp_folder_at(dir, job);
}

static lp_folder *make_or_join(const lp_folder_choice *choice, const char *dir, GError **error)
{
    const lp_job *job = choice->launch->job;
    g_autofree char *lock_path = g_strconcat("." DEFAULT_PREFIX, job->name, ".lock", NULL);
    G_GNUC_UNUSED g_autoptr(lp_lock) lock =
        is_named_by_first_rank(choice) ? lp_lock_take(lock_path, is_made, choice) : NULL;

    /* DIR may have become free since the other ranks went beside it. */
    g_autoptr(lp_folder) made = find(choice, job->name);
    lp_folder *folder = lp_folder_create(made ? made->dir : dir, job->name, choice->force, error);
    if (folder || !job->is_batch || !g_error_matches(*error, LP_RECORDING_ERROR, EEXIST))
        return folder;

    g_clear_error(error);
    g_autofree char *beside = dir_beside(dir, job->name);
    return lp_folder_create(beside, job->name, FALSE, error);
}

static gboolean speaks_for_folder(const lp_folder_choice *choice)
{
    const lp_job *job = choice->launch->job;
    if (job->rank && lp_name_uses(choice->pattern, 'h'))
        return job->rank->local_rank <= 0 && job->run == 0;
    return lp_job_speaks(job) && !job->launched;
}

lp_folder *lp_chosen_folder_open(const lp_folder_choice *choice, GError **error)
{
    g_autofree char *dir = dir_for(choice, choice->launch->job->name);
    g_autoptr(GError) cause = NULL;
    lp_folder *folder = make_or_join(choice, dir, &cause);
    if (!folder) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    gboolean is_beside = choice->pattern && !g_str_equal(folder->dir, dir);
    if (is_beside && speaks_for_folder(choice))
        lp_say("%s holds another run's recording, so this one goes to %s", dir, folder->dir);

    /* Whichever rank has made it, a folder that is named for the job is none of the user's. */
    folder->made_dir |= is_beside || !choice->pattern;
    return folder;
}

static char *numbered(const char *job, unsigned number)
{
    return number == 1 ? g_strdup(job) : g_strdup_printf("%s-%u", job, number);
}

lp_folder *lp_chosen_folder_reserve(const lp_folder_choice *choice, GError **error)
{
    lp_job *job = choice->launch->job;
    g_autofree char *first_name = g_strdup(job->name);
    for (unsigned number = 1;; number++) {
        g_free(job->name);
        job->name = numbered(first_name, number);
        if (is_made(choice))
            continue;

        lp_folder *folder = lp_chosen_folder_open(choice, error);
        if (!folder || folder->is_new)
            return folder;
        lp_folder_close(folder);
    }
}

/* Every rank of the earlier launch has left a file, so every rank of this one finds its own. */
static gboolean is_earlier_launch(const lp_folder_choice *choice, const lp_folder *folder)
{
    return lp_folder_has_part(folder, lp_job_part(choice->launch->job)) ||
           lp_folder_is_claimed(folder);
}

static gboolean must_pass_over(const lp_folder_choice *choice, const char *job, unsigned number)
{
    g_autofree char *name = numbered(job, number);
    g_autoptr(lp_folder) folder = find(choice, name);
    if (folder)
        return is_earlier_launch(choice, folder);
    if (choice->keep)
        return FALSE;

    /* The last rank has removed that folder, but quicker ones saw it and have gone on. */
    g_autofree char *next_name = numbered(job, number + 1);
    g_autoptr(lp_folder) next = find(choice, next_name);
    return next && !is_earlier_launch(choice, next);
}

/* The highest number that the job's name has in DIR. */
static unsigned latest_number(const lp_folder_choice *choice, const char *job)
{
    g_autofree char *dir = dir_for(choice, job);
    g_autofree char *stem = g_strconcat(job, "-", NULL);
    g_autoptr(GPtrArray) jobs = lp_list_by_suffix(dir, LP_JOB_SUFFIX);
    unsigned latest = 1;
    for (unsigned i = 0; i < jobs->len; i++) {
        g_autofree char *name = g_path_get_basename(jobs->pdata[i]);
        name[strlen(name) - strlen(LP_JOB_SUFFIX)] = '\0';

        guint64 number = 0;
        if (g_str_has_prefix(name, stem) &&
            g_ascii_string_to_unsigned(name + strlen(stem), 10, 2, MOST_LAUNCHES, &number, NULL))
            latest = MAX(latest, (unsigned)number);
    }
    return latest;
}

/* --force removes the earlier launch, perhaps before a slow rank has seen it. But by then the new
 * launch's folder is there, so that is looked for last. */
static unsigned first_free_number(const lp_folder_choice *choice, const char *job, unsigned number)
{
    for (;;) {
        while (must_pass_over(choice, job, number))
            number++;

        unsigned latest = choice->force ? latest_number(choice, job) : 1;
        if (latest <= number)
            return number;
        number = latest;
    }
}

int lp_chosen_folder_add_part(const lp_folder_choice *choice, lp_folder **folder, GError **error)
{
    lp_job *job = choice->launch->job;
    g_autofree char *first_name = g_strdup(job->name);
    for (unsigned number = 1;; number++) {
        if (!job->launched)
            number = first_free_number(choice, first_name, number);
        g_free(job->name);
        job->name = numbered(first_name, number);

        g_clear_pointer(folder, lp_folder_close);
        if (!(*folder = lp_chosen_folder_open(choice, error)))
            return -1;

        g_autoptr(GError) cause = NULL;
        int fd = lp_folder_add_part(*folder, lp_job_part(job), &cause);
        gboolean another_was_quicker = g_error_matches(cause, LP_RECORDING_ERROR, EALREADY);
        if (another_was_quicker && !job->launched)
            continue;
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        return fd;
    }
}
