// Draws the view that the address names, as in #person?name=Ana, and draws it again after each
// answer. A view is a function from those parameters and the album's summary to elements. If it
// takes elements from the screen, it gives a function, which is called only as they are replaced.
import {expirePeople, get} from './album.js';
import {onChange, undo} from './answers.js';
import {$, $$, emptyState, fill, h, link} from './elements.js';
import {aloneView, groupsView, groupView, ignoredView} from './groups.js';
import {listenToKeys, rememberFocus} from './keys.js';
import {nameBox} from './namebox.js';
import {peopleView, personView} from './people.js';
import {photosView} from './photos.js';
import {clearSelection} from './selection.js';
import {suggestionsView} from './suggestions.js';

// Each with the tab that it lies under.
const VIEWS = new Map([
  ['groups', [groupsView, 'groups']],
  ['group', [groupView, 'groups']],
  ['alone', [aloneView, 'groups']],
  ['ignored', [ignoredView, 'groups']],
  ['suggestions', [suggestionsView, 'suggestions']],
  ['people', [peopleView, 'people']],
  ['person', [personView, 'people']],
  ['photos', [photosView, 'photos']],
]);

const main = $('main');
const scrolled = new Map(); // how far, for each address that was left
let shown = {}; // the address, view and summary on the screen
let drawings = 0;

function showSummary(summary, tab) {
  const counts = {groups: summary.groups, suggestions: summary.suggested, people: summary.people, photos: summary.photos + summary.videos};
  for (const anchor of $$('nav a')) {
    const name = anchor.hash.slice(1);
    anchor.ariaCurrent = name === tab ? 'page' : null;
    $('small', anchor).textContent = counts[name] ? counts[name].toLocaleString(undefined, {notation: 'compact'}) : '';
  }
  document.title = `${summary.album} · neocog`;
  $('#album').textContent = summary.album;
  $('#undo').disabled = !summary.answers;
  $('#warning').hidden = !summary.missing_folders.length;
  $('#warning').textContent = `The last scan could not read ${summary.missing_folders.join(', ')}. The faces and names are kept.`;
}

function replaceView(content, address, view) {
  const restoreFocus = rememberFocus();
  scrolled.set(shown.address, scrollY);
  clearSelection();
  fill(main, content instanceof Function ? content() : content);
  const turned = address !== shown.address && /[?&]page=/.test(address);
  if (view === shown.view && !turned) restoreFocus();
  else if (!$('dialog[open]')) main.focus({preventScroll: true});
  scrollTo(0, turned ? 0 : scrolled.get(address) ?? 0);
}

async function draw() {
  const drawing = ++drawings;
  const address = location.hash;
  const [name, query] = address.slice(1).split('?');
  const [view, tab] = VIEWS.get(name) ?? VIEWS.get('groups');
  main.ariaBusy = 'true';
  let summary, content;
  try {
    summary = await get('summary');
    content = await view(new URLSearchParams(query), summary);
  } catch (error) {
    content = emptyState('ignore', 'This cannot be shown', h('p', null, error.message));
  }
  if (drawing !== drawings || address !== location.hash) return;
  if (summary) showSummary(summary, tab);
  replaceView(content, address, view);
  shown = {address, view, summary};
  main.ariaBusy = null;
}

// A scan or a command may have changed the album while the user was in another window.
async function drawIfChanged() {
  const summary = await get('summary').catch(() => shown.summary);
  const inUse = !$('#selection').hidden || $('dialog[open]') || (document.activeElement.matches('input') && document.activeElement.value);
  expirePeople();
  if (!inUse && JSON.stringify(summary) !== JSON.stringify(shown.summary)) await draw();
}

$('#search').append(nameBox('Search people', name => {
  main.focus({preventScroll: true});
  location.hash = link('photos', {with: name});
}, {key: '/', known: true}));
$('#undo').onclick = undo;
$('#show-keys').onclick = () => $('#keys').showModal();
history.scrollRestoration = 'manual';
addEventListener('hashchange', () => {
  expirePeople();
  draw();
});
addEventListener('redraw', draw);
addEventListener('focus', drawIfChanged);
onChange(draw);
listenToKeys();
draw();
