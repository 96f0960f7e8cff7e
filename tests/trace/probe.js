/* Appended to a trace page by page.sh. Uses the page as a reader would, and prints what it sees. */
const seen = [];
const textOf = element => element.innerText.replace(/\s+/g, ' ').trim();

function pointer(type, x, y, Kind = PointerEvent, more = {}) {
    const canvas = byId('timeline'), box = canvas.getBoundingClientRect();
    canvas.dispatchEvent(
        new Kind(type, {clientX: box.left + x, clientY: box.top + y, bubbles: true, ...more}));
}

function colourAt(x, y) {
    const pixel = byId('timeline').getContext('2d').getImageData(x, y, 1, 1).data;
    const colour = '#' + [...pixel.slice(0, 3)].map(n => n.toString(16).padStart(2, '0')).join('');
    return (ACTIVITIES.find(activity => activity.colour === colour) || {name: colour}).name;
}

function tryZooming(view) {
    const share = () => ((view.to - view.from) / timeline.whole).toFixed(3);
    const span = view.width - GUTTER - RIGHT_MARGIN, shares = [];
    byId('zoom-in').click();
    shares.push(share());
    pointer('pointerdown', GUTTER + 0.75 * span, 50);
    pointer('pointermove', GUTTER + 0.5 * span, 50);
    pointer('pointerup', GUTTER + 0.5 * span, 50);
    shares.push(share());
    pointer('wheel', GUTTER, 50, WheelEvent, {ctrlKey: true, deltaY: 100});
    shares.push(share());
    dispatchEvent(new KeyboardEvent('keydown', {key: '0'}));
    seen.push(`zoom: ${shares.join(' ')} ${share()}`);
}

/* Arrows and the line of a failure cross a call wherever the run's timing puts them. */
function usualColourAround(x, y) {
    const colours = [-4, -3, -2, -1, 0, 1, 2, 3, 4].map(step => colourAt(x + 20 * step, y));
    return colours.sort()[4];
}

/* The last rank's first receive. */
function tryCall(view) {
    const rank = view.model.tracks.length - 1;
    const call = view.model.tracks[rank].lanes[0].find(each => each.kind === 'receive');
    timeline.show(call.begin, call.end - call.begin);
    const strip = stripOf(view, rank), x = xOf(view, (call.begin + call.end) / 2);
    seen.push(`colour: ${usualColourAround(x, strip.top + 2)}`);
    pointer('pointermove', x, strip.top + 2);
    seen.push(`call: ${textOf(byId('tip'))}`);
}

function tryArrow(view) {
    const {x0, y0, x1, y1} = arrowOf(view, view.arrows[0]);
    pointer('pointermove', (x0 + x1) / 2, (y0 + y1) / 2);
    seen.push(`arrow: ${textOf(byId('tip'))}`);
}

addEventListener('error', event => seen.push(`error: ${event.message}`));
addEventListener('load', () => {
    try {
        for (const id of ['facts', 'failure', 'dropped', 'arrows-note', 'verdict', 'budgets'])
            if (!byId(id).hidden)
                seen.push(`${id}: ${textOf(byId(id))}`);
        seen.push(`scale: ${textOf(byId('scale'))}`, `scripts: ${document.scripts.length}`);
        tryZooming(timeline.view);
        tryCall(timeline.view);
        byId('zoom-all').click();
        if (timeline.view.arrows.length)
            tryArrow(timeline.view);
        byId('show-failure').click();
        byId('places').firstChild.click();
        seen.push(`chosen: ${timeline.view.chosen.name}`);
    } catch (error) {
        seen.push(`error: ${error.stack}`);
    }
    document.documentElement.textContent = `\n${seen.join('\n')}\n`;
});
