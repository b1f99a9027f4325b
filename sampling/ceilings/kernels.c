#include "sampling/ceilings/kernels.h"

/* The others have kernels_x86.c and kernels_arm.c. */
#if !defined(__x86_64__) && !defined(__aarch64__)
unsigned lp_usable_kernels(lp_kernels usable[LP_MOST_KERNELS])
{
    usable[0] = (lp_kernels){.vectors = "none"};
    return 0;
}
#endif
