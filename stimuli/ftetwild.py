"""The program that `meshing` starts: it replaces the surface in a file with tetrahedra."""

import sys

import numpy as np

if __name__ == "__main__":
    import wildmeshing

    file, envelope = sys.argv[1], float(sys.argv[2])
    mesher = wildmeshing.Tetrahedralizer(
        stop_quality=15, max_its=8, max_threads=1, epsilon=envelope, edge_length_r=0.1
    )
    with np.load(file) as surface:
        mesher.set_mesh(surface["vertices"], surface["triangles"])
    mesher.tetrahedralize()
    points, cells, *_ = mesher.get_tet_mesh()
    np.savez(file, points=points, cells=cells)
