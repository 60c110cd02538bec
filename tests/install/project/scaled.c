#include <scale.h>
#include <stdio.h>

int main(void) {
  const float x[2] = {1, 2};
  float y[2];
  const scale_input input = {.data = x, .dtype = SCALE_FLOAT32, .rank = 1, .shape = {2}};
  scale_output output = {.data = y, .capacity = sizeof y};
  scale_model* model;
  scale_context* context;
  scale_error error;
  if (scale_open(NULL, &model, &error) != SCALE_OK || scale_create_context(model, &context, &error) != SCALE_OK ||
      scale_apply(context, &input, &output, &error) != SCALE_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("%g %g\n", y[0], y[1]);
  scale_destroy_context(context);
  scale_close(model);
  return 0;
}
