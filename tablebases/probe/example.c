/* Reads one FEN a line, and prints one WDL value a line, or else the word for an error.
 *
 *     cc -O2 jungle_wdl.c example.c -o probe
 *     ./probe FOLDER [RULES] < positions.txt
 */

#include <stdio.h>
#include <string.h>

#include "jungle_wdl.h"

static const char LETTERS[] = "RCDWPTLErcdwptle";
static const char *const ERRORS[] = {"missing", "damaged", "illegal"};
static const struct {
    const char *name;
    unsigned rules;
} RULES[] = {
    {"standard", 0},
    {"leiden", JUNGLE_ELEPHANT_TAKES_RAT | JUNGLE_RATS_FIGHT_ACROSS_BANK},
    {"elephant-takes-rat", JUNGLE_ELEPHANT_TAKES_RAT},
    {"rats-fight-across-bank", JUNGLE_RATS_FIGHT_ACROSS_BANK},
    {"tiger-lengthwise-only", JUNGLE_TIGER_LENGTHWISE_ONLY},
    {"elephant-never-takes-rat", JUNGLE_ELEPHANT_NEVER_TAKES_RAT},
    {"trapped-cannot-capture", JUNGLE_TRAPPED_CANNOT_CAPTURE},
};

/* The FEN's counters are ignored, since a value is that at count 0. */
static int probe_fen(const jungle_wdl *tables, const char *fen) {
    unsigned char squares[16];
    int file = 0, rank = 8;
    memset(squares, JUNGLE_CAPTURED, sizeof squares);
    for (fen += strspn(fen, " \t"); *fen && *fen != ' ' && *fen != '\t'; fen++) {
        const char *letter = strchr(LETTERS, *fen);
        if (*fen == '/' && file == 7 && rank > 0) file = 0, rank--;
        else if (*fen >= '1' && *fen <= '7') file += *fen - '0';
        else if (letter && file < 7 && squares[letter - LETTERS] == JUNGLE_CAPTURED)
            squares[letter - LETTERS] = 7 * rank + file++;
        else return JUNGLE_ILLEGAL;
    }
    fen += strspn(fen, " \t");
    if (file != 7 || rank != 0 || (*fen != 'w' && *fen != 'b') || !strchr(" \t\r\n", fen[1]))
        return JUNGLE_ILLEGAL;
    return jungle_wdl_probe(tables, squares, *fen == 'b');
}

int main(int count, char **arguments) {
    unsigned rules = 0;
    int failed = 0;
    char line[256];
    if (count < 2 || count > 3) {
        fprintf(stderr, "usage: probe FOLDER [RULES] < positions.txt\n");
        return 2;
    }
    for (char *name = count > 2 ? strtok(arguments[2], ",") : 0; name; name = strtok(0, ",")) {
        size_t at = 0, known = sizeof RULES / sizeof *RULES;
        while (at < known && strcmp(name, RULES[at].name)) at++;
        if (at == known) {
            fprintf(stderr, "error: there is no rule %s; retrozoo solve --help lists them\n", name);
            return 2;
        }
        rules |= RULES[at].rules;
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
        if (value > JUNGLE_WIN) puts(ERRORS[value - JUNGLE_MISSING]);
        else printf("%d\n", value);
        failed |= value > JUNGLE_WIN;
    }
    jungle_wdl_close(tables);
    return failed;
}
