#include "sampling/record/unseen.h"

#include "topology/process.h"

/* FALSE if that thread has ended: /proc then shows the memory only under another. */
static gboolean tell_process(lp_decoder *decoder, lp_task_id thread, uint64_t time_ns)
{
    g_auto(GStrv) maps = lp_process_strings(thread.tid, "maps");
    g_auto(GStrv) name = lp_process_strings(thread.pid, "comm");
    if (!maps[0] || !name[0])
        return FALSE;

    lp_tasks *tasks = lp_decoder_tasks(decoder);
    if (!lp_tasks_have(tasks, thread.pid))
        lp_tasks_fork(tasks, lp_process_stat_of(thread.pid).parent, thread.pid, thread.pid);
    lp_tasks_exec(tasks, thread.pid, g_strchomp(name[0]));
    lp_decoder_take_maps(decoder, (lp_stamp){thread.pid, thread.tid, time_ns, 0}, maps[0]);
    return TRUE;
}

void lp_tell_unseen_starts(lp_decoder *decoder, const GArray *threads, uint64_t time_ns)
{
    pid_t told_pid = 0;
    for (unsigned i = 0; i < threads->len; i++) {
        lp_task_id thread = g_array_index(threads, lp_task_id, i);
        if (thread.pid != told_pid && tell_process(decoder, thread, time_ns))
            told_pid = thread.pid;

        /* Threads are numbered in the order in which they become known. */
        if (thread.pid == told_pid)
            lp_tasks_thread(lp_decoder_tasks(decoder), thread.pid, thread.tid);
    }
}

static void tell_exit(lp_decoder *decoder, lp_task_id thread, uint64_t time_ns)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, parent_pid, tid, parent_tid;
        lp_stamp stamp;
    } record = {.header = {PERF_RECORD_EXIT, 0, sizeof record},
                .pid = thread.pid,
                .tid = thread.tid,
                .stamp = {thread.pid, thread.tid, time_ns, 0}};
    lp_decoder_take(decoder, &record.header, &(lp_origin){.event = -1});
}

void lp_tell_unseen_exits(lp_decoder *decoder, const GArray *gone, uint64_t time_ns)
{
    if (gone->len == 0)
        return;

    g_autoptr(GHashTable) gone_tids = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < gone->len; i++)
        g_hash_table_add(gone_tids, GINT_TO_POINTER(g_array_index(gone, lp_task_id, i).tid));

    g_autoptr(GArray) known = lp_tasks_list(lp_decoder_tasks(decoder));
    for (unsigned i = 0; i < known->len; i++) {
        lp_task_id thread = g_array_index(known, lp_task_id, i);
        if (g_hash_table_contains(gone_tids, GINT_TO_POINTER(thread.tid)))
            tell_exit(decoder, thread, time_ns);
    }
}
