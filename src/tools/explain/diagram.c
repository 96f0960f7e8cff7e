/* The picture of one run: a row for each rank, and an arrow for each message. Rounds go from left
 * to right between the buffers before and after. A corrected broadcast is drawn against time. */
#include <math.h>

#include "tools/explain/svg.h"

enum {
    RANK_COLUMN = 70,
    FIRST_ROW = HEADER_HEIGHT + 26,
    GAP = 14,
    LABEL_SIZE = 12,
    WIDEST_BUFFER = 420, /* beyond this its cells lose their labels */
    PLAIN_BUFFER = 192,  /* and it takes this much */
    WIDEST_WITH_HISTORY = 2000,
    PLOT_WIDTH = 900, /* of the arrows, unless they need more */
    ROOMY_ROUND = 72, /* for a message's contents */
    ROOMY_ROW = 24,   /* for labels and bold arrows */
};

struct diagram {
    FILE *file;
    const struct outcome *outcome;
    int ranks;
    double row_height;
    double cell_width;
    bool has_labels;
    /* Round r's arrows start at left + (r - 1) * (arrow_width + stop_width). */
    double left, arrow_width, stop_width;
};

static struct diagram diagram_of(FILE *file, const struct outcome *outcome)
{
    int ranks = outcome->experiment.ranks;
    return (struct diagram){file, outcome, ranks,
                            .row_height = fmin(60, fmax(ranks <= 128 ? 12 : 2, 440.0 / ranks))};
}

static double row_y(const struct diagram *diagram, int rank)
{
    return FIRST_ROW + (rank + 0.5) * diagram->row_height;
}

static double bottom_of(const struct diagram *diagram)
{
    return FIRST_ROW + diagram->ranks * diagram->row_height;
}

static double small_font(const struct diagram *diagram)
{
    return fmax(10, fmin(13, diagram->row_height - 2));
}

static struct pen arrow_pen(const struct diagram *diagram, const char *colour)
{
    return (struct pen){colour, diagram->row_height >= ROOMY_ROW ? 1.5 : 0.6, false};
}

static void draw_heading(const struct diagram *diagram, double x, const char *text)
{
    svg_text(diagram->file, (struct point){x, FIRST_ROW - 10}, (struct font){12, "middle", GREY},
             "%s", text);
}

static void draw_rows(const struct diagram *diagram, double right)
{
    int step = (int)fmax(1, tick_step(11, diagram->row_height));
    for (int rank = 0; rank < diagram->ranks; rank++) {
        double y = row_y(diagram, rank);
        if (rank % step == 0)
            svg_text(diagram->file, (struct point){RANK_COLUMN, y},
                     (struct font){small_font(diagram), "end", INK}, "rank %d", rank);
        struct pen pen = {FAINT, 1, false};
        if (is_dead(&diagram->outcome->experiment, rank))
            pen.width = 0.6 * diagram->row_height;
        svg_line(diagram->file, (struct point){diagram->left, y}, (struct point){right, y}, pen);
    }
}

/* Buffers */

struct colour {
    char text[8];
    bool is_dark;
};

static struct colour colour_from(double red, double green, double blue)
{
    struct colour colour = {.is_dark = green < 140};
    snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x", (uint8_t)red, (uint8_t)green,
             (uint8_t)blue);
    return colour;
}

/* One rank's data has that rank's hue. A combination is the darker, the more ranks it covers. */
static struct colour colour_of(struct label label, int ranks)
{
    if (label.ranks == 0)
        return colour_from(242, 242, 242);
    if (label.ranks > 1) {
        double depth = pow((double)label.ranks / ranks, 2);
        return colour_from(205 - 160 * depth, 212 - 150 * depth, 225 - 130 * depth);
    }
    double hue = 2 * M_PI * label.first / ranks, third = 2 * M_PI / 3;
    return colour_from(205 + 50 * cos(hue), 205 + 50 * cos(hue - third),
                       205 + 50 * cos(hue + third));
}

static void draw_buffer(const struct diagram *diagram, double x, int rank, struct labels buffer)
{
    double y = row_y(diagram, rank), height = fmin(24, diagram->row_height - 2);
    double width = diagram->cell_width - (diagram->cell_width > 8 ? 1 : 0);
    for (size_t i = 0; i < buffer.count; i++, x += diagram->cell_width) {
        struct colour colour = colour_of(buffer.at[i], diagram->ranks);
        svg_box(diagram->file, (struct point){x, y - height / 2}, (struct point){width, height},
                colour.text);
        if (diagram->has_labels && buffer.at[i].ranks > 0)
            svg_text(diagram->file, (struct point){x + width / 2, y},
                     (struct font){LABEL_SIZE, "middle", colour.is_dark ? "#fff" : INK}, "%s",
                     label_text(buffer.at[i], diagram->ranks).text);
    }
}

static size_t longest_label(const struct diagram *diagram, struct labels labels)
{
    size_t longest = 0;
    for (size_t i = 0; i < labels.count; i++)
        longest = max_size(longest, strlen(label_text(labels.at[i], diagram->ranks).text));
    return longest;
}

static void choose_cells(struct diagram *diagram, size_t most_cells)
{
    const struct outcome *outcome = diagram->outcome;
    size_t longest = 2;
    for (int rank = 0; rank < diagram->ranks; rank++) {
        longest = max_size(longest, longest_label(diagram, input_of(outcome, rank)));
        longest = max_size(longest, longest_label(diagram, result_of(outcome, rank)));
        for (int round = 0; outcome->has_history && round < outcome->rounds; round++)
            longest =
                max_size(longest, longest_label(diagram, outcome->ranks[rank].history[round]));
    }
    diagram->cell_width = ceil(svg_text_width(longest, LABEL_SIZE)) + 6;
    diagram->has_labels = diagram->row_height >= ROOMY_ROW &&
                          diagram->cell_width * (double)most_cells <= WIDEST_BUFFER;
    if (!diagram->has_labels)
        diagram->cell_width = fmin(24, ceil(PLAIN_BUFFER / (double)most_cells));
}

/* Rounds */

static double round_x(const struct diagram *diagram, int round)
{
    return diagram->left + (round - 1) * (diagram->arrow_width + diagram->stop_width);
}

static const char *column_colour(const struct diagram *diagram, int round)
{
    return round % 2 == 1 || diagram->stop_width > 0 ? "#f7f9fb" : "#fff";
}

/* Near the arrow's start, where a round has only one. A long message shows its two ends. */
static void draw_contents(const struct diagram *diagram, const struct sent_message *message)
{
    struct labels contents = message->contents;
    if (contents.count == 0)
        return;
    const char *between = contents.count == 1 ? "" : contents.count == 2 ? " " : "..";
    struct label_text last = label_text(contents.at[contents.count - 1], diagram->ranks);
    char text[NAME_BYTES];
    snprintf(text, sizeof text, "%s%s%s", label_text(contents.at[0], diagram->ranks).text, between,
             contents.count == 1 ? "" : last.text);
    struct point at = {round_x(diagram, message->round) + 4,
                       row_y(diagram, message->from) + (message->to > message->from ? -9 : 9)};
    svg_box(diagram->file, (struct point){at.x - 1, at.y - 6},
            (struct point){svg_text_width(strlen(text), 11) + 1, 12},
            column_colour(diagram, message->round));
    svg_text(diagram->file, at, (struct font){11, "start", BLUE}, "%s", text);
}

static void draw_round_columns(const struct diagram *diagram)
{
    const struct outcome *outcome = diagram->outcome;
    int step = (int)fmax(1, tick_step(28, diagram->arrow_width));
    for (int round = 1; round <= outcome->rounds; round++) {
        double x = round_x(diagram, round);
        svg_box(diagram->file, (struct point){x, FIRST_ROW},
                (struct point){diagram->arrow_width, bottom_of(diagram) - FIRST_ROW},
                column_colour(diagram, round));
        char heading[NAME_BYTES];
        snprintf(heading, sizeof heading, "%s%d",
                 diagram->arrow_width >= ROOMY_ROUND ? "round " : "", round);
        if (round % step == 0)
            draw_heading(diagram, x + diagram->arrow_width / 2, heading);
    }
}

static void draw_messages(const struct diagram *diagram)
{
    const struct outcome *outcome = diagram->outcome;
    double inset = fmin(3, diagram->arrow_width / 16);
    for (const struct sent_message *each = outcome->messages;
         each < outcome->messages + outcome->message_count; each++) {
        double x = round_x(diagram, each->round);
        svg_arrow(diagram->file, (struct point){x + inset, row_y(diagram, each->from)},
                  (struct point){x + diagram->arrow_width - inset, row_y(diagram, each->to)},
                  arrow_pen(diagram, INK));
    }
    if (diagram->has_labels && diagram->arrow_width >= ROOMY_ROUND)
        for (size_t i = 0; i < outcome->message_count; i++)
            draw_contents(diagram, &outcome->messages[i]);
}

static void draw_buffers(const struct diagram *diagram, double right)
{
    const struct outcome *outcome = diagram->outcome;
    for (int rank = 0; rank < diagram->ranks; rank++) {
        draw_buffer(diagram, RANK_COLUMN + GAP, rank, input_of(outcome, rank));
        for (int round = 1; diagram->stop_width > 0 && round < outcome->rounds; round++)
            draw_buffer(diagram, round_x(diagram, round) + diagram->arrow_width, rank,
                        outcome->ranks[rank].history[round]);
        draw_buffer(diagram, right, rank, result_of(outcome, rank));
    }
}

/* An algorithm that works in scratch memory leaves the buffers blank until the end. */
static bool has_history_to_show(const struct outcome *outcome)
{
    for (int rank = 0;
         outcome->has_history && outcome->rounds > 1 && rank < outcome->experiment.ranks; rank++) {
        struct labels buffer = outcome->ranks[rank].history[outcome->rounds - 1];
        for (size_t i = 0; i < buffer.count; i++)
            if (buffer.at[i].ranks > 0)
                return true;
    }
    return false;
}

static void draw_by_rounds(struct diagram *diagram)
{
    const struct outcome *outcome = diagram->outcome;
    double before = 0, after = 0; /* the widths of the buffers */
    if (outcome->has_contents) {
        size_t inputs = input_of(outcome, outcome->experiment.root).count;
        size_t results = result_of(outcome, outcome->experiment.root).count;
        choose_cells(diagram, max_size(1, max_size(inputs, results)));
        before = (double)inputs * diagram->cell_width;
        after = (double)results * diagram->cell_width;
    }
    int rounds = outcome->rounds > 0 ? outcome->rounds : 1;
    diagram->left = RANK_COLUMN + GAP + before;
    diagram->arrow_width = fmax(7, fmin(150, (double)PLOT_WIDTH / rounds));
    if (diagram->has_labels && has_history_to_show(outcome) &&
        rounds * (ROOMY_ROUND + after) <= WIDEST_WITH_HISTORY) {
        diagram->arrow_width = fmax(ROOMY_ROUND, diagram->arrow_width - after / 2);
        diagram->stop_width = after;
    }
    double right = round_x(diagram, rounds) + diagram->arrow_width;

    svg_begin(diagram->file, (struct point){right + after + MARGIN, bottom_of(diagram) + MARGIN},
              title_of(&outcome->experiment, true), summary_of(outcome));
    draw_round_columns(diagram);
    draw_rows(diagram, right);
    draw_messages(diagram);
    if (outcome->has_contents) {
        draw_heading(diagram, diagram->left - fmax(before / 2, 22), "before");
        draw_heading(diagram, right + fmax(after / 2, 16), "after");
        draw_buffers(diagram, right);
    }
}

/* Time */

static double time_x(const struct diagram *diagram, double time)
{
    return diagram->left + (time > 0 ? time / diagram->outcome->time * PLOT_WIDTH : 0);
}

static void draw_time_axis(const struct diagram *diagram)
{
    double step = tick_step(diagram->outcome->time, 16);
    for (int tick = 0; tick * step <= diagram->outcome->time; tick++) {
        double x = time_x(diagram, tick * step);
        char heading[NAME_BYTES];
        snprintf(heading, sizeof heading, "%s%g", tick == 0 ? "time " : "", tick * step);
        draw_heading(diagram, x, heading);
        svg_line(diagram->file, (struct point){x, FIRST_ROW}, (struct point){x, bottom_of(diagram)},
                 (struct pen){"#eee", 1, false});
    }
}

static void draw_fates(const struct diagram *diagram, double x)
{
    for (int rank = 0; rank < diagram->ranks; rank++) {
        convene_reach reached = diagram->outcome->ranks[rank].report.reached;
        const char *colour = is_dead(&diagram->outcome->experiment, rank) ? GREY
                             : reached == CONVENE_NOT_REACHED             ? "#000"
                             : reached == CONVENE_REACHED_BY_CORRECTION   ? ORANGE
                                                                          : BLUE;
        double y = row_y(diagram, rank);
        svg_dot(diagram->file, (struct point){x, y}, fmin(5, diagram->row_height / 3), colour);
        if (diagram->row_height >= small_font(diagram))
            svg_text(diagram->file, (struct point){x + GAP, y},
                     (struct font){small_font(diagram), "start", colour}, "%s",
                     fate_of(diagram->outcome, rank));
    }
}

static void draw_by_time(struct diagram *diagram)
{
    const struct outcome *outcome = diagram->outcome;
    diagram->left = RANK_COLUMN + GAP;
    double right = diagram->left + PLOT_WIDTH, bottom = bottom_of(diagram);
    svg_begin(diagram->file, (struct point){right + 120, bottom + 2 * MARGIN},
              title_of(&outcome->experiment, true), summary_of(outcome));
    draw_time_axis(diagram);
    draw_rows(diagram, right);
    for (const struct sent_message *each = outcome->messages;
         each < outcome->messages + outcome->message_count; each++) {
        struct pen pen = arrow_pen(diagram, each->is_correction ? ORANGE : BLUE);
        pen.is_dashed = is_dead(&outcome->experiment, each->to);
        svg_arrow(diagram->file,
                  (struct point){time_x(diagram, each->departure), row_y(diagram, each->from)},
                  (struct point){time_x(diagram, each->arrival), row_y(diagram, each->to)}, pen);
    }
    draw_fates(diagram, right + GAP);
    svg_text(diagram->file, (struct point){diagram->left, bottom + MARGIN},
             (struct font){12, "start", GREY},
             "Blue arrows spread, orange ones correct, and dashed ones go to a dead rank.");
}

void draw_outcome(FILE *file, const struct outcome *outcome)
{
    struct diagram diagram = diagram_of(file, outcome);
    (outcome->experiment.is_corrected ? draw_by_time : draw_by_rounds)(&diagram);
    svg_end(file);
}
