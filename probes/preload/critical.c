/* Waits at OpenMP's critical sections. The runtimes have no call that only tries to enter one, so
 * the threads in or before each are counted here. */
#include "probes/preload/accounts.h"

#include "probes/preload/startup.h"
#include <dlfcn.h>
#include <errno.h>

enum { SECTIONS = 1024 };

static struct {
    const void *_Atomic name;
    _Atomic uint32_t threads;
} sections[SECTIONS];

static _Atomic uint32_t threads_at_unnamed;

/* LLVM's runtime has GNU's entry points too, and they call its own. */
static LP_PER_THREAD bool is_in_runtime;

/* NULL if the table is full. */
static _Atomic uint32_t *threads_at(const void *name)
{
    for (unsigned i = 0; name && i < SECTIONS; i++) {
        unsigned at = ((uintptr_t)name / sizeof name + i) % SECTIONS;
        const void *known = sections[at].name;
        if ((!known && atomic_compare_exchange_strong(&sections[at].name, &known, name)) ||
            known == name)
            return &sections[at].threads;
    }
    return name ? NULL : &threads_at_unnamed;
}

/* The runtime may have come with a library that was loaded for itself alone, as Python does it.
 * The call that ends a section is often a function's last, and then the caller is not that
 * library, so both ends are looked up at the first start. */
static void find_both(lp_real ends[2], uint64_t caller)
{
    int saved = errno;
    lp_is_inside = true;
    for (int i = 1; i >= 0; i--) {
        Dl_info found;
        void *library = !lp_find_real(&ends[i]) && dladdr((void *)caller, &found)
                            ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        if (library)
            ends[i].address = dlsym(library, ends[i].name);
    }
    lp_is_inside = false;
    errno = saved;
}

/* Each of these functions takes at most four arguments, all in registers. */
typedef void (*entry)(const void *, intptr_t, const void *, intptr_t);

typedef struct {
    const void *first;
    intptr_t second;
    const void *third;
    intptr_t fourth;
} arguments;

static void call(const lp_real *real, arguments a)
{
    bool was_in_runtime = is_in_runtime;
    is_in_runtime = true;
    ((entry)real->address)(a.first, a.second, a.third, a.fourth);
    is_in_runtime = was_in_runtime;
}

static void enter(lp_real ends[2], const void *name, arguments a, uint64_t caller)
{
    if (!ends[0].address)
        find_both(ends, caller);
    bool is_measured = !is_in_runtime && lp_is_on(LP_PROBE_LOCKS);
    _Atomic uint32_t *threads = is_measured ? threads_at(name) : NULL;
    if (is_measured && !threads)
        lp_count_dropped();
    lp_account *account =
        threads && (*threads)++ > 0 ? lp_account_at(LP_PROBE_LOCKS, caller, (uintptr_t)name) : NULL;
    if (account)
        lp_add(account, LP_COUNT_VALUE, 1);
    LP_TIME_THIS_SCOPE(account);
    call(&ends[0], a);
}

static void leave(const lp_real *real, const void *name, arguments a)
{
    _Atomic uint32_t *threads =
        !is_in_runtime && lp_is_on(LP_PROBE_LOCKS) ? threads_at(name) : NULL;
    if (threads)
        (*threads)--;
    call(real, a);
}

static lp_real unnamed[] = {{NULL, "GOMP_critical_start"}, {NULL, "GOMP_critical_end"}};
static lp_real named[] = {{NULL, "GOMP_critical_name_start"}, {NULL, "GOMP_critical_name_end"}};
static lp_real of_llvm[] = {{NULL, "__kmpc_critical"}, {NULL, "__kmpc_end_critical"}};
static lp_real hinted[] = {{NULL, "__kmpc_critical_with_hint"}, {NULL, "__kmpc_end_critical"}};

LP_EXPORT void GOMP_critical_start(void)
{
    enter(unnamed, NULL, (arguments){0}, LP_CALLER);
}

LP_EXPORT void GOMP_critical_end(void)
{
    leave(&unnamed[1], NULL, (arguments){0});
}

LP_EXPORT void GOMP_critical_name_start(const void *name)
{
    enter(named, name, (arguments){.first = name}, LP_CALLER);
}

LP_EXPORT void GOMP_critical_name_end(const void *name)
{
    leave(&named[1], name, (arguments){.first = name});
}

LP_EXPORT void start_of_llvm(const void *place, int32_t thread,
                             const void *name) __asm__("__kmpc_critical");
LP_EXPORT void start_of_llvm(const void *place, int32_t thread, const void *name)
{
    enter(of_llvm, name, (arguments){place, thread, name, 0}, LP_CALLER);
}

LP_EXPORT void start_with_hint(const void *place, int32_t thread, const void *name,
                               uint32_t hint) __asm__("__kmpc_critical_with_hint");
LP_EXPORT void start_with_hint(const void *place, int32_t thread, const void *name, uint32_t hint)
{
    enter(hinted, name, (arguments){place, thread, name, hint}, LP_CALLER);
}

LP_EXPORT void end_of_llvm(const void *place, int32_t thread,
                           const void *name) __asm__("__kmpc_end_critical");
LP_EXPORT void end_of_llvm(const void *place, int32_t thread, const void *name)
{
    leave(of_llvm[1].address ? &of_llvm[1] : &hinted[1], name, (arguments){place, thread, name, 0});
}
