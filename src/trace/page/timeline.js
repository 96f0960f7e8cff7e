/* The timeline's controls: zooming, moving and pointing. */

const MOST_ARROWS = 1500, TALLEST_TIMELINE = 700;
const REACH = 3; /* how many pixels the pointer may be off */

/** @param {View} view @param {Message} message @param {number} x @param {number} y */
function distanceToArrow(view, message, x, y) {
    const {x0, y0, x1, y1} = arrowOf(view, message), dx = x1 - x0, dy = y1 - y0;
    const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0), 1);
    return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}

/** @param {View} view @param {number} x @param {number} y @returns {Call | null} */
function callAt(view, x, y) {
    const rank = Math.floor((y - AXIS + view.scroll) / view.rowHeight);
    const track = view.model.tracks[rank];
    if (!track || x < GUTTER - REACH || y < AXIS)
        return null;
    const strip = stripOf(view, rank), depth = Math.floor((y - strip.top) / strip.lane);
    const time = timeAt(view, x);
    /** @param {Call} call */
    const distance = call => Math.max(call.begin - time, time - call.end, 0) * pixelsPerTime(view);
    const lanes = track.lanes[depth] ? track.lanes.slice(0, depth + 1).reverse() : [];
    const near = lanes.flatMap(lane => {
        const next = firstFrom(lane, time);
        return lane.slice(Math.max(next - 1, 0), next + 1);
    });
    return near.filter(call => distance(call) <= REACH)
        .sort((a, b) => distance(a) - distance(b))[0] || null;
}

class Timeline {
    /** @param {Model} model */
    constructor(model) {
        const rows = model.tracks.length;
        const rowHeight = Math.min(Math.max(Math.floor(640 / rows), 10), 64);
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
        this.position = /** @type {HTMLInputElement} */ (byId('position'));
        this.arrowsBox = /** @type {HTMLInputElement} */ (byId('arrows'));
        this.whole = model.end - model.start || 1;
        /** @type {View} */
        this.view = {
            model, from: 0, to: 1, width: 0, rowHeight, scroll: 0,
            height: Math.min(AXIS + rows * rowHeight + 2, TALLEST_TIMELINE),
            arrows: [], chosen: null, call: null, message: null, drag: null,
        };
        byId('rows').style.height = `${AXIS + rows * rowHeight + 2}px`;
        byId('scroller').style.height = `${this.view.height}px`;
        this.listenToControls();
        this.listenToPointer();
        /* An address that ends in "#from,to" opens on that stretch. */
        const [from, to] = location.hash.slice(1).split(',').map(Number);
        this.show(model.start + (to > from ? from : 0), to > from ? to - from : this.whole);
    }

    paint() {
        this.view.width = byId('scroller').clientWidth;
        this.view.scroll = byId('scroller').scrollTop;
        paintTimeline(this.canvas, this.view);
    }

    /** Stays within the run.
     * @param {number} from @param {number} length */
    show(from, length) {
        const view = this.view, {start, data} = view.model;
        length = Math.min(Math.max(length, data.run.isVirtual ? this.whole / 1e6 : 50), this.whole);
        view.from = Math.min(Math.max(from, start), start + this.whole - length);
        view.to = view.from + length;
        this.position.disabled = length === this.whole;
        this.position.valueAsNumber = (view.from - start) / (this.whole - length || 1);

        const inView = data.messages.filter(
            message => message[2] <= view.to && Math.max(message[2], message[3]) >= view.from);
        const areTooMany = inView.length > MOST_ARROWS;
        view.arrows = this.arrowsBox.checked && !areTooMany ? inView : [];
        byId('arrows-note').textContent =
            counted(inView.length, 'message') + (areTooMany ? ': zoom in to see them' : '');
        this.paint();
    }

    /** Keeps the time at `centre` in its place.
     * @param {number} factor */
    zoom(factor, centre = (this.view.from + this.view.to) / 2) {
        const {from, to} = this.view;
        this.show(centre - (centre - from) / factor, (to - from) / factor);
    }

    /** @param {number} widths of the view */
    move(widths) {
        const {from, to} = this.view;
        this.show(from + widths * (to - from), to - from);
    }

    /** The failure, with each rank's last few calls before it. */
    showFailure() {
        const {tracks, data: {failure}} = this.view.model;
        if (!failure)
            return;
        const from = (failure.rank < 0 ? tracks : [tracks[failure.rank]]).reduce((time, track) => {
            const lane = track.lanes[0];
            const call = lane[Math.max(firstFrom(lane, failure.time) - 3, 0)];
            return call ? Math.min(time, call.begin) : time;
        }, failure.time);
        byId('scroller').scrollTop = failure.rank * this.view.rowHeight - this.view.height / 2;
        this.show(from, 1.1 * (failure.time - from) || this.whole);
    }

    /** @param {Label | null} label */
    choose(label) {
        this.view.chosen = label;
        this.paint();
    }

    listenToControls() {
        /** @type {Record<string, () => void>} */
        const keys = {
            '+': () => this.zoom(2),
            '=': () => this.zoom(2),
            '-': () => this.zoom(0.5),
            '0': () => this.zoom(Number.EPSILON),
            'ArrowLeft': () => this.move(-0.2),
            'ArrowRight': () => this.move(0.2),
        };
        addEventListener('keydown', event => {
            const isTaken = event.ctrlKey || event.metaKey || event.altKey ||
                event.target === this.position || event.target instanceof HTMLSelectElement;
            if (keys[event.key] && !isTaken)
                keys[event.key]();
        });
        byId('zoom-in').onclick = keys['+'];
        byId('zoom-out').onclick = keys['-'];
        byId('zoom-all').onclick = keys['0'];
        byId('show-failure').onclick = () => this.showFailure();
        this.arrowsBox.onchange = () => this.move(0);
        this.position.oninput = () => {
            const length = this.view.to - this.view.from;
            this.show(this.view.model.start + this.position.valueAsNumber * (this.whole - length),
                      length);
        };
        byId('scroller').onscroll = () => this.paint();
        addEventListener('resize', () => this.paint());
    }

    /** @param {MouseEvent} event */
    pointOf(event) {
        const box = this.canvas.getBoundingClientRect();
        return {x: event.clientX - box.left, y: event.clientY - box.top};
    }

    /** @param {MouseEvent} event */
    point(event) {
        const view = this.view, {x, y} = this.pointOf(event);
        const isOver = !view.drag && event.type !== 'pointerleave';
        const call = isOver ? callAt(view, x, y) : null;
        const message = isOver && !call &&
            view.arrows.find(each => distanceToArrow(view, each, x, y) <= REACH) || null;
        showTip(event, call ? describeCall(view.model, call)
            : message ? describeMessage(view.model, message) : []);
        if (view.drag)
            view.drag[1] = x;
        if (view.drag || call !== view.call || message !== view.message) {
            Object.assign(view, {call, message});
            this.paint();
        }
    }

    listenToPointer() {
        const canvas = this.canvas, view = this.view;
        canvas.onpointermove = canvas.onpointerleave = event => this.point(event);
        canvas.onpointerdown = event => {
            const {x} = this.pointOf(event);
            view.drag = event.button === 0 ? [x, x] : null;
        };
        canvas.onpointercancel = () => { view.drag = null; };
        addEventListener('pointerup', () => {
            const [left, right] = (view.drag || [0, 0]).sort((a, b) => a - b);
            view.drag = null;
            if (right - left > REACH)
                this.show(timeAt(view, left), timeAt(view, right) - timeAt(view, left));
        });
        canvas.ondblclick = event => {
            const {x, y} = this.pointOf(event), call = callAt(view, x, y);
            const length = call ? call.end - call.begin : 0;
            if (call && length)
                this.show(call.begin - length / 4, 1.5 * length);
            else
                this.zoom(4, timeAt(view, x));
        };
        canvas.addEventListener('wheel', event => {
            const notch = Math.min(Math.max(event.deltaY / 50, -0.5), 0.5);
            if (event.ctrlKey || event.metaKey) /* as a pinch is reported too */
                this.zoom(2 ** -notch, timeAt(view, this.pointOf(event).x));
            else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
                this.move(event.deltaX / view.width);
            else
                return;
            event.preventDefault();
        }, {passive: false});
    }
}
