#include "sampling/process/copies.h"

#include "recording/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_SUFFIX "-system"
#define NO_BYTES_LIMIT (UINT64_MAX / 2)

/* A binary stays whole if that costs no more than this. */
enum { MOST_NEEDLESS_BYTES = 1 << 20, NEEDLESS_SHARE_OF_LIMIT = 256 };

/* The most useful first. A system's binary can be read from its place until the next update. */
static const struct {
    gboolean of_system;
    unsigned part, after;
} wishes[] = {
    {FALSE, LP_PART_SYMBOLS, 0},
    {FALSE, LP_PART_CODE, LP_PART_SYMBOLS},
    {FALSE, LP_PART_DWARF, LP_PART_SYMBOLS},
    {TRUE, LP_PART_SYMBOLS, 0},
    {TRUE, LP_PART_CODE, LP_PART_SYMBOLS},
    {TRUE, LP_PART_DWARF, LP_PART_SYMBOLS},
    {FALSE, LP_PART_LOCATIONS, LP_PART_DWARF},
    {TRUE, LP_PART_LOCATIONS, LP_PART_DWARF},
    {FALSE, LP_PART_REST, LP_WHOLE_FILE & ~LP_PART_REST},
    {TRUE, LP_PART_REST, LP_WHOLE_FILE & ~LP_PART_REST},
};

char *lp_copy_name(const char *identity, const char *path)
{
    gboolean is_vdso = path[0] == '[';
    return g_strconcat(identity, is_vdso || lp_is_system_file(path) ? SYSTEM_SUFFIX : "", NULL);
}

typedef struct {
    lp_copy_plan *plan;
    int64_t bytes; /* that the part adds */
} request;

static int smallest_first(const void *left, const void *right)
{
    const request *a = left, *b = right;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

void lp_plan_copies(lp_copy_plan *plans, unsigned count, uint64_t max_bytes)
{
    int64_t room = (int64_t)MIN(max_bytes, NO_BYTES_LIMIT);
    int64_t most_needless = MIN(room / NEEDLESS_SHARE_OF_LIMIT, MOST_NEEDLESS_BYTES);
    for (unsigned i = 0; i < count; i++)
        plans[i].parts = 0;

    for (size_t w = 0; w < G_N_ELEMENTS(wishes); w++) {
        unsigned part = wishes[w].part, after = wishes[w].after;
        g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(request));
        for (lp_copy_plan *plan = plans; plan < plans + count; plan++) {
            request asked = {plan,
                             (int64_t)(plan->sizes[plan->parts | part] - plan->sizes[plan->parts])};
            gboolean is_its_turn =
                plan->of_system == wishes[w].of_system && (plan->parts & after) == after;
            gboolean is_wasteful = part == LP_PART_REST && asked.bytes > most_needless;
            if (is_its_turn && !is_wasteful)
                g_array_append_val(requests, asked);
        }

        g_array_sort(requests, smallest_first);
        for (unsigned i = 0; i < requests->len; i++) {
            request asked = g_array_index(requests, request, i);
            if (asked.bytes > room)
                break;
            asked.plan->parts |= part;
            room -= asked.bytes;
        }
    }
}

static lp_copy_plan plan_for(const lp_trim *trim, const char *name)
{
    lp_copy_plan plan = {.of_system = g_str_has_suffix(name, SYSTEM_SUFFIX)};
    for (unsigned parts = 0; parts <= LP_WHOLE_FILE; parts++)
        plan.sizes[parts] = lp_trim_size(trim, parts);
    return plan;
}

static int open_copy(const char *files_dir, const char *name)
{
    g_autofree char *path = g_build_filename(files_dir, name, NULL);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static lp_copy_plan plan_for_copy(const char *files_dir, const char *name)
{
    int fd = open_copy(files_dir, name);
    if (fd < 0)
        return (lp_copy_plan){0};

    g_autoptr(lp_trim) trim = lp_trim_open(fd);
    lp_copy_plan plan = plan_for(trim, name);
    close(fd);
    return plan;
}

/* If that fails, the copy stays as it was. */
static void shrink(const char *files_dir, const char *name, unsigned parts)
{
    int fd = open_copy(files_dir, name);
    if (fd < 0)
        return;

    g_autoptr(lp_trim) trim = lp_trim_open(fd);
    g_autoptr(lp_draft) draft = lp_draft_again(files_dir, name, NULL);
    if (draft)
        lp_draft_publish(draft, lp_trim_write(trim, parts, draft->fd, lp_copy_range), NULL);
    close(fd);
}

/* Trims the copies that are there, so that they fit together with `added`, whose parts it chooses.
 * Returns whether they fitted as they were. */
static gboolean make_room(const char *files_dir, uint64_t max_bytes, lp_copy_plan *added)
{
    lp_plan_copies(added, 1, max_bytes);
    g_autoptr(GArray) files = lp_kept_files(files_dir);
    if (lp_kept_bytes(files) + added->sizes[added->parts] <= max_bytes)
        return TRUE;

    g_autofree lp_copy_plan *plans = g_new(lp_copy_plan, files->len + 1);
    for (unsigned i = 0; i < files->len; i++)
        plans[i] = plan_for_copy(files_dir, g_array_index(files, lp_kept_file, i).name);
    plans[files->len] = *added;
    lp_plan_copies(plans, files->len + 1, max_bytes);
    added->parts = plans[files->len].parts;

    for (unsigned i = 0; i < files->len; i++)
        if (plans[i].sizes[plans[i].parts] < plans[i].sizes[LP_WHOLE_FILE])
            shrink(files_dir, g_array_index(files, lp_kept_file, i).name, plans[i].parts);
    return FALSE;
}

gboolean lp_write_copy(const char *files_dir, uint64_t max_bytes, const char *name,
                       const lp_trim *binary, int to)
{
    lp_copy_plan plan = plan_for(binary, name);
    make_room(files_dir, max_bytes ? max_bytes : NO_BYTES_LIMIT, &plan);
    return lp_trim_write(binary, plan.parts, to, lp_copy_range);
}

gboolean lp_write_fitting_copy(uint64_t max_bytes, const char *name, const lp_trim *binary, int to)
{
    lp_copy_plan plan = plan_for(binary, name);
    lp_plan_copies(&plan, 1, max_bytes ? max_bytes : NO_BYTES_LIMIT);
    return lp_trim_write(binary, plan.parts, to, lp_copy_range);
}

void lp_settle_copies(const char *files_dir, uint64_t max_bytes)
{
    /* Two ranks that trim one copy at once may leave the larger of their results. */
    enum { MOST_ROUNDS = 3 };
    for (unsigned round = 0; max_bytes && round < MOST_ROUNDS; round++)
        if (make_room(files_dir, max_bytes, &(lp_copy_plan){0}))
            return;
}

unsigned lp_copy_lacks(const char *files_dir, const char *name)
{
    g_autofree char *path = g_build_filename(files_dir, name, NULL);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 0)
        return LP_WHOLE_FILE;

    g_autoptr(Elf) copy = lp_elf_open(path, NULL);
    return copy ? lp_trim_lacks(copy) : 0;
}
