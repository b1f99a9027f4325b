#include "cli/launch/self_recording.h"

#include "analysis/query/query.h"
#include "cli/common/output_names.h"
#include "topology/rank.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_MILLISECONDS = 5000 };

static char *print_figures(lp_per_loop figures)
{
    GString *text = g_string_new(NULL);
    for (lp_known_loop loop = 0; loop < LP_KNOWN_LOOPS; loop++)
        g_string_append_printf(text, "%s%.0f", loop ? "," : "", figures.of[loop]);
    return g_string_free(text, FALSE);
}

/* Those that are absent are 0. */
static lp_per_loop parse_figures(const char *text, double most)
{
    g_auto(GStrv) words = g_strsplit(text, ",", LP_KNOWN_LOOPS);
    lp_per_loop figures = {0};
    for (unsigned i = 0; words[i]; i++)
        figures.of[i] = fmin((double)g_ascii_strtoull(words[i], NULL, 10), most);
    return figures;
}

void lp_be_known_loops(const char *value)
{
    lp_per_loop milliseconds = parse_figures(value, MOST_MILLISECONDS);
    g_autofree char *turns = print_figures(lp_known_loops_run(milliseconds, -1));
    puts(turns);
}

/* Under `srun lastprof doctor` the recorder must not take itself for one rank of many. */
static char **environment_without_rank(void)
{
    GPtrArray *kept = g_ptr_array_new();
    for (char **variable = environ; *variable; variable++) {
        lp_rank rank;
        if (!lp_rank_detect((char *[]){*variable, NULL}, &rank))
            g_ptr_array_add(kept, g_strdup(*variable));
    }
    g_ptr_array_add(kept, NULL);
    return (char **)g_ptr_array_free(kept, FALSE);
}

static GPtrArray *command_for(const lp_known_request *request, const char *self, const char *dir)
{
    g_autofree char *escaped = lp_name_escape(dir);
    g_autofree char *milliseconds = print_figures(request->milliseconds);
    char *words[] = {
        g_strdup(self),
        g_strdup("record"),
        g_strdup("--no-source"),
        g_strconcat("--output=", escaped, NULL),
        g_strdup_printf("--frequency=%u", request->rate_hz),
        request->events ? g_strconcat("--events=", request->events, NULL) : NULL,
        request->metrics ? g_strconcat("--metrics=", request->metrics, NULL) : NULL,
        request->kernel ? g_strdup("--kernel") : NULL,
        request->by_line ? g_strdup("--stacks") : NULL,
        g_strdup("--"),
        g_strdup(self),
        g_strdup("doctor"),
        g_strconcat("--" LP_KNOWN_LOOPS_OPTION "=", milliseconds, NULL),
    };

    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i])
            g_ptr_array_add(command, words[i]);
    g_ptr_array_add(command, NULL);
    return command;
}

/* Ctrl-C ends the recorder at once, but this process only after it has removed the recording. */
static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static void allow_ending(G_GNUC_UNUSED void *data)
{
    sigset_t signals = ending_signals();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

static gboolean record(const lp_known_request *request, const char *self, const char *dir,
                       lp_per_loop *turns, GError **error)
{
    g_autoptr(GPtrArray) command = command_for(request, self, dir);
    g_auto(GStrv) environment = environment_without_rank();
    g_autofree char *output = NULL, *messages = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command->pdata, environment, G_SPAWN_DEFAULT, allow_ending,
                      NULL, &output, &messages, &status, error))
        return FALSE;

    if (status != 0 || !*output) {
        const char *last_line = strrchr(g_strstrip(messages), '\n');
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "the recorder failed (%s)",
                    last_line ? last_line + 1 : messages);
        return FALSE;
    }
    *turns = parse_figures(output, INFINITY);
    return TRUE;
}

/* The context is the interned path of this program. */
static double place_in(const lp_site *site, const lp_code *code, uint64_t offset)
{
    return code && code->path.text == site->context ? lp_known_place(offset) : -1;
}

static lp_cell place_of(const lp_site *site)
{
    return lp_number(place_in(site, site->code, site->offset));
}

static lp_cell caller_of(const lp_site *site)
{
    const lp_frame *caller = site->stack;
    gboolean is_whole = caller && caller->ending == LP_STACK_WHOLE;
    return lp_number(is_whole ? place_in(site, caller->code, caller->offset) : -1);
}

enum { PLACE = LP_NEEDS_MODULE | LP_NEEDS_OFFSET };

static const lp_key fell_key = {"place", LP_KEY_NUMBER, (lp_needs)PLACE, place_of, NULL};
static const lp_key charged_key = {"place", LP_KEY_NUMBER, PLACE | LP_NEEDS_BLOCK, place_of, NULL};
static const lp_key caller_key = {"caller", LP_KEY_NUMBER, PLACE | LP_NEEDS_STACK, caller_of, NULL};

/* `second` may be NULL. */
static lp_grouping *group_by(const lp_profile *profile, const char *self, const lp_key *first,
                             const lp_key *second, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (void *)first);
    if (second)
        g_ptr_array_add(keys, (void *)second);

    g_autoptr(lp_filter) filter = lp_filter_parse(NULL, NULL);
    lp_group_options options =
        lp_query_options(profile, &(lp_query){.self_only = TRUE}, keys, filter);
    options.context = lp_text(self).text;
    return lp_group_samples(LP_WHOLE_RUN_OF(profile), &options, error);
}

static void add_hits(GArray *hits, const lp_grouping *grouping, unsigned event)
{
    for (unsigned i = 0; grouping && i < grouping->groups->len; i++) {
        const lp_group *group = grouping->groups->pdata[i];
        lp_known_hit hit = {.place = (int)group->cells[0].number,
                            .caller = group->width > 1 ? (int)group->cells[1].number : -1,
                            .samples = group->tallies[event].samples,
                            .weight = group->tallies[event].weight};
        if (hit.place >= 0)
            g_array_append_val(hits, hit);
    }
}

/* An event that gave no samples is among them, whatever reports make of it. */
static gboolean was_sampled(const lp_profile_event *event)
{
    return event->period > 0 && !event->formula && !lp_stands_in(event->provenance);
}

static gboolean read_events(lp_known_run *run, const char *self, const char *dir, gboolean by_line,
                            GError **error)
{
    g_autoptr(lp_profile) profile = lp_profile_open(dir, error);
    if (!profile)
        return FALSE;

    const lp_key *callers = by_line ? &caller_key : NULL;
    g_autoptr(lp_grouping) fell = group_by(profile, self, &fell_key, callers, error);
    g_autoptr(lp_grouping) charged = NULL;
    if (!fell || (by_line && !(charged = group_by(profile, self, &charged_key, NULL, error))))
        return FALSE;

    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *recorded = profile->events->pdata[i];
        if (!was_sampled(recorded))
            continue;

        lp_known_event *event = lp_known_run_add(run, recorded->name, recorded->column);
        event->period = (double)recorded->period;
        event->total = recorded->total;
        event->weight = fell->totals[i].weight;
        event->is_multiplexed = recorded->running_ns < LP_WHOLE_SHARE * recorded->task_ns;
        event->is_disturbed = profile->lost > 0 || recorded->throttled_ns > 0;
        add_hits(event->fell, fell, i);
        add_hits(event->charged, charged, i);
    }
    return TRUE;
}

static void remove_recording(const char *dir)
{
    g_autoptr(lp_folder) folder = lp_folder_open(dir, NULL);
    if (folder)
        lp_folder_remove(folder);
    rmdir(dir);
}

static lp_known_run *record_and_read(const lp_known_request *request, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *dir = self ? g_dir_make_tmp("lastprof-doctor-XXXXXX", error) : NULL;
    if (!dir)
        return NULL;

    g_autoptr(lp_known_run) run = lp_known_run_new();
    gboolean is_read = record(request, self, dir, &run->turns, error) &&
                       read_events(run, self, dir, request->by_line, error);
    remove_recording(dir);
    return is_read ? g_steal_pointer(&run) : NULL;
}

lp_known_run *lp_record_known_loops(const lp_known_request *request, GError **error)
{
    sigset_t ending = ending_signals(), before;
    pthread_sigmask(SIG_BLOCK, &ending, &before);
    lp_known_run *run = record_and_read(request, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return run;
}
