#include "probes/preload/startup.h"

#include "probes/preload/accounts.h"
#include "probes/preload/blocks.h"
#include "probes/preload/paths.h"
#include "probes/preload/shadow_stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static bool start_probes(void)
{
    return lp_join_board(LP_LEDGERS_VARIABLE) && lp_start_accounts() && lp_start_blocks() &&
           lp_start_paths() && lp_start_shadow_stacks();
}

uint32_t lp_start(void)
{
    static lp_lock lock;
    if (!environ || !lp_lock_take(&lock))
        return 0;
    if (lp_probes == UINT32_MAX) {
        int saved = errno;
        lp_is_inside = true;
        lp_probes = start_probes() ? lp_the_board->probes : 0;
        lp_is_inside = false;
        errno = saved;
    }
    lp_lock_release(&lock);
    return lp_probes;
}

/* The file whose definition the program gets; NULL if there is none. A program that only takes
 * the function's address has a stub for it, which is no definition. */
static const char *definer_of(const char *name)
{
    Dl_info found;
    const ElfW(Sym) *symbol = NULL;
    void *address = dlsym(RTLD_DEFAULT, name);
    return address && dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                   symbol->st_shndx != SHN_UNDEF
               ? found.dli_fname
               : NULL;
}

static void check_allocator(void)
{
    Dl_info self;
    const char *of_malloc = definer_of("malloc"), *of_new = definer_of("_Znwm");
    if (of_malloc && dladdr(&lp_unmeasured_probes, &self) &&
        strcmp(of_malloc, self.dli_fname) != 0) {
        /* Or the few functions that it lacks would pass for the whole heap. */
        lp_probes &= ~LP_PROBE_HEAP;
        return;
    }
    lp_unmeasured_probes = 0;
    if (of_new && !strstr(of_new, "libstdc++") && !strstr(of_new, "libc++"))
        lp_the_board->problems |= LP_PROBLEM_OWN_NEW;
}

__attribute__((constructor)) static void begin(void)
{
    int saved = errno;
    lp_find_all_reals();
    uint32_t probes = lp_start();
    lp_is_inside = true;
    if (probes & LP_PROBE_HEAP)
        check_allocator();
    /* The first call gives up a failed lookup's message, and the second frees it. */
    while (dlerror())
        continue;
    lp_is_inside = false;
    /* The seat tells the recorder that the library was loaded. */
    lp_ledger *ledger = probes ? lp_own_ledger() : NULL;
    if (ledger)
        ledger->unmeasured = lp_unmeasured_probes;
    errno = saved;
}
