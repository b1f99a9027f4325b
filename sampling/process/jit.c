#include "sampling/process/jit.h"

#include "sampling/process/names.h"
#include "sampling/process/perf_map.h"
#include "topology/process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMELESS = 1 << 16 };

typedef struct {
    pid_t pid;
    int fd; /* -1 until the file exists */
    uint64_t salt;
    lp_perf_map *map;
    GHashTable *offsets;  /* a name of the map's -> its offset */
    GHashTable *nameless; /* addresses */
} process;

struct lp_jit {
    lp_writer *writer;
    GHashTable *processes; /* by pid */
    time_t start_s;
    unsigned malformed;
};

static void free_process(void *data)
{
    process *p = data;
    if (p->fd >= 0)
        close(p->fd);
    lp_perf_map_free(p->map);
    g_hash_table_unref(p->offsets);
    g_hash_table_unref(p->nameless);
    g_free(p);
}

lp_jit *lp_jit_new(lp_writer *writer)
{
    lp_jit *jit = g_new(lp_jit, 1);
    /* File times come from a coarser clock. */
    *jit =
        (lp_jit){writer, g_hash_table_new_full(NULL, NULL, NULL, free_process), time(NULL) - 1, 0};
    return jit;
}

void lp_jit_free(lp_jit *jit)
{
    g_hash_table_unref(jit->processes);
    g_free(jit);
}

/* Anyone may write in /tmp, and an earlier process with this pid may have. */
static gboolean is_its_map(const lp_jit *jit, const struct stat *file, pid_t pid, uid_t uid)
{
    return S_ISREG(file->st_mode) &&
           file->st_mtime >= MIN(lp_process_start_s(pid) - 1, jit->start_s) &&
           (file->st_uid == geteuid() || file->st_uid == uid);
}

static int open_map(const lp_jit *jit, pid_t pid)
{
    lp_process_ids ids = lp_process_ids_of(pid);
    g_autofree char *inside = g_strdup_printf("/proc/%d/root/tmp/perf-%d.map", pid, ids.own_pid);
    g_autofree char *ours = g_strdup_printf("/tmp/perf-%d.map", pid);
    for (char **path = (char *[]){inside, ours, NULL}; *path; path++) {
        int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        struct stat file;
        if (fd >= 0 && fstat(fd, &file) == 0 && is_its_map(jit, &file, pid, ids.uid))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static uint64_t nameless_offset(const process *p, uint64_t address)
{
    return (address ^ p->salt) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LP_NAME_OFFSET_BITS);
}

static void read_more(lp_jit *jit, process *p, gboolean last)
{
    p->fd = p->fd < 0 ? open_map(jit, p->pid) : p->fd;
    char bytes[16 << 10];
    gboolean grew = last;
    for (ssize_t count; p->fd >= 0 && (count = read(p->fd, bytes, sizeof bytes)) > 0; grew = TRUE)
        jit->malformed += lp_perf_map_read(p->map, bytes, count);
    if (last)
        jit->malformed += lp_perf_map_read(p->map, "\n", 1);
    GHashTableIter all;
    g_hash_table_iter_init(&all, p->nameless);
    for (void *address; grew && g_hash_table_iter_next(&all, &address, NULL);) {
        const lp_jit_code *code = lp_perf_map_find(p->map, GPOINTER_TO_SIZE(address));
        if (!code)
            continue;
        lp_writer_put(
            jit->writer, LP_SYMBOL,
            &(lp_symbol_record){nameless_offset(p, GPOINTER_TO_SIZE(address)), code->name});
        g_hash_table_iter_remove(&all);
    }
}

static process *process_of(lp_jit *jit, const lp_thread *thread)
{
    uint32_t pid = lp_thread_pid(thread);
    process *p = g_hash_table_lookup(jit->processes, GUINT_TO_POINTER(pid));
    if (p)
        return p;
    p = g_new(process, 1);
    *p = (process){(pid_t)pid,
                   -1,
                   (uint64_t)g_random_int() << 32 | g_random_int(),
                   lp_perf_map_new(),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(jit->processes, GUINT_TO_POINTER(pid), p);
    read_more(jit, p, FALSE);
    return p;
}

static gboolean is_trampoline(const lp_jit_code *code)
{
    return code && g_str_has_prefix(code->name, "py::");
}

/* A forked Python begins a new map, but still has its parent's trampolines on the stack. */
static const lp_jit_code *find_code(lp_jit *jit, const lp_thread *thread, uint64_t address,
                                    const process **owner)
{
    const lp_jit_code *code = lp_perf_map_find((*owner = process_of(jit, thread))->map, address);
    while (!code && (thread = lp_thread_forker(thread))) {
        const process *forker = process_of(jit, thread);
        const lp_jit_code *inherited = lp_perf_map_find(forker->map, address);
        if (is_trampoline(inherited)) {
            *owner = forker;
            code = inherited;
        }
    }
    return code;
}

static uint64_t offset_of(const lp_jit *jit, const process *p, const char *name)
{
    uint64_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(p->offsets, name));
    if (offset)
        return offset;
    offset = lp_put_name(jit->writer, name);
    g_hash_table_insert(p->offsets, (void *)name, GSIZE_TO_POINTER(offset));
    return offset;
}

uint64_t lp_code_offset(lp_jit *jit, const lp_thread *thread, const lp_mapping *mapping,
                        uint64_t address)
{
    if (!jit || !lp_module_is_generated(mapping->module))
        return address - mapping->start + mapping->offset;
    const process *p;
    const lp_jit_code *code = find_code(jit, thread, address, &p);
    if (code)
        return offset_of(jit, p, code->name);
    if (g_hash_table_size(p->nameless) < MOST_NAMELESS)
        g_hash_table_add(p->nameless, GSIZE_TO_POINTER(address));
    return nameless_offset(p, address);
}

gboolean lp_jit_is_trampoline(lp_jit *jit, const lp_thread *thread, uint64_t address,
                              uint64_t *into)
{
    const process *owner;
    const lp_jit_code *code = find_code(jit, thread, address, &owner);
    *into = code ? address - code->start : 0;
    return is_trampoline(code);
}

gboolean lp_jit_has_map(const lp_jit *jit, const lp_thread *thread)
{
    const process *p = g_hash_table_lookup(jit->processes, GUINT_TO_POINTER(lp_thread_pid(thread)));
    return p && p->fd >= 0;
}

static void refresh_one(void *pid G_GNUC_UNUSED, void *p, void *jit)
{
    read_more(jit, p, FALSE);
}

void lp_jit_refresh(lp_jit *jit)
{
    g_hash_table_foreach(jit->processes, refresh_one, jit);
}

static gboolean end_one(void *pid G_GNUC_UNUSED, void *p, void *jit)
{
    read_more(jit, p, TRUE);
    return TRUE;
}

void lp_jit_end_process(lp_jit *jit, uint32_t pid)
{
    process *p = g_hash_table_lookup(jit->processes, GUINT_TO_POINTER(pid));
    if (p && end_one(NULL, p, jit))
        g_hash_table_remove(jit->processes, GUINT_TO_POINTER(pid));
}

void lp_jit_finish(lp_jit *jit)
{
    g_hash_table_foreach_remove(jit->processes, end_one, jit);
    if (jit->malformed)
        lp_writer_note(jit->writer, LP_ON_NAMES, LP_REMARK,
                       "%u malformed line%s of the perf maps %s skipped.", jit->malformed,
                       jit->malformed == 1 ? "" : "s", jit->malformed == 1 ? "was" : "were");
}
