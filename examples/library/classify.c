// Classifies one image through the library that cnn.cpp becomes. The image has stripes, as those of train.py do.
//
//     cc classify.c -I. -L. -lcnn -Wl,-rpath,'$ORIGIN' -o classify && ./classify cnn.safetensors
#include <stdio.h>

#include "cnn.h"

static cnn_status classify(const cnn_model* model, cnn_error* error) {
  uint8_t pixels[28 * 28];
  for (int i = 0; i < 28 * 28; ++i) pixels[i] = i / 28 % 5 == 0 ? 255 : 0;  // across, every 5 rows: class 3
  float scores[10];
  const cnn_input images = {.data = pixels, .dtype = CNN_UINT8, .rank = 4, .shape = {1, 1, 28, 28}};
  cnn_output output = {.data = scores, .capacity = sizeof scores};

  cnn_context* context = NULL;  // a program keeps one for each of its threads
  cnn_status status = cnn_create_context(model, &context, error);
  if (status == CNN_OK) status = cnn_predict(context, &images, &output, error);
  cnn_destroy_context(context);
  if (status != CNN_OK) return status;

  int best = 0;
  for (int i = 1; i < 10; ++i) best = scores[i] > scores[best] ? i : best;
  printf("class %d\n", best);
  return CNN_OK;
}

int main(int argc, char** argv) {
  cnn_error error;
  cnn_model* model = NULL;
  cnn_status status = cnn_open(argc > 1 ? argv[1] : "cnn.safetensors", &model, &error);
  if (status == CNN_OK) status = classify(model, &error);
  cnn_close(model);
  if (status != CNN_OK) fprintf(stderr, "%s\n", error.message);
  return status != CNN_OK;
}
