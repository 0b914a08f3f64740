// Three slices through one map, over the MNI152 brain. The left of the brain is on the left.
const { anatomy, groups } = JSON.parse(document.getElementById("viewer-data").textContent);
const [menu, threshold, readout] = ["map", "threshold", "readout"].map((name) =>
  document.getElementById(`viewer-${name}`));
const canvases = document.querySelectorAll(".slices canvas");
const BOX = [[-80, 80], [-112, 78], [-72, 86]];
const PLANES = [[1, 2, "P", "A"], [0, 2, "L", "R"], [0, 1, "L", "R"]];
const ZOOM = 2;
let cursor = [0, 0, 0], shown;

async function inflate(group) {
  const bytes = Uint8Array.from(atob(group.bytes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  group.levels ??= new Int8Array(await new Response(stream).arrayBuffer());
}

function level({ shape, origin, step, levels }, volume, point) {
  let index = volume;
  for (let axis = 0; axis < 3; axis++) {
    const voxel = Math.round((point[axis] - origin[axis]) / step[axis]);
    if (voxel < 0 || voxel >= shape[axis]) return 0;
    index = index * shape[axis] + voxel;
  }
  return levels[index];
}

function colour(point) {
  const value = level(shown.group, shown.volume, point), strength = 2 * Math.abs(value);
  if (Math.abs(value) <= threshold.valueAsNumber) return Array(3).fill(1.5 * level(anatomy, 0, point));
  return value > 0 ? [255, strength, 0] : [0, strength, 255];
}

function drawPlane(canvas, [across, up, leftName, rightName]) {
  const [width, height] = [across, up].map((axis) => ZOOM * (BOX[axis][1] - BOX[axis][0]));
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d"), picture = pen.createImageData(width, height), point = [...cursor];
  for (let pixel = 0; pixel < width * height; pixel++) {
    point[across] = BOX[across][0] + (pixel % width) / ZOOM;
    point[up] = BOX[up][1] - Math.floor(pixel / width) / ZOOM;
    picture.data.set([...colour(point), 255], 4 * pixel);
  }
  pen.putImageData(picture, 0, 0);
  pen.fillStyle = "#ffffff90";
  pen.fillRect(ZOOM * (cursor[across] - BOX[across][0]), 0, 1, height);
  pen.fillRect(0, ZOOM * (BOX[up][1] - cursor[up]), width, 1);
  Object.assign(pen, { fillStyle: "white", font: "16px sans-serif" });
  pen.fillText(leftName, 6, 20);
  pen.fillText(rightName, width - 18, 20);
}

function draw() {
  PLANES.forEach((plane, i) => drawPlane(canvases[i], plane));
  const scaled = (steps) => (steps / 127 * shown.group.peaks[shown.volume]).toPrecision(2);
  readout.value = `MNI (${cursor.map(Math.round).join(", ")}): ${scaled(level(shown.group, shown.volume, cursor))}. ` +
    `Warm is positive, cool negative, beyond ±${scaled(threshold.valueAsNumber)}.`;
}

async function choose() {
  const [index, volume] = menu.value.split(",").map(Number), group = groups[index];
  await inflate(group);
  const [nx, ny, nz] = group.shape, size = nx * ny * nz;
  const peak = group.levels.subarray(volume * size, (volume + 1) * size).findIndex((v) => Math.abs(v) === 127);
  const voxel = [Math.floor(peak / (ny * nz)), Math.floor(peak / nz) % ny, peak % nz];
  if (peak >= 0) cursor = voxel.map((n, axis) => group.origin[axis] + n * group.step[axis]);
  shown = { group, volume };
  draw();
}

groups.forEach((group, index) => {
  const section = Object.assign(document.createElement("optgroup"), { label: group.title });
  section.append(...group.names.map((name, volume) => new Option(`${name} · ${group.title}`, [index, volume])));
  menu.append(section);
});
await inflate(anatomy);
await choose();
menu.onchange = choose;
threshold.oninput = draw;
PLANES.forEach(([across, up], i) => {
  const canvas = canvases[i];
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    cursor[across] = BOX[across][0] + event.offsetX / canvas.clientWidth * canvas.width / ZOOM;
    cursor[up] = BOX[up][1] - event.offsetY / canvas.clientHeight * canvas.height / ZOOM;
    draw();
  };
});
