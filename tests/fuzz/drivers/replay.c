/* Stands in for libFuzzer: gives a target each file that is named, once. */
#include "tests/fuzz/support.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    /* All are read first, since a target may change the current folder. */
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 1; i < argc; i++) {
        g_autofree char *bytes = NULL;
        gsize size = 0;
        if (!g_file_get_contents(argv[i], &bytes, &size, NULL))
            g_error("cannot read %s", argv[i]);
        /* A copy has no NUL after it to hide an overrun. */
        g_ptr_array_add(inputs, g_bytes_new(bytes, size));
    }
    for (unsigned i = 0; i < inputs->len; i++) {
        dprintf(STDERR_FILENO, "%s\n", argv[i + 1]);
        gsize size = 0;
        const uint8_t *data = g_bytes_get_data(inputs->pdata[i], &size);
        LLVMFuzzerTestOneInput(size ? data : (const uint8_t *)"", size);
    }
    return inputs->len ? 0 : 2;
}
