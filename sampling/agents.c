#include "sampling/agents.h"

#include "probes/agents/messages.h"
#include "sampling/private.h"
#include "sampling/variables.h"
#include "topology/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t pid, tid, end_ns, count, length_ns;
} collection;

struct lp_agents {
    lp_probe_set *events;
    const lp_runtime *lacking; /* its agent, until that has been noted */
    int fd, agent_fd;
    off_t taken_bytes;
    GArray *collections;
    enum { REMOVE_NO_MAP, REMOVE_CLAIMED_MAPS, REMOVE_ALL_MAPS } removal;
    GHashTable *claimed; /* pids */
    time_t start_s;
};

lp_agents *lp_agents_open(lp_probe_set *events, const lp_runtime *runtime, char ***environment)
{
    lp_agents *agents = g_new(lp_agents, 1);
    /* It ends with the program's. */
    g_auto(GStrv) own_command = lp_process_strings(getpid(), "cmdline");
    *agents = (lp_agents){
        .events = events,
        .fd = -1,
        .agent_fd = -1,
        .collections = g_array_new(FALSE, FALSE, sizeof(collection)),
        .removal = lp_runtime_asks_for_map(runtime, own_command) ||
                           lp_runtime_asks_for_map(runtime, *environment)
                       ? REMOVE_NO_MAP
                   : runtime->agent ? REMOVE_CLAIMED_MAPS
                                    : REMOVE_ALL_MAPS,
        .claimed = g_hash_table_new(NULL, NULL),
        .start_s = time(NULL) - 1, /* file times come from a coarser clock */
    };
    g_autofree char *path = runtime->agent ? lp_private_path(runtime->agent) : NULL;
    if (runtime->agent && !path) {
        agents->lacking = runtime;
        return agents;
    }
    g_autofree char *word = path ? lp_path_as_word(path, &agents->agent_fd) : g_strdup("");
    g_autofree char *item = g_strconcat(runtime->before_agent, word, runtime->after_agent, NULL);
    lp_variable_prepend(environment, runtime->variable, item, runtime->separator);
    if (!runtime->agent || (agents->fd = memfd_create(LP_MESSAGES_NAME, MFD_CLOEXEC)) < 0)
        return agents;
    events->probes |= runtime->tells_pauses ? LP_PROBE_GC : 0;
    g_autofree char *value =
        g_strdup_printf("%s:/proc/%d/fd/%d", events->probes & LP_PROBE_STACKS ? "stacks" : "flat",
                        getpid(), agents->fd);
    *environment = g_environ_setenv(*environment, LP_MESSAGES_VARIABLE, value, TRUE);
    return agents;
}

static void remove_map(void *pid, void *unused G_GNUC_UNUSED, void *data)
{
    const lp_agents *agents = data;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", GPOINTER_TO_UINT(pid));
    struct stat file;
    if (agents->removal != REMOVE_NO_MAP && lstat(path, &file) == 0 && file.st_uid == geteuid() &&
        file.st_mtime >= agents->start_s)
        unlink(path);
}

void lp_agents_end_process(lp_agents *agents, uint32_t pid)
{
    if (g_hash_table_remove(agents->claimed, GUINT_TO_POINTER(pid)) ||
        agents->removal == REMOVE_ALL_MAPS)
        remove_map(GUINT_TO_POINTER(pid), NULL, agents);
}

void lp_agents_close(lp_agents *agents)
{
    g_hash_table_foreach(agents->claimed, remove_map, agents);
    g_hash_table_unref(agents->claimed);
    if (agents->fd >= 0)
        close(agents->fd);
    if (agents->agent_fd >= 0)
        close(agents->agent_fd);
    g_array_unref(agents->collections);
    g_free(agents);
}

static void take_line(lp_agents *agents, char *line)
{
    if (g_str_has_prefix(line, "note ")) {
        lp_writer_note(agents->events->places.writer, "%s", line + strlen("note "));
    } else if (g_str_has_prefix(line, "gc ")) {
        uint64_t numbers[sizeof(collection) / sizeof(uint64_t)];
        char *at = line + strlen("gc ");
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            numbers[i] = g_ascii_strtoull(at, &at, 10);
        if (!*at)
            g_array_append_vals(agents->collections, numbers, 1);
    } else if (g_str_has_prefix(line, "map ")) {
        g_hash_table_add(agents->claimed,
                         GUINT_TO_POINTER(g_ascii_strtoull(line + strlen("map "), NULL, 10)));
    } else if (g_str_equal(line, "hello")) {
        lp_probe_events_confirm(agents->events, LP_PROBE_GC);
    }
}

void lp_agents_refresh(lp_agents *agents)
{
    if (agents->lacking)
        lp_writer_note(agents->events->places.writer,
                       "This lastprof was built without its agent for %s, whose functions "
                       "therefore have no names.",
                       agents->lacking->name);
    agents->lacking = NULL;
    char bytes[8 << 10], *last;
    off_t before = agents->taken_bytes;
    for (ssize_t count; agents->fd >= 0 &&
                        (count = pread(agents->fd, bytes, sizeof bytes, agents->taken_bytes)) > 0 &&
                        (last = memrchr(bytes, '\n', count));) {
        agents->taken_bytes += last + 1 - bytes;
        *last = '\0';
        for (char *rest = bytes, *line; (line = strsep(&rest, "\n"));)
            take_line(agents, line);
    }
    if (agents->taken_bytes > before)
        fallocate(agents->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, agents->taken_bytes);
}

static void write_one(const lp_agents *agents, const collection *c)
{
    const lp_places *places = &agents->events->places;
    lp_sample place = {
        .thread = lp_tasks_use(places->tasks, lp_tasks_thread(places->tasks, c->pid, c->tid)),
        .time_us = (c->end_ns - c->length_ns / 2) / 1000,
        .module = lp_modules_use(places->modules,
                                 lp_modules_named(places->modules, "[garbage collector]")),
        .stack = agents->events->probes & LP_PROBE_STACKS ? LP_STACK_WHOLE : 0};
    lp_probe_events_add(agents->events, LP_GC_COUNT, place, c->count, 0);
    lp_probe_events_add(agents->events, LP_GC_NS, place, c->length_ns, 0);
}

void lp_agents_write(lp_agents *agents, uint32_t tid, uint64_t time_ns)
{
    collection *all = (collection *)agents->collections->data;
    unsigned left = 0;
    for (unsigned i = 0; i < agents->collections->len; i++)
        if (all[i].end_ns <= time_ns && (!tid || all[i].tid == tid))
            write_one(agents, &all[i]);
        else
            all[left++] = all[i];
    g_array_set_size(agents->collections, left);
}
