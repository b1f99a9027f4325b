#include "sampling/probes/agents.h"

#include "probes/agents/messages.h"
#include "probes/agents/perf_map.h"
#include "sampling/probes/environment.h"
#include "sampling/probes/install_paths.h"
#include "sampling/probes/preload.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
    uint64_t pid, tid, end_ns, count, length_ns;
} collection;

struct lp_agents {
    lp_probe_set *events;
    const lp_runtime *runtime;
    gboolean is_built, is_loaded;
    int fd, agent_fd; /* the latter is the agent's, or else that of: */
    char *dump_folder;
    off_t taken_bytes;
    GArray *collections;
    GHashTable *claimed; /* the pids whose maps were asked for by an agent alone */
};

static gboolean switch_on(lp_agents *agents, char ***environment)
{
    const lp_runtime *runtime = agents->runtime;
    if (!runtime->variable)
        return lp_preload(runtime->agent, environment, &agents->agent_fd, NULL);

    g_autofree char *path = lp_private_path(runtime->agent);
    if (!path)
        return FALSE;

    g_autofree char *word = lp_path_as_word(path, &agents->agent_fd);
    g_autofree char *item = g_strconcat(runtime->before_agent, word, runtime->after_agent, NULL);
    lp_variable_prepend(environment, runtime->variable, item, runtime->separator);
    return TRUE;
}

/* A runtime announces its jitdump by mapping it as code, and complains if it cannot. */
static gboolean allows_code(int folder_fd)
{
    struct statvfs status;
    return fstatvfs(folder_fd, &status) == 0 && !(status.f_flag & ST_NOEXEC);
}

/* The folder is named through /proc, so that no process can create it anew on another node, or once
 * it has been removed. */
static void ask_for_dumps(lp_agents *agents, char ***environment)
{
    const lp_runtime *runtime = agents->runtime;
    gboolean user_has_chosen = g_environ_getenv(*environment, runtime->dump_switch) != NULL;
    if (user_has_chosen)
        return;

    agents->dump_folder = g_dir_make_tmp(LP_DUMP_FOLDER_PREFIX "XXXXXX", NULL);
    if (agents->dump_folder)
        agents->agent_fd = open(agents->dump_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (agents->agent_fd < 0 || !allows_code(agents->agent_fd))
        return;

    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), agents->agent_fd);
    *environment = g_environ_setenv(*environment, runtime->dump_switch, "1", TRUE);
    *environment = g_environ_setenv(*environment, runtime->dump_folder, path, TRUE);
}

lp_agents *lp_agents_open(lp_probe_set *events, const lp_runtime *runtime, char ***environment)
{
    lp_agents *agents = g_new(lp_agents, 1);
    *agents = (lp_agents){
        .events = events,
        .runtime = runtime,
        .fd = -1,
        .agent_fd = -1,
        .collections = g_array_new(FALSE, FALSE, sizeof(collection)),
        .claimed = g_hash_table_new(NULL, NULL),
    };

    if (!runtime->agent) {
        ask_for_dumps(agents, environment);
        return agents;
    }

    agents->is_built = switch_on(agents, environment);
    if (!agents->is_built || (agents->fd = memfd_create(LP_MESSAGES_NAME, MFD_CLOEXEC)) < 0)
        return agents;

    events->probes |= runtime->tells_pauses ? LP_PROBE_GC : 0;
    g_autofree char *value =
        g_strdup_printf("%s:/proc/%d/fd/%d", events->probes & LP_PROBE_STACKS ? "stacks" : "flat",
                        getpid(), agents->fd);
    *environment = g_environ_setenv(*environment, LP_MESSAGES_VARIABLE, value, TRUE);
    return agents;
}

/* Whether it has the agents' mark, and nothing that the program has added. */
static gboolean is_all_ours(FILE *map, const char *name_prefix)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    if (getline(&line, &room, map) < 0 || !g_str_equal(line, LP_PERF_MAP_MARK))
        return FALSE;

    while (name_prefix && getline(&line, &room, map) > 0)
        if (!strstr(line, name_prefix) && g_str_has_suffix(line, "\n"))
            return FALSE;
    return TRUE;
}

static void remove_map(void *pid, void *unused G_GNUC_UNUSED, void *data)
{
    const lp_agents *agents = data;
    g_autofree char *path = g_strdup_printf(LP_PERF_MAP_PATH, GPOINTER_TO_INT(pid));
    struct stat file;
    gboolean is_own_file =
        lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid();
    FILE *map = is_own_file ? fopen(path, "re") : NULL;
    if (!map)
        return;

    if (is_all_ours(map, agents->runtime->name_prefix))
        unlink(path);
    fclose(map);
}

void lp_agents_end_process(lp_agents *agents, uint32_t pid)
{
    /* Its last lines may say that the map is to stay. */
    if (g_hash_table_contains(agents->claimed, GUINT_TO_POINTER(pid)))
        lp_agents_refresh(agents);
    if (g_hash_table_remove(agents->claimed, GUINT_TO_POINTER(pid)))
        remove_map(GUINT_TO_POINTER(pid), NULL, agents);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void lp_agents_close(lp_agents *agents)
{
    enum { MOST_OPEN_FOLDERS = 8 };
    if (agents->dump_folder)
        nftw(agents->dump_folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(agents->dump_folder);

    g_hash_table_foreach(agents->claimed, remove_map, agents);
    g_hash_table_unref(agents->claimed);
    if (agents->fd >= 0)
        close(agents->fd);
    if (agents->agent_fd >= 0)
        close(agents->agent_fd);
    g_array_unref(agents->collections);
    g_free(agents);
}

static void take_note(lp_writer *writer, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (g_strv_length(words) < 3)
        return;

    lp_note_kind kind = g_str_equal(words[0], "unnamed") ? LP_ON_UNNAMED_SCRIPTS : LP_ON_NAMES;
    lp_severity severity = g_str_equal(words[1], "warning") ? LP_WARNING : LP_REMARK;
    lp_writer_note(writer, kind, severity, "%s", words[2]);
}

static void take_line(lp_agents *agents, char *line)
{
    if (g_str_has_prefix(line, "note ")) {
        take_note(agents->events->places.writer, line + strlen("note "));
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
    } else if (g_str_has_prefix(line, "keep ")) {
        g_hash_table_remove(agents->claimed,
                            GUINT_TO_POINTER(g_ascii_strtoull(line + strlen("keep "), NULL, 10)));
    } else if (g_str_equal(line, "hello")) {
        agents->is_loaded = TRUE;
        lp_probe_events_confirm(agents->events, agents->events->probes & LP_PROBE_GC);
    }
}

void lp_agents_refresh(lp_agents *agents)
{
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

void lp_agents_finish(lp_agents *agents)
{
    lp_writer *writer = agents->events->places.writer;
    const lp_runtime *runtime = agents->runtime;
    if (!runtime->agent)
        return;

    /* Where there are pauses, the cause of their empty columns says that it did not load. */
    if (!agents->is_built)
        lp_writer_note(writer, LP_ON_NAMES, LP_REMARK,
                       "This lastprof was built without its agent for %s, whose functions "
                       "therefore have no names.",
                       runtime->name);
    else if (!agents->is_loaded && !runtime->tells_pauses)
        lp_writer_note(writer, LP_ON_NAMES, LP_REMARK,
                       "%s did not load lastprof's agent, so its functions have no names: a static "
                       "program, or one started without LD_PRELOAD, cannot.",
                       runtime->name);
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
