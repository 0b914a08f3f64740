// Three slices through one map, over the anatomy. The left of the brain is on the left.
const { anatomy, atlas, colours, groups } = JSON.parse(document.getElementById("viewer-data").textContent);
const part = (name) => document.getElementById(`viewer-${name}`);
const [groupMenu, mapMenu, threshold, bar] = ["group", "map", "threshold", "bar"].map(part);
const fields = [..."xyz"].map(part), canvases = document.querySelectorAll("#viewer canvas");
const BOX = anatomy.shape.map((n, axis) =>
  [0, n - 1].map((voxel) => anatomy.origin[axis] + voxel * anatomy.step[axis]).sort((a, b) => a - b));
const PLANES = [[1, 2], [0, 2], [0, 1]];
const ZOOM = 4 / Math.abs(anatomy.step[0]);
const figures = (value) => String(Number(value.toPrecision(3))).replace("-", "−");
let cursor = BOX.map(([low, high]) => Math.round((low + high) / 2)), shown;

async function inflate(volume, Kind) {
  if (!volume || volume.values) return;
  const bytes = Uint8Array.from(atob(volume.bytes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  volume.values = new Kind(await new Response(stream).arrayBuffer());
}

function valueAt({ shape, origin, step, values }, point) {
  let index = 0;
  for (let axis = 0; axis < 3; axis++) {
    const voxel = Math.round((point[axis] - origin[axis]) / step[axis]);
    if (voxel < 0 || voxel >= shape[axis]) return 0;
    index = index * shape[axis] + voxel;
  }
  return values[index];
}

function drawPlane(canvas, [across, up]) {
  const [width, height] = [across, up].map((axis) => Math.round(ZOOM * (BOX[axis][1] - BOX[axis][0])));
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d"), picture = pen.createImageData(width, height), point = [...cursor];
  const pixels = picture.data.fill(255), least = threshold.valueAsNumber;
  for (let pixel = 0; pixel < width * height; pixel++) {
    point[across] = BOX[across][0] + (pixel % width) / ZOOM;
    point[up] = BOX[up][1] - Math.floor(pixel / width) / ZOOM;
    const level = valueAt(shown, point) * shown.peak / shown.limit;
    if (Math.abs(level) > least) pixels.set(colours[Math.round(Math.max(-127, Math.min(level, 127))) + 127], 4 * pixel);
    else pixels.fill(valueAt(anatomy, point) || 255, 4 * pixel, 4 * pixel + 3);
  }
  pen.putImageData(picture, 0, 0);
  pen.fillStyle = "#00803cb0";
  pen.fillRect(Math.floor(ZOOM * (cursor[across] - BOX[across][0])), 0, 1, height);
  pen.fillRect(0, Math.floor(ZOOM * (BOX[up][1] - cursor[up])), width, 1);
}

function draw() {
  PLANES.forEach((plane, i) => drawPlane(canvases[i], plane));
  // The page holds values to 1 part in 127 of the largest, but the peaks exactly.
  const peak = shown.peaks.find((row) => cursor.every((mm, axis) => mm === row[axis]));
  const value = valueAt(shown, cursor) / 127 * shown.peak;
  part("place").value = `(${cursor.join(", ").replaceAll("-", "−")})`;
  part("value").value = peak ? figures(peak[3]) : "≈ ".repeat(value !== 0) + figures(value);
  part("region").value = peak ? peak[4] : atlas?.names[valueAt(atlas, cursor)] ?? "";
  part("least").value = figures(threshold.valueAsNumber / 127 * shown.limit);
  part("peak").disabled = !shown.peaks.length;
  bar.style.setProperty("--floor", threshold.valueAsNumber / 127);
  [-1, 0, 1].forEach((share, i) => { bar.children[i].textContent = figures(share * shown.limit); });
}

function moveTo(point, typed) {
  cursor = point.map((mm) => Math.round(10 * mm) / 10 + 0);
  fields.forEach((field, axis) => { if (field !== typed) field.value = cursor[axis]; });
  draw();
}

function listMaps(volume) {
  const group = groups[groupMenu.value];
  mapMenu.replaceChildren(...group.maps.map((map, i) => Object.assign(
    new Option(map.bytes ? map.name : `${map.name} (only in maps/${group.file})`, i), { disabled: !map.bytes })));
  mapMenu.value = group.maps[volume]?.bytes ? volume : 0;
  threshold.value = 127 * group.floor;
}

// The cursor keeps its place, unless it is given another.
async function show(place) {
  const chosen = () => groups[groupMenu.value].maps[mapMenu.value], map = chosen();
  await inflate(map, Int8Array);
  if (map !== chosen()) return;
  shown = map;
  moveTo(place ?? cursor);
}

const firstPeak = (map) => map.peaks[0]?.slice(0, 3);

function open(address, place) {
  const [id, volume] = address.split("/");
  groupMenu.value = groups.findIndex((group) => group.id === id);
  listMaps(volume);
  return show(place ?? firstPeak(groups[groupMenu.value].maps[volume]));
}

groupMenu.append(...groups.map((group, i) => Object.assign(
  new Option(group.maps[0].bytes ? group.title : `${group.title} (only in maps/${group.file})`, i),
  { disabled: !group.maps[0].bytes })));
const addresses = groups.flatMap(({ id, maps }) => maps.flatMap((map, i) => map.bytes && map.peaks.length ? `${id}/${i}` : []));
const ready = Promise.all([inflate(anatomy, Uint8Array), inflate(atlas, Uint16Array)])
  .then(() => open(addresses.find((address) => address === part("data").dataset.first) ?? addresses[0] ?? `${groups[0].id}/0`));
document.addEventListener("click", async ({ target }) => {
  const link = target.closest("a[data-map]");
  await ready;
  if (link) await open(link.dataset.map, link.dataset.at?.split(",").map(Number));
});
await ready;

groupMenu.onchange = () => {
  listMaps(mapMenu.value);
  show();
};
mapMenu.onchange = () => show();
threshold.oninput = draw;
part("peak").onclick = () => moveTo(firstPeak(shown));
fields.forEach((field, axis) => {
  field.oninput = () => {
    // All three may be pasted into any one, as the tables write them.
    const numbers = field.value.replaceAll("−", "-").match(/-?\d*\.?\d+/g)?.map(Number) ?? [];
    if (numbers.length === 3) moveTo(numbers);
    else if (numbers.length === 1) moveTo(cursor.with(axis, numbers[0]), field);
  };
});
PLANES.forEach(([across, up], i) => {
  const canvas = canvases[i], depth = 3 - across - up;
  const keys = {
    ArrowLeft: [across, -1], ArrowRight: [across, 1], ArrowDown: [up, -1], ArrowUp: [up, 1],
    PageDown: [depth, -1], PageUp: [depth, 1],
  };
  canvas.onkeydown = (event) => {
    if (!(event.key in keys)) return;
    event.preventDefault();
    const [axis, sign] = keys[event.key];
    moveTo(cursor.with(axis, cursor[axis] + sign * Math.abs(shown.step[axis])));
  };
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    const mm = canvas.width / canvas.clientWidth / ZOOM, grain = ZOOM > 3 ? 10 : 1;
    const snapped = (value) => Math.round(grain * value) / grain;
    moveTo(cursor.with(across, snapped(BOX[across][0] + mm * event.offsetX))
      .with(up, snapped(BOX[up][1] - mm * event.offsetY)));
  };
});
