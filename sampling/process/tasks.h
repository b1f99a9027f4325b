/* The program's living processes and threads, and what each has mapped where. */
#pragma once

#include "sampling/process/modules.h"
#include "sampling/process/step_watch.h"
#include "topology/rank.h"

#include <linux/perf_event.h>

typedef struct lp_tasks lp_tasks;
typedef struct lp_thread lp_thread;

lp_tasks *lp_tasks_new(lp_writer *writer);
void lp_tasks_free(lp_tasks *tasks);

/* From now on tells the watch, which must outlive the tasks, of all processes. */
void lp_tasks_watch_steps(lp_tasks *tasks, lp_step_watch *watch);

/* The first binary that a process maps after an exec is its program. */
void lp_thread_note_binary(lp_thread *thread, const char *path);

/* Makes it up if its creation was not seen. */
lp_thread *lp_tasks_thread(lp_tasks *tasks, uint32_t pid, uint32_t tid);

/* A new thread of the parent's, or, if the pids differ, a new process with its mappings. */
void lp_tasks_fork(lp_tasks *tasks, uint32_t parent_pid, uint32_t pid, uint32_t tid);
void lp_tasks_exec(lp_tasks *tasks, uint32_t pid, const char *command);
void lp_tasks_exit(lp_tasks *tasks, uint32_t tid);

/* Follows the kernel's records of a fork, exec or exit, and ignores others. */
void lp_tasks_take(lp_tasks *tasks, const struct perf_event_header *record);

/* Reads the environment of the processes that have called exec, to see which are ranks; a rank's
 * children belong to it. Call it after each batch of records; unless `wanted` it only tidies. */
void lp_tasks_find_ranks(lp_tasks *tasks, gboolean wanted);

void lp_describe_rank(lp_writer *writer, const lp_rank *rank, const char *binding);

/* The name of a program such as ssh or srun, if one has run; else NULL. */
const char *lp_tasks_remote_starter(const lp_tasks *tasks);

/* Whether some environment could not be read yet. */
gboolean lp_tasks_are_unsure(const lp_tasks *tasks);

/* Forgets all tasks. Those of the next run take the IDs of the ones made in the same order. */
void lp_tasks_rerun(lp_tasks *tasks);

typedef struct {
    pid_t pid, tid;
} lp_task_id;

/* Of lp_task_id: the threads that are not known to have ended. */
GArray *lp_tasks_list(const lp_tasks *tasks);

/* How many have not ended. Appends the names of a few. */
unsigned lp_tasks_processes(const lp_tasks *tasks, GString *names);

/* Calls `visit` for each living thread. */
void lp_tasks_visit(const lp_tasks *tasks, void (*visit)(pid_t pid, pid_t tid, void *data),
                    void *data);

/* When the writer has forgotten the threads. */
void lp_tasks_describe_again(const lp_tasks *tasks);

/* Whether any thread of that process lives. */
gboolean lp_tasks_have(const lp_tasks *tasks, uint32_t pid);

/* Of the probes in `among`, those that do not work, as in lp_thread_record. Children inherit it. */
void lp_tasks_set_unprobed(lp_tasks *tasks, uint32_t pid, uint64_t among, uint64_t probes);

uint32_t lp_thread_pid(const lp_thread *thread);

/* The main thread of the process that its own is still a copy of, if that lives; else NULL. */
const lp_thread *lp_thread_forker(const lp_thread *thread);

/* Its ID in the recording; 0 if it is not known to live, or has had no sample. */
uint64_t lp_tasks_id_of(const lp_tasks *tasks, uint32_t tid);

/* Whether that process has been found to belong to a rank. */
gboolean lp_tasks_is_of_rank(const lp_tasks *tasks, uint32_t pid);

/* Its ID in the recording, which learns of a thread only when it has a sample. */
uint64_t lp_tasks_use(lp_tasks *tasks, lp_thread *thread);

typedef struct {
    uint64_t start, end, offset;
    lp_module *module;
    const char *name;    /* interned; of data and images */
    uint64_t code_start; /* of an image, whose offset is an ELF address */
    gboolean is_program; /* the code or image that was mapped first */
} lp_mapping;

/* A process's memory in three views. Only code is followed unless data addresses are sampled. */
typedef enum { LP_LAYER_CODE, LP_LAYER_DATA, LP_LAYER_IMAGES, LP_LAYERS } lp_layer;

/* Of lp_mapping, disjoint. The highest comes first, as the kernel hands out addresses downwards. */
GArray *lp_thread_layer(const lp_thread *thread, lp_layer layer);

/* Replaces whatever was at those addresses. */
void lp_layer_put(GArray *mappings, const lp_mapping *mapping);

/* The one that holds the address; with `from`, else the next. NULL if there is none. */
const lp_mapping *lp_layer_at(const GArray *mappings, uint64_t address);
const lp_mapping *lp_layer_from(const GArray *mappings, uint64_t address);

/* lp_layer_put for code. */
void lp_thread_map(lp_thread *thread, const lp_mapping *mapping);

/* NULL if nothing is mapped there. Valid until the next change. */
const lp_mapping *lp_thread_mapping(const lp_thread *thread, uint64_t address);

/* The path of the jitdump file that its process has announced, or NULL. Children inherit it. */
const char *lp_thread_jitdump(const lp_thread *thread);
void lp_thread_set_jitdump(lp_thread *thread, const char *path);

/* Says yes at most once in so long for the thread's process. */
gboolean lp_thread_may_look_again(lp_thread *thread, uint64_t now_ns, uint64_t pause_ns);

/* Whether records have been lost since this was last asked about the thread's process. */
gboolean lp_thread_may_lack_mappings(lp_thread *thread, uint64_t lost);
