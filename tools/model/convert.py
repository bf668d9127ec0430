"""Downloads SmolLM2-135M-Instruct and writes it as GGUF, the format that llama.cpp reads.

llama.cpp's own converter is not in its conda package, and needs PyTorch.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARCHITECTURE = gguf.MODEL_ARCH.LLAMA


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    data = (folder / "model.safetensors").read_bytes()
    for name, tensor in sorted(safetensors.deserialize(data)):  # type: ignore[no-untyped-call]
        weights = from_bfloat16(tensor["data"]).reshape(tensor["shape"])
        if heads := rotated.get(name.split(".")[-2]):
            weights = interleave(weights, heads)
        new_name = names.get_name(name, try_suffixes=(".weight",))
        if new_name is None or tensor["dtype"] != "BF16":
            raise SystemExit(f"{MODEL} has changed: cannot convert the tensor {name}")
        # Eight bits make the test quicker. llama.cpp wants the norms at full precision.
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)


def from_bfloat16(data: bytes) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    return (np.frombuffer(data, dtype="<u2").astype(np.uint32) << 16).view(np.float32)


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates the two halves of a head against each other, and llama.cpp adjacent rows."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    output = parser.parse_args().output
    with tempfile.TemporaryDirectory(dir=output.parent) as temporary:
        folder = Path(temporary)
        files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
        snapshot_download(MODEL, allow_patterns=files, local_dir=folder)
        config = json.loads((folder / "config.json").read_bytes())
        writer = gguf.GGUFWriter(folder / output.name, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
        add_shape(writer, config)
        add_tokenizer(writer, folder)
        add_weights(writer, folder, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        (folder / output.name).replace(output)


if __name__ == "__main__":
    main()
