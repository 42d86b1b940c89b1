"""Redraw the examples' pictures: ``python docs/images/draw_examples.py``."""

import contextlib
import io
import runpy
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

IMAGES = Path(__file__).resolve().parent
EXAMPLES = IMAGES.parent.parent / "examples"
#: The pictures that each example draws, in order.
PICTURES = {
    "quickstart": ["quickstart"],
    "wine": ["wine_u_matrix", "wine_planes"],
    "digits": ["digits_codebook", "digits_labels"],
    "color_quantization": ["color_quantization"],
    "outliers": ["outliers"],
    "imputation": ["imputation"],
    "watermelon_plot": ["watermelon"],
    "gmlvq_relevances": ["gmlvq_relevances", "gmlvq_prototypes"],
    "gallery": ["gallery"],
}


def main() -> None:
    plt.switch_backend("agg")
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    for example, names in PICTURES.items():
        print(f"{example}.py")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
        for number, name in zip(plt.get_fignums(), names, strict=True):
            png = io.BytesIO()
            plt.figure(number).savefig(png, dpi=80, bbox_inches="tight")
            # A palette makes the file smaller.
            picture = Image.open(png).convert("RGB")
            picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE)
            picture.save(IMAGES / f"{name}.png", optimize=True)
        plt.close("all")


if __name__ == "__main__":
    main()
