import { byId, element, percent } from "./dom.js";

const RATE = 16000;
const STEP = 0.01;
const RANGE_DB = 50;
const SILENT_DB = -100;
const MOST_POINTS = 1000;

let file;
let decoded; // a promise of its sound, or of null if the browser cannot read it

export const audioFile = () => file;

export function useAudioFile(chosen) {
  file = chosen;
  decoded = file?.arrayBuffer()
    .then((bytes) => new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes)).catch(() => null);
  const player = byId("player");
  player.pause();
  URL.revokeObjectURL(player.src);
  if (file) player.src = URL.createObjectURL(file);
  else byId("audio").value = "";
  player.hidden = byId("no-audio").hidden = !file;
}

/** The track that the service scored or, if its model takes none, the one that it would. */
export async function levels(record, result) {
  const scored = result.explanation.context.prosody;
  if (scored?.db) return scored;
  const sound = await decoded;
  return sound ? measure(sound, record.audio ?? {}) : record.volume;
}

/** As the service does: the chosen channel, else the mean of all, between `start` and `end`. */
function measure(sound, { channel, start = 0, end = Infinity }) {
  const channels = Array.from({ length: sound.numberOfChannels }, (_, at) => sound.getChannelData(at))
    .filter((_, at) => at === (channel ?? at))
    .map((samples) => samples.subarray(start * RATE, end * RATE));
  const [length, size] = [channels[0]?.length ?? 0, STEP * RATE];
  const db = Array.from({ length: Math.floor(length / size) }, (_, frame) => {
    let energy = 0;
    for (let at = frame * size; at < (frame + 1) * size; at++) {
      let sum = 0;
      for (const samples of channels) sum += samples[at];
      energy += (sum / channels.length) ** 2;
    }
    return Math.max(10 * Math.log10(energy / size), SILENT_DB);
  });
  return { step: STEP, db };
}

export function showVolume(volume, hypothesis) {
  const figure = byId("volume");
  figure.hidden = !volume?.db?.length;
  if (figure.hidden) return;

  const timed = hypothesis.words?.length && hypothesis.words.every((word) => word.end != null);
  const heard = volume.step * volume.db.length;
  const words = timed ? hypothesis.words : spreadEvenly(hypothesis.text, heard);
  const seconds = words.reduce((latest, word) => Math.max(latest, word.end), heard);
  byId("track").firstElementChild.setAttribute("d", outline(volume.db, heard / seconds));
  byId("timed-words").replaceChildren(...words.map(({ word, start, end }) => {
    const box = element("span", timed ? "" : "untimed", word);
    box.title = word;
    box.style.left = percent(start / seconds);
    box.style.width = percent((end - start) / seconds);
    return box;
  }));
  const note = timed ? "" : " These words have no times, so they are spaced evenly.";
  figure.querySelector("figcaption").textContent = `Volume over ${heard.toFixed(2)} s.${note}`;
}

function spreadEvenly(text, seconds) {
  const words = text.split(/\s+/).filter(Boolean);
  const each = seconds / words.length;
  return words.map((word, place) => ({ word, start: place * each, end: (place + 1) * each }));
}

function outline(db, share) {
  const loudest = (levels) => levels.reduce((a, b) => Math.max(a, b));
  const peak = Math.max(loudest(db), SILENT_DB + RANGE_DB); // silence lies flat on the floor
  const stride = Math.ceil(db.length / MOST_POINTS);
  const points = [];
  for (let frame = 0; frame < db.length; frame += stride) {
    const below = Math.min((peak - loudest(db.slice(frame, frame + stride))) / RANGE_DB, 1);
    points.push(`${(1000 * share * frame) / db.length},${2 + 98 * below}`);
  }
  return `M0,100 L${points.join(" ")} L${1000 * share},100 Z`;
}
