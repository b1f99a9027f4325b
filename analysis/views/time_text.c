#include "analysis/views/time_text.h"

#include "analysis/model/time_range.h"
#include "analysis/views/time_account.h"
#include "analysis/views/timeline.h"

/* Less would be shown as 0%. */
#define LEAST_SHARE 0.005

#define MIB (1024.0 * 1024)

char *lp_seconds_text(double seconds)
{
    return g_strdup_printf("%.*f s", seconds < 1 ? 3 : seconds < 10 ? 2 : 1, seconds);
}

static double sampled_ns_in(const lp_profile *profile, const lp_table *rows)
{
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first || (first->unit != LP_UNIT_NS && first->unit != LP_UNIT_CYCLES))
        return NAN;

    double seconds = 0;
    gboolean is_known = rows->rows->len == 0;
    for (unsigned row = 0; row < rows->rows->len; row++) {
        double own = lp_table_get(rows, row, "seconds_est").number;
        is_known |= !isnan(own);
        seconds += fmax(own, 0);
    }
    return is_known ? 1e9 * seconds : NAN;
}

static void append_share(GString *text, const char *label, double share)
{
    if (share >= LEAST_SHARE)
        g_string_append_printf(text, "%s%s %.0f%%", text->len ? ", " : "", label, 100 * share);
}

static double idle_share_of(const lp_time_account *account)
{
    gboolean tells_waits_apart = !isnan(account->queued_ns);
    double idle_ns = tells_waits_apart ? account->blocked_ns : fmax(account->not_running_ns, 0);
    return fmin(idle_ns / account->all_elapsed_ns, 1);
}

/* The time in which some thread ran, or wanted to, is divided as the threads' own time is. */
static void append_shares(GString *text, const lp_time_account *account)
{
    gboolean tells_waits_apart = !isnan(account->queued_ns);
    double idle_share = idle_share_of(account);
    double share_of_ns = (1 - idle_share) / (account->cpu_ns + fmax(account->queued_ns, 0));

    if (!isnan(account->sampled_ns))
        append_share(text, "sampled", account->sampled_ns * share_of_ns);
    else if (!isnan(account->system_ns))
        append_share(text, "user mode", (account->cpu_ns - account->system_ns) * share_of_ns);
    else
        append_share(text, "running", account->cpu_ns * share_of_ns);
    append_share(text, "system", account->system_ns * share_of_ns);
    append_share(text, "not sampled", account->unsampled_ns * share_of_ns);
    append_share(text, "waiting for a CPU", account->queued_ns * share_of_ns);
    append_share(text, tells_waits_apart ? "blocked" : "blocked or waiting for a CPU", idle_share);
}

char *lp_time_split_text(const lp_question *question, const lp_table *rows)
{
    const lp_profile *profile = question->profile;
    g_autoptr(GArray) runs = lp_time_accounts(profile);
    lp_time_account account = lp_time_accounts_sum(runs);
    if (question->has_window || isnan(account.cpu_ns))
        return NULL;

    lp_time_account_split(&account, profile, sampled_ns_in(profile, rows));
    g_autoptr(GString) shares = g_string_new(NULL);
    append_shares(shares, &account);

    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    gboolean has_gaps = run->delay_ns || run->duration_ns || profile->has_pauses;
    g_autofree char *measured = lp_seconds_text(account.elapsed_ns / 1e9 / runs->len);
    if (has_gaps)
        return g_strdup_printf("Time (%s measured): %s", measured, shares->str);

    /* Then the shares are not of all the elapsed time. */
    const char *subject = isnan(account.not_running_ns) ? "CPU time" : "Time";
    return g_strdup_printf("%s: %s", subject, shares->str);
}

/* Also of the samples that a filter has kept out of the rows. */
static double all_sampled_ns(const lp_profile *profile, const lp_table *rows)
{
    double percent = 0;
    for (unsigned row = 0; row < rows->rows->len; row++)
        percent += fmax(lp_table_get(rows, row, "percent").number, 0);
    return sampled_ns_in(profile, rows) * 100 / percent;
}

/* Within a window only the samples are known. Their threads are taken to have waited for a CPU as
 * they did in the whole run. */
static double share_of_window(const lp_question *question, const lp_time_account *account,
                              double sampled_ns)
{
    lp_stretch window = lp_asked_stretch(question);
    double ranks = MAX(question->profile->ranks->len, 1);
    double all_ns = 1e9 * (window.to - window.from) * ranks * MAX(question->profile->repeats, 1);
    double slowdown = 1 + fmax(account->queued_ns / account->cpu_ns, 0);
    return fmin(sampled_ns * slowdown / all_ns, 1);
}

/* Threads wait for a CPU in proportion to their work, so that time shrinks with it. */
double lp_sampled_share(const lp_question *question, const lp_table *rows)
{
    const lp_profile *profile = question->profile;
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first || (first->unit != LP_UNIT_NS && first->unit != LP_UNIT_CYCLES))
        return NAN;

    double sampled_ns = all_sampled_ns(profile, rows);
    g_autoptr(GArray) runs = lp_time_accounts(profile);
    lp_time_account account = lp_time_accounts_sum(runs);
    if (question->has_window)
        return share_of_window(question, &account, sampled_ns);
    if (profile->has_sampled_totals) /* of a step, only the samples tell how busy it was */
        return fmin(sampled_ns / account.elapsed_ns / MAX(profile->ranks->len, 1), 1);
    if (!(account.cpu_ns > 0))
        return 1;

    lp_time_account_split(&account, profile, sampled_ns);
    if (isnan(account.sampled_ns))
        account.sampled_ns = account.cpu_ns - fmax(account.system_ns, 0);
    return (1 - idle_share_of(&account)) * account.sampled_ns / account.cpu_ns;
}

char *lp_memory_text(uint64_t bytes)
{
    double mib = (double)bytes / MIB;
    if (mib >= 1024)
        return g_strdup_printf("%.1f GiB", mib / 1024);
    return g_strdup_printf("%.*f MiB", mib < 10 ? 1 : 0, mib);
}

static gboolean has_several_processes(const lp_part *part)
{
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 1; i < threads->len; i++) {
        const lp_thread_record *first = threads->pdata[0], *other = threads->pdata[i];
        if (other->process != first->process)
            return TRUE;
    }
    return FALSE;
}

char *lp_resident_size_text(const lp_profile *profile)
{
    uint64_t least_bytes = G_MAXUINT64, most_bytes = 0;
    gboolean is_of_ranks = FALSE, is_of_several = FALSE;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        if (!part->end || !part->end->max_rss_bytes)
            continue;
        least_bytes = MIN(least_bytes, part->end->max_rss_bytes);
        most_bytes = MAX(most_bytes, part->end->max_rss_bytes);
        is_of_ranks |= part->run->rank_from_1 > 0 && !profile->is_script;
        is_of_several |= profile->is_script || has_several_processes(part);
    }
    if (most_bytes == 0)
        return NULL;

    g_autofree char *least = lp_memory_text(least_bytes), *most = lp_memory_text(most_bytes);
    if (is_of_ranks && !g_str_equal(least, most))
        return g_strdup_printf("peak resident size %s to %s a rank", least, most);
    if (is_of_ranks)
        return g_strdup_printf("peak resident size %s a rank", most);
    return g_strdup_printf("peak resident size %s%s", most,
                           is_of_several ? " in the largest process" : "");
}
