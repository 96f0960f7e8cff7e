/* Drawing the timeline. The work of a frame is one pass over the calls in view. */

/**
 * @typedef {object} View
 * @property {Model} model
 * @property {number} from the time at the left edge
 * @property {number} to
 * @property {number} width of the canvas, in CSS pixels
 * @property {number} height
 * @property {number} rowHeight
 * @property {number} scroll
 * @property {Message[]} arrows those that are drawn
 * @property {Label | null} chosen the line whose calls are picked out
 * @property {Call | null} call under the pointer
 * @property {Message | null} message under the pointer
 * @property {number[] | null} drag where it began and where it is, in pixels
 *
 * @typedef {CanvasRenderingContext2D} Pen
 */

const GUTTER = 72, RIGHT_MARGIN = 10, AXIS = 24;
const BIN = 2; /* calls narrower than this many pixels are drawn as shares of a column */
const INK = '#1d2430', FAINT_INK = '#5b6474', ALARM = '#8f1a13';
const FONT = '12px system-ui, sans-serif';

/** @param {View} view */
const pixelsPerTime = view => (view.width - GUTTER - RIGHT_MARGIN) / (view.to - view.from);

/** @param {View} view @param {number} time */
const xOf = (view, time) => GUTTER + (time - view.from) * pixelsPerTime(view);

/** @param {View} view @param {number} x */
const timeAt = (view, x) => view.from + (x - GUTTER) / pixelsPerTime(view);

/** Kept near the canvas, which is not exact with huge coordinates.
 * @param {View} view @param {number} time */
const clampedX = (view, time) => Math.min(Math.max(xOf(view, time), GUTTER - 4), view.width + 4);

/** A rank's strip. Each lane reaches to its bottom, and later ones lie on top.
 * @param {View} view @param {number} rank */
function stripOf(view, rank) {
    const height = view.rowHeight < 16 ? view.rowHeight - 1 : Math.round(view.rowHeight * 0.56);
    const top = AXIS + rank * view.rowHeight - view.scroll + (view.rowHeight - height >> 1);
    return {top, height, lane: height / view.model.tracks[rank].lanes.length};
}

/** Sizes a canvas for the screen's density, and clears it.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function penFor(canvas, width, height) {
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const pen = /** @type {Pen} */ (canvas.getContext('2d'));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = 'middle';
    return pen;
}

/** 1, 2 or 5 times a power of ten.
 * @param {number} least */
function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
}

/** @param {Pen} pen @param {View} view */
function paintAxis(pen, view) {
    const step = roundStep(110 / pixelsPerTime(view)), origin = view.model.start;
    const unit = timeUnit(view.model, view.to - origin);
    const digits = Math.max(0, Math.ceil(-Math.log10(step / unit.size) - 1e-9));
    pen.textAlign = 'left';
    for (let i = Math.max(Math.ceil((view.from - origin) / step), 0);
         origin + i * step <= view.to; i++) {
        const x = Math.round(xOf(view, origin + i * step));
        pen.fillStyle = '#e6e9ee';
        pen.fillRect(x, 4, 1, view.height);
        pen.fillStyle = FAINT_INK;
        paintFitting(pen, [(i * step / unit.size).toFixed(digits) + unit.name], x, view.width, 11);
    }
}

/** @param {Pen} pen @param {View} view @param {number} rank */
function paintName(pen, view, rank) {
    const strip = stripOf(view, rank);
    if (view.rowHeight < 14 && rank % 4)
        return;
    pen.fillStyle = INK;
    pen.textAlign = 'right';
    pen.fillText(`rank ${rank}`, GUTTER - 8, strip.top + strip.height / 2, GUTTER - 8);
}

/** The longest of `texts` that fits, if any.
 * @param {Pen} pen @param {string[]} texts @param {number} left @param {number} right
 * @param {number} y */
function paintFitting(pen, texts, left, right, y) {
    const text = texts.find(each => pen.measureText(each).width + 8 < right - left);
    if (text)
        pen.fillText(text, left + 5, y);
}

/** @param {Pen} pen @param {View} view @param {Call} call @param {number} top
 * @param {number} height */
function paintCall(pen, view, call, top, height) {
    const left = clampedX(view, call.begin), turn = clampedX(view, call.waitEnd);
    const right = Math.max(clampedX(view, call.end), left + BIN);
    pen.fillStyle = ACTIVITIES[WAITING].colour;
    pen.fillRect(left, top, turn - left, height);
    pen.fillStyle = ACTIVITIES[call.activity].colour;
    const work = Math.max(right - turn, Math.min(BIN, (right - left) / 4));
    pen.fillRect(right - work, top, work, height);
    if (right - left < 30 || stripOf(view, call.rank).lane < 12)
        return;
    pen.fillStyle = 'white';
    pen.fillRect(left, top, 1, height);
    const name = (call.trouble === 'killed' ? 'killed in ' : '') + call.place.name;
    const short = name.replace(/^(MPI|convene)_/, '');
    const texts = call.awaited < 0 ? [name, short]
        : [`${name} waits for rank ${call.awaited}`, `${short} waits for ${call.awaited}`, short];
    const inWait = turn - left > right - turn;
    pen.fillStyle = ACTIVITIES[inWait ? WAITING : call.activity].ink;
    paintFitting(pen, inWait || call.trouble ? texts : [name, short],
                 Math.max(inWait ? left : turn, GUTTER), inWait ? turn : right,
                 top + stripOf(view, call.rank).lane / 2);
}

/** A column with one call shows it whole, however short. One with several shows their shares.
 * @param {Pen} pen @param {View} view @param {Call[]} calls @param {number} top
 * @param {number} height */
function paintColumn(pen, view, calls, top, height) {
    if (calls.length === 1)
        paintCall(pen, view, calls[0], top, height);
    if (calls.length <= 1)
        return;
    const shares = ACTIVITIES.map(() => 0);
    for (const call of calls) {
        shares[WAITING] += call.waitEnd - call.begin;
        shares[call.activity] += call.end - call.waitEnd + Number.MIN_VALUE;
    }
    const x = Math.floor(xOf(view, calls[0].begin) / BIN) * BIN;
    const isCrowded = calls.length > 4;
    const whole = Math.max(sumOf(shares), isCrowded ? BIN / pixelsPerTime(view) : 0);
    let bottom = top + height;
    for (let activity = shares.length; activity-- > 0;) {
        if (!shares[activity])
            continue;
        const part = shares[activity] / whole * height;
        pen.fillStyle = ACTIVITIES[activity].colour;
        pen.fillRect(x, bottom -= part, BIN, part);
    }
}

/** @param {Pen} pen @param {View} view @param {Call[]} lane @param {number} top
 * @param {number} height @param {(call: Call) => boolean} isWanted */
function paintLane(pen, view, lane, top, height, isWanted) {
    const scale = pixelsPerTime(view);
    /** @type {Call[]} */
    let column = [];
    let columnEnd = -Infinity;
    for (let i = firstFrom(lane, view.from); i < lane.length && lane[i].begin <= view.to; i++) {
        const call = lane[i];
        if (!isWanted(call))
            continue;
        const isWide = (call.end - call.begin) * scale >= BIN || call.trouble;
        if (isWide || call.begin >= columnEnd) {
            paintColumn(pen, view, column, top, height);
            column = [];
            columnEnd = timeAt(view, (Math.floor(xOf(view, call.begin) / BIN) + 1) * BIN);
        }
        if (isWide)
            paintCall(pen, view, call, top, height);
        else
            column.push(call);
    }
    paintColumn(pen, view, column, top, height);
}

/** @param {Pen} pen @param {View} view @param {number} rank */
function paintTrack(pen, view, rank) {
    const track = view.model.tracks[rank], strip = stripOf(view, rank);
    const left = clampedX(view, track.start);
    pen.globalAlpha = view.chosen ? 0.2 : 1;
    pen.fillStyle = ACTIVITIES[OWN_CODE].colour;
    pen.fillRect(left, strip.top, clampedX(view, track.end) - left, strip.height);
    /** @param {(call: Call) => boolean} isWanted */
    const paintLanes = isWanted => track.lanes.forEach((lane, depth) =>
        paintLane(pen, view, lane, strip.top + depth * strip.lane,
                  strip.height - depth * strip.lane, isWanted));
    paintLanes(call => call.place !== view.chosen);
    pen.globalAlpha = 1;
    if (view.chosen)
        paintLanes(call => call.place === view.chosen);
}

/** @param {Pen} pen @param {View} view */
function paintGaps(pen, view) {
    for (const gap of view.model.data.gaps) {
        const strip = stripOf(view, gap.rank);
        const left = clampedX(view, gap.from), right = clampedX(view, gap.to);
        pen.fillStyle = '#eceef2';
        pen.fillRect(left, strip.top, right - left, strip.height);
        pen.fillStyle = FAINT_INK;
        if (strip.height >= 12)
            paintFitting(pen, [`${counted(gap.calls, 'call')} dropped`], Math.max(left, GUTTER),
                         right, strip.top + strip.height / 2);
    }
}

/** From the edge of the sender's strip to that of the receiver's. A message that was never
 * received points straight at its receiver.
 * @param {View} view @param {Message} message */
function arrowOf(view, [from, to, sent, received]) {
    const source = stripOf(view, from), target = stripOf(view, to);
    return {
        x0: xOf(view, sent), y0: source.top + (to > from ? source.height : 0),
        x1: xOf(view, Math.max(sent, received)),
        y1: target.top + (to < from ? target.height : 0),
    };
}

/** @param {Pen} pen @param {View} view @param {Message} message */
function paintArrow(pen, view, message) {
    const {x0, y0, x1, y1} = arrowOf(view, message), isLost = message[3] < 0;
    const angle = Math.atan2(y1 - y0, x1 - x0), head = view.rowHeight < 16 ? 4 : 8;
    pen.strokeStyle = pen.fillStyle = isLost ? ALARM : INK;
    pen.setLineDash(isLost ? [4, 3] : []);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const turn of [-0.4, 0.4])
        pen.lineTo(x1 - head * Math.cos(angle + turn), y1 - head * Math.sin(angle + turn));
    pen.fill();
    pen.setLineDash([]);
}

/** @param {Pen} pen @param {View} view */
function paintFailure(pen, view) {
    const failure = view.model.data.failure;
    if (!failure)
        return;
    const x = clampedX(view, failure.time);
    pen.fillStyle = ALARM;
    pen.fillRect(x - 1, AXIS, 2, view.height);
    if (failure.rank < 0)
        return;
    const strip = stripOf(view, failure.rank), y = strip.top + strip.height / 2;
    pen.beginPath();
    pen.arc(x, y, 9, 0, 2 * Math.PI);
    pen.fill();
    pen.fillStyle = 'white';
    pen.fillText('\u2715', x - pen.measureText('\u2715').width / 2, y + 0.5);
}

/** Outlines the call under the pointer, and shows the moment that ended its wait.
 * @param {Pen} pen @param {View} view @param {Call} call */
function paintFocus(pen, view, call) {
    const strip = stripOf(view, call.rank), left = clampedX(view, call.begin);
    const depth = view.model.tracks[call.rank].lanes.findIndex(lane => lane.includes(call));
    pen.strokeStyle = INK;
    const inset = depth * strip.lane, width = Math.max(clampedX(view, call.end) - left, BIN);
    pen.strokeRect(left, strip.top + inset, width, strip.height - inset);
    const time = call.begin + call.waited;
    if (call.awaited >= 0 && !call.trouble && call.kind !== 'receive')
        paintArrow(pen, view, [call.awaited, call.rank, time, time, 0, 0]);
}

/** @param {HTMLCanvasElement} canvas @param {View} view */
function paintTimeline(canvas, view) {
    const pen = penFor(canvas, view.width, view.height);
    const first = Math.floor(view.scroll / view.rowHeight);
    const end = Math.min(first + view.height / view.rowHeight + 1, view.model.tracks.length);
    paintAxis(pen, view);
    pen.beginPath();
    pen.rect(0, AXIS - 2, view.width, view.height);
    pen.clip();
    for (let rank = first; rank < end; rank++)
        paintName(pen, view, rank);
    pen.beginPath();
    pen.rect(GUTTER - 1, 0, view.width, view.height);
    pen.clip();
    pen.textAlign = 'left';
    for (let rank = first; rank < end; rank++)
        paintTrack(pen, view, rank);
    paintGaps(pen, view);
    pen.globalAlpha = Math.min(0.85, Math.max(0.25, 10 / Math.sqrt(view.arrows.length)));
    view.arrows.forEach(message => paintArrow(pen, view, message));
    pen.globalAlpha = 1;
    paintFailure(pen, view);
    pen.lineWidth = 2;
    if (view.call)
        paintFocus(pen, view, view.call);
    if (view.message)
        paintArrow(pen, view, view.message);
    pen.fillStyle = '#3f7fd433';
    if (view.drag)
        pen.fillRect(view.drag[0], 0, view.drag[1] - view.drag[0], view.height);
}
