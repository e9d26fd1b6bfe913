// Grids of faces, and the bar that answers for several faces or groups at once.
import * as answers from './answers.js';
import {$, $$, button, count, fill, formatTime, h, icon, thumbnail} from './elements.js';
import {nameBox} from './namebox.js';
import {openViewer} from './viewer.js';

// A checkbox element to its face or group. Only one of those kinds is selected at a time.
const records = new WeakMap();
const selected = new Set();
let anchor = null;

const isFace = element => 'face' in records.get(element);

function mark(element, on) {
  element.ariaChecked = on;
  selected[on ? 'add' : 'delete'](element);
}

export function clearSelection() {
  selected.forEach(element => mark(element, false));
  anchor = null;
  drawBar();
}

// With `range`, all from the one that was selected last.
export function toggle(element, range) {
  if (anchor && isFace(anchor) !== isFace(element)) clearSelection();
  if (range && anchor) {
    const all = $$('main [role=checkbox]').filter(other => isFace(other) === isFace(element));
    const ends = [all.indexOf(anchor), all.indexOf(element)];
    all.slice(Math.min(...ends), Math.max(...ends) + 1).forEach(other => mark(other, true));
  } else {
    mark(element, !selected.has(element));
  }
  anchor = element;
  drawBar();
}

export function selectAllFaces(within) {
  clearSelection();
  $$('.face', within).forEach(element => mark(anchor = element, true));
  drawBar();
}

function checkbox(tag, record, attributes, ...children) {
  const element = h(tag, {role: 'checkbox', 'aria-checked': 'false', onclick: event => toggle(element, event.shiftKey), ...attributes},
    h('span.tick'), children);
  records.set(element, record);
  return element;
}

export function groupCheckbox(group) {
  return checkbox('button.check', group, {'aria-label': `Select group ${group.group}`, title: 'Select, to merge (Space)'});
}

// Tab comes to a grid once, and the arrows move within it.
export function faceGrid(faces, {captions = true, last} = {}) {
  return h('div.faces.grid', null, faces.map((face, index) => {
    const open = event => {
      event.stopPropagation();
      openViewer(faces, index);
    };
    const guess = face.state === 'suggested' && `${face.person}?`;
    return checkbox('div.face', face,
      {tabindex: index ? -1 : 0, 'aria-label': `Face ${face.face}${guess ? `, ${guess}` : ''}`, 'data-id': `face:${face.face}`, ondblclick: open},
      thumbnail(face.face),
      h('span.open', {title: 'Show the photo (Enter)', onclick: open}),
      captions && guess ? h('bdi.caption', null, guess) : 'start' in face && h('span.caption', null, icon('video'), formatTime(face.start)));
  }), last);
}

function faceTools(faces) {
  const target = {faces: faces.map(face => face.face)};
  const all = test => faces.every(test);
  const person = all(face => face.person === faces[0].person) && faces[0].person;
  const rejection = person ? `Not ${person}` : all(face => !face.person) ? 'Not in this group' : 'Reject';
  return [
    nameBox(person ? 'Someone else…' : 'Who is this?', name => answers.name(target, name), {key: 't'}),
    person && all(face => face.state === 'suggested') &&
      button('Yes', () => answers.name(target, person), {symbol: 'yes', key: 'y', kind: 'primary', hint: `This is ${person}`}),
    !all(face => face.state === 'ignored') && [
      all(face => face.person || face.group) && button(rejection, () => answers.reject(target), {symbol: 'close', key: 'n'}),
      faces.length > 1 && button('New group', () => answers.split(target), {symbol: 'split', key: 's', hint: 'Make a group of their own'}),
      button('Ignore', () => answers.ignore(target), {symbol: 'ignore', key: 'i', hint: 'Not a face, or nobody of interest'}),
    ],
  ];
}

function groupTools(groups) {
  const numbers = groups.sort((a, b) => b.faces - a.faces).map(group => group.group);
  const each = async act => {
    for (const group of numbers) await act({group});
  };
  return [
    nameBox('Who is this?', name => each(target => answers.name(target, name)), {key: 't'}),
    button('Merge', () => answers.merge(numbers), {symbol: 'merge', key: 'm', kind: 'primary', disabled: numbers.length < 2, hint: 'They are one person'}),
    button('Ignore', () => each(answers.ignore), {symbol: 'ignore', key: 'i', hint: 'Not faces, or nobody of interest'}),
  ];
}

function drawBar() {
  const bar = $('#selection');
  const chosen = [...selected].map(element => records.get(element));
  bar.hidden = !chosen.length;
  if (bar.hidden) return fill(bar);
  const ofFaces = 'face' in chosen[0];
  fill(bar, button('Clear the selection', clearSelection, {symbol: 'close', kind: 'quiet', bare: true}),
    h('strong', null, count(chosen.length, ofFaces ? 'face' : 'group')), ofFaces ? faceTools(chosen) : groupTools(chosen));
}
