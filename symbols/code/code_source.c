#include "symbols/code/code_source.h"

#include "symbols/decode/words.h"

gboolean lp_symbol_may_return(const char *raw_name)
{
    static const char never_returning[] =
        "abort exit _exit _Exit quick_exit pthread_exit err errx longjmp siglongjmp "
        "__longjmp_chk __assert_fail __stack_chk_fail* __chk_fail __fortify_fail "
        "__cxa_throw* __cxa_rethrow __cxa_bad_* _Unwind_Resume "
        "_ZSt9terminatev __clang_call_terminate _gfortran_runtime_error* "
        "_gfortran_os_error* _gfortran_stop_* _gfortran_error_stop_*";

    /* Most symbols of a large program are members of classes, and none of those is listed. */
    if (g_str_has_prefix(raw_name, "_ZN"))
        return TRUE;

    gboolean is_std_throw = g_str_has_prefix(raw_name, "_ZSt") && strstr(raw_name, "__throw_");
    return !is_std_throw &&
           !lp_starts_with_one_of(raw_name, strcspn(raw_name, "@"), never_returning);
}
