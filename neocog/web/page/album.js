// The server's side: reading.c answers `get`, and answers.c `post`.

// As in neocog_album.h.
export const UNNAMED = 1, SUGGESTED = 2, CONFIRMED = 4, IGNORED = 8;
export const SUREST_FIRST = 1;

// An array gives an argument for each of its values.
export function encode(parameters) {
  const form = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat()) {
      if (value !== undefined && value !== null) form.append(name, value);
    }
  }
  return form;
}

// This script's own address holds the token.
const address = (route, parameters = {}) => new URL(`${route}?${encode(parameters)}`, import.meta.url);

async function exchange(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error('The server has stopped. Start it again with “neocog album serve”.');
  });
  if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
  return response.json();
}

// The page is busy while any request is under way, which screen readers and the tests wait for.
let requests = 0;

function request(url, options) {
  requests++;
  document.documentElement.ariaBusy = 'true';
  return exchange(url, options).finally(() => {
    if (--requests === 0) document.documentElement.ariaBusy = null;
  });
}

export const get = (route, parameters) => request(address(route, parameters));
export const post = (route, parameters) => request(address(route), {method: 'POST', body: encode(parameters)});

export const thumbnailAddress = face => address('thumbnail', {face});
export const previewAddress = (photo, side, seconds = 0) =>
  address('preview', {photo, side, millisecond: Math.round(1000 * seconds)});

let people = null;

// All the named people, the most photographed first. They are kept until `expirePeople`.
export function getPeople() {
  people ??= get('people').catch(error => {
    people = null;
    throw error;
  });
  return people;
}

export function expirePeople() {
  people = null;
}
