#include "probes/preload/accounts.h"

#include "probes/preload/trails.h"
#include "probes/preload/walk_budget.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PLACES = 2 * LP_MAX_ACCOUNTS, TEXTS = 1 << 18, RECENT = 32 };

/* Only one walk in so many leaves a trail, which keeps the room for the stacks that recur. */
enum { WALKS_PER_TRAIL = 17 };

/* Stacks leave the rest of the ledger to call sites, so that no event is lost for their sake. */
enum { STACK_ACCOUNTS = LP_MAX_ACCOUNTS / 4 * 3, STACK_WORDS = LP_LEDGER_WORDS / 4 * 3 };

/* In the probe of a trail's key: the walk ends at the call site. */
enum { ONLY_SITE = 1 << 30 };

/* Both tables hold indexes from 1, and are never more than half full. */
static struct LP_PER_PROCESS {
    _Atomic uint32_t accounts[PLACES], texts[TEXTS];
    _Atomic uint32_t thread_count, text_count;
} own;

static LP_PER_THREAD struct {
    const lp_ledger *ledger; /* a child never maps its own where its parent's still is */
    uint32_t tid, number, walks;
    lp_account *recent[RECENT]; /* of calls that needed no walk */
} thread;

LP_PER_THREAD lp_clock lp_thread_clock;

bool lp_start_accounts(void)
{
    lp_start_clock(lp_the_board);
    return lp_wipe_on_fork(&own, sizeof own) && lp_start_frames() && lp_start_trails() &&
           lp_start_walk_budgets();
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 26 | hash >> 38) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Returns their index, or 0. */
static uint32_t store(lp_ledger *ledger, const void *bytes, size_t length)
{
    uint64_t words = length / 8 + 1, at = atomic_fetch_add(&ledger->word_count, words) + 1;
    if (at + words > LP_LEDGER_WORDS)
        return 0;
    memcpy(&ledger->words[at], bytes, length);
    return (uint32_t)at;
}

typedef struct {
    uint32_t probe;
    unsigned depth, ending;
    uint64_t subject;
    const uint64_t *addresses;
} place;

static inline bool holds(const lp_ledger *ledger, const lp_account *account, const place *p)
{
    const uint64_t *addresses = &ledger->words[account->frames];
    return account->thread == thread.number && account->probe == p->probe &&
           account->subject == p->subject && account->depth == p->depth &&
           account->ending == p->ending && addresses[0] == p->addresses[0] &&
           (p->depth == 1 || memcmp(addresses, p->addresses, p->depth * sizeof *addresses) == 0);
}

/* Sets *at to where the search ended. */
static inline lp_account *find(lp_ledger *ledger, const place *p, uint32_t *at)
{
    uint64_t hash = mix(p->subject, (uint64_t)thread.number << 32 | p->probe);
    for (unsigned i = 0; i < p->depth; i++)
        hash = mix(hash, p->addresses[i]);
    for (*at = (hash >> 40) % PLACES;; *at = (*at + 1) % PLACES) {
        uint32_t from_1 = own.accounts[*at];
        if (!from_1)
            return NULL;
        if (holds(ledger, &ledger->accounts[from_1 - 1], p))
            return &ledger->accounts[from_1 - 1];
    }
}

static __attribute__((noinline)) bool enrol_thread(const lp_ledger *ledger)
{
    if (lp_is_in_vfork())
        return false;
    if (!ledger) {
        lp_count_dropped();
        return false;
    }
    thread.tid = syscall(SYS_gettid);
    thread.number = ++own.thread_count;
    memset(thread.recent, 0, sizeof thread.recent);
    atomic_signal_fence(memory_order_seq_cst);
    thread.ledger = ledger;
    return true;
}

static __attribute__((noinline)) lp_account *open_account(lp_ledger *ledger, const place *p,
                                                          uint32_t at)
{
    uint32_t frames = store(ledger, p->addresses, p->depth * sizeof(uint64_t));
    uint64_t index = frames ? ledger->account_count++ : LP_MAX_ACCOUNTS;
    if (index >= LP_MAX_ACCOUNTS) {
        lp_count_dropped();
        return NULL;
    }
    lp_account *account = &ledger->accounts[index];
    account->tid = thread.tid;
    account->thread = thread.number;
    account->frames = frames;
    account->depth = p->depth;
    account->ending = p->ending;
    account->subject = p->subject;
    account->since_ns = lp_probe_now_ns();
    account->probe = p->probe;
    while (!atomic_compare_exchange_strong(&own.accounts[at], &(uint32_t){0}, index + 1))
        at = (at + 1) % PLACES;
    return account;
}

static inline lp_account *find_or_open(lp_ledger *ledger, const place *p)
{
    if (!LP_LIKELY(ledger && thread.ledger == ledger) && !enrol_thread(ledger))
        return NULL;
    uint32_t at;
    lp_account *account = find(ledger, p, &at);
    return LP_LIKELY(account) ? account : open_account(ledger, p, at);
}

static bool is_crowded(const lp_ledger *ledger)
{
    return ledger && (ledger->account_count >= STACK_ACCOUNTS || ledger->word_count >= STACK_WORDS);
}

lp_account *lp_account_of(uint32_t probe, const lp_frames *frames, uint64_t subject)
{
    lp_ledger *ledger = lp_own_ledger();
    place p = {probe, frames->depth, frames->ending, subject, frames->addresses};

    if (is_crowded(ledger) && p.depth > 1) {
        lp_account *known = thread.ledger == ledger ? find(ledger, &p, &(uint32_t){0}) : NULL;
        if (known)
            return known;
        p.depth = 1;
        p.ending = LP_FRAMES_TOO_MANY;
    }
    return find_or_open(ledger, &p);
}

__attribute__((noinline)) lp_account *lp_account_beside(const lp_account *other, uint64_t subject)
{
    lp_ledger *ledger = lp_own_ledger();
    if (!LP_LIKELY(ledger && thread.ledger == ledger) && !enrol_thread(ledger))
        return NULL;

    place p = {other->probe, other->depth, other->ending, subject, &ledger->words[other->frames]};
    lp_account *known = find(ledger, &p, &(uint32_t){0});
    if (LP_LIKELY(known))
        return known;

    if (is_crowded(ledger) && subject != other->subject) {
        lp_the_board->problems |= LP_PROBLEM_MANY_PEERS;
        p.subject = other->subject;
    }
    return find_or_open(ledger, &p);
}

static __attribute__((noinline)) lp_account *walk_to_account(const lp_origin *origin,
                                                             lp_trail_key key)
{
    bool has_stacks = lp_probes & LP_PROBE_STACKS, wants_stack = !(key.probe & ONLY_SITE);
    unsigned most = wants_stack ? LP_MAX_PROBE_DEPTH : 1;
    lp_frames frames;
    lp_stack_reads counted = {0};
    lp_walk_frames(origin, key.caller, most, &frames, &counted);

    if (has_stacks && !wants_stack)
        frames.ending = LP_FRAMES_TOO_MANY;

    lp_account *account = lp_account_of(key.probe & ~ONLY_SITE, &frames, key.subject);
    if (wants_stack)
        lp_charge_walk(lp_walk_budget_of(key.caller, thread.number), frames.depth, account);
    if (!account || !counted.count || ++thread.walks % WALKS_PER_TRAIL)
        return account;

    lp_trail *trail = lp_trail_new(&key, account, counted.count);
    if (!trail)
        return account;

    lp_stack_reads kept = {trail->words, trail->word_count, 0};
    lp_walk_frames(origin, key.caller, most, &frames, &kept);
    if (kept.count == counted.count)
        lp_trail_publish(trail);
    return account;
}

static __attribute__((noinline)) lp_account *account_of_stack(uint32_t probe, uint64_t caller,
                                                              uint64_t subject)
{
    lp_trail_key key = {
        __builtin_frame_address(0), caller, subject, lp_code_epoch, probe, thread.number};
    lp_account *account = lp_follow_trail(&key);

    return LP_LIKELY(account) ? account : walk_to_account(LP_THIS_FRAME, key);
}

static __attribute__((noinline)) lp_account *look_up(uint32_t probe, uint64_t caller,
                                                     uint64_t subject, lp_account **recent)
{
    lp_ledger *ledger = lp_own_ledger();
    if (!LP_LIKELY(ledger && thread.ledger == ledger)) {
        if (!enrol_thread(ledger))
            return NULL;
        if (lp_probes & LP_PROBE_STACKS)
            return account_of_stack(probe, caller, subject);
    }

    if (lp_is_in_runtime(caller))
        return account_of_stack(probe | ONLY_SITE, caller, subject);

    unsigned ending = lp_probes & LP_PROBE_STACKS ? LP_FRAMES_TOO_MANY : LP_FRAMES_CUT;
    return *recent = find_or_open(ledger, &(place){probe, 1, ending, subject, &caller});
}

lp_account *lp_account_at(uint32_t probe, uint64_t caller, uint64_t subject)
{
    const lp_ledger *ledger = lp_taken_ledger();
    bool is_enrolled = ledger && thread.ledger == ledger;
    if (is_enrolled && lp_probes & LP_PROBE_STACKS &&
        !lp_skips_stack(lp_walk_budget_of(caller, thread.number)))
        return account_of_stack(probe, caller, subject);

    lp_account **recent = &thread.recent[(mix(subject, caller) >> 56) % RECENT];
    lp_account *account = is_enrolled ? *recent : NULL;
    return LP_LIKELY(account && account->subject == subject && account->probe == probe &&
                     ledger->words[account->frames] == caller)
               ? account
               : look_up(probe, caller, subject, recent);
}

uint32_t lp_intern(const char *text, size_t length)
{
    lp_ledger *ledger = lp_own_ledger();
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = mix(hash, (unsigned char)text[i]);
    uint32_t at = (hash >> 40) % TEXTS, index;
    for (; ledger && (index = own.texts[at]); at = (at + 1) % TEXTS) {
        const char *known = (const char *)&ledger->words[index];
        if (strncmp(known, text, length) == 0 && !known[length])
            return index;
    }
    if (!ledger || own.text_count >= TEXTS / 2 || !(index = store(ledger, text, length)))
        return 0;
    own.text_count++;
    while (!atomic_compare_exchange_strong(&own.texts[at], &(uint32_t){0}, index))
        at = (at + 1) % TEXTS;
    return index;
}
