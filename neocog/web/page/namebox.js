// A box for a name, which completes it from the album's people.
import {getPeople} from './album.js';
import {fill, h, thumbnail} from './elements.js';

const MOST_OPTIONS = 7;
let boxes = 0;

const tidy = text => text.normalize('NFC').replace(/\s+/g, ' ').trim();
const plain = text => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

// Whole names first, then those that begin so, then those with such a word, then any that hold it.
function matches(people, typed) {
  const wanted = plain(typed);
  const ranks = [[], [], [], [], []];
  for (const person of people) {
    const name = person.plain ??= plain(person.name);
    const tests = [person.name === typed, name === wanted, name.startsWith(wanted), name.includes(` ${wanted}`), name.includes(wanted)];
    ranks[tests.indexOf(true)]?.push(person);
  }
  return ranks.flat().slice(0, MOST_OPTIONS);
}

// With `known`, only a name that the album has can be chosen.
export function nameBox(label, onName, {key, id, known} = {}) {
  const list = h('ul', {role: 'listbox', id: `names-${++boxes}`, hidden: true, onpointerdown: event => event.preventDefault()});
  const input = h('input', {
    role: 'combobox', placeholder: label, 'aria-label': label, 'aria-controls': list.id, 'aria-autocomplete': 'list',
    'aria-expanded': 'false', autocomplete: 'off', spellcheck: 'false', enterkeyhint: 'done', 'data-key': key, 'data-id': id,
    oninput: offer, onclick: offer, onblur: close, onkeydown: press,
  });
  let options = [];
  let active = -1;
  let offered = Promise.resolve();

  function activate(index) {
    active = index;
    [...list.children].forEach((item, at) => { item.ariaSelected = at === index; });
    input.setAttribute('aria-activedescendant', list.children[index]?.id ?? '');
  }

  function show(people) {
    const typed = tidy(input.value);
    const found = matches(people, typed);
    const isNew = typed && !known && found[0]?.name !== typed;
    options = [...found, ...isNew ? [{name: typed, isNew}] : []];
    fill(list, options.map((option, at) => h('li', {role: 'option', id: `${list.id}-${at}`, onclick: () => choose(option.name)},
      thumbnail(option.cover),
      h('bdi', null, option.name), h('small', null, option.isNew ? 'new person' : option.faces.toLocaleString()))),
    typed && !options.length && h('li.none', null, 'Nobody has that name'));
    list.hidden = !list.children.length || document.activeElement !== input;
    input.ariaExpanded = !list.hidden;
    // Enter must not take "Ana" for "Anabel" unless that is all that it could mean.
    const sure = known || (found.length && found[0].plain === plain(typed));
    activate(!typed || !options.length ? -1 : sure ? 0 : options.length - 1);
  }

  function offer() {
    offered = getPeople().catch(() => []).then(show);
  }

  function close() {
    list.hidden = true;
    input.ariaExpanded = false;
    activate(-1);
  }

  function choose(name) {
    if (!name) return;
    close();
    input.value = known ? '' : name;
    onName(name);
  }

  function press(event) {
    const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    const completion = !list.hidden && input.value && options[options[active]?.isNew ? 0 : active]?.name;
    if (event.isComposing) return;
    if (event.key === 'Enter') {
      offered.then(() => choose(options[active]?.name ?? (!known && tidy(input.value))));
    } else if (step && list.hidden) {
      offer();
    } else if (step) {
      activate(active < 0 && step < 0 ? options.length - 1 : (active + step + options.length) % options.length);
    } else if (event.key === 'Tab' && !event.shiftKey && completion && completion !== tidy(input.value)) {
      input.value = completion;
      offer();
    } else {
      return;
    }
    event.preventDefault();
  }

  return h('div.namebox', null, input, list);
}
