// Eight threads classify through one model of examples/library/cnn.cpp, each with a context of its own.
//
//     threads WEIGHTS [race]
//
// With "race" the main thread also writes the images meanwhile, which a sanitizer that sees the library must report.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "cnn.h"

enum { THREADS = 8, IMAGES = 20, ROUNDS = 6 };

static cnn_model* model;
static uint8_t pixels[IMAGES * 28 * 28];

// Classifies batches of several sizes. Between them comes a call that must fail.
static void* work(void* results) {
  float(*scores)[IMAGES * 10] = results;
  cnn_context* context;
  cnn_error error;
  int good = cnn_create_context(model, &context, &error) == CNN_OK;
  for (int round = 0; good && round < ROUNDS; ++round) {
    cnn_input images = {pixels, CNN_UINT8, 4, {1 + round * 7 % IMAGES, 1, 28, 28}};
    cnn_output output = {.data = scores[round], .capacity = sizeof scores[round]};
    good = cnn_predict(context, &images, &output, &error) == CNN_OK;
    images.shape[1] = 3;
    good = good && cnn_predict(context, &images, &output, &error) == CNN_INVALID_ARGUMENT;
  }
  cnn_destroy_context(context);
  return good ? results : NULL;
}

int main(int argc, char** argv) {
  static float scores[THREADS + 1][ROUNDS][IMAGES * 10];
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (uint8_t)(i * i / 7);
  if (argc < 2 || cnn_open(argv[1], &model, NULL) != CNN_OK) return 1;
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    if (pthread_create(&threads[i], NULL, work, scores[i]) != 0) return 1;
  if (argc > 2) memset(pixels, 0, sizeof pixels);
  int agreeing = 0;
  void* results[THREADS];
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], &results[i]);
  if (work(scores[THREADS]) == NULL) return 1;
  for (int i = 0; i < THREADS; ++i) agreeing += results[i] && memcmp(scores[i], scores[THREADS], sizeof scores[i]) == 0;
  cnn_close(model);
  printf("%d threads agree\n", agreeing);
  return 0;
}
