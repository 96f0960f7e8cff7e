/* Bars that compare algorithms, and curves against the failure rate. */
#include <math.h>

#include "tools/explain/svg.h"

static const struct font heading_font = {13, "start", INK};

/* Bars */

enum { NAME_COLUMN = 160, BAR_PANEL = 210, LONGEST_BAR = 130, BAR_ROW = 28, BAR_MEASURES = 4 };

static double measure_of(const struct outcome *outcome, int measure)
{
    const double values[BAR_MEASURES] = {outcome->rounds, (double)outcome->message_count,
                                         (double)outcome->bytes, outcome->time};
    return values[measure];
}

static double bar_y(size_t row)
{
    return HEADER_HEIGHT + BAR_ROW * ((double)row + 1.5);
}

static void draw_bars(FILE *file, const struct outcome *outcomes, size_t count, int measure)
{
    static const char *const names[BAR_MEASURES] = {"rounds", "messages", "bytes", "time"};
    double x = NAME_COLUMN + MARGIN + measure * BAR_PANEL, largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, measure_of(&outcomes[i], measure));
    svg_text(file, (struct point){x, bar_y(0) - BAR_ROW}, heading_font, "%s", names[measure]);
    for (size_t i = 0; i < count; i++) {
        double value = measure_of(&outcomes[i], measure),
               length = value > 0 ? value / largest * LONGEST_BAR : 0;
        svg_box(file, (struct point){x, bar_y(i) - 9}, (struct point){length, 18}, BLUE);
        svg_text(file, (struct point){x + length + 5, bar_y(i)}, (struct font){12, "start", INK},
                 "%.8g", value);
    }
}

void draw_comparison(FILE *file, const struct outcome *outcomes, size_t count)
{
    svg_begin(file, (struct point){NAME_COLUMN + MARGIN + BAR_MEASURES * BAR_PANEL, bar_y(count)},
              title_of(&outcomes->experiment, false), network_of(&outcomes->experiment));
    for (size_t i = 0; i < count; i++)
        svg_text(file, (struct point){NAME_COLUMN, bar_y(i)}, (struct font){13, "end", INK}, "%s",
                 outcomes[i].experiment.name);
    for (int measure = 0; measure < BAR_MEASURES; measure++)
        draw_bars(file, outcomes, count, measure);
    svg_end(file);
}

/* Curves */

enum {
    AXIS_ROOM = 70,
    PLOT_WIDTH = 270,
    PLOT_HEIGHT = 220,
    PLOT_TOP = HEADER_HEIGHT + 34,
    CURVE_MEASURES = 3
};

static const char *const series_colours[MOST_SWEEP_SERIES] = {BLUE, ORANGE, GREEN};

struct plot {
    double left;
    struct point most; /* the values at the far ends of the axes */
};

static double mean_of(const struct sweep_point *point, int measure)
{
    const double values[CURVE_MEASURES] = {point->percent_reached, point->messages, point->time};
    return values[measure];
}

static struct point place(struct plot plot, double x, double y)
{
    return (struct point){plot.left + x / plot.most.x * PLOT_WIDTH,
                          PLOT_TOP + (1 - y / plot.most.y) * PLOT_HEIGHT};
}

static void draw_axes(FILE *file, struct plot plot)
{
    struct point step = {tick_step(plot.most.x, 6), tick_step(plot.most.y, 6)};
    for (int tick = 0; tick * step.y <= plot.most.y * 1.001; tick++) {
        struct point at = place(plot, 0, tick * step.y);
        svg_line(file, at, place(plot, plot.most.x, tick * step.y),
                 (struct pen){tick ? FAINT : GREY, 1, false});
        svg_text(file, (struct point){at.x - 8, at.y}, (struct font){11, "end", GREY}, "%g",
                 tick * step.y);
    }
    for (int tick = 0; tick * step.x <= plot.most.x * 1.001; tick++) {
        struct point at = place(plot, tick * step.x, 0);
        svg_text(file, (struct point){at.x, at.y + 14}, (struct font){11, "middle", GREY}, "%g",
                 tick * step.x);
    }
    struct point middle = place(plot, plot.most.x / 2, 0);
    svg_text(file, (struct point){middle.x, middle.y + 32}, (struct font){12, "middle", GREY},
             "%% of ranks dead");
}

static void draw_curves(FILE *file, const struct sweep *sweep, int measure)
{
    static const char *const names[CURVE_MEASURES] = {"% of live ranks reached", "messages",
                                                      "time"};
    double largest = 0;
    for (int i = 0; i < sweep->series_count; i++)
        for (int j = 0; j < sweep->point_count; j++)
            largest = fmax(largest, mean_of(&sweep->series[i].points[j], measure));
    double step = tick_step(largest, 6),
           last = sweep->series->points[sweep->point_count - 1].percent_dead;
    struct plot plot = {AXIS_ROOM + measure * (AXIS_ROOM + PLOT_WIDTH),
                        {last > 0 ? last : 1, fmax(1, ceil(largest / step)) * step}};
    svg_text(file, (struct point){plot.left, PLOT_TOP - 18}, heading_font, "%s", names[measure]);
    draw_axes(file, plot);

    for (int i = 0; i < sweep->series_count; i++) {
        const struct sweep_point *points = sweep->series[i].points;
        struct point previous = place(plot, 0, mean_of(points, measure));
        for (int j = 0; j < sweep->point_count; j++) {
            struct point at = place(plot, points[j].percent_dead, mean_of(&points[j], measure));
            svg_line(file, previous, at, (struct pen){series_colours[i], 2, false});
            svg_dot(file, at, 3, series_colours[i]);
            previous = at;
        }
    }
}

void draw_sweep(FILE *file, const struct sweep *sweep)
{
    struct experiment common = sweep->series->experiment;
    common.is_corrected = false; /* the legend names the corrections */
    char subtitle[2 * NAME_BYTES];
    snprintf(subtitle, sizeof subtitle, "means (trials at each rate: %d); %s", sweep->trials,
             network_of(&common));
    double legend = PLOT_TOP + PLOT_HEIGHT + 60;
    svg_begin(file,
              (struct point){CURVE_MEASURES * (AXIS_ROOM + PLOT_WIDTH) + MARGIN, legend + MARGIN},
              title_of(&common, true), subtitle);
    for (int measure = 0; measure < CURVE_MEASURES; measure++)
        draw_curves(file, sweep, measure);
    for (int i = 0; i < MOST_SWEEP_SERIES && i < sweep->series_count; i++) {
        double x = AXIS_ROOM + i * 240;
        svg_dot(file, (struct point){x, legend}, 5, series_colours[i]);
        svg_text(file, (struct point){x + 12, legend}, heading_font, "correction %s",
                 correction_of(&sweep->series[i].experiment));
    }
    svg_end(file);
}
