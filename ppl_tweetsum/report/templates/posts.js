// The posts that the page holds, and how they are found. Their text only ever enters the page as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const wordings = data.wordings.map(([text, aspect, line]) => ({ text, aspect, line }));
let clock = 0;
const posts = data.posts.map(([seconds, wording, id, author, address, isRepost, section]) => {
  const { aspect, line } = wordings[wording];
  const url = data.addresses[address].replaceAll("<id>", () => id);
  return { time: (clock += seconds), wording: wordings[wording], aspect, line, section, id, author, url, isRepost };
});

const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const wallClock = new Intl.DateTimeFormat("en-US", {
  timeZone: data.zone, hourCycle: "h23", year: "numeric", month: "short", day: "2-digit", hour: "2-digit", minute: "2-digit",
});

/** Return a Unix time's day, year, time of day and seconds since midnight, in the page's zone. */
function local(time) {
  const at = Object.fromEntries(wallClock.formatToParts(1000 * time).map((part) => [part.type, part.value]));
  return { day: `${at.day} ${at.month}`, year: at.year, time: `${at.hour}:${at.minute}`, seconds: 3600 * at.hour + 60 * at.minute };
}

/** Name the time from `from` up to `to`. */
function stretchName([from, to]) {
  const [start, end, last] = [local(from), local(to), local(to - 1)];
  const isOneDay = start.day === last.day && start.year === last.year;
  if (!start.seconds && !end.seconds) return `${start.day} ${start.year}` + (isOneDay ? "" : ` to ${last.day} ${last.year}`);
  return `${start.day}, ${start.time}` + (isOneDay ? `–${end.time}` : ` to ${end.day}, ${end.time}`);
}

/**
 * Return a pattern for each word of a query. A word of four letters or more may begin a longer one, a word in
 * a hashtag counts, and in scripts without spaces a word may stand anywhere.
 */
function patternsOf(query = "") {
  const words = query.normalize("NFKC").match(/\p{N}+(?:[.,:]\p{N}+)+|[\p{L}\p{M}\p{N}]+/gu) ?? query.match(/\S+/g) ?? [];
  return words.map((word) => {
    const exact = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    if (/[^\p{L}\p{M}\p{N}.,:]|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word)) return new RegExp(exact, "giu");
    if (/^\p{N}/u.test(word)) return new RegExp(`(?<!\\p{N})${exact}(?!\\p{N})`, "giu");
    if (word.length < 4) return new RegExp(`(?<!\\p{L})${exact}(?!\\p{L})`, "giu");
    return new RegExp(`${exact}(?<=(?:^|\\P{L}|#[\\p{L}\\p{N}]{1,40})${exact})`, "giu");
  });
}

/** Return the posts, in time order, that fit all of a filter's `words`, `stretch`, `aspect`, `line` and `section`. */
function findPosts(filter) {
  const patterns = patternsOf(filter.words);
  const hasWords = (wording) => patterns.every((pattern) => wording.text.normalize("NFKC").search(pattern) >= 0);
  const worded = new Set(wordings.filter(hasWords));
  const groups = Object.keys(data.groups).filter((kind) => kind in filter);
  const [from, to] = filter.stretch ?? [-Infinity, Infinity];
  return posts.filter(
    (post) => from <= post.time && post.time < to && groups.every((kind) => post[kind] === filter[kind]) && worded.has(post.wording),
  );
}
