#include "sampling/process/remapping.h"

#include "symbols/elf/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

enum { COMPARED_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };

/* Of a process's memory to a binary's code. */
typedef enum { SAME, DIFFERENT, BLANK, UNREADABLE } likeness;

static ssize_t read_memory(pid_t pid, void *into, size_t size, uint64_t address)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;

    ssize_t count = pread(fd, into, size, (off_t)address);
    close(fd);
    return count;
}

/* Zeros say nothing, as the copy may be under way. A few words differ by relocations. */
static likeness compare_with_file(pid_t pid, const lp_mapping *code)
{
    size_t size = MIN(code->end - code->start, COMPARED_BYTES);
    g_autofree uint32_t *in_memory = g_malloc(size), *in_file = g_malloc(size);
    ssize_t memory_bytes = read_memory(pid, in_memory, size, code->start);
    ssize_t file_bytes = pread(lp_module_fd(code->module), in_file, size, (off_t)code->offset);
    if (memory_bytes <= 0 || file_bytes <= 0)
        return UNREADABLE;

    size_t filled = 0, equal = 0;
    for (size_t i = 0; i < MIN(memory_bytes, file_bytes) / sizeof(uint32_t); i++) {
        filled += in_memory[i] != 0;
        equal += in_memory[i] != 0 && in_memory[i] == in_file[i];
    }

    if (filled == 0)
        return BLANK;
    return equal >= filled - filled / 8 ? SAME : DIFFERENT;
}

static lp_mapping part_within(const lp_mapping *code, const lp_mapping *bounds)
{
    lp_mapping part = *code;
    part.start = MAX(code->start, bounds->start);
    part.end = MIN(code->end, bounds->end);
    part.offset += part.start - code->start;
    return part;
}

/* The kernel reports no unmapping, so `fresh` may just lie where an unloaded library was. If the
 * memory cannot tell, its place does: the program itself is never unloaded, and new memory does not
 * fit a library's code by chance. */
static gboolean holds_copy(const lp_modules *modules, pid_t pid, const lp_mapping *fresh,
                           const lp_mapping *old)
{
    lp_mapping part = part_within(old, fresh);
    likeness found = lp_modules_are_local(modules) ? compare_with_file(pid, &part) : UNREADABLE;
    if (found == SAME || found == DIFFERENT)
        return found == SAME;
    if (old->is_program)
        return TRUE;

    gboolean fits_exactly = fresh->start == old->start && fresh->end == old->end;
    gboolean is_inner_huge_pages = fresh->start >= old->start && fresh->end <= old->end &&
                                   (fresh->start | fresh->end) % HUGE_PAGE_BYTES == 0;
    return lp_module_is_generated(fresh->module) && (fits_exactly || is_inner_huge_pages);
}

static gboolean is_jitdump(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && g_str_has_prefix(name, "/jit-") && g_str_has_suffix(name, ".dump");
}

void lp_map_code(lp_thread *thread, lp_modules *modules, const lp_mapped_file *file,
                 lp_mapping *mapping)
{
    /* A runtime maps this file as code only to say where it is. */
    if (is_jitdump(file->path)) {
        lp_thread_set_jitdump(thread, file->path);
        mapping->module = lp_modules_named(modules, LP_JIT_MODULE);
        return;
    }

    const GArray *layer = lp_thread_layer(thread, LP_LAYER_CODE);
    mapping->module = lp_modules_mapped(modules, file);
    const lp_mapping *before = lp_layer_at(layer, mapping->start);
    gboolean is_program_again = before && before->is_program && before->module == mapping->module;
    gboolean is_first_file = layer->len == 0 && !lp_module_is_generated(mapping->module);
    mapping->is_program = is_first_file || is_program_again;

    g_autoptr(GArray) copied = g_array_new(FALSE, FALSE, sizeof(lp_mapping));
    for (const lp_mapping *old = lp_layer_from(layer, mapping->start);
         lp_module_is_scratch(mapping->module) && old && old->start < mapping->end;
         old = lp_layer_from(layer, old->end)) {
        if (lp_module_is_scratch(old->module) || !holds_copy(modules, file->pid, mapping, old))
            continue;
        lp_mapping part = part_within(old, mapping);
        g_array_append_val(copied, part);
    }

    lp_thread_map(thread, mapping);
    for (unsigned i = 0; i < copied->len; i++)
        lp_thread_map(thread, &g_array_index(copied, lp_mapping, i));
}

/* `bias` is what the binary's addresses have been moved by. */
static void restore_segments(lp_thread *thread, pid_t pid, const lp_mapping *copy,
                             lp_module *module, Elf *elf, uint64_t bias)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        lp_mapping code = {.start = bias + segment.p_vaddr,
                           .end = bias + segment.p_vaddr + segment.p_filesz,
                           .offset = segment.p_offset,
                           .module = module};
        lp_mapping part = part_within(&code, copy);
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || part.start >= part.end)
            continue;

        likeness found = compare_with_file(pid, &part);
        if (found == SAME || found == UNREADABLE)
            lp_thread_map(thread, &part);
    }
}

void lp_restore_code(lp_thread *thread, pid_t pid, const lp_mapping *copy,
                     const lp_mapping *neighbour)
{
    /* Opening the module has initialised libelf. */
    int fd = lp_module_fd(neighbour->module);
    g_autoptr(Elf) elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    uint64_t page_bytes = sysconf(_SC_PAGESIZE);

    /* Segments can share a page of the file, so the neighbour may be any of several. */
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        gboolean may_be_neighbour = segment.p_type == PT_LOAD &&
                                    neighbour->offset + page_bytes > segment.p_offset &&
                                    neighbour->offset < segment.p_offset + segment.p_filesz;
        uint64_t address = segment.p_vaddr - segment.p_offset + neighbour->offset;
        if (may_be_neighbour)
            restore_segments(thread, pid, copy, neighbour->module, elf, neighbour->start - address);
    }
}
