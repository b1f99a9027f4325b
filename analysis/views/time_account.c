#include "analysis/views/time_account.h"

#include "analysis/model/time_range.h"

/* The waiting for a CPU is known if the recorder has seen this much of the CPU time. */
#define LEAST_SEEN_SHARE 0.85
#define UNSEEN_START_NS 2e6

static const lp_time_account unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

/* Unlike fmax, these keep what is not known. */
static double at_least(double value, double least)
{
    return value < least ? least : value;
}

static double at_most(double value, double most)
{
    return value > most ? most : value;
}

static double elapsed_ns_of(const lp_part *part, const lp_progress_record *progress)
{
    if (progress->measured_ns)
        return (double)progress->measured_ns;

    const lp_run_record *run = part->run;
    double from_ns = fmax((double)run->from_ns, (double)run->delay_ns);
    double to_ns = (double)run->from_ns + 1e9 * lp_part_seconds(part);
    if (run->duration_ns)
        to_ns = at_most(to_ns, (double)run->delay_ns + (double)run->duration_ns);
    return at_least(to_ns - from_ns - (double)progress->paused_ns, 0);
}

/* Whether the end record's times are those that the kernel gave for the whole program. */
static gboolean is_whole_run(const lp_part *part)
{
    const lp_run_record *run = part->run;
    return part->end && !run->delay_ns && !run->duration_ns && !run->attached && !run->period;
}

static double system_ns_of(const lp_part *part, const lp_progress_record *progress)
{
    if (progress->measured_ns && !is_whole_run(part))
        return (double)progress->system_ns;

    const lp_end_record *end = part->end;
    gboolean has_times = end && (end->user_ns || end->system_ns);
    if (!has_times || part->run->delay_ns || part->run->duration_ns)
        return NAN;
    return at_least((double)end->system_ns - (double)progress->paused_system_ns, 0);
}

/* The counter misses set-user-ID programs, and the kernel the children that nobody waited for. */
static double cpu_ns_of(const lp_part *part, const lp_progress_record *progress)
{
    double counted_ns = (double)progress->task_ns;
    if (!is_whole_run(part) || progress->paused_ns)
        return counted_ns;
    return fmax(counted_ns, (double)part->end->user_ns + (double)part->end->system_ns);
}

/* Of threads that ran side by side, the totals do not tell when none of them ran. */
static double time_left_ns(const lp_time_account *account)
{
    double left_ns = account->all_elapsed_ns - account->cpu_ns;
    return left_ns >= 0 ? left_ns : NAN;
}

static void add_waiting(lp_time_account *account, const lp_progress_record *progress)
{
    double seen_ns = (double)progress->seen_ns;
    gboolean has_seen_enough =
        seen_ns > 0 && seen_ns + UNSEEN_START_NS >= LEAST_SEEN_SHARE * account->cpu_ns;
    if (!has_seen_enough && account->cpu_ns > 0) {
        account->not_running_ns = time_left_ns(account);
        return;
    }

    /* What threads did after the last look at them seemed idle to the recorder. They are taken to
     * have waited in the same proportion as before. */
    double unseen_ns = fmax(account->cpu_ns - seen_ns, 0);
    double unseen_queued_ns = unseen_ns * (double)progress->queued_ns / fmax(seen_ns, 1);
    double idle_ns = (double)progress->idle_ns - unseen_ns - unseen_queued_ns;
    account->queued_ns = (double)progress->queued_ns + unseen_queued_ns;

    double left_ns = account->elapsed_ns - account->cpu_ns - account->queued_ns;
    account->blocked_ns = fmax(fmax(idle_ns, left_ns), 0);
    account->not_running_ns = account->queued_ns + account->blocked_ns;
}

/* An import has no counter, and that of a whole machine runs while a CPU is idle. */
static gboolean counts_cpu_time(const lp_part *part)
{
    return !part->run->imported_from && g_strcmp0(part->run->attached, LP_ALL_PROCESSES) != 0;
}

static lp_time_account account_of_samples(const lp_part *part)
{
    lp_time_account account = unknown;
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (!progress) /* it was only simulated, or ended within its delay */
        return account;

    account.elapsed_ns = account.all_elapsed_ns = elapsed_ns_of(part, progress);
    if (!counts_cpu_time(part) || !(progress->task_ns || progress->measured_ns))
        return account;

    account.cpu_ns = cpu_ns_of(part, progress);
    account.system_ns = at_most(system_ns_of(part, progress), account.cpu_ns);
    add_waiting(&account, progress);
    return account;
}

/* All but `elapsed_ns`, which does not add up over ranks. */
static void add_sums(lp_time_account *sum, const lp_time_account *more)
{
    sum->all_elapsed_ns += more->all_elapsed_ns;
    sum->cpu_ns += more->cpu_ns;
    sum->system_ns += more->system_ns;
    sum->queued_ns += more->queued_ns;
    sum->blocked_ns += more->blocked_ns;
    sum->not_running_ns += more->not_running_ns;
}

static const lp_time_account nothing = {.sampled_ns = NAN, .unsampled_ns = NAN};

static void add_rank(GArray *accounts, unsigned run, const lp_time_account *rank)
{
    while (accounts->len <= run)
        g_array_append_val(accounts, nothing);

    lp_time_account *sum = &g_array_index(accounts, lp_time_account, run);
    sum->elapsed_ns = at_least(rank->elapsed_ns, sum->elapsed_ns);
    add_sums(sum, rank);
}

/* `files` are one rank's, the earliest first. Each says how many runs were whole at its end, so
 * one that was cut short says the same as the one before. */
static void add_sampled_rank(GArray *accounts, const lp_profile *profile, lp_part *const *files,
                             unsigned count)
{
    unsigned whole_before = 0;
    for (unsigned i = 0; i < count; i++) {
        const lp_progress_record *progress = lp_records_find(files[i]->records, LP_PROGRESS, NULL);
        unsigned whole = progress ? CLAMP(progress->repeats, 1, profile->repeats) : 1;
        lp_time_account account = account_of_samples(files[i]);
        add_rank(accounts, whole > whole_before ? whole - 1 : profile->repeats, &account);
        whole_before = MAX(whole, whole_before);
    }
}

/* The passes of --no-multiplex are averaged. */
static void add_spans(lp_time_account *runs, const lp_profile *profile, const lp_part *part)
{
    double passes = (double)MAX(part->run->passes, 1);
    const GPtrArray *spans = lp_records_all(part->records, LP_SPAN);
    for (unsigned i = 0; i < spans->len; i++) {
        const lp_span_record *span = spans->pdata[i];
        if (span->repeat >= profile->repeats)
            continue;

        lp_time_account *run = &runs[span->repeat];
        run->elapsed_ns += (double)span->length_ns / passes;
        run->cpu_ns += (double)span->task_ns / passes;
        run->system_ns += (double)span->system_ns / passes;
    }
}

/* Spans may lack the CPU time, but the totals of a file with one run are that run's. */
static void take_totals(lp_time_account *run, const lp_part *part)
{
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (progress && part->run->passes <= 1) {
        run->cpu_ns = (double)progress->task_ns;
        run->system_ns = system_ns_of(part, progress);
    }
}

static void add_counted_rank(GArray *accounts, const lp_profile *profile, lp_part *const *files,
                             unsigned count)
{
    g_autofree lp_time_account *runs = g_new0(lp_time_account, profile->repeats);
    for (unsigned i = 0; i < count; i++)
        add_spans(runs, profile, files[i]);
    if (profile->repeats == 1 && count == 1 && runs[0].cpu_ns == 0)
        take_totals(&runs[0], files[0]);

    const lp_run_record *how = files[0]->run;
    for (unsigned i = 0; i < profile->repeats; i++) {
        lp_time_account account = unknown;
        if (runs[i].elapsed_ns > 0)
            account.elapsed_ns = account.all_elapsed_ns = runs[i].elapsed_ns;
        if (runs[i].cpu_ns > 0 && counts_cpu_time(files[0]))
            account.cpu_ns = runs[i].cpu_ns;
        if (!isnan(account.cpu_ns) && !how->attached && !how->duration_ns)
            account.system_ns = at_most(runs[i].system_ns, account.cpu_ns);
        account.not_running_ns = time_left_ns(&account);
        add_rank(accounts, i, &account);
    }
}

static uint64_t written_ns(const lp_part *part)
{
    return ((const lp_chunk_record *)lp_records_find(part->records, LP_CHUNK, NULL))->realtime_ns;
}

static int by_rank_and_time(const void *left, const void *right)
{
    const lp_part *a = *(lp_part *const *)left, *b = *(lp_part *const *)right;
    if (a->run->rank_from_1 != b->run->rank_from_1)
        return a->run->rank_from_1 < b->run->rank_from_1 ? -1 : 1;
    return (written_ns(a) > written_ns(b)) - (written_ns(a) < written_ns(b));
}

/* The launches of a script number their ranks alike, and none is a repeat of another. */
static gboolean are_of_one_rank(const lp_part *a, const lp_part *b)
{
    return a->run->rank_from_1 == b->run->rank_from_1 && a->step == b->step;
}

GArray *lp_time_accounts(const lp_profile *profile)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (unsigned i = 0; i < profile->parts->len; i++)
        g_ptr_array_add(sorted, profile->parts->pdata[i]);
    g_ptr_array_sort(sorted, by_rank_and_time);

    GArray *accounts = g_array_new(FALSE, FALSE, sizeof(lp_time_account));
    lp_part *const *files = (lp_part *const *)sorted->pdata;
    for (unsigned from = 0, to = 0; from < sorted->len; from = to) {
        while (to < sorted->len && are_of_one_rank(files[from], files[to]))
            to++;
        if (profile->has_readings)
            add_counted_rank(accounts, profile, files + from, to - from);
        else
            add_sampled_rank(accounts, profile, files + from, to - from);
    }

    /* A run whose files are all gone. */
    while (accounts->len < profile->repeats)
        g_array_append_val(accounts, nothing);
    for (unsigned i = 0; i < accounts->len; i++)
        if (g_array_index(accounts, lp_time_account, i).all_elapsed_ns == 0)
            g_array_index(accounts, lp_time_account, i) = unknown;
    return accounts;
}

lp_time_account lp_time_accounts_sum(const GArray *accounts)
{
    lp_time_account sum = nothing;
    for (unsigned i = 0; i < accounts->len; i++) {
        const lp_time_account *run = &g_array_index(accounts, lp_time_account, i);
        sum.elapsed_ns += run->elapsed_ns;
        add_sums(&sum, run);
    }
    return sum;
}

void lp_time_account_split(lp_time_account *account, const lp_profile *profile, double sampled_ns)
{
    if (isnan(sampled_ns))
        return;

    account->sampled_ns = at_most(sampled_ns, account->cpu_ns);
    double rest_ns = account->cpu_ns - account->sampled_ns;

    /* The kernel divides CPU time by its ticks, which are coarser than the samples. */
    account->system_ns = at_most(account->system_ns, rest_ns);
    if (lp_profile_first(profile)->modes & LP_MODE_KERNEL)
        account->system_ns = NAN; /* it is among the samples */
    account->unsampled_ns = rest_ns - fmax(account->system_ns, 0);
}
