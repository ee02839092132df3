/* For wdl.py: probes some rows twice, and prints the processor seconds of each pass.
 *
 *     probes FOLDER FILE COUNT      a row of FILE is 16 squares, the turn and the expected value
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "jungle_wdl.h"

int main(int count, char **arguments) {
    if (count != 4) return 2;
    size_t size = atol(arguments[3]);
    unsigned char(*rows)[18] = calloc(size, sizeof *rows);
    FILE *file = fopen(arguments[2], "rb");
    jungle_wdl *tables = jungle_wdl_open(arguments[1], 0);
    if (!rows || !file || !tables || fread(rows, sizeof *rows, size, file) != size) return 2;
    for (int pass = 0; pass < 2; pass++) {
        clock_t began = clock();
        for (size_t row = 0; row < size; row++)
            if (jungle_wdl_probe(tables, rows[row], rows[row][16]) != (signed char)rows[row][17]) {
                fprintf(stderr, "row %zu has another value than in Python\n", row);
                return 1;
            }
        printf("%f\n", (double)(clock() - began) / CLOCKS_PER_SEC);
    }
}
