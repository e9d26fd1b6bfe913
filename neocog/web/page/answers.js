// Gives the user's answers to the album, and says what came of each.
// A `target` is {faces: [numbers]}, {group} or {person}.
import {expirePeople, post} from './album.js';
import {ask, button, count, link, toast} from './elements.js';

const listeners = [];
let busy = false;

// Each is awaited after every answer.
export const onChange = listener => listeners.push(listener);

// One at a time: a key that is pressed twice must not answer twice for what is still on the screen.
async function answer(route, {faces, ...rest}, describe, {undoable = true, goTo} = {}) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = 'true';
  try {
    const change = await post(route, {faces: faces?.join(), ...rest});
    toast(describe(change), {action: undoable && button('Undo', undo, {kind: 'quiet'})});
    expirePeople();
    if (goTo) history.replaceState(null, '', goTo);
    await Promise.all(listeners.map(listener => listener()));
  } catch (error) {
    toast(error.message, {failed: true});
  }
  busy = false;
  document.body.ariaBusy = null;
}

const faces = change => count(change.faces, 'face');

export function name(target, person) {
  return answer('name', {...target, name: person}, change =>
    `${faces(change)} named ${person}.${change.suggested ? ` ${count(change.suggested, 'suggestion')} to review.` : ''}`);
}

export const reject = target => answer('reject', target, change => `${faces(change)} rejected.`);
export const ignore = target => answer('ignore', target, change => `${faces(change)} ignored.`);

export function split(target) {
  return answer('split', target, change =>
    target.faces ? `${faces(change)} moved to a new group.` : `Split into ${count(change.groups, 'group')}.`);
}

export function merge(groups) {
  return answer('merge', {groups: groups.join()}, change => `${count(change.groups, 'group')} merged.`);
}

export function tag(photo, box, person) {
  return answer('tag', {photo, box: box.join(), name: person}, () => `${person} tagged.`);
}

export function setBorn(person, born) {
  return answer('name', {name: person, born}, () =>
    born ? `Nothing from before ${born} will be suggested as ${person}.` : 'Date of birth cleared.');
}

export function rename(person, newName) {
  return answer('rename', {person, name: newName}, () => `${person} is now ${newName}.`,
    {goTo: link('person', {name: newName})});
}

export async function forget(person) {
  const text = 'The name and the faces are erased from the album, and this cannot be undone. The photos stay as they are.';
  if (await ask(`Forget ${person}?`, text, 'Forget')) {
    await answer('forget', {person}, change => `${faces(change)} erased.`, {undoable: false, goTo: link('people')});
  }
}

export function undo() {
  return answer('undo', {}, change => change.answer === 'forget'
    ? 'Forgetting cannot be undone. Undo again for the answer before it.'
    : `Undone: ${change.answer}${change.faces ? `, ${faces(change)}` : ''}.`, {undoable: false});
}
