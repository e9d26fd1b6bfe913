// The views of faces that have no name: all groups, one group, the faces in none, the ignored.
import {get, IGNORED, SUGGESTED, SUREST_FIRST, UNNAMED} from './album.js';
import * as answers from './answers.js';
import {button, count, emptyState, h, heading, icon, link, Page} from './elements.js';
import {nameBox} from './namebox.js';
import {faceGrid, groupCheckbox} from './selection.js';

const GROUPS_ON_A_PAGE = 16, SAMPLES = 12;
export const FACES_ON_A_PAGE = 144;

// The person whom most of the faces are suggested to be, if there is one.
function likelyPerson(faces) {
  return faces.map(face => face.person).find(person => 2 * faces.filter(face => face.person === person).length > faces.length);
}

function groupTools(group, bare) {
  const kind = bare ? 'quiet' : 'plain';
  return [
    nameBox('Who is this?', name => answers.name({group}, name), {key: 't', id: `name:${group}`}),
    button('Split', () => answers.split({group}), {symbol: 'split', key: 's', kind, bare, hint: 'Split: this is more than one person'}),
    button('Ignore', () => answers.ignore({group}), {symbol: 'ignore', key: 'i', kind, bare, hint: 'Ignore: not faces, or nobody of interest'}),
  ];
}

function question(group, person) {
  return person && h('div.question', null, h('span', null, 'Is this ', h('bdi', null, person), '?'),
    button('Yes', () => answers.name({group}, person), {symbol: 'yes', key: 'y', kind: 'primary'}),
    button('No', () => answers.reject({group}), {symbol: 'close', key: 'n'}));
}

function card(record) {
  const {group, faces, samples} = record;
  const href = link('group', {group});
  const shown = faces > samples.length ? samples.slice(0, -1) : samples;
  const rest = faces > shown.length && h('a.more', {href, tabindex: -1, title: 'Show all'}, `+${(faces - shown.length).toLocaleString()}`);
  return h('section.card', {tabindex: -1, 'aria-label': `Group ${group}`, 'data-id': `group:${group}`},
    h('div.card-head', null, groupCheckbox(record),
      h('a.card-title', {href}, h('strong', null, count(faces, 'face')), h('small', null, `Group ${group}`)), groupTools(group, true)),
    faceGrid(shown, {last: rest, captions: false}), question(group, likelyPerson(samples)));
}

// An answer changes few cards. The others are used again, with whatever has been typed into them.
let drawnCards = new Map();

function cards(records) {
  drawnCards = new Map(records.map(record => {
    const key = JSON.stringify(record);
    const drawn = drawnCards.get(key);
    return [key, drawn?.isConnected ? drawn : card(record)];
  }));
  return h('div.cards', null, [...drawnCards.values()]);
}

function otherFaces(summary) {
  return [
    summary.alone && h('a.button.plain', {href: link('alone')}, 'In no group', h('small', null, summary.alone.toLocaleString())),
    summary.ignored && h('a.button.plain', {href: link('ignored')}, 'Ignored', h('small', null, summary.ignored.toLocaleString())),
  ];
}

export async function groupsView(parameters, summary) {
  if (!summary.photos && !summary.videos) {
    return emptyState('photo', 'This album has no photos yet', h('p', null, 'Add a folder, and come back here.'),
      h('code', null, `neocog album scan ${summary.album} ~/Pictures`));
  }
  if (!summary.groups) {
    return emptyState('yes', 'No group is waiting for a name', h('div.tools', null,
      summary.suggested && h('a.button.primary', {href: link('suggestions')}, `Review ${count(summary.suggested, 'suggestion')}`),
      otherFaces(summary)));
  }
  const page = new Page(parameters, GROUPS_ON_A_PAGE, summary.groups);
  const groups = await get('groups', {...page.range, samples: SAMPLES});
  return () => [
    heading('Who are these people?', 'Name a whole group at once. Select any faces that do not belong.', otherFaces(summary)),
    cards(page.shown(groups)), page.pager(groups),
  ];
}

const back = () => h('a.back', {href: link('groups')}, icon('back'), 'Unnamed');

export async function groupView(parameters) {
  const group = parameters.get('group');
  const page = new Page(parameters, FACES_ON_A_PAGE);
  const faces = await get('faces', {group, states: UNNAMED | SUGGESTED, order: SUREST_FIRST, ...page.range}).catch(() => []);
  if (!faces.length) {
    location.replace(page.number > 1 ? link('group', {group}) : link('groups'));
    return [];
  }
  return [
    back(), heading(`Group ${group}`, 'The clearest faces come first.', groupTools(group)),
    question(group, likelyPerson(faces)), faceGrid(page.shown(faces)), page.pager(faces),
  ];
}

async function looseFaces(parameters, total, query, title, explanation) {
  const page = new Page(parameters, FACES_ON_A_PAGE, total);
  const faces = await get('faces', {...query, order: SUREST_FIRST, ...page.range});
  return [back(), heading(title, explanation), faceGrid(page.shown(faces)), page.pager(faces)];
}

export function aloneView(parameters, {alone}) {
  return looseFaces(parameters, alone, {group: -1, states: UNNAMED}, `${count(alone, 'face')} in no group`,
    'Select those whom you know, and name them.');
}

export function ignoredView(parameters, {ignored}) {
  return looseFaces(parameters, ignored, {states: IGNORED}, count(ignored, 'ignored face'), 'Name one to bring it back.');
}
