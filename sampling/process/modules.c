#include "sampling/process/modules.h"

#include "recording/files.h"
#include "sampling/process/copies.h"
#include "sampling/process/edits.h"
#include "sampling/process/keeper.h"
#include "sampling/process/memory_image.h"
#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/source_file.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct lp_module {
    uint64_t id; /* 0 until it is used */
    char *path, *build_id;
    lp_keepsake file;
    gboolean in_kernel, has_sought_unwinder, is_watched, is_from_memory;
    gboolean is_scratch; /* a temporary file that is not known to be a binary */
    lp_unwinder *unwinder;
};

struct lp_modules {
    lp_writer *writer;
    char *files_dir;
    lp_keeping keeping;
    const char *symfs;
    GHashTable *build_ids; /* of another machine's binaries; NULL for our own */
    GPtrArray *all;
    GHashTable *by_identity;
    uint64_t used;
    lp_keeper *keeper; /* these are NULL until a module needs them */
    lp_edits *edits;
};

static void free_module(void *data)
{
    lp_module *module = data;
    g_clear_pointer(&module->unwinder, lp_unwinder_close);
    if (module->file.fd >= 0)
        close(module->file.fd);
    g_free(module->path);
    g_free(module->build_id);
    g_free(module->file.kept);
    g_clear_error(&module->file.failure);
    g_free(module);
}

lp_modules *lp_modules_new(lp_writer *writer, const char *files_dir)
{
    lp_modules *modules = g_new(lp_modules, 1);
    *modules = (lp_modules){
        .writer = writer,
        .files_dir = g_strdup(files_dir),
        .all = g_ptr_array_new_with_free_func(free_module),
        .by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return modules;
}

void lp_modules_free(lp_modules *modules)
{
    lp_modules_collect(modules, TRUE);
    g_hash_table_unref(modules->by_identity);
    g_ptr_array_unref(modules->all);
    g_free(modules->files_dir);
    g_free(modules);
}

void lp_modules_set_keeping(lp_modules *modules, const lp_keeping *keeping)
{
    modules->keeping = *keeping;
}

static lp_module *add_module(lp_modules *modules, const char *identity, const char *path, int fd)
{
    lp_module *module = g_new0(lp_module, 1);
    module->path = g_strdup(path);
    module->file = (lp_keepsake){.fd = fd, .path = module->path, .owner = module};
    if (fd >= 0 && fstat(fd, &module->file.status) == 0)
        module->build_id = lp_elf_build_id(fd);
    g_ptr_array_add(modules->all, module);
    g_hash_table_insert(modules->by_identity, g_strdup(identity), module);
    return module;
}

lp_module *lp_modules_named(lp_modules *modules, const char *name)
{
    lp_module *known = g_hash_table_lookup(modules->by_identity, name);
    return known ? known : add_module(modules, name, name, -1);
}

lp_module *lp_modules_in_kernel(lp_modules *modules, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *end = strstr(base, ".ko");
    g_autofree char *name = end ? g_strdup_printf("[%.*s]", (int)(end - base), base)
                            : *path == '[' && !g_str_has_prefix(path, "[kernel")
                                ? g_strdup(path)
                                : g_strdup("[kernel.kallsyms]");
    lp_module *module = lp_modules_named(modules, g_strdelimit(name, "-", '_'));
    module->in_kernel = TRUE;
    return module;
}

void lp_modules_from_elsewhere(lp_modules *modules, const char *symfs, GHashTable *build_ids)
{
    modules->symfs = symfs;
    modules->build_ids = build_ids;
}

const GPtrArray *lp_modules_all(const lp_modules *modules)
{
    return modules->all;
}

gboolean lp_modules_are_local(const lp_modules *modules)
{
    return !modules->build_ids;
}

/* Every process of our word size has the same one as we. Its section table comes last. */
static int open_own_vdso(void)
{
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0 && write(fd, image, image->e_shoff + image->e_shnum * image->e_shentsize) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Where the user has said that it is, a file without a known build ID is `trusted`. */
static gboolean is_the_mapped_file(int fd, const lp_mapped_file *file, gboolean trusted)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return FALSE;
    g_autofree char *build_id = file->build_id ? lp_elf_build_id(fd) : NULL;
    /* The device is not compared: overlay and btrfs show stat another one than the kernel's. */
    return file->build_id ? g_strcmp0(build_id, file->build_id) == 0
                          : trusted || status.st_ino == file->inode;
}

static int open_first(char *const *candidates, const lp_mapped_file *file, gboolean trusted)
{
    for (; *candidates; candidates++) {
        /* An imported file can name a device, and merely opening one can have effects. */
        if (!g_file_test(*candidates, G_FILE_TEST_IS_REGULAR))
            continue;
        int fd = open(*candidates, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd >= 0 && is_the_mapped_file(fd, file, trusted))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static char *link_of_mapping(const lp_mapped_file *file)
{
    return g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid, file->start,
                           file->end);
}

/* A file that has lost its name can still be reached through its process: by a privileged user
 * always, and by others if it was only renamed, or if the process still has it open. */
static int open_through_process(const char *path, const lp_mapped_file *file)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    char *link = link_of_mapping(file);
    char *present_path = g_file_read_link(link, NULL);
    g_ptr_array_add(candidates, link);
    if (present_path)
        g_ptr_array_add(candidates, present_path);

    g_autofree char *deleted = g_strconcat(path, DELETED, NULL);
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", file->pid);
    g_autoptr(GDir) listing = g_dir_open(descriptors, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *descriptor = g_build_filename(descriptors, name, NULL);
        g_autofree char *target = g_file_read_link(descriptor, NULL);
        if (g_strcmp0(target, deleted) == 0)
            g_ptr_array_add(candidates, g_steal_pointer(&descriptor));
    }

    g_ptr_array_add(candidates, NULL);
    return open_first((char **)candidates->pdata, file, FALSE);
}

/* The last resort, if the deleted file is still what is mapped there. */
static int open_in_memory(const char *path, const lp_mapped_file *file)
{
    g_autofree char *link = link_of_mapping(file), *target = g_file_read_link(link, NULL);
    g_autofree char *deleted = g_strconcat(path, DELETED, NULL);
    if (g_strcmp0(target, deleted) != 0)
        return -1;

    int fd = lp_open_memory_image(file->pid, file->start, file->offset);
    if (fd < 0 || is_the_mapped_file(fd, file, TRUE))
        return fd;

    close(fd);
    return -1;
}

static int open_mapped_file(const lp_modules *modules, char *path, const lp_mapped_file *file)
{
    if (modules->symfs) {
        g_autofree char *base = g_path_get_basename(path);
        g_autofree char *deep = g_build_filename(modules->symfs, path, NULL);
        g_autofree char *flat = g_build_filename(modules->symfs, base, NULL);
        return open_first((char *[]){deep, flat, NULL}, file, TRUE);
    }
    if (!lp_modules_are_local(modules)) {
        g_autofree char *cached =
            file->build_id ? g_strdup_printf("%s/.debug/.build-id/%.2s/%s/elf", g_get_home_dir(),
                                             file->build_id, file->build_id + 2)
                           : NULL;
        return open_first((char *[]){path, cached, NULL}, file, FALSE);
    }
    /* In the process's own mount namespace; in ours, if it has ended; or already deleted. */
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", file->pid, path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", file->pid);
    int fd = open_first((char *[]){inside, path, program, NULL}, file, FALSE);
    return fd >= 0 ? fd : open_through_process(path, file);
}

static lp_module_record record_of(const lp_modules *modules, const lp_module *module,
                                  const char *kept)
{
    return (lp_module_record){.id = module->id,
                              .path = module->path,
                              .build_id = module->build_id,
                              .kept = kept,
                              .mtime_ns = lp_mtime_ns(&module->file.status),
                              .in_kernel = module->in_kernel,
                              .max_kept_bytes = modules->keeping.max_bytes};
}

static gboolean is_users_own(const lp_module *module)
{
    return *module->path == '/' && !lp_is_system_file(module->path) && !lp_module_is_probes(module);
}

static void watch_sources(lp_modules *modules, lp_module *module)
{
    gboolean is_wanted =
        modules->keeping.with_sources && module->file.fd >= 0 && is_users_own(module);
    if (!is_wanted || module->is_watched)
        return;

    module->is_watched = TRUE;
    if (!modules->edits)
        modules->edits = lp_edits_start(modules->files_dir);

    lp_module_record record = record_of(modules, module, NULL);
    if (modules->edits)
        lp_edits_watch(modules->edits, module->file.fd, &record);
}

/* The kernel has several names for memory without a file. */
static gboolean is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//", "[anon", "/anon_hugepage", "/dev/zero", "/SYSV"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return TRUE;
    return *path != '/' && *path != '[';
}

static gboolean is_binary(const lp_module *module)
{
    char magic[SELFMAG];
    gboolean has_magic =
        pread(module->file.fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    return has_magic || module->build_id;
}

static lp_module *module_of_file(lp_modules *modules, const lp_mapped_file *file)
{
    g_autofree char *path = g_strdup(file->path);
    gboolean is_deleted = g_str_has_suffix(path, DELETED);
    if (is_deleted)
        path[strlen(path) - strlen(DELETED)] = '\0';

    lp_mapped_file known = *file;
    if (!file->build_id && modules->build_ids)
        known.build_id = g_hash_table_lookup(modules->build_ids, file->path);
    file = &known;
    g_autofree char *identity = file->build_id
                                    ? g_strconcat(file->build_id, path, NULL)
                                    : g_strdup_printf("%" PRIu64 "%s", file->inode, path);
    lp_module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (module && !lp_keepsake_was_overwritten(&module->file))
        return module;

    int fd = open_mapped_file(modules, path, file);
    gboolean needs_memory = fd < 0 && lp_modules_are_local(modules);
    if (needs_memory)
        fd = open_in_memory(path, file);

    module = add_module(modules, identity, path, fd);
    module->is_from_memory = needs_memory && fd >= 0;
    if (!module->build_id)
        module->build_id = g_strdup(file->build_id);
    module->is_scratch = is_deleted && !is_binary(module);

    /* An open descriptor would keep its memory in use. */
    if (module->is_scratch && module->file.fd >= 0) {
        close(module->file.fd);
        module->file.fd = -1;
    }

    /* The program's own binary comes first, and may wait long for its first sample. */
    if (!modules->edits)
        watch_sources(modules, module);
    return module;
}

lp_module *lp_modules_mapped(lp_modules *modules, const lp_mapped_file *file)
{
    if (g_str_equal(file->path, "[vdso]") && file->start > UINT32_MAX &&
        lp_modules_are_local(modules)) {
        lp_module *known = g_hash_table_lookup(modules->by_identity, "own vdso");
        return known ? known : add_module(modules, "own vdso", file->path, open_own_vdso());
    }
    if (is_anonymous(file->path) && !lp_modules_are_local(modules)) {
        g_autofree char *as_in_perf = g_strdup_printf("[JIT] tid %d", file->pid);
        return lp_modules_named(modules, as_in_perf);
    }
    if (is_anonymous(file->path))
        return lp_modules_named(modules, LP_JIT_MODULE);
    if (file->path[0] == '[')
        return lp_modules_named(modules, file->path);

    /* Runtimes that may not write to their code fill it through a second mapping of a memfd. */
    lp_module *module = module_of_file(modules, file);
    gboolean is_generated = module->is_scratch && g_str_has_prefix(file->path, "/memfd:");
    if (is_generated && lp_modules_are_local(modules))
        return lp_modules_named(modules, LP_JIT_MODULE);
    return module;
}

gboolean lp_module_image(const lp_module *module, uint64_t offset, uint64_t length, lp_image *image)
{
    /* Opening the module has initialised libelf. */
    g_autoptr(Elf) elf = module->file.fd >= 0 ? elf_begin(module->file.fd, ELF_C_READ, NULL) : NULL;
    *image = (lp_image){.start = UINT64_MAX};
    gboolean found = FALSE;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        image->start = MIN(image->start, segment.p_vaddr);
        image->end = MAX(image->end, segment.p_vaddr + segment.p_memsz);
        if (!found && segment.p_flags & PF_X && offset < segment.p_offset + segment.p_filesz &&
            segment.p_offset < offset + length) {
            image->mapped_address = segment.p_vaddr - segment.p_offset + offset;
            found = TRUE;
        }
    }
    return found;
}

void lp_modules_skip_ids(lp_modules *modules, uint64_t first_free)
{
    modules->used = first_free - 1;
}

static void describe(const lp_modules *modules, const lp_module *module, const char *kept)
{
    lp_module_record record = record_of(modules, module, kept);
    lp_writer_put(modules->writer, LP_MODULE, &record);
}

uint64_t lp_modules_use(lp_modules *modules, lp_module *module)
{
    if (module->id)
        return module->id;
    module->id = ++modules->used;
    module->file.build_id = module->build_id;

    /* Named ahead where possible, in case we are killed between the copy and the next chunk. */
    g_autofree char *expected = lp_keepsake_name(&module->file);
    describe(modules, module, expected);
    if (module->file.fd < 0)
        return module->id;

    if (module->is_from_memory)
        lp_writer_note(modules->writer, LP_ON_NAMES, LP_REMARK,
                       "%s was deleted before it could be opened, so only its exported functions "
                       "have names; for lines, have the program keep the file, or keep it open.",
                       module->path);

    if (!modules->keeper)
        modules->keeper = lp_keeper_new(modules->files_dir, modules->keeping.max_bytes);
    lp_keeper_add(modules->keeper, &module->file);
    watch_sources(modules, module);
    return module->id;
}

/* Only at the end, since a later copy may take the room of an earlier one. */
static void tell_what_is_left_out(const lp_modules *modules)
{
    for (unsigned i = 0; modules->keeping.warn && i < modules->all->len; i++) {
        const lp_module *module = modules->all->pdata[i];
        if (!module->file.is_own_copy || !is_users_own(module))
            continue;

        unsigned lacks = lp_copy_lacks(modules->files_dir, module->file.kept);
        if (module->file.embeds_source)
            lacks &= ~LP_PART_DWARF;
        if (!lacks)
            continue;

        g_autofree char *message = g_strdup_printf(
            "--max-size leaves no room for %s of %s, so reports need the original as it is",
            lp_trim_parts_text(lacks), module->path);
        modules->keeping.warn(message);
    }
}

void lp_modules_collect(lp_modules *modules, gboolean wait)
{
    if (wait && modules->keeper)
        lp_keeper_wait(modules->keeper);
    if (wait)
        g_clear_pointer(&modules->edits, lp_edits_finish);
    if (!modules->keeper)
        return;

    for (const lp_keepsake *file; (file = lp_keeper_take(modules->keeper));) {
        describe(modules, file->owner, file->kept);
        if (file->failure)
            lp_writer_note(modules->writer, LP_ON_NAMES, LP_REMARK,
                           "The recording has no copy of %s (%s), so its names are lost if it is "
                           "rebuilt or moved.",
                           file->path, file->failure->message);
    }

    if (wait) {
        g_clear_pointer(&modules->keeper, lp_keeper_free);
        tell_what_is_left_out(modules);
    }
}

lp_unwinder *lp_module_unwinder(lp_module *module)
{
    if (!module->has_sought_unwinder)
        module->unwinder = lp_unwinder_open(module->file.fd);
    module->has_sought_unwinder = TRUE;
    return module->unwinder;
}

gboolean lp_module_is_generated(const lp_module *module)
{
    return g_str_equal(module->path, LP_JIT_MODULE) || g_str_has_prefix(module->path, "[JIT]");
}

gboolean lp_module_is_scratch(const lp_module *module)
{
    return module->is_scratch || lp_module_is_generated(module);
}

int lp_module_fd(const lp_module *module)
{
    return module->file.fd;
}

gboolean lp_module_was_overwritten(const lp_module *module)
{
    return lp_keepsake_was_overwritten(&module->file);
}

const char *lp_module_path(const lp_module *module)
{
    return module->path;
}

gboolean lp_module_is_libc(const lp_module *module)
{
    return strstr(module->path, "/libc.so") || strstr(module->path, "/libc-") ||
           strstr(module->path, "/libpthread");
}

gboolean lp_module_is_probes(const lp_module *module)
{
    const char *name = strrchr(module->path, '/');

    return name && g_str_has_prefix(name, "/liblastprof-");
}
