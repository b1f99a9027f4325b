#include "analysis/timing/team_time.h"

#include "analysis/timing/phases.h"

enum {
    MOST_SIGHTINGS = 32768, /* of one thread, that are held at once */
    BLOCK_SLOTS = 16,       /* over which the threads' share of a CPU is taken to be steady */
};

/* The nanoseconds of one team in a slot. */
typedef struct {
    float main[LP_DOINGS];
    float others;               /* at work */
    float system, queued, held; /* of all threads' work */
} slot;

typedef struct {
    slot *slots;
    lp_phases phases;
} team_track;

typedef struct {
    const lp_team_timing *timing;
    const lp_team_thread *thread;
    team_track *team;
    GArray *sightings;
    lp_unseen_time unseen;
    double system_share, queued_share, held_share; /* of its unsampled work */
    double from_ns, to_ns;                         /* its life */
    double first_ns, last_ns;                      /* its samples */
} thread_track;

typedef struct {
    const lp_team_timing *timing;
    GHashTable *threads; /* ID -> thread_track */
    uint64_t event;
} tracker;

static void add_to_slot(const thread_track *t, const lp_stint *stint, unsigned index, double ns)
{
    slot *s = &t->team->slots[index];
    if (t->thread == t->thread->team->main)
        s->main[stint->doing] += (float)ns;
    else if (stint->doing == LP_AT_WORK)
        s->others += (float)ns;

    if (stint->doing == LP_AT_WORK && !stint->is_sampled) {
        s->system += (float)(ns * t->system_share);
        s->queued += (float)(ns * t->queued_share);
        s->held += (float)(ns * t->held_share);
    }
}

static void add_stint(const lp_stint *stint, void *data)
{
    const thread_track *t = data;
    lp_time_grid grid = t->timing->grid;
    double from = fmax(stint->from_ns / grid.slot_ns, 0);
    double to = fmin(stint->to_ns / grid.slot_ns, grid.slots);
    if (!(to > from))
        return;

    /* If two slots shared a sample, they would share its noise. */
    if (stint->is_sampled && to - from < 1) {
        add_to_slot(t, stint, (unsigned)((from + to) / 2), (to - from) * grid.slot_ns);
        return;
    }
    for (unsigned i = (unsigned)from; i < to; i++)
        add_to_slot(t, stint, i, (fmin(to, i + 1) - fmax(from, i)) * grid.slot_ns);
}

static int compare_times(const void *left, const void *right)
{
    const lp_sighting *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static gboolean is_in_order(const GArray *sightings)
{
    const lp_sighting *all = (const lp_sighting *)sightings->data;
    for (unsigned i = 1; i < sightings->len; i++)
        if (all[i - 1].time_ns > all[i].time_ns)
            return FALSE;
    return TRUE;
}

/* The last sighting stays, as the first of the next batch. */
static void fill_batch(thread_track *t)
{
    if (!is_in_order(t->sightings))
        g_array_sort(t->sightings, compare_times);
    lp_sighting *all = (lp_sighting *)t->sightings->data;
    unsigned count = t->sightings->len;

    double share = (all[count - 1].time_ns - all[0].time_ns) / (t->to_ns - all[0].time_ns);
    lp_fill_gaps(all, count, &t->unseen, share < 1 ? fmax(share, 0) : 1, add_stint, t);
    g_array_remove_range(t->sightings, 0, count - 1);
}

static void add_bound(thread_track *t, double time_ns)
{
    g_array_append_vals(t->sightings, &(lp_sighting){time_ns, 0, LP_WAITS_UNSEEN}, 1);
}

static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    const tracker *all = data;
    const lp_team_timing *timing = all->timing;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        thread_track *t = g_hash_table_lookup(all->threads, GSIZE_TO_POINTER(sample->thread));
        if (!t || sample->event != all->event)
            continue;

        const lp_code_role *role = lp_code_role_of(timing->roles, sample);
        lp_sighting seen = {.time_ns = 1e3 * (double)sample->time_us - timing->origin_ns,
                            .weight_ns = (float)((double)sample->weight * timing->choice->ns_each),
                            .doing = role->doing};
        if (t->thread == t->thread->team->main)
            lp_phases_add(&t->team->phases, &seen, role);

        if (t->sightings->len == 0)
            add_bound(t, fmin(t->from_ns, seen.time_ns - seen.weight_ns));
        g_array_append_val(t->sightings, seen);
        t->first_ns = fmin(t->first_ns, seen.time_ns - seen.weight_ns);
        t->last_ns = fmax(t->last_ns, seen.time_ns);
        if (t->sightings->len >= MOST_SIGHTINGS)
            fill_batch(t);
    }
}

static void divide_unsampled(thread_track *t)
{
    const lp_unseen_time *unseen = &t->unseen;
    if (!unseen->is_known)
        return;

    double unsampled_ns = (double)t->thread->usage->running_ns - t->thread->sampled_ns;
    double kernel_ns = fmax(unsampled_ns - unseen->yielding_ns, 0);
    double all_ns = fmax(kernel_ns + unseen->queued_ns + unseen->held_ns, 1);
    t->system_share = kernel_ns / all_ns;
    t->queued_share = unseen->queued_ns / all_ns;
    t->held_share = unseen->held_ns / all_ns;
}

/* The recorder's looks also cover a delay, and other periods. */
static void take_usage(thread_track *t)
{
    const lp_usage_record *usage = t->thread->usage;
    double from_ns = (double)usage->from_ns - t->timing->origin_ns;
    double to_ns = (double)usage->to_ns - t->timing->origin_ns;
    t->from_ns = fmax(from_ns, t->timing->from_ns);
    t->to_ns = fmin(to_ns, t->timing->to_ns);

    double share = to_ns > from_ns ? fmax(t->to_ns - t->from_ns, 0) / (to_ns - from_ns) : 0;
    t->unseen.asleep_ns *= share;
    t->unseen.held_ns *= share;
    t->unseen.queued_ns *= share;
}

static thread_track *track_thread(const lp_team_timing *timing, const lp_team_thread *thread,
                                  team_track *team)
{
    thread_track *t = g_new(thread_track, 1);
    *t = (thread_track){.timing = timing,
                        .thread = thread,
                        .team = team,
                        .sightings = g_array_new(FALSE, FALSE, sizeof(lp_sighting)),
                        .unseen = lp_team_thread_unseen(thread),
                        .from_ns = NAN,
                        .to_ns = NAN,
                        .first_ns = NAN,
                        .last_ns = NAN};
    divide_unsampled(t);
    if (thread->usage)
        take_usage(t);
    return t;
}

static void free_thread_track(void *data)
{
    g_array_unref(((thread_track *)data)->sightings);
    g_free(data);
}

static thread_track *track_of(const tracker *all, const lp_team_thread *thread)
{
    return g_hash_table_lookup(all->threads, GSIZE_TO_POINTER(thread->record->id));
}

/* A program may start new threads for each piece of work. */
static unsigned most_side_by_side(const tracker *all, const lp_team *team)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(lp_sighting));
    for (unsigned i = 0; i < team->threads->len; i++) {
        const thread_track *t = track_of(all, team->threads->pdata[i]);
        if (t->thread == team->main || isnan(t->first_ns))
            continue;

        /* Those of a runtime's pool stay to the end. */
        gboolean stays = t->thread->doing_ns[LP_IN_THREAD_RUNTIME] > 0;
        double to_ns = stays ? fmax(t->last_ns, t->to_ns) : t->last_ns;
        g_array_append_vals(changes, (lp_sighting[]){{t->first_ns, 1, 0}, {to_ns, -1, 0}}, 2);
    }
    g_array_sort(changes, compare_times);

    double alive = 0, most = 0;
    for (unsigned i = 0; i < changes->len; i++) {
        alive += g_array_index(changes, lp_sighting, i).weight_ns;
        most = fmax(most, alive);
    }
    return 1 + (unsigned)most;
}

static double main_ns_in(const slot *s)
{
    double ns = 0;
    for (lp_doing doing = 0; doing < LP_DOINGS; doing++)
        ns += s->main[doing];
    return ns;
}

/* An unseen wait is for the rank's own threads while they work, and otherwise for MPI. */
static double outside_share(const slot *s, const lp_team_time *time)
{
    double all_ns = main_ns_in(s);
    if (!time->team->uses_mpi || all_ns == 0)
        return !time->team->uses_mpi;

    double for_threads_ns = fminf(s->main[LP_WAITS_UNSEEN], s->others);
    return (s->main[LP_AT_WORK] + s->main[LP_IN_THREAD_RUNTIME] + for_threads_ns) / all_ns;
}

typedef struct {
    double outside_ns, work_ns, serial_ns;
    double system_ns, queued_ns, held_ns;
} block;

static block add_up_block(const lp_team_time *time, const slot *slots, float *shares,
                          unsigned count, double slot_ns)
{
    block b = {0};
    for (unsigned i = 0; i < count; i++) {
        const slot *s = &slots[i];
        shares[i] = (float)outside_share(s, time);
        b.outside_ns += shares[i] * slot_ns;
        b.work_ns += s->main[LP_AT_WORK] + s->others;
        b.system_ns += s->system;
        b.queued_ns += s->queued;
        b.held_ns += s->held;
        b.serial_ns += s->main[LP_AT_WORK] * fmax(1 - s->others / slot_ns, 0);
    }

    /* The other threads may work while the main one communicates. */
    double whole_ns = count * slot_ns;
    double overlap_ns = fmin(b.work_ns / time->threads, whole_ns) - b.outside_ns;
    if (time->threads > 1 && overlap_ns > 0) {
        for (unsigned i = 0; i < count; i++)
            shares[i] += (float)((1 - shares[i]) * overlap_ns / (whole_ns - b.outside_ns));
        b.outside_ns += overlap_ns;
    }
    return b;
}

/* Cycles only roughly measure time, so their samples leave gaps that are not the kernel's. */
static double kernel_ns_of(const lp_team *team)
{
    double ns = 0;
    for (unsigned i = 0; i < team->threads->len; i++) {
        const lp_team_thread *thread = team->threads->pdata[i];
        if (thread->usage)
            ns += fmax((double)thread->usage->running_ns - thread->sampled_ns, 0);
    }
    return ns;
}

/* Threads that share a CPU are slower side by side than alone, which would hide serial code. So
 * for the threads' figures each block counts for as long as it would have taken on free CPUs. */
static void add_up_slots(lp_team_time *time, const slot *slots, float *shares, lp_time_grid grid)
{
    unsigned from = (unsigned)CLAMP(rint(time->begin_ns / grid.slot_ns), 0, grid.slots);
    unsigned to = (unsigned)CLAMP(rint(time->end_ns / grid.slot_ns), from, grid.slots);
    time->begin_ns = from * grid.slot_ns;
    time->end_ns = to * grid.slot_ns;

    block sums = {0};
    time->outside_mpi_ns = 0;
    for (unsigned at = from; at < to; at += BLOCK_SLOTS) {
        unsigned count = MIN(BLOCK_SLOTS, to - at);
        block b = add_up_block(time, slots + at, shares + at, count, grid.slot_ns);
        double speed = b.work_ns > 0 ? 1 - b.queued_ns / b.work_ns : 1;

        time->outside_mpi_ns += b.outside_ns;
        sums.outside_ns += speed * b.outside_ns;
        sums.serial_ns += speed * b.serial_ns;
        sums.work_ns += b.work_ns;
        sums.system_ns += b.system_ns;
        sums.queued_ns += b.queued_ns;
        sums.held_ns += b.held_ns;
    }

    if (sums.work_ns > 0) {
        time->system_share = fmin(sums.system_ns, kernel_ns_of(time->team)) / sums.work_ns;
        time->queued_share = sums.queued_ns / sums.work_ns;
        time->held_share = sums.held_ns / sums.work_ns;
    }

    if (time->threads > 1 && sums.outside_ns > 0) {
        double running_ns = sums.work_ns - sums.queued_ns;
        time->thread_efficiency = fmin(running_ns / (time->threads * sums.outside_ns), 1);
        time->serial_share = fmin(sums.serial_ns / sums.outside_ns, 1);
    }
}

static void keep_to_window(lp_team_time *time, const lp_team_timing *timing)
{
    const lp_question *question = timing->choice->question;
    if (!question->has_window)
        return;

    double start_ns = (double)timing->part->run->start_ns - timing->origin_ns;
    double *const moments[] = {&time->from_ns, &time->begin_ns, &time->end_ns, &time->to_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
        *moments[i] = CLAMP(*moments[i], start_ns + question->from_ns, start_ns + question->to_ns);
}

static lp_team_time plain_time(const lp_team_timing *timing, const lp_team *team)
{
    lp_team_time time = {.team = team,
                         .threads = MAX(team->threads->len, 1),
                         .from_ns = timing->from_ns,
                         .to_ns = timing->to_ns,
                         .in_init_ns = NAN,
                         .outside_mpi_ns = NAN,
                         .thread_efficiency = 1};
    const lp_usage_record *usage = team->main ? team->main->usage : NULL;
    if (usage && !timing->is_whole_file) {
        time.from_ns = fmax((double)usage->from_ns - timing->origin_ns, time.from_ns);
        time.to_ns = fmin((double)usage->to_ns - timing->origin_ns, time.to_ns);
    }
    time.begin_ns = time.from_ns;
    time.end_ns = time.to_ns;
    return time;
}

static void bound_by_samples(lp_team_time *time, const thread_track *main)
{
    if (!main->timing->is_whole_file && !isnan(main->first_ns)) {
        time->from_ns = time->begin_ns = fmin(main->from_ns, main->first_ns);
        time->to_ns = time->end_ns = fmax(main->to_ns, main->last_ns);
    }

    const lp_phases *phases = &main->team->phases;
    if (time->team->uses_mpi && !isnan(phases->begin_ns)) {
        time->begin_ns = fmax(phases->begin_ns, time->from_ns);
        time->end_ns = fmin(phases->end_ns, time->to_ns);
        time->has_phases = TRUE;
        time->in_init_ns = phases->in_init_ns;
    }
}

static void finish_team(const tracker *all, const lp_team *team, const team_track *track)
{
    const lp_team_timing *timing = all->timing;
    for (unsigned i = 0; i < team->threads->len; i++) {
        thread_track *t = track_of(all, team->threads->pdata[i]);
        if (t->sightings->len == 0)
            continue;
        add_bound(t, fmax(t->to_ns, t->last_ns));
        fill_batch(t);
    }

    lp_team_time time = plain_time(timing, team);
    time.threads = most_side_by_side(all, team);
    if (team->main)
        bound_by_samples(&time, track_of(all, team->main));
    keep_to_window(&time, timing);

    g_autofree float *shares = g_new0(float, timing->grid.slots);
    add_up_slots(&time, track->slots, shares, timing->grid);
    time.outside_mpi = shares;
    timing->take(&time, timing->data);
}

static uint64_t first_event_in(const lp_part *part, const lp_profile *profile)
{
    const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (g_strcmp0(event->column, lp_profile_first(profile)->column) == 0)
            return event->id;
    }
    return G_MAXUINT64;
}

static gboolean time_by_samples(const lp_team_timing *timing, const lp_teams *teams, GError **error)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread_track);
    g_autofree team_track *tracks = g_new(team_track, teams->teams->len);
    g_autofree slot *slots = g_new0(slot, (size_t)teams->teams->len * timing->grid.slots);
    for (unsigned i = 0; i < teams->teams->len; i++) {
        const lp_team *team = teams->teams->pdata[i];
        lp_team_time life = plain_time(timing, team);
        tracks[i].slots = slots + (size_t)i * timing->grid.slots;
        tracks[i].phases = lp_phases_of_run(life.from_ns, life.to_ns);

        for (unsigned j = 0; j < team->threads->len; j++) {
            const lp_team_thread *thread = team->threads->pdata[j];
            g_hash_table_insert(threads, GSIZE_TO_POINTER(thread->record->id),
                                track_thread(timing, thread, &tracks[i]));
        }
    }

    tracker all = {timing, threads,
                   first_event_in(timing->part, timing->choice->question->profile)};
    if (!lp_part_visit(timing->part, add_samples, &all, error))
        return FALSE;
    for (unsigned i = 0; i < teams->teams->len; i++)
        finish_team(&all, teams->teams->pdata[i], &tracks[i]);
    return TRUE;
}

/* The elapsed time that a nanosecond of a thread's samples outside MPI stands for. */
static double stretch_of(const lp_team_thread *thread)
{
    lp_unseen_time unseen = lp_team_thread_unseen(thread);
    if (!unseen.is_known || unseen.yields)
        return 1;

    /* Unless it is seen to spin, it may have queued only after yields. */
    double queued_ns = unseen.spins ? unseen.queued_ns : 0;
    return fmax(((double)thread->usage->running_ns + queued_ns) / thread->sampled_ns, 1);
}

/* The C library is shared out as the other samples are. */
static double with_libc(const lp_team_thread *thread, double ns)
{
    double libc_ns = thread->doing_ns[LP_IN_LIBC] + thread->doing_ns[LP_IN_SERVICE];
    double others_ns = thread->sampled_ns - libc_ns;
    return others_ns > 0 ? ns * thread->sampled_ns / others_ns : libc_ns;
}

static void add_up_totals(lp_team_time *time)
{
    const lp_team *team = time->team;
    const double *doing_ns = team->main->doing_ns;
    double outside_ns =
        with_libc(team->main, doing_ns[LP_AT_WORK] + doing_ns[LP_IN_THREAD_RUNTIME]);

    double work_ns = 0;
    for (unsigned i = 0; i < team->threads->len; i++) {
        const lp_team_thread *thread = team->threads->pdata[i];
        double own_ns = with_libc(thread, thread->doing_ns[LP_AT_WORK]);
        work_ns += own_ns;
        outside_ns = fmax(outside_ns, own_ns);
    }

    double life_ns = time->to_ns - time->from_ns;
    time->outside_mpi_ns = life_ns;
    if (team->uses_mpi)
        time->outside_mpi_ns = fmin(outside_ns * stretch_of(team->main), life_ns);
    if (time->threads > 1) {
        time->thread_efficiency = work_ns / (time->threads * outside_ns);
        time->serial_share = NAN;
    }
}

gboolean lp_time_teams(const lp_team_timing *timing, const lp_teams *teams, GError **error)
{
    if (timing->grid.slots > 0)
        return time_by_samples(timing, teams, error);

    for (unsigned i = 0; i < teams->teams->len; i++) {
        lp_team_time time = plain_time(timing, teams->teams->pdata[i]);
        if (time.team->main)
            add_up_totals(&time);
        timing->take(&time, timing->data);
    }
    return TRUE;
}
