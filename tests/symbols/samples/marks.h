#pragma once

#ifdef __cplusplus
extern "C" {
#endif
void mark_a(void), mark_b(void), mark_c(void), mark_d(void), mark_e(void), mark_f(void);
void mark_g(void), mark_h(void), mark_i(void), mark_j(void), mark_k(void), mark_l(void);
void mark_m(void), mark_n(void), mark_o(void), mark_p(void);
#ifdef __cplusplus
}
#endif

#define INLINED inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))
