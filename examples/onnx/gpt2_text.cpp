// Continues a text with DistilGPT2, always taking the likeliest token. The keys and values of earlier tokens are kept,
// so each step runs the model on one new token.
//
//     python examples/onnx/export.py distilgpt2 models --prompt "The meaning of life is"
//     wick run examples/onnx/gpt2_text.cpp --set model=models/distilgpt2.onnx -- --folder models
//
// DistilGPT2 is by Hugging Face: huggingface.co/distilbert/distilgpt2.
#include <wick/wick.hpp>

using namespace wick;

void snippet() {
  const onnx::Model gpt2(setting<std::string>("model", "distilgpt2.onnx"));
  const auto folder = arg<Path>("folder", ".", "the folder with prompt.npy and vocabulary.safetensors");
  const auto count = arg<int64_t>("tokens", 40, "how many tokens to add");
  const auto vocabulary = data::Vocabulary::load(folder / "vocabulary.safetensors");
  const auto prompt = data::npy(folder / "prompt.npy", int64, {any}).transferToGPU();

  Var<Tensor> text(prompt, {.varying = {0}});
  Var<Tensor> unseen(prompt, {.varying = {0}});  // first the whole prompt, and then the latest token
  const Var<Tensor> empty(Tensor::zeros({1, 12, 0, 64}), {.varying = {2}});  // [batch, heads, tokens, width]
  std::vector<Var<Tensor>> cache(gpt2.inputNames().size() - 1, empty);

  forLoop(0, count, [&](const Rep<int64_t>& /*step*/) {
    std::vector<Rep<Tensor>> inputs{unsqueeze(unseen, 0)};
    inputs.insert(inputs.end(), cache.begin(), cache.end());
    const std::vector<Rep<Tensor>> outputs = gpt2.run(inputs);
    for (size_t i = 0; i < cache.size(); ++i) cache[i] = outputs[i + 1];
    unseen = argmax(outputs[0], 1);
    text = concat({text, unseen});
  });
  print("{}", vocabulary.decode(text.transferToCPU()));
}
