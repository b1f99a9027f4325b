/* Branches on random data, of which there is too much for a predictor to learn. */
#include "driver.h"

enum { COUNT = 1 << 16 };

KERNEL int select_above(const float *energy, int *chosen, int count, float threshold)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (energy[i] > threshold) /* culprit: selection */
            chosen[found++] = i;
    }
    return found;
}

KERNEL int select_without_branch(const float *energy, int *chosen, int count, float threshold)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        chosen[found] = i;
        found += energy[i] > threshold;
    }
    return found;
}

void run_selection(bool cured)
{
    float *energy = random_floats(COUNT);
    int *chosen = allocate(COUNT, sizeof *chosen);

    declare((truth){.elements = COUNT, .trip_count = COUNT, .stride_bytes = 4});
    while (next_pass()) {
        if (cured)
            keep(select_without_branch(energy, chosen, COUNT, 1.5F));
        else
            keep(select_above(energy, chosen, COUNT, 1.5F));
    }
}

KERNEL long count_words(const uint8_t *text, size_t size, int *starts)
{
    long words = 0;
    bool in_word = false;
    for (size_t i = 0; i < size; i++) {
        bool is_letter = text[i] >= 100;
        if (is_letter && !in_word) /* culprit: word_starts */
            starts[words++] = i;
        in_word = is_letter;
    }
    return words;
}

KERNEL long count_words_without_branch(const uint8_t *text, size_t size, int *starts)
{
    long words = 0;
    bool in_word = false;
    for (size_t i = 0; i < size; i++) {
        bool is_letter = text[i] >= 100;
        starts[words] = i;
        words += is_letter & !in_word;
        in_word = is_letter;
    }
    return words;
}

void run_word_starts(bool cured)
{
    uint8_t *text = random_bytes(COUNT);
    int *starts = allocate(COUNT, sizeof *starts);

    declare((truth){.elements = COUNT, .trip_count = COUNT});
    while (next_pass()) {
        if (cured)
            keep(count_words_without_branch(text, COUNT, starts));
        else
            keep(count_words(text, COUNT, starts));
    }
}
