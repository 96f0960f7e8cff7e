/* The three panels below the timeline. */

const MOST_ROWS = 256;
const MATRIX = 280, MATRIX_MARGIN = 40;

/** @param {number[]} budget @param {number} longest */
function budgetBar(budget, longest) {
    const bar = make('div', ...budget.map((time, activity) => {
        const part = make('i');
        part.style.flex = `${time / sumOf(budget) || 0}`;
        part.style.background = ACTIVITIES[activity].colour;
        return part;
    }));
    bar.className = 'budget';
    bar.style.width = percent(sumOf(budget), longest);
    return bar;
}

/** @param {Model} model */
function verdictOn(model) {
    /** @type {Map<number, number>} */
    const caused = new Map();
    model.tracks.forEach(track => track.waits.forEach((time, rank) => addTo(caused, rank, time)));
    const waiting = sumOf(model.tracks.map(track => track.budget[WAITING]));
    const whole = sumOf(model.tracks.map(track => sumOf(track.budget))), rank = largestIn(caused);
    const stuck = sumOf(model.tracks.map(track => track.budget[STUCK]));
    if (stuck > waiting)
        return `${percent(stuck, whole)} of it was in calls that failed or never returned.`;
    return rank < 0 ? 'No rank waited for another.'
                    : `${percent(waiting, whole)} of it was waiting, most for rank ${rank}.`;
}

/** Of many ranks, those that waited longest.
 * @param {Model} model */
function showBudgets(model) {
    const longest = model.tracks.reduce((most, track) => Math.max(most, sumOf(track.budget)), 0);
    const ranks = [...model.tracks.entries()];
    if (ranks.length > MOST_ROWS)
        ranks.sort((a, b) => b[1].budget[WAITING] - a[1].budget[WAITING]);
    byId('verdict').textContent = verdictOn(model) +
        (ranks.length > MOST_ROWS ? ` These ${MOST_ROWS} ranks waited longest.` : '');
    for (const [rank, {budget, waits}] of ranks.slice(0, MOST_ROWS)) {
        const awaited = largestIn(waits), waited = sumOf([...waits.values()]);
        const row = make('tr', make('td', `rank ${rank}`), make('td', budgetBar(budget, longest)),
                         make('td', timeText(model, waited)),
                         make('td', awaited < 0 ? '' : `rank ${awaited}`));
        row.onpointermove = event => showTip(event, budget.map((time, activity) =>
            make('span', time ? `${ACTIVITIES[activity].name}: ${timeText(model, time)}` : '')));
        row.onpointerleave = event => showTip(event, []);
        byId('budgets').append(row);
    }
}

/** @param {Model} model @param {Timeline} timeline */
function showPlaces(model, timeline) {
    const rows = model.places.slice(0, MOST_ROWS).map(({label, calls, time, waited}) => {
        const row = make('tr',
                         make('td', make('span', labelText(label)), make('code', label.line)),
                         make('td', rounded(calls)), make('td', timeText(model, time)),
                         make('td', percent(waited, time)));
        row.onclick = () => {
            const isChosen = !row.classList.contains('chosen');
            rows.forEach(each => each.classList.toggle('chosen', isChosen && each === row));
            timeline.choose(isChosen ? label : null);
        };
        return row;
    });
    byId('places').append(...rows);
}

/** A square of sums, by groups of ranks.
 * @param {Model} model @param {boolean} ofBytes */
function matrixOf(model, ofBytes) {
    const {group, traffic, run} = model.data, side = Math.ceil(run.ranks / group);
    const cells = Array.from({length: side}, () => new Float64Array(side));
    if (ofBytes)
        traffic.forEach(([from, to, bytes]) => { cells[from][to] = bytes; });
    else
        model.tracks.forEach((track, rank) => track.waits.forEach((time, awaited) => {
            cells[Math.floor(rank / group)][Math.floor(awaited / group)] += time;
        }));
    return cells;
}

/** @param {Pen} pen @param {number} side @param {number} group @param {string[]} titles */
function paintMatrixAxes(pen, side, group, [rowTitle, columnTitle]) {
    const cell = MATRIX / side, step = 2 ** Math.max(Math.ceil(Math.log2(30 / cell)), 0);
    pen.fillStyle = FAINT_INK;
    pen.textAlign = 'center';
    for (let i = 0; i < side; i += step) {
        const middle = MATRIX_MARGIN + (i + 0.5) * cell;
        pen.fillText(String(i * group), middle, MATRIX_MARGIN - 9);
        pen.fillText(String(i * group), MATRIX_MARGIN - 13, middle, 24);
    }
    pen.fillText(columnTitle, MATRIX_MARGIN + MATRIX / 2, 12);
    pen.rotate(-Math.PI / 2);
    pen.fillText(rowTitle, -MATRIX_MARGIN - MATRIX / 2, 7);
    pen.rotate(Math.PI / 2);
}

/** @param {Model} model */
function showMatrix(model) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId('matrix'));
    const ofBytes = /** @type {HTMLSelectElement} */ (byId('measure')).value === 'bytes';
    const {group, run} = model.data, cells = matrixOf(model, ofBytes), cell = MATRIX / cells.length;
    const most = Math.max(...cells.map(row => Math.max(...row)));
    /** @param {number} amount */
    const amountText = amount => ofBytes ? bytesText(amount) : timeText(model, amount);
    byId('scale').textContent = most ? `The darkest square is ${amountText(most)}.` : 'Nobody did.';

    const pen = penFor(canvas, MATRIX + MATRIX_MARGIN, MATRIX + MATRIX_MARGIN);
    paintMatrixAxes(pen, cells.length, group,
                    ofBytes ? ['from rank', 'to rank'] : ['rank', 'waited for rank']);
    const size = cell > 8 ? cell - 1 : cell;
    cells.forEach((row, i) => row.forEach((amount, j) => {
        const x = MATRIX_MARGIN + j * cell, y = MATRIX_MARGIN + i * cell;
        const depth = amount / most, hue = ofBytes ? '214, 62%' : '36, 85%';
        pen.fillStyle = amount ? `hsl(${hue}, ${90 - 55 * depth}%)` : '#f4f5f7';
        pen.fillRect(x, y, size, size);
        pen.fillStyle = ofBytes && depth > 0.6 ? 'white' : INK;
        if (amount && cell >= 45)
            pen.fillText(amountText(amount), x + size / 2, y + size / 2, size - 4);
    }));

    /** @param {number} index */
    const ranksText = index => group === 1 ? `rank ${index}`
        : `ranks ${index * group} to ${Math.min((index + 1) * group, run.ranks) - 1}`;
    canvas.onpointerleave = event => showTip(event, []);
    canvas.onpointermove = event => {
        const box = canvas.getBoundingClientRect();
        const [i, j] = [event.clientY - box.top, event.clientX - box.left].map(
            offset => Math.floor((offset - MATRIX_MARGIN) / cell));
        showTip(event, cells[i] && cells[j] ? [make('span',
            `${ranksText(i)} ${ofBytes ? 'sent' : 'waited'} ${amountText(cells[i][j])} ` +
            `${ofBytes ? 'to' : 'for'} ${ranksText(j)}`)] : []);
    };
}
