// Photos by date, and searching them by who is in them.
import {get, previewAddress} from './album.js';
import {button, dateBox, emptyState, formatDate, formatTime, h, icon, link, Page, thumbnail} from './elements.js';
import {nameBox} from './namebox.js';
import {openViewer} from './viewer.js';

const PHOTOS_ON_A_PAGE = 60, PREVIEW_SIDE = 480;

// Each preview is decoded from its file. Only those in sight are asked for, and few at once, so that
// the browser keeps connections free for the user's answers.
const MOST_LOADING = 3;
const waiting = [];
let loading = 0;

const inSight = new IntersectionObserver(entries => {
  for (const {target} of entries.filter(entry => entry.isIntersecting)) {
    inSight.unobserve(target);
    waiting.push(target);
  }
  loadPreviews();
}, {rootMargin: '300px'});

function loadPreviews() {
  while (loading < MOST_LOADING && waiting.length) {
    const image = waiting.shift();
    if (!image.isConnected) continue;
    loading++;
    image.onload = image.onerror = event => {
      if (event.type === 'load') image.classList.add('loaded');
      else image.replaceWith(icon('photo'));
      loading--;
      loadPreviews();
    };
    image.src = image.dataset.address;
  }
}

// With `byName`, a score below 1 says that the photo is here only by a suggestion.
function tile(photos, index, byName) {
  const {photo, file, width, height, score, start, end} = photos[index];
  const name = file.split('/').pop();
  const time = start === undefined ? 0 : (start + end) / 2;
  const image = h('img', {alt: '', 'data-address': previewAddress(photo, PREVIEW_SIDE, time)});
  inSight.observe(image);
  const element = h('button.photo', {tabindex: index ? -1 : 0, title: name, 'aria-label': name, 'data-id': `photo:${photo}`, onclick: () => openViewer(photos, index)},
    image, byName && score < 1 && h('span.doubt', null, 'Suggested'),
    start !== undefined && h('span.caption', null, icon('video'), end > 0 && `${formatTime(start)}–${formatTime(end)}`));
  element.style.setProperty('--shape', Math.min(Math.max(width / height || 1, 0.6), 2.4));
  return element;
}

export async function photosByDate(parameters, search) {
  const page = new Page(parameters, PHOTOS_ON_A_PAGE);
  const found = await get('photos', {...search, ...page.range});
  if (!found.length) return [emptyState('search', 'No photo matches'), page.pager(found)];
  inSight.disconnect();
  const months = new Map();
  page.shown(found).forEach((photo, index, photos) => {
    const month = search.like ? 'The most alike first' : formatDate(photo.date, {year: 'numeric', month: 'long'});
    months.set(month, [...months.get(month) ?? [], tile(photos, index, search.with.length && !search.like)]);
  });
  return [
    h('div.months.grid', null, [...months].map(([month, tiles]) => h('section', null, h('h2.month', null, month), h('div.photos', null, tiles)))),
    page.pager(found),
  ];
}

function filters(search) {
  const change = changes => { location.hash = link('photos', {...search, ...changes}); };
  const chip = (content, changes) => h('span.chip', null, content, button('Remove', () => change(changes), {symbol: 'close', kind: 'quiet', bare: true}));
  const people = (label, key) => h('div.field', null, h('span', null, label),
    search[key].map(name => chip(h('bdi', null, name), {[key]: search[key].filter(other => other !== name)})),
    nameBox('Add a person', name => change({[key]: [...new Set([...search[key], name])]}), {known: true, id: `${key}:0`, key: key === 'with' && 't'}));
  const option = (label, key) => h('label.field', null, h('input', {
    type: 'checkbox', checked: Boolean(search[key]), 'data-id': `${key}:0`, onchange: event => change({[key]: event.target.checked ? 1 : null}),
  }), label);
  return h('div.filters', null,
    search.like && chip([thumbnail(search.like), 'Like this face'], {like: null}),
    people('With', 'with'),
    search.with.length > 1 && option('any of them', 'any'),
    search.with.length > 0 && [option('nobody else', 'only'), option('confirmed', 'confirmed')],
    people('Without', 'without'),
    dateBox('From', search.from, from => change({from: from || null})),
    dateBox('To', search.to, to => change({to: to || null})));
}

export async function photosView(parameters) {
  const search = {with: parameters.getAll('with'), without: parameters.getAll('without')};
  for (const key of ['any', 'only', 'confirmed', 'like', 'from', 'to']) search[key] = parameters.get(key);
  return [filters(search), await photosByDate(parameters, search).catch(error => emptyState('search', 'That cannot be searched for', h('p', null, error.message)))];
}
