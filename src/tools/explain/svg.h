/* Shapes for the pictures. Their text is the program's own, so none of it needs escaping. */
#ifndef CONVENE_TOOLS_EXPLAIN_SVG_H
#define CONVENE_TOOLS_EXPLAIN_SVG_H

#include "tools/explain/explain.h"

/* Blue, orange and green stay apart for colour-blind readers. */
#define INK "#222"
#define FAINT "#ddd"
#define GREY "#888"
#define BLUE "#0072b2"
#define ORANGE "#d55e00"
#define GREEN "#009e73"

/* The title and its subtitle take up the top. */
enum { MARGIN = 20, HEADER_HEIGHT = 66 };

struct point {
    double x, y;
};

struct pen {
    const char *colour;
    double width;
    bool is_dashed;
};

struct font {
    double size;
    const char *anchor; /* "start", "middle" or "end" */
    const char *colour;
};

/* The picture is made wider if its titles need that. */
void svg_begin(FILE *file, struct point size, const char *title, const char *subtitle);
void svg_end(FILE *file);

/* `at` is at half the text's height. */
PRINTF_LIKE(4, 5)
void svg_text(FILE *file, struct point at, struct font font, const char *format, ...);
double svg_text_width(size_t characters, double font_size);

void svg_line(FILE *file, struct point from, struct point to, struct pen pen);
void svg_arrow(FILE *file, struct point from, struct point to, struct pen pen);
void svg_box(FILE *file, struct point corner, struct point size, const char *fill);
void svg_dot(FILE *file, struct point centre, double radius, const char *fill);

/* 1, 2 or 5 times a power of ten, such that at most `ticks` steps cover `range`. */
double tick_step(double range, double ticks);

/* diagram.c and charts.c */
void draw_outcome(FILE *file, const struct outcome *outcome);
void draw_comparison(FILE *file, const struct outcome *outcomes, size_t count);
void draw_sweep(FILE *file, const struct sweep *sweep);

#endif
