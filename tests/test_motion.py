"""Motion-capture files as people save them, and the motion between their frames."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clonk.stimuli.box.motion import box_motion
from clonk.stimuli.box.motion_file import read_capture
from clonk.stimuli.errors import InputError

HEADER = "time,x,y,z,qx,qy,qz,qw"


def pose(t):
    positions = np.c_[0.01 * np.sin(5 * t), 0.02 * t, 0.1 * np.sin(17 * t)]
    return positions, Rotation.from_rotvec(np.outer(0.2 * np.sin(9 * t), [0.6, 0.8, 0]))


def frames(count=361):
    t = np.arange(count) / 120
    positions, turned = pose(t)
    return np.c_[t, positions, turned.as_quat()]


def text(rows, header=HEADER):
    return "\n".join([header, *(",".join(f"{value:.8f}" for value in row) for row in rows)]) + "\n"


def saved(tmp_path, contents, encoding="utf-8"):
    file = tmp_path / "motion.csv"
    file.write_text(contents, encoding)
    return file


CLEAN = frames()
MOTIVE = (
    "Format Version,1.23,Take Name,shake,Capture Frame Rate,120,Length Units,Millimeters\n\n"
    ",Type" + ",Rigid Body" * 8 + ",Marker" * 3 + "\n"
    ",,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error"
    ",Position,Position,Position\nFrame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z"
)
VARIANTS = {
    "clean": text(CLEAN),
    "no header": text(CLEAN, "").lstrip(),
    "German": text(CLEAN).replace(",", ";").replace(".", ","),
    "tabs and capitals": text(CLEAN).replace(",", "\t").upper(),
    "title and empty rows": "Shake 3\n\n" + text(CLEAN).replace("\n", "\n,,,,,,,\n"),
    "scalar first": text(CLEAN[:, [0, 1, 2, 3, 7, 4, 5, 6]], "t,px,py,pz,w,q_x,q_y,q_z"),
    "units": text(
        CLEAN * [1000, 1000, 100, 1, 1, 1, 1, 1],
        "Time (ms),pos_x_mm,Position Y [cm],Z (m),Rotation X,rot.y,quatZ,RotationW",
    ),
    "row of units": text(CLEAN * [1, 100, 100, 100, 1, 1, 1, 1], HEADER + "\n[s],cm,cm,cm,-,-,,"),
    "clock time": text(CLEAN + 5000 * np.eye(8)[0]),
    "Motive": text(
        np.c_[range(361), CLEAN[:, [0, 5, 6, 4, 7]], 1000 * CLEAN[:, [2, 3, 1]], np.ones((361, 4))],
        MOTIVE,
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_everyday_variants_give_the_clean_files_frames(tmp_path, variant):
    found = read_capture(saved(tmp_path, VARIANTS[variant], "utf-8-sig"))
    assert np.abs(np.c_[found.times, found.positions, found.quaternions] - CLEAN).max() < 1e-7


def test_between_frames_the_box_follows_the_true_motion_from_a_level_start(tmp_path):
    rows = frames(500)
    askew = Rotation.from_quat(rows[:, 4:]) * Rotation.from_rotvec([1, 2, 0.5])
    rows[:, 4:] = askew.as_quat() * np.where(np.arange(500) % 7 < 3, -1, 1)[:, None]
    rows[:, 1:4] += 5
    rows[100, 1:], rows[200, 1:] = np.nan, 0  # lost frames
    motion = box_motion(str(saved(tmp_path, text(rows))))
    t = np.arange(10_800) / 3600
    positions, turned = pose(t)
    assert np.abs(motion.positions - positions).max() < 1e-5
    assert (motion.orientations * turned.inv()).magnitude().max() < 1e-5
    assert np.abs(motion.velocities[:, 2] - 1.7 * np.cos(17 * t)).max() < 0.01
    assert np.abs(motion.spins[:, 1] - 0.8 * 1.8 * np.cos(9 * t)).max() < 0.01


def test_after_a_short_capture_the_box_stands_still(tmp_path):
    motion = box_motion(str(saved(tmp_path, text(frames(241)))))
    assert motion.velocities[:7200].any(axis=1).all()
    assert not motion.velocities[7201:].any()


@pytest.mark.parametrize(
    ("contents", "said"),
    [
        ("", "no column time"),
        (text(CLEAN[:, :7], HEADER[:-3]), "no column qw"),
        (text(CLEAN[:2]), "at least four rows"),
        (text(CLEAN[::-1]), "does not rise"),
        (text(CLEAN * [1, 1000, 1000, 1000, 1, 1, 1, 1]), "millimetres"),
        (text(CLEAN * [1000, 1, 1, 1, 1, 1, 1, 1]), "milliseconds"),
        (text(CLEAN * [1, 1, 1, 1, 90, 90, 90, 1]), "unit quaternion"),
        (text(CLEAN[:, [0, 1, 2, 3, 7, 4, 5, 6]], "").lstrip(), "unclear"),
        (text(CLEAN).replace("0.50000000", "half"), "row 62: 'half' under time"),
        (text(CLEAN, "time,x,y,z,x,y,z,w"), "two columns could be x"),
    ],
    ids=lambda value: value if len(value) < 30 else "file",
)
def test_a_file_that_is_wrong_or_ambiguous_gets_its_cause(tmp_path, contents, said):
    with pytest.raises(InputError, match=said):
        read_capture(saved(tmp_path, contents))
