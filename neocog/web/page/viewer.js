// The whole photo with its boxes, where each face can be answered for and a missed one drawn.
import {CONFIRMED, get, IGNORED, previewAddress, SUGGESTED, UNNAMED} from './album.js';
import * as answers from './answers.js';
import {$, $$, button, count, fill, formatDate, formatTime, h, link, thumbnail, toast} from './elements.js';
import {nameBox} from './namebox.js';

const SIDE = 1800, LEAST_DRAG = 8;
const dialog = $('#viewer');
const content = dialog.appendChild(h('div.viewer'));

let items = []; // faces or photos, each with `photo` and perhaps `face`
let index = 0;
let current = 0; // the number of the face that the keys answer for
let drawings = 0;

// The box is in the photo's pixels.
function place(element, [x, y, width, height], photo) {
  const share = (part, whole) => `${100 * part / whole}%`;
  Object.assign(element.style, {
    left: share(x, photo.width), top: share(y, photo.height), width: share(width, photo.width), height: share(height, photo.height),
  });
  return element;
}

export function faceBox(face, attributes, ...children) {
  return face.box[2] > 0 && place(h(`span.box.${face.state}`, attributes, children), face.box, face);
}

// It fills as much of a `.stage` as its shape allows.
export function framedPhoto({photo, width, height, time}, side, ...boxes) {
  const missing = event => event.target.replaceWith(h('span.missing', null, 'The file cannot be read. Is its disk plugged in?'));
  const frame = h('span.frame', null, h('img', {src: previewAddress(photo, side, time), alt: '', draggable: 'false', onerror: missing}), boxes);
  frame.style.setProperty('--shape', width / height);
  return frame;
}

// A box for a face that the detector missed. Dragging draws it, and the arrows move it.
function allowDrawing(frame, photo, panel) {
  const outline = h('span.box.draft', {tabindex: 0, 'aria-label': 'The new box', onkeydown: nudge});
  const form = h('div.row.drafting', null, h('p', null, 'Drag on the photo to draw the box. Arrows move it, and with Shift resize it.'),
    h('div.tools', null, nameBox('Who is in the box?', name => answers.tag(photo.photo, box, name), {key: 't'}),
      button('Cancel', cancel, {kind: 'quiet'})));
  let box;

  function set(...wanted) {
    const within = (value, least, most) => Math.round(Math.min(Math.max(value, least), most));
    const [width, height] = [within(wanted[2], 1, photo.width), within(wanted[3], 1, photo.height)];
    box = [within(wanted[0], 0, photo.width - width), within(wanted[1], 0, photo.height - height), width, height];
    place(outline, box, photo);
    if (outline.isConnected) return;
    frame.append(outline);
    panel.prepend(form);
  }

  function cancel() {
    outline.remove();
    form.remove();
    dialog.focus();
  }

  function nudge(event) {
    const step = Math.max(1, Math.max(photo.width, photo.height) / 100);
    const move = {ArrowLeft: [-step, 0], ArrowRight: [step, 0], ArrowUp: [0, -step], ArrowDown: [0, step]}[event.key];
    if (move) set(...box.map((value, at) => value + (at < 2 === event.shiftKey ? 0 : move[at % 2])));
    else if (event.key === 'Enter') $('input', form).focus();
    else if (event.key === 'Escape') cancel();
    else return;
    event.preventDefault();
  }

  frame.onpointerdown = down => {
    // A finger scrolls, until a box is asked for.
    if (down.button || (down.pointerType === 'touch' && !outline.isConnected)) return;
    const bounds = frame.getBoundingClientRect();
    const point = ({clientX, clientY}) => [
      Math.min(Math.max((clientX - bounds.left) / bounds.width, 0), 1) * photo.width,
      Math.min(Math.max((clientY - bounds.top) / bounds.height, 0), 1) * photo.height];
    let dragged = false;
    frame.onpointermove = move => {
      dragged ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > LEAST_DRAG;
      if (!move.buttons) frame.onpointermove = null;
      if (!dragged || !move.buttons) return;
      frame.setPointerCapture(down.pointerId);
      const [[x0, y0], [x1, y1]] = [point(down), point(move)];
      set(Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0));
    };
    frame.onpointerup = () => {
      frame.onpointermove = null;
      if (dragged) $('input', form).focus();
    };
  };

  return () => {
    const side = Math.min(photo.width, photo.height) / 4;
    set((photo.width - side) / 2, (photo.height - side) / 2, side, side);
    outline.focus();
  };
}

function describe(face) {
  return {confirmed: face.person, suggested: `${face.person}?`, unnamed: 'Unnamed', ignored: 'Ignored'}[face.state];
}

function faceTools(face) {
  const target = {faces: [face.face]};
  return h('div.tools', null,
    nameBox(face.person ? 'Someone else…' : 'Who is this?', name => answers.name(target, name), {key: 't'}),
    face.state === 'suggested' && button('Yes', () => answers.name(target, face.person), {symbol: 'yes', key: 'y', kind: 'primary'}),
    face.person && button('No', () => answers.reject(target), {symbol: 'close', key: 'n', hint: `Not ${face.person}`}),
    face.state !== 'ignored' && button('Ignore', () => answers.ignore(target), {symbol: 'ignore', key: 'i'}),
    h('div.links', null,
      face.state === 'confirmed' ? h('a', {href: link('person', {name: face.person})}, 'Their photos')
        : face.group && face.state !== 'ignored' && h('a', {href: link('group', {group: face.group})}, `Group ${face.group}`),
      h('a', {href: link('photos', {like: face.face})}, 'Similar faces')));
}

function choose(face) {
  current = face.face;
  return draw();
}

function row(face) {
  const isCurrent = face.face === current;
  return h('div.row', {'aria-current': isCurrent && 'true'},
    h('button.who', {onclick: () => choose(face)}, thumbnail(face.face), h(`bdi.${face.state}`, null, describe(face)),
      'start' in face && h('small', null, `${formatTime(face.start)}–${formatTime(face.end)}`)),
    isCurrent && faceTools(face));
}

function show(photo, faces) {
  faces.sort((a, b) => (a.start ?? a.box[0]) - (b.start ?? b.box[0]));
  const chosen = faces.find(face => face.face === current) ?? faces[0];
  current = chosen?.face;
  // In a video, each face's box is for its own frame.
  const boxes = faces.filter(face => face.time === chosen.time).map(face => faceBox(face,
    {'aria-current': face === chosen && 'true', onclick: () => choose(face)}, face.person && h('bdi', null, describe(face))));
  const frame = framedPhoto({...photo, time: chosen?.time}, SIDE, boxes);
  const panel = h('div.rows', null, faces.map(row));
  const turn = (label, symbol, step, key) =>
    items[index + step] && button(label, () => openViewer(items, index + step), {symbol, key, bare: true, kind: `turn.${symbol}`});
  fill(content,
    h('div.stage', null, frame, turn('Previous', 'back', -1, '['), turn('Next', 'next', 1, ']')),
    h('aside', null,
      h('div.about', null,
        h('div', null, h('h2', null, formatDate(photo.date)), h('p', {title: photo.file}, photo.file.split('/').pop(), ` · ${count(faces.length, 'face')}`)),
        button('Close', () => dialog.close(), {symbol: 'close', kind: 'quiet', bare: true})),
      panel, button('Add a missed face', allowDrawing(frame, photo, panel), {symbol: 'box', key: 'b'})));
}

async function draw() {
  const drawing = ++drawings;
  const {photo} = items[index];
  try {
    const [[record], faces] = await Promise.all([
      get('photos', {photo}), get('faces', {photo, states: UNNAMED | SUGGESTED | CONFIRMED | IGNORED}),
    ]);
    if (drawing !== drawings) return;
    if (!record) throw new Error('That photo has left the album.');
    show(record, faces);
    if (!dialog.open) dialog.showModal();
    dialog.focus();
  } catch (error) {
    toast(error.message, {failed: true});
  }
}

export function openViewer(list, at) {
  [items, index, current] = [list, at, list[at].face];
  return draw();
}

// Left and right go to another photo, up and down to another face.
dialog.addEventListener('keydown', event => {
  if (event.defaultPrevented || event.target.matches('input')) return;
  const rows = $$('.who', dialog);
  const at = rows.indexOf($('[aria-current] > .who', dialog));
  ({ArrowLeft: $('.turn.back'), ArrowRight: $('.turn.next'), ArrowUp: rows[at - 1], ArrowDown: rows[at + 1]})[event.key]?.click();
});
addEventListener('hashchange', () => dialog.close());
answers.onChange(() => dialog.open && draw());
