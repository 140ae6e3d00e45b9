import { byId, element, percent } from "./dom.js";

const RATE = 16000;
const STEP = 0.01;
const RANGE_DB = 50;
const MOST_POINTS = 1000;

/** The level of a sound file, in the shape of a record's `volume`. */
export async function measure(file) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
  const samples = sound.getChannelData(0);
  const size = STEP * RATE;
  const db = Array.from({ length: Math.ceil(samples.length / size) }, (_, frame) => {
    const stretch = samples.subarray(frame * size, (frame + 1) * size);
    const energy = stretch.reduce((sum, sample) => sum + sample * sample, 0);
    return 10 * Math.log10(energy / stretch.length + 1e-10);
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
  const peak = loudest(db);
  const stride = Math.ceil(db.length / MOST_POINTS);
  const points = [];
  for (let frame = 0; frame < db.length; frame += stride) {
    const below = Math.min((peak - loudest(db.slice(frame, frame + stride))) / RANGE_DB, 1);
    points.push(`${(1000 * share * frame) / db.length},${2 + 98 * below}`);
  }
  return `M0,100 L${points.join(" ")} L${1000 * share},100 Z`;
}
