// The named people, and one person's photos and faces.
import {CONFIRMED, get, getPeople, SUREST_FIRST} from './album.js';
import * as answers from './answers.js';
import {button, count, dateBox, emptyState, h, heading, icon, link, Page, thumbnail} from './elements.js';
import {FACES_ON_A_PAGE} from './groups.js';
import {nameBox} from './namebox.js';
import {photosByDate} from './photos.js';
import {faceGrid} from './selection.js';

const PEOPLE_ON_A_PAGE = 96;

function portrait({name, cover, faces, suggested}, index) {
  return h('a.portrait', {href: link('person', {name}), tabindex: index ? -1 : 0},
    thumbnail(cover), h('bdi', {title: name}, name), h('small', null, count(faces, 'face')),
    suggested && h('span.badge', {title: count(suggested, 'suggestion')}, `+${suggested.toLocaleString()}`));
}

export async function peopleView(parameters, summary) {
  const people = await getPeople();
  if (!people.length) {
    return emptyState('person', 'Nobody has a name yet', h('a.button.primary', {href: link('groups')}, 'Name the first group'));
  }
  const page = new Page(parameters, PEOPLE_ON_A_PAGE, people.length);
  const rest = people.slice(page.offset);
  return [
    heading(count(people.length, 'person', 'people'),
      ['To give these names to other photo programs: ', h('code', null, `neocog album export ${summary.album} --xmp`)]),
    h('div.portraits.grid', null, page.shown(rest).map(portrait)), page.pager(rest),
  ];
}

async function confirmedFaces(parameters, person) {
  const page = new Page(parameters, FACES_ON_A_PAGE, person.faces);
  const faces = await get('faces', {person: person.name, states: CONFIRMED, order: SUREST_FIRST, ...page.range});
  return [faceGrid(page.shown(faces)), page.pager(faces)];
}

export async function personView(parameters) {
  const name = parameters.get('name');
  const person = (await getPeople()).find(other => other.name === name);
  if (!person) {
    location.replace(link('people'));
    return [];
  }
  const showsFaces = parameters.has('faces');
  const tab = (label, href, current, number) =>
    h('a', {href, 'aria-current': current && 'page'}, label, number && h('small', null, number.toLocaleString()));
  return [
    h('a.back', {href: link('people')}, icon('back'), 'People'),
    h('div.profile', null, thumbnail(person.cover), heading(h('bdi', null, name), count(person.faces, 'confirmed face'),
      nameBox('Rename, or merge with…', newName => answers.rename(name, newName), {key: 't'}),
      dateBox('Born', person.born, born => answers.setBorn(name, born)),
      button('Split', () => answers.split({person: name}), {symbol: 'split', key: 's', hint: 'This is more than one person'}),
      button('Forget', () => answers.forget(name), {kind: 'quiet.warning', hint: 'Erase this person from the album'}))),
    h('div.tabs', null, tab('Photos', link('person', {name}), !showsFaces),
      tab('Faces', link('person', {name, faces: 1}), showsFaces, person.faces),
      person.suggested && tab('Suggestions', link('suggestions', {name}), false, person.suggested)),
    await (showsFaces ? confirmedFaces(parameters, person) : photosByDate(parameters, {with: [name]})),
  ];
}
