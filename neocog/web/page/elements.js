// Parts that every view is made of. Text enters the page only as text nodes, never as markup.
import {encode, thumbnailAddress} from './album.js';

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

const present = children => children.flat(Infinity).filter(Boolean);

// h('a.big', {href, onclick}, 'text', child, ...). What is false, null or undefined is left out.
export function h(tagAndClasses, attributes, ...children) {
  const [tag, ...classes] = tagAndClasses.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if ((value ?? false) !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export function icon(name) {
  const [svg, use] = ['svg', 'use'].map(tag => document.createElementNS('http://www.w3.org/2000/svg', tag));
  use.setAttribute('href', `#icon-${name}`);
  svg.append(use);
  return svg;
}

// `key` presses it (see keys.js), and `id` lets it keep the focus when the view is drawn again.
export function button(label, onclick, {symbol, key, id, hint, kind = 'plain', bare, disabled} = {}) {
  const title = (hint ?? label) + (key ? ` (${key.toUpperCase()})` : '');
  return h(`button.${kind}`, {type: 'button', onclick, title, disabled, 'aria-label': label, 'data-key': key, 'data-id': id},
    symbol && icon(symbol), !bare && h('span', null, label));
}

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function link(view, parameters = {}) {
  const query = `${encode(parameters)}`;
  return query ? `#${view}?${query}` : `#${view}`;
}

// The album's dates have no zone, and so are shown as they are written.
export function formatDate(text, style = {dateStyle: 'long'}) {
  const date = new Date(`${text}Z`);
  return Number.isNaN(date.getTime()) ? 'No date' : date.toLocaleString(undefined, {...style, timeZone: 'UTC'});
}

export const formatTime = seconds => `${Math.floor(seconds / 60)}:${`${Math.floor(seconds % 60)}`.padStart(2, '0')}`;

// A face that has no thumbnail gets an outline.
export function thumbnail(face) {
  return h('span.thumbnail', null, face ? h('img', {
    loading: 'lazy', src: thumbnailAddress(face), alt: '', draggable: 'false', onerror: event => event.target.replaceWith(icon('person')),
  }) : icon('person'));
}

export function heading(title, explanation, ...tools) {
  return h('div.heading', null,
    h('div.titles', null, h('h1', null, title), explanation && h('p', null, explanation)),
    present(tools).length && h('div.tools', null, tools));
}

export function emptyState(symbol, title, ...rest) {
  return h('div.empty', null, icon(symbol), h('h1', null, title), rest);
}

// A view shows one page of its records, so that the album's size does not slow it.
export class Page {
  // With a `total`, a page past the end is the last one.
  constructor(parameters, size, total) {
    this.size = size;
    this.last = total === undefined ? undefined : Math.max(1, Math.ceil(total / size));
    this.number = Math.min(Math.max(1, parseInt(parameters.get('page'), 10) || 1), this.last ?? Infinity);
    this.offset = (this.number - 1) * size;
  }

  // One record more than is shown tells whether another page follows.
  get range() {
    return {offset: this.offset, limit: this.size + 1};
  }

  shown(records) {
    return records.slice(0, this.size);
  }

  pager(records) {
    const more = records.length > this.size;
    const turn = step => () => {
      const [view, query] = location.hash.split('?');
      const parameters = new URLSearchParams(query);
      parameters.set('page', this.number + step);
      location.hash = `${view}?${parameters}`;
    };
    return (more || this.number > 1) && h('div.pager', null,
      button('Previous', turn(-1), {symbol: 'back', key: '[', disabled: this.number === 1}),
      `Page ${this.number.toLocaleString()}${this.last ? ` of ${this.last.toLocaleString()}` : ''}`,
      button('Next', turn(1), {symbol: 'next', key: ']', disabled: !more}));
  }
}

// A text box whose value is taken on Enter, or when it is left.
export function dateBox(label, value, onchange) {
  return h('label.field', null, h('span', null, label), h('input.date', {
    value, placeholder: 'YYYY-MM-DD', 'data-id': `${label}:0`, onchange: event => onchange(event.target.value.trim()),
  }));
}

const toastElement = $('#toast');
let toastTimer;

export function toast(text, {action, failed} = {}) {
  // All that is outside an open dialog is out of reach.
  const parent = $('#viewer[open]') ?? document.body;
  if (toastElement.parentNode !== parent) parent.append(toastElement);
  fill(toastElement, h('span', null, text), action);
  toastElement.classList.toggle('failed', Boolean(failed));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toastElement), failed ? 10000 : 6000);
}

// Resolves to whether the user agrees to something that cannot be undone.
export function ask(title, text, agreement) {
  const dialog = $('#question');
  fill(dialog, h('h2', null, title), h('p', null, text), h('form', {method: 'dialog'},
    h('button', {value: ''}, 'Cancel'), h('button.danger', {value: 'yes'}, agreement)));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes'), {once: true}));
}
