/* Damages a table in many ways, and probes each version.
 *
 *     fuzz TABLE SCRATCH_FOLDER flips|cuts|forgeries COUNT < rows of 16 squares, a turn and a value
 *
 * A flipped bit or a cut must give the right value or an error. A forgery has random bytes under
 * checksums that fit, so it may give any value, but must not lead the prober out of bounds. Files
 * are loaded into the heap instead of being mapped, where the address sanitizer knows their ends.
 */

#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *load(size_t size, int file) {
    void *memory = malloc(size);
    if (read(file, memory, size) != (ssize_t)size) abort();
    return memory;
}
#define mmap(address, size, access, sharing, file, offset) load(size, file)
#define munmap(memory, size) free(memory)
#include "jungle_wdl.c"

static uint8_t sound[1 << 20], data[1 << 20], rows[1 << 12][18];

static void write32(uint8_t *at, uint32_t number) {
    for (int byte = 0; byte < 4; byte++) at[byte] = number >> 8 * byte;
}

static void forge(const jungle_wdl *all, size_t size) {
    uint32_t directory = read32(sound + 32), blocks = read32(sound + 36);
    for (int n = 1 << rand() % 12; n--;) data[blocks + rand() % read32(sound + 40)] = rand();
    for (uint32_t number = 0, start = 0, stop; start < read32(sound + 40); number++, start = stop) {
        stop = read32(sound + directory + 4 * number + 4);
        uint8_t *block = data + blocks + start;
        if (stop > start)
            write32(block + (stop - start - 4), crc32(all, block, stop - start - 4, number));
    }
    if (rand() % 4 == 0) data[20 + rand() % 24] = rand() % 2 ? rand() : rand() % 8;
    if (rand() % 4 == 0)
        data[read32(sound + 28) + rand() % (blocks - read32(sound + 28))] = rand() % 20;
    uint64_t listed = read32(data + 28), length = (uint64_t)RECORD * read32(data + 24);
    if (listed + length <= size)
        write32(data + HEADER, crc32(all, data + listed, length, crc32(all, data, HEADER, 0)));
}

int main(int arguments, char **given) {
    char path[4096];
    FILE *file = arguments == 5 ? fopen(given[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(sound, 1, sizeof sound, file), count = fread(rows, 18, 1 << 12, stdin);
    long versions = atol(given[4]), refused = 0;
    int flips = !strcmp(given[3], "flips"), forgeries = !strcmp(given[3], "forgeries");
    jungle_wdl *empty = jungle_wdl_open(given[2], 0);
    fclose(file);
    snprintf(path, sizeof path, "%s/jungle-wdl-damaged.h5", given[2]);
    for (long version = 0; version < versions; version++) {
        size_t bit = version * (8 * size) / versions;
        int failed = 0;
        memcpy(data, sound, size);
        if (flips) data[bit / 8] ^= 1 << bit % 8;
        if (forgeries) forge(empty, size);
        file = fopen(path, "wb");
        fwrite(data, 1, flips || forgeries ? size : bit / 8, file);
        fclose(file);
        jungle_wdl *tables = jungle_wdl_open(given[2], 0);
        for (size_t row = 0; row < count; row++) {
            int value = jungle_wdl_probe(tables, rows[row], rows[row][16]);
            failed |= value > JUNGLE_WIN;
            if (!forgeries && value <= JUNGLE_WIN && value != (int8_t)rows[row][17]) {
                printf("version %ld gives a wrong value\n", version);
                exit(1);
            }
        }
        refused += failed;
        jungle_wdl_close(tables);
        remove(path);
    }
    jungle_wdl_close(empty);
    printf("%ld\n", refused);
}
