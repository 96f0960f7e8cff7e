/* Putting the page together. */

/** @param {Model} model */
function showHeading(model) {
    const {run, messages} = model.data, length = timeText(model, model.end - model.start);
    document.title = `${run.program}: convene trace`;
    byId('program').textContent = run.program;
    byId('facts').textContent = [
        counted(run.ranks, 'rank'),
        run.isVirtual ? `${length} units of virtual time` : length,
        counted(sumOf(model.places.map(place => place.calls)), 'call'),
        counted(messages.length, 'message'),
    ].join(' \u00b7 ');
}

/** @param {Model} model */
function showNotices({data: {failure, gaps, run}}) {
    byId('failure').hidden = !failure;
    if (failure) {
        byId('failure-title').textContent =
            failure.rank < 0 ? 'The run failed' : `Rank ${failure.rank} failed`;
        byId('report').textContent = failure.report.trim();
    }
    byId('dropped').hidden = !gaps.length;
    byId('dropped').textContent =
        `The record filled up, so ${counted(sumOf(gaps.map(gap => gap.calls)), 'call')} and ` +
        `${rounded(sumOf(gaps.map(gap => gap.messages)))} sends and receives were dropped. ` +
        'This page shows how the run began and ended. Only its bytes cover the whole run.';
    byId('crowding').hidden = run.isVirtual || run.ranks <= run.processors;
    byId('crowding').textContent =
        `The ${run.ranks} ranks shared ${counted(run.processors, 'processor')}, so their bars ` +
        'include waiting for a turn. With --logp, each rank has a processor of its own.';
}

/** @param {Model} model */
function showLegend(model) {
    ACTIVITIES.forEach(({name, colour}, activity) => {
        const swatch = make('i');
        swatch.style.background = colour;
        if (activity !== STUCK || model.tracks.some(track => track.budget[STUCK]))
            byId('legend').append(make('span', swatch, name));
    });
}

/** For the browser's console.
 * @type {Timeline | undefined} */
let timeline;

addEventListener('DOMContentLoaded', () => {
    const model = modelOf(JSON.parse(byId('trace').textContent || ''));
    showHeading(model);
    showNotices(model);
    showLegend(model);
    showBudgets(model);
    showMatrix(model);
    byId('measure').onchange = () => showMatrix(model);
    timeline = new Timeline(model);
    showPlaces(model, timeline);
    timeline.paint(); /* the page may have gained a scroll bar */
});
