// classify WEIGHTS IMAGES: prints the network's scores for the two images in a file of floats.
#include <net.h>
#include <stdio.h>

int main(int argc, char** argv) {
  float images[2 * 2 * 4 * 4], scores[2 * 3];
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL || fread(images, sizeof images, 1, file) != 1) return 2;
  fclose(file);

  const net_input input = {.data = images, .dtype = NET_FLOAT32, .rank = 4, .shape = {2, 2, 4, 4}};
  net_output output = {.data = scores, .capacity = sizeof scores};
  net_model* model;
  net_context* context;
  net_error error;
  if (net_open(argv[1], &model, &error) != NET_OK || net_create_context(model, &context, &error) != NET_OK ||
      net_run(context, &input, &output, &error) != NET_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  for (int i = 0; i < 2 * 3; ++i) printf("%.9g\n", scores[i]);
  net_destroy_context(context);
  net_close(model);
  return 0;
}
