#include "sampling/divert/folder_calls.h"

#include <dirent.h>
#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A listing's position is a hash of the next name, and is kept as the descriptor's offset. So it
 * survives dup, fork and seekdir, and entries that are deleted meanwhile move no others. */
static uint64_t position_of(const lp_overlay_entry *entry)
{
    return (g_str_hash(entry->name) * 2654435761U) >> 2;
}

static int compare_positions(const void *left, const void *right)
{
    uint64_t first = position_of(*(lp_overlay_entry *const *)left);
    uint64_t second = position_of(*(lp_overlay_entry *const *)right);
    return (first > second) - (first < second);
}

static uint64_t offset_of(const lp_syscall *call)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", call->tid, (int)call->given[0]);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_str_has_prefix(text, "pos:"))
        return G_MAXUINT64;
    return g_ascii_strtoull(text + strlen("pos:"), NULL, 10);
}

/* The older getdents has the name where getdents64 has the type, and the type in its last byte. */
static void append_record(GByteArray *records, const lp_overlay_entry *entry, gboolean is_older)
{
    size_t name_bytes = strlen(entry->name) + 1;
    size_t size = (offsetof(struct dirent64, d_name) + name_bytes + 7) / 8 * 8;
    g_autofree guint8 *record = g_malloc0(size);

    struct dirent64 head = {.d_ino = entry->inode,
                            .d_off = (off64_t)position_of(entry) + 1,
                            .d_reclen = (unsigned short)size};
    size_t head_bytes = offsetof(struct dirent64, d_type);
    memcpy(record, &head, head_bytes);
    memcpy(record + head_bytes + !is_older, entry->name, name_bytes);
    record[is_older ? size - 1 : head_bytes] = entry->type;

    g_byte_array_append(records, record, (unsigned)size);
}

/* As many as fit, from `position` on, which it advances. Equal positions stay together. */
static GByteArray *pack(const GPtrArray *entries, const lp_syscall *call, uint64_t *position)
{
    GByteArray *records = g_byte_array_new();
    uint64_t start = *position;
    unsigned whole_bytes = 0;

    for (unsigned i = 0; i < entries->len; i++) {
        uint64_t own = position_of(entries->pdata[i]);
        if (own < start)
            continue;
        append_record(records, entries->pdata[i], call->number != SYS_getdents64);
        if (records->len > (unsigned)call->given[2])
            break;

        if (i + 1 == entries->len || position_of(entries->pdata[i + 1]) != own) {
            whole_bytes = records->len;
            *position = own + 1;
        }
    }
    return g_byte_array_set_size(records, whole_bytes);
}

int lp_answer_getdents(const lp_overlay *overlay, const lp_location *folder, lp_syscall *call)
{
    /* Unchanged folders are ours too, since they may change between two calls. */
    if (!S_ISDIR(folder->real_mode) || folder->is_exempt)
        return 0;

    g_autoptr(GPtrArray) entries = lp_overlay_list(overlay, folder);
    if (!entries)
        return errno;
    g_ptr_array_sort(entries, compare_positions);

    uint64_t position = offset_of(call);
    g_autoptr(GByteArray) records = pack(entries, call, &position);
    gboolean has_more = entries->len && position_of(entries->pdata[entries->len - 1]) >= position;
    if (records->len == 0 && has_more)
        return EINVAL;
    if (lp_syscall_poke(call, call->given[1], records->data, records->len) != records->len)
        return EFAULT;

    lp_syscall_answer(call, records->len);
    call->number = SYS_lseek;
    call->arguments[1] = position;
    call->arguments[2] = SEEK_SET;
    return 0;
}

int lp_answer_getcwd(const lp_overlay *overlay, lp_syscall *call)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", call->tid);
    g_autofree char *inner = g_file_read_link(link, NULL);
    const char *outer = inner ? lp_overlay_outer_path(overlay->scratch_dir, inner) : NULL;
    if (outer == inner)
        return 0;

    size_t size = strlen(outer) + 1;
    if (size > call->given[1])
        return ERANGE;
    if (lp_syscall_poke(call, call->given[0], outer, size) != size)
        return EFAULT;

    lp_syscall_answer(call, (long)size);
    return 0;
}
