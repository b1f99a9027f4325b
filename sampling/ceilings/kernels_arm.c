#include "sampling/ceilings/kernels.h"

#ifdef __aarch64__

#include <sys/prctl.h>

/* The A64FX needs the most: it has two pipes with a latency of nine cycles. */
enum { ACCUMULATORS = 24, NEON_BYTES = 16 };

#define VECTOR_REGISTERS                                                                           \
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", \
        "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25"

/* A compiler that does not use SVE has no name for its predicates. */
#ifdef __ARM_FEATURE_SVE
#define CHANGED "cc", "memory", VECTOR_REGISTERS, "p0"
#else
#define CHANGED "cc", "memory", VECTOR_REGISTERS
#endif

/* clang-format off */
#define FOR_EACH(numbers, instruction) ".irp n," numbers "\n" instruction "\n.endr\n"
#define SUMS "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23"
#define WITH_SVE ".arch_extension sve\n"

#define COMPUTE(begin, fill, add)                                                                  \
    __asm__ volatile(begin                                                                         \
                     FOR_EACH(SUMS ",24,25", fill)                                                 \
                     ".p2align 5\n"                                                                \
                     "1:\n"                                                                        \
                     FOR_EACH(SUMS, add)                                                           \
                     "subs %[turns], %[turns], #1\n"                                               \
                     "b.ne 1b\n"                                                                   \
                     : [turns] "+r"(turns)                                                         \
                     :                                                                             \
                     : CHANGED)

#define LOAD(begin, turn)                                                                          \
    const char *at;                                                                                \
    __asm__ volatile(begin                                                                         \
                     "1: mov %[at], %[start]\n"                                                    \
                     ".p2align 5\n"                                                                \
                     "2:\n"                                                                        \
                     turn                                                                          \
                     "cmp %[at], %[end]\n"                                                         \
                     "b.lo 2b\n"                                                                   \
                     "subs %[passes], %[passes], #1\n"                                             \
                     "b.ne 1b\n"                                                                   \
                     : [at] "=&r"(at), [passes] "+&r"(passes)                                      \
                     : [start] "r"(start), [end] "r"(end)                                          \
                     : CHANGED)

static void compute_sve(uint64_t turns)
{
    COMPUTE(WITH_SVE "ptrue p0.d\n", "fmov z\\n\\().d, #1.0", "fmla z\\n\\().d, p0/m, z24.d, z25.d");
}

static void compute_neon(uint64_t turns)
{
    COMPUTE("", "fmov v\\n\\().2d, #1.0", "fmla v\\n\\().2d, v24.2d, v25.2d");
}

static void load_sve(const char *start, const char *end, uint64_t passes)
{
    LOAD(WITH_SVE "ptrue p0.d\n",
         FOR_EACH("0,1,2,3,4,5,6,7", "ld1d z\\n\\().d, p0/z, [%[at], #\\n, mul vl]")
         "addvl %[at], %[at], #8\n");
}

static void load_neon(const char *start, const char *end, uint64_t passes)
{
    LOAD("",
         FOR_EACH("0,1,2,3,4,5,6,7", "ldp q\\n, q1\\n, [%[at], #32*\\n]")
         "add %[at], %[at], #256\n");
}
/* clang-format on */

unsigned lp_usable_kernels(lp_kernels usable[LP_MOST_KERNELS])
{
    int answer = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    unsigned sve_bytes = answer < 0 ? 0 : answer & PR_SVE_VL_LEN_MASK;

    /* SVE of Neon's width runs in the same pipes, and cannot load pairs. */
    unsigned count = 0;
    if (sve_bytes > NEON_BYTES && LP_KERNEL_BLOCK_BYTES % (8 * sve_bytes) == 0)
        usable[count++] =
            (lp_kernels){"SVE", ACCUMULATORS * (sve_bytes / 8) * 2, compute_sve, load_sve};
    usable[count++] = (lp_kernels){"Neon", ACCUMULATORS * 2 * 2, compute_neon, load_neon};
    return count;
}

#endif
