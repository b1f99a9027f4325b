#include "sampling/process/jit.h"

#include "sampling/base/clock.h"
#include "sampling/process/jitdump.h"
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
    const char *dump_path; /* interned; NULL until the process announces one */
    int dump_fd;           /* -1 until then, and once the file has proved damaged */
    lp_jitdump *dump;
    GHashTable *offsets;  /* a name or an lp_jit_line -> its offset */
    GHashTable *nameless; /* addresses */
} process;

struct lp_jit {
    lp_writer *writer;
    GHashTable *processes; /* by pid */
    time_t start_s;
    uint64_t time_ns;
    unsigned malformed, damaged_dumps;
};

static void free_process(void *data)
{
    process *p = data;
    if (p->fd >= 0)
        close(p->fd);
    if (p->dump_fd >= 0)
        close(p->dump_fd);
    lp_perf_map_free(p->map);
    lp_jitdump_free(p->dump);
    g_hash_table_unref(p->offsets);
    g_hash_table_unref(p->nameless);
    g_free(p);
}

lp_jit *lp_jit_new(lp_writer *writer)
{
    lp_jit *jit = g_new(lp_jit, 1);
    /* File times come from a coarser clock. */
    *jit = (lp_jit){.writer = writer,
                    .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                    .start_s = time(NULL) - 1};
    return jit;
}

void lp_jit_free(lp_jit *jit)
{
    g_hash_table_unref(jit->processes);
    g_free(jit);
}

void lp_jit_set_time(lp_jit *jit, uint64_t time_ns)
{
    jit->time_ns = time_ns;
}

/* Anyone may write in /tmp, and an earlier process with this pid may have. */
static gboolean is_its_map(const lp_jit *jit, const struct stat *file, pid_t pid, uid_t uid)
{
    return S_ISREG(file->st_mode) &&
           file->st_mtime >= MIN(lp_process_start_s(pid) - 1, jit->start_s) &&
           (file->st_uid == geteuid() || file->st_uid == uid);
}

/* `own_path` is the file's name for the process, which may be in a container. */
static int open_its_file(const lp_jit *jit, pid_t pid, uid_t uid, const char *own_path,
                         const char *our_path)
{
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", pid, own_path);
    for (const char **path = (const char *[]){inside, our_path, NULL}; *path; path++) {
        int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        struct stat file;
        if (fd >= 0 && fstat(fd, &file) == 0 && is_its_map(jit, &file, pid, uid))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static int open_map(const lp_jit *jit, pid_t pid)
{
    lp_process_ids ids = lp_process_ids_of(pid);
    g_autofree char *own = g_strdup_printf("/tmp/perf-%d.map", ids.own_pid);
    g_autofree char *ours = g_strdup_printf("/tmp/perf-%d.map", pid);
    return open_its_file(jit, pid, ids.uid, own, ours);
}

/* It takes the place of an earlier one, such as that of the process's parent. */
static void open_dump(const lp_jit *jit, process *p, const char *path)
{
    if (p->dump_fd >= 0)
        close(p->dump_fd);
    lp_jitdump_free(p->dump);
    g_hash_table_remove_all(p->offsets);

    p->dump = lp_jitdump_new();
    p->dump_path = path;
    p->dump_fd = open_its_file(jit, p->pid, lp_process_ids_of(p->pid).uid, path, path);
}

static const lp_jit_code *code_at(const lp_jit *jit, const process *p, uint64_t address)
{
    const lp_jit_code *dumped = lp_jitdump_find(p->dump, address, jit->time_ns);
    return dumped ? dumped : lp_perf_map_find(p->map, address);
}

/* All but its offset. A function begins in its own file, whatever is inlined into it later. */
static lp_symbol_record symbol_at(const lp_jit_code *code, uint64_t address)
{
    lp_symbol_record symbol = {.name = code->name};
    if (code->lines)
        symbol.function_file = g_array_index(code->lines, lp_jit_line, 0).file;

    const lp_jit_line *line = lp_jit_line_at(code, address);
    if (line) {
        symbol.file = line->file;
        symbol.line = line->line;
    }
    return symbol;
}

static uint64_t nameless_offset(const process *p, uint64_t address)
{
    return (address ^ p->salt) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LP_NAME_OFFSET_BITS);
}

/* This and the next return whether the file has grown. */
static gboolean read_map(lp_jit *jit, process *p, gboolean last)
{
    p->fd = p->fd < 0 ? open_map(jit, p->pid) : p->fd;
    char bytes[16 << 10];
    gboolean grew = last;
    for (ssize_t count; p->fd >= 0 && (count = read(p->fd, bytes, sizeof bytes)) > 0; grew = TRUE)
        jit->malformed += lp_perf_map_read(p->map, bytes, count);
    if (last)
        jit->malformed += lp_perf_map_read(p->map, "\n", 1);
    return grew;
}

static gboolean read_dump(lp_jit *jit, process *p)
{
    char bytes[16 << 10];
    gboolean grew = FALSE;
    for (ssize_t count; p->dump_fd >= 0 && (count = read(p->dump_fd, bytes, sizeof bytes)) > 0;) {
        grew = TRUE;
        if (lp_jitdump_read(p->dump, bytes, count, lp_now_ns()))
            continue;

        jit->damaged_dumps++;
        close(p->dump_fd);
        p->dump_fd = -1;
    }
    return grew;
}

static void read_more(lp_jit *jit, process *p, gboolean last)
{
    gboolean map_grew = read_map(jit, p, last);
    gboolean dump_grew = read_dump(jit, p);
    if (!map_grew && !dump_grew)
        return;

    GHashTableIter all;
    g_hash_table_iter_init(&all, p->nameless);
    for (void *key; g_hash_table_iter_next(&all, &key, NULL);) {
        uint64_t address = GPOINTER_TO_SIZE(key);
        const lp_jit_code *code = code_at(jit, p, address);
        if (!code)
            continue;

        lp_symbol_record symbol = symbol_at(code, address);
        symbol.offset = nameless_offset(p, address);
        lp_writer_put(jit->writer, LP_SYMBOL, &symbol);
        g_hash_table_iter_remove(&all);
    }
}

static process *add_process(lp_jit *jit, uint32_t pid)
{
    process *p = g_new(process, 1);
    *p = (process){.pid = (pid_t)pid,
                   .fd = -1,
                   .salt = (uint64_t)g_random_int() << 32 | g_random_int(),
                   .map = lp_perf_map_new(),
                   .dump_fd = -1,
                   .dump = lp_jitdump_new(),
                   .offsets = g_hash_table_new(NULL, NULL),
                   .nameless = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(jit->processes, GUINT_TO_POINTER(pid), p);
    read_more(jit, p, FALSE);
    return p;
}

static process *process_of(lp_jit *jit, const lp_thread *thread)
{
    uint32_t pid = lp_thread_pid(thread);
    process *p = g_hash_table_lookup(jit->processes, GUINT_TO_POINTER(pid));
    if (!p)
        p = add_process(jit, pid);

    const char *dump_path = lp_thread_jitdump(thread);
    if (dump_path && dump_path != p->dump_path) {
        open_dump(jit, p, dump_path);
        read_more(jit, p, FALSE);
    }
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
    const lp_jit_code *code = code_at(jit, *owner = process_of(jit, thread), address);
    while (!code && (thread = lp_thread_forker(thread))) {
        const process *forker = process_of(jit, thread);
        const lp_jit_code *inherited = code_at(jit, forker, address);
        if (is_trampoline(inherited)) {
            *owner = forker;
            code = inherited;
        }
    }
    return code;
}

static uint64_t offset_of(const lp_jit *jit, const process *p, const lp_jit_code *code,
                          uint64_t address)
{
    const void *key = lp_jit_line_at(code, address);
    if (!key)
        key = code->lines ? (const void *)code->lines : code->name;

    uint64_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(p->offsets, key));
    if (offset)
        return offset;

    offset = lp_put_symbol(jit->writer, symbol_at(code, address));
    g_hash_table_insert(p->offsets, (void *)key, GSIZE_TO_POINTER(offset));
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
        return offset_of(jit, p, code, address);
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
    return p && (p->fd >= 0 || p->dump_fd >= 0);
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
    if (jit->damaged_dumps)
        lp_writer_note(jit->writer, LP_ON_NAMES, LP_REMARK,
                       "A jitdump file is damaged, so some generated code may have no names.");
}
