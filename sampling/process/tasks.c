#include "sampling/process/tasks.h"

#include "recording/intern.h"
#include "sampling/base/sample_layout.h"
#include "topology/process.h"

#include "base/search.h"
#include <unistd.h>

typedef struct {
    lp_tasks *tasks;
    uint64_t id, lost, unprobed, next_look_ns;
    uint64_t forker_id; /* 0 after an exec */
    uint32_t pid, forker_pid;
    unsigned rank_from_1, place_in_rank;
    unsigned looks_left; /* at its environment, for a rank */
    unsigned threads_made, threads_alive;
    const char *command, *jitdump; /* interned */
    GArray *layers[LP_LAYERS];
    lp_step_member member;
    uint64_t exec_ns; /* of an exec that the step watch has yet to hear of; else 0 */
} process;

struct lp_thread {
    process *process;
    uint32_t tid;
    unsigned index;
    uint64_t id; /* 0 until it is used */
};

struct lp_tasks {
    lp_writer *writer;
    GHashTable *processes; /* by pid; they belong to their threads */
    GHashTable *threads;   /* by tid */
    GHashTable *earlier;   /* of reruns: process and index -> ID */
    GArray *to_look_at;    /* pids */
    GHashTable *ranks;     /* rank_from_1 -> how many processes it has had */
    uint64_t processes_made, threads_used;
    const char *remote_starter;
    lp_step_watch *steps; /* or NULL */
    uint64_t record_ns;   /* then the time of the latest record */
};

static void free_thread(void *data)
{
    process *owner = ((lp_thread *)data)->process;
    g_free(data);
    if (--owner->threads_alive > 0)
        return;
    if (g_hash_table_lookup(owner->tasks->processes, GUINT_TO_POINTER(owner->pid)) == owner)
        g_hash_table_remove(owner->tasks->processes, GUINT_TO_POINTER(owner->pid));
    for (lp_layer layer = 0; layer < LP_LAYERS; layer++)
        g_array_unref(owner->layers[layer]);
    lp_step_member_clear(&owner->member);
    g_free(owner);
}

lp_tasks *lp_tasks_new(lp_writer *writer)
{
    lp_tasks *tasks = g_new0(lp_tasks, 1);
    tasks->writer = writer;
    tasks->processes = g_hash_table_new(NULL, NULL);
    tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    tasks->to_look_at = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    tasks->ranks = g_hash_table_new(NULL, NULL);
    return tasks;
}

void lp_tasks_free(lp_tasks *tasks)
{
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_clear_pointer(&tasks->earlier, g_hash_table_unref);
    g_array_unref(tasks->to_look_at);
    g_hash_table_unref(tasks->ranks);
    g_free(tasks);
}

void lp_tasks_watch_steps(lp_tasks *tasks, lp_step_watch *watch)
{
    tasks->steps = watch;
}

static void describe_threads(const lp_tasks *tasks, const process *owner);

static void check_for_remote_shell(process *own)
{
    if (own->rank_from_1 && own->command && lp_is_remote_shell(own->command))
        lp_step_member_note_remote_shell(&own->member);
}

/* Without `program`, as when a timer has not seen the mappings yet, /proc may still know. */
static void settle_step(process *own, const char *program)
{
    if (!own->exec_ns)
        return;

    g_autofree char *link = program ? NULL : g_strdup_printf("/proc/%u/exe", own->pid);
    g_autofree char *target = link ? g_file_read_link(link, NULL) : NULL;
    lp_execution exec = {(pid_t)own->pid, own->command, program ? program : target, own->exec_ns};
    if (!exec.program)
        exec.program = own->command;

    own->exec_ns = 0;
    lp_step_watch_exec(own->tasks->steps, &own->member, &exec);
    check_for_remote_shell(own);
    describe_threads(own->tasks, own);
}

void lp_thread_note_binary(lp_thread *thread, const char *path)
{
    settle_step(thread->process, path);
}

/* Returns whether it is the rank's first process. */
static gboolean join_rank(process *member, unsigned rank_from_1)
{
    void *key = GUINT_TO_POINTER(member->rank_from_1 = rank_from_1);
    member->place_in_rank = GPOINTER_TO_UINT(g_hash_table_lookup(member->tasks->ranks, key));
    g_hash_table_insert(member->tasks->ranks, key, GUINT_TO_POINTER(member->place_in_rank + 1));
    return member->place_in_rank == 0;
}

/* An exec is reported before the new environment can be read, so it may take a second look. */
static void look_soon(process *unknown)
{
    if (!unknown->looks_left)
        g_array_append_val(unknown->tasks->to_look_at, unknown->pid);
    unknown->looks_left = 20;
}

static process *add_process(lp_tasks *tasks, uint32_t pid, const process *parent)
{
    process *made = g_new(process, 1);
    *made = (process){.tasks = tasks,
                      .id = ++tasks->processes_made,
                      .pid = pid,
                      .forker_id = parent ? parent->id : 0,
                      .forker_pid = parent ? parent->pid : 0,
                      .unprobed = parent ? parent->unprobed : 0,
                      .command = parent ? parent->command : NULL,
                      .jitdump = parent ? parent->jitdump : NULL};
    for (lp_layer layer = 0; layer < LP_LAYERS; layer++) {
        made->layers[layer] = g_array_new(FALSE, FALSE, sizeof(lp_mapping));
        if (parent)
            g_array_append_vals(made->layers[layer], parent->layers[layer]->data,
                                parent->layers[layer]->len);
    }
    lp_step_member_fork(&made->member, parent ? &parent->member : NULL, tasks->record_ns);
    if (parent && parent->rank_from_1)
        join_rank(made, parent->rank_from_1);
    else if (parent && parent->looks_left)
        look_soon(made);
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), made);
    return made;
}

static lp_thread *add_thread(lp_tasks *tasks, uint32_t pid, uint32_t tid)
{
    process *owner = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
    owner = owner ? owner : add_process(tasks, pid, NULL);
    owner->threads_alive++;
    lp_thread *thread = g_new(lp_thread, 1);
    *thread = (lp_thread){owner, tid, tid == pid ? 0 : ++owner->threads_made, 0};
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

lp_thread *lp_tasks_thread(lp_tasks *tasks, uint32_t pid, uint32_t tid)
{
    lp_thread *thread = g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(tid));
    return thread && thread->process->pid == pid ? thread : add_thread(tasks, pid, tid);
}

void lp_tasks_fork(lp_tasks *tasks, uint32_t parent_pid, uint32_t pid, uint32_t tid)
{
    process *parent = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(parent_pid));
    if (parent)
        settle_step(parent, NULL);
    if (pid != parent_pid)
        add_process(tasks, pid, parent);
    add_thread(tasks, pid, tid);
}

static void describe(const lp_tasks *tasks, const lp_thread *thread)
{
    const process *owner = thread->process;
    lp_writer_put(tasks->writer, LP_THREAD,
                  &(lp_thread_record){thread->id, owner->id, owner->pid, thread->tid, thread->index,
                                      owner->command, owner->rank_from_1, owner->unprobed,
                                      lp_step_member_use(&owner->member)});
}

static gboolean starts_work_elsewhere(const char *name)
{
    return lp_is_remote_shell(name) ||
           lp_launcher_kind_of((char *[]){(char *)name, NULL}) == LP_REMOTE_LAUNCHER;
}

const char *lp_tasks_remote_starter(const lp_tasks *tasks)
{
    return tasks->remote_starter;
}

void lp_tasks_exec(lp_tasks *tasks, uint32_t pid, const char *command)
{
    lp_thread *thread = lp_tasks_thread(tasks, pid, pid);
    for (lp_layer layer = 0; layer < LP_LAYERS; layer++)
        g_array_set_size(thread->process->layers[layer], 0);
    thread->process->command = lp_intern_text(command);
    thread->process->exec_ns = command ? tasks->record_ns : 0;
    thread->process->jitdump = NULL;
    if (command && starts_work_elsewhere(command))
        tasks->remote_starter = thread->process->command;
    thread->process->forker_id = 0;
    if (!thread->process->rank_from_1)
        look_soon(thread->process);
    if (thread->id)
        describe(tasks, thread);
}

/* Of all, if there is no owner. */
static void describe_threads(const lp_tasks *tasks, const process *owner)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tasks->threads);
    for (void *thread; g_hash_table_iter_next(&all, NULL, &thread);)
        if ((!owner || ((lp_thread *)thread)->process == owner) && ((lp_thread *)thread)->id)
            describe(tasks, thread);
}

void lp_tasks_visit(const lp_tasks *tasks, void (*visit)(pid_t pid, pid_t tid, void *data),
                    void *data)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tasks->threads);
    for (void *tid, *thread; g_hash_table_iter_next(&all, &tid, &thread);)
        visit((pid_t)lp_thread_pid(thread), GPOINTER_TO_INT(tid), data);
}

void lp_tasks_describe_again(const lp_tasks *tasks)
{
    describe_threads(tasks, NULL);
}

void lp_describe_rank(lp_writer *writer, const lp_rank *rank, const char *binding)
{
    lp_writer_put(
        writer, LP_RANK,
        &(lp_rank_record){rank->rank, rank->size, rank->local_rank, rank->launcher, binding});
}

static void make_rank(lp_tasks *tasks, process *found, const lp_rank *rank, char **environment)
{
    g_autofree char *binding = lp_process_binding((GPid)found->pid);
    if (join_rank(found, rank->rank + 1))
        lp_describe_rank(tasks->writer, rank, binding);
    if (tasks->steps)
        lp_step_watch_rank(
            tasks->steps, &found->member, (pid_t)found->pid, environment,
            &(lp_rank_record){rank->rank, rank->size, rank->local_rank, rank->launcher, binding});
    check_for_remote_shell(found);
    describe_threads(tasks, found);
}

void lp_tasks_set_unprobed(lp_tasks *tasks, uint32_t pid, uint64_t among, uint64_t probes)
{
    process *known = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
    if (!known || (known->unprobed & among) == probes)
        return;
    known->unprobed = (known->unprobed & ~among) | probes;
    describe_threads(tasks, known);
}

GArray *lp_tasks_list(const lp_tasks *tasks)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(lp_task_id));
    GHashTableIter all;
    g_hash_table_iter_init(&all, tasks->threads);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const lp_thread *thread = value;
        lp_task_id id = {(pid_t)thread->process->pid, (pid_t)thread->tid};
        g_array_append_val(list, id);
    }
    return list;
}

gboolean lp_tasks_have(const lp_tasks *tasks, uint32_t pid)
{
    return g_hash_table_contains(tasks->processes, GUINT_TO_POINTER(pid));
}

const lp_thread *lp_thread_forker(const lp_thread *thread)
{
    const process *own = thread->process;
    const lp_thread *forker =
        g_hash_table_lookup(own->tasks->threads, GUINT_TO_POINTER(own->forker_pid));
    return forker && forker->process->id == own->forker_id ? forker : NULL;
}

uint32_t lp_thread_pid(const lp_thread *thread)
{
    return thread->process->pid;
}

void lp_tasks_find_ranks(lp_tasks *tasks, gboolean wanted)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < tasks->to_look_at->len; i++) {
        uint32_t pid = g_array_index(tasks->to_look_at, uint32_t, i);
        process *unknown = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
        if (!unknown || !unknown->looks_left)
            continue;
        g_auto(GStrv) environment = wanted ? lp_process_strings((GPid)pid, "environ") : NULL;
        unknown->looks_left = environment && !*environment ? unknown->looks_left - 1 : 0;
        if (!unknown->looks_left)
            settle_step(unknown, NULL);

        lp_rank rank;
        if (unknown->looks_left)
            g_array_index(tasks->to_look_at, uint32_t, kept++) = pid;
        else if (environment && lp_rank_detect_below(environment, &rank))
            make_rank(tasks, unknown, &rank, environment);
    }
    g_array_set_size(tasks->to_look_at, kept);
}

gboolean lp_tasks_are_unsure(const lp_tasks *tasks)
{
    return tasks->to_look_at->len > 0;
}

void lp_tasks_exit(lp_tasks *tasks, uint32_t tid)
{
    const lp_thread *thread = g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(tid));
    if (tasks->steps && thread && thread->process->threads_alive == 1) {
        settle_step(thread->process, NULL);
        lp_step_watch_exit(tasks->steps, &thread->process->member, tasks->record_ns);
    }
    g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(tid));
}

/* One that ran before the recording began. */
static void name_if_nameless(lp_tasks *tasks, uint32_t pid, const char *command)
{
    process *known = lp_tasks_thread(tasks, pid, pid)->process;
    if (!known->command)
        known->command = lp_intern_text(command);
}

void lp_tasks_take(lp_tasks *tasks, const struct perf_event_header *record)
{
    enum {
        MISC_FORK_EXEC = 1 << 13
    }; /* perf's word for a running process: no copy of its parent */
    const struct {
        uint32_t pid, parent_pid, tid, parent_tid;
    } *task = (const void *)(record + 1);
    const struct {
        uint32_t pid, tid;
        char name[];
    } *comm = (const void *)(record + 1);
    gboolean is_of_task = record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
                          record->type == PERF_RECORD_EXIT;
    if (tasks->steps && is_of_task)
        tasks->record_ns = lp_record_stamp(record).time_ns;

    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        lp_tasks_exec(tasks, comm->pid, comm->name);
    else if (record->type == PERF_RECORD_COMM && comm->pid == comm->tid)
        name_if_nameless(tasks, comm->pid, comm->name);
    else if (record->type == PERF_RECORD_FORK)
        lp_tasks_fork(
            tasks, record->misc & MISC_FORK_EXEC && task->pid == task->tid ? 0 : task->parent_pid,
            task->pid, task->tid);
    else if (record->type == PERF_RECORD_EXIT)
        lp_tasks_exit(tasks, task->tid);
}

void lp_tasks_rerun(lp_tasks *tasks)
{
    g_hash_table_remove_all(tasks->threads);
    g_hash_table_remove_all(tasks->ranks);
    tasks->processes_made = 0;
    if (!tasks->earlier)
        tasks->earlier = g_hash_table_new(NULL, NULL);
}

unsigned lp_tasks_processes(const lp_tasks *tasks, GString *names)
{
    enum { MOST_NAMED = 3 };
    GHashTableIter all;
    unsigned alive = 0;

    /* A sample can follow its thread's exit record, and bring the process back without a name; and
     * that record can be lost. */
    g_hash_table_iter_init(&all, tasks->processes);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const process *one = value;
        if (!one->command || getpgid((pid_t)one->pid) < 0)
            continue;

        if (alive < MOST_NAMED)
            g_string_append_printf(names, "%s%s", alive ? ", " : "", one->command);
        else if (alive == MOST_NAMED)
            g_string_append(names, " and others");
        alive++;
    }
    return alive;
}

uint64_t lp_tasks_id_of(const lp_tasks *tasks, uint32_t tid)
{
    const lp_thread *thread = g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(tid));
    return thread ? thread->id : 0;
}

gboolean lp_tasks_is_of_rank(const lp_tasks *tasks, uint32_t pid)
{
    const process *known = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
    return known && known->rank_from_1;
}

uint64_t lp_tasks_use(lp_tasks *tasks, lp_thread *thread)
{
    const process *owner = thread->process; /* ranks start in any order */
    uint64_t order =
        owner->rank_from_1 ? (uint64_t)owner->rank_from_1 << 24 | owner->place_in_rank : owner->id;
    void *place = GSIZE_TO_POINTER(order << 20 | thread->index);
    if (!thread->id && tasks->earlier)
        thread->id = GPOINTER_TO_SIZE(g_hash_table_lookup(tasks->earlier, place));
    if (thread->id)
        return thread->id;
    thread->id = ++tasks->threads_used;
    describe(tasks, thread);
    if (tasks->earlier)
        g_hash_table_insert(tasks->earlier, place, GSIZE_TO_POINTER(thread->id));
    return thread->id;
}

static gboolean ends_after(const void *mapping, uint64_t address)
{
    return ((const lp_mapping *)mapping)->end > address;
}

static unsigned count_ending_after(const GArray *mappings, uint64_t address)
{
    return LP_ARRAY_COUNT_BEFORE(mappings, lp_mapping, ends_after, address);
}

GArray *lp_thread_layer(const lp_thread *thread, lp_layer layer)
{
    return thread->process->layers[layer];
}

void lp_layer_put(GArray *mappings, const lp_mapping *mapping)
{
    unsigned at = count_ending_after(mappings, mapping->start);
    while (at > 0 && g_array_index(mappings, lp_mapping, at - 1).start < mapping->end) {
        lp_mapping old = g_array_index(mappings, lp_mapping, --at), below = old, above = old;
        g_array_remove_index(mappings, at);
        below.end = mapping->start;
        above.start = mapping->end;
        above.offset += mapping->end - old.start;
        if (old.start < mapping->start)
            g_array_insert_vals(mappings, at, &below, 1);
        if (old.end > mapping->end)
            g_array_insert_vals(mappings, at++, &above, 1);
    }
    g_array_insert_vals(mappings, at, mapping, 1);
}

const lp_mapping *lp_layer_from(const GArray *mappings, uint64_t address)
{
    unsigned count = count_ending_after(mappings, address);
    return count ? &g_array_index(mappings, lp_mapping, count - 1) : NULL;
}

const lp_mapping *lp_layer_at(const GArray *mappings, uint64_t address)
{
    const lp_mapping *next = lp_layer_from(mappings, address);
    return next && next->start <= address ? next : NULL;
}

void lp_thread_map(lp_thread *thread, const lp_mapping *mapping)
{
    lp_layer_put(lp_thread_layer(thread, LP_LAYER_CODE), mapping);
}

const lp_mapping *lp_thread_mapping(const lp_thread *thread, uint64_t address)
{
    return lp_layer_at(lp_thread_layer(thread, LP_LAYER_CODE), address);
}

const char *lp_thread_jitdump(const lp_thread *thread)
{
    return thread->process->jitdump;
}

void lp_thread_set_jitdump(lp_thread *thread, const char *path)
{
    thread->process->jitdump = lp_intern_text(path);
}

gboolean lp_thread_may_look_again(lp_thread *thread, uint64_t now_ns, uint64_t pause_ns)
{
    if (now_ns < thread->process->next_look_ns)
        return FALSE;

    thread->process->next_look_ns = now_ns + pause_ns;
    return TRUE;
}

gboolean lp_thread_may_lack_mappings(lp_thread *thread, uint64_t lost)
{
    gboolean more = lost > thread->process->lost;
    thread->process->lost = lost;
    return more;
}
