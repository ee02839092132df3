/* Reads one FEN a line, and prints one WDL value a line, or else the word for an error.
 *
 *     cc -O2 jungle_wdl.c example.c -o probe
 *     ./probe FOLDER [RULES] < positions.txt
 */

#include <stdio.h>
#include <string.h>

#include "jungle_wdl.h"

static const char LETTERS[] = "RCDWPTLErcdwptle";
static const char *const ANSWERS[] = {"-2", "-1", "0", "1", "2", "missing", "damaged", "illegal"};

/* The FEN's counters are ignored, since a WDL value is for a halfmove clock of 0. */
static int probe_fen(const jungle_wdl *tables, const char *fen) {
    unsigned char squares[16];
    int file = 0, rank = 8;
    memset(squares, JUNGLE_CAPTURED, sizeof squares);
    for (fen += strspn(fen, " \t"); *fen && *fen != ' ' && *fen != '\t'; fen++) {
        const char *letter;
        if (*fen >= '1' && *fen <= '7') file += *fen - '0';
        else if (*fen == '/' && file == 7 && rank > 0) file = 0, rank--;
        else if ((letter = strchr(LETTERS, *fen)) && file < 7 &&
                 squares[letter - LETTERS] == JUNGLE_CAPTURED)
            squares[letter - LETTERS] = 7 * rank + file++;
        else return JUNGLE_ILLEGAL;
    }
    fen += strspn(fen, " \t");
    if (file != 7 || rank != 0 || (*fen != 'w' && *fen != 'b') || !strchr(" \t\r\n", fen[1]))
        return JUNGLE_ILLEGAL;
    return jungle_wdl_probe(tables, squares, *fen == 'b');
}

int main(int count, char **arguments) {
    int rules = count > 2 ? jungle_wdl_rules(arguments[2]) : 0, failed = 0;
    char line[256];
    if (count < 2 || count > 3) {
        fprintf(stderr, "usage: probe FOLDER [RULES] < positions.txt\n");
        return 2;
    }
    if (rules < 0) {
        fprintf(stderr, "error: unknown rules %s; retrozoo solve --help has them\n", arguments[2]);
        return 2;
    }
    jungle_wdl *tables = jungle_wdl_open(arguments[1], rules);
    if (!tables) {
        perror(arguments[1]);
        return 2;
    }
    while (fgets(line, sizeof line, stdin)) {
        int value = probe_fen(tables, line);
        if (!strchr(line, '\n')) /* the rest of a long line is no position of its own */
            for (int next = 0; next != '\n' && next != EOF;) next = getchar();
        puts(ANSWERS[value - JUNGLE_LOSS]);
        failed |= value > JUNGLE_WIN;
    }
    jungle_wdl_close(tables);
    return failed;
}
