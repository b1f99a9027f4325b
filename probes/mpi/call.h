/* One call that is being measured: its arguments, its way into MPI, and its accounts.
 *
 * Each place has an account for each kind of call. Whatever has a peer or a size goes to a finer
 * account beside that, which is opened when it is first needed. */
#pragma once

#include "probes/mpi/communicators.h"
#include "probes/mpi/observer.h"
#include "probes/preload/accounts.h"

#define LP_NO_SIZE UINT64_MAX

/* For a function of inner loops: all that it calls is inlined, unless that is marked noinline. */
#define LP_FREQUENT __attribute__((flatten))

typedef struct {
    uint8_t kind;
    uint8_t positions[LP_ARG_LETTERS]; /* from 1 */
} lp_mpi_shape;

/* By row. */
extern lp_mpi_shape lp_mpi_shapes[LP_MPI_ROWS];

/* Called once. */
void lp_mpi_read_shapes(void);

typedef struct {
    const lp_mpi_entry *entry;
    const lp_mpi_shape *shape;
    lp_word *arguments;
    void *real;
    lp_account *site; /* NULL if the ledger is full */
    lp_mpi_span span; /* its account is NULL until the call is booked, and if `site` is */
} lp_mpi_call;

static inline bool lp_mpi_has(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return call->shape->positions[letter] != 0;
}

static inline lp_word *lp_mpi_argument(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return &call->arguments[call->shape->positions[letter] - 1];
}

static inline int lp_mpi_int(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return (int)*lp_mpi_argument(call, letter);
}

static inline void *lp_mpi_pointer(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return (void *)*lp_mpi_argument(call, letter);
}

static inline lp_mpi_handle lp_mpi_handle_in(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return *lp_mpi_argument(call, letter) & lp_mpi.handle_mask;
}

/* The handle that an argument points to. */
static inline lp_mpi_handle lp_mpi_handle_behind(const lp_mpi_call *call, lp_mpi_letter letter)
{
    return lp_mpi_handle_at(lp_mpi_pointer(call, letter), 0);
}

static inline int64_t lp_mpi_count(const lp_mpi_call *call, lp_mpi_letter letter)
{
    lp_word word = *lp_mpi_argument(call, letter);
    return call->entry->is_large ? (int64_t)word : (int)word;
}

static inline uint64_t lp_mpi_bytes_in(const lp_mpi_call *call, lp_mpi_letter count,
                                       lp_mpi_letter type)
{
    return lp_mpi_bytes(lp_mpi_count(call, count), lp_mpi_handle_in(call, type));
}

static inline lp_mpi_comm *lp_mpi_comm_in(const lp_mpi_call *call)
{
    return lp_mpi_comm_of(LP_COMMUNICATOR, lp_mpi_handle_in(call, LP_ARG_COMM));
}

/* Gives the call that room for its statuses, if the program ignores them. Returns where they go. */
static inline void *lp_mpi_ensure_status(lp_mpi_call *call, void *room)
{
    lp_word *status = lp_mpi_argument(call, LP_ARG_STATUS);

    if (*status == lp_mpi.status_ignore)
        *status = (lp_word)room;
    return (void *)*status;
}

int lp_mpi_invoke(void *function, unsigned count, const lp_word *arguments);

/* Finds its site. */
void lp_mpi_open_call(lp_mpi_call *call, uint64_t caller);

/* Makes the call and times it. If it fails, it is booked here, and the handler has no more to do.
 */
int lp_mpi_pass_on(lp_mpi_call *call);

/* The calling thread's account beside a site, which may be another thread's; NULL if `site` is. */
lp_account *lp_mpi_account(const lp_account *site, uint32_t peer, uint64_t size_bytes);

/* Counts the call and its time, once. Returns the account, or NULL. */
lp_account *lp_mpi_book(lp_mpi_call *call, uint32_t peer, uint64_t size_bytes);

static inline void lp_mpi_book_plainly(lp_mpi_call *call)
{
    lp_mpi_book(call, LP_NO_PEER, LP_NO_SIZE);
}

/* The account may be NULL. */
static inline void lp_mpi_add(lp_account *account, unsigned value, uint64_t amount)
{
    if (LP_LIKELY(account))
        lp_add(account, value, amount);
}

static inline void lp_mpi_add_message(lp_account *account, uint64_t bytes)
{
    lp_mpi_add(account, LP_MESSAGES_VALUE, 1);
    lp_mpi_add(account, LP_SENT_VALUE, bytes);
}

/* Tells one of the observer's hooks, if the call and the message are known well enough. */
static inline void lp_mpi_tell(void (*hook)(const lp_mpi_span *, const lp_mpi_message *),
                               const lp_mpi_call *call, const lp_mpi_message *message)
{
    if (LP_LIKELY(call->span.account && message->communicator && message->peer != LP_NO_PEER))
        hook(&call->span, message);
}

/* A size of 0 says that its ranks are not known. */
static inline void lp_mpi_tell_collective(const lp_mpi_call *call,
                                          const lp_mpi_collective *collective)
{
    if (LP_LIKELY(call->span.account && collective->size))
        lp_mpi_observe_collective(&call->span, collective);
}
