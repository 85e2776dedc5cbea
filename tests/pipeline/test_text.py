import numpy as np
import pytest

from pipeline.codecs import codec_for
from pipeline.codecs.sentence_encoder import load_encoder
from pipeline.config import DEFAULT_ENCODER
from pipeline.errors import UserError

SAME_IN_SAFETENSORS = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = ["A kitten naps on the sofa, as it does every day.", "The cat sleeps.", "Shares fell sharply."]


def test_embeddings_follow_meaning_and_ignore_the_batch():
    encoder = load_encoder(DEFAULT_ENCODER)
    rows = encoder.embed(SENTENCES)
    assert rows[1] @ rows[0] > 0.4 > 0.2 > rows[1] @ rows[2]
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(encoder.embed(SENTENCES[1:2])[0], rows[1], atol=1e-5)


def test_one_table_under_two_encoders_and_our_bert_equals_onnx(put, run):
    path = put("train.csv", "score,body\n" + "".join(f'{n}.5,"{text}"\n' for n, text in enumerate(SENTENCES)))
    put("test.csv", "score,body\n1,Good night.\n")
    domains = {
        "onnx": {"path": "{split}.csv"},
        "bert": {"path": "{split}.csv", "encoder": SAME_IN_SAFETENSORS},
    }
    records = run(domains=domains, text_column="body", pairing="row", validation_fraction=0)
    assert sorted(records.texts("bert", "train")) == SENTENCES[:1] + SENTENCES[:0:-1]
    np.testing.assert_allclose(records.read("bert", "train"), records.read("onnx", "train"), atol=1e-5)
    domain, codec = records.domain("onnx"), codec_for("text")
    [chunk] = codec.read(path, domain)
    order = [SENTENCES.index(text) for text in records.texts("onnx", "train")]
    np.testing.assert_allclose(codec.vectors(chunk, domain)[order], records.read("onnx", "train"), atol=1e-5)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(UserError, match="Can't get the sentence encoder"):
        load_encoder(str(tmp_path))
