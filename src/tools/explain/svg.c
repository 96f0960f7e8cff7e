#include "tools/explain/svg.h"

#include <math.h>
#include <stdarg.h>

enum { TITLE_SIZE = 18, SUBTITLE_SIZE = 13 };

const struct medium svg_medium = {draw_outcome, draw_comparison, draw_sweep};

double svg_text_width(size_t characters, double font_size)
{
    return (double)characters * font_size * 0.62;
}

void svg_begin(FILE *file, struct point size, const char *title, const char *subtitle)
{
    double titles = fmax(svg_text_width(strlen(title), TITLE_SIZE),
                         svg_text_width(strlen(subtitle), SUBTITLE_SIZE));
    size = (struct point){ceil(fmax(size.x, titles + MARGIN)), ceil(size.y)};
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
            "viewBox=\"0 0 %.0f %.0f\" font-family=\"sans-serif\">\n<title>%s</title>\n",
            size.x, size.y, size.x, size.y, title);
    svg_box(file, (struct point){0, 0}, size, "#fff");
    svg_text(file, (struct point){MARGIN, 24}, (struct font){TITLE_SIZE, "start", INK}, "%s",
             title);
    svg_text(file, (struct point){MARGIN, 47}, (struct font){SUBTITLE_SIZE, "start", "#555"}, "%s",
             subtitle);
}

void svg_end(FILE *file)
{
    fputs("</svg>\n", file);
}

void svg_text(FILE *file, struct point at, struct font font, const char *format, ...)
{
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.3g\" text-anchor=\"%s\" fill=\"%s\">",
            at.x, at.y + 0.35 * font.size, font.size, font.anchor, font.colour);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputs("</text>\n", file);
}

static void end_path(FILE *file, struct pen pen)
{
    fprintf(file, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%.2g\"%s/>\n", pen.colour,
            pen.width, pen.is_dashed ? " stroke-dasharray=\"4 3\"" : "");
}

void svg_line(FILE *file, struct point from, struct point to, struct pen pen)
{
    fprintf(file, "<path d=\"M%.1f %.1fL%.1f %.1f", from.x, from.y, to.x, to.y);
    end_path(file, pen);
}

/* The head is drawn as lines, since programs for slides often drop markers. */
void svg_arrow(FILE *file, struct point from, struct point to, struct pen pen)
{
    double angle = atan2(to.y - from.y, to.x - from.x), length = 2 + 4 * pen.width, spread = 0.4;
    fprintf(file, "<path d=\"M%.1f %.1fL%.1f %.1fM%.1f %.1fL%.1f %.1fL%.1f %.1f", from.x, from.y,
            to.x, to.y, to.x - length * cos(angle - spread), to.y - length * sin(angle - spread),
            to.x, to.y, to.x - length * cos(angle + spread), to.y - length * sin(angle + spread));
    end_path(file, pen);
}

void svg_box(FILE *file, struct point corner, struct point size, const char *fill)
{
    fprintf(file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n",
            corner.x, corner.y, size.x, size.y, fill);
}

void svg_dot(FILE *file, struct point centre, double radius, const char *fill)
{
    fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.2g\" fill=\"%s\"/>\n", centre.x, centre.y,
            radius, fill);
}

double tick_step(double range, double ticks)
{
    if (range <= 0)
        return 1;
    double least = range / ticks, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}
