#include "sampling/tasks.h"

typedef struct {
    lp_tasks *tasks;
    uint64_t id;
    uint32_t pid;
    unsigned threads_made, threads_alive;
    const char *command; /* interned */
    GArray *mappings;    /* of lp_mapping, sorted and disjoint */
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
    uint64_t processes_made, threads_used;
};

static void free_thread(void *data)
{
    process *owner = ((lp_thread *)data)->process;
    g_free(data);
    if (--owner->threads_alive > 0)
        return;
    if (g_hash_table_lookup(owner->tasks->processes, GUINT_TO_POINTER(owner->pid)) == owner)
        g_hash_table_remove(owner->tasks->processes, GUINT_TO_POINTER(owner->pid));
    g_array_unref(owner->mappings);
    g_free(owner);
}

lp_tasks *lp_tasks_new(lp_writer *writer)
{
    lp_tasks *tasks = g_new0(lp_tasks, 1);
    tasks->writer = writer;
    tasks->processes = g_hash_table_new(NULL, NULL);
    tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    return tasks;
}

void lp_tasks_free(lp_tasks *tasks)
{
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_clear_pointer(&tasks->earlier, g_hash_table_unref);
    g_free(tasks);
}

static process *add_process(lp_tasks *tasks, uint32_t pid, const process *parent)
{
    process *made = g_new(process, 1);
    *made = (process){.tasks = tasks,
                      .id = ++tasks->processes_made,
                      .pid = pid,
                      .command = parent ? parent->command : NULL,
                      .mappings = g_array_new(FALSE, FALSE, sizeof(lp_mapping))};
    if (parent)
        g_array_append_vals(made->mappings, parent->mappings->data, parent->mappings->len);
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
    if (pid != parent_pid)
        add_process(tasks, pid,
                    g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(parent_pid)));
    add_thread(tasks, pid, tid);
}

static void describe(const lp_tasks *tasks, const lp_thread *thread)
{
    const process *owner = thread->process;
    lp_writer_put(tasks->writer, LP_THREAD,
                  &(lp_thread_record){thread->id, owner->id, owner->pid, thread->tid, thread->index,
                                      owner->command});
}

void lp_tasks_exec(lp_tasks *tasks, uint32_t pid, const char *command)
{
    lp_thread *thread = lp_tasks_thread(tasks, pid, pid);
    g_array_set_size(thread->process->mappings, 0);
    thread->process->command = g_intern_string(command);
    if (thread->id)
        describe(tasks, thread);
}

void lp_tasks_exit(lp_tasks *tasks, uint32_t tid)
{
    g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(tid));
}

void lp_tasks_take(lp_tasks *tasks, const struct perf_event_header *record)
{
    const struct {
        uint32_t pid, parent_pid, tid, parent_tid;
    } *task = (const void *)(record + 1);
    const struct {
        uint32_t pid, tid;
        char name[];
    } *comm = (const void *)(record + 1);
    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        lp_tasks_exec(tasks, comm->pid, comm->name);
    else if (record->type == PERF_RECORD_FORK)
        lp_tasks_fork(tasks, task->parent_pid, task->pid, task->tid);
    else if (record->type == PERF_RECORD_EXIT)
        lp_tasks_exit(tasks, task->tid);
}

void lp_tasks_rerun(lp_tasks *tasks)
{
    g_hash_table_remove_all(tasks->threads);
    tasks->processes_made = 0;
    if (!tasks->earlier)
        tasks->earlier = g_hash_table_new(NULL, NULL);
}

unsigned lp_tasks_processes(const lp_tasks *tasks)
{
    GHashTableIter all;
    unsigned alive = 0;
    /* A sample can follow its thread's exit record, and bring the process back without a name. */
    g_hash_table_iter_init(&all, tasks->processes);
    for (void *one; g_hash_table_iter_next(&all, NULL, &one);)
        alive += ((const process *)one)->command != NULL;
    return alive;
}

uint64_t lp_tasks_use(lp_tasks *tasks, lp_thread *thread)
{
    void *place = GSIZE_TO_POINTER(thread->process->id << 32 | thread->index);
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

static unsigned first_ending_after(const GArray *mappings, uint64_t address)
{
    unsigned low = 0, high = mappings->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(mappings, lp_mapping, middle).end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void lp_thread_map(lp_thread *thread, const lp_mapping *mapping)
{
    GArray *mappings = thread->process->mappings;
    unsigned at = first_ending_after(mappings, mapping->start);
    while (at < mappings->len && g_array_index(mappings, lp_mapping, at).start < mapping->end) {
        lp_mapping old = g_array_index(mappings, lp_mapping, at), below = old, above = old;
        g_array_remove_index(mappings, at);
        below.end = mapping->start;
        above.start = mapping->end;
        above.offset += mapping->end - old.start;
        if (old.start < mapping->start)
            g_array_insert_vals(mappings, at++, &below, 1);
        if (old.end > mapping->end)
            g_array_insert_vals(mappings, at, &above, 1);
    }
    g_array_insert_vals(mappings, at, mapping, 1);
}

const lp_mapping *lp_thread_mapping(const lp_thread *thread, uint64_t address)
{
    const GArray *mappings = thread->process->mappings;
    unsigned at = first_ending_after(mappings, address);
    if (at == mappings->len || g_array_index(mappings, lp_mapping, at).start > address)
        return NULL;
    return &g_array_index(mappings, lp_mapping, at);
}
