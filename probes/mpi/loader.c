#include "probes/mpi/loader.h"

#include <dlfcn.h>

typedef struct {
    uintptr_t address; /* or 0, to go by `skipped` */
    unsigned skipped;
    lp_loaded_object *found;
} search;

static int visit(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *data)
{
    search *s = data;
    lp_loaded_object object = {.base = info->dlpi_addr,
                               .start = UINTPTR_MAX,
                               .segments = info->dlpi_phdr,
                               .segment_count = info->dlpi_phnum,
                               .path = info->dlpi_name};

    for (unsigned i = 0; i < object.segment_count; i++) {
        const ElfW(Phdr) *segment = &object.segments[i];
        uintptr_t start = object.base + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (start < object.start)
            object.start = start;
        if (start + segment->p_memsz > object.end)
            object.end = start + segment->p_memsz;
    }

    bool is_wanted = s->address ? lp_object_holds(&object, s->address) : s->skipped-- == 0;
    if (is_wanted)
        *s->found = object;
    return is_wanted;
}

bool lp_object_at(uintptr_t address, lp_loaded_object *object)
{
    return address && dl_iterate_phdr(visit, &(search){.address = address, .found = object});
}

bool lp_nth_object(unsigned index, lp_loaded_object *object)
{
    return dl_iterate_phdr(visit, &(search){.skipped = index, .found = object});
}

bool lp_is_own_address(uintptr_t address)
{
    lp_loaded_object self;
    return lp_object_at((uintptr_t)lp_is_own_address, &self) && lp_object_holds(&self, address);
}

void *lp_symbol_under(const lp_loaded_object *object, const char *symbol)
{
    void *library = *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;

    void *address = dlsym(library, symbol);

    /* Not this library's own dlclose, which would forget all that is known about code. */
    int (*close_library)(void *) = dlsym(RTLD_NEXT, "dlclose");
    close_library(library);
    return lp_is_own_address((uintptr_t)address) ? NULL : address;
}

void *lp_symbol_for(const lp_loaded_object *object, const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    return address ? address : lp_symbol_under(object, symbol);
}

void *lp_symbol_anywhere(const char *symbol)
{
    void *address = NULL;
    lp_loaded_object object;

    for (unsigned i = 0; !address && lp_nth_object(i, &object); i++)
        address = lp_symbol_under(&object, symbol);
    return address;
}
