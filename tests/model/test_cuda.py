import pytest
import torch

import morphsum

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("preset", ["headline", "summary", "stepanov", "ozkan"])
def test_a_model_trained_on_cuda_writes_the_same_on_the_cpu(train, corpus, tmp_path, preset):
    options = {"preset": preset, "device": "auto", "precision": "auto", "output": tmp_path, "max_words": 12}
    train(max_steps=20, **options)
    assert train(max_steps=40, resume=True, **options)("В городе открыли новый мост.")
    on_cuda = morphsum.pipeline(tmp_path, precision="fp32")
    assert on_cuda.hardware.device.type == "cuda"
    texts = [row["text"] for row in corpus[:20]]
    on_cpu = morphsum.pipeline(tmp_path, device="cpu", precision="fp32")(texts)
    assert sum(a == b for a, b in zip(on_cuda(texts), on_cpu, strict=True)) >= 18
