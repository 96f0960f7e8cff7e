/* Numbers and calls in words, and the elements that hold them. The program's own text reaches the
 * page only through make(), so it stays text. */

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {(Node | string)[]} children */
function make(tag, ...children) {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
}

/** @param {number} number */
const rounded = number => number >= 1000 ? Math.round(number).toLocaleString('en')
                                         : String(Number(number.toPrecision(3)));

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${rounded(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${whole ? Math.round(100 * part / whole) : 0}%`;

/** The largest of `names`, each `step` times the one before, that is no more than `amount`.
 * @param {number} amount @param {number} step @param {string[]} names */
function unitFor(amount, step, names) {
    let index = 0;
    while (index + 1 < names.length && amount >= step ** (index + 1))
        index++;
    return {size: step ** index, name: names[index]};
}

/** @param {Model} model @param {number} time */
const timeUnit = (model, time) =>
    unitFor(time, 1000, model.data.run.isVirtual ? [''] : [' ns', ' \u00b5s', ' ms', ' s']);

/** @param {Model} model @param {number} time */
function timeText(model, time) {
    const unit = timeUnit(model, time);
    return rounded(time / unit.size) + unit.name;
}

/** @param {number} bytes */
function bytesText(bytes) {
    const unit = unitFor(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']);
    return rounded(bytes / unit.size) + unit.name;
}

/** @param {Label} label */
const labelText = label => label.name + label.source;

/** @param {Call} call */
function argumentsText(call) {
    const peer = call.peer < 0 ? 'any rank' : `rank ${call.peer}`;
    const tag = call.tag < 0 ? 'any tag' : `tag ${call.tag}`;
    const size = call.trouble && call.kind === 'receive' ? 'up to ' : '';
    const comm = call.comm ? `on ${labelText(call.comm)}` : '';
    if (call.kind !== 'send' && call.kind !== 'receive')
        return comm;
    return `${size}${bytesText(call.bytes)} ${call.kind === 'send' ? 'to' : 'from'} ${peer}, ` +
        `${tag}, ${comm}`;
}

/** @param {Model} model @param {Call} call */
function describeCall(model, call) {
    const time = timeText(model, call.end - call.begin);
    const span = call.trouble === 'killed' ? 'the rank was killed here'
        : call.trouble ? `${call.trouble}, after ${time}`
        : call.times > 1 ? `${counted(call.times, 'call')} in a row took ${time}` : `took ${time}`;
    const wait = call.awaited < 0
        ? '' : `, and waited ${timeText(model, call.waited)} for rank ${call.awaited}`;
    return [
        make('b', `rank ${call.rank}: ${labelText(call.place)}`),
        make('code', call.place.line.trim()),
        make('span', argumentsText(call)),
        make('span', span + wait),
    ];
}

/** @param {Model} model @param {Message} message */
function describeMessage(model, [from, to, sent, received, tag, bytes]) {
    return [
        make('b', `rank ${from} \u2192 rank ${to}`),
        make('span', `${bytesText(bytes)}, tag ${tag}`),
        make('span', received < 0 ? 'never received'
            : `received ${timeText(model, received - sent)} after it was sent`),
    ];
}

/** Beside the pointer. No lines hide it.
 * @param {MouseEvent} event @param {HTMLElement[]} lines */
function showTip(event, lines) {
    const tip = byId('tip'), margin = 14;
    tip.replaceChildren(...lines.filter(line => line.textContent));
    tip.hidden = !lines.length;
    tip.style.left = '0';
    const below = event.clientY + margin, above = event.clientY - margin - tip.offsetHeight;
    const right = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(Math.min(event.clientX + margin, right), 0)}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : above}px`;
}
