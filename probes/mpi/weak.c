#include "probes/mpi/weak.h"

#include "probes/mpi/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const ElfW(Rela) * rows;
    size_t count;
    size_t relative_count; /* these come first, and have no symbol */
    const ElfW(Sym) * symbols;
    const char *names;
} relocations;

static const ElfW(Phdr) * segment_of(const lp_loaded_object *object, unsigned type)
{
    for (unsigned i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

/* The loader adds the base to these pointers only if the dynamic section is writable. */
static const void *pointer_in(const lp_loaded_object *object, const ElfW(Dyn) * entry)
{
    uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(lp_object_holds(object, address) ? address : object->base + address);
}

static relocations relocations_of(const lp_loaded_object *object)
{
    relocations found = {0};
    const ElfW(Phdr) *dynamic = segment_of(object, PT_DYNAMIC);
    if (!dynamic)
        return found;

    for (const ElfW(Dyn) *entry = (void *)(object->base + dynamic->p_vaddr); entry->d_tag;
         entry++) {
        if (entry->d_tag == DT_RELA)
            found.rows = pointer_in(object, entry);
        else if (entry->d_tag == DT_RELASZ)
            found.count = entry->d_un.d_val / sizeof *found.rows;
        else if (entry->d_tag == DT_RELACOUNT)
            found.relative_count = entry->d_un.d_val;
        else if (entry->d_tag == DT_SYMTAB)
            found.symbols = pointer_in(object, entry);
        else if (entry->d_tag == DT_STRTAB)
            found.names = pointer_in(object, entry);
    }
    return found;
}

static bool is_writable_at_first(const lp_loaded_object *object, uintptr_t address)
{
    for (unsigned i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        bool holds = address - object->base - segment->p_vaddr < segment->p_memsz;
        if (segment->p_type == PT_LOAD && holds)
            return segment->p_flags & PF_W;
    }
    return false;
}

/* After relocating, the loader protects the pages of PT_GNU_RELRO, but for a partial last one. */
static void clear(const lp_loaded_object *object, uintptr_t *slot)
{
    uintptr_t page_bytes = sysconf(_SC_PAGESIZE), page = (uintptr_t)slot & -page_bytes;
    const ElfW(Phdr) *relro = segment_of(object, PT_GNU_RELRO);
    uintptr_t start = relro ? object->base + relro->p_vaddr : 0;
    uintptr_t end = relro ? start + relro->p_memsz : 0;
    bool is_protected = page >= (start & -page_bytes) && page < (end & -page_bytes);

    if (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = 0;
    if (is_protected)
        mprotect((void *)page, page_bytes, PROT_READ);
}

static void unbind_in(const lp_loaded_object *object)
{
    relocations all = relocations_of(object);
    if (!all.rows || !all.symbols || !all.names)
        return;

    for (size_t i = all.relative_count; i < all.count; i++) {
        const ElfW(Sym) *symbol = &all.symbols[ELF64_R_SYM(all.rows[i].r_info)];
        const char *name = all.names + symbol->st_name;
        bool is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF;
        if (!is_weak || !strcasestr(name, "mpi_"))
            continue;

        uintptr_t *slot = (uintptr_t *)(object->base + all.rows[i].r_offset);
        if (is_writable_at_first(object, (uintptr_t)slot) && lp_is_own_address(*slot) &&
            !lp_symbol_for(object, name))
            clear(object, slot);
    }
}

__attribute__((noinline)) void lp_mpi_unbind_weak_references(void)
{
    int saved = errno;
    lp_loaded_object object;

    for (unsigned i = 0; lp_nth_object(i, &object); i++)
        unbind_in(&object);

    while (dlerror())
        continue;
    errno = saved;
}
