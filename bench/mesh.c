/* Writes a mesh of about a million vertices as a METIS graph, for bench/placement.
 *
 *   square     a 1000 x 1000 grid
 *   cube       a 100 x 100 x 100 grid
 *   irregular  a triangulated square with random diagonals and weights, numbered out of order */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERTICES = 1000000, SIDE = 1000, CUBE_SIDE = 100 };

/* Multiplying by one, modulo VERTICES, is undone by the other. */
enum { SHUFFLE = 381967, UNSHUFFLE = 992303 };

static void write_grid(int side, int dimensions)
{
    printf("%d %d\n", VERTICES, dimensions * (VERTICES - VERTICES / side));
    for (int v = 0; v < VERTICES; v++) {
        for (int stride = 1; stride < VERTICES; stride *= side) {
            if (v / stride % side > 0)
                printf(" %d", v - stride + 1);
            if (v / stride % side < side - 1)
                printf(" %d", v + stride + 1);
        }
        putchar('\n');
    }
}

/* A fixed number from 1 to `most` for each `key`. */
static int draw(int64_t key, unsigned most)
{
    uint64_t bits = (uint64_t)key * 0x9e3779b97f4a7c15;
    return (int)((((bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9) >> 32) % most) + 1;
}

static bool joined(int x, int y, int dx, int dy)
{
    if (x + dx < 0 || x + dx >= SIDE || y + dy < 0 || y + dy >= SIDE)
        return false;
    if (dx == 0 || dy == 0)
        return dx != dy;
    int cell = (y - (dy < 0)) * SIDE + x - (dx < 0);
    return (draw(cell, 2) == 1) == (dx == dy);
}

static void write_irregular(void)
{
    printf("%d %d 011\n", VERTICES, 2 * (VERTICES - SIDE) + (SIDE - 1) * (SIDE - 1));
    for (int64_t number = 0; number < VERTICES; number++) {
        int v = (int)(number * UNSHUFFLE % VERTICES);
        printf("%d", draw(v, 9));
        for (int i = 0; i < 9; i++) {
            int dx = i % 3 - 1, dy = i / 3 - 1;
            int64_t u = v + dy * SIDE + dx;
            if (joined(v % SIDE, v / SIDE, dx, dy))
                printf(" %d %d", (int)(u * SHUFFLE % VERTICES) + 1, draw(u * v, 9));
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    const char *kind = argc == 2 ? argv[1] : "";
    if (strcmp(kind, "square") == 0) {
        write_grid(SIDE, 2);
    } else if (strcmp(kind, "cube") == 0) {
        write_grid(CUBE_SIDE, 3);
    } else if (strcmp(kind, "irregular") == 0) {
        write_irregular();
    } else {
        (void)fputs("Usage: mesh square|cube|irregular\n", stderr);
        return EXIT_FAILURE;
    }
    return fflush(stdout) != 0;
}
