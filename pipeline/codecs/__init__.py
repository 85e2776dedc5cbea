"""How each kind of domain is decoded and written back, for preprocessing and for translation alike.

Nothing here imports Beam or TensorFlow.

Pictures, one file each:

    codec = codec_for(domain.kind)                  # a PictureCodec for images and label maps
    for file in codec.list_inputs(path):            # file.path, and file.name below `path`
        pixels = codec.decode(files.read_bytes(file.path), domain)    # [H, W, C] at its own size
        data, extension = codec_for(target.kind).encode(translated, target)

Rows, many to a file:

    codec = codec_for(domain.kind)                  # a RowCodec for vectors and text
    with row_files.open_writer(output, ".csv", target.columns) as writer:
        for chunk in codec.read(path, domain):      # chunk.ids, and chunk.rows or chunk.sentences
            rows = codec.vectors(chunk, domain)     # float32 [N, columns]; embeds sentences
            writer.write(chunk.with_rows(translated))   # or chunk.with_sentences(nearest)
"""

from pipeline.codecs.base import Codec, PictureCodec, RowCodec
from pipeline.codecs.image import ImageCodec
from pipeline.codecs.label_map import LabelMapCodec
from pipeline.codecs.text import TextCodec
from pipeline.codecs.vector import VectorCodec
from pipeline.manifest import KindName

__all__ = ["Codec", "PictureCodec", "RowCodec", "codec_for"]

_CODECS: dict[KindName, Codec] = {
    "image": ImageCodec(),
    "label_map": LabelMapCodec(),
    "vector": VectorCodec(),
    "text": TextCodec(),
}


def codec_for(kind: KindName) -> Codec:
    return _CODECS[kind]
