#include "probes/mpi/call.h"

enum { RECENT_BITS = 6 };

typedef struct {
    const lp_account *site;
    uint64_t detail; /* an lp_mpi_subject without its call */
    lp_account *account;
} finer_account;

static LP_PER_THREAD finer_account recent[1 << RECENT_BITS];

lp_mpi_shape lp_mpi_shapes[LP_MPI_ROWS];

void lp_mpi_read_shapes(void)
{
    static const struct {
        lp_mpi_kind kind;
        char letters[16];
    } rows[LP_MPI_ROWS] = {
#define LP_CALL(name, lower, kind, count, letters) {LP_KIND_##kind, letters},
#define LP_LARGE LP_CALL
#include "probes/mpi/calls.def"
    };

    for (unsigned row = 0; row < LP_MPI_ROWS; row++) {
        lp_mpi_shapes[row].kind = rows[row].kind;
        for (unsigned i = 0; rows[row].letters[i]; i++)
            lp_mpi_shapes[row].positions[(unsigned char)rows[row].letters[i]] = i + 1;
    }
}

#define FIRST_1(F) F(0)
#define FIRST_2(F) FIRST_1(F), F(1)
#define FIRST_3(F) FIRST_2(F), F(2)
#define FIRST_4(F) FIRST_3(F), F(3)
#define FIRST_5(F) FIRST_4(F), F(4)
#define FIRST_6(F) FIRST_5(F), F(5)
#define FIRST_7(F) FIRST_6(F), F(6)
#define FIRST_8(F) FIRST_7(F), F(7)
#define FIRST_9(F) FIRST_8(F), F(8)
#define FIRST_10(F) FIRST_9(F), F(9)
#define FIRST_11(F) FIRST_10(F), F(10)
#define FIRST_12(F) FIRST_11(F), F(11)
#define FIRST_13(F) FIRST_12(F), F(12)
#define FIRST_14(F) FIRST_13(F), F(13)
#define FIRST_15(F) FIRST_14(F), F(14)

#define TYPE(index) lp_word
#define ARGUMENT(index) arguments[index]
#define WITH(count)                                                                                \
    case count:                                                                                    \
        return ((int (*)(FIRST_##count(TYPE)))function)(FIRST_##count(ARGUMENT))

int lp_mpi_invoke(void *function, unsigned count, const lp_word *arguments)
{
    switch (count) {
        WITH(1);
        WITH(2);
        WITH(3);
        WITH(4);
        WITH(5);
        WITH(6);
        WITH(7);
        WITH(8);
        WITH(9);
        WITH(10);
        WITH(11);
        WITH(12);
        WITH(13);
        WITH(14);
        WITH(15);
    default:
        __builtin_unreachable();
    }
}

void lp_mpi_open_call(lp_mpi_call *call, uint64_t caller)
{
    lp_mpi_subject subject = {.call = call->entry->row};
    call->site = lp_account_at(LP_PROBE_MPI, caller, subject.word);
}

static void set_entered(lp_account *site, uint64_t time_ns)
{
    if (LP_LIKELY(site))
        atomic_store_explicit(&site->values[LP_ENTERED_VALUE], time_ns, memory_order_relaxed);
}

int lp_mpi_pass_on(lp_mpi_call *call)
{
    uint64_t entry_ns = lp_read_clock(&lp_thread_clock);
    set_entered(call->site, entry_ns);

    int code = lp_mpi_invoke(call->real, call->entry->argument_count, call->arguments);

    uint64_t exit_ns = lp_read_clock(&lp_thread_clock);
    set_entered(call->site, 0);
    call->span.entry_ns = entry_ns;
    call->span.exit_ns = exit_ns > entry_ns ? exit_ns : entry_ns;

    if (code)
        lp_mpi_book_plainly(call);
    return code;
}

static unsigned size_class_of(uint64_t bytes)
{
    if (bytes == LP_NO_SIZE)
        return 0;
    if (bytes <= 1)
        return 1 + bytes;
    return 2 + 64 - __builtin_clzll(bytes - 1);
}

lp_account *lp_mpi_account(const lp_account *site, uint32_t peer, uint64_t size_bytes)
{
    if (!site)
        return NULL;

    lp_mpi_subject detail = {.peer_from_1 = peer + 1, .size_class = size_class_of(size_bytes)};
    uint64_t hash = lp_mpi_mix(detail.word, (uintptr_t)site);
    finer_account *known = &recent[hash >> (64 - RECENT_BITS)];

    if (!LP_LIKELY(known->site == site && known->detail == detail.word))
        *known = (finer_account){site, detail.word,
                                 lp_account_beside(site, site->subject | detail.word)};
    return known->account;
}

lp_account *lp_mpi_book(lp_mpi_call *call, uint32_t peer, uint64_t size_bytes)
{
    bool is_plain = peer == LP_NO_PEER && size_bytes == LP_NO_SIZE;
    lp_account *account = is_plain ? call->site : lp_mpi_account(call->site, peer, size_bytes);

    lp_mpi_add(account, LP_COUNT_VALUE, 1);
    lp_mpi_add(account, LP_TIME_VALUE, 2 * (call->span.exit_ns - call->span.entry_ns));
    return call->span.account = account;
}
