"""Getting the model: memgui's only use of the network, and only when the user asks."""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

from memgui.errors import ModelError
from memgui.util import files
from memgui.util.progress import Progress

NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


def usual_folder() -> Path:
    return platformdirs.user_data_path("memgui", appauthor=False) / "model"


def fetch(folder: Path, progress: Progress) -> Path:
    """Download the model's files that the folder lacks, check their hashes, and return the folder."""
    for name, digest in _SHA256.items():
        if not (target := folder / Path(name).name).exists():
            progress.report("Downloading the model (23 MB)")
            data = _download(name)
            if hashlib.sha256(data).hexdigest() != digest:
                raise ModelError(f"The download of {name} is not the file that was expected.")
            files.private_folder(folder)
            with files.written_whole(target, replace=True) as stream:
                stream.write(data)
    return folder


def _download(name: str) -> bytes:
    os.environ |= {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_VERBOSITY": "error",
    }
    from huggingface_hub import hf_hub_download

    try:
        with tempfile.TemporaryDirectory() as cache:
            return Path(
                hf_hub_download(NAME, name, revision=_REVISION, cache_dir=cache, token=False)
            ).read_bytes()
    except Exception as error:  # each HTTP library under it has errors of its own
        raise ModelError(
            f"{NAME} could not be downloaded from huggingface.co ({type(error).__name__}). "
            "Check the connection, or name a folder that holds it. Everything still works on words."
        ) from None
