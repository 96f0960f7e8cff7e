/* The trace's data, and what is worked out from it once. */
'use strict';

/**
 * What page.c writes. Times are nanoseconds, or units of virtual time. A rank of -1 is none.
 * @typedef {object} Data
 * @property {number} format
 * @property {{program: string, ranks: number, processors: number, end: number,
 *     isVirtual: boolean}} run
 * @property {{report: string, rank: number, time: number}} [failure]
 * @property {Label[]} labels
 * @property {number[]} starts by rank; -1 if it never started
 * @property {CallRow[]} calls by rank, and then in the order of beginning
 * @property {Message[]} messages
 * @property {{rank: number, from: number, to: number, calls: number, messages: number}[]} gaps
 * @property {number} group how many ranks a row or column of `traffic` stands for
 * @property {[from: number, to: number, bytes: number][]} traffic
 *
 * @typedef {{name: string, source: string, line: string}} Label
 * @typedef {[rank: number, place: number, begin: number, end: number, awaited: number,
 *     waited: number, trouble: string, times: number, kind: string, comm: number, peer: number,
 *     tag: number, bytes: number]} CallRow
 * @typedef {[from: number, to: number, sent: number, received: number, tag: number,
 *     bytes: number]} Message `received` is -1 if it never was
 */

/**
 * @typedef {ReturnType<typeof callFrom>} Call
 * @typedef {object} Track
 * @property {number} start
 * @property {number} end
 * @property {Call[][]} lanes a call that overlaps another lies in a later lane
 * @property {number[]} budget time by activity
 * @property {Map<number, number>} waits time by awaited rank
 *
 * @typedef {{label: Label, calls: number, time: number, waited: number}} Place
 * @typedef {{data: Data, tracks: Track[], places: Place[], start: number, end: number}} Model
 */

const [OWN_CODE, WAITING, MESSAGE, COLLECTIVE, OTHER_CALL, STUCK] = [0, 1, 2, 3, 4, 5];
const ACTIVITIES = [
    {name: 'own code', colour: '#bfe3cf', ink: '#1d2430'},
    {name: 'waiting', colour: '#f7c465', ink: '#1d2430'},
    {name: 'send or receive', colour: '#3f7fd4', ink: 'white'},
    {name: 'collective', colour: '#8659c9', ink: 'white'},
    {name: 'other call', colour: '#a9b1bf', ink: '#1d2430'},
    {name: 'failed or stuck', colour: '#f08a82', ink: '#1d2430'},
];

/** @param {CallRow} row @param {Label[]} labels */
function callFrom(row, labels) {
    const [rank, place, begin, end, awaited, waited, trouble, times, kind, comm, peer, tag, bytes] =
        row;
    const usual = kind === 'collective' ? COLLECTIVE : kind ? MESSAGE : OTHER_CALL;
    return {
        rank, begin, end, awaited, waited, trouble, times, kind, peer, tag, bytes,
        place: labels[place],
        comm: comm < 0 ? null : labels[comm],
        activity: trouble ? STUCK : usual,
        /** Until then it is shown as waiting. */
        waitEnd: trouble ? begin : begin + waited,
    };
}

/** @template T @param {T[]} items */
const lastOf = items => items[items.length - 1];

/** @param {number[]} numbers */
const sumOf = numbers => numbers.reduce((a, b) => a + b, 0);

/** @param {Map<number, number>} sums @param {number} key @param {number} amount */
function addTo(sums, key, amount) {
    sums.set(key, (sums.get(key) || 0) + amount);
}

/** The key with the largest sum.
 * @param {Map<number, number>} sums */
function largestIn(sums) {
    return [...sums].reduce((best, entry) => entry[1] > best[1] ? entry : best, [-1, 0])[0];
}

/** The index of a lane's first call that ends at `time` or later.
 * @param {Call[]} lane @param {number} time */
function firstFrom(lane, time) {
    let low = 0, high = lane.length;
    while (low < high) {
        const middle = (low + high) >> 1;
        if (lane[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** @param {Track} track @param {Call} call */
function addCall(track, call) {
    const lane = track.lanes.find(calls => !calls.length || lastOf(calls).end <= call.begin);
    if (lane)
        lane.push(call);
    else
        track.lanes.push([call]);
    track.end = Math.max(track.end, call.end);
    if (call.awaited >= 0)
        addTo(track.waits, call.awaited, call.waited);
}

/** Each moment counts once: as waiting if any call waits, or else as the first lane's call.
 * @param {Track} track @param {number} unrecorded */
function budgetOf(track, unrecorded) {
    const budget = ACTIVITIES.map(() => 0);
    let now = track.start;
    const inner = track.lanes.slice(1).flat();
    for (const call of track.lanes[0]) {
        budget[OWN_CODE] += call.begin - now;
        budget[WAITING] += call.waitEnd - call.begin;
        budget[call.activity] += call.end - call.waitEnd;
        now = call.end;
    }
    budget[OWN_CODE] = Math.max(budget[OWN_CODE] + track.end - now - unrecorded, 0);
    for (const call of inner) {
        const outer = track.lanes[0][firstFrom(track.lanes[0], call.waitEnd)];
        const overlap = outer ? call.waitEnd - Math.max(call.begin, outer.waitEnd) : 0;
        const moved = overlap > 0 ? Math.min(overlap, budget[outer.activity]) : 0;
        budget[outer ? outer.activity : OWN_CODE] -= moved;
        budget[WAITING] += moved;
    }
    return budget;
}

/** A rank that has not reached its last call was still running when the record ended.
 * @param {Track} track */
function hasFinished(track) {
    const last = lastOf(track.lanes[0]);
    return Boolean(last) && (last.trouble === 'killed' ||
        /^(exit|MPI_Finalize|the end of its .*|convene_comm_free)$/.test(last.place.name));
}

/** @param {Data} data @returns {Model} */
function modelOf(data) {
    /** @type {Track[]} */
    const tracks = data.starts.map(
        start => ({start, end: start, lanes: [[]], budget: [], waits: new Map()}));
    const places = data.labels.map(label => ({label, calls: 0, time: 0, waited: 0}));
    for (const row of data.calls) {
        const call = callFrom(row, data.labels), place = places[row[1]];
        addCall(tracks[call.rank], call);
        place.calls += call.times;
        place.time += call.end - call.begin;
        place.waited += call.waited;
    }
    const unrecorded = new Map(data.gaps.map(gap => [gap.rank, gap.to - gap.from]));
    tracks.forEach((track, rank) => {
        if (data.failure && track.start >= 0 && !hasFinished(track))
            track.end = data.run.end;
        track.budget = budgetOf(track, unrecorded.get(rank) || 0);
    });
    const started = tracks.filter(track => track.start >= 0);
    const start = started.reduce((time, track) => Math.min(time, track.start), data.run.end);
    const end = started.reduce((time, track) => Math.max(time, track.end),
                               data.failure ? data.failure.time : start);
    places.sort((a, b) => b.time - a.time);
    return {data, tracks, places: places.filter(place => place.calls), start, end};
}
