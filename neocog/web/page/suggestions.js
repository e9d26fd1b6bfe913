// "Is this Ana?", the surest first.
import {CONFIRMED, get, SUGGESTED, SUREST_FIRST} from './album.js';
import * as answers from './answers.js';
import {button, count, emptyState, formatDate, h, heading, icon, link, thumbnail} from './elements.js';
import {nameBox} from './namebox.js';
import {faceGrid} from './selection.js';
import {faceBox, framedPhoto, openViewer} from './viewer.js';

const SHOWN = 40, KNOWN_FACES = 4;
const postponed = new Set();

async function surest(person, limit) {
  const faces = await get('faces', {person, states: SUGGESTED, order: SUREST_FIRST, limit: limit + postponed.size});
  return faces.filter(face => !postponed.has(face.face)).slice(0, limit);
}

const redraw = () => dispatchEvent(new Event('redraw'));

function question(face, known) {
  const target = {faces: [face.face]};
  const later = () => {
    postponed.add(face.face);
    redraw();
  };
  return h('section.review', null,
    h('button.stage', {'aria-label': 'Show the photo', onclick: () => openViewer([face], 0)}, framedPhoto(face, 900, faceBox(face))),
    h('div.asking', null,
      h('h2', null, 'Is this ', h('bdi', null, face.person), '?'),
      h('div.compare', null,
        h('figure', null, thumbnail(face.face), h('figcaption', null, formatDate(face.date, {dateStyle: 'medium'}))),
        h('figure', null, h('div.known', null, known.map(other => thumbnail(other.face))),
          h('figcaption', null, h('a', {href: link('person', {name: face.person})}, face.person)))),
      h('div.choices', null,
        button('Yes', () => answers.name(target, face.person), {symbol: 'yes', key: 'y', id: 'yes:0', kind: 'primary'}),
        button('No', () => answers.reject(target), {symbol: 'close', key: 'n', id: 'no:0'}),
        button('Later', later, {key: 'l', id: 'later:0'})),
      h('div.tools', null, nameBox('Someone else…', name => answers.name(target, name), {key: 't'}),
        button('Ignore', () => answers.ignore(target), {symbol: 'ignore', key: 'i', kind: 'quiet', hint: 'Not a face, or nobody of interest'}))));
}

function nothingToAsk(summary) {
  const again = () => {
    postponed.clear();
    redraw();
  };
  return emptyState(summary.people ? 'yes' : 'question', summary.people ? 'No suggestion is waiting' : 'No suggestions yet',
    h('p', null, 'When you name someone, the faces that look like them come here.'),
    h('div.tools', null, postponed.size && button('Show those left for later', again),
      summary.groups && h('a.button.primary', {href: link('groups')}, `Name ${count(summary.groups, 'group')}`)));
}

export async function suggestionsView(parameters, summary) {
  const only = parameters.get('name');
  const person = only ?? (await surest(null, 1))[0]?.person;
  const [faces, known] = person ? await Promise.all([
    surest(person, SHOWN), get('faces', {person, states: CONFIRMED, order: SUREST_FIRST, limit: KNOWN_FACES}),
  ]) : [[]];
  const back = only && h('a.back', {href: link('person', {name: only})}, icon('back'), only);
  if (!faces.length) return [back, nothingToAsk(summary)];
  const all = {faces: faces.map(face => face.face)};
  return [
    back, question(faces[0], known),
    faces.length > 1 && [
      heading([`${faces.length} faces that may be `, h('bdi', null, person)], 'Select any that are wrong and say no, then confirm the rest at once.',
        button(`Confirm all ${faces.length}`, () => answers.name(all, person), {symbol: 'yes', key: 'c', id: 'all:0', kind: 'primary'})),
      faceGrid(faces, {captions: false}),
    ],
  ];
}
