/* Two builds with different FRAME_BYTES have the same addresses, but not the same frames. */
#ifndef FRAME_BYTES
#define FRAME_BYTES 256
#endif

void call_back(void (*function)(int), int argument)
{
    volatile char frame[FRAME_BYTES];
    for (int i = 0; i < FRAME_BYTES; i++)
        frame[i] = 0;

    function(argument + frame[0]);
    frame[0] = 1;
}
