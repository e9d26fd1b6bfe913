// The keyboard. A letter presses the nearest control that has it as its `data-key`, so that every
// key is also a button on the screen. index.html lists them for the user.
import {$, $$} from './elements.js';
import {clearSelection, selectAllFaces, toggle} from './selection.js';

const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};
const FACE_KEYS = 'tynis';
const CELLS = 'main :is(.face, .photo, .portrait)';

const firstInSight = selector => $$(selector).find(element => element.getBoundingClientRect().top >= $('header').offsetHeight) ?? $(selector);

// The next cell along, or the nearest in the next row.
function neighbour(cell, [across, down]) {
  const cells = $$(CELLS);
  if (across) return cells[cells.indexOf(cell) + across];
  const from = cell.getBoundingClientRect();
  const distance = other => {
    const to = other.getBoundingClientRect();
    const ahead = (to.top - from.top) * down;
    return ahead > from.height / 2 ? 2 * ahead + Math.abs(to.left + to.right - from.left - from.right) / 2 : Infinity;
  };
  const distances = cells.map(distance);
  const least = Math.min(...distances);
  return least < Infinity ? cells[distances.indexOf(least)] : undefined;
}

function moveTo(element) {
  element?.focus({preventScroll: true});
  element?.scrollIntoView({block: 'nearest'});
  return Boolean(element);
}

function press(key, ...scopes) {
  const control = scopes.filter(Boolean).flatMap(scope => $$('[data-key]', scope)).find(element => element.dataset.key === key);
  if (control?.matches('input')) control.focus();
  else control?.click();
  return Boolean(control);
}

// A letter is for the selection, or else the face in focus, or else its group, or else the view.
function pressLetter(key, focus) {
  const bar = $('#selection');
  if (bar.hidden && focus.matches('.face') && FACE_KEYS.includes(key)) toggle(focus);
  if (!bar.hidden) return press(key, bar, $('header'));
  // Of all the groups, only naming may go to one that the user has not pointed at.
  const card = focus.closest('.card') ?? (key === 't' && firstInSight('.card'));
  return $('.cards') ? press(key, card, $('.pager'), $('header')) : press(key, $('main'), $('header'));
}

let lastInView = null;

function leave(focus) {
  if (focus.matches('input')) {
    focus.value = focus.defaultValue;
    (focus.closest('.card, dialog') ?? (focus.closest('#selection') && lastInView) ?? $('main')).focus({preventScroll: true});
    return true;
  }
  if (!$('dialog[open]')) clearSelection();
  return false;
}

function handle(event) {
  const focus = event.target;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
  if (key === 'Escape') return leave(focus);
  const typing = focus.matches('input:not([type=checkbox])');
  const undoes = command ? key === 'z' && !event.shiftKey && !(typing && focus.value) : key === 'u' && !typing;
  if ($('.sheet[open]')) return false;
  if (undoes) return press('u', $('header'));
  if (typing || command || (event.altKey && !'[]'.includes(key))) return false;
  if ($('#viewer').open) return press(key, $('#viewer'));

  const card = focus.closest('.card');
  if (key in ARROWS) {
    return moveTo(focus.matches(CELLS) ? neighbour(focus, ARROWS[key]) : card ? $('.face', card) : firstInSight(CELLS));
  }
  if (key === 'j' || key === 'k') {
    return moveTo(card ? card[key === 'j' ? 'nextElementSibling' : 'previousElementSibling'] : firstInSight('.card'));
  }
  if ((key === ' ' || key === 'Enter') && focus.matches('.face, .card')) {
    if (key === ' ') toggle(focus === card ? $('.check', card) : focus, event.shiftKey);
    else $('.card-title, .open', focus).click();
    return true;
  }
  if (key === 'a') {
    selectAllFaces(card ?? $('main'));
    return true;
  }
  return key.length === 1 && !event.repeat && pressLetter(key, focus);
}

export function listenToKeys() {
  addEventListener('keydown', event => {
    if (!event.defaultPrevented && !event.isComposing && handle(event)) event.preventDefault();
  });
  $('main').addEventListener('focusin', ({target}) => {
    lastInView = target;
    if (!target.matches(CELLS)) return;
    for (const cell of $$('[tabindex="0"]', target.closest('.grid'))) cell.tabIndex = -1;
    target.tabIndex = 0;
  });
}

// Returns a function that, once the view is drawn again, puts the focus where it was. If that is
// gone, as a group is when named, it goes to what has taken its place. A `data-id` is "KIND:NUMBER".
export function rememberFocus() {
  const id = lastInView?.isConnected && lastInView.closest('[data-id]')?.dataset.id;
  if (!id || document.activeElement.closest('header input')) return () => {};
  const ofItsKind = () => $$('main [data-id]').filter(element => element.dataset.id.split(':')[0] === id.split(':')[0]);
  const at = ofItsKind().findIndex(element => element.dataset.id === id);
  return () => {
    const all = ofItsKind();
    (all.find(element => element.dataset.id === id) ?? all[at] ?? all.at(-1))?.focus({preventScroll: true});
  };
}
