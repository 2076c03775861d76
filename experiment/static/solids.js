// Drawing solids: still pictures, and a fall that follows its sound.

import { latency, now } from "./audio.js";
import { request } from "./network.js";

const LIGHT = [-0.45, -0.55, 0.7];
const PICTURE_POSE = [0.074, 0.051, 0.259, 0.962];
const meshes = new Map();

function meshOf(shape) {
  if (!meshes.has(shape)) meshes.set(shape, request(`api/shapes/${encodeURIComponent(shape)}`));
  return meshes.get(shape);
}

const cross = ([a, b, c], [d, e, f]) => [b * f - c * e, c * d - a * f, a * e - b * d];
const dot = (u, v) => u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
const minus = (u, v) => u.map((value, axis) => value - v[axis]);

function rotated(point, quaternion) {
  const twice = cross(quaternion, point).map((value) => 2 * value);
  const again = cross(quaternion, twice);
  return point.map((value, axis) => value + quaternion[3] * twice[axis] + again[axis]);
}

/** Paint a mesh about the pen's origin, z up, seen along y from `tilt` radians above. */
function paint(pen, mesh, quaternion, scale, tilt) {
  const camera = [Math.sin(tilt / 2), 0, 0, Math.cos(tilt / 2)];
  const points = mesh.vertices.map((vertex) => rotated(rotated(vertex, quaternion), camera));
  const facing = [];
  for (const face of mesh.faces) {
    const corners = face.map((index) => points[index]);
    const normal = cross(minus(corners[2], corners[0]), minus(corners.at(-1), corners[1]));
    if (normal[1] < 0) facing.push({ corners, lit: dot(normal, LIGHT) / Math.hypot(...normal) });
  }
  facing.sort((a, b) => b.corners[0][1] - a.corners[0][1]);
  pen.lineJoin = "round";
  pen.lineWidth = 0.7;
  for (const { corners, lit } of facing) {
    pen.fillStyle = pen.strokeStyle = `hsl(207, 52%, ${48 + 30 * lit}%)`;
    pen.beginPath();
    for (const [x, , z] of corners) pen.lineTo(x * scale, -z * scale);
    pen.closePath();
    pen.fill();
    pen.stroke();
  }
}

function newCanvas(width, height, label) {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: 2 * width,
    height: 2 * height,
  });
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", label);
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  return { canvas, pen };
}

export function picture(shape) {
  const { canvas, pen } = newCanvas(120, 120, shape);
  meshOf(shape).then((mesh) => {
    const radius = Math.max(...mesh.vertices.map((vertex) => Math.hypot(...vertex)));
    pen.translate(60, 60);
    paint(pen, mesh, PICTURE_POSE, Math.min(92, 56 / radius), 0.4);
  });
  return canvas;
}

/** A canvas that shows the simulated fall whenever `player` plays its clip. */
export function fallAnimation(shape, fall, player) {
  const [width, height, floor] = [180, 190, 176];
  const perMetre = (floor - 4) / (fall.marks.at(-1) + 0.8 * fall.size);
  const { canvas, pen } = newCanvas(width, height, `${shape} falling from ${fall.poses[0][2]} m`);
  let mesh;
  let playback;

  function draw(seconds) {
    const frame = Math.min(Math.max(Math.round(seconds * fall.rate), 0), fall.poses.length - 1);
    const [x, , z, ...quaternion] = fall.poses[frame];
    const sideways = 44 * Math.tanh((x * perMetre) / 44); // the view follows a solid that strays
    const scrolled = (x * perMetre - sideways) % 18;
    pen.clearRect(0, 0, width, height);
    pen.font = "13px system-ui, sans-serif";
    for (const metres of fall.marks) {
      pen.fillStyle = "#d5dce3";
      pen.fillRect(46, floor - metres * perMetre, width, 1);
      pen.fillStyle = "#52606d";
      pen.fillText(`${metres} m`, 4, floor - metres * perMetre + 4);
    }
    pen.fillRect(0, floor, width, 2);
    for (let mark = -8; mark <= 8; mark++) {
      pen.fillRect(width / 2 + 18 * mark - scrolled, floor, 1, 6);
    }
    pen.save();
    pen.translate(width / 2 + 14 + sideways, floor - z * perMetre);
    if (mesh) paint(pen, mesh, quaternion, fall.size * perMetre, 0);
    pen.restore();
  }

  function follow(started) {
    if (playback !== started) return;
    draw(now() - latency() - started.startedAt);
    requestAnimationFrame(() => follow(started));
  }

  player.addEventListener("play", async ({ detail }) => {
    follow((playback = detail));
    await detail.ended;
    if (playback !== detail) return;
    playback = undefined;
    draw(0);
  });
  meshOf(shape).then((found) => {
    mesh = found;
    draw(0);
  });
  return canvas;
}
